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
  expires: number;
}

/** A person may be using the same window, so a check that the host forgot expires. */
const EXPIRY_MS = 5000;

let armed: InputCheck | null = null;
let lastAimed: Event | null = null;

export function arm(input: InputCheck['input'], accepts: InputCheck['accepts']): void {
  armed = { input, accepts, delivery: 'unseen', hasMoved: false, expires: performance.now() + EXPIRY_MS };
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

function check(event: Event, input: InputCheck['input'], receiver: () => Element | null): void {
  if (!event.isTrusted || armed?.input !== input || performance.now() > armed.expires) return;
  if (armed.delivery === 'unseen') {
    armed.delivery = armed.accepts(receiver()) ? 'hit' : 'missed';
    lastAimed = event;
  }
  if (armed.delivery === 'missed') {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

capture(['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick', 'contextmenu'], (event) =>
  check(event, 'pointer', () => elementAt((event as MouseEvent).clientX, (event as MouseEvent).clientY)),
);
capture(['keydown', 'keypress', 'keyup', 'beforeinput'], (event) => check(event, 'keys', focused));
capture(['pointermove'], (event) => {
  if (armed && event.isTrusted) armed.hasMoved = true;
});
