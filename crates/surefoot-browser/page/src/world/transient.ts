// What the page drew during an action: messages that came and went, and what it showed as it was left.

import type { Shown } from '../messages.generated';
import { contains, isRendered, SILENT } from './dom';
import { tellHost } from './host';
import { inDocument } from './query_cache';
import { collapse } from './text';

export const LIVE = '[role=alert], [role=status], [aria-live=polite], [aria-live=assertive], output';
const BUSY = '[aria-busy=true], [role=progressbar]:not([aria-valuenow]), [class*=spinner i], [data-testid*=spinner i]';
/** With text in it, such an element is the frame of the application. */
const PLACEHOLDER = '[class*=skeleton i], [data-testid*=skeleton i]';
const MAX_MESSAGES = 20;
const MAX_MESSAGE = 300;
const MAX_ELEMENTS = 60;
/** A script that has just arrived may take this long to draw its part. */
const SCRIPT_START_MS = 1000;

let isWatching = false;
let isLeaving = false;
let messages = new Set<string>();
let elements = new Set<Element>();

const observer = new MutationObserver(note);

function note(records: MutationRecord[]): void {
  for (const { target, addedNodes } of records.slice(0, 50)) {
    for (const node of addedNodes.length ? [...addedNodes].slice(0, 5) : [target]) {
      const element = node instanceof Element ? node : node.parentElement;
      const region = element?.closest(LIVE);
      const message = region && collapse(region.textContent);
      if (message && message.length < MAX_MESSAGE && messages.size < MAX_MESSAGES) messages.add(message);
      const isNew = addedNodes.length > 0 || node instanceof Text;
      if (element && isNew && elements.size < MAX_ELEMENTS) elements.add(element);
    }
  }
}

/** What was noted stays known until this is called again. */
export function watchDrawing(): void {
  messages = new Set();
  elements = new Set();
  isWatching = true;
  isLeaving = false;
  observer.observe(document, { subtree: true, childList: true, characterData: true });
  navigation.addEventListener('navigate', tellOfLeaving);
}

export function stopWatchingDrawing(): void {
  isWatching = false;
  observer.disconnect();
}

/** Whether the last action wrote anything in this element. */
export function wasDrawnIn(element: Element): boolean {
  return [...elements].some((drawn) => contains(element, drawn));
}

/** Messages that were announced and have gone again. */
export function flashes(): string[] {
  const stillSaid = messages.size
    ? collapse(
        inDocument(LIVE)
          .map((each) => each.textContent)
          .join(' '),
      )
    : '';
  return [...messages].filter((message) => !stillSaid.includes(message)).slice(-3);
}

/** Whether a sign of work in progress came with the action, and is still there. */
export function looksBusy(): boolean {
  const signs = [...elements].flatMap((each) => (each.matches(BUSY) ? each : (each.querySelector(BUSY) ?? [])));
  return signs.some(
    (sign) => sign.isConnected && sign.checkVisibility({ visibilityProperty: true, opacityProperty: true }),
  );
}

/** Whether the page has yet to draw itself, or says that it is at work. */
export function looksUnfinished(): boolean {
  const isShown = (each: Element): boolean => each.checkVisibility({ visibilityProperty: true, opacityProperty: true });
  const scripts = performance.getEntriesByType('resource') as PerformanceResourceTiming[];
  const isFreshScript = (each: PerformanceResourceTiming): boolean =>
    each.initiatorType === 'script' && each.responseEnd > performance.now() - SCRIPT_START_MS;
  const isBlank = (): boolean =>
    document.scripts.length > 0 &&
    !document.body?.innerText.trim() &&
    !inDocument('input, button, iframe, canvas').some(isShown);
  return (
    document.readyState !== 'complete' ||
    scripts.some(isFreshScript) ||
    inDocument(BUSY).some(isShown) ||
    inDocument(PLACEHOLDER).some(
      (each) =>
        !each.textContent.trim() && each.clientHeight > 0 && !each.parentElement?.closest(PLACEHOLDER) && isShown(each),
    ) ||
    isBlank()
  );
}

function tellOfLeaving(event: NavigateEvent): void {
  if (!isWatching || event.destination.sameDocument) return;
  if (event.downloadRequest !== null) {
    tellHost({ kind: 'download' });
    return;
  }
  isLeaving = true;
  const shown = drawnTexts();
  if (shown.length) tellHost({ kind: 'leaving', shown });
}

/** Whether the action has begun to leave this document since the last call. The document may yet stay. */
export function takeLeaving(): boolean {
  const was = isLeaving;
  isLeaving = false;
  return was;
}

/** The messages of the last action, and the short texts that it drew. */
export function drawnTexts(): Shown[] {
  note(observer.takeRecords());
  const texts = [...elements]
    .filter(
      (each) => each.childElementCount < 20 && !SILENT.has(each.localName) && !each.closest(LIVE) && isRendered(each),
    )
    .map((each) => collapse(each.textContent))
    .filter((text) => text && text.length < MAX_MESSAGE);
  return [
    ...[...messages].map((text) => ({ text, isAnnounced: true })),
    ...texts.map((text) => ({ text, isAnnounced: false })),
  ];
}
