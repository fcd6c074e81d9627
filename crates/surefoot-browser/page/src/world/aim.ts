// Finds a point where a press will reach an element, scrolling if it must.
import type { AimedPoint, Point } from '../messages.generated';
import { clickables } from './clickable';
import { refuseHidden, refuseOutOfReach } from './concealment';
import { pointsAlong } from './diagram';
import { closest, contains, elementAt, isClippedAway, isRendered, parentOf, selfAndAncestors } from './dom';
import { editorAround } from './editor';
import { Refusal } from './locate';
import { closerOf } from './modal';
import { CONTAINERS, CONTROLS, roleOf } from './role';
import { lineOf } from './snapshot';

/** Fractions of a box to try, the middle first. */
const SPOTS: [number, number][] = [
  [0.5, 0.5],
  [0.15, 0.5],
  [0.85, 0.5],
  [0.5, 0.2],
  [0.5, 0.8],
  [0.03, 0.5],
  [0.97, 0.5],
];
const GRID = [0.5, 0.35, 0.65, 0.2, 0.8, 0.06, 0.94];
/** Sticky bars may hide one alignment and leave another free. */
export const ALIGNMENTS: ScrollLogicalPosition[] = ['center', 'end', 'start'];
const MOVES = /^(transform|translate|scale|rotate|top|left|right|bottom|inset|margin|(max|min)?(height|width))/i;

function labelsOf(element: Element): Element[] {
  return [...((element as HTMLInputElement).labels ?? [])].filter(isRendered);
}

/** Whether a press on `hit` goes to `element`: on it, inside it or on its label, and not on another control there. */
export function reaches(hit: Element | null, element: Element): boolean {
  const labels = labelsOf(element);
  const receiver = closest(hit, (each) => each === element || labels.includes(each) || isOwnControl(each, element));
  return receiver === element || (!!receiver && labels.includes(receiver));
}

function isOwnControl(each: Element, element: Element): boolean {
  // A wrapper that the agent aims at, such as a custom element, may be filled by its one control.
  if (!each.matches('a[href], button, input, select, textarea') && !clickables.has(each)) return false;
  const inner = each.getBoundingClientRect();
  const outer = element.getBoundingClientRect();
  return !contains(element, each) || inner.width * inner.height < (outer.width * outer.height) / 2;
}

function isLayer(element: Element): boolean {
  return /fixed|sticky/.test(getComputedStyle(element).position);
}

/** The bar or dialog that `hit` is part of and `element` is not. */
function layerOver(hit: Element | null, element: Element): Element | null {
  return closest(hit, (each) => (isLayer(each) || each.matches(':modal')) && !contains(each, element));
}

/** Widgets lay placeholders and chosen values over their own input. */
export function isPartOfWidget(hit: Element | null, field: Element): boolean {
  const isSmall = (each: Element): boolean => !each.matches('html, body') && each.getBoundingClientRect().height < 120;
  const widget = [...selfAndAncestors(field)].slice(1, 4).findLast(isSmall);
  return !!widget && contains(widget, hit) && !layerOver(hit, field);
}

/** Scrolls to the middle of what the page's bars leave free, for when they hide every usual alignment. */
function scrollClearOfBars(element: Element): void {
  const box = element.getBoundingClientRect();
  const x = Math.min(Math.max(box.left + box.width / 2, 0), innerWidth - 1);
  const heights = Array.from({ length: 24 }, (_, step) => ((step + 0.5) * innerHeight) / 24);
  const free = heights.filter((y) => !layerOver(elementAt(x, y), element));
  const y = free[free.length >> 1];
  if (y === undefined) return;
  const scrolls = (each: Element): boolean =>
    each.scrollHeight > each.clientHeight && /auto|scroll/.test(getComputedStyle(each).overflowY);
  const scroller = closest(parentOf(element), (each) => each !== document.body && scrolls(each)) ?? window;
  scroller.scrollBy({ top: box.top + box.height / 2 - y, behavior: 'instant' });
}

/** A wrapped link has one box for each line, and the middle of its bounding box may be in neither. */
function spotsOn(element: Element): Point[] {
  const range = document.createRange();
  range.selectNodeContents(element);
  const hasArea = (box: DOMRect): boolean => box.width >= 1 && box.height >= 1;
  const own = [...element.getClientRects()].filter(hasArea);
  const boxes = (own.length ? own : [...range.getClientRects()].filter(hasArea)).slice(0, 4);
  const width = innerWidth;
  const height = innerHeight;
  return SPOTS.flatMap(([across, down]) =>
    boxes.flatMap((box) => {
      const left = Math.max(box.left, 0);
      const right = Math.min(box.right, width);
      const top = Math.max(box.top, 0);
      const bottom = Math.min(box.bottom, height);
      return right - left >= 1 && bottom - top >= 1
        ? [{ x: left + (right - left) * across, y: top + (bottom - top) * down }]
        : [];
    }),
  );
}

