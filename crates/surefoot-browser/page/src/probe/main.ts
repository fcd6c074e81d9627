// The probe runs in the page's own world, before the page, to see what only that world can: whose timers and
// requests are running, and which elements have listeners. It changes no behaviour and is trusted with nothing
// else, since the page can tamper with it.
import { type Activity, ASK, CLICKABLE, CLOSED_HOST, channel, type Signal, TELL } from '../channel';
import { activity, begin, end, isLoading } from './cause';
import { trackRequests } from './requests';
import { trackTimers } from './timers';
import { apply, listen, wrap } from './wrap';

const PRESSES = new Set(['click', 'mousedown', 'mouseup', 'pointerdown', 'pointerup', 'dblclick']);
/** A document that nobody waits for, such as an advert's, stops counting as loading by itself. */
const LOAD_AFTERMATH_MS = 3000;

const later = setTimeout.bind(window);
const dispatch = EventTarget.prototype.dispatchEvent;
const { stringify } = JSON;
const [NativeCustomEvent, NativeSubmitEvent] = [CustomEvent, SubmitEvent];
let watchesLayout = false;
let roots = 0;

function announce(type: string, submitter: unknown): void {
  if (submitter instanceof HTMLElement) apply(dispatch, channel, [new NativeSubmitEvent(type, { submitter })]);
}

function trackElements(): void {
  wrap(EventTarget.prototype, 'addEventListener', (native, self, args) => {
    // Frameworks listen in the capture phase on their root, which is no control.
    if (PRESSES.has(args[0]) && args[2] !== true) announce(CLICKABLE, self);
    return apply(native, self, args);
  });
  const onclick = Object.getOwnPropertyDescriptor(HTMLElement.prototype, 'onclick');
  if (onclick?.set) {
    const set = new Proxy(onclick.set, {
      apply(native, self, args): unknown {
        if (args[0]) announce(CLICKABLE, self);
        return apply(native, self, args);
      },
    });
    Object.defineProperty(HTMLElement.prototype, 'onclick', { ...onclick, set });
  }
  wrap(Element.prototype, 'attachShadow', (native, self, args) => {
    const root = apply(native, self, args) as ShadowRoot;
    roots++;
    if (root.mode === 'closed') announce(CLOSED_HOST, self);
    return root;
  });
  for (const Observer of [IntersectionObserver, ResizeObserver]) {
    wrap(Observer.prototype, 'observe', (native, self, args) => {
      watchesLayout = true;
      return apply(native, self, args);
    });
  }
}

listen(channel, ASK, (event) => {
  const signal = (event as CustomEvent<Signal>).detail;
  if (signal === 'begin') begin();
  if (signal === 'end') end();
  if (signal !== 'status') return;
  const answer: Activity = { ...activity(), watchesLayout, roots };
  apply(dispatch, channel, [new NativeCustomEvent(TELL, { detail: stringify(answer) })]);
});
listen(window, 'DOMContentLoaded', () => later(() => isLoading() && end(), LOAD_AFTERMATH_MS));

trackRequests();
trackTimers();
trackElements();
