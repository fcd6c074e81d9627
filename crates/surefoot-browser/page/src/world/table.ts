// A table or an ARIA grid as rows of cells.

import { isRendered } from './dom';
import { roleOf } from './role';

const MAX_SPAN = 50;

export function isTable(element: Element): boolean {
  return /^(table|grid|treegrid)$/.test(roleOf(element));
}

/** The rows that are drawn, without those of a table inside it. */
export function* rowsOf(table: Element): Iterable<Element> {
  for (const row of table.querySelectorAll('tr, [role=row]')) {
    const owner = row.parentElement?.closest('table, [role=table], [role=grid], [role=treegrid]');
    if (owner === table && isRendered(row)) yield row;
  }
}

export function cellsOf(row: Element): Element[] {
  const all = row instanceof HTMLTableRowElement ? row.cells : row.querySelectorAll('[role$=cell], [role$=header]');
  return [...all].filter(isRendered);
}

/** Whether the row names the columns. */
export function isHeaderRow(row: Element): boolean {
  const cells = cellsOf(row);
  const isHeader = (cell: Element): boolean =>
    cell.matches('th:not([scope=row], [role=rowheader]), [role=columnheader]');
  const isBlank = (cell: Element): boolean => !cell.textContent.trim();
  return (
    row.parentElement?.localName === 'thead' ||
    (cells.some((cell) => isHeader(cell) && !isBlank(cell)) && cells.every((cell) => isHeader(cell) || isBlank(cell)))
  );
}

/** Puts the cells of one row after another into their columns. A cell that spans rows is repeated in each. */
export class Columns<T> {
  private readonly carried: { value: T; rowsLeft: number }[] = [];

  /** `beside` gives the value of the further columns that a cell spans. */
  constructor(private readonly beside: (value: T) => T) {}

  place(cells: Element[], read: (cell: Element) => T): T[] {
    const values: T[] = [];
    const fillSpans = (): void => {
      for (let span = this.carried[values.length]; span?.rowsLeft; span = this.carried[values.length]) {
        span.rowsLeft--;
        values.push(span.value);
      }
    };
    for (const cell of cells) {
      const first = read(cell);
      const { colSpan = 1, rowSpan = 1 } = cell as HTMLTableCellElement;
      fillSpans();
      for (let column = 0; column < Math.min(colSpan, MAX_SPAN); column++) {
        const value = column ? this.beside(first) : first;
        this.carried[values.length] = { value, rowsLeft: Math.max(rowSpan - 1, 0) };
        values.push(value);
      }
    }
    fillSpans();
    return values;
  }
}
