// The words that a person takes for a field's label, though the markup does not tie them to it.

import { hasMoreElementsThan, isRendered, isVisible, selfAndAncestors, shownTexts, styleOf } from './dom';
import { CHECKABLE, FIELDS, isReplacedField, roleOf } from './role';
import { collapse, withoutLabelMarks } from './text';

export const NATIVE_FIELD =
  'input:not([type=hidden], [type=submit], [type=button], [type=image]), textarea, select, [contenteditable]';
const ANY_FIELD = `${NATIVE_FIELD}, [role=combobox]`;
export const MAX_CAPTION = 60;
const MAX_CLIMB = 4;
/** A wrapper with more children than this is a list or a page, and not one line of a form. */
const MAX_PARTS = 12;

const hasField = (scope: Element, except?: Element): boolean =>
  [...scope.querySelectorAll(ANY_FIELD)].some(
    (field) => !except?.contains(field) && isRendered(field) && !isReplacedField(field),
  );

export function shownText(node: Node): string {
  if (node instanceof Text) return collapse(node.data);
  return node instanceof HTMLElement && isRendered(node) ? collapse(node.innerText) : '';
}

/** The words just before a field, and the element around both. */
export function captionBefore(field: Element): { caption: string; wrapper: Element } | null {
  for (const part of [...selfAndAncestors(field)].slice(0, MAX_CLIMB)) {
    const wrapper = part.parentElement;
    if (!wrapper || (part !== field && (wrapper.childElementCount > MAX_PARTS || hasField(wrapper, part)))) break;
    for (let before = part.previousSibling; before; before = before.previousSibling) {
      const isOther =
        before instanceof Element &&
        isRendered(before) &&
        (before.matches(`${ANY_FIELD}, button, h1`) || hasField(before) || hasMoreElementsThan(before, 20));
      const caption = isOther ? '' : shownText(before);
      if (isOther || caption.length > MAX_CAPTION) return null;
      if (/\p{L}/u.test(caption)) return { caption, wrapper };
    }
  }
  return null;
}

/** A box may have its words on either side, with an explanation under them. */
export function wordsBeside(field: Element, isBox: boolean): string {
  const words = isBox ? firstWordsAround(field) : (captionBefore(field)?.caption ?? labelOfReplaced(field));
  return withoutLabelMarks(words);
}

/** A widget, such as a field of chips, is drawn beside the labelled field that it hides. */
function labelOfReplaced(field: Element): string {
  for (const wrapper of [...selfAndAncestors(field)].slice(1, MAX_CLIMB + 1)) {
    const [other, second] = [...wrapper.querySelectorAll(ANY_FIELD)].filter((each) => each !== field);
    if (!other) continue;
    const label = !second && !isVisible(other) && (other as HTMLInputElement).labels?.[0];
    return label ? shownText(label) : '';
  }
  return '';
}

function firstWordsAround(box: Element): string {
  for (const wrapper of [...selfAndAncestors(box)].slice(1, MAX_CLIMB)) {
    // In a row with other controls, the words are the row's.
    if (hasMoreElementsThan(wrapper, 15) || hasField(wrapper, box) || wrapper.matches('tr, body')) break;
    if ([...wrapper.querySelectorAll('button, a[href]')].some((other) => other !== box)) break;
    const words = shownTexts(wrapper, 3)
      .map((text) => collapse(text.data))
      .find((text) => /\p{L}/u.test(text));
    if (words) return words.length <= MAX_CAPTION * 2 ? words : '';
  }
  const after = box.nextSibling instanceof Text ? collapse(box.nextSibling.data) : '';
  return after.length <= MAX_CAPTION ? after : '';
}

/** The heading of the column that a field is in. */
export function columnOf(field: Element): string {
  const cell = field.closest('td');
  const head = cell?.closest('table')?.querySelector('tr');
  if (!cell || !head || head.contains(cell) || head.cells.length !== cell.parentElement?.childElementCount) return '';
  const title = head.cells[cell.cellIndex];
  const isHead =
    head.parentElement?.localName === 'thead' ||
    [...head.cells].every((each) => each.localName === 'th' || !each.firstChild);
  const words = title && isHead && !hasField(title) ? shownText(title) : '';
  return words.length <= MAX_CAPTION ? words : '';
}

/** The control that follows some words on their line of a form. */
export function controlAfter(words: Element): Element | undefined {
  const isField = (each: Element): boolean => FIELDS.has(roleOf(each)) || CHECKABLE.has(roleOf(each));
  for (const part of [...selfAndAncestors(words)].slice(0, 2)) {
    const next = part.nextElementSibling;
    if (!next || collapse(part.textContent).length > MAX_CAPTION) continue;
    const inside = [next, ...next.querySelectorAll('*')].slice(0, 40).filter(isRendered);
    const control =
      inside.find(isField) ?? inside.find((each) => each.localName === 'button' || styleOf(each).cursor === 'pointer');
    if (control && captionBefore(control)?.caption === shownText(part)) return control;
  }
  return undefined;
}
