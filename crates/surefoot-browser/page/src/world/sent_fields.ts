// The fields that go along when a control submits.

import { closest } from './dom';
import { everywhere, inDocument } from './query_cache';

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
