// What a person sees of an element and no ARIA says: that it is chosen, unread, struck out, or a colour.

import type { Appearance } from './appearance';
import { shownTexts, styleOf } from './dom';
import { clip, collapse } from './text';

const MAX_SWATCH_PIXELS = 64;
const MAX_ROWS_COMPARED = 30;
const CLASS_STATE = /(?:^|\s)(?:is-|\S+(?:--|__))?(unread|selected|active|checked|on)(?=\s|$)/g;

/** For a row, or a control that has no state of its own. */
export function statesByClass(element: Element): string[] {
  const words = [...(element.getAttribute('class') ?? '').matchAll(CLASS_STATE)];
  return [...new Set(words.map(([, word]) => (word === 'unread' ? 'unread' : 'selected')))];
}

export function isStruck({ textDecorationLine }: Appearance): boolean {
  return textDecorationLine.includes('line-through');
}

/** `#rrggbb`, for a small box that shows nothing but its colour. */
export function swatchColour(element: Element): string {
  const { width, height } = element.getBoundingClientRect();
  const sides = [width, height];
  if (Math.max(...sides) > MAX_SWATCH_PIXELS || Math.min(...sides) < 8 || width > height * 1.5) return '';
  if (element.textContent.trim() || element.querySelector('svg, img, i') || element.matches('input')) return '';
  const { backgroundColor, backgroundImage } = styleOf(element);
  const channels = backgroundImage === 'none' ? /^rgb\((\d+), (\d+), (\d+)\)$/.exec(backgroundColor) : null;
  return channels
    ? `#${channels
        .slice(1)
        .map((channel) => Number(channel).toString(16).padStart(2, '0'))
        .join('')}`
    : '';
}

/** By list. */
let hasPlainRow = new WeakMap<Element, boolean>();

/** For the start of a walk, since each list is compared only once in it. */
export function forgetComparedRows(): void {
  hasPlainRow = new WeakMap();
}

/** Whether a row stands out in bold, as unread mail does. */
function isBoldRow(row: Element): boolean {
  const list = row.parentElement;
  const isAlone = !row.previousElementSibling && !row.nextElementSibling;
  if (!list || isAlone || row.querySelector('th, label') || !startsInBold(row)) return false;
  if (!hasPlainRow.has(list)) {
    const isPlainRow = (each: Element): boolean =>
      each.localName === row.localName &&
      each.childElementCount === row.childElementCount &&
      startsInBold(each) === false;
    hasPlainRow.set(list, Array.prototype.slice.call(list.children, 0, MAX_ROWS_COMPARED).some(isPlainRow));
  }
  return !!hasPlainRow.get(list);
}

/** Initials and icons come first in many rows, and look the same in all. */
function startsInBold(row: Element): boolean | undefined {
  const words = shownTexts(row, 6).find((text) => /\p{L}{3}/u.test(text.data))?.parentElement;
  return words ? Number(styleOf(words).fontWeight) >= 600 : undefined;
}

/** What an empty box stands for, such as the dot of an unread mail or a label's colour. */
export function signOf(element: Element, around: { inControl: boolean; inClickable: boolean }): string {
  const label = collapse(element.getAttribute('title') ?? element.getAttribute('aria-label') ?? '');
  const isOwnColour = !around.inClickable && !!element.getAttribute('style')?.includes('background');
  const sign = around.inControl ? '' : label || (isOwnColour ? swatchColour(element) : '');
  return sign && ` (${clip(sign, 60)}) `;
}

export function marksOfControl(element: Element, role: string): string[] {
  const mayBeChosen = /^(button|tab|option|menuitem)$/.test(role);
  const saysItself = (): boolean => element.matches('[aria-selected], [aria-pressed], [aria-current], [aria-expanded]');
  return mayBeChosen && !saysItself() ? statesByClass(element) : [];
}

export function marksOfRecord(element: Element, inControl: boolean): string[] {
  const marks = statesByClass(element).filter((mark) => mark === 'unread' || element.ariaSelected === null);
  return !marks.length && !inControl && element.childElementCount > 1 && isBoldRow(element) ? ['bold'] : marks;
}
