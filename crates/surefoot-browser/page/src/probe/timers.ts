// Short timers and frames that the action set are waited for. Clocks and animation loops are not.
import { age, type Cause, enter, isLoading, mention, noteLongTimer, schedule, waitFor } from './cause';
import { type Args, apply, type Callable, listen, wrap } from './wrap';

/** Debounces are shorter than this; the timers that dismiss a message are longer. */
const SHORT_MS = 1000;
const SHORT_AT_LOAD_MS = 350;
/** A timer that sets itself again is followed for this long. */
const LOOP_MS = 1500;
const LOOP_AT_LOAD_MS = 300;
const MAX_FRAMES = 20;
/** After input that draws nothing, Chromium may begin no idle period at all, so an idle callback gets a timeout. */
const IDLE_MS = 50;

/** A timer that sends the page elsewhere is waited for up to the first of these, and mentioned up to the second. */
const FORWARD_MS = 1500;
const FORWARD_MENTIONED_MS = 30_000;
const FORWARDS = /location(\.href)?\s*=[^=]|location\.(assign|replace|reload)\(/;

const sourceOf = Function.prototype.toString;

type Kind = 'timeout' | 'interval' | 'frame' | 'idle';

function isWorthWaiting(kind: Kind, cause: Cause, delay: number): boolean {
  if (isLoading()) {
    if (kind === 'interval' || kind === 'idle' || delay > SHORT_AT_LOAD_MS) return false;
    return cause.repeats === 0 || (kind === 'timeout' && delay < 20 && age() < LOOP_AT_LOAD_MS);
  }
  if (delay >= SHORT_MS) {
    noteLongTimer(delay);
    return false;
  }
  if (kind === 'frame') return cause.repeats < MAX_FRAMES;
  // A chain of callbacks with no delay is one long computation that yields, however slow the machine is.
  if (kind !== 'interval' && delay === 0) return true;
  return cause.repeats < 2 || age() + delay < LOOP_MS;
}

function track(kind: Kind, set: string, clears: string[], releases: Map<unknown, () => void>): void {
  wrap(window, set, (native, self, args) => {
    const callback: Callable = args[0];
    if (typeof callback !== 'function') return apply(native, self, args);
    const delay = (kind === 'timeout' || kind === 'interval') && typeof args[1] === 'number' ? args[1] || 0 : 0;
    const source: string = apply(sourceOf, callback, []);
    let cause = schedule(`${kind} ${delay} ${source.slice(0, 120)}`);
    const forwards = cause && kind === 'timeout' && source.length < 500 && FORWARDS.test(source);
    args[0] = function (this: unknown, ...given: Args) {
      enter(cause);
      // Only an interval's first tick follows from the action.
      cause = null;
      release(id);
      return apply(callback, this, given);
    };
    const isAwaited = cause && ((forwards && delay <= FORWARD_MS) || isWorthWaiting(kind, cause, delay));
    if (isAwaited && kind === 'idle') args[1] = { timeout: Math.min(Number(args[1]?.timeout) || IDLE_MS, IDLE_MS) };
    const id = apply(native, self, args);
    if (isAwaited) releases.set(id, waitFor(kind === 'frame' ? 'animationFrame' : 'timer'));
    else if (forwards && delay <= FORWARD_MENTIONED_MS) releases.set(id, mention({ forwardAfter: delay / 1000 }));
    return id;
  });
  const release = (id: unknown): void => {
    releases.get(id)?.();
    releases.delete(id);
  };
  for (const clear of clears) {
    wrap(window, clear, (native, self, args) => {
      release(args[0]);
      return apply(native, self, args);
    });
  }
}

function trackTasks(): void {
  wrap(window.Scheduler?.prototype, 'postTask', (native, self, args) => {
    const [callback, options] = args;
    if (typeof callback !== 'function') return apply(native, self, args);
    const delay = Number(options?.delay) || 0;
    const cause = schedule(`task ${delay} ${apply(sourceOf, callback, []).slice(0, 120)}`);
    const release = cause && isWorthWaiting('timeout', cause, delay) ? waitFor('timer') : null;
    const signal = options?.signal;
    if (release && signal instanceof AbortSignal) {
      if (signal.aborted) release();
      else listen(signal, 'abort', release);
    }
    args[0] = () => {
      enter(cause);
      release?.();
      return callback();
    };
    return apply(native, self, args);
  });
}

export function trackTimers(): void {
  trackTasks();
  // Timeouts and intervals share their ids, and either function clears both.
  const timers = new Map<unknown, () => void>();
  track('timeout', 'setTimeout', ['clearTimeout', 'clearInterval'], timers);
  track('interval', 'setInterval', [], timers);
  track('frame', 'requestAnimationFrame', ['cancelAnimationFrame'], new Map());
  track('idle', 'requestIdleCallback', ['cancelIdleCallback'], new Map());
}
