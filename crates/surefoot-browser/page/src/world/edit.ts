// The parts of filling a field that happen in the page: focus, selection and pickers.
import type { UnfitReason } from '../messages.generated';
import { actionTarget, expectText } from './act';
import { contains, focused } from './dom';
import { keepsOwnText } from './editor';
import { noteEntry } from './field_state';
import { armKeys } from './input_check';
import { freshElement, Refusal } from './locate';
import { editContextOf } from './role';
import { nextFrame, nextTask } from './settle';
import { lineOf } from './snapshot';

const FORMATS: Record<string, string> = {
  date: 'YYYY-MM-DD',
  time: 'HH:MM',
  'datetime-local': 'YYYY-MM-DDTHH:MM',
  month: 'YYYY-MM',
  week: 'YYYY-Www',
  color: '#rrggbb',
  range: 'a number',
  number: 'a number such as 1050.5',
};

const MAX_BOX = 6;

let typedInto: Element | null = null;

export function unfit(element: Element, reason: UnfitReason): Refusal {
  return new Refusal({ problem: 'unfit', line: lineOf(element), reason });
}

/** Refuses what the browser would silently blank. */
function checkFormat(input: Element, text: string): void {
  if (!(input instanceof HTMLInputElement) || !text) return;
  const format = FORMATS[input.type];
  if (!format) return;
  const trial = document.createElement('input');
  trial.type = input.type === 'range' ? 'number' : input.type;
  trial.value = text;
  const isValid = input.type === 'color' ? /^#[0-9a-f]{6}$/i.test(text) : trial.value !== '';
  if (!isValid) throw unfit(input, { format });
}

export function focusTarget(): void {
  const target = actionTarget() as HTMLElement;
  target.focus({ preventScroll: true });
  if (!contains(target, focused())) throw new Refusal({ problem: 'no_focus', line: lineOf(target) });
}

/** Focuses the target and selects all of it, or puts the caret at its end. */
export async function focusField(text: string, append: boolean): Promise<void> {
  const field = actionTarget() as HTMLElement;
  if (!append) checkFormat(field, text);
  noteEntry(field, text);
  // A part of a date counts the digits that were typed since it got the focus.
  if (field.role === 'spinbutton' && field.isContentEditable) field.blur();
  focusTarget();
  const context = editContextOf(field);
  if (context) {
    context.updateSelection(append ? context.text.length : 0, context.text.length);
  } else if (keepsOwnText(field)) {
    // The host selects by keys.
    await nextFrame();
  } else if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) {
    field.select();
    // Email and number fields have no `setSelectionRange`.
    if (append) getSelection()?.modify('move', 'forward', 'documentboundary');
  } else {
    getSelection()?.selectAllChildren(field);
    if (append) getSelection()?.modify('move', 'forward', 'documentboundary');
    // Editors copy the selection into their own model when they hear that it changed.
    await nextFrame();
  }
  expectText(text.length);
  typedInto = field;
  armKeys(field);
}

/** Lets the page react to a key. If it moves on to the next box of a code, that box's character is selected. */
export async function afterKey(): Promise<void> {
  await nextTask();
  const field = focused();
  const isBox =
    field instanceof HTMLInputElement && field.value.length <= Math.min(Math.max(field.maxLength, 1), MAX_BOX);
  if (isBox && field !== typedInto && typedInto?.isConnected) field.select();
  typedInto = field;
}

export function announceChange(element: Element): void {
  element.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  element.dispatchEvent(new Event('change', { bubbles: true }));
}

/** Pickers take no text. This world's setter is the browser's own, so a framework sees a real difference. */
export function pick(text: string): string {
  const input = actionTarget() as HTMLInputElement;
  checkFormat(input, text);
  if (input.type === 'range') checkRange(input, Number(text), Number(input.min || 0), Number(input.max || 100));
  noteEntry(input, text);
  input.focus({ preventScroll: true });
  input.value = text;
  const accepted = input.value;
  announceChange(input);
  // A time is written in its shortest form, which is no change. A clamped range is one.
  return input.type === 'range' ? text : accepted;
}

function checkRange(slider: Element, wanted: number, min: number, max: number): void {
  if (wanted < min || wanted > max) throw unfit(slider, { range: { min, max } });
}

export function sliderValue(id: number, wanted: number): number {
  const slider = freshElement(id);
  const now = Number(slider.ariaValueNow ?? Number.NaN);
  if (!Number.isFinite(now))
    throw unfit(slider, { format: 'no number that can be read back. Move it with browser_press_key' });
  checkRange(
    slider,
    wanted,
    Number(slider.ariaValueMin ?? Math.min(0, wanted)),
    Number(slider.ariaValueMax ?? Math.max(100, wanted)),
  );
  return now;
}
