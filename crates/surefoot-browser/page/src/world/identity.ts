// What a ref is bound to, and whether a control is still the same one.
import { collapse, contains } from './dom';
import { type Context, Records, timeless } from './record';
import { currentRoute, followsRoute, type Route } from './route';
import { type Row, Rows } from './row';
import { differences, isCounting, isDrifting } from './ticks';

export interface Identity {
  role: string;
  name: string;
  href: string | null;
  record: Context | null;
  /** The words beside a button that is in no list, which would be its card's if it joined one. */
  beside: Context | null;
  row: Row | null;
  form: FormKey | null;
  /** Set for a control that only the page's address ties to a subject. */
  route: Route | null;
  /** In milliseconds. */
  seenAt: number;
}

/** Which form a field is in. */
interface FormKey {
  /** What the form, the field's group and the field are called. */
  names: string;
  /** Where it is sent, and by which button. This changes when a new record has been saved. */
  purpose: string;
}

/** What is known of a control besides its identity. */
export interface Leeway {
  /** Positions of words in the record that were seen to drift, such as a live price. */
  drifting?: Set<number>;
  /** Whether its record's words tell it from the controls like it. */
  isNamedByWords: () => boolean;
  /** The text that the agent last entered. */
  typed: string;
}

/** Reads identities, remembering what it read for as long as the page does not change. */
export class Identities {
  private readonly records = new Records();
  private readonly rows = new Rows();
  private readonly purposes = new Map<Element, string>();
  private readonly route: Route;

  constructor(isOwnMove: boolean) {
    this.route = currentRoute(isOwnMove);
  }

  /** Only a control that can be acted on, `isStrict`, has a record. */
  of(element: Element, role: string, name: string, isStrict: boolean, earlier?: Identity | null): Identity {
    const record = isStrict ? this.records.around(element, role, earlier?.record) : null;
    const isAlone = isStrict && !record?.isRepeated;
    const isControl = isStrict && role !== 'heading' && role !== 'img';
    return {
      role,
      name,
      href: element.getAttribute('href'),
      record,
      beside: isAlone && role === 'button' ? this.records.beside(element) : null,
      row: isControl ? this.rows.around(element, earlier?.row) : null,
      form: element.matches('input, textarea, select') ? this.formOf(element as HTMLInputElement) : null,
      route: isAlone && followsRoute(element, role) ? this.route : null,
      seenAt: performance.now(),
    };
  }

  private formOf(field: HTMLInputElement): FormKey {
    // A form's fields mask its members, and are often called name or action.
    const read = (name: string): string => (field.form && Element.prototype.getAttribute.call(field.form, name)) ?? '';
    const legend = field.closest('fieldset')?.querySelector('legend')?.textContent;
    // Numbers in these are made up anew each time, or count rows.
    const names = [read('name'), read('aria-label'), legend, field.name].map((each) =>
      each?.replace(/\S*[\d:«]\S*/g, ''),
    );
    if (field.form && !this.purposes.has(field.form)) {
      const button = Element.prototype.querySelector.call(field.form, '[type=submit], button:not([type])');
      const label = button?.getAttribute('value') ?? button?.textContent;
      this.purposes.set(field.form, [read('id').replace(/.*[\d:«].*/, ''), read('action').split('?')[0], label].join());
    }
    return { names: collapse(names.join()), purpose: (field.form && this.purposes.get(field.form)) ?? '' };
  }
}

const OTHER_SUBJECT = /\b(copy|duplicate|clone|backup|old|new|archived?)\b/i;

const isSubset = (some: string[], all: string[]): boolean => some.every((each) => all.includes(each));
const agree = (one: string[], other: string[]): boolean => isSubset(one, other) || isSubset(other, one);
export const letters = (text: string): string => text.replace(/[^\p{L}]/gu, '');

export function isSame(before: Identity, after: Identity, leeway: Leeway): boolean {
  if (before.role !== after.role || before.form?.names !== after.form?.names) return false;
  if (before.route && after.route && before.route !== after.route) return false;
  const elapsed = (after.seenAt - before.seenAt) / 1000;
  return (
    (before.name === after.name || onlyTicked(timeless(before.name), timeless(after.name), elapsed)) &&
    (isSameRecord(before.record, after.record, elapsed, leeway) || isRegrouped(before, after)) &&
    isSameRow(before, after, leeway)
  );
}

