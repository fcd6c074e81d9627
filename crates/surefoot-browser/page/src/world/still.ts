// A page tool that only answers leaves the page as it was, and proving that is much cheaper than walking it.

import { queryAll } from './census';
import { focused } from './dom';
import { type Look, look } from './look';
import type { OwnAction } from './refs';
import { capture, version } from './watch';

let latest: { look: Look; state: unknown[] } | null = null;
let serial = 0;

/** The count of mutations, and whatever else a script can change that a look shows. */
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
export function lookUnlessStill(own: OwnAction, heldSerial: number | null): Look {
  const now = state();
  const isSame = latest?.state.length === now.length && latest.state.every((part, index) => part === now[index]);
  if (latest && isSame && !document.getAnimations().length) {
    return latest.look.serial === heldSerial ? { ...latest.look, lines: [], isHeld: true } : latest.look;
  }
  const seen = look(own);
  // Frames and closed roots become known to a look with no change to the page.
  const canKeep = !seen.hasSuspects && !window.length && !document.getAnimations().length;
  latest = canKeep ? { look: { ...seen, serial: ++serial }, state: now } : null;
  return latest?.look ?? seen;
}

export function forgetLook(): void {
  latest = null;
}

capture(['scroll', 'pointermove', 'pointerdown', 'keydown', 'pageshow'], forgetLook);
