// How the probe (in the page's world) and our own world talk: synchronous events that leave no global behind.
import type { BrowserPrompt, PageEffect, PageWork, ScriptEvent } from './messages.generated';

/** Both worlds share this object, and unlike `window` it keeps its listeners through `document.open()`. */
export const channel: EventTarget = performance;

/** World to probe, with a `Signal` as detail. */
export const ASK = 'surefoot:ask';
/** Probe to world, with an `Activity` in JSON as detail. */
export const TELL = 'surefoot:tell';
/** Probe to world: something that was awaited has ended. */
export const PROGRESS = 'surefoot:progress';
/** Probe to world, with an element as `submitter`: the one event field that is never retargeted. That cannot be an
 * SVG element, which comes as `relatedTarget`. */
export const CLICKABLE = 'surefoot:clickable';
export const CLOSED_HOST = 'surefoot:closed-host';

/** Probe to world, with an `Outgoing` and its `send` number in JSON as detail. It is cancelled if that has to wait. */
export const SEND = 'surefoot:send';

/** Probe to world, with a `Thrown` in JSON as detail. */
export const ERRORS = 'surefoot:error';

/** Only `status` is answered. `resume` and `drop` name a paused send, and `ignore` a call. */
export type Signal = 'begin' | 'status' | 'end' | `${'resume' | 'drop' | 'ignore'} ${number}`;

/** What the page is about to send. */
export type Outgoing = Omit<Extract<ScriptEvent, { kind: 'socketMessage' }>, 'send'> | { kind: 'largeBody' };

export interface Activity {
  /** What the action started that has not ended. */
  pending: PageWork[];
  /** Rises whenever the action's work schedules more work. */
  steps: number;
  /** The page has observers that run only when a frame is drawn. */
  watchesLayout: boolean;
  /** What is still to come, and is not waited for. */
  upcoming: PageWork[];
  /** What the action did that leaves no mark in the document. */
  effects: PageEffect[];
  /** What the page asked the browser to show, and was denied. */
  prompts: BrowserPrompt[];
  /** The action's requests whose answers the page ignores. */
  unawaitedCalls: number[];
  /** The page reads some answer piece by piece. */
  isReadingStream: boolean;
  hasOpenSocket: boolean;
  /** The shortest timer that was too long to wait for, in milliseconds. */
  longTimer: number | null;
  /** How many shadow roots the page's scripts have attached. `null` where there is no probe. */
  roots: number | null;
}
