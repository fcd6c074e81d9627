// The last check, made as the input arrives: the page may have shifted since the aim was taken. A press that
// would land elsewhere is stopped before the page's listeners see it.
import type { InputDelivery } from '../messages.generated';
import { contains, elementAt, focused } from './dom';
import { capture } from './watch';

interface InputCheck {
  input: 'pointer' | 'keys';
  accepts: (receiver: Element | null) => boolean;
  delivery: InputDelivery;
  hasMoved: boolean;
  armedAt: number;
}

/** A person may be using the same window, so a check that the host forgot expires. */
const EXPIRY_MS = 5000;
/** Input that was made this long before a check was armed is not that action's. */
const LEFTOVER_MS = 100;

let armed: InputCheck | null = null;
let lastAimed: Event | null = null;

export function arm(input: InputCheck['input'], accepts: InputCheck['accepts']): void {
  armed = { input, accepts, delivery: 'unseen', hasMoved: false, armedAt: performance.now() };
}

export function armKeys(target: Element): void {
  arm('keys', (receiver) => contains(target, receiver));
}

export function delivery(): InputDelivery {
  return armed?.delivery ?? 'unseen';
}

/** Whether the pointer has come over this document, which shows that the browser routes input here. */
export function hasPointer(): boolean {
  return armed?.hasMoved ?? false;
}

/** Whether this event began the input that the host had announced, and so is not a person's. */
export const wasAimed = (event: Event): boolean => event === lastAimed;

export function disarm(): void {
  armed = null;
}

function stop(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function check(event: Event, input: InputCheck['input'], receiver: () => Element | null): void {
  if (!event.isTrusted) return;
  const current = armed?.input === input && performance.now() < armed.armedAt + EXPIRY_MS ? armed : null;
  // After a crash, Chromium can keep a press in its queue, and deliver it with the next input, even to a later document.
  const isLeftover = event.timeStamp <= 0 || (!!current && event.timeStamp < current.armedAt - LEFTOVER_MS);
  if (current?.delivery === 'unseen' && !isLeftover) {
    current.delivery = current.accepts(receiver()) ? 'hit' : 'missed';
    lastAimed = event;
  }
  if (isLeftover || current?.delivery === 'missed') stop(event);
}

capture(['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick', 'contextmenu'], (event) =>
  check(event, 'pointer', () => elementAt((event as MouseEvent).clientX, (event as MouseEvent).clientY)),
);
capture(['keydown', 'keypress', 'keyup', 'beforeinput'], (event) => check(event, 'keys', focused));
capture(['pointermove'], (event) => {
  if (armed && event.isTrusted) armed.hasMoved = true;
});
