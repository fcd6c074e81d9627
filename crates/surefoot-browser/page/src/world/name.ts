// Accessible names.

import { computeAccessibleName } from 'dom-accessibility-api';
import { childrenOf, isRendered, SILENT, shadowOf, styleOf } from './dom';
import { currentValue, hasShownLabel, isPassword } from './field';
import { FIELDS, isLabelled, NAMED_BY_CONTENT, roleOf } from './role';
import { clip, collapse } from './text';

export const MAX_NAME = 300;
const MAX_DEPTH = 30;
const SUBTREES = new Set(['group', 'menu', 'tree']);
const NAMED_BY_PART = new Set(['fieldset', 'table', 'img', 'svg', 'input', 'optgroup', 'area', 'meter', 'progress']);

/** The text that a `::before` or `::after` draws, without icon-font glyphs. */
export function generatedText(element: Element, pseudo: '::before' | '::after'): string {
  const style = styleOf(element, pseudo);
  const { content } = style;
  if (!content.includes('"') || content.startsWith('url(') || style.display === 'none') return '';
  // A hidden copy of a tab's text often keeps room for its bold form.
  if (style.visibility !== 'visible') return '';
  const spoken = content.split(/ \/ (?=")/).at(-1) ?? '';
  const text = [...spoken.matchAll(/"((?:[^"\\]|\\.)*)"/g)]
    .map((match) => (match[1] ?? '').replace(/\\[0-9a-f]+ ?/g, ' ').replace(/\\(.)/g, '$1'))
    .join('');
  return withoutIcons(text);
}

export function nameOf(element: Element, role: string): string {
  return clip(collapse(withoutIcons(rawName(element, role))), MAX_NAME);
}

/** For a role that is named by its content: some text that the name is sure to have, if that is quick to tell. */
export function partOfName(element: Element): string {
  if (element.hasAttribute('aria-labelledby')) return '';
  const label = element.getAttribute('aria-label');
  if (label !== null) return label;
  const mayHaveLabel = element.hasAttribute('id') || element.closest('label');
  if (NAMED_BY_PART.has(element.localName) || (mayHaveLabel && (element as HTMLInputElement).labels?.length)) return '';
  const own = ownText(element);
  const span = own ? null : element.lastElementChild;
  const isPlain = span?.matches('span:not([role], [aria-hidden], [aria-label], [aria-labelledby], [contenteditable])');
  return span && isPlain && !shadowOf(element) && isRendered(span) && roleOf(span) === 'generic' ? ownText(span) : own;
}

function ownText(element: Element): string {
  if (shadowOf(element)) return '';
  for (let child = element.firstChild; child; child = child.nextSibling) {
    if (child instanceof Text && child.data.trim()) return child.data;
  }
  return '';
}

/** Icon fonts draw private-use characters. The plain test spares most pages the costly pattern. */
function withoutIcons(text: string): string {
  return /[\udb80-\uf8ff]/.test(text) ? text.replace(/\p{Co}/gu, '') : text;
}

function rawName(element: Element, role: string): string {
  const isByContent = NAMED_BY_CONTENT.has(role);
  // A form's `labels` is its field of that name.
  const hasLabels = element.localName !== 'form' && !!(element as HTMLInputElement).labels?.length;
  if (isByContent && !hasLabels && !hasOwnName(element)) return contentName(element, 0).trim() || titleOf(element);
  if (!isLabelled(element) && !hasLabels && !NAMED_BY_PART.has(element.localName)) {
    return FIELDS.has(role) ? placeholderOf(element) : '';
  }
  const name = computeAccessibleName(element, {
    computedStyleSupportsPseudoElements: true,
    hidden: hasShownLabel(element) && !isRendered(element),
  });
  if (name.trim()) return withoutPasswords(name, element);
  if (FIELDS.has(role)) return placeholderOf(element);
  return isByContent ? contentName(element, 0) : '';
}

function hasOwnName(element: Element): boolean {
  const hasLabel = element.hasAttribute('aria-label') || element.hasAttribute('aria-labelledby');
  return hasLabel || NAMED_BY_PART.has(element.localName);
}

function titleOf(element: Element): string {
  return element.getAttribute('title') ?? '';
}

/** A name may take in the value of a field inside it or inside its label. */
function withoutPasswords(name: string, element: Element): string {
  const root = element.getRootNode() as Document | ShadowRoot;
  if (!element.hasAttribute('aria-labelledby') && !element.querySelector('input')) return name;
  return [...root.querySelectorAll('input')]
    .filter((input) => isPassword(input) && input.value)
    .reduce((text, input) => text.replaceAll(input.value, ''), name);
}

export function placeholderOf(element: Element): string {
  const [text] = ['placeholder', 'aria-placeholder', 'data-placeholder'].flatMap(
    (at) => element.getAttribute(at) ?? [],
  );
  return text ?? '';
}

/** The library's version of this step is slow, enters no shadow root and joins the words around a line break. */
function contentName(element: Element, depth: number): string {
  let text = generatedText(element, '::before');
  for (const child of childrenOf(element)) {
    if (text.length > MAX_NAME * 4) break;
    if (child instanceof Text) text += child.data.slice(0, MAX_NAME * 20).replace(/\s+/g, ' ');
    else if (child instanceof Element && depth < MAX_DEPTH) text += partName(child, depth + 1);
  }
  return text + generatedText(element, '::after');
}

function partName(part: Element, depth: number): string {
  if (part.localName === 'br') return ' ';
  if (SILENT.has(part.localName) || part.ariaHidden === 'true' || !isRendered(part)) return '';
  const role = roleOf(part);
  // A submenu is no part of its item's name.
  if (SUBTREES.has(role) && part.hasAttribute('role')) return '';
  if (FIELDS.has(role)) return isPassword(part) ? ' ' : ` ${currentValue(part)} `;
  const own = hasOwnName(part) ? nameOf(part, role) : '';
  if (own) return ` ${own} `;
  const content = contentName(part, depth);
  const text = content.trim() || role === 'generic' || role === 'none' ? content : ` ${titleOf(part)} `;
  return /^(inline|contents)$/.test(styleOf(part).display) ? text : ` ${text} `;
}

export function namesItsControl(element: Element): boolean {
  if (!(element instanceof HTMLLabelElement)) return false;
  const { control } = element;
  return !!control && !control.hasAttribute('aria-label') && control.checkVisibility({ visibilityProperty: true });
}
