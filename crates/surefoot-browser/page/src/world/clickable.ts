// Elements that take a click though they have no control's role.

import type { Appearance } from './appearance';
import { isDiagramItem } from './diagram';
import { CONTAINERS, roleOf } from './role';
import { listening } from './watch';

/** Those that a walk has found. */
export const clickables = new WeakSet<Element>();

const LOOKS_LIKE_CONTROL = /(^|[\s_-])(link|btn|button)($|\s)/;

export function isPointerCursor({ cursor }: Pick<Appearance, 'cursor'>): boolean {
  return cursor === 'pointer' || cursor === 'grab' || cursor === 'move';
}

export interface Around {
  /** The cursor is the element's own, and not inherited. */
  hasOwnPointer: boolean;
  /** It is inside another clickable, such as a row. */
  inClickable: boolean;
}

export function looksClickable(element: Element, appearance: Appearance, around: Around): boolean {
  const { box } = appearance;
  // A listener on something this large handles its children's clicks, or dismisses a menu.
  const isHuge = (): boolean => box.width * box.height > (innerWidth * innerHeight) / 2;
  if (element.namespaceURI !== document.documentElement.namespaceURI && element.localName !== 'svg') {
    return isDiagramItem(element) && !isHuge();
  }
  // A click on its label goes to the control, which has a line of its own.
  if (element.localName === 'label' && (element as HTMLLabelElement).control?.checkVisibility()) return false;
  if (around.hasOwnPointer || element.getAttribute('draggable') === 'true') return true;
  const opensPopup = (element.getAttribute('aria-haspopup') ?? 'false') !== 'false';
  const listens = opensPopup || listening.has(element) || element.hasAttribute('onclick');
  const isTabStop = element.hasAttribute('tabindex') && (element as HTMLElement).tabIndex >= 0;
  if (!listens && !isTabStop && !(around.inClickable && standsOut(element, appearance))) return false;
  return (
    !isHuge() && !CONTAINERS.has(roleOf(element)) && !element.querySelector('a[href], button, input, select, textarea')
  );
}

/** A row's cursor says nothing of what in it does something else. */
function standsOut(element: Element, { textDecorationLine }: Appearance): boolean {
  return (
    element.localName === 'a' ||
    textDecorationLine === 'underline' ||
    LOOKS_LIKE_CONTROL.test(element.getAttribute('class') ?? '')
  );
}
