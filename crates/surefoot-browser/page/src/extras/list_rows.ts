// Finds the rows of a table, a grid or a list of cards, and reads them into columns.

import type { CardShape } from '../messages.generated';
import { type Content, contentOf } from './list_text';
import { shared } from './world';

const { cellsOf, isHeaderRow, isTable, rowsOf, Columns } = shared.table;

const MAX_CARD_DEPTH = 12;
const MAX_COLUMNS = 500;
/** A part with this much of an element's text is what the element is there for. */
const MOST = 0.6;
const ITEM = 'li, article, [role=listitem], [role=article], [role=option], [role=treeitem]';
const NO_CONTENT: Content = { text: '', link: '', title: '' };

export interface Row {
  element: Element;
  /** A grid with pinned columns draws a row in several parts. */
  parts: Element[];
}

export interface List {
  rows: Row[];
  headers: Element[];
  /** Set unless it is a table. */
  cards: CardShape | null;
}

export interface Cells {
  columns: string[];
  rows: string[][];
}

const sizeOf = (element: Element): number =>
  (element.textContent || shared.shadowOf(element)?.textContent || '').trim().length;

/** `cards` is what an earlier page of the list had. One card alone could not be told from its own parts. */
export function findList(target: Element, cards: CardShape | null): List {
  const tables = cards ? [] : tablesOf(target);
  return tables.length ? tableList(tables) : cardList(target, cards);
}

/** A table that scrolls is often drawn as two, with the header in the first. */
function tablesOf(target: Element): Element[] {
  const isAnyTable = (element: Element): boolean => element.localName === 'table' || isTable(element);
  if (isAnyTable(target)) return [target];
  if (target.matches('tbody, [role=rowgroup]')) return [shared.closest(target, isAnyTable) ?? target];
  const inside = [...(shared.shadowOf(target) ?? target).querySelectorAll('table, [role=table], [role$=grid]')];
  const all = inside.filter((table) => shared.isRendered(table) && !target.contains(table.closest(ITEM)));
  const outer = all.filter((table) => !all.some((other) => other !== table && other.contains(table)));
  const withData = outer.filter((table) => [...rowsOf(table)].some((row) => !isHeaderRow(row)));
  return withData.length > 1 ? [] : outer;
}

function tableList(tables: Element[]): List {
  const all = tables.flatMap((table) => [...rowsOf(table)]).filter((row) => row.parentElement?.localName !== 'tfoot');
  const isBanner = (row: Element): boolean =>
    cellsOf(row).length === 1 && (cellsOf(row)[0] as HTMLTableCellElement).colSpan > 1;
  // A pager may be a table inside a row of its own.
  const own = all.filter((row) => !(isBanner(row) && row.querySelector('table, nav')));
  const firstData = own.findIndex((row) => !isHeaderRow(row) && !isBanner(row));
  const headers = own
    .slice(0, firstData < 0 ? undefined : firstData)
    .filter((row) => isHeaderRow(row) && !isBanner(row));
  const body = own.filter((row) => !isHeaderRow(row) && hasContent(row));
  // "Loading", "No records" and the like span the table at its end.
  while (body.length && isBanner(body.at(-1) as Element)) body.pop();
  return { rows: inOrder(body), headers, cards: null };
}

/** A grid that reuses its rows keeps their order only in `aria-rowindex`. */
function inOrder(rows: Element[]): Row[] {
  if (!rows.every((row) => row.ariaRowIndex)) return rows.map((element) => ({ element, parts: [element] }));
  const byIndex = [...Map.groupBy(rows, (row) => Number(row.ariaRowIndex))].sort(([one], [other]) => one - other);
  return byIndex.map(([, parts]) => ({ element: parts[0] as Element, parts }));
}

function hasContent(row: Element): boolean {
  return row.ariaBusy !== 'true' && (sizeOf(row) > 0 || !!row.querySelector('img[alt], a[href], input, select'));
}

const childrenOf = (element: Element): Element[] =>
  [...shared.childrenOf(element)].filter(
    (child): child is Element =>
      child instanceof Element && !shared.SILENT.has(child.localName) && shared.isRendered(child) && hasContent(child),
  );

function cardList(target: Element, known: CardShape | null): List {
  const marked = markedItems(target);
  const isMarked = known
    ? known.tag === ''
    : marked.reduce((sum, item) => sum + sizeOf(item), 0) >= sizeOf(target) * MOST;
  const [items, cards] = isMarked
    ? [marked, { tag: '', depth: 0, className: '', firstTag: '' }]
    : likeSiblings(target, known);
  const isLoader = (item: Element): boolean =>
    item.matches('[role=status], [role=progressbar], :has([role=progressbar]:only-child)') ||
    /^(loading|load more|show more|no more)\b.{0,20}$/i.test(item.textContent.trim());
  while (items.length && isLoader(items.at(-1) as Element)) items.pop();
  return { rows: items.map((element) => ({ element, parts: [element] })), headers: [], cards };
}

