// The items of a diagram that is drawn in SVG: its nodes, their ports, and the lines between them.

import type { Point } from '../messages.generated';
import { closest, styleOf } from './dom';
import { clip, collapse } from './text';
import { listening } from './watch';

const SHAPES = 'rect, circle, ellipse, polygon, path, line, polyline, image, use, text';
const MAX_SIBLINGS = 50;

function takesPress(element: Element): boolean {
  const { cursor, pointerEvents } = styleOf(element);
  const hasOwnCursor =
    !/^(auto|default|text)$/.test(cursor) &&
    !!element.parentElement &&
    styleOf(element.parentElement).cursor !== cursor;
  const listens = listening.has(element) || element.matches('[onclick], [onmousedown], [onpointerdown]');
  return pointerEvents !== 'none' && (hasOwnCursor || listens);
}

/** The one shape in a group that takes presses. The group's text is then that shape's label. */
function mainShapeOf(group: Element | null): Element | undefined {
  if (group?.localName !== 'g' || group.childElementCount > MAX_SIBLINGS) return undefined;
  const [only, second] = [...group.children].filter((child) => child.matches(SHAPES) && takesPress(child));
  return second ? undefined : only;
}

export function isDiagramItem(element: Element): boolean {
  if (element.localName === 'g' && mainShapeOf(element)) return true;
  return takesPress(element) && mainShapeOf(element.parentElement) !== element;
}

/** The item whose label an element is. */
export function itemLabelledBy(label: Element): Element | null {
  return (
    label.closest('svg text') &&
    closest(label, (each) => each instanceof SVGElement && each.localName !== 'svg' && isDiagramItem(each))
  );
}

/** Points along an item's outline, as shares of its length. */
export function pointsAlong(item: Element, shares: number[]): Point[] {
  const shape = mainShapeOf(item) ?? item;
  const toScreen = shape instanceof SVGGeometryElement && shape.getScreenCTM();
  if (!toScreen) return [];
  return shares.map((share) => {
    const { x, y } = shape.getPointAtLength(shape.getTotalLength() * share).matrixTransform(toScreen);
    return { x, y };
  });
}

/** For a line between two items, what it joins. */
export function lineName(item: Element): string {
  if (!(mainShapeOf(item) ?? item).matches('path, line, polyline')) return '';
  const labelAt = ({ x, y }: Point): string => {
    const isLabelled = (each: Element): boolean =>
      each.localName === 'g' && !each.contains(item) && isDiagramItem(each) && !!each.textContent.trim();
    const node = document
      .elementsFromPoint(x, y)
      .map((each) => closest(each, isLabelled))
      .find(Boolean);
    return clip(collapse(node?.textContent ?? ''), 40);
  };
  const [from, to] = pointsAlong(item, [0, 1]).map(labelAt);
  return from && to && from !== to ? `line from ${from} to ${to}` : '';
}
