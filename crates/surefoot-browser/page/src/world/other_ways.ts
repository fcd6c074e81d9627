// Where no form joins them, Enter in a field and a button after it may still send the same text.

import type { OtherWay } from '../messages.generated';
import { hasMoreElementsThan, isRendered, parentOf, selfAndAncestors } from './dom';
import { currentValue, FIELD, kindOf } from './field';
import { nameOf } from './name';
import { roleOf } from './role';
import { describeSubmit, submitterFor } from './submitter';

const BUTTON = 'button, [role=button], input:is([type=button], [type=submit])';
const MAX_CLIMB = 4;
const MAX_ELEMENTS_AROUND = 200;
const MAX_WAYS = 3;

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
