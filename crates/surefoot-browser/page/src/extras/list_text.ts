// What a cell or a card says and where it links to.

import { shared } from './world';

const MAX_CHARS = 20_000;
const MAX_DEPTH = 200;
/** Pages put a row's actions this far to the left until the pointer comes. */
const FAR_LEFT = -5000;

export interface Content {
  /** A line for each block. */
  text: string;
  /** The first that leads to another page. */
  link: string;
  title: string;
}

export function contentOf(root: Element, withFields = true): Content {
  let text = '';
  let unseen = '';
  let link = '';
  let heading = '';
  let linkText = '';
  let hasField = false;
  const visit = (element: Element, depth: number): void => {
    const style = getComputedStyle(element);
    const tag = element.localName;
    if (shared.SILENT.has(tag) || !shared.isRendered(element) || depth > MAX_DEPTH || text.length > MAX_CHARS) return;
    if (depth && isOutOfSight(element, style)) {
      unseen ||= element.textContent;
      return;
    }
    if (tag === 'input' || tag === 'select' || tag === 'textarea') {
      hasField = true;
      if (withFields) text += ` ${fieldText(element)} `;
      return;
    }
    unseen ||= element.getAttribute('alt') || element.ariaLabel || (depth && element.getAttribute('title')) || '';
    const gap =
      tag === 'br' || !/^(inline|contents|ruby)/.test(style.display) ? '\n' : style.display.includes('-') ? ' ' : '';
    text += gap;
    const from = text.length;
    for (const child of shared.childrenOf(element)) {
      if (child instanceof Element) visit(child, depth + 1);
      else if (child instanceof Text)
        text += style.whiteSpaceCollapse === 'collapse' ? child.data.replace(/\s+/g, ' ') : child.data;
    }
    const own = (): string => shared.collapse(text.slice(from));
    if (/^h[1-6]$/.test(tag) || element.role === 'heading') heading ||= own();
    // A link with words is about the row, where an icon's may be any action.
    if (!linkText && isLink(element) && (!link || own())) [link, linkText] = [element.href, own()];
    text += gap;
  };
  visit(root, 0);
  const lines = text.slice(0, MAX_CHARS).split('\n').map(shared.collapse).filter(Boolean);
  // An icon says something only by its label. A box's label is about the row.
  const said = lines.join('\n') || (hasField ? '' : shared.collapse(unseen.slice(0, MAX_CHARS)));
  return { text: said.toWellFormed(), link: link.slice(0, MAX_CHARS), title: (heading || linkText).toWellFormed() };
}

function isLink(element: Element): element is HTMLAnchorElement {
  return (
    element instanceof HTMLAnchorElement &&
    /^(https?|mailto|tel):/.test(element.href) &&
    !/^#[^/!]*$/.test(element.getAttribute('href') ?? '')
  );
}

/** Whether only a screen reader meets it. */
function isOutOfSight(element: Element, style: CSSStyleDeclaration): boolean {
  if (style.position === 'static') return false;
  const { width, height, right } = element.getBoundingClientRect();
  return right < FAR_LEFT || (style.overflow !== 'visible' && (width < 2 || height < 2));
}

function fieldText(field: Element): string {
  if (field.matches('[type=checkbox], [type=radio]')) return shared.checkedOf(field) === 'true' ? '[x]' : '';
  return shared.isPassword(field) ? '' : shared.currentValue(field);
}
