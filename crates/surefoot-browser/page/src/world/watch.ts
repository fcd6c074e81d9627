// Notices what changes in the document between snapshots, and what the probe reports about its elements.
import { CLICKABLE, CLOSED_HOST, channel } from '../channel';

const MAX_TOUCHED = 60;
const OPTIONS: MutationObserverInit = { subtree: true, childList: true, attributes: true, characterData: true };

export const listening = new WeakSet<Element>();
/** Hosts of closed shadow roots that only the DevTools protocol can open. */
export const closedHosts: WeakRef<Element>[] = [];

/** What changed since the last walk of the page. */
export interface Changes {
  any: boolean;
  touched: Set<Element>;
  added: WeakSet<Node>;
}

const none = (): Changes => ({ any: false, touched: new Set(), added: new WeakSet() });
let changes: Changes = { ...none(), any: true };
let count = 0;
let isObserving = false;
let mayBeRewritten = true;
const waiters = new Set<() => void>();
const observed = new WeakSet<Node>();
const observer = new MutationObserver(note);
const listeners: [string, (event: Event) => void][] = [];

type RecordListener = (records: MutationRecord[], version: number) => void;
const recordListeners: RecordListener[] = [];

export function onRecords(listener: RecordListener): void {
  recordListeners.push(listener);
}

function note(records: MutationRecord[]): void {
  if (!records.length) return;
  count++;
  for (const listener of recordListeners) listener(records, count);
  changes.any = true;
  const touch = (node: Node | null): void => {
    const element = node instanceof Element ? node : node?.parentElement;
    if (element && changes.touched.size < MAX_TOUCHED) changes.touched.add(element);
  };
  for (const { target, addedNodes } of records) {
    mayBeRewritten ||= target === document;
    touch(target);
    for (const node of addedNodes) {
      changes.added.add(node);
      touch(node);
    }
  }
  for (const wake of waiters) wake();
}

/** Starts at the first call and not at load, so that parsing a large page pays nothing. */
export function observeDocument(): void {
  if (!isObserving) {
    isObserving = true;
    observer.observe(document, OPTIONS);
  }
  version();
  // `document.open()` empties the document and drops listeners; adding one twice does nothing.
  if (mayBeRewritten) for (const [type, listener] of listeners) addEventListener(type, listener, true);
  mayBeRewritten = false;
}

export function observeRoot(root: ShadowRoot): void {
  if (observed.has(root)) return;
  observed.add(root);
  observer.observe(root, OPTIONS);
  // These events do not leave a shadow root.
  for (const [type, listener] of listeners) {
    if (['invalid', 'submit', 'change'].includes(type)) root.addEventListener(type, listener, true);
  }
}

/** Listens on the window ahead of the page, whose scripts have not run yet. */
export function capture(types: string[], listener: (event: Event) => void): void {
  for (const type of types) {
    listeners.push([type, listener]);
    addEventListener(type, listener, true);
  }
}

/** Rises with every change to the document. */
export function version(): number {
  note(observer.takeRecords());
  return count;
}

export function isDirty(): boolean {
  version();
  return changes.any;
}

export function takeChanges(): Changes {
  version();
  const taken = changes;
  changes = none();
  return taken;
}

/** Resolves at the next change, or after `ms`: style and layout can change with no mutation. */
export function nextChange(ms: number): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      waiters.delete(wake);
      clearTimeout(timer);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    waiters.add(wake);
  });
}

channel.addEventListener(CLICKABLE, (event) => {
  const element = (event as SubmitEvent).submitter ?? (event as FocusEvent).relatedTarget;
  if (element instanceof Element) listening.add(element);
});
channel.addEventListener(CLOSED_HOST, (event) => {
  const { submitter } = event as SubmitEvent;
  if (submitter && closedHosts.length < 2000) closedHosts.push(new WeakRef(submitter));
});
