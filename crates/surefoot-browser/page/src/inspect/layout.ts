// Faults of layout at the present width: what sticks out, is cut off or overlaps.
import { shared } from '../extras/world';
import type { LayoutFault } from '../messages.generated';
import type { Edges } from '../world/clipping';
import { cutOfText, type DrawnText, drawnTexts, isCutOnPurpose, isDrawn, sidewaysLock } from './texts';

const { closest, contains, parentOf, styleOf } = shared;

export interface Fault {
  fault: LayoutFault;
  element: Element;
  other: Element | null;
  pixels: number;
}

/** A line of text, or a control. */
interface Piece {
  element: Element;
  box: Edges;
  isControl: boolean;
}

const MAX_OF_KIND = 20;
const MAX_CONTROLS = 2000;
const MAX_PAIRS = 500_000;
const MIN_OVERLAP_PIXELS = 4;
/** Lines that are set tightly share some of their height. */
const MIN_SHARE_OF_HEIGHT = 0.45;
const CLEAR = 'rgba(0, 0, 0, 0)';
const CONTROLS = 'button, select, textarea, input:not([type=checkbox], [type=radio], [type=range], [type=file])';
const POPUPS = ':modal, :popover-open, [role=dialog], [role=alertdialog], [role=menu], [role=listbox], [role=tooltip]';

export function layoutFaults(): { faults: Fault[]; isPartial: boolean } {
  const { texts, isPartial } = drawnTexts(shared.pageRoot());
  const kinds = [overflows(texts), cutTexts(texts), overlaps(texts)];
  const faults = kinds.flatMap((all) => all.slice(0, MAX_OF_KIND));
  return { faults, isPartial: isPartial || kinds.some((all) => all.length > MAX_OF_KIND) };
}

/** The outermost of what makes the page scroll sideways. */
function overflows(texts: DrawnText[]): Fault[] {
  const page = document.scrollingElement ?? document.documentElement;
  const width = page.clientWidth;
  if (page.scrollWidth <= width + 1 || sidewaysLock()) return [];
  const isReversed = styleOf(shared.pageRoot()).direction === 'rtl';
  const overhang = (box: Edges): number => (isReversed ? -box.left - scrollX : box.right + scrollX - width);
  const found: Fault[] = [];
  const add = (element: Element, pixels: number, isOfContent: boolean): void => {
    if (pixels <= 1 || found.length > MAX_OF_KIND || found.some((outer) => contains(outer.element, element))) return;
    const isHeldIn = [...shared.clippersOf(element, isOfContent)].some((each) => styleOf(each).overflowX !== 'visible');
    if (!isHeldIn && !closest(element, (each) => styleOf(each).position === 'fixed'))
      found.push({ fault: 'overflow', element, other: null, pixels });
  };
  for (const element of shared.queryAll('*')) {
    const box = element.getBoundingClientRect();
    if (!shared.isEmpty(box) && element.checkVisibility()) add(element, overhang(box), false);
  }
  for (const { element, boxes } of texts) add(element, Math.max(...boxes.map(overhang)), true);
  // A pseudo-element or a margin has no box to ask.
  if (!found.length) add(shared.pageRoot(), page.scrollWidth - width, false);
  return mergeSiblings(found);
}

/** The items of a row that does not wrap are one fault, which is the row's. */
function mergeSiblings(faults: Fault[]): Fault[] {
  return [...Map.groupBy(faults, ({ element }) => parentOf(element))].flatMap(([parent, items]): Fault[] => {
    if (!parent || !/flex|grid/.test(styleOf(parent).display) || styleOf(parent).flexDirection === 'column')
      return items;
    if (items.some(({ element }) => element.getBoundingClientRect().width > parent.getBoundingClientRect().width))
      return items;
    return [
      { fault: 'overflow', element: parent, other: null, pixels: Math.max(...items.map(({ pixels }) => pixels)) },
    ];
  });
}

/** One for each element that cuts. */
function cutTexts(texts: DrawnText[]): Fault[] {
  const found = new Map<Element, Fault>();
  for (const text of texts) {
    const { element } = text;
    const cut = cutOfText(text);
    if (!cut || found.has(cut.by) || isCutOnPurpose(element, cut)) continue;
    found.set(cut.by, { fault: 'cutText', element, other: cut.by === element ? null : cut.by, pixels: cut.pixels });
  }
  return [...found.values()];
}

