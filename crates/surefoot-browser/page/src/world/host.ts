// What this document tells the host unasked.

import { channel, type Outgoing, SEND } from '../channel';
import type { ScriptEvent } from '../messages.generated';
import { signal } from './probe_link';

/** The host adds it before its first call to this document. */
declare const surefootTell: ((json: string) => void) | undefined;

/** If the host has gone, a large body is sent after this all the same. */
const LARGE_BODY_MS = 10_000;
const MAX_EVENT = 400_000;

let holdsSockets = false;

export function tellHost(event: ScriptEvent): boolean {
  if (typeof surefootTell === 'undefined') return false;
  surefootTell(JSON.stringify(event));
  return true;
}

export function holdSockets(isOn: boolean): void {
  holdsSockets = isOn;
}

export function resumeSend(send: number, isAllowed: boolean): void {
  signal(`${isAllowed ? 'resume' : 'drop'} ${send}`);
}

// The page can send this event too, so only the two kinds that the probe sends are passed on.
channel.addEventListener(SEND, (event) => {
  const { detail } = event as CustomEvent;
  if (typeof detail !== 'string' || detail.length > MAX_EVENT) return;
  const outgoing: Outgoing & { send: number } = JSON.parse(detail);
  if (outgoing.kind === 'largeBody' && tellHost(outgoing)) {
    event.preventDefault();
    setTimeout(() => resumeSend(outgoing.send, true), LARGE_BODY_MS);
  } else if (outgoing.kind === 'socketMessage' && holdsSockets) {
    if (tellHost(outgoing)) event.preventDefault();
  } else if (outgoing.kind === 'socketMessage' && outgoing.isCaused) {
    tellHost({ ...outgoing, send: null });
  }
});
