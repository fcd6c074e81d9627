// WebSocket messages: the host hears of each that an action causes, and the action waits for what comes back.
import type { PageWork } from '../messages.generated';
import { age, assign, type Cause, isLoading, mention, schedule, waitFor } from './cause';
import { IS_LOCAL } from './errors';
import { pauseSend } from './paused_sends';
import { type Args, apply, listen, wrap } from './wrap';

/** Nothing says that a message will be answered at all. */
const ANSWER_MS = 500;
/** A development server greets each page that connects, and the page may not start until it has. */
const GREETING_MS = 2500;
/** An answer may be many messages. It has ended after this much quiet, or this long after the action began. */
const QUIET_MS = 100;
const ANSWERS_MS = 1500;
const MAX_TEXT = 64_000;

const later = setTimeout.bind(window);
const cancel = clearTimeout.bind(window);
const { OPEN } = WebSocket;

/** For each socket that is being waited for: what to do when it speaks or closes. */
const listeners = new WeakMap<WebSocket, () => void>();
let openCount = 0;

export function hasOpenSocket(): boolean {
  return openCount > 0;
}

function awaitAnswer(socket: WebSocket, cause: Cause, work: PageWork): void {
  listeners.get(socket)?.();
  assign(socket, cause);
  const release = waitFor(work);
  const isDevelopment = isDevelopmentServers(socket);
  const unmention = isDevelopment ? () => {} : mention(work);
  const stop = (): void => {
    release();
    if (listeners.get(socket) === hear) assign(socket, null);
  };
  let timer = later(stop, isDevelopment && work === 'socketContent' ? GREETING_MS : ANSWER_MS);
  const hear = (): void => {
    unmention();
    cancel(timer);
    timer = later(stop, isDevelopment || age() < ANSWERS_MS ? QUIET_MS : 0);
  };
  listeners.set(socket, hear);
}

export function watchSocket(socket: WebSocket): void {
  openCount++;
  const hear = (): void => listeners.get(socket)?.();
  listen(socket, 'message', hear);
  listen(socket, 'close', () => {
    openCount--;
    hear();
  });
  const cause = schedule('');
  if (cause) awaitAnswer(socket, cause, 'socketContent');
}

/** Text in a binary message is mostly UTF-8, and is enough to tell what the message carries. */
function textOf(data: unknown): string {
  if (data instanceof ArrayBuffer) return textOf(new Uint8Array(data));
  if (!ArrayBuffer.isView(data)) return data instanceof Blob ? `(${data.size} bytes)` : `${data}`.slice(0, MAX_TEXT);
  return new TextDecoder().decode(new Uint8Array(data.buffer, data.byteOffset, Math.min(data.byteLength, MAX_TEXT)));
}

/** The page may reuse a buffer as soon as `send` has returned. */
function copyOf(data: unknown): unknown {
  if (data instanceof ArrayBuffer) return data.slice(0);
  return ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength).slice() : data;
}

/** Over these a page tells its development server of its logs and updates, which changes nothing of the site's. */
function isDevelopmentServers({ url, protocol }: WebSocket): boolean {
  return IS_LOCAL && (protocol === 'vite-hmr' || /^[^?]*\/_next\/(webpack-)?hmr(\?|$)/.test(url));
}

export function trackSockets(): void {
  wrap<WebSocket>(WebSocket.prototype, 'send', (native, socket, args) => {
    if (socket.readyState !== OPEN || !args.length) return apply(native, socket, args);
    const isDevelopment = isDevelopmentServers(socket);
    const cause = isDevelopment && !isLoading() ? null : schedule('');
    const send = (sent: Args): void => {
      apply(native, socket, sent);
      if (cause) awaitAnswer(socket, cause, 'socketAnswer');
    };
    if (isDevelopment) return send(args);
    const message = { kind: 'socketMessage', url: socket.url, text: textOf(args[0]), isCaused: !!cause } as const;
    const isHeld = pauseSend(message, (isAllowed) => {
      if (isAllowed && socket.readyState === OPEN) send([kept]);
      release?.();
    });
    const kept = isHeld ? copyOf(args[0]) : null;
    const release = isHeld && cause ? waitFor('heldSocketMessage') : null;
    return isHeld ? undefined : send(args);
  });
}
