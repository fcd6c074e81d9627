// A control's value and state.

import type { Checked, ControlKind } from '../messages.generated';
import { byIds, closest, isRendered } from './dom';
import { inDocument } from './query_cache';
import { CHECKABLE, editContextOf, isEditingHost } from './role';
import { collapse } from './text';

export const FIELD = 'input:not([type=hidden], [type=submit], [type=button]), textarea, select, [contenteditable]';
const PICKERS = new Set(['date', 'time', 'datetime-local', 'month', 'week', 'color', 'range']);
const BUTTONS = new Set(['button', 'submit', 'reset', 'image', 'hidden']);

const passwords = new Set<HTMLInputElement>();
/** The fields that were given a secret, whatever their type. */
export const secretFields = new WeakSet<Element>();

/** Remembers each that it finds, so it stays true when a "show password" button changes the field's type. */
export function isPassword(element: Element): boolean {
  if (!(element instanceof HTMLInputElement)) return secretFields.has(element);
  if (element.type === 'password' || /(current|new)-password/.test(element.autocomplete)) passwords.add(element);
  return passwords.has(element) || secretFields.has(element);
}

export function passwordValues(): string[] {
  for (const input of inDocument('input[type=password]')) isPassword(input);
  for (const input of passwords) if (!input.isConnected) passwords.delete(input);
  return [...passwords].slice(0, 10).flatMap((input) => input.value.slice(0, 500) || []);
}

export function kindOf(element: Element, role: string): ControlKind {
  if (CHECKABLE.has(role)) return role.endsWith('radio') ? 'radio' : 'check';
  const tag = element.localName;
  if (tag === 'input' && element instanceof HTMLInputElement) {
    if (element.type === 'file') return 'file';
    if (element.type === 'checkbox' || element.type === 'radio') return element.type === 'radio' ? 'radio' : 'check';
    return PICKERS.has(element.type) ? 'picker' : BUTTONS.has(element.type) ? 'other' : 'line';
  }
  if (tag === 'textarea' && element instanceof HTMLTextAreaElement) return 'area';
  if (tag === 'select' && element instanceof HTMLSelectElement) return 'select';
  return isEditingHost(element) ? 'editor' : 'other';
}

/** The year, month and day of a date that is drawn in parts. Their ranges tell them apart in any language. */
export function datePartsOf(element: Element, role: string): [Element, Element, Element] | null {
  const group = role === 'group' ? element : role === 'spinbutton' ? element.closest('[role=group]') : null;
  const parts = [...(group?.querySelectorAll('[role=spinbutton][contenteditable]') ?? [])];
  const upTo = (least: number, most: number): Element[] =>
    parts.filter((part) => Number(part.ariaValueMax) >= least && Number(part.ariaValueMax) <= most);
  const [year, month, day, extra] = [...upTo(1000, Infinity), ...upTo(12, 12), ...upTo(28, 31)];
  return parts.length === 3 && year && month && day && !extra ? [year, month, day] : null;
}

export function checkedOf(element: Element): Checked {
  if (element instanceof HTMLInputElement && (element.type === 'checkbox' || element.type === 'radio')) {
    return element.indeterminate ? 'mixed' : `${element.checked}`;
  }
  const state = element.ariaChecked;
  return state === 'true' || state === 'mixed' ? state : 'false';
}

/** A box or a file input may be hidden, and be worked through its label. */
export function hasShownLabel(element: Element): boolean {
  const takesPress = element instanceof HTMLInputElement && /^(checkbox|radio|file)$/.test(element.type);
  return takesPress && [...(element.labels ?? [])].some(isRendered);
}

export function isDisabled(element: Element): boolean {
  return element.matches(':disabled') || closest(element, (each) => each.ariaDisabled === 'true') !== null;
}

export function isReadOnly(element: Element): boolean {
  return (element as HTMLInputElement).readOnly === true || element.ariaReadOnly === 'true';
}

/** What stands before a number's fraction in the language that the field is marked with. */
export function decimalMarkOf(field: Element): string | null {
  const language = closest(field, (each) => each.hasAttribute('lang'))?.getAttribute('lang');
  if (!language || field.matches('[type=number], [type=range]')) return null;
  try {
    return (0.5).toLocaleString(language.replace('_', '-')).includes(',') ? ',' : '.';
  } catch {
    return null;
  }
}

export function filesOf(input: HTMLInputElement): string {
  return [...(input.files ?? [])].map((file) => `${file.name} (${file.size} bytes)`).join(', ');
}

/** The value as a person would read it. A password's is returned too, so callers check `isPassword`. */
export function currentValue(element: Element): string {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(optionLabel).join(', ');
  if (element instanceof HTMLInputElement) return element.type === 'file' ? filesOf(element) : element.value;
  if (element instanceof HTMLTextAreaElement) return element.value;
  if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement) return `${element.value}`;
  if (isEditingHost(element)) return editContextOf(element)?.text ?? editorText(element);
  return element.ariaValueText ?? element.ariaValueNow ?? collapse((element as HTMLElement).innerText ?? '');
}

export function optionLabel(option: HTMLOptionElement): string {
  return collapse(option.label);
}

/** One line for each block or break. `innerText` would double the breaks between paragraphs. */
function editorText(host: Element): string {
  const lines = [''];
  const breakLine = (always: boolean): void => {
    if (always || lines.at(-1)) lines.push('');
  };
  const visit = (node: Node, depth: number): void => {
    if (node instanceof Text) lines[lines.length - 1] += node.data.replace(/[\u200b\ufeff]/g, '');
    if (!(node instanceof Element) || depth > 100 || node.hasAttribute('data-slate-placeholder')) return;
    if (node.localName === 'br') breakLine(true);
    const { display } = getComputedStyle(node);
    if (display === 'none') return;
    const isBlock = !display.startsWith('inline');
    if (isBlock) breakLine(false);
    for (const child of node.childNodes) visit(child, depth + 1);
    if (isBlock) breakLine(false);
  };
  visit(host, 0);
  return lines
    .join('\n')
    .replace(/\u00a0/g, ' ')
    .trim();
}

/** The page's or the browser's words for what is wrong with a field. */
export function errorOf(element: Element): string {
  const said = byIds(element, 'aria-errormessage').map((each) => each.textContent);
  return collapse(said.join(' ') || ((element as HTMLInputElement).validationMessage ?? ''));
}
