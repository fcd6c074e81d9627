// Content as text, Markdown, a table or markup.

import type { Format } from '../messages.generated';
import { childrenOf, isLaidOut, isRendered, pageRoot, SILENT } from './dom';
import { checkedOf, currentValue, isPassword, kindOf } from './field';
import { shadowRoots } from './query_cache';
import { roleOf } from './role';
import { Columns, cellsOf, isHeaderRow, isTable, rowsOf } from './table';
import { collapse } from './text';

const MAX_DEPTH = 1000;
const MAX_ROW_PIXELS = 90;

/** Stops reading once it has this many characters, so that the work is bounded as well as the reply. */
class Reader {
  private chars = 0;

  constructor(
    private readonly isMarkdown: boolean,
    private readonly limit: number,
  ) {}

  content(element: Element, depth: number): string {
    const style = getComputedStyle(element);
    const isShown = style.visibility === 'visible' && !(element instanceof HTMLDetailsElement && !element.open);
    const keepsBreaks = style.whiteSpaceCollapse !== 'collapse';
    let text = '';
    for (const child of childrenOf(element)) {
      if (this.chars > this.limit) break;
      if (child instanceof Element) text += this.element(child, depth + 1);
      else if (child instanceof Text && isShown) {
        // Kept spaces are set apart from those that `tidy` removes.
        text += keepsBreaks ? child.data.replaceAll(' ', '\u00a0') : child.data.replace(/\s+/g, ' ');
        this.chars += child.data.trim().replace(/\s+/g, ' ').length;
      }
    }
    return text;
  }

  element(element: Element, depth: number): string {
    const tag = element.localName;
    if (tag === 'br') return '\n';
    const { display } = getComputedStyle(element);
    if (SILENT.has(tag) || !isLaidOut(element, display)) return '';
    if (depth > MAX_DEPTH) return ' (nested too deep to read) ';
    const role = roleOf(element);
    if (isTable(element) && !element.querySelector('table')) return `\n\n${this.table(element, depth)}\n\n`;
    const kind = kindOf(element, role);
    if (tag === 'input' || tag === 'select' || tag === 'textarea') {
      if (kind === 'check' || kind === 'radio') return checkedOf(element) === 'true' ? '[x] ' : '[ ] ';
      return isPassword(element) ? '' : ` ${currentValue(element)} `;
    }
    const content = this.content(element, depth);
    const text = isOneRow(element, display, content) ? tidy(content).replace(/\n+/g, ' | ') : content;
    const marked = this.isMarkdown ? markdown(element, role, text) : text;
    if (display.startsWith('inline') || display === 'contents')
      return display === 'inline' || display === 'contents' ? marked : ` ${marked} `;
    const gap =
      /^(p|h[1-6]|pre|blockquote)$/.test(tag) || (role === 'list' && !element.parentElement?.closest('li'))
        ? PARAGRAPH
        : LINE;
    return gap + marked + gap;
  }

  table(table: Element, depth: number): string {
    const rows: string[][] = [];
    const columns = new Columns<string>(() => '');
    const textOf = (cell: Element): string => collapse(tidy(this.content(cell, depth + 1))).replaceAll('|', '\\|');
    for (const row of rowsOf(table)) {
      if (this.chars > this.limit) break;
      const cells = columns.place(cellsOf(row), textOf);
      // Markdown has no table without a header, and a row of data must not pass for one.
      if (!rows.length && !isHeaderRow(row)) rows.push(cells.map(() => ''));
      rows.push(cells);
    }
    const lines = rows.map((cells) => `| ${cells.join(' | ')} |`);
    if (rows[0]) lines.splice(1, 0, `|${' --- |'.repeat(rows[0].length)}`);
    return lines.join('\n');
  }
}

/** Breaks between blocks. Several in a row count as the largest of them. */
const LINE = '\u0001';
const PARAGRAPH = '\u0002';
const BREAKS = new RegExp(` *[${LINE}${PARAGRAPH}][ ${LINE}${PARAGRAPH}]*`, 'g');

function tidy(text: string): string {
  return text
    .replace(BREAKS, (breaks) => (breaks.includes(PARAGRAPH) ? '\n\n' : '\n'))
    .replace(/ +/g, ' ')
    .replace(/ ?\n ?/g, '\n')
    .replace(/\n{3,}/g, '\n\n')
    .replace(/^[ \n]+|[ \n]+$/g, '');
}

