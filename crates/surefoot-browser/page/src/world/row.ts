// What names a row besides its words: the values of its fields, its buttons and its images.

import { parentOf } from './dom';
import { currentValue, isPassword, kindOf } from './field';
import { isCard, REPEATED } from './record';
import { maskTimes } from './relative_time';
import { roleOf } from './role';
import { collapse } from './text';

export interface Row {
  element: WeakRef<Element>;
  /** Of its text fields and selects, in order. */
  values: string[];
  /** Of its buttons and images. They come and go on hover. */
  labels: string[];
}

const PARTS = 'input:not([type=hidden]), textarea, select, button, [role=button], a[href], img';
const MAX_PARTS = 40;
const MAX_CLIMB = 10;
const MAX_TEXT = 200;

const partsOf = (row: Element): Element[] => [...row.querySelectorAll(PARTS)].filter(isOwnPart).slice(0, MAX_PARTS);
const isOwnPart = (part: Element): boolean => part.localName !== 'img' || !part.closest('button, [role=button]');
const hasValue = (part: Element): boolean => /^(line|area|picker|select)$/.test(kindOf(part, '')) && !isPassword(part);

/** Finds rows, remembering what it read for as long as the page does not change. */
export class RowReader {
  private readonly found = new Map<Element, Row | null>();

  /** `earlier` is kept while it still contains the control, so that a row stays one when its siblings go. */
  around(control: Element, earlier?: Row | null): Row | null {
    const kept = earlier?.element.deref();
    if (!kept?.contains(control)) return this.from(parentOf(control), MAX_CLIMB);
    const known = this.found.get(kept);
    return known?.element.deref() === kept ? known : this.remember(kept, read(kept));
  }

  private from(element: Element | null, climb: number): Row | null {
    if (!element || !climb) return null;
    const known = this.found.get(element);
    if (known !== undefined) return known;
    return this.remember(element, isRow(element) ? read(element) : this.from(parentOf(element), climb - 1));
  }

  private remember(element: Element, row: Row | null): Row | null {
    this.found.set(element, row);
    return row;
  }
}

/** The lines of a form are built alike too, but each has other controls than the next. */
function isRow(element: Element): boolean {
  const role = roleOf(element);
  if (!REPEATED.has(role) && !isCard(element, role)) return false;
  const parts = partsOf(element);
  if (parts.length < 2 && !parts.some(hasValue)) return false;
  if (REPEATED.has(role) && parts.length > 1) return true;
  const purposes = new Set(parts.map(purposeOf));
  const neighbours = [element.previousElementSibling, element.nextElementSibling];
  return neighbours.some((each) => each && partsOf(each).some((part) => purposes.has(purposeOf(part))));
}

/** The same for a control and its like in the next row. */
function purposeOf(part: Element): string {
  const label = (part as HTMLInputElement).labels?.[0]?.textContent;
  const name = part.ariaLabel ?? label ?? part.getAttribute('placeholder') ?? part.getAttribute('name');
  const words = name ?? (hasValue(part) ? '' : part.textContent.slice(0, MAX_TEXT));
  return `${part.localName} ${collapse(words.replace(/\d+/g, ''))}`;
}

function read(row: Element): Row {
  const parts = partsOf(row);
  return {
    element: new WeakRef(row),
    values: parts.filter(hasValue).map((field) => currentValue(field).slice(0, MAX_TEXT)),
    labels: parts.flatMap((part) => maskTimes(collapse(labelOf(part).slice(0, MAX_TEXT))) || []),
  };
}

function labelOf(part: Element): string {
  if (part instanceof HTMLInputElement) return /^(button|submit)$/.test(part.type) ? part.value : '';
  if (part.matches('a, select, textarea')) return '';
  const image = part instanceof HTMLImageElement ? part : part.querySelector('img');
  // Such a source is an icon's, or a stand-in while the image loads.
  const source = image?.getAttribute('src')?.replace(/^(data|blob):.*/s, '');
  return collapse(part.textContent) || part.ariaLabel || image?.alt || source || '';
}
