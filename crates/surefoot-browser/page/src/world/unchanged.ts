// Tells whether what was read from a part of the page still holds, at a small share of the cost of reading it again.

import { parentOf, shadowOf } from './dom';
import { currentValue } from './field';
import { attachedRoots } from './query_cache';
import { onRecords, version } from './watch';

/** What a style or a script can change about an element with no mutation. */
export type State = boolean | string;

export interface Reading {
  /** The document's version at the time. */
  at: number;
  /** How many shadow roots had been attached. `null` if that is unknown. */
  roots: number | null;
  elements: Element[];
  /** One for each of `elements`. */
  states: State[];
}

const FIELD_TAGS = new Set(['input', 'textarea', 'select']);
const VISIBILITY = { visibilityProperty: true };

/** The version of the last mutation in or under an element. */
const changedAt = new WeakMap<Element, number>();
/** The version at which an element was added or got other attributes, which may restyle all that is under it. */
const alteredAt = new WeakMap<Element, number>();

onRecords((records, now) => {
  for (const { type, target, addedNodes } of records) {
    const element = target instanceof Element ? target : parentOf(target) || (target as ShadowRoot).host;
    // A host's children are drawn in its slots.
    if (element && (type === 'attributes' || shadowOf(element))) alteredAt.set(element, now);
    for (const node of addedNodes) if (node instanceof Element) alteredAt.set(node, now);
    for (let each: Element | null = element; each && changedAt.get(each) !== now; each = parentOf(each))
      changedAt.set(each, now);
  }
});

function stateOf(element: Element): State {
  const isShown = element.checkVisibility(VISIBILITY);
  if (!FIELD_TAGS.has(element.localName)) return isShown;
  const { checked, indeterminate } = element as HTMLInputElement;
  return `${isShown} ${checked} ${indeterminate} ${element.matches(':user-invalid')} ${currentValue(element)}`;
}

/** For one pass over the page, during which that does not change. */
export class Readings {
  private readonly now = version();
  private readonly roots = attachedRoots();
  private readonly elements: Element[] = [];
  private readonly states: State[] = [];
  private readonly alteredAround = new Map<Element | null, number>([[null, 0]]);

  /** Where a reading begins. */
  get position(): number {
    return this.elements.length;
  }

  note(element: Element): void {
    this.elements.push(element);
    this.states.push(stateOf(element));
  }

  /** Of the elements that were noted from `position` on. */
  since(position: number): Reading {
    return {
      at: this.now,
      roots: this.roots,
      elements: this.elements.slice(position),
      states: this.states.slice(position),
    };
  }

  /** Makes an earlier reading a part of those that are under way. */
  include({ elements, states }: Reading): void {
    for (const element of elements) this.elements.push(element);
    for (const state of states) this.states.push(state);
  }

  stillHolds({ at, roots, elements, states }: Reading, root: Element, parent: Element | null): boolean {
    if (roots === null || roots !== this.roots) return false;
    const last = Math.max(changedAt.get(root) ?? 0, alteredAt.get(root) ?? 0, this.lastAltered(parent));
    return last <= at && elements.every((element, index) => stateOf(element) === states[index]);
  }

  private lastAltered(element: Element | null): number {
    let last = this.alteredAround.get(element);
    if (last === undefined && element) {
      last = Math.max(alteredAt.get(element) ?? 0, this.lastAltered(parentOf(element)));
      this.alteredAround.set(element, last);
    }
    return last ?? 0;
  }
}