/** Short parts that a flex box sets side by side read as one line, as a table's cells do. */
function isOneRow(element: Element, display: string, text: string): boolean {
  const isSideBySide = display.endsWith('flex') && getComputedStyle(element).flexDirection === 'row';
  const isLow = (): boolean => element.getBoundingClientRect().height <= MAX_ROW_PIXELS;
  return isSideBySide && element.childElementCount > 1 && !text.includes(PARAGRAPH) && !text.includes('\n') && isLow();
}

function markdown(element: Element, role: string, text: string): string {
  const tag = element.localName;
  if (role === 'img') return element.getAttribute('alt') ? `![${element.getAttribute('alt')}]` : '';
  if (role === 'separator') return '---';
  if (role === 'generic' && !/^(pre|b|i)$/.test(tag)) return text;
  const inner = tidy(text);
  if (!inner) return text;
  if (tag === 'pre') return `\`\`\`\n${inner}\n\`\`\``;
  if (element.closest('pre')) return text;
  const around = (mark: string, close = mark): string =>
    text.replace(/^( *)[\s\S]*?( *)$/, (_, a, b) => a + mark + inner + close + b);
  if (role === 'heading')
    return `${'#'.repeat(Math.min(6, Number(element.ariaLevel ?? tag[1]) || 2))} ${collapse(inner)}`;
  if (role === 'link') {
    const href = element.getAttribute('href') ?? '';
    return /^(#|javascript:|data:|$)/.test(href) ? text : around('[', `](${href.slice(0, 300)})`);
  }
  if (role === 'listitem') {
    const list = element.parentElement;
    const mark = list instanceof HTMLOListElement ? `${list.start + [...list.children].indexOf(element)}.` : '-';
    return `${mark} ${inner.replaceAll('\n', '\n\u00a0\u00a0')}`;
  }
  if (role === 'blockquote') return inner.replace(/^/gm, '> ');
  if (role === 'strong' || tag === 'b') return around('**');
  if (role === 'emphasis' || tag === 'i') return around('*');
  if (role === 'deletion') return around('~~');
  return role === 'code' ? around('`') : text;
}

function markup(element: Element): string {
  // An inert document, so that copying loads nothing and builds no custom element.
  const copy = document.implementation.createHTMLDocument('').importNode(element, true);
  const inputs = (root: Element): Element[] => [root, ...root.querySelectorAll('input')];
  const copies = inputs(copy);
  for (const [index, input] of inputs(element).entries()) {
    if (isPassword(input)) copies[index]?.removeAttribute('value');
  }
  for (const silent of copy.querySelectorAll('script, style')) silent.remove();
  return copy.outerHTML;
}

export function mainContent(): Element {
  const [only, second] = [...document.querySelectorAll('main, [role=main]')].filter(isRendered);
  return only && !second ? only : pageRoot();
}

/** At least `limit` characters, if there are so many. `null` if there is no table to read. */
export function read(element: Element, format: Format, limit: number): string | null {
  if (format === 'html') return markup(element).slice(0, limit * 2);
  const reader = new Reader(format === 'markdown', limit);
  let text: string;
  if (format === 'table') {
    const tables = isTable(element)
      ? [element]
      : [...element.querySelectorAll('table, [role]')].filter(isTable).filter(isRendered);
    if (!tables.length) return null;
    text = tables.map((table) => reader.table(table, 0)).join('\n\n');
  } else {
    text = isRendered(element) ? reader.element(element, 0) : element.textContent;
  }
  return tidy(text)
    .replaceAll('\u00a0', ' ')
    .slice(0, limit * 2);
}

export function attribute(element: Element, name: string): string | null {
  const value = element.getAttribute(name);
  return value && name.toLowerCase() === 'value' && isPassword(element) ? '(hidden)' : value;
}

/** Whether the document shows these words, whatever the spacing. */
export function shows(text: string): boolean {
  const wanted = collapse(text);
  const has = (part: Element): boolean =>
    isRendered(part) &&
    collapse(part instanceof HTMLElement ? part.innerText : (read(part, 'text', 100_000) ?? '')).includes(wanted);
  if (has(pageRoot())) return true;
  const hosts = shadowRoots().map((root) => root.host);
  return hosts.some((host) => isRendered(host) && collapse(read(host, 'text', 100_000) ?? '').includes(wanted));
}
