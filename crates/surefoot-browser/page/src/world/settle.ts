// Waits for the work that an action started in this document, and for nothing else.
import { type Activity, channel, PROGRESS } from '../channel';
import { askProbe, signal } from './probe_link';
import { capture, version } from './watch';

/** Longer animations are decoration. */
const MAX_ANIMATION_MS = 1000;
/** A frame that is off screen may never be drawn. */
const FRAME_MS = 100;
/** A document that has just shown an animation is being drawn, so its frame comes even on a busy machine. */
const FRAME_AFTER_ANIMATION_MS = 1000;
const PIPELINE_FRAMES = 5;
const DRAWING_MS = 3000;
const QUICK_LOAD_MS = 500;
const SHOWS_OR_HIDES =
  /^(opacity|visibility|display|transform|translate|scale|top|left|right|bottom|(max)?(height|width))/i;
const CONTENT = 'a[href], button, input, textarea, select, h1, p, img, canvas, video, iframe, embed, object';

let earlierAnimations = new WeakSet<Animation>();
let drawnVersion = -1;
let needsFrame = false;

export function beginWatching(): void {
  signal('begin');
  earlierAnimations = new WeakSet(document.getAnimations());
  drawnVersion = version();
  needsFrame = false;
}

/** Scroll events, and what listens to them, wait for the next frame. */
export function expectFrame(): void {
  needsFrame = true;
}

const tasks = new MessageChannel();
const taskWaiters: (() => void)[] = [];
tasks.port1.onmessage = () => taskWaiters.shift()?.();

/** Lets the tasks that are already queued run. Unlike a timer, it is never clamped. */
export function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    taskWaiters.push(resolve);
    tasks.port2.postMessage(null);
  });
}

export async function nextFrame(timeoutMs = FRAME_MS): Promise<void> {
  await new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, timeoutMs);
  });
  await nextTask();
}

/** Another process's frame draws only once it is in view, and its picture reaches the screen a few frames after that. */
export function isDrawn(): Promise<boolean> {
  return new Promise((resolve) => {
    const count = (left: number): unknown => (left ? requestAnimationFrame(() => count(left - 1)) : resolve(true));
    count(PIPELINE_FRAMES);
    setTimeout(() => resolve(false), DRAWING_MS);
  });
}

/** Resolves true once the page's own load handlers have run, or false if that takes long. */
export function loadsSoon(): Promise<boolean> {
  if (document.readyState === 'complete') return Promise.resolve(true);
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(false), QUICK_LOAD_MS);
    const loaded = (): void => {
      clearTimeout(timer);
      nextTask().then(() => resolve(true));
    };
    addEventListener('load', loaded, { once: true });
  });
}

/** Whether this looks like an application that its scripts have yet to draw. */
export function isStarting(): boolean {
  const { body } = document;
  return !!body && !body.querySelector(CONTENT) && !!document.querySelector('script[src]') && !body.innerText.trim();
}

/** Whether the page has drawn its frame, and nothing in it. */
export function lacksContent(): boolean {
  const main = document.querySelector<HTMLElement>('main, [role=main]') ?? document.body;
  return !!main && !main.querySelector(CONTENT) && !main.innerText.trim();
}

/** Those that the action began, and that show, hide or move some content. */
function ownAnimations(): Animation[] {
  return document.getAnimations().filter((animation) => {
    const effect = animation.effect as KeyframeEffect | null;
    if (earlierAnimations.has(animation) || animation.playState !== 'running' || !effect?.target) return false;
    if (!(Number(effect.getComputedTiming().endTime) <= MAX_ANIMATION_MS)) return false;
    if (effect.pseudoElement || !effect.target.textContent.trim()) return false;
    return effect.getKeyframes().some((frame) => Object.keys(frame).some((property) => SHOWS_OR_HIDES.test(property)));
  });
}

function progress(ms: number, animations: Animation[]): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      channel.removeEventListener(PROGRESS, done);
      resolve();
    };
    const timer = setTimeout(done, ms);
    channel.addEventListener(PROGRESS, done);
    if (animations.length) Promise.allSettled(animations.map((animation) => animation.finished)).then(done);
  });
}

/** Resolves when the action's work has ended, or after `ms` with what has not. */
export async function settle(ms: number, isLoad: boolean): Promise<Activity> {
  const deadline = performance.now() + ms;
  let { steps } = askProbe();
  let framesLeft = isLoad ? 1 : 3;
  let hasAnimated = false;
  for (;;) {
    await nextTask();
    const activity = askProbe();
    const animations = isLoad ? [] : ownAnimations();
    const left = deadline - performance.now();
    if (left <= 0) return activity;
    if (activity.pending.length || animations.length) {
      await progress(left, animations);
      // The browser tells of a rejection in a task that it queues only after this code has gone on.
      await nextTask();
      // Events that end an animation are sent with the next frame.
      hasAnimated ||= animations.length > 0;
    } else if (activity.steps === steps) {
      const observersMayRun = activity.watchesLayout && drawnVersion !== version() && framesLeft-- > 0;
      if (!needsFrame && !hasAnimated && !observersMayRun) return activity;
      needsFrame = false;
      drawnVersion = version();
      await nextFrame(hasAnimated && window === top ? FRAME_AFTER_ANIMATION_MS : FRAME_MS);
      hasAnimated = false;
      // Intersection observers are told in a task after the frame.
      await nextTask();
    }
    steps = activity.steps;
  }
}

// These are followed by events that are queued for later.
capture(['toggle', 'hashchange', 'popstate', 'close'], expectFrame);
