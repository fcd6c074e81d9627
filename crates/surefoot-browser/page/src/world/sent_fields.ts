// The fields that go along when a control submits.

import { closest, parentOf, selfAndAncestors } from './dom';
import { FIELD } from './field';
import { everywhere, inDocument } from './query_cache';
import { isBuiltAlike } from './record';

/** Those of its form or dialog that match `selector`, or else those of the whole page. */
export function sentWith(control: Element, selector: string): Element[] {
  const { form } = control as HTMLInputElement;
  const scope =
    form instanceof HTMLFormElement ? form : closest(control, (each) => each.matches('form, dialog, [role=dialog]'));
  if (!scope) return everywhere(selector);
  const isJoined = (each: Element): boolean =>
    (each as HTMLInputElement).form === scope && each.matches(selector) && !scope.contains(each);
  return [
    ...scope.querySelectorAll(selector),
    ...(scope.hasAttribute('id') ? inDocument('[form]').filter(isJoined) : []),
  ];
}

/** The first word of the element, if it is a button, or else of each button in it. */
function buttonWords(element: Element): string[] {
  const buttons = element.localName === 'button' ? [element] : [...element.querySelectorAll('button')];
  return buttons.flatMap((button) => /\p{L}+/u.exec(button.textContent) ?? []);
}

/** Tells whether a field is in another card of the control's list. A form's lines are built alike too, but share no button. */
export function otherCardTest(control: Element): (field: Element) => boolean {
  const ownByParent = new Map([...selfAndAncestors(control)].map((each) => [parentOf(each), each]));
  return (field) => {
    const other = field.closest('form') ? null : closest(field, (each) => ownByParent.has(parentOf(each)));
    const own = other && ownByParent.get(parentOf(other));
    if (!own || own === other || !isBuiltAlike(own, other) || !own.querySelector(FIELD)) return false;
    const ownWords = buttonWords(control.localName === 'button' ? control : own);
    return buttonWords(other).some((word) => ownWords.includes(word));
  };
}
