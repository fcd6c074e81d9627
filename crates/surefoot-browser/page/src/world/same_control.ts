// Whether two readings of an identity are of the same control. Nothing here touches the DOM.

import { differences, isCounting, isDrifting } from './changing_words';
import type { Identity } from './identity';
import type { RecordInfo } from './record';
import { maskTimes } from './relative_time';
import { collapse } from './text';

/** What is known of a control besides its identity. */
export interface Surroundings {
  /** Positions of words in the record that were seen to drift, such as a live price. */
  drifting?: Set<number>;
  /** Whether its record's words tell it from the controls like it. */
  isNamedByWords: () => boolean;
  /** Whether a record's heading is still in the page, outside this card, and says what it said. */
  isUnchangedOutside: (record: RecordInfo, card: Element) => boolean;
  /** The text that the agent last entered. */
  typed: string;
}

const OTHER_SUBJECT = /\b(copy|duplicate|clone|backup|old|new|archived?)\b/i;

const isSubset = (some: string[], all: string[]): boolean => some.every((each) => all.includes(each));
/** Links and labels come and go on hover, so two lists agree if one has all of the other. */
const agree = (one: string[], other: string[]): boolean => isSubset(one, other) || isSubset(other, one);
export const letters = (text: string): string => text.replace(/[^\p{L}]/gu, '');

export function isSame(before: Identity, after: Identity, surroundings: Surroundings): boolean {
  if (before.role !== after.role || before.form?.names !== after.form?.names) return false;
  if (before.route && after.route && before.route !== after.route) return false;
  const elapsed = (after.seenAt - before.seenAt) / 1000;
  return (
    (before.name === after.name || onlyTicked(maskTimes(before.name), maskTimes(after.name), elapsed)) &&
    (isSameRecord(before.record, after.record, elapsed, surroundings) || isRegrouped(before, after, surroundings)) &&
    isSameRow(before, after, surroundings)
  );
}

/** Whether each word that differs is a countdown, or one that is known to drift. `elapsed` is in seconds. */
function onlyTicked(before: string, after: string, elapsed: number, drifting?: Set<number>): boolean {
  if (before === after) return true;
  const old = before.split(' ');
  const now = after.split(' ');
  const isTick = (at: number): boolean =>
    isCounting(old[at] ?? '', now[at] ?? '', now[at + 1] ?? '', elapsed) ||
    (!!drifting?.has(at) && isDrifting(old[at] ?? '', now[at] ?? ''));
  return !!differences(old, now)?.every(isTick);
}

function isSameRecord(
  before: RecordInfo | null,
  after: RecordInfo | null,
  elapsed: number,
  surroundings: Surroundings,
): boolean {
  if (!before || !after) return !before?.isRepeated && !after?.isRepeated;
  if (!agree(before.links, after.links)) return false;
  if (before.lead === after.lead && before.text === after.text) return true;
  const isSameElement = before.element.deref() === after.element.deref();
  if (isSameElement && before.kind === 'heading' && isEdited(before.text, after.text, surroundings.typed)) return true;
  if (before.kind === 'dialog' && before.lead === after.lead && gainedSentences(before, after)) return true;
  // A row may be named by a time, as a slot to book is.
  const isSameLead =
    before.lead === after.lead || (!!letters(before.lead) && onlyTicked(before.lead, after.lead, elapsed));
  return isSameLead && onlyTicked(before.text, after.text, elapsed, surroundings.drifting);
}

/**
 * Whether a heading was only edited: it shows what the agent typed, or it gained or lost an ending such as "(edited)".
 * An ending with a number makes it another subject.
 */
function isEdited(before: string, after: string, typed: string): boolean {
  const [short, long] = before.length < after.length ? [before, after] : [after, before];
  const ending = long.slice(short.length);
  const isTyped = !!typed && ` ${after} `.includes(` ${collapse(typed)} `);
  return (
    isTyped || (!!short && long.startsWith(short) && /^[^\p{L}\p{N}]\D*$/u.test(ending) && !OTHER_SUBJECT.test(ending))
  );
}

/** Whether a dialog gained only whole sentences. One that gained a name or an item asks about something else. */
function gainedSentences(before: RecordInfo, after: RecordInfo): boolean {
  const isSentence = (text: string): boolean => /[.!?…。]$/.test(text) || text.split(' ').length > 3;
  const kept = [...before.pieces];
  const gained = after.pieces.map((piece) =>
    kept[0] && piece.startsWith(kept[0]) ? piece.slice(kept.shift()?.length) : ` ${piece}`,
  );
  return !kept.length && gained.every((text) => !text || (text.startsWith(' ') && isSentence(text.trim())));
}

/** Whether a card that was alone has joined a list, or has moved from under one heading to another. */
function isRegrouped({ beside, record }: Identity, after: Identity, surroundings: Surroundings): boolean {
  const card = beside?.element.deref();
  const now = after.record?.isRepeated ? after.record : after.beside;
  if (!card || !beside?.text || now?.text !== beside.text || !agree(beside.links, now.links)) return false;
  if (after.record?.isRepeated) return true;
  const hasOtherHeading = !!record && record.element.deref() !== after.record?.element.deref();
  return now.element.deref() === card && hasOtherHeading && surroundings.isUnchangedOutside(record, card);
}

/** A replaced value is always a change. A filled field, a label or a time is one only where no words name the row. */
function isSameRow(before: Identity, after: Identity, surroundings: Surroundings): boolean {
  const old = before.row;
  const now = after.row;
  const changed = old && now ? (differences(old.values, now.values) ?? []) : [];
  if (changed.some((at) => old?.values[at])) return false;
  const isUnchanged =
    !changed.length &&
    (!old || !now || agree(old.labels, now.labels)) &&
    timesOf(before.record) === timesOf(after.record ?? before.record);
  return isUnchanged || surroundings.isNamedByWords();
}

const timesOf = (record: RecordInfo | null): string =>
  record?.isRepeated ? [...record.spans, ...record.ages].join() : '';

/** The words that moved a little while the rest of the record stood. */
export function driftingWords(before: Identity | null, after: Identity, known: Set<number>): Set<number> {
  if (!before?.record || before.record.lead !== after.record?.lead) return new Set();
  const old = before.record.text.split(' ');
  const now = after.record.text.split(' ');
  const changed = differences(old, now) ?? [];
  return new Set(changed.every((at) => isDrifting(old[at] ?? '', now[at] ?? '')) ? [...known, ...changed] : []);
}

/** Whether words or values were replaced, as against filled in, cleared or counted up. */
export function tookOtherData(before: Identity, after: Identity): boolean {
  const words = ({ record, row }: Identity): string => `${record?.isRepeated && letters(record.text)}${row?.labels}`;
  const isReplaced = (value: string, at: number): boolean =>
    !!value && ![value, ''].includes(after.row?.values[at] ?? '');
  return words(before) !== words(after) || !!before.row?.values.some(isReplaced);
}
