// The web vitals, from what the browser keeps of every page anyway.
import { shared } from '../extras/world';

export interface Measured {
  value: number;
  element: Element | null;
  pusher: Element | null;
}

interface Shift extends PerformanceEntry {
  value: number;
  hadRecentInput: boolean;
  sources: { node: Node | null; previousRect: DOMRect; currentRect: DOMRect }[];
}

interface Paint extends PerformanceEntry {
  element: Element | null;
}

/** Shifts count together while each is this near the last, and the first. */
const SHIFT_GAP_MS = 1000;
const SHIFT_WINDOW_MS = 5000;
const UNSIZED = ':is(img, video, iframe):not([width][height])';

/** When checks have run. What they painted and moved is not the page's doing. */
export const checkTimes: { from: number; to: number }[] = [];

function entries<T extends PerformanceEntry>(type: string): T[] {
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type, buffered: true });
  const all = observer.takeRecords() as T[];
  observer.disconnect();
  return all.filter(({ startTime }) => !checkTimes.some(({ from, to }) => startTime >= from && startTime <= to));
}

const elementOf = (node: Node | null | undefined): Element | null =>
  node instanceof Element ? node : (node?.parentElement ?? null);

function largest<T>(items: T[], size: (item: T) => number): T | undefined {
  return items.toSorted((one, other) => size(other) - size(one))[0];
}

export function largestPaint(): Measured | null {
  const last = entries<Paint>('largest-contentful-paint').at(-1);
  return last ? { value: last.startTime, element: last.element, pusher: null } : null;
}

/** The slowest interaction, which is the vital on any page that has had fewer than 50. */
export function interaction(): Measured | null {
  const all = ['event', 'first-input'].flatMap((type) =>
    entries<PerformanceEventTiming & { interactionId: number }>(type),
  );
  const slowest = largest(
    all.filter(({ interactionId }) => interactionId),
    ({ duration }) => duration,
  );
  if (!slowest) return null;
  const target = all.find((each) => each.interactionId === slowest.interactionId && each.target)?.target;
  return { value: slowest.duration, element: elementOf(target), pusher: null };
}

export function layoutShift(): Measured {
  const bursts: Shift[][] = [];
  for (const shift of entries<Shift>('layout-shift').filter(({ hadRecentInput }) => !hadRecentInput)) {
    const burst = bursts.at(-1) ?? [];
    const since = (earlier?: Shift): number => shift.startTime - (earlier?.startTime ?? Number.NEGATIVE_INFINITY);
    if (since(burst.at(-1)) < SHIFT_GAP_MS && since(burst[0]) < SHIFT_WINDOW_MS) burst.push(shift);
    else bursts.push([shift]);
  }
  const score = (burst: Shift[]): number => burst.reduce((sum, { value }) => sum + value, 0);
  const worst = largest(bursts, score) ?? [];
  const sources = largest(worst, ({ value }) => value)?.sources.filter(({ node }) => node) ?? [];
  const topmost = largest(sources, ({ previousRect }) => -previousRect.top);
  const element = score(worst) < 0.005 ? null : elementOf(topmost?.node);
  const isPushedDown = !!topmost && (topmost.currentRect.top > topmost.previousRect.top || !topmost.currentRect.height);
  return { value: score(worst), element, pusher: element && isPushedDown ? pusherOf(element) : null };
}

/** The browser names only what moved. What came or grew is just before the topmost of those. */
function pusherOf(moved: Element): Element | null {
  // Words move when a font arrives or a line wraps anew, with no element to blame.
  if (shared.styleOf(moved).display === 'inline') return null;
  for (const each of shared.selfAndAncestors(moved)) {
    for (let before = each.previousElementSibling; before; before = before.previousElementSibling) {
      const isInFlow = !/absolute|fixed/.test(shared.styleOf(before).position);
      if (isInFlow && before.getBoundingClientRect().height) return before.querySelector(UNSIZED) ?? before;
    }
  }
  return null;
}
