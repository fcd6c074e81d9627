// Elements by their text, as Playwright's locators read it.
import type { TextPattern } from '../messages.generated';
import { shared } from './world';

export type Scope = Element | Document;
export type Test = (text: string) => boolean;

let texts = new WeakMap<Element, string>();

/** Texts are kept for one search. */
export function forgetTexts(): void {
  texts = new WeakMap();
}

export function testOf(words: TextPattern): Test {
  if (words.match === 'pattern') {
    const pattern = new RegExp(words.source, words.flags.replace(/[gy]/g, ''));
    return (text) => pattern.test(text) || pattern.test(shared.collapse(text));
  }
  const fold = (text: string): string =>
    words.match === 'exact' ? shared.collapse(text) : shared.collapse(text).toLowerCase();
  const wanted = fold(words.text);
  return (text) => (words.match === 'part' ? fold(text).includes(wanted) : fold(text) === wanted);
}

/** Its children, and those of its shadow root. */
export function childElements(scope: Scope): Element[] {
  return [...scope.children, ...((scope instanceof Element && shared.shadowOf(scope)?.children) || [])];
}

export function descendants(scope: Scope | ShadowRoot, all: Element[] = []): Element[] {
  for (const element of [...(scope instanceof Element ? [scope] : []), ...scope.querySelectorAll('*')]) {
    if (element !== scope) all.push(element);
    const root = shared.shadowOf(element);
    if (root) descendants(root, all);
  }
  return all;
}

export function textOf(element: Element): string {
  let text = texts.get(element);
  if (text !== undefined) return text;
  text = '';
  if (element instanceof HTMLInputElement && /^(button|submit|reset)$/.test(element.type)) text = element.value;
  else if (!shared.SILENT.has(element.localName)) {
    for (const child of [...element.childNodes, ...(shared.shadowOf(element)?.childNodes ?? [])]) {
      text += child instanceof Text ? child.data : child instanceof Element ? textOf(child) : '';
    }
  }
  texts.set(element, text);
  return text;
}

/** Whether it has the text, and nothing inside it does. */
export function isInnermost(element: Element, test: Test): boolean {
  const has = (each: Element): boolean => !shared.SILENT.has(each.localName) && test(textOf(each));
  return has(element) && !childElements(element).some(has);
}

/** Whether one of its own runs of text passes, whatever else is in it. */
export function hasOwnText(element: Element, test: Test): boolean {
  const isText = !shared.SILENT.has(element.localName);
  return isText && [...element.childNodes].some((child) => child instanceof Text && test(child.data));
}

export function isVisible(element: Element): boolean {
  if (!shared.isRendered(element)) return false;
  const { width, height } = element.getBoundingClientRect();
  return width * height > 0 || element instanceof HTMLOptionElement || getComputedStyle(element).display === 'contents';
}
