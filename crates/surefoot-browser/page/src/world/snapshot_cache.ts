// A page tool that only answers leaves the page as it was, and proving that is much cheaper than walking it.

import type { DocumentSnapshot } from '../messages.generated';
import { focused } from './dom';
import { queryAll } from './query_cache';
import type { OwnAction } from './refs';
import { snapshot } from './snapshot';
import { capture, version } from './watch';

let latest: { snapshot: DocumentSnapshot; state: unknown[] } | null = null;
let serial = 0;

/** The count of mutations, and whatever else a script can change that a snapshot shows. */
function state(): unknown[] {
  const controls = queryAll('input, textarea, option, :popover-open, :target, :not(:defined)') as HTMLInputElement[];
  const root = document.scrollingElement;
  return [
    ...[version(), location.href, focused(), innerWidth, innerHeight, scrollX, scrollY, root?.scrollHeight],
    ...[document.readyState, document.styleSheets.length, document.adoptedStyleSheets.length],
    ...controls.flatMap((each) => [each, each.value, each.checked, each.indeterminate, each.matches(':checked')]),
  ];
}

/** For work that sent no input. Input also changes what is hovered and active, which nothing announces. */
export function cachedOrNewSnapshot(own: OwnAction, cachedSerial: number | null): DocumentSnapshot {
  const now = state();
  const isSame = latest?.state.length === now.length && latest.state.every((part, index) => part === now[index]);
  if (latest && isSame && !document.getAnimations().length) {
    return latest.snapshot.serial === cachedSerial
      ? { ...latest.snapshot, lines: [], isCached: true }
      : latest.snapshot;
  }
  const seen = snapshot(own);
  // Frames and closed roots become known to a snapshot with no change to the page.
  const canKeep = !seen.mayHaveClosedRoots && !window.length && !document.getAnimations().length;
  latest = canKeep ? { snapshot: { ...seen, serial: ++serial }, state: now } : null;
  return latest?.snapshot ?? seen;
}

export function forgetCachedSnapshot(): void {
  latest = null;
}

capture(['scroll', 'pointermove', 'pointerdown', 'keydown', 'pageshow'], forgetCachedSnapshot);
