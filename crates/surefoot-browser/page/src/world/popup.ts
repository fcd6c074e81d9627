// The list or calendar that belongs to a field. Few pages say which it is, so it is also known by when and where it shows.

import { isPointerCursor } from './clickable';
import { byIds, closest, contains, elementAt, isVisible, parentOf, selfAndAncestors, shownTexts, styleOf } from './dom';
import { currentValue } from './field';
import { Refusal } from './locate';
import { queryAll } from './query_cache';
import { nodeOf } from './refs';

const NO_POPUP = '[role=alert], [role=status], [role=tooltip], label';
/** What shows later than this after a click is not that click's doing. */
const OPENING_MS = 10_000;
const MAX_GAP_PIXELS = 24;

/** The field that is being worked, through several calls. */
export interface OpenField {
  id: number;
  box: Element;
  /** The place of the box and of each element around it among its siblings, outermost first. */
  path: number[];
  popups: Element[];
  before: { shown: WeakSet<Element>; at: number } | null;
  /** The labels of all the options that it has shown. */
  offered: Set<string>;
  /** The whole labels of those that were asked for by a part. */
  asked: Set<string>;
  /** Its options have been scrolled through from top to end. */
  isReadToEnd: boolean;
  /** What the box held before it was opened. */
  untypedValue?: string;
}

let current: OpenField | null = null;

/** A choice often changes the name of the box, or has the page draw a new one in its place. It is still the same field. */
export function openField(id: number): OpenField {
  const node = nodeOf(id);
  const own = node instanceof Element ? node : node?.parentElement;
  if (own?.isConnected) {
    if (current?.id !== id)
      current = {
        id,
        box: own,
        path: [],
        popups: [],
        before: null,
        offered: new Set(),
        asked: new Set(),
        isReadToEnd: false,
      };
    return Object.assign(current, { box: own, path: pathOf(own) });
  }
  const redrawn = current?.id === id && (document.getElementById(current.box.id) ?? elementAtPath(current.path));
  if (
    !current ||
    !redrawn ||
    redrawn.localName !== current.box.localName ||
    redrawn.classList[0] !== current.box.classList[0]
  )
    throw new Refusal({ problem: 'stale' });
  return Object.assign(current, { box: redrawn });
}

function pathOf(element: Element): number[] {
  return [...selfAndAncestors(element)]
    .map((each) => Array.prototype.indexOf.call(each.parentNode?.children ?? [], each))
    .reverse();
}

function elementAtPath(path: number[]): Element | undefined {
  return path
    .slice(1)
    .reduce<Element | undefined>((parent, place) => parent?.children[place], document.documentElement);
}

export function expectPopup(id: number): void {
  const before = { shown: new WeakSet(queryAll('*').filter(isVisible)), at: performance.now() };
  const field = openField(id);
  if (!popupsOf(field).length)
    Object.assign(field, { offered: new Set(), isReadToEnd: false, untypedValue: currentValue(field.box) });
  field.before = before;
}

const isFloating = (element: Element): boolean => /^(absolute|fixed)$/.test(styleOf(element).position);

/** The element that has the field's ARIA, which may be around its input. */
export function ariaOwner(box: Element): Element {
  return box.hasAttribute('aria-expanded') ? box : (closest(box, (each) => each.role === 'combobox') ?? box);
}

/** Those that the field names, shown or not. */
export function namedLists(box: Element): Element[] {
  const owners = new Set([box, ariaOwner(box), ...box.querySelectorAll('[aria-controls]')]);
  return [...owners].flatMap((each) => [...byIds(each, 'aria-controls'), ...byIds(each, 'aria-owns')]);
}

/** Those that are on show. */
export function popupsOf(field: OpenField): Element[] {
  const { box } = field;
  const floatingAround = (list: Element): Element => {
    const layer = closest(list, isFloating);
    return layer && !contains(layer, box) && isVisible(layer) ? layer : list;
  };
  const appeared = appearedSinceClick(field);
  if (appeared.length) field.before = null;
  field.popups = [...field.popups, ...appeared].filter(isVisible);
  const known = [...namedLists(box).map(floatingAround).filter(isVisible), ...field.popups];
  const all = new Set(known.length ? known : touching(box));
  return [...all].filter(
    (popup) => !contains(popup, box) && ![...all].some((other) => other !== popup && contains(other, popup)),
  );
}

function appearedSinceClick({ box, before }: OpenField): Element[] {
  if (!before || performance.now() - before.at > OPENING_MS) return [];
  const added = new Set(queryAll('*').filter((each) => !before.shown.has(each) && isVisible(each)));
  const wrapper = [...selfAndAncestors(box)].slice(0, 4).findLast((each) => !each.matches('html, body, main')) ?? box;
  const { bottom } = box.getBoundingClientRect();
  const isPopup = (part: Element): boolean => {
    if (
      closest(parentOf(part), (each) => added.has(each) && !contains(each, box)) ||
      contains(part, box) ||
      part.closest(NO_POPUP)
    )
      return false;
    const layer = closest(part, isFloating);
    const floats = !!layer && !contains(layer, box) && (!before.shown.has(layer) || layer === part);
    const isBelow = contains(wrapper, part) && part.getBoundingClientRect().top >= bottom - 2;
    // The page behind a box that was redrawn is all new, with its bars and badges.
    return (
      (added.has(box) ? touching(box).includes(part) : floats || isBelow) &&
      (!!part.textContent.trim() || !!part.querySelector('input'))
    );
  };
  return [...added].filter(isPopup);
}

/** A layer with something to click that hangs from the box's lower or upper edge. */
function touching(box: Element): Element[] {
  const { left, width, top, bottom } = box.getBoundingClientRect();
  const x = left + Math.min(width / 2, 20);
  return [bottom + MAX_GAP_PIXELS, top - MAX_GAP_PIXELS].flatMap((y) => {
    const layer = [...selfAndAncestors(elementAt(x, y))].findLast(
      (each) => isFloating(each) && !contains(each, box) && isVisible(each),
    );
    if (!layer || layer.closest(NO_POPUP)) return [];
    const at = layer.getBoundingClientRect();
    const gap = y > bottom ? at.top - bottom : top - at.bottom;
    const isItem = ({ parentElement: item }: Text): boolean =>
      !!item && (isPointerCursor(styleOf(item)) || !!item.closest('[role=option]'));
    // The rows of a virtual list float too, each right under the last.
    const isNextRow = [...selfAndAncestors(box)].some(
      (each) =>
        each.parentElement === layer.parentElement &&
        isFloating(each) &&
        each.localName === layer.localName &&
        each.classList[0] === layer.classList[0],
    );
    return gap > -4 && at.width < innerWidth * 0.9 && !isNextRow && shownTexts(layer, 20).some(isItem) ? [layer] : [];
  });
}
