// The elements that keep part of another from being drawn.
import { parentOf, selfAndAncestors, styleOf } from './dom';
import { scrolls } from './line';

export interface Edges {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

/** Those whose `overflow` applies to an element or to its content, the nearest first. The viewport is not among them. */
export function* clippersOf(element: Element, isOfContent: boolean): Iterable<Element> {
  let position = isOfContent ? 'static' : styleOf(element).position;
  for (const each of selfAndAncestors(isOfContent ? element : parentOf(element))) {
    const style = styleOf(each);
    if (each === document.documentElement) return;
    // The body hands its `overflow` to the viewport, unless the root has one.
    if (each === document.body && styleOf(document.documentElement).overflow === 'visible') return;
    const escapes = position === 'fixed' || (position === 'absolute' && style.position === 'static');
    if (style.display === 'contents' || (escapes && style.transform === 'none' && style.filter === 'none')) continue;
    if (style.overflow !== 'visible' && style.display !== 'inline') yield each;
    position = style.position;
  }
}

/** What a clipper leaves of a box, on the axes for whose `overflow` the test holds. */
export function within(clipper: Element, box: Edges, clips: (overflow: string) => boolean): Edges {
  const { overflowX, overflowY } = styleOf(clipper);
  const port = clipper.getBoundingClientRect();
  const [across, down] = [clips(overflowX) ? port : box, clips(overflowY) ? port : box];
  return {
    left: Math.max(box.left, across.left),
    right: Math.min(box.right, across.right),
    top: Math.max(box.top, down.top),
    bottom: Math.min(box.bottom, down.bottom),
  };
}

export const isEmpty = ({ left, top, right, bottom }: Edges): boolean => right - left < 1 || bottom - top < 1;

/** The nearest element that cuts something off a box where no scrolling can reach it, and what it keeps. */
export function cutOf(element: Element, box: Edges, isOfContent: boolean): { by: Element; kept: Edges } | null {
  for (const by of clippersOf(element, isOfContent)) {
    const kept = within(by, box, (overflow) => overflow === 'hidden' || overflow === 'clip');
    if (Math.max(kept.left - box.left, box.right - kept.right, kept.top - box.top, box.bottom - kept.bottom) > 1)
      return { by, kept };
    if (scrolls(styleOf(by).overflowX) || scrolls(styleOf(by).overflowY)) break;
  }
  return null;
}