function overlaps(texts: DrawnText[]): Fault[] {
  const controls = shared.queryAll(CONTROLS).slice(0, MAX_CONTROLS).filter(isDrawn);
  const pieces = [
    ...texts.flatMap(({ element, boxes }) => boxes.map((box) => shownPiece(element, box, false))),
    ...controls.map((element) => shownPiece(element, element.getBoundingClientRect(), true)),
  ].filter(({ box }) => !shared.isEmpty(box));
  pieces.sort((one, other) => one.box.top - other.box.top);

  const found: Fault[] = [];
  let pairs = 0;
  for (const [index, one] of pieces.entries()) {
    for (let next = index + 1; pairs++ < MAX_PAIRS && found.length <= MAX_OF_KIND; next++) {
      const other = pieces[next];
      if (!other || other.box.top >= one.box.bottom) break;
      const pixels = overlapOf(one.box, other.box);
      if (!pixels || isMeantToOverlap(one, other) || isMeantToOverlap(other, one)) continue;
      const [first, second] = [one, other].map(({ element }) => element.closest(CONTROLS) ?? element) as [
        Element,
        Element,
      ];
      const isKnown = found.some((fault) =>
        [first, second].every((each) => [fault.element, fault.other].includes(each)),
      );
      const isInOrder = first.compareDocumentPosition(second) & Node.DOCUMENT_POSITION_FOLLOWING;
      if (!isKnown)
        found.push({
          fault: 'overlap',
          element: isInOrder ? second : first,
          other: isInOrder ? first : second,
          pixels,
        });
    }
  }
  return found;
}

function shownPiece(element: Element, whole: Edges, isControl: boolean): Piece {
  let box = whole;
  for (const clipper of shared.clippersOf(element, !isControl))
    box = shared.within(clipper, box, (overflow) => overflow !== 'visible');
  return { element, box, isControl };
}

/** How far two boxes reach into each other sideways. 0 if they only touch. */
function overlapOf(one: Edges, other: Edges): number {
  const across = Math.min(one.right, other.right) - Math.max(one.left, other.left);
  const down = Math.min(one.bottom, other.bottom) - Math.max(one.top, other.top);
  const height = Math.min(one.bottom - one.top, other.bottom - other.top);
  return across >= MIN_OVERLAP_PIXELS && down >= height * MIN_SHARE_OF_HEIGHT ? across : 0;
}

/** Whether `upper` is something that pages lay over the like of `lower` on purpose. */
function isMeantToOverlap(upper: Piece, lower: Piece): boolean {
  const { element } = upper;
  if (element === lower.element || (lower.isControl && contains(lower.element, element))) return true;
  // A field has its floating label, its unit and its buttons. A button has its badge.
  const isPlaced = (each: Element): boolean => styleOf(each).position === 'absolute' && !contains(each, lower.element);
  const isField = lower.isControl && lower.element.localName !== 'button';
  if (isField && (closest(element, isPlaced) || isInside(upper.box, lower.box))) return true;
  // A list that the page draws lays a clear input over its placeholder or its value.
  if (isField && !upper.isControl && styleOf(lower.element).backgroundColor === CLEAR) return true;
  if (lower.isControl && !upper.isControl && closest(element, isPlaced)) return true;
  // A shadow or an outline is drawn as a second copy of a text.
  if (
    !upper.isControl &&
    !lower.isControl &&
    element.textContent === lower.element.textContent &&
    isInside(upper.box, lower.box)
  )
    return true;
  if (styleOf(element).color === CLEAR) return true;
  const isOwnLayer = (each: Element): boolean => {
    const { position, backfaceVisibility, rotate, transform, animationName } = styleOf(each);
    const isTurned = rotate !== 'none' || (transform !== 'none' && Math.abs(new DOMMatrix(transform).b) > 0.01);
    if (/fixed|sticky/.test(position) || backfaceVisibility === 'hidden' || isTurned) return true;
    return (
      each.matches(POPUPS) ||
      each.ariaHidden === 'true' ||
      (position === 'absolute' && (animationName !== 'none' || isPanel(each)))
    );
  };
  return !!closest(element, (each) => !contains(each, lower.element) && isOwnLayer(each));
}

function isInside(inner: Edges, outer: Edges): boolean {
  const margins = [
    inner.left - outer.left,
    outer.right - inner.right,
    inner.top - outer.top,
    outer.bottom - inner.bottom,
  ];
  return margins.every((margin) => margin > -MIN_OVERLAP_PIXELS);
}

/** A menu or a card with no role: it has a background of its own, and several things on it. */
function isPanel(element: Element): boolean {
  const isFilled = (each: Element | null): boolean => !!each && styleOf(each).backgroundColor !== CLEAR;
  return (isFilled(element) || isFilled(element.firstElementChild)) && drawnTexts(element, 2).texts.length > 1;
}
