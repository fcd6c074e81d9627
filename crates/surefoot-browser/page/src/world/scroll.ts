// Scrolls the page or a list in it.
import type { Direction, Scrolled } from '../messages.generated';
import { begin } from './act';
import { closest, elementAt } from './dom';
import { scrollState, scrolls } from './line';
import { freshElement, refreshRefs } from './locate';
import { expectFrame } from './settle';
import { forgetCachedSnapshot } from './snapshot_cache';

/** A little less than a screen, so that a line cut by the edge is seen whole. */
const SCREEN = 0.9;

function isScroller(element: Element): boolean {
  const { overflowX, overflowY } = getComputedStyle(element);
  return !!scrollState(element, scrolls(overflowX), scrolls(overflowY));
}

/** Many apps fix the page and scroll a pane inside it. */
function mainScroller(): Element {
  const page = document.scrollingElement ?? document.documentElement;
  if (scrollState(page, true, true)) return page;
  const panes = [0.5, 0.2, 0.05].map((down) => closest(elementAt(innerWidth / 2, innerHeight * down), isScroller));
  return panes.find((pane) => pane) ?? [...document.querySelectorAll('body *')].slice(0, 3000).find(isScroller) ?? page;
}

export function scroll(id: number | null, direction: Direction | null, screens: number): Scrolled {
  refreshRefs();
  const target = id === null ? null : freshElement(id);
  const inner =
    target && !isScroller(target) && direction
      ? [...target.querySelectorAll('*')].slice(0, 200).find(isScroller)
      : null;
  const scroller = inner ?? closest(target, isScroller) ?? mainScroller();
  const left = scroller.scrollLeft;
  const top = scroller.scrollTop;
  begin(null);
  forgetCachedSnapshot();
  expectFrame();
  const across = scroller.clientWidth * SCREEN * screens;
  const down = Math.min(scroller.clientHeight, innerHeight) * SCREEN * screens;
  const steps: Record<Direction, ScrollToOptions> = {
    down: { top: down },
    up: { top: -down },
    right: { left: across },
    left: { left: -across },
    top: { top: -scroller.scrollHeight },
    bottom: { top: scroller.scrollHeight },
  };
  if (target && target !== scroller && !direction) target.scrollIntoView({ block: 'center', behavior: 'instant' });
  else scroller.scrollBy({ ...steps[direction ?? 'down'], behavior: 'instant' });

  const isSideways = direction === 'left' || direction === 'right';
  const range = isSideways
    ? scroller.scrollWidth - scroller.clientWidth
    : scroller.scrollHeight - scroller.clientHeight;
  const offset = Math.abs(isSideways ? scroller.scrollLeft : scroller.scrollTop);
  return {
    hasMoved: left !== scroller.scrollLeft || top !== scroller.scrollTop,
    position: range > 0 ? Math.min(100, Math.round((offset / range) * 100)) : 100,
  };
}
