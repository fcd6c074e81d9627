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

export interface Leap {
  /** The next sibling to look at. */
  landing: Element;
  passed: number;
}

/** It lands on the first that is pinned, else shortly before the first that is not `isPassed`, else on the last. */
export function leap(child: Element, pinned: Iterable<Element>, isPassed?: (each: Element) => boolean): Leap | null {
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
  for (let next = at + stride; isPassed && next < to + stride; next += stride) {
    const sample = children[Math.min(next, to)];
    if (sample && !isPassed(sample)) to = next - stride;
  }
  const landing = children[to];
  return landing && to > at + 1 ? { landing, passed: to - at - 1 } : null;
}
