// The last check, made as the input arrives: the page may have shifted since the aim was taken. A press that
// would land elsewhere is stopped before the page's listeners see it.
import { contains, elementAt, focused } from './dom';
import { capture } from './watch';

/** `hit`: the input reached its target. `missed`: it was stopped. `unseen`: nothing arrived. */
export type Delivery = 'unseen' | 'hit' | 'missed';

interface Guard {
  input: 'pointer' | 'keys';
  accepts: (receiver: Element | null) => boolean;
  delivery: Delivery;
  hasMoved: boolean;
  expires: number;
}

/** A person may be using the same window, so a guard that the host forgot lapses. */
const LAPSE_MS = 5000;

let guard: Guard | null = null;

export function arm(input: Guard['input'], accepts: Guard['accepts']): void {
  guard = { input, accepts, delivery: 'unseen', hasMoved: false, expires: performance.now() + LAPSE_MS };
}

export function armKeys(target: Element): void {
  arm('keys', (receiver) => contains(target, receiver));
}

export function delivery(): Delivery {
  return guard?.delivery ?? 'unseen';
}

/** Whether the pointer has come over this document, which shows that the browser routes input here. */
export function hasPointer(): boolean {
  return guard?.hasMoved ?? false;
}

export function disarm(): void {
  guard = null;
}

function check(event: Event, input: Guard['input'], receiver: () => Element | null): void {
  if (!event.isTrusted || guard?.input !== input || performance.now() > guard.expires) return;
  if (guard.delivery === 'unseen') guard.delivery = guard.accepts(receiver()) ? 'hit' : 'missed';
  if (guard.delivery === 'missed') {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

capture(['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick', 'contextmenu'], (event) =>
  check(event, 'pointer', () => elementAt((event as MouseEvent).clientX, (event as MouseEvent).clientY)),
);
capture(['keydown', 'keypress', 'keyup', 'beforeinput'], (event) => check(event, 'keys', focused));
capture(['pointermove'], (event) => {
  if (guard && event.isTrusted) guard.hasMoved = true;
});
