// The errors that the page leaves uncaught. The protocol tells of them only along with every console message.

import { channel, ERRORS } from '../channel';
import type { Thrown } from '../messages.generated';
import { isCaused, isLoading } from './cause';
import { toJson } from './json';
import { apply, listen, wrap } from './wrap';

/** Between two actions. */
const MAX_ERRORS = 1000;
const MAX_MESSAGE = 1000;
const MAX_STACK = 4000;
/** The page is served by this machine. Other people's sites keep their console and their errors as they are. */
export const IS_LOCAL = /^(127\.[\d.]+|\[::1\]|(.+\.)?localhost)$/.test(location.hostname);

const dispatch = EventTarget.prototype.dispatchEvent;
const NativeCustomEvent = CustomEvent;
const { then } = Promise.prototype;
const NativeError = Error;
const NativeErrorEvent = ErrorEvent;
const soon = scheduler.postTask.bind(scheduler);

let waiting: { thrown: Thrown; event: Event | null }[] = [];
let count = 0;
/** For an error that the browser made with no script running: where the call was made that it came of. */
const callers = new WeakMap<object, Error>();

export function renewErrorLimit(): void {
  count = 0;
}

/** Only once an event's last listener has run is it known whether the page dealt with it. */
export function sendErrors(): void {
  const all = waiting;
  waiting = [];
  for (const { thrown, event } of all) {
    if (!event?.defaultPrevented) apply(dispatch, channel, [new NativeCustomEvent(ERRORS, { detail: toJson(thrown) })]);
  }
}

const cut = (text: string, length: number): string => (text.length > length ? `${text.slice(0, length)}…` : text);

/** Any value can be thrown, and its getters may throw too. */
function describe(value: unknown): { message: string; stack: string } {
  try {
    const { name, message } = Object(value);
    const { stack } = callers.get(Object(value)) ?? Object(value);
    const isPlain = typeof value !== 'object' || value === null || value instanceof Event || value instanceof Response;
    const text = typeof message === 'string' ? [name, message].filter(Boolean).join(': ') : '';
    return {
      message: text || (isPlain ? String(value) : JSON.stringify(value)),
      stack: typeof stack === 'string' ? stack.slice(Math.max(0, stack.indexOf('\n    at '))) : '',
    };
  } catch {
    return { message: 'a value that cannot be shown', stack: '' };
  }
}

function note(kind: Thrown['kind'], value: unknown, event: Event | null, place = ''): void {
  if (++count > MAX_ERRORS) return;
  const { message, stack } = describe(value);
  const thrown: Thrown = {
    kind,
    message: cut(message, MAX_MESSAGE).toWellFormed(),
    // A syntax error has a place, and no stack.
    stack: (stack.includes('\n    at ') ? stack : place).slice(0, MAX_STACK).toWellFormed(),
    origin: window.origin,
    isCaused: isCaused(),
    isActedOn: !isLoading(),
  };
  if (waiting.push({ thrown, event }) === 1) soon(sendErrors, { priority: 'user-blocking' });
}

/** Where the running code is, on a page that is being worked on. */
export function here(): Error | null {
  return IS_LOCAL ? new NativeError() : null;
}

/** The browser tells only the innermost frame of a request's stack, which is ours. */
export function noteFailedRequest(url: string, caller: Error | null): void {
  if (caller) note('request', Object.assign(caller, { name: '', message: url }), null);
}

/** Chromium tells nobody of the rejection for a body that is not JSON, as it takes that body for a foreign script. So
 * the page is given an equal error of our own making. */
export function withToldRejection(parsed: unknown): unknown {
  const caller = here();
  if (!caller) return parsed;
  const remake = (error: unknown): never => {
    if (!(error instanceof SyntaxError)) throw error;
    const equal = new SyntaxError(error.message);
    callers.set(equal, caller);
    throw equal;
  };
  return apply(then, parsed, [undefined, remake]);
}

export function trackErrors(): void {
  listen(window, 'error', (event) => {
    if (!(event instanceof NativeErrorEvent) || !event.isTrusted) return;
    const { error, message, filename, lineno, colno } = event;
    // The browser only says that it put off some observers until the next frame.
    if (!error && message.startsWith('ResizeObserver loop')) return;
    // The browser hides all about an error in another origin's script.
    const kind = error || filename ? 'uncaught' : 'hidden';
    note(kind, error ?? message.replace(/^Uncaught /, ''), event, `\n    at ${filename}:${lineno}:${colno}`);
  });
  listen(window, 'unhandledrejection', (event) => {
    if (event.isTrusted) note('rejection', (event as PromiseRejectionEvent).reason, event);
  });
  // Frameworks catch what a component throws, and only log it.
  if (!IS_LOCAL) return;
  wrap(console, 'error', (native, self, args) => {
    const error = args.find((each) => each instanceof NativeError);
    if (error) note('logged', error, null);
    return apply(native, self, args);
  });
}
