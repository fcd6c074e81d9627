// Dialogs that keep the pointer from the page, whether or not they say so.

import { isPointerCursor } from './clickable';
import { closest, contains, elementAt, isRendered, styleOf } from './dom';
import { guessName } from './guess';
import { nameOf } from './name';
import { roleOf } from './role';
import { collapse } from './text';
import { LIVE } from './transient';

const DIALOG = 'dialog, [role=dialog], [role=alertdialog]';
const MAX_TOAST = 600;
/** The one that decides least comes first. */
const CLOSERS = [
  /^(close|dismiss)\b|^[×✕✖x]$/i,
  /^(cancel|not now|no,? thanks|maybe later|later|skip|got it)\b/i,
  /^(reject|decline)\b|\b(necessary|essential)\b/i,
];

const isFixed = (element: Element): boolean => styleOf(element).position === 'fixed';

function layerAround(element: Element): Element | null {
  return closest(element, (each) => each.matches(DIALOG) || isFixed(each));
}

/** A fixed layer over the whole view. That may also be the frame of the application itself. */
function backdrop(): Element | null {
  return closest(elementAt(2, innerHeight / 2), (each) => each.matches(':modal') || coversView(each));
}

function coversView(element: Element): boolean {
  const { width, height } = element.getBoundingClientRect();
  return width >= innerWidth * 0.9 && height >= innerHeight * 0.9 && isFixed(element);
}

/** A layer that dims the whole page. */
function dimsPage(element: Element | null): boolean {
  const isTranslucent = (each: Element | null): boolean =>
    !!each &&
    /^rgba\(.*, 0\.\d+\)$/.test(styleOf(each).backgroundColor) &&
    each.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  return (
    !!element &&
    coversView(element) &&
    (isTranslucent(element) || isTranslucent(element.firstElementChild)) &&
    styleOf(element).pointerEvents !== 'none'
  );
}

export function isModal(dialog: Element): boolean {
  return dialog.matches(':modal, [aria-modal=true]') || !!closest(dialog, dimsPage);
}

/** A fixed box with no role is a dialog if it dims the page, or comes right after what does. A small one may be a toast. */
export function roleOfLayer(layer: Element): string {
  if (!layer.textContent.trim() || layer.querySelector(`${DIALOG}, ${LIVE}`) || layer.closest(`${DIALOG}, ${LIVE}`))
    return 'generic';
  const before = layer.previousElementSibling;
  if (dimsPage(layer) || (!before?.textContent.trim() && dimsPage(before))) return 'dialog';
  return /toast|snack|notification|flash/i.test(layer.getAttribute('class') ?? '') &&
    layer.textContent.length < MAX_TOAST
    ? 'status'
    : 'generic';
}

export function isBehindModal(element: Element): boolean {
  const layer = backdrop();
  if (!layer || contains(layer, element)) return false;
  const own = layerAround(element) ?? element;
  const isOnTop = ({ x, y, width, height }: DOMRect): boolean =>
    contains(own, elementAt(x + width / 2, y + height / 2));
  return !isOnTop(element.getBoundingClientRect()) && !isOnTop(own.getBoundingClientRect());
}

/** Whether Escape might close what the element is in. */
export function isInDialog(element: Element): boolean {
  return !!layerAround(element);
}

/** The control that puts a dialog or a bar away. */
export function closerOf(cover: Element): Element | undefined {
  const isControl = (each: Element): boolean =>
    /^(button|link)$/.test(roleOf(each)) ||
    (!each.firstElementChild && isPointerCursor(styleOf(each)) && !each.closest('button, a[href]'));
  const named = [...cover.querySelectorAll('*')]
    .slice(0, 500)
    .filter((each) => isControl(each) && isRendered(each))
    .map((control) => {
      const role = roleOf(control);
      return { control, name: nameOf(control, role) || collapse(control.textContent) || guessName(control, role) };
    });
  // "Close account" and "Cancel order" do more than put something away.
  const isPlain = (name: string): boolean =>
    !/^(close|cancel|reject|decline|skip|dismiss) (?!(this |the )?(dialog|modal|window|banner|popup|all|cookies)\b)/i.test(
      name,
    );
  return CLOSERS.map((words) => named.find(({ name }) => words.test(name) && isPlain(name))).find(Boolean)?.control;
}
