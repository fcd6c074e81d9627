// What this document tells the host unasked.
import { channel, type Outgoing, SEND } from '../channel';
import { signal } from './settle';

/** Mirrors `ScriptEvent` in surefoot-browser. */
export type ScriptEvent =
  { kind: 'leaving'; shown: Shown[] } | { kind: 'download' } | (Outgoing & { gate: number | undefined });

/** Mirrors `Shown` in surefoot-browser. */
export interface Shown {
  text: string;
  isAnnounced: boolean;
}

/** The host adds it once it has looked at this document. */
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

export function openGate(gate: number, isAllowed: boolean): void {
  signal(`${isAllowed ? 'open' : 'drop'} ${gate}`);
}

// The page can send this event too, so only the two kinds that the probe sends are passed on.
channel.addEventListener(SEND, (event) => {
  const { detail } = event as CustomEvent;
  if (typeof detail !== 'string' || detail.length > MAX_EVENT) return;
  const outgoing: Outgoing & { gate: number } = JSON.parse(detail);
  const isLarge = outgoing.kind === 'largeBody';
  if (!isLarge && (outgoing.kind !== 'socketMessage' || !(outgoing.isCaused || holdsSockets))) return;
  const mustWait = isLarge || holdsSockets;
  if (!tellHost({ ...outgoing, gate: mustWait ? outgoing.gate : undefined }) || !mustWait) return;
  event.preventDefault();
  if (isLarge) setTimeout(() => openGate(outgoing.gate, true), LARGE_BODY_MS);
});