/** For a ring, a line or a triangle, which the usual spots all miss. */
function spotsAllOver(element: Element): Point[] {
  const { x, y, width, height } = element.getBoundingClientRect();
  const grid = GRID.flatMap((down) => GRID.map((across) => ({ x: x + width * across, y: y + height * down })));
  const spots = [...(element instanceof SVGElement ? pointsAlong(element, GRID) : []), ...grid];
  return spots.filter((spot) => spot.x >= 0 && spot.y >= 0 && spot.x < innerWidth && spot.y < innerHeight);
}

/** The first nearly always serves, so the rest are found only when it does not. */
function* spotsToTry(surfaces: Element[], allOver: Element | null): Iterable<Point> {
  for (const surface of surfaces) yield* spotsOn(surface);
  if (allOver) yield* spotsAllOver(allOver);
}

function isMoving(element: Element): boolean {
  return document.getAnimations().some((animation) => {
    const effect = animation.effect as KeyframeEffect | null;
    if (animation.playState !== 'running' || !effect?.target || effect.pseudoElement) return false;
    if (!Number.isFinite(effect.getComputedTiming().endTime) || !contains(effect.target, element)) return false;
    return effect.getKeyframes().some((frame) => Object.keys(frame).some((property) => MOVES.test(property)));
  });
}

/** What a person would say is in the way: the dialog or bar, not the span inside it. */
function coverAt(hit: Element): Element {
  const named = (each: Element): boolean => CONTAINERS.has(roleOf(each)) || CONTROLS.has(roleOf(each));
  const layer = closest(hit, isLayer);
  const dialogs = [...document.querySelectorAll('dialog[open], [role=dialog], [role=alertdialog]')].filter(isRendered);
  // A backdrop stands for the dialog above it.
  const dialog = dialogs.find((each) => contains(each, hit)) ?? (layer?.textContent.trim() ? null : dialogs.at(-1));
  return (
    dialog ??
    (layer && dialogs.find((each) => contains(layer, each))) ??
    layer ??
    (named(hit) ? hit : (closest(parentOf(hit), (each) => CONTROLS.has(roleOf(each))) ?? hit))
  );
}

export function aim(element: Element, accepts: (hit: Element | null) => boolean): AimedPoint {
  // A combobox that takes no text may shrink its input to nothing. Its label would only focus it.
  const isShrunk =
    element.matches('input:is([role=combobox], [aria-haspopup])') && isRendered(element) && isClippedAway(element);
  const frame = isShrunk ? closest(element, (each) => !isClippedAway(each)) : editorAround(element);
  const surfaces = [frame ?? element, ...labelsOf(element)].filter(isRendered);
  const [first] = surfaces;
  if (!first) throw refuseHidden(element);
  if (isMoving(element)) throw new Refusal({ problem: 'moving', line: lineOf(element) });

  let obstacle: Element | null = null;
  for (const block of [null, ...ALIGNMENTS, 'clear' as const]) {
    const anchor = surfaces.find((each) => each.getBoundingClientRect().right > 1) ?? first;
    if (block === 'clear') scrollClearOfBars(anchor);
    else if (block) anchor.scrollIntoView({ block, inline: 'nearest', behavior: 'instant' });
    for (const spot of spotsToTry(surfaces, !block || block === 'center' ? first : null)) {
      const hit = elementAt(spot.x, spot.y);
      if (accepts(hit)) return { ...spot, hasScrolled: !!block };
      if (block && hit && !contains(hit, element)) obstacle ??= hit;
    }
  }
  obstacle ??= [...document.querySelectorAll(':modal')].find((modal) => !contains(modal, element)) ?? null;
  if (!obstacle) throw refuseOutOfReach(element);
  throw covered(element, obstacle);
}

export function covered(element: Element, obstacle: Element): Refusal {
  const cover = coverAt(obstacle);
  const closer = closerOf(cover);
  return new Refusal({
    problem: 'covered',
    line: lineOf(element),
    cover: lineOf(cover),
    closer: closer ? lineOf(closer) : null,
  });
}
