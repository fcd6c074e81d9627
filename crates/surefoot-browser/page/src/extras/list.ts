// A list that is being collected: which of its rows are new since the last look, and how to get to more.

import type { ListLook, ListPlace, ListView, PagerState } from '../messages.generated';
import { type Cells, cellsIn, findList, type List, type Row } from './list_rows';
import { shared } from './world';

/** How far a row may seem to move when the browser rounds its position. */
const SAME_PLACE = 3;
const MAX_NOTICE_CHARS = 200;
const MAX_TAKEN_CHARS = 200_000;
const KEY_ATTRIBUTES = ['data-id', 'data-uid', 'data-row-key', 'data-row-id', 'row-id'];
const NEXT_LABEL =
  /^(next( page)?|older( \w+)?|(load|show) more|weiter|nächste( seite)?|suivante?|siguiente|次へ|下一页|다음)$/i;

/** A row as it was when it was read. */
interface Mark {
  element: Element;
  text: string;
}

interface LastLook {
  collection: number;
  marks: Mark[];
  /** Of the last row, within what scrolls it. */
  offset: number;
  hasGrown: boolean;
}

let last: LastLook | null = null;
/** The rows of the last view, until the host has taken them. */
let untaken: string[][] = [];

/** A list changes as it is read, so the element is used for as long as it is there. */
function targetOf(id: number | null): Element | null {
  const node = id === null ? shared.pageRoot() : shared.nodeOf(id);
  return node instanceof Element && node.isConnected && shared.isRendered(node) ? node : null;
}

export function viewList(id: number | null, look: ListLook): ListView | null {
  const target = targetOf(id);
  if (!target) return null;
  const list = listIn(target, look);
  const before = last?.collection === look.collection && last.marks.length ? last : null;
  const known = before && (look.scrolls ? rowsUpToMark(list.rows, before) : rowsAsBefore(list.rows, before));
  const place: ListPlace = known ? 'follows' : before && look.scrolls ? 'lost' : 'new';
  const fresh = place === 'lost' ? [] : list.rows.slice(known ?? 0);
  const cells = cellsIn(list, fresh);
  const end = list.rows.at(-1);
  if (place !== 'lost' && end) {
    const marks = list.rows.slice(look.scrolls ? -1 : 0).map(({ element }) => ({ element, text: element.textContent }));
    const hasGrown = place === 'follows' && (fresh.length > 0 || !!before?.hasGrown);
    last = { collection: look.collection, marks, offset: offsetOf(end.element), hasGrown };
  }
  untaken = cells.rows;
  const keys = fresh.map(keyOf);
  return {
    place,
    columns: cells.columns,
    asksForPassword:
      !!target.querySelector('[type=password]') || !!target.closest('form')?.querySelector('[type=password]'),
    digests: cells.rows.map((row, index) => digest([keys[index], ...row.filter(Boolean)].join('\u001f'))),
    identified: cells.rows.map((row, index) => !!keys[index] || hasIdentifier(cells, row)),
    cards: list.rows.length ? list.cards : null,
    total: totalOf(target, list),
    isBusy: isBusy(target),
    notice: notice(),
  };
}

/** The rows from this one on, as many as make a message of a sensible size. */
export function takeRows(from: number): string[][] {
  let to = from;
  for (let chars = 0; to < untaken.length && chars < MAX_TAKEN_CHARS; to++)
    chars += (untaken[to] as string[]).join().length + 10;
  const rows = untaken.slice(from, to);
  if (to >= untaken.length) untaken = [];
  return rows;
}

function listIn(target: Element, { cards, scrolls }: ListLook): List {
  const list = findList(target, cards);
  // A virtual list may reuse its elements in any order.
  if (scrolls && list.rows.some(({ element }) => getComputedStyle(element).position === 'absolute')) {
    const tops = new Map(list.rows.map((row) => [row, row.element.getBoundingClientRect().top]));
    list.rows.sort((one, other) => (tops.get(one) ?? 0) - (tops.get(other) ?? 0));
  }
  return list;
}

/** How many rows were there before, if the list is the same or has only grown. Otherwise 0. */
function rowsAsBefore(rows: Row[], { marks, hasGrown }: LastLook): number {
  if (!marks.every((mark, index) => rows[index]?.element === mark.element)) return 0;
  const unchanged = marks.filter((mark) => mark.element.textContent === mark.text).length;
  // A pager may reuse the elements for the next page, and a row that stays may count its age or its likes.
  const isSame = unchanged === marks.length || (rows.length > marks.length ? unchanged * 2 > marks.length : hasGrown);
  return isSame || (hasGrown && rows.length > marks.length) ? marks.length : 0;
}

/** How many rows come up to the last one that was read, or 0 if that is not among them. */
function rowsUpToMark(rows: Row[], { marks: [mark], offset }: LastLook): number {
  const hasText = ({ element }: Row): boolean => element.textContent === mark?.text;
  const isElement = ({ element }: Row): boolean => element === mark?.element;
  const distance = ({ element }: Row): number => Math.abs(offsetOf(element) - offset);
  const [nearest] = rows.filter(hasText).sort((one, other) => distance(one) - distance(other));
  const kept = rows.find(isElement);
  // An element that has moved may have been reused for a later row, even an equal one.
  const found =
    [kept, nearest].find((row) => row && distance(row) < SAME_PLACE && hasText(row)) ??
    (kept && (hasText(kept) || (!nearest && distance(kept) < SAME_PLACE)) ? kept : nearest);
  return found ? rows.indexOf(found) + 1 : 0;
}

