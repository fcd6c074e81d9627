// Scrolls the page or a list in it.
import type { Direction, Point, Scrolled, WheelTurn } from '../messages.generated';
import { begin } from './act';
import { closest, elementAt, parentOf, selfAndAncestors } from './dom';
import { scrollState, scrolls } from './line';
import { freshElement, refreshRefs } from './locate';
import { expectFrame } from './settle';
import { forgetCachedSnapshot } from './snapshot_cache';
import { version } from './watch';

/** A little less than a screen, so that a line cut by the edge is seen whole. */
const SCREEN = 0.9;

interface Scroll {
  scroller: Element;
  from: Point;
  by: Point;
  /** The elements around it, and where they stood. */
  outer: [Element, Point][];
  version: number;
  wheel: Event | null;
}

let scroll: Scroll | null = null;

function isScroller(element: Element): boolean {
  const { overflowX, overflowY } = getComputedStyle(element);
  return !!scrollState(element, scrolls(overflowX), scrolls(overflowY));
}

const pageScroller = (): Element => document.scrollingElement ?? document.documentElement;
const offsetOf = (element: Element): Point => ({ x: element.scrollLeft, y: element.scrollTop });

/** Many apps fix the page and scroll a pane inside it. */
function mainPane(): Element | undefined {
  const isPane = (each: Element): boolean => each !== pageScroller() && isScroller(each);
  const panes = [0.5, 0.2, 0.05].map((down) => closest(elementAt(innerWidth / 2, innerHeight * down), isPane));
  return panes.find((pane) => pane) ?? [...document.querySelectorAll('body *')].slice(0, 3000).find(isPane);
}

function mainScroller(): Element {
  const page = pageScroller();
  return scrollState(page, true, true) ? page : (mainPane() ?? page);
}

/** How much of the main pane is out of sight, if that is not the page itself. */
export function hiddenHeight(): number {
  const pane = mainPane();
  return pane && pane.clientHeight > innerHeight / 3 ? pane.scrollHeight - pane.clientHeight : 0;
}

export function beginScroll(id: number | null, direction: Direction | null, screens: number): WheelTurn | null {
  refreshRefs();
  const target = id === null ? null : freshElement(id);
  const inner =
    target && !isScroller(target) && direction
      ? [...target.querySelectorAll('*')].slice(0, 200).find(isScroller)
      : null;
  const scroller = inner ?? closest(target, isScroller) ?? mainScroller();
  const across = scroller.clientWidth * SCREEN * screens;
  const down = Math.min(scroller.clientHeight, innerHeight) * SCREEN * screens;
  const whole = scroller.scrollHeight;
  const steps: Record<Direction, Point> = {
    down: { x: 0, y: down },
    up: { x: 0, y: -down },
    right: { x: across, y: 0 },
    left: { x: -across, y: 0 },
    top: { x: 0, y: -whole },
    bottom: { x: 0, y: whole },
  };
  const by = steps[direction ?? 'down'];
  const outer = [...selfAndAncestors(parentOf(scroller))].map((each): [Element, Point] => [each, offsetOf(each)]);
  scroll = { scroller, from: offsetOf(scroller), by, outer, version: version(), wheel: null };
  begin(null);
  forgetCachedSnapshot();
  expectFrame();
  if (target && target !== scroller && !direction) {
    target.scrollIntoView({ block: 'center', behavior: 'instant' });
    return null;
  }
  const at = wheelSpot(scroller, target);
  if (at) addEventListener('wheel', noteWheel, { capture: true, passive: true, once: true });
  else endScroll();
  return at && { at, by };
}

/** A place where the wheel goes to `scroller`, and not to a list, map or frame inside it. */
function wheelSpot(scroller: Element, target: Element | null): Point | null {
  const page = pageScroller();
  const box =
    (target ?? (scroller === page ? null : scroller))?.getBoundingClientRect() ??
    new DOMRect(0, 0, innerWidth, innerHeight);
  const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
  const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
  const spots = [0.5, 0.05, 0.9].flatMap((across) =>
    [0.5, 0.2, 0.8].map((down) => ({ x: left + width * across, y: top + height * down })),
  );
  const isFree = ({ x, y }: Point): boolean => {
    const hit = elementAt(x, y);
    const takesWheel =
      !hit ||
      (isScroller(scroller) && !!hit.closest('canvas, svg, [role=application]')) ||
      hit.matches('iframe, input, select');
    return !takesWheel && (closest(hit, isScroller) ?? page) === scroller;
  };
  return spots.find(isFree) ?? null;
}

export function endScroll(): void {
  if (!scroll) return;
  const { scroller, from, by, outer } = scroll;
  scroller.scrollTo({ left: from.x + by.x, top: from.y + by.y, behavior: 'instant' });
  // At the end of a list, the wheel goes on to what is around it.
  for (const [each, { x, y }] of outer) each.scrollTo({ left: x, top: y, behavior: 'instant' });
}

export function scrolled(): Scrolled {
  if (!scroll) return { hasMoved: false, position: null };
  const { scroller, from, by, wheel } = scroll;
  const now = offsetOf(scroller);
  const range = by.x ? scroller.scrollWidth - scroller.clientWidth : scroller.scrollHeight - scroller.clientHeight;
  const hasPageAnswered = !!wheel?.defaultPrevented || scroll.version !== version();
  const hasMoved = now.x !== from.x || now.y !== from.y;
  if (range <= 0) return { hasMoved, position: wheel && hasPageAnswered ? null : 100 };
  const share = Math.abs(by.x ? now.x : now.y) / range;
  // 100 is said only of the end itself.
  const position = range * (1 - share) < 2 ? 100 : Math.min(99, Math.round(share * 100));
  const isAtEnd = position === (by.x + by.y > 0 ? 100 : 0);
  return { hasMoved: hasMoved || !isAtEnd, position };
}

function noteWheel(event: Event): void {
  if (scroll) scroll.wheel = event;
}
