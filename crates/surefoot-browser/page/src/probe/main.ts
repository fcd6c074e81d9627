// The probe runs in the page's own world, before the page, to see what only that world can: whose timers and
// requests are running, and which elements have listeners. It also pauses WebSocket messages and large requests
// for the host. It is trusted with nothing else, since the page can tamper with it.

import { type Activity, ASK, CLICKABLE, CLOSED_HOST, channel, type Signal, TELL } from '../channel';
import type { PageEffect } from '../messages.generated';
import { forgetCalls, stopWaitingFor, unawaitedCalls } from './calls';
import { activity, begin, end, isLoading, noteEffect } from './cause';
import { renewErrorLimit, sendErrors, trackErrors } from './errors';
import { toJson } from './json';
import { resumeSend } from './paused_sends';
import { prompts, turnDownPrompts } from './prompts';
import { trackRequests } from './requests';
import { hasOpenSocket, trackSockets } from './sockets';
import { trackTimers } from './timers';
import { apply, listen, wrap } from './wrap';

const PRESSES = new Set(['click', 'mousedown', 'mouseup', 'pointerdown', 'pointerup', 'dblclick']);
/** A document that nobody waits for, such as an advert's, stops counting as loading by itself. */
const LOAD_GRACE_MS = 3000;

const later = setTimeout.bind(window);
const dispatch = EventTarget.prototype.dispatchEvent;

const NativeCustomEvent = CustomEvent;
const NativeSubmitEvent = SubmitEvent;
const NativeFocusEvent = FocusEvent;
let watchesLayout = false;
let roots = 0;

function announce(type: string, submitter: unknown): void {
  if (submitter instanceof HTMLElement) apply(dispatch, channel, [new NativeSubmitEvent(type, { submitter })]);
  else if (submitter instanceof SVGElement)
    apply(dispatch, channel, [new NativeFocusEvent(type, { relatedTarget: submitter })]);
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

function trackEffects(): void {
  const effects: [object | undefined, string[], PageEffect][] = [
    [Storage.prototype, ['setItem', 'removeItem', 'clear'], 'storage'],
    [IDBObjectStore.prototype, ['add', 'put', 'delete'], 'storage'],
    [window.Clipboard?.prototype, ['write', 'writeText'], 'clipboard'],
    [HTMLMediaElement.prototype, ['play', 'pause'], 'player'],
  ];
  for (const [owner, names, effect] of effects) {
    for (const name of names) {
      wrap(owner, name, (native, self, args) => {
        noteEffect(effect);
        return apply(native, self, args);
      });
    }
  }
}

function tell(): void {
  sendErrors();
  const answer: Activity = {
    ...activity(),
    prompts: [...prompts],
    unawaitedCalls: unawaitedCalls(),
    hasOpenSocket: hasOpenSocket(),
    watchesLayout,
    roots,
  };
  apply(dispatch, channel, [new NativeCustomEvent(TELL, { detail: toJson(answer) })]);
}

listen(channel, ASK, (event) => {
  const [signal, number] = `${(event as CustomEvent<Signal>).detail}`.split(' ');
  if (signal === 'begin') {
    begin();
    forgetCalls();
    renewErrorLimit();
    prompts.clear();
  }
  if (signal === 'end') end();
  if (signal === 'status') tell();
  if (signal === 'ignore') stopWaitingFor(Number(number));
  if (signal === 'resume' || signal === 'drop') resumeSend(Number(number), signal === 'resume');
});
listen(window, 'DOMContentLoaded', () => later(() => isLoading() && end(), LOAD_GRACE_MS));

trackErrors();
trackRequests();
trackSockets();
trackTimers();
trackEffects();
trackElements();
turnDownPrompts();
