// The requests that the action caused. Each has a number, by which the host and the page speak of the same one.
import type { PageWork } from '../messages.generated';
import { type Cause, enter, waitFor } from './cause';
import { here, noteFailedRequest } from './errors';
import { type Args, apply, type Callable } from './wrap';

const NativePromise = Promise;
const { then } = Promise.prototype;

let lastNumber = 0;
const calls = new Map<number, Call>();

export class Call {
  readonly number = ++lastNumber;
  /** The page does something with the answer. */
  isAwaited = false;
  hasEnded = false;
  readonly caller = here();
  private release: (() => void) | undefined;

  constructor(
    public cause: Cause | null,
    private readonly work: PageWork,
  ) {
    if (cause) calls.set(this.number, this);
  }

  /** The host reads the function's name in the request's stack, to tell the action's writes from polling. */
  make(native: Callable, self: unknown, args: Args): unknown {
    const name = this.cause ? `surefootCaused${this.number}` : 'surefootBackground';
    return { [name]: () => apply(native, self, args) }[name]?.();
  }

  /** From now on the action waits for this call. */
  await(): void {
    if (this.cause && !this.isAwaited && !this.hasEnded) this.release = waitFor(this.work);
    this.isAwaited = true;
  }

  end(): void {
    this.hasEnded = true;
    this.release?.();
  }
}

export function forgetCalls(): void {
  calls.clear();
}

export function unawaitedCalls(): number[] {
  return [...calls.values()].filter((call) => !call.isAwaited).map((call) => call.number);
}

/** The host has found the call to be background work, and so is all that follows from it. */
export function stopWaitingFor(number: number): void {
  const call = calls.get(number);
  if (!call) return;
  call.cause = null;
  call.end();
}

const callOfPromise = new WeakMap<object, Call>();
let isOnlyCatching = false;

// `await` and `then` both read a promise's `constructor`. A prototype in between notices that, where a property on the
// promise itself would make the engine slow down every promise of the page.
const watched = Object.create(NativePromise.prototype, {
  constructor: {
    get(this: object): unknown {
      if (!isOnlyCatching) callOfPromise.get(this)?.await();
      return NativePromise;
    },
  },
  catch: {
    writable: true,
    value(this: Promise<unknown>, handler: Callable): unknown {
      isOnlyCatching = true;
      const caught = apply(then, this, [undefined, handler]);
      isOnlyCatching = false;
      return watch(caught, callOfPromise.get(this));
    },
  },
});

function watch(promise: Promise<unknown>, call: Call | undefined): Promise<unknown> {
  if (call) callOfPromise.set(promise, call);
  return Object.setPrototypeOf(promise, watched);
}

/** Gives the page an equal promise. With `mayBeIgnored`, the action waits for it only once the page does. */
export function followCall(result: unknown, call: Call, mayBeIgnored: boolean): unknown {
  if (!(result instanceof NativePromise)) return result;
  const followed = afterwards(result, (value) => {
    enter(call.cause);
    if (value instanceof Response && value.status >= 400) noteFailedRequest(value.url, call.caller);
    call.end();
  });
  if (mayBeIgnored && call.cause) return watch(followed, call);
  call.await();
  return followed;
}

/** A promise that ends as `promise` does, just after `resume` has been given its value, if it has one. */
export function afterwards(promise: Promise<unknown>, resume: (value?: unknown) => void): Promise<unknown> {
  return apply(then, promise, [
    (value: unknown) => {
      resume(value);
      return value;
    },
    (error: unknown) => {
      resume();
      throw error;
    },
  ]);
}
