// Which running code the action caused, and which would have run anyway.
//
// Timers and requests carry the cause that scheduled them into their callbacks. Code whose origin cannot be
// told counts as the action's, since waiting too long is better than replying too early.

import { type Activity, channel, PROGRESS } from '../channel';
import type { PageEffect, PageWork } from '../messages.generated';
import { apply } from './wrap';

/** One step in a chain of work. `null` in its place is background work. */
export interface Cause {
  /** Which action began the chain. The page's load is the first. */
  epoch: number;
  key: string;
  parent: Cause | null;
  depth: number;
  /** How often `key` came before in this chain, which is how a loop shows. */
  repeats: number;
  /** The chain starts at the action's own input, and not at a guess. */
  certain: boolean;
}

const MAX_DEPTH = 40;
const MAX_BACKGROUND_KEYS = 500;
/** A callback's cause lasts for this many promise jobs after it. */
const MICROTASK_HOPS = 60;
/** Work of unknown origin is still put down to the action for this long after the reply. */
const GRACE_MS = 1000;

const now = performance.now.bind(performance);
const queue = queueMicrotask.bind(window);
const dispatch = EventTarget.prototype.dispatchEvent;
const NativeEvent = Event;

let epoch = 0;
let beganAt = now();
let endsAt = Infinity;
let current: Cause | null | undefined;
let hopsLeft = 0;
let steps = 0;
let longTimer: number | null = null;
// Each entry is an object of its own, since the same kind of work may be under way twice.
const pending = new Set<{ work: PageWork }>();
const upcoming = new Set<{ work: PageWork }>();
const effects = new Set<PageEffect>();
let isReadingStream = false;
const backgroundKeys = new Set<string>();
const causeOfTarget = new WeakMap<EventTarget, Cause | null>();
let causeOfPorts: Cause | null = null;

export function begin(): void {
  epoch++;
  beganAt = now();
  endsAt = Infinity;
  longTimer = null;
  pending.clear();
  upcoming.clear();
  effects.clear();
  isReadingStream = false;
}

export function end(): void {
  endsAt = Math.min(endsAt, now() + (isLoading() ? 0 : GRACE_MS));
}

export function isLoading(): boolean {
  return epoch === 0;
}

/** Whether an action or the load is under way, or ended at most `ms` ago. */
export function hasActedWithin(ms: number): boolean {
  return now() < endsAt + ms;
}

export function age(): number {
  return now() - beganAt;
}

export function activity(): Pick<
  Activity,
  'pending' | 'upcoming' | 'effects' | 'steps' | 'longTimer' | 'isReadingStream'
> {
  const list = (entries: typeof pending): PageWork[] => [...entries].slice(0, 20).map(({ work }) => work);
  return { pending: list(pending), upcoming: list(upcoming), effects: [...effects], steps, longTimer, isReadingStream };
}

function running(): Cause | null {
  const root = (certain: boolean): Cause => ({ epoch, key: '', parent: null, depth: 0, repeats: 0, certain });
  let cause = current;
  const event = window.event;
  if (cause === undefined && event?.isTrusted && event.target) {
    if (event instanceof UIEvent || event.type === 'submit' || event.type === 'change') {
      cause = now() < endsAt ? root(true) : null;
    } else {
      cause = event.target instanceof MessagePort ? causeOfPorts : causeOfTarget.get(event.target);
    }
  }
  if (cause === undefined) return now() < endsAt ? root(false) : null;
  return cause?.epoch === epoch ? cause : null;
}

/** Whether the running code may be the action's or the load's. */
export function isCaused(): boolean {
  return running() !== null;
}

/** The cause of work that the running code is scheduling now. `key` says what makes two such steps alike. */
export function schedule(key: string): Cause | null {
  const parent = running();
  if (!parent) {
    if (backgroundKeys.size >= MAX_BACKGROUND_KEYS) backgroundKeys.clear();
    if (key) backgroundKeys.add(key);
    return null;
  }
  if (!parent.certain && parent.depth === 0 && backgroundKeys.has(key)) return null;
  let earlier: Cause | null = parent;
  while (earlier && earlier.key !== key) earlier = earlier.parent;
  steps++;
  const isDeep = parent.depth % MAX_DEPTH === MAX_DEPTH - 1;
  const repeats = earlier ? earlier.repeats + 1 : 0;
  return { epoch, key, parent: isDeep ? null : parent, depth: parent.depth + 1, repeats, certain: parent.certain };
}

/** Marks the running callback, and the promise jobs that follow it, as `cause`'s. */
export function enter(cause: Cause | null): void {
  current = cause;
  if (hopsLeft === 0) queue(hop);
  hopsLeft = MICROTASK_HOPS;
}

function hop(): void {
  if (--hopsLeft > 0) queue(hop);
  else current = undefined;
}

/** Events on `target` are from now on `cause`'s. */
export function assign(target: EventTarget, cause: Cause | null): void {
  causeOfTarget.set(target, cause);
}

/** The receiving port cannot be told from the sending one, so all ports share the latest cause. */
export function assignPorts(cause: Cause | null): void {
  causeOfPorts = cause;
}

/** Makes the action wait until the returned function is called. */
export function waitFor(work: PageWork): () => void {
  const entry = { work };
  pending.add(entry);
  return () => {
    if (pending.delete(entry)) apply(dispatch, channel, [new NativeEvent(PROGRESS)]);
  };
}

export function noteLongTimer(delay: number): void {
  longTimer = Math.min(longTimer ?? delay, delay);
}

/** Has the reply say that this is still to come, until the returned function is called. */
export function mention(work: PageWork): () => void {
  const entry = { work };
  upcoming.add(entry);
  return () => upcoming.delete(entry);
}

export function noteEffect(effect: PageEffect): void {
  if (running()) effects.add(effect);
}

export function noteStream(): void {
  isReadingStream ||= !!running();
}
