// Our world's end of the channel to the probe. The page can tamper with the probe, so no answer is taken on trust.
import { type Activity, ASK, channel, type Signal, TELL } from '../channel';
import type { BrowserPrompt, PageEffect, PageWork } from '../messages.generated';

const MAX_ITEMS = 20;
const MAX_TEXT = 200;
const IDLE: Activity = {
  pending: [],
  steps: 0,
  watchesLayout: false,
  upcoming: [],
  effects: [],
  prompts: [],
  unawaitedCalls: [],
  isReadingStream: false,
  hasOpenSocket: false,
  longTimer: null,
  roots: null,
};
/** A record, so that the compiler says when one is missing. */
const NAMED_WORK: Record<Extract<PageWork, string>, true> = {
  timer: true,
  animationFrame: true,
  responseBody: true,
  file: true,
  crypto: true,
  database: true,
  viewTransition: true,
  historyMove: true,
  backgroundSync: true,
  workerAnswer: true,
  heldSocketMessage: true,
  socketAnswer: true,
  socketContent: true,
  shownAsBusy: true,
};
const PROBE_EFFECTS: unknown[] = ['storage', 'clipboard', 'player'] satisfies PageEffect[];

const PROMPTS: unknown[] = ['externalApp', 'print', 'credential', 'picker'] satisfies BrowserPrompt[];
let answer: unknown;

channel.addEventListener(TELL, (event) => {
  answer = (event as CustomEvent).detail;
});

export function signal(message: Signal): void {
  channel.dispatchEvent(new CustomEvent(ASK, { detail: message }));
}

export function askProbe(): Activity {
  answer = undefined;
  signal('status');
  if (typeof answer !== 'string') return IDLE;
  try {
    const given: Record<keyof Activity, unknown> = JSON.parse(answer);
    return {
      pending: items(given.pending).flatMap(asWork),
      upcoming: items(given.upcoming).flatMap(asWork),
      effects: items(given.effects).filter((effect): effect is PageEffect => PROBE_EFFECTS.includes(effect)),
      prompts: items(given.prompts).filter((prompt): prompt is BrowserPrompt => PROMPTS.includes(prompt)),
      unawaitedCalls: items(given.unawaitedCalls).map(Number).filter(Number.isSafeInteger).map(Math.abs),
      isReadingStream: !!given.isReadingStream,
      hasOpenSocket: !!given.hasOpenSocket,
      steps: Number(given.steps) || 0,
      watchesLayout: !!given.watchesLayout,
      longTimer: Number(given.longTimer) || null,
      roots: Number(given.roots) || 0,
    };
  } catch {
    return IDLE;
  }
}

function items(list: unknown): unknown[] {
  return Array.isArray(list) ? list.slice(0, MAX_ITEMS) : [];
}

/** Empty for anything that the host could not read. */
function asWork(given: unknown): PageWork[] {
  if (typeof given === 'string') return Object.hasOwn(NAMED_WORK, given) ? [given as PageWork] : [];
  const { request, forwardAfter } = Object(given);
  if (typeof request === 'string') return [{ request: request.slice(0, MAX_TEXT) }];
  return Number.isFinite(forwardAfter) ? [{ forwardAfter }] : [];
}
