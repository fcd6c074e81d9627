// Queries of the whole document. On a long page their answers are kept until a change could alter them, so that an
// action pays for what changed and not for the page.

import { adoptedRoots, roots } from './dom';
import { askProbe } from './probe_link';
import { observeRoot, onRecords, version } from './watch';

/** A page with more elements than this is long. */
const SMALL_PAGE = 3000;
/** After more changes than this, asking again is cheaper than going through them. */
const MAX_CHANGES = 200;

const known = new Map<string, Element[]>();
let shadows: { roots: ShadowRoot[]; attached: number } | null = null;
const added: Element[] = [];
const altered: Element[] = [];

export function isLongPage(): boolean {
  return !!document.getElementsByTagName('*')[SMALL_PAGE];
}

onRecords((records) => {
  for (const { type, target, addedNodes } of records) {
    if (!known.size && !shadows) return;
    if (added.length + altered.length + addedNodes.length > MAX_CHANGES) {
      known.clear();
      shadows = null;
      added.length = 0;
      altered.length = 0;
    } else if (type === 'attributes') {
      altered.push(target as Element);
    } else {
      for (const node of addedNodes) if (node instanceof Element) added.push(node);
    }
  }
});

/** Drops the answers that the changes so far may have altered. False if nothing can be kept for this page. */
function dropOutdated(): boolean {
  if (!isLongPage() || document.readyState === 'loading') return false;
  version();
  const parts = added.splice(0);
  const elements = altered.splice(0);
  for (const [selector, matches] of known) {
    const hasNew =
      parts.some((part) => part.matches(selector) || part.querySelector(selector)) ||
      elements.some((element) => element.matches(selector) && !matches.includes(element));
    if (hasNew) known.delete(selector);
  }
  if (shadows && parts.some((part) => !roots(part).next().done)) shadows = null;
  return true;
}

/** `selector` may test only an element's own tag and attributes. */
export function inDocument(selector: string): Element[] {
  if (!dropOutdated()) return [...document.querySelectorAll(selector)];
  const matches = known.get(selector)?.filter((each) => each.getRootNode() === document && each.matches(selector));
  known.set(selector, matches ?? [...document.querySelectorAll(selector)]);
  return known.get(selector) ?? [];
}

/** Attaching a root is no mutation, so the probe counts those. `null` if it does not answer. */
export function attachedRoots(): number | null {
  const counted = askProbe().roots;
  return counted === null ? null : counted + adoptedRoots();
}

export function shadowRoots(): ShadowRoot[] {
  const attached = dropOutdated() ? attachedRoots() : null;
  if (attached === null) return [...roots(document)];
  if (shadows?.attached !== attached) {
    shadows = { roots: [...roots(document)], attached };
    for (const root of shadows.roots) observeRoot(root);
  }
  return shadows.roots.filter((root) => root.isConnected);
}

const inShadows = (selector: string): Element[] =>
  shadowRoots().flatMap((root) => [...root.querySelectorAll(selector)]);

/** In the document, then in every shadow root. */
export function queryAll(selector: string): Element[] {
  return [...document.querySelectorAll(selector), ...inShadows(selector)];
}

/** As `queryAll`, for a selector that `inDocument` takes. */
export function everywhere(selector: string): Element[] {
  return [...inDocument(selector), ...inShadows(selector)];
}