function scrollerOf(element: Element): Element {
  const scrolls = (each: Element): boolean =>
    each.scrollHeight > each.clientHeight + SAME_PLACE &&
    /auto|scroll/.test(getComputedStyle(each).overflowY) &&
    each !== document.documentElement &&
    (each !== document.body || getComputedStyle(document.documentElement).overflowY !== 'visible');
  return shared.closest(shared.parentOf(element), scrolls) ?? document.scrollingElement ?? document.documentElement;
}

function offsetOf(element: Element): number {
  const scroller = scrollerOf(element);
  const top = scroller === document.scrollingElement ? 0 : scroller.getBoundingClientRect().top;
  return element.getBoundingClientRect().top - top + scroller.scrollTop;
}

/** Whether it can be scrolled further. The last row stays in view for as long as it can, so that none is passed unseen. */
export function scrollList(id: number | null, look: ListLook, toTop: boolean): boolean {
  const target = targetOf(id);
  const row = target && (listIn(target, look).rows.at(-1)?.element ?? target);
  shared.begin(null);
  shared.expectFrame();
  if (!row) return false;
  const scroller = scrollerOf(row);
  const from = scroller.scrollTop;
  const top = offsetOf(row);
  const stops = [top - SAME_PLACE, top + row.getBoundingClientRect().height - scroller.clientHeight / 2];
  const to = stops.find((stop) => stop > from + SAME_PLACE) ?? scroller.scrollHeight;
  scroller.scrollTo({ top: toTop ? 0 : to, behavior: 'instant' });
  return scroller.scrollTop > from && scroller.scrollTop + scroller.clientHeight < scroller.scrollHeight - SAME_PLACE;
}

export function pagerState(id: number): PagerState | null {
  const control = shared.nodeOf(id);
  if (!(control instanceof Element) || !control.isConnected) return null;
  const isInRow = !!last?.marks.some(({ element }) => shared.contains(element, control));
  return { name: shared.candidate(control).line.name ?? '', isOff: isOff(control), isInRow };
}

/** Many pagers say so only with a class. */
function isOff(control: Element): boolean {
  const hasClass = (element: Element | null): boolean =>
    !!element && [...element.classList].some((name) => /^([\w-]*[-_])?disabled$/i.test(name));
  const wrapper = control.parentElement?.childElementCount === 1 ? control.parentElement : null;
  return (
    !shared.isRendered(control) ||
    shared.isDisabled(control) ||
    control.hasAttribute('disabled') ||
    hasClass(control) ||
    hasClass(wrapper)
  );
}

/** The name of a control that seems to lead to more rows. */
export function likelyPager(): string | null {
  const label = (control: Element): string =>
    shared.collapse((control.ariaLabel || control.textContent).replace(/[^\p{L}\s]/gu, ''));
  const controls = [...document.querySelectorAll('a[href], button, [role=button]')];
  const found = controls.find(
    (control) => (control.matches('[rel~=next]') || NEXT_LABEL.test(label(control))) && !isOff(control),
  );
  return found
    ? shared
        .collapse(found.ariaLabel || found.textContent)
        .slice(0, 60)
        .toWellFormed()
    : null;
}

/** The site's own id for the row. An `id` attribute is often made anew each time, so it does not count. */
function keyOf({ element }: Row): string {
  const own = KEY_ATTRIBUTES.map((name) => element.getAttribute(name)).find(Boolean);
  const box = element.querySelector('input[type=checkbox]')?.getAttribute('value');
  return own ?? (box && /\d{2}/.test(box) ? box : '');
}

/** Whether an equal row would be the same record: it has a link, or starts with a code that is no date or amount. */
function hasIdentifier({ columns }: Cells, row: string[]): boolean {
  const first = row.findIndex(Boolean);
  const isCode =
    /^(#|[\p{L}]+[-_/ ]?)\d[\w/-]*$/u.test(row[first] ?? '') ||
    /^(id|#|no\.?|nr\.?|number)$/i.test(columns[first] ?? '');
  return isCode || row.some((cell, index) => cell && /(^| )link( \d+)?$/.test(columns[index] ?? ''));
}

/** 52 bits, which a number holds exactly. */
function digest(text: string): number {
  let low = 0x811c9dc5;
  let high = 0x9e3779b9;
  for (let at = 0; at < text.length; at++) {
    low = Math.imul(low ^ text.charCodeAt(at), 0x01000193);
    high = Math.imul(high ^ text.charCodeAt(at), 0x5bd1e995);
    high ^= high >>> 15;
  }
  return (high >>> 12) * 2 ** 32 + (low >>> 0);
}

function totalOf(target: Element, { rows, headers }: List): number | null {
  const first = rows[0]?.element;
  const inGrid = Number((first ?? target).closest('[aria-rowcount]')?.ariaRowCount) - Math.max(headers.length, 1);
  return [inGrid, Number(first?.ariaSetSize)].find((count) => Number.isSafeInteger(count) && count > 0) ?? null;
}

function isBusy(target: Element): boolean {
  const signs = (target.parentElement ?? target).querySelectorAll(
    '[aria-busy=true], [role=progressbar]:not([aria-valuenow])',
  );
  return [...signs].some((sign) => sign.checkVisibility({ visibilityProperty: true, opacityProperty: true }));
}

/** What may say why no more rows come: an alert, a dialog or a form for signing in. */
function notice(): string {
  const all = document.querySelectorAll(
    '[role=alert], [role=alertdialog], [role=dialog], dialog, form:has([type=password])',
  );
  const texts = [...all]
    .filter(shared.isRendered)
    .map((element) => (element as HTMLElement).innerText || (element.localName === 'form' ? 'Password' : ''));
  return shared.collapse(texts.join(' ')).slice(0, MAX_NOTICE_CHARS).toWellFormed();
}
