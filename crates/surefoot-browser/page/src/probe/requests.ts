// Requests, messages and other slow calls that the action made are waited for. Polling and streams are not.
import type { PageWork } from '../messages.generated';
import { afterwards, Call, followCall } from './calls';
import { age, assign, assignPorts, type Cause, enter, isLoading, noteStream, schedule, waitFor } from './cause';
import { noteFailedRequest, withToldRejection } from './errors';
import { pauseSend } from './paused_sends';
import { watchSocket } from './sockets';
import { type Args, apply, type Callable, listen, wrap, wrapGetter, wrapSetter } from './wrap';

/** Nothing says that a message will be answered at all. */
const ANSWER_MS = 500;

/** A body that is read piece by piece may never end, so it is followed only this long, and while pieces come. */
const STREAM_MS = 2000;
const STREAM_AT_LOAD_MS = 1000;

const RUNNABLE = /^(|module|(text|application)\/javascript)$/i;

const later = setTimeout.bind(window);
const NativePromise = Promise;
const then = Promise.prototype.then;

/** The host pauses each request, for which the browser copies its body. It stops doing so for one this large. */
const LARGE_BODY = 1_000_000;

function sizeOf(body: unknown): number {
  if (body instanceof FormData) return [...body.values()].reduce((sum, part) => sum + sizeOf(part), 0);
  if (body instanceof ArrayBuffer || ArrayBuffer.isView(body)) return body.byteLength;
  return body instanceof Blob ? body.size : typeof body === 'string' ? body.length : 0;
}

function scheduleRequest(method: string, url: string, body: unknown): Cause | null {
  // Long numbers are cache busters and cursors.
  const key = `${method} ${url.replace(/\?.*/, (query) => query.replace(/\d{6,}/g, ''))}`;
  const cause = schedule(typeof body === 'string' ? `${key} ${body.length} ${body.slice(0, 300)}` : key);
  const isPolling = cause && cause.repeats >= (isLoading() ? 1 : 2);
  return isPolling ? null : cause;
}

function requestWork(method: string, url: string): PageWork {
  return { request: `${method} ${url.replace(location.origin, '').replace(/[?#].*/, '')}`.slice(0, 120) };
}

/** Gives the page an equal promise, whose continuations run as `cause`'s. */
function follow(result: unknown, cause: Cause | null, work: PageWork, timeoutMs = Infinity): unknown {
  if (!(result instanceof NativePromise)) return result;
  const release = cause && timeoutMs > 0 ? waitFor(work) : null;
  if (release && timeoutMs < Infinity) later(release, timeoutMs);
  return afterwards(result, () => {
    enter(cause);
    release?.();
  });
}

function followEvents(target: EventTarget, cause: Cause | null, work: PageWork, endings: string[]): () => void {
  assign(target, cause);
  if (!cause) return () => {};
  const release = waitFor(work);
  for (const type of endings) listen(target, type, release);
  return release;
}

function trackFetch(): void {
  wrap(window, 'fetch', (native, self, args) => {
    const [input, init] = args;
    const isRequest = input instanceof Request;
    const url = isRequest ? input.url : typeof input === 'string' || input instanceof URL ? `${input}` : '';
    const method = `${init?.method ?? (isRequest ? input.method : 'GET')}`.toUpperCase();
    const call = new Call(scheduleRequest(method, url, init?.body), requestWork(method, url));
    if (sizeOf(init?.body) < LARGE_BODY) return followCall(call.make(native, self, args), call, method !== 'GET');
    const sent = new NativePromise((resolve) => {
      // The page may change the body as soon as this returns.
      const request = new Request(input, init);
      const send = (): void => resolve(call.make(native, self, [request]));
      if (!pauseSend({ kind: 'largeBody' }, send)) send();
    });
    return followCall(sent, call, false);
  });
}

function trackXhr(): void {
  const opened = new WeakMap<XMLHttpRequest, { method: string; url: string; isAsync: boolean }>();
  /** Those whose send is paused, each with what sends it. */
  const waiting = new WeakMap<XMLHttpRequest, () => void>();
  const sendNow = (request: XMLHttpRequest): void => {
    const send = waiting.get(request);
    waiting.delete(request);
    send?.();
  };
  wrap<XMLHttpRequest>(XMLHttpRequest.prototype, 'open', (native, self, args) => {
    sendNow(self);
    const result = apply(native, self, args);
    opened.set(self, { method: `${args[0]}`.toUpperCase(), url: `${args[1]}`, isAsync: args.length < 3 || !!args[2] });
    return result;
  });
  wrap<XMLHttpRequest>(XMLHttpRequest.prototype, 'abort', (native, self, args) => {
    sendNow(self);
    return apply(native, self, args);
  });
  wrap<XMLHttpRequest>(XMLHttpRequest.prototype, 'send', (native, self, args) => {
    const { method = 'GET', url = '', isAsync = false } = opened.get(self) ?? {};
    const call = new Call(scheduleRequest(method, url, args[0]), requestWork(method, url));
    if (isAsync && sizeOf(args[0]) >= LARGE_BODY && pauseSend({ kind: 'largeBody' }, () => sendNow(self))) {
      waiting.set(self, () => call.make(native, self, args));
    } else {
      call.make(native, self, args);
    }
    if (self.readyState === XMLHttpRequest.DONE) call.end();
    assign(self, call.cause);
    listen(self, 'loadend', () => {
      if (!call.hasEnded && self.status >= 400) noteFailedRequest(self.responseURL, call.caller);
      call.end();
    });
    call.await();
  });
}

