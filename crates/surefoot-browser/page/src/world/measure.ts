// Where things are in the viewport, for pictures and for the mouse.
import type { Measures, Rectangle } from '../messages.generated';
import { refuseHidden } from './concealment';
import { isRendered, parentOf, selfAndAncestors } from './dom';
import { ownerOf, pointThrough } from './frames';
import { freshElement, Refusal } from './locate';
import { hiddenHeight } from './scroll';

/** The viewport, and an element's box within it once it is in view. */
export function measure(id: number | null): Measures {
  const element = id === null ? null : freshElement(id);
  if (element && !isRendered(element)) throw refuseHidden(element);
  element?.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  const page = document.scrollingElement ?? document.documentElement;
  const view: Rectangle = { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight };
  const box: Rectangle | null = element?.getBoundingClientRect().toJSON() ?? null;
  return {
    view,
    element: box,
    pageWidth: page.scrollWidth,
    pageHeight: page.scrollHeight,
    density: devicePixelRatio,
    hiddenHeight: element ? 0 : hiddenHeight(),
  };
}

function knownOwner(frame: string): Element {
  const owner = ownerOf(frame);
  if (!owner) throw new Refusal({ problem: 'unknown' });
  return owner;
}

/** Carries a box out of a child frame's viewport into this one. */
export function boxThrough(frame: string, box: Rectangle): Rectangle {
  const { x, y, scale } = pointThrough(knownOwner(frame), box.x, box.y);
  return { x, y, width: box.width * scale, height: box.height * scale };
}

/**
 * Like `boxThrough`, after scrolling the whole box into view. When another process's frame scrolls something
 * into view, the browser leaves out that frame's border and padding, and stops short by as much.
 */
export function revealThrough(frame: string, box: Rectangle): Rectangle {
  const reveal = (scroller: Element | Window, port: Rectangle): void => {
    const { x, y, width, height } = boxThrough(frame, box);
    const left = overhang(x - port.x, width, port.width);
    const top = overhang(y - port.y, height, port.height);
    if (left || top) scroller.scrollBy({ left, top, behavior: 'instant' });
  };
  const page = document.scrollingElement ?? document.documentElement;
  for (const each of selfAndAncestors(parentOf(knownOwner(frame)))) {
    if (each === page) continue;
    const { x, y } = each.getBoundingClientRect();
    reveal(each, { x: x + each.clientLeft, y: y + each.clientTop, width: each.clientWidth, height: each.clientHeight });
  }
  reveal(window, { x: 0, y: 0, width: page.clientWidth, height: page.clientHeight });
  return boxThrough(frame, box);
}

/** How far to scroll to bring a span inside `room`. Of one that does not fit, the start is shown. */
function overhang(start: number, length: number, room: number): number {
  return Math.min(start, Math.max(Math.ceil(start + length - room), 0));
}
