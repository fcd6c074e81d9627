// Tells the host of what the page is about to send where the protocol cannot, and waits for its word if it asks.
import { channel, type Outgoing, SEND } from '../channel';
import { apply } from './wrap';

const dispatch = EventTarget.prototype.dispatchEvent;
const { stringify } = JSON;
const NativeCustomEvent = CustomEvent;

let lastGate = 0;
const waiting = new Map<number, (isAllowed: boolean) => void>();

/** False if nothing has to wait, and then `resume` is never called. */
export function waitAtGate(outgoing: Outgoing, resume: (isAllowed: boolean) => void): boolean {
  const gate = ++lastGate;
  const event = new NativeCustomEvent(SEND, { detail: stringify({ ...outgoing, gate }), cancelable: true });
  const mustWait = !apply(dispatch, channel, [event]);
  if (mustWait) waiting.set(gate, resume);
  return mustWait;
}

export function openGate(gate: number, isAllowed: boolean): void {
  const resume = waiting.get(gate);
  waiting.delete(gate);
  resume?.(isAllowed);
}