/** The host sees a script arrive, but only its element tells when it has run. */
function trackScripts(): void {
  wrapSetter<HTMLScriptElement>(HTMLScriptElement.prototype, 'src', (native, script, args) => {
    // An element that has run once loads nothing more.
    const isNew = !script.isConnected && !script.src;
    apply(native, script, args);
    if (!isNew || !script.src) return;
    const cause = scheduleRequest('GET', script.src, null);
    const release = followEvents(script, cause, requestWork('GET', script.src), ['load', 'error']);
    later(() => {
      const isInPage = script.isConnected && script.ownerDocument === document;
      if (!isInPage || script.noModule || !RUNNABLE.test(script.type)) release();
    });
  });
}

function trackMessages(): void {
  // Under an origin policy, the page must find no way from here to the browser's own WebSocket.
  const create = Reflect.construct;
  const Socket = WebSocket;
  for (const Stream of [WebSocket, EventSource, Worker]) {
    const construct = (native: typeof Stream, args: Args, target: Callable): object => {
      const stream: EventTarget = create(native, args, target);
      assign(stream, null);
      if (Stream === Socket) watchSocket(stream as WebSocket);
      return stream;
    };
    const watched = new Proxy(Stream, Object.assign(Object.create(null), { construct }));
    Reflect.set(window, Stream.name, watched);
    Reflect.set(Stream.prototype, 'constructor', watched);
  }
  const awaitAnswer = (native: Callable, self: EventTarget, args: Args): unknown => {
    const result = apply(native, self, args);
    const cause = schedule('');
    if (!cause) return result;
    later(followEvents(self, cause, 'workerAnswer', ['message', 'close']), ANSWER_MS);
    later(() => assign(self, null), ANSWER_MS);
    return result;
  };
  wrap(Worker.prototype, 'postMessage', awaitAnswer);
  // What a service worker sends for the action is the action's write, so it gets time to begin.
  wrap(window.ServiceWorker?.prototype, 'postMessage', awaitAnswer);
  wrap(Reflect.get(window, 'SyncManager')?.prototype, 'register', (native, self, args) => {
    if (schedule('')) later(waitFor('backgroundSync'), ANSWER_MS);
    return apply(native, self, args);
  });
  wrap(MessagePort.prototype, 'postMessage', (native, self, args) => {
    assignPorts(schedule(''));
    return apply(native, self, args);
  });
}

function trackLocalWork(): void {
  const promises: [object | undefined, string[], PageWork][] = [
    [Response.prototype, ['json', 'text', 'arrayBuffer', 'blob', 'bytes', 'formData'], 'responseBody'],
    [Blob.prototype, ['text', 'arrayBuffer', 'bytes'], 'file'],
    [window.SubtleCrypto?.prototype, ['digest', 'sign', 'encrypt', 'decrypt', 'importKey', 'deriveKey'], 'crypto'],
  ];
  for (const [owner, names, work] of promises) {
    for (const name of names) {
      wrap(owner, name, (native, self, args) => {
        const result = apply(native, self, args);
        return follow(name === 'json' ? withToldRejection(result) : result, schedule(''), work);
      });
    }
  }
  wrapGetter(Response.prototype, 'body', (native, self, args) => {
    noteStream();
    return apply(native, self, args);
  });
  wrap(ReadableStreamDefaultReader.prototype, 'read', (native, self, args) => {
    const left = (isLoading() ? STREAM_AT_LOAD_MS : STREAM_MS) - age();
    return follow(apply(native, self, args), left > 0 ? schedule('') : null, 'responseBody', Math.min(left, ANSWER_MS));
  });
  wrap(Document.prototype, 'startViewTransition', (native, self, args) => {
    const transition = apply(native, self, args) as ViewTransition;
    if (schedule('')) {
      const release = waitFor('viewTransition');
      apply(then, transition.updateCallbackDone, [release, release]);
    }
    return transition;
  });
  for (const name of ['readAsText', 'readAsDataURL', 'readAsArrayBuffer']) {
    wrap<FileReader>(FileReader.prototype, name, (native, self, args) => {
      const result = apply(native, self, args);
      followEvents(self, schedule(''), 'file', ['loadend']);
      return result;
    });
  }
  wrap(IDBDatabase.prototype, 'transaction', (native, self, args) => {
    const transaction = apply(native, self, args) as IDBTransaction;
    followEvents(transaction, schedule(''), 'database', ['complete', 'abort']);
    return transaction;
  });
  // The browser starts these moves some time after the call returns.
  let releaseMove = (): void => {};
  listen(window, 'popstate', () => releaseMove());
  for (const name of ['back', 'forward', 'go']) {
    wrap(History.prototype, name, (native, self, args) => {
      if (schedule('')) {
        releaseMove = waitFor('historyMove');
        later(releaseMove, ANSWER_MS);
      }
      return apply(native, self, args);
    });
  }
}

export function trackRequests(): void {
  trackFetch();
  trackXhr();
  trackScripts();
  trackMessages();
  trackLocalWork();
}
