// How the probe (in the page's world) and our own world talk: synchronous events that leave no global behind.

/** Both worlds share this object, and unlike `window` it keeps its listeners through `document.open()`. */
export const channel: EventTarget = performance;

/** World to probe, with a `Signal` as detail. */
export const ASK = 'surefoot:ask';
/** Probe to world, with an `Activity` in JSON as detail. */
export const TELL = 'surefoot:tell';
/** Probe to world: something that was awaited has ended. */
export const PROGRESS = 'surefoot:progress';
/** Probe to world, with an element as `submitter`: the one event field that is never retargeted. */
export const CLICKABLE = 'surefoot:clickable';
export const CLOSED_HOST = 'surefoot:closed-host';

/** Only `status` is answered. */
export type Signal = 'begin' | 'status' | 'end';

export interface Activity {
  /** What the action started that has not ended. */
  pending: string[];
  /** Rises whenever the action's work schedules more work. */
  steps: number;
  /** The page has observers that run only when a frame is drawn. */
  watchesLayout: boolean;
  /** The addresses of WebSockets that the action sent on. */
  sockets: string[];
  /** The shortest timer that was too long to wait for, in milliseconds. */
  longTimer: number | null;
  /** How many shadow roots the page's scripts have attached. `null` where there is no probe. */
  roots: number | null;
}
