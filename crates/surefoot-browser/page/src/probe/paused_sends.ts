// Tells the host of what the page is about to send where the protocol cannot, and pauses the send if the host asks.
import { channel, type Outgoing, SEND } from '../channel';
import { toJson } from './json';
import { apply } from './wrap';

const dispatch = EventTarget.prototype.dispatchEvent;

const NativeCustomEvent = CustomEvent;

let lastSend = 0;
const paused = new Map<number, (isAllowed: boolean) => void>();

/** False if the send need not wait, and then `resume` is never called. */
export function pauseSend(outgoing: Outgoing, resume: (isAllowed: boolean) => void): boolean {
  const send = ++lastSend;
  const event = new NativeCustomEvent(SEND, { detail: toJson({ ...outgoing, send }), cancelable: true });
  const mustWait = !apply(dispatch, channel, [event]);
  if (mustWait) paused.set(send, resume);
  return mustWait;
}

export function resumeSend(send: number, isAllowed: boolean): void {
  const resume = paused.get(send);
  paused.delete(send);
  resume?.(isAllowed);
}
