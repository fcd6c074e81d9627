// Other inputs that may send the same as a press does. Where no form joins them, Enter in a field and a button after
// it may still send the same text.

import type { OtherWay } from '../messages.generated';
import { hasMoreElementsThan, isRendered, parentOf, selfAndAncestors } from './dom';
import { currentValue, FIELD, kindOf } from './field';
import { nameOf } from './name';
import { submitIdentity } from './refs';
import { roleOf } from './role';
import { describeSubmit, submitterFor } from './submitter';

const BUTTON = 'button, [role=button], input:is([type=button], [type=submit])';
const MAX_CLIMB = 4;
const MAX_ELEMENTS_AROUND = 200;
const MAX_WAYS = 3;

/** The control that was pressed last, with its identity at each press since anything else was done. */
let pressed: { element: Element; name: string; identities: string[] } | null = null;

/** For the start of any action on an element. */
export function forgetPressesUnlessOf(element: Element): void {
  if (pressed?.element !== element) pressed = null;
}

/** A press may itself change a field, as a stepper's does. The next press repeats it all the same. */
export function earlierPresses(element: Element, identity: string): OtherWay[] {
  if (!element.matches(BUTTON)) return [];
  // An app may keep its buttons as it moves to another record.
  const name = `${location.href} ${submitIdentity(element)}`;
  const before = pressed?.name === name ? pressed.identities.filter((each) => each !== identity).slice(-MAX_WAYS) : [];
  pressed = { element, name, identities: [...before, identity] };
  return before.map((each) => ({ label: null, identity: each }));
}

function near(element: Element, selector: string): Element[] {
  const ancestors = [...selfAndAncestors(parentOf(element))].slice(0, MAX_CLIMB);
  const around = ancestors.findLast((each) => !hasMoreElementsThan(each, MAX_ELEMENTS_AROUND));
  return [...(around?.querySelectorAll(selector) ?? [])];
}

/** Whether it holds text, and Enter in it is not already a click on its form's button. */
function sendsByItself(field: Element): boolean {
  return /^(line|area|editor)$/.test(kindOf(field, '')) && !!currentValue(field) && submitterFor(field) === field;
}

/** By their names. A later button of the same name is the next row's. */
function buttonsAfter(field: Element): Map<string, Element> {
  const follows = (each: Element): boolean =>
    !!(field.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_FOLLOWING) && isRendered(each);
  const first = near(field, BUTTON).filter(follows).slice(0, MAX_WAYS);
  return new Map(first.reverse().map((button) => [nameOf(button, 'button'), button]));
}

const identityOf = (control: Element): string => describeSubmit(control, roleOf(control), '').identity;

export function buttonsBesideEnter(field: Element): OtherWay[] {
  if (!sendsByItself(field)) return [];
  return [...buttonsAfter(field)].map(([label, button]) => ({ label, identity: identityOf(button) }));
}

export function entersBesideButton(button: Element, label: string): OtherWay[] {
  if (!button.matches(BUTTON)) return [];
  const fields = near(button, FIELD).filter(
    (field) => sendsByItself(field) && buttonsAfter(field).get(label) === button,
  );
  return fields.slice(-MAX_WAYS).map((field) => ({ label, identity: identityOf(field) }));
}
