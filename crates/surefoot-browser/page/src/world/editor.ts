// Editors that do not take inserted text as it is: code editors, block editors, and any field given very many lines.

import { closest, focused, parentOf } from './dom';
import { inDocument } from './query_cache';
import { editContextOf, isEditingHost } from './role';

const MAX_PROXY_PIXELS = 10;
/** Below this, the browser inserts lines fast enough. */
const MANY_LINES = 200;

/** A code editor draws its own text, and takes input through an EditContext or a textarea that is too small to see. */
export function keepsOwnText(element: Element): boolean {
  if (element.localName !== 'textarea') return !!editContextOf(element);
  const isTiny = (each: Element | null): boolean => {
    const { width = 0, height = 0 } = each?.getBoundingClientRect() ?? {};
    return Math.min(width, height) <= MAX_PROXY_PIXELS;
  };
  const parent = parentOf(element);
  return isTiny(element) || (!!parent && isTiny(parent) && getComputedStyle(parent).overflow === 'hidden');
}

/** What a person sees of such an editor. */
export function editorAround(element: Element): Element | null {
  const isLarge = (each: Element): boolean => each.clientWidth > 50 && each.clientHeight > MAX_PROXY_PIXELS;
  return keepsOwnText(element)
    ? closest(element.localName === 'textarea' ? parentOf(element) : element, isLarge)
    : null;
}

export function takesParagraphs(element: Element): boolean {
  return !keepsOwnText(element) && (element.ariaMultiLine === 'true' || element.role === 'document');
}

/** A block editor makes one of these for each paragraph. */
export function editingHosts(): Element[] {
  return inDocument('[contenteditable]').filter(isEditingHost);
}

/** Returns whether the page took the event for itself. */
function sendClipboardEvent(type: 'paste' | 'copy', clipboardData: DataTransfer): boolean {
  return (
    focused()?.dispatchEvent(
      new ClipboardEvent(type, { clipboardData, bubbles: true, cancelable: true, composed: true }),
    ) === false
  );
}

export function paste(text: string): string {
  const field = focused();
  // The last character is left to real input, which tells the page of the change.
  const last = /.$/su.exec(text)?.[0] ?? '';
  const head = text.slice(0, text.length - last.length);
  if (field instanceof HTMLTextAreaElement && !keepsOwnText(field)) {
    if (field.maxLength >= 0 && text.length > field.maxLength) return text.slice(0, field.maxLength + 1);
    field.setRangeText(head, field.selectionStart, field.selectionEnd, 'end');
    return last;
  }
  const data = new DataTransfer();
  data.setData('text/plain', text);
  // Given only plain text, some editors read it as Markdown.
  if (field && !keepsOwnText(field)) data.setData('text/html', linesAs('p', text).innerHTML);
  if (sendClipboardEvent('paste', data)) return '';
  if (!field || keepsOwnText(field) || text.split('\n', MANY_LINES).length < MANY_LINES) return text;
  const lines = linesAs('div', head);
  const end = lines.lastElementChild;
  field.replaceChildren(...lines.childNodes);
  if (end) getSelection()?.collapse(end, end.textContent ? 1 : 0);
  return last;
}

function linesAs(tag: string, text: string): Element {
  const all = document.createElement('div');
  for (const line of text.split(/\r?\n/))
    all.appendChild(document.createElement(tag)).append(line || document.createElement('br'));
  return all;
}

export function copy(): string | null {
  const data = new DataTransfer();
  sendClipboardEvent('copy', data);
  return data.getData('text/plain').replaceAll('\r\n', '\n') || null;
}
