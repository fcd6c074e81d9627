// Requests, messages and other slow calls that the action made are waited for. Polling and streams are not.
import { age, assign, assignPorts, type Cause, enter, hold, isLoading, noteSocket, schedule } from './cause';
import { type Args, apply, type Callable, listen, wrap, wrapSetter } from './wrap';

/** Nothing says that a message will be answered at all. */
const ANSWER_MS = 500;

/** A body that is read piece by piece may never end, so it is followed only this long, and while pieces come. */
const STREAM_MS = 2000;
const STREAM_AT_LOAD_MS = 1000;

const RUNNABLE = /^(|module|(text|application)\/javascript)$/i;

const later = setTimeout.bind(window);
const then = Promise.prototype.then;

// The host reads these two names in a request's stack, to tell the action's writes from polling.
function surefootCaused(native: Callable, self: unknown, args: Args): unknown {
  return apply(native, self, args);
}
function surefootBackground(native: Callable, self: unknown, args: Args): unknown {
  return apply(native, self, args);
}

function scheduleRequest(method: string, url: string, body: unknown): Cause | null {
  // Long numbers are cache busters and cursors.
  const key = `${method} ${url.replace(/\?.*/, (query) => query.replace(/\d{6,}/g, ''))}`;
  const cause = schedule(typeof body === 'string' ? `${key} ${body.length} ${body.slice(0, 300)}` : key);
  const isPolling = cause && cause.repeats >= (isLoading() ? 1 : 2);
  return isPolling ? null : cause;
}

function label(method: string, url: string): string {
  return `${method} ${url.replace(location.origin, '').replace(/[?#].*/, '')}`.slice(0, 120);
}

/** The same promise to the page, whose continuations run as `cause`'s. */
function follow(result: unknown, cause: Cause | null, what: string, patience = Infinity): unknown {
  if (!(result instanceof Promise)) return result;
  const release = cause && patience > 0 ? hold(what) : null;
  if (release && patience < Infinity) later(release, patience);
  const resume = (): void => {
    enter(cause);
    release?.();
  };
  return apply(then, result, [
    (value: unknown) => {
      resume();
      return value;
    },
    (error: unknown) => {
      resume();
      throw error;
    },
  ]);
}

function followEvents(target: EventTarget, cause: Cause | null, what: string, endings: string[]): () => void {
  assign(target, cause);
  if (!cause) return () => {};
  const release = hold(what);
  for (const type of endings) listen(target, type, release);
  return release;
}

function trackHttp(): void {
  wrap(window, 'fetch', (native, self, args) => {
    const [input, init] = args;
    const isRequest = input instanceof Request;
    const url = isRequest ? input.url : typeof input === 'string' || input instanceof URL ? `${input}` : '';
    const method = `${init?.method ?? (isRequest ? input.method : 'GET')}`.toUpperCase();
    const cause = scheduleRequest(method, url, init?.body);
    return follow((cause ? surefootCaused : surefootBackground)(native, self, args), cause, label(method, url));
  });

  const opened = new WeakMap<XMLHttpRequest, [string, string]>();
  wrap<XMLHttpRequest>(XMLHttpRequest.prototype, 'open', (native, self, args) => {
    const result = apply(native, self, args);
    opened.set(self, [`${args[0]}`.toUpperCase(), `${args[1]}`]);
    return result;
  });
  wrap<XMLHttpRequest>(XMLHttpRequest.prototype, 'send', (native, self, args) => {
    const [method, url] = opened.get(self) ?? ['GET', ''];
    const cause = scheduleRequest(method, url, args[0]);
    const result = (cause ? surefootCaused : surefootBackground)(native, self, args);
    if (self.readyState !== XMLHttpRequest.DONE) followEvents(self, cause, label(method, url), ['loadend']);
    return result;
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
    const release = followEvents(script, cause, label('GET', script.src), ['load', 'error']);
    later(() => {
      const isInPage = script.isConnected && script.ownerDocument === document;
      if (!isInPage || script.noModule || !RUNNABLE.test(script.type)) release();
    });
  });
}