function markedItems(target: Element): Element[] {
  const items: Element[] = [];
  const visit = (parent: Element, depth: number): void => {
    for (const child of childrenOf(parent)) {
      if (child.matches(ITEM)) items.push(child);
      else if (depth < MAX_CARD_DEPTH && !child.matches('nav, [role=navigation], .pagination')) visit(child, depth + 1);
    }
  };
  visit(target, 0);
  return items;
}

/** Goes down through wrappers to the element whose children are the cards. */
function likeSiblings(target: Element, known: CardShape | null): [Element[], CardShape] {
  let children = childrenOf(target);
  let depth = 0;
  for (; depth < (known?.depth ?? MAX_CARD_DEPTH); depth++) {
    const largest = children.reduce(
      (one, other) => (sizeOf(other) > sizeOf(one) ? other : one),
      children[0] as Element,
    );
    if (!largest) break;
    const isLike = (other: Element): boolean =>
      other !== largest &&
      other.localName === largest.localName &&
      other.classList[0] === largest.classList[0] &&
      other.childElementCount === largest.childElementCount;
    const total = children.reduce((sum, child) => sum + sizeOf(child), 0);
    if (!known && (sizeOf(largest) < total * MOST || children.some(isLike) || !childrenOf(largest).length)) break;
    children = childrenOf(largest);
  }
  const commonest = (values: string[]): string =>
    [...Map.groupBy(values, (value) => value)].sort(([, one], [, other]) => other.length - one.length)[0]?.[0] ?? '';
  const firstTag = (card: Element): string => card.firstElementChild?.localName ?? '';
  const shape = known ?? {
    depth,
    tag: commonest(children.map((child) => child.localName)) || 'div',
    className: commonest(children.map((child) => child.classList[0] ?? '')),
    firstTag: commonest(children.map(firstTag)),
  };
  // A heading or a pager may stand among the cards. It has neither their class nor their start.
  const isCard = (child: Element): boolean =>
    child.localName === shape.tag &&
    (shape.className
      ? child.classList.contains(shape.className) || (!!shape.firstTag && firstTag(child) === shape.firstTag)
      : !/pag(er|ina)/i.test(child.className));
  return [children.filter(isCard), shape];
}

/** Each column that holds a link is followed, after all the texts, by a column of its addresses. */
export function cellsIn(list: List, rows: Row[]): Cells {
  if (list.cards) {
    const cards = rows.map((row) => contentOf(row.element));
    return { columns: ['title', 'text', 'link'], rows: cards.map(({ title, text, link }) => [title, text, link]) };
  }
  const columns = new Columns<Content>(() => NO_CONTENT);
  const contents = rows.map((row) => columns.place(cellsOfRow(row), (cell) => contentOf(cell)).slice(0, MAX_COLUMNS));
  const header = headerOf(list);
  const width = contents.reduce((most, row) => Math.max(most, row.length), header.length);
  const used = new Set<string>();
  const unique = (wanted: string): string => {
    let name = wanted;
    for (let copy = 2; used.has(name); copy++) name = `${wanted} ${copy}`;
    used.add(name);
    return name;
  };
  const names = Array.from({ length: width }, (_, index) => unique(header[index] || `column ${index + 1}`));
  const indexes = [...names.keys()];
  const withText = indexes.filter((index) => header[index] || contents.some((row) => row[index]?.text));
  const withLinks = indexes.filter((index) => contents.some((row) => row[index]?.link));
  return {
    columns: [
      ...withText.map((index) => names[index] as string),
      ...withLinks.map((index) => unique(`${names[index]} link`)),
    ],
    rows: contents.map((row) => [
      ...withText.map((index) => row[index]?.text ?? ''),
      ...withLinks.map((index) => row[index]?.link ?? ''),
    ]),
  };
}

function cellsOfRow({ parts }: Row): Element[] {
  const cells = parts.flatMap(cellsOf);
  return cells.every((cell) => cell.ariaColIndex)
    ? cells.sort((one, other) => Number(one.ariaColIndex) - Number(other.ariaColIndex))
    : cells;
}

/** A header of several rows gives each column the words above it, from the top. */
function headerOf(list: List): string[] {
  const columns = new Columns<string>((name) => name);
  // A mark of the sort order is no part of a name.
  const nameOf = (cell: Element): string =>
    shared
      .collapse(contentOf(cell, false).text.replace(/[▲▼△▽↑↓⇅↕]/g, ''))
      .slice(0, 100)
      .toWellFormed();
  const rows = inOrder(list.headers).map((row) => columns.place(cellsOfRow(row), nameOf));
  const width = Math.min(MAX_COLUMNS, Math.max(0, ...rows.map((row) => row.length)));
  return Array.from({ length: width }, (_, index) =>
    [...new Set(rows.map((row) => row[index]))].filter(Boolean).join(' '),
  );
}
