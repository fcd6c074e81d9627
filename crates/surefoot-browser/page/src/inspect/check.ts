// One check of this document. It gives refs only at its end, when the page is as the agent saw it again.
import type Axe from 'axe-core';
import { shared } from '../extras/world';
import type { Findings, Point, Violation, Vital } from '../messages.generated';
import { type Fault, layoutFaults } from './layout';
import { keepScrolling, subjectOf } from './subject';
import { checkTimes, interaction, largestPaint, layoutShift, type Measured } from './vitals';

declare const axe: typeof Axe;

interface Check {
  time: { from: number; to: number };
  restoreScrolling: () => void;
  focused: Element | null;
  vitals: (Measured | null)[];
  faults: (Fault & { widths: number[] })[];
  isLayoutPartial: boolean;
  violations: Axe.Result[] | null;
}

const QUIET_MS = 100;
const MAX_FOLLOWING_MS = 1000;
/** Scripts that lay a page out often wait for the resizing to end. */
const DEBOUNCE_MS = 400;
const MAX_IMAGES = 50;
const MAX_SUBJECTS = 4;
/** axe-core cannot be interrupted, and on a slow machine needs about this long for each element. */
const AXE_MS_PER_ELEMENT = 2;
const WCAG = ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa'];
const IMPACTS = ['critical', 'serious', 'moderate', 'minor'];

let current: Check | null = null;

function running(): Check {
  if (!current) throw new Error('no check is under way');
  return current;
}

export function beginCheck(): void {
  const page = document.scrollingElement ?? document.documentElement;
  const scrolled = shared.queryAll('*').filter((each) => each.scrollTop || each.scrollLeft);
  current = {
    time: { from: performance.now(), to: Number.POSITIVE_INFINITY },
    restoreScrolling: keepScrolling([...scrolled, page]),
    focused: shared.focused(),
    vitals: [largestPaint(), layoutShift(), interaction()],
    faults: [],
    isLayoutPartial: false,
    violations: null,
  };
  checkTimes.push(current.time);
}

export async function preparePicture(isWhole: boolean): Promise<Point> {
  // A picture of the whole page has its fixed bars wherever the view is.
  if (isWhole) scrollTo({ left: 0, top: 0, behavior: 'instant' });
  await untilStill();
  return { x: scrollX, y: scrollY };
}

export async function runAxe(timeMs: number): Promise<void> {
  const check = running();
  if (shared.queryAll('*').length * AXE_MS_PER_ELEMENT > timeMs) return;
  // Preloading would make requests, and the host asks each frame itself.
  const options = { runOnly: WCAG, elementRef: true, selectors: false, iframes: false, preload: false };
  try {
    check.violations = (await axe.run(document, { ...options, resultTypes: ['violations'] })).violations;
  } catch {
    // axe-core trips over a form whose field masks one of the form's members. The rest of the check still holds.
  }
}

export async function checkLayout(width: number, isResized: boolean): Promise<void> {
  const check = running();
  if (isResized) await untilStill();
  let found = layoutFaults();
  const knownAs = ({ fault, element, other }: Fault) =>
    check.faults.find((known) => known.fault === fault && known.element === element && known.other === other);
  if (isResized && !found.faults.every(knownAs)) {
    await new Promise((resolve) => setTimeout(resolve, DEBOUNCE_MS));
    await untilStill();
    found = layoutFaults();
  }
  check.isLayoutPartial ||= found.isPartial;
  for (const fault of found.faults) {
    const known = knownAs(fault);
    if (!known) check.faults.push({ ...fault, widths: [width] });
    else if (known.widths.every((other) => width < other))
      Object.assign(known, { pixels: fault.pixels }).widths.unshift(width);
    else known.widths = [...known.widths, width].sort((one, other) => one - other);
  }
}

export async function endCheck(isResized: boolean): Promise<Findings> {
  const check = running();
  current = null;
  if (isResized) await untilStill();
  // A control that another width hid has lost the focus.
  if (check.focused instanceof HTMLElement && check.focused !== shared.focused())
    check.focused.focus({ preventScroll: true });
  check.restoreScrolling();
  await shared.nextFrame();
  check.time.to = performance.now();

  const [largestPaint = null, layoutShift = null, interaction = null] = check.vitals.map(vitalOf);
  const viewport = document.querySelector('meta[name=viewport i]');
  return {
    layout: check.faults.map(({ fault, element, other, widths, pixels }) => ({
      fault,
      subject: subjectOf(element),
      other: other && subjectOf(other),
      widths,
      pixels: Math.round(pixels),
    })),
    isLayoutPartial: check.isLayoutPartial,
    lacksViewport: !viewport && document.contentType === 'text/html',
    brokenImages: brokenImages().map((image) => [subjectOf(image), shared.clip(addressOf(image), 300)]),
    violations:
      check.violations?.map(violationOf).sort((a, b) => IMPACTS.indexOf(a.impact) - IMPACTS.indexOf(b.impact)) ?? null,
    vitals: { largestPaint, layoutShift, interaction },
  };
}

/** Until the page has stopped changing and its transitions have ended. One that never rests is taken as it is. */
async function untilStill(): Promise<void> {
  const deadline = performance.now() + MAX_FOLLOWING_MS;
  const isEnding = (animation: Animation): boolean =>
    animation.playState === 'running' && Number(animation.effect?.getComputedTiming().endTime) <= MAX_FOLLOWING_MS;
  let version: number;
  do {
    await shared.nextFrame();
    version = shared.version();
    await new Promise((resolve) => setTimeout(resolve, QUIET_MS));
  } while ((version !== shared.version() || document.getAnimations().some(isEnding)) && performance.now() < deadline);
}

function brokenImages(): HTMLImageElement[] {
  const isBroken = (image: HTMLImageElement): boolean =>
    image.complete && !image.naturalWidth && !!addressOf(image) && shared.isRendered(image) && !isTracker(image);
  const images = shared.queryAll('img').filter((each) => each instanceof HTMLImageElement);
  return images.filter(isBroken).slice(0, MAX_IMAGES);
}

const isTracker = (image: Element): boolean => /^[01]$/.test(image.getAttribute('width') ?? '');

function addressOf(image: HTMLImageElement): string {
  const address = image.currentSrc || image.getAttribute('src') || '';
  return address.startsWith(`${location.origin}/`) ? address.slice(location.origin.length) : address;
}

function violationOf({ id, impact, help, nodes }: Axe.Result): Violation {
  const [first] = nodes;
  // Where any of several things would do, the message of one of them says no more than the rule.
  const [only, second] = first ? [...first.any, ...first.all, ...first.none] : [];
  return {
    rule: id,
    impact: impact ?? 'minor',
    help,
    detail: only?.data && !second ? shared.clip(only.message, 300) : '',
    subjects: nodes.slice(0, MAX_SUBJECTS).flatMap(({ element }) => (element ? [subjectOf(element)] : [])),
    count: nodes.length,
  };
}

function vitalOf(measured: Measured | null): Vital | null {
  if (!measured) return null;
  const { value, element, pusher } = measured;
  return { value, subject: element && subjectOf(element), pusher: pusher && subjectOf(pusher) };
}