function trackMessages(): void {
  // Under an origin policy, the page must find no way from here to the browser's own WebSocket.
  const create = Reflect.construct;
  for (const Stream of [WebSocket, EventSource, Worker]) {
    const construct = (native: typeof Stream, args: Args, target: Callable): object => {
      const stream: EventTarget = create(native, args, target);
      assign(stream, null);
      return stream;
    };
    const watched = new Proxy(Stream, Object.assign(Object.create(null), { construct }));
    Reflect.set(window, Stream.name, watched);
    Reflect.set(Stream.prototype, 'constructor', watched);
  }
  const awaitAnswer = (native: Callable, self: WebSocket | Worker, args: Args): unknown => {
    const result = apply(native, self, args);
    const cause = schedule('');
    if (!cause) return result;
    if (self instanceof WebSocket) noteSocket(self.url);
    later(followEvents(self, cause, 'an answer to a message', ['message', 'close']), ANSWER_MS);
    later(() => assign(self, null), ANSWER_MS);
    return result;
  };
  wrap(WebSocket.prototype, 'send', awaitAnswer);
  wrap(Worker.prototype, 'postMessage', awaitAnswer);
  wrap(MessagePort.prototype, 'postMessage', (native, self, args) => {
    assignPorts(schedule(''));
    return apply(native, self, args);
  });
}

function trackLocalWork(): void {
  const promises: [object | undefined, string[], string][] = [
    [Response.prototype, ['json', 'text', 'arrayBuffer', 'blob', 'bytes', 'formData'], 'a response body'],
    [Blob.prototype, ['text', 'arrayBuffer', 'bytes'], 'a file'],
    [window.SubtleCrypto?.prototype, ['digest', 'sign', 'encrypt', 'decrypt', 'importKey', 'deriveKey'], 'a key'],
  ];
  for (const [owner, names, what] of promises) {
    for (const name of names) {
      wrap(owner, name, (native, self, args) => follow(apply(native, self, args), schedule(''), what));
    }
  }
  wrap(ReadableStreamDefaultReader.prototype, 'read', (native, self, args) => {
    const left = (isLoading() ? STREAM_AT_LOAD_MS : STREAM_MS) - age();
    return follow(
      apply(native, self, args),
      left > 0 ? schedule('') : null,
      'a response body',
      Math.min(left, ANSWER_MS),
    );
  });
  wrap(Document.prototype, 'startViewTransition', (native, self, args) => {
    const transition = apply(native, self, args) as ViewTransition;
    if (schedule('')) {
      const release = hold('a transition');
      apply(then, transition.updateCallbackDone, [release, release]);
    }
    return transition;
  });
  for (const name of ['readAsText', 'readAsDataURL', 'readAsArrayBuffer']) {
    wrap<FileReader>(FileReader.prototype, name, (native, self, args) => {
      const result = apply(native, self, args);
      followEvents(self, schedule(''), 'a file', ['loadend']);
      return result;
    });
  }
  wrap(IDBDatabase.prototype, 'transaction', (native, self, args) => {
    const transaction = apply(native, self, args) as IDBTransaction;
    followEvents(transaction, schedule(''), 'local storage', ['complete', 'abort']);
    return transaction;
  });
  // The browser starts these moves some time after the call returns.
  let releaseMove = (): void => {};
  listen(window, 'popstate', () => releaseMove());
  for (const name of ['back', 'forward', 'go']) {
    wrap(History.prototype, name, (native, self, args) => {
      if (schedule('')) {
        releaseMove = hold('a history move');
        later(releaseMove, ANSWER_MS);
      }
      return apply(native, self, args);
    });
  }
}

export function trackRequests(): void {
  trackHttp();
  trackScripts();
  trackMessages();
  trackLocalWork();
}
