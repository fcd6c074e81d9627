// What a field holds once the page has taken it in. Many pages do that only when the field is left.
import { becameChips, removableChips, textsAround } from './chips';
import { focused, pageRoot } from './dom';
import { isMarkedInvalid, reasonFor } from './feedback';
import { type Checked, checkedOf, currentValue, isPassword } from './field';
import { capture } from './watch';

/** Mirrors `Committed` in surefoot-browser. */
export interface Committed {
  /** Text that became chips counts as held. */
  value: string;
  checked: Checked;
  /** `renamed`: it has a new chip, in other words than were typed. */
  chips: 'none' | 'same' | 'renamed';
  /** The page changed the value as the field was left, and not later. */
  changedOnLeaving: boolean;
  /** Set if the page marks it as invalid. */
  complaint: { reason: string; isNew: boolean } | null;
}

/** How a field stood before it was given `text`. */
interface Entry {
  text: string;
  texts: string[];
  chipCount: number;
  complaint: string | null;
  changedOnLeaving: boolean;
}

const entries = new WeakMap<Element, Entry>();
let lastLeft: HTMLElement | null = null;
let noteLeaving: (() => void) | null = null;

const complaintOf = (field: Element): string | null => (isMarkedInvalid(field) ? reasonFor(field) : null);

export function noteEntry(field: Element, text: string): void {
  entries.set(field, {
    text: isPassword(field) ? '' : text,
    texts: textsAround(field),
    chipCount: removableChips(field).length,
    complaint: complaintOf(field),
    changedOnLeaving: false,
  });
}

/** A field's value, or the text that it was given if that has become chips. */
export function valueWithChips(field: Element): string {
  const [value, entry] = [currentValue(field), entries.get(field)];
  const isShorter = !!entry && value.length < entry.text.length;
  return isShorter && becameChips(field, entry.text, value, entry.texts) ? entry.text : value;
}

export function committed(field: Element): Committed {
  const [value, entry, reason] = [valueWithChips(field), entries.get(field), complaintOf(field)];
  const hasNewChip = !value && !!entry?.text && removableChips(field).length > entry.chipCount;
  return {
    value,
    checked: checkedOf(field),
    chips: value !== currentValue(field) ? 'same' : hasNewChip ? 'renamed' : 'none',
    changedOnLeaving: !!entry?.changedOnLeaving,
    complaint: entry && reason !== null ? { reason, isNew: reason !== entry.complaint } : null,
  };
}

/** Takes the focus out of the field that has it. */
export function leave(): void {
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
  const held = currentValue(field);
  noteLeaving = () => {
    entry.changedOnLeaving = currentValue(field) !== held;
    noteLeaving = null;
  };
  setTimeout(() => noteLeaving?.());
});
// Input to the next field may come before any timer.
capture(['beforeinput', 'input', 'click'], () => noteLeaving?.());
