// The parts of filling a field that happen in the page: focus and selection, pickers, options and files.
import { actionTarget, begin, type Control, describeControl } from './act';
import { byIds, closest, collapse, contains, focused, isRendered, queryAll } from './dom';
import { currentValue, filesOf, optionLabel } from './field';
import { armKeys } from './guard';
import type { Line } from './line';
import { catchUp, freshElement, Refusal } from './locate';
import { lineOf } from './look';
import { nameOf } from './name';
import { nextFrame } from './settle';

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
const MAX_OPTIONS_LISTED = 30;

function unfit(element: Element, reason: string): Refusal {
  return new Refusal({ problem: 'unfit', line: lineOf(element), reason });
}

/** Refuses what the browser would silently blank. */
function checkFormat(input: Element, text: string): void {
  if (!(input instanceof HTMLInputElement) || !FORMATS[input.type] || !text) return;
  const trial = document.createElement('input');
  trial.type = input.type === 'range' ? 'number' : input.type;
  trial.value = text;
  const isValid = input.type === 'color' ? /^#[0-9a-f]{6}$/i.test(text) : trial.value !== '';
  if (!isValid) throw unfit(input, `takes ${FORMATS[input.type]}`);
}

/** Focuses the target and selects all of it, or puts the caret at its end. */
export async function enter(text: string, append: boolean): Promise<void> {
  const field = actionTarget() as HTMLElement;
  if (!append) checkFormat(field, text);
  field.focus({ preventScroll: true });
  if (!contains(field, focused())) throw new Refusal({ problem: 'no_focus', line: lineOf(field) });
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) {
    field.select();
    // Email and number fields have no `setSelectionRange`.
    if (append) getSelection()?.modify('move', 'forward', 'documentboundary');
  } else {
    getSelection()?.selectAllChildren(field);
    if (append) getSelection()?.modify('move', 'forward', 'documentboundary');
    // Editors copy the selection into their own model when they hear that it changed.
    await nextFrame();
  }
  armKeys(field);
}

function announceChange(element: Element): void {
  element.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  element.dispatchEvent(new Event('change', { bubbles: true }));
}

/** Pickers take no text. This world's setter is the browser's own, so a framework sees a real difference. */
export function pick(text: string): string {
  const input = actionTarget() as HTMLInputElement;
  checkFormat(input, text);
  input.focus({ preventScroll: true });
  input.value = text;
  const accepted = input.value;
  announceChange(input);
  // A time is written in its shortest form, which is no change. A clamped range is one.
  return input.type === 'range' ? text : accepted;
}

function bestMatches<T>(options: T[], wanted: string, namesOf: (option: T) => string[]): T[] {
  const tests = [
    (name: string) => name === collapse(wanted),
    (name: string) => name.toLowerCase() === collapse(wanted).toLowerCase(),
  ];
  for (const test of tests) {
    for (const which of [0, 1]) {
      const found = options.filter((option) => test(namesOf(option)[which] ?? '\n'));
      if (found.length) return found;
    }
  }
  return [];
}

function noOption(owner: Element, wanted: string, labels: string[]): Refusal {
  const stem = wanted.toLowerCase().slice(0, 3);
  const isNear = (label: string): number => Number(label.toLowerCase().includes(stem));
  const ranked = labels.length > MAX_OPTIONS_LISTED ? labels.toSorted((a, b) => isNear(b) - isNear(a)) : labels;
  const options = ranked.slice(0, MAX_OPTIONS_LISTED).map((label) => label.slice(0, 80));
  return new Refusal({ problem: 'no_option', line: lineOf(owner), wanted, options });
}

/** A select's popup is not part of the page, so its options are set directly. Returns what it should then show. */
export function choose(values: string[]): string {
  const select = actionTarget() as HTMLSelectElement;
  if (!select.multiple && values.length !== 1) throw unfit(select, 'takes exactly one value');
  const options = [...select.options];
  const chosen = values.map((value) => {
    const [option] = bestMatches(options, value, (each) => [optionLabel(each), each.value]);
    if (!option) throw noOption(select, value, options.map(optionLabel));
    if (option.matches(':disabled')) throw unfit(select, 'has that option disabled');
    return option;
  });
  select.focus({ preventScroll: true });
  for (const option of options) option.selected = chosen.includes(option);
  const wanted = currentValue(select);
  announceChange(select);
  return wanted;
}

/** The option of a list that the page draws itself. Refuses with the options on show if it is not among them. */
export function findOption(id: number, wanted: string): Line {
  const box = freshElement(id);
  catchUp();
  const owners = [box, ...box.querySelectorAll('[aria-controls]')];
  const lists = owners.flatMap((each) => [...byIds(each, 'aria-controls'), ...byIds(each, 'aria-owns')]);
  const shown = queryAll('[role=option], [role=menuitem], [role=menuitemradio]').filter(isRendered);
  const own = shown.filter((option) => [box, ...lists].some((list) => contains(list, option)));
  const options = own.length || lists.length ? own : shown.filter((option) => option.role === 'option');
  const label = (option: Element): string => nameOf(option, 'option');
  const [only, second] = bestMatches(options, wanted, (each) => [label(each), each.getAttribute('data-value') ?? '\n']);
  if (second) throw unfit(box, 'has several options with that name; click the one you mean');
  if (!only) throw noOption(box, wanted, options.map(label));
  return lineOf(only);
}

/** What a combobox shows as chosen: its value, and the chips or label beside it. */
export function shownChoice(id: number): string {
  const box = freshElement(id);
  const chosen = [...box.querySelectorAll('[aria-selected=true]')].map((option) => option.textContent);
  if (box.role === 'listbox') return collapse(chosen.join(', '));
  const value = currentValue(box);
  if (value) return value;
  const isField = (each: Element): boolean =>
    each.getBoundingClientRect().height < 120 && !each.querySelector('[role=option]');
  const widget = closest(box, (each) => !isField(each) || !!collapse((each as HTMLElement).innerText));
  return widget && isField(widget) ? collapse((widget as HTMLElement).innerText) : '';
}

let received: string | null = null;

/** Pages often empty a file input as soon as they have read it, so the files are noted as they arrive. */
export function expectFiles(input: Element): (Control & { multiple: boolean }) | null {
  if (!(input instanceof HTMLInputElement) || input.type !== 'file') return null;
  if (input.disabled) throw new Refusal({ problem: 'disabled', line: lineOf(input) });
  catchUp();
  received = null;
  const note = (): void => {
    received = filesOf(input);
  };
  input.addEventListener('input', note, { once: true, capture: true });
  const control = describeControl(input, null);
  begin(input, true);
  return { ...control, multiple: input.multiple };
}

export function receivedFiles(): string | null {
  return received;
}

export function fileInput(id: number): Element {
  const element = freshElement(id);
  const input = element instanceof HTMLLabelElement ? element.control : element.querySelector('input[type=file]');
  return input ?? element;
}
