// Where a walk writes what it sees: text joined into lines, and a `more` line for what it skipped.

import type { Line } from '../messages.generated';
import { MAX_TEXT } from './line';
import { idOf } from './refs';
import { CHECKABLE, FIELDS, NAMED_BY_CONTENT } from './role';
import { clip, collapse, withoutLabelMarks } from './text';

const SEPARATOR = ' | ';
const MAX_JOINED_TEXTS = 3;
const MAX_JOINED_CHARS = 140;

/** Collects lines, joining the text that runs on between them. */
export class LineWriter {
  readonly lines: Line[] = [];
  private run = '';
  private start: Text | null = null;
  private flags: Pick<Line, 'inView' | 'revealed'> = {};

  write(text: string, node: Text | null, scope: Pick<Line, 'inView' | 'revealed'> & { keepsBreaks: boolean }): void {
    if (!text) return;
    if (!this.start && node && text.trim()) {
      this.start = node;
      this.flags = { inView: scope.inView || undefined, revealed: scope.revealed || undefined };
    }
    if (this.run.length > MAX_TEXT * 2) return;
    this.run += text.slice(0, MAX_TEXT * 20).replace(scope.keepsBreaks ? /[^\S\n]+/g : /\s+/g, ' ');
  }

  endLine(): void {
    if (!this.run) return;
    const text = this.run.includes('\n')
      ? this.run.split('\n').map(collapse).filter(Boolean).join('\n')
      : collapse(this.run);
    // The comma or full stop after a link is not worth a line.
    const isFiller = /^[.,;|·•]$/.test(text) && /^(link|button)$/.test(this.lines.at(-1)?.role ?? '');
    if (text && !isFiller)
      this.add({
        role: 'text',
        id: this.start ? idOf(this.start) : 0,
        text: clip(text, MAX_TEXT),
        ...this.flags,
      });
    this.run = '';
    this.start = null;
  }

  push(...lines: Line[]): void {
    this.endLine();
    for (const line of lines) this.add(line);
  }

  private add(line: Line): void {
    const last = this.lines.at(-1);
    const isPlain = (each: Line): boolean => !!each.text && !each.children && !each.hasRef;
    if (last?.role === 'term' && line.role === 'definition' && isPlain(last) && isPlain(line)) {
      last.text += `${SEPARATOR}${line.text}`;
      return;
    }
    // A field that is named after the words beside it shows them already.
    if (last && hasCaption(line) && !dropCaption(last, line)) this.lines.pop();
    if (!last || !hasCaption(last) || dropCaption(line, last)) this.lines.push(line);
  }
}

const hasCaption = ({ role, name }: Line): boolean => !!name && (FIELDS.has(role) || CHECKABLE.has(role));

/** Takes a field's name off the start of a text. Returns whether anything is left of the line. */
function dropCaption(line: Line, { name = '' }: Line): boolean {
  if (line.role !== 'text') return true;
  const [first = '', ...rest] = (line.text ?? '').split(SEPARATOR);
  if (withoutLabelMarks(first) === name) line.text = rest.join(SEPARATOR);
  return !!line.text;
}

/** A label and its value, or a few such short texts in one box, as one line. */
export function joinShortTexts(lines: Line[]): Line[] {
  const [first, second] = lines;
  if (!first || !second || lines.length > MAX_JOINED_TEXTS || lines.some((line) => line.role !== 'text')) return lines;
  const text = lines.map((line) => line.text).join(SEPARATOR);
  return text.length <= MAX_JOINED_CHARS && !text.includes('\n') ? [{ ...first, text }] : lines;
}

export interface Gap {
  first: Element;
  last: Element;
  count: number;
  below: number;
}

/** Names the main headings in what was skipped, or else its first words. */
export function gapLine({ first, last, count }: Gap): Line {
  const titles: string[] = [];
  for (const selector of ['h1, h2', 'h3, h4']) {
    let part: Element | null = first;
    for (let read = 0; part && read < 100 && titles.length < 6; read++) {
      const headings = part.matches(selector) ? [part] : [...part.querySelectorAll(selector)].slice(0, 6);
      titles.push(...headings.map((heading) => clip(collapse(heading.textContent), 40)));
      part = part === last ? null : part.nextElementSibling;
    }
    if (titles.length) break;
  }
  const text = titles.slice(0, 6).join(', ') || clip(collapse(first.textContent.slice(0, 300)), 40);
  return { role: 'more', id: idOf(first), skipped: count, text };
}

/** Leaves out content that only repeats the name. */
export function setContent(line: Line, content: Line[]): void {
  const first = content[0];
  if (!first || (content.length === 1 && first.role === 'text' && first.text === line.name)) return;
  const squeeze = (text = ''): string => text.replace(/\s/g, '');
  const name = squeeze(line.name);
  const isRepeat = (child: Line): boolean =>
    (child.role === 'text' || child.role === 'img' || child.role === 'paragraph') &&
    !child.children &&
    name.includes(squeeze(child.text ?? child.name));
  const rest = name && NAMED_BY_CONTENT.has(line.role) ? content.filter((child) => !isRepeat(child)) : content;
  const [only, second] = rest;
  if (only?.role === 'text' && !second) line.text = squeeze(only.text) === name ? undefined : only.text;
  else if (only) line.children = rest;
}

/** The one control that a clickable wrapper is only the frame of. A list's box shows its choice beside its input. */
export function soleControl({ role, name, children = [] }: Line): Line | undefined {
  const [control, second] = children.filter((child) => child.role !== 'text');
  if (role !== 'generic' || name || !control?.hasRef || second || control.children) return undefined;
  const texts = children.flatMap((child) => (child === control ? [] : (child.text ?? [])));
  if (!texts.length) return control;
  return control.role === 'combobox' && !control.text ? Object.assign(control, { text: texts.join(', ') }) : undefined;
}

/** An item of a diagram goes by its label, which would otherwise seem to be that of the port or switch before it. */
export function nameByText(line: Line): void {
  if (line.name || !line.children) return;
  line.name = line.children.flatMap((child) => (child.role === 'text' ? (child.text ?? []) : [])).join(' ');
  line.children = line.children.filter((child) => child.role !== 'text');
}
