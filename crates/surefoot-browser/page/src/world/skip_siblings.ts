// Crosses a long run of siblings that a walk skips, without touching each one.

/** Fewer children than this are simply gone through. */
const MANY = 500;
/** How many of the siblings are measured on the way down to the view. */
const SAMPLES = 200;

const places = new WeakMap<Element, number>();

function placeOf(children: HTMLCollection, child: Element): number {
  const known = places.get(child);
  const place =
    known !== undefined && children[known] === child ? known : Array.prototype.indexOf.call(children, child);
  places.set(child, place);
  return place;
}

export interface Skip {
  /** The next sibling to look at. */
  next: Element;
  passed: number;
}

/** Skips to the first pinned sibling, else to shortly before the first that is not `isPassed`, else to the last. */
export function skipSiblings(
  child: Element,
  pinned: Iterable<Element>,
  isPassed?: (each: Element) => boolean,
): Skip | null {
  const parent = child.parentElement;
  const children = parent?.children;
  if (!children || children.length < MANY) return null;
  const at = placeOf(children, child);
  let to = children.length - 1;
  for (const pin of pinned) {
    const place = pin.parentElement === parent ? placeOf(children, pin) : -1;
    if (place > at) to = Math.min(to, place);
  }
  const stride = Math.ceil(children.length / SAMPLES);
  for (let place = at + stride; isPassed && place < to + stride; place += stride) {
    const sample = children[Math.min(place, to)];
    if (sample && !isPassed(sample)) to = place - stride;
  }
  const next = children[to];
  return next && to > at + 1 ? { next, passed: to - at - 1 } : null;
}
