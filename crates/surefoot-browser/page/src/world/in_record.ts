// Which of several like controls is in the row or card that has some words.

import { closest, contains, hasMoreElementsThan, parentOf, selfAndAncestors, shadowOf, shownTexts } from './dom';
import { currentValue, isPassword } from './field';
import { isCard, REPEATED } from './record';
import { roleOf } from './role';
import { bareLetters, collapse, hasWords } from './text';

const MAX_RECORD_ELEMENTS = 300;
const MAX_TEXTS = 100;
const VALUED = 'input:not([type=hidden], [type=checkbox], [type=radio]), select';

/** A `|` in `words` parts texts that all have to be there. */
export function inRecordWith(words: string, controls: Element[]): Element[] {
  const wanted = words.split('|').map(collapse).filter(Boolean);
  const found = controls.flatMap((control) => {
    const record = recordWith(wanted, control);
    return record ? [{ control, record }] : [];
  });
  // "Orange" means the row that says just that, and not also "Blood orange".
  const exact = found.filter(({ record }) => wanted.every((each) => textsOf(record).includes(each)));
  return (exact.length ? exact : found).map(({ control }) => control);
}

/** Rules out the controls of a long list's other items, much more quickly than `inRecordWith` would. */
export function mayBeInRecordWith(words: string): (control: Element) => boolean {
  const wanted = words.split(/[^\p{L}\p{N}]+/u).map(bareLetters);
  const hasManyChildren = new Map<Element, boolean>();
  const isList = (element: Element): boolean => {
    if (!hasManyChildren.has(element)) hasManyChildren.set(element, element.childElementCount > MAX_RECORD_ELEMENTS);
    return !!hasManyChildren.get(element);
  };
  let list: Element | null = null;
  let hasFields = false;
  return (control) => {
    let item = itemAround(control, list);
    if (!item) {
      const around = closest(control.parentElement, isList);
      if (around !== list) hasFields = !!around?.querySelector(VALUED);
      list = around;
      item = itemAround(control, list);
    }
    if (!item) return true;
    const values = hasFields ? [...item.querySelectorAll(VALUED)].map(currentValue).join(' ') : '';
    const text = collapse(`${item.textContent} ${values}`).toUpperCase();
    return wanted.every((word) => text.includes(word));
  };
}

/** `null` also where a shadow root between them may draw words of its own. */
function itemAround(control: Element, list: Element | null): Element | null {
  for (let item = control, parent = item.parentElement; parent && !shadowOf(parent); parent = item.parentElement) {
    if (parent === list) return item;
    item = parent;
  }
  return null;
}

function recordWith(wanted: string[], control: Element): Element | null {
  for (const ancestor of selfAndAncestors(parentOf(control))) {
    if (ancestor === document.body || hasMoreElementsThan(ancestor, MAX_RECORD_ELEMENTS)) break;
    const texts = textsOf(ancestor).join(' ');
    if (wanted.every((each) => hasWords(texts, each)))
      return wanted.some((each) => isOfOtherRecord(each, ancestor, control)) ? null : ancestor;
    if (REPEATED.has(roleOf(ancestor)) && hasOwnWords(ancestor)) break;
  }
  return null;
}

function textsOf(record: Element): string[] {
  const values = [...record.querySelectorAll(VALUED)].filter((field) => !isPassword(field)).map(currentValue);
  return [...shownTexts(record, MAX_TEXTS).map((text) => text.data), ...values].map(collapse);
}

const hasOwnWords = (record: Element): boolean =>
  shownTexts(record, MAX_TEXTS).some((text) => !text.parentElement?.closest('button, [role=button]'));

/** Whether the words are only in a neighbour of the control's own row, or in a message about one. */
function isOfOtherRecord(words: string, scope: Element, control: Element): boolean {
  const isOther = (each: Element): boolean => {
    const role = roleOf(each);
    const isRecord =
      REPEATED.has(role) || role === 'status' || role === 'alert' || (isCard(each, role) && each.childElementCount > 1);
    return isRecord && !contains(each, control);
  };
  const holders = [...scope.querySelectorAll('*')].filter(
    (each) => !contains(each, control) && hasWords(textsOf(each).join(' '), words),
  );
  const ownCard = closest(
    parentOf(control),
    (each) => each === scope || (isCard(each, roleOf(each)) && hasOwnWords(each)),
  );
  const isBesideOwnCard =
    ownCard !== scope &&
    holders.some((each) => each.parentElement === ownCard?.parentElement && isCard(each, roleOf(each)));
  return isBesideOwnCard || (!REPEATED.has(roleOf(scope)) && holders.some(isOther));
}
