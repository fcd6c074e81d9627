// A field's state once the page has taken its input in. Many pages do that only when the field is left.
import type { FieldState } from '../messages.generated';
import { becameChips, removableChips, textsAround } from './chips';
import { focused, pageRoot } from './dom';
import { isMarkedInvalid, reasonFor } from './feedback';
import { checkedOf, currentValue, isPassword } from './field';
import { capture } from './watch';

/** How a field stood before it was given `text`. */
interface Entry {
  text: string;
  texts: string[];
  chipCount: number;
  error: string | null;
  changedOnLeaving: boolean;
}

const entries = new WeakMap<Element, Entry>();
let lastLeft: HTMLElement | null = null;
let noteLeaving: (() => void) | null = null;

const shownError = (field: Element): string | null => (isMarkedInvalid(field) ? reasonFor(field) : null);

export function noteEntry(field: Element, text: string): void {
  entries.set(field, {
    text: isPassword(field) ? '' : text,
    texts: textsAround(field),
    chipCount: removableChips(field).length,
    error: shownError(field),
    changedOnLeaving: false,
  });
}

/** A field's value, or the text that it was given if that has become chips. */
export function valueWithChips(field: Element): string {
  const value = currentValue(field);
  const entry = entries.get(field);
  const isShorter = !!entry && value.length < entry.text.length;
  return isShorter && becameChips(field, entry.text, value, entry.texts) ? entry.text : value;
}

export function fieldState(field: Element): FieldState {
  const value = valueWithChips(field);
  const entry = entries.get(field);
  const reason = shownError(field);
  const hasNewChip = !value && !!entry?.text && removableChips(field).length > entry.chipCount;
  return {
    value,
    checked: checkedOf(field),
    chips: value !== currentValue(field) ? 'same' : hasNewChip ? 'renamed' : 'none',
    changedOnLeaving: !!entry?.changedOnLeaving,
    error: entry && reason !== null ? { reason, isNew: reason !== entry.error } : null,
  };
}

/** Takes the focus out of the field that has it. */
export function blurField(): void {
  const field = focused();
  lastLeft = field instanceof HTMLElement ? field : null;
  lastLeft?.blur();
}

/** A key that follows a form's filling is meant for its last field. */
export function returnToField(): void {
  if ((focused() ?? pageRoot()) === pageRoot()) lastLeft?.focus({ preventScroll: true });
}

capture(['pointerdown', 'focusin'], () => {
  lastLeft = null;
});
capture(['blur'], (event) => {
  const [field] = event.composedPath();
  const entry = field instanceof Element && entries.get(field);
  if (!entry) return;
  const valueBefore = currentValue(field);
  noteLeaving = () => {
    entry.changedOnLeaving = currentValue(field) !== valueBefore;
    noteLeaving = null;
  };
  setTimeout(() => noteLeaving?.());
});
// Input to the next field may come before any timer.
capture(['beforeinput', 'input', 'click'], () => noteLeaving?.());