function onlyTicked(before: string, after: string, elapsed: number, drifting?: Set<number>): boolean {
  if (before === after) return true;
  const [old, now] = [before.split(' '), after.split(' ')];
  const isTick = (at: number): boolean =>
    isCounting(old[at] ?? '', now[at] ?? '', now[at + 1] ?? '', elapsed) ||
    (!!drifting?.has(at) && isDrifting(old[at] ?? '', now[at] ?? ''));
  return !!differences(old, now)?.every(isTick);
}

function isSameRecord(before: Context | null, after: Context | null, elapsed: number, leeway: Leeway): boolean {
  if (!before || !after) return !before?.isRepeated && !after?.isRepeated;
  if (!agree(before.links, after.links)) return false;
  if (before.lead === after.lead && before.text === after.text) return true;
  const isSameElement = before.element.deref() === after.element.deref();
  if (isSameElement && before.kind === 'heading' && isEdited(before.text, after.text, leeway.typed)) return true;
  if (before.kind === 'dialog' && before.lead === after.lead && gainedSentences(before, after)) return true;
  // A row may be named by a time, as a slot to book is.
  const isSameLead =
    before.lead === after.lead || (!!letters(before.lead) && onlyTicked(before.lead, after.lead, elapsed));
  return isSameLead && onlyTicked(before.text, after.text, elapsed, leeway.drifting);
}

/** It shows what the agent typed, or it gained or lost an ending such as "(edited)". A number makes it another subject. */
function isEdited(before: string, after: string, typed: string): boolean {
  const [short, long] = before.length < after.length ? [before, after] : [after, before];
  const [ending, isTyped] = [long.slice(short.length), !!typed && ` ${after} `.includes(` ${collapse(typed)} `)];
  return (
    isTyped || (!!short && long.startsWith(short) && /^[^\p{L}\p{N}]\D*$/u.test(ending) && !OTHER_SUBJECT.test(ending))
  );
}

/** A dialog that gained a name or an item asks about something else. */
function gainedSentences(before: Context, after: Context): boolean {
  const isSentence = (text: string): boolean => /[.!?…。]$/.test(text) || text.split(' ').length > 3;
  const kept = [...before.pieces];
  const gained = after.pieces.map((piece) =>
    kept[0] && piece.startsWith(kept[0]) ? piece.slice(kept.shift()?.length) : ` ${piece}`,
  );
  return !kept.length && gained.every((text) => !text || (text.startsWith(' ') && isSentence(text.trim())));
}

/** A card that was alone has joined a list, or has moved from under one heading to another. */
function isRegrouped({ beside, record }: Identity, after: Identity): boolean {
  const [card, heading] = [beside?.element.deref(), record?.element.deref()];
  const now = after.record?.isRepeated ? after.record : after.beside;
  if (!card || !beside?.text || now?.text !== beside.text || !agree(beside.links, now.links)) return false;
  if (after.record?.isRepeated) return true;
  const isElsewhere = !!heading?.isConnected && heading !== after.record?.element.deref() && !contains(card, heading);
  return now.element.deref() === card && isElsewhere && timeless(collapse(heading.textContent)) === record?.text;
}

/** Where words name the row, only a value that was replaced is a change. Elsewhere, whatever may name it is. */
function isSameRow(before: Identity, after: Identity, leeway: Leeway): boolean {
  const [old, now] = [before.row, after.row];
  const changed = old && now ? (differences(old.values, now.values) ?? []) : [];
  if (changed.some((at) => old?.values[at])) return false;
  const isUnchanged =
    !changed.length &&
    (!old || !now || agree(old.labels, now.labels)) &&
    timesOf(before.record) === timesOf(after.record ?? before.record);
  return isUnchanged || leeway.isNamedByWords();
}

const timesOf = (record: Context | null): string =>
  record?.isRepeated ? [...record.spans, ...record.ages].join() : '';

/** The words that moved a little while the rest of the record stood. */
export function driftingWords(before: Identity | null, after: Identity, known: Set<number>): Set<number> {
  if (!before?.record || before.record.lead !== after.record?.lead) return new Set();
  const [old, now] = [before.record.text.split(' '), after.record.text.split(' ')];
  const changed = differences(old, now) ?? [];
  return new Set(changed.every((at) => isDrifting(old[at] ?? '', now[at] ?? '')) ? [...known, ...changed] : []);
}
