// Refs: each names one element as the agent saw it, and is never given to another.
//
// A ref is bound to a role, a name and a record. When one of them changes, the element gets a new ref and the old
// one goes stale, unless the agent's own action changed it. When the page redraws an element, its ref moves to the new
// one, provided that no other is equal to it.

import type { RefDescription } from '../messages.generated';
import { contains } from './dom';
import { currentValue, isPassword } from './field';
import { type Identity, IdentityReader } from './identity';
import { isNumbered, isUnchangedOutside } from './record';
import { summary } from './record_words';
import { maskTimes } from './relative_time';
import { currentRoute } from './route';
import { driftingWords, isSame, letters, type Surroundings, tookOtherData } from './same_control';

interface Binding {
  id: number;
  node: WeakRef<Node>;
  /** `null` for text and other lines that are never acted on. */
  identity: Identity | null;
  /** Its node now shows something else. */
  isDisplaced: boolean;
  /** Positions of words in the record that were seen to drift, such as a live price. */
  drifting: Set<number>;
}

/** An element that a walk wants a ref for. */
export interface RefRequest {
  element: Element;
  role: string;
  name: string;
  /** It can be acted on, so its name and record are part of what it is. */
  isActionable: boolean;
  receive: (id: number) => void;
}

/** The agent's own action, whose effects are no change. */
export interface OwnAction {
  target: Element | null;
  isEdit: boolean;
}

const MAX_BINDINGS = 40_000;
const MAX_LABELS_COMPARED = 5000;
const MAX_PAIRS_COMPARED = 10_000;

let lastId = 0;
let typed = '';
let cleanUpAt = MAX_BINDINGS;
let byNode = new WeakMap<Node, Binding>();
const byId = new Map<number, Binding>();
const byKey = new Map<string, Set<Binding>>();

export function forgetRefs(): void {
  lastId = 0;
  byNode = new WeakMap();
  byId.clear();
  byKey.clear();
}

const keyOf = ({ role, name, record }: Identity): string => `${role}\n${maskTimes(name)}\n${record?.lead ?? ''}`;
const isLive = (binding: Binding): boolean => !binding.isDisplaced && !!binding.node.deref()?.isConnected;

function identify(binding: Binding, identity: Identity | null): void {
  const before = binding.identity;
  if (
    before &&
    before.role === identity?.role &&
    before.name === identity.name &&
    before.record?.lead === identity.record?.lead
  ) {
    // The key is the same, so the index needs no change.
    binding.identity = identity;
    return;
  }
  if (binding.identity) {
    const key = keyOf(binding.identity);
    if (byKey.get(key)?.delete(binding) && !byKey.get(key)?.size) byKey.delete(key);
  }
  binding.identity = identity;
  if (identity) byKey.set(keyOf(identity), (byKey.get(keyOf(identity)) ?? new Set()).add(binding));
}

function createBinding(node: Node, identity: Identity | null): Binding {
  if (byId.size >= cleanUpAt) dropDeadBindings();
  const binding = {
    id: ++lastId,
    node: new WeakRef(node),
    identity: null,
    isDisplaced: false,
    drifting: new Set<number>(),
  };
  identify(binding, identity);
  byId.set(binding.id, binding);
  byNode.set(node, binding);
  return binding;
}

function dropDeadBindings(): void {
  for (const binding of byId.values()) {
    if (isLive(binding)) continue;
    identify(binding, null);
    byId.delete(binding.id);
  }
  cleanUpAt = byId.size + MAX_BINDINGS;
}

export function idOf(node: Node): number {
  return (byNode.get(node) ?? createBinding(node, null)).id;
}

/** The ref of an element that was found unchanged at `now`. A countdown in it is measured from then. */
export function confirmRef(element: Element, now: number): number {
  const identity = byNode.get(element)?.identity;
  if (identity) identity.seenAt = now;
  return idOf(element);
}

/** Whether the words of its row or card tell it from the controls like it. */
function isNamedByWords(binding: Binding): boolean {
  const { identity } = binding;
  if (!identity?.record) return false;
  const { record, row } = identity;
  const outer = row?.element.deref();
  const inner = record.element.deref() ?? null;
  // A record that contains many rows names none of them.
  if (!record.isRepeated || (outer && !contains(outer, inner)) || isNumbered(record)) return false;
  const words = `${record.text}${record.links}`;
  for (const peer of byKey.get(keyOf(identity)) ?? []) {
    const other = peer.identity?.record;
    if (peer !== binding && !peer.isDisplaced && `${other?.text}${other?.links}` === words) return false;
  }
  return true;
}

/** Whether `now` is what the binding stands for. */
function matches(binding: Binding, now: Identity): boolean {
  const surroundings: Surroundings = {
    drifting: binding.drifting,
    isNamedByWords: () => isNamedByWords(binding),
    isUnchangedOutside,
    typed,
  };
  return !!binding.identity && isSame(binding.identity, now, surroundings);
}

/** Whether no other control shares its role, name and the record's first words. */
function isDistinct(binding: Binding): boolean {
  const peers = binding.identity && byKey.get(keyOf(binding.identity));
  for (const peer of peers ?? []) if (peer !== binding && isLive(peer)) return false;
  return true;
}

/** Whether the agent's action changed this control, as against moving other data into it. */
function isOwnChange(
  binding: Binding,
  after: Identity,
  element: Element,
  own: OwnAction,
  hasListChanged: HasListChanged,
): boolean {
  const before = binding.identity;
  if (!before || before.role !== after.role || before.href !== after.href) return false;
  if (before.form?.names !== after.form?.names) return false;
  const record = after.record?.element.deref();
  const row = after.row?.element.deref();
  const containsTarget = (part?: Element): boolean => !!part && contains(part, own.target);
  if (own.isEdit && (element === own.target || containsTarget(record) || containsTarget(row))) return true;
  for (const other of byKey.get(keyOf(after)) ?? []) {
    const isInList = after.record?.isRepeated || !!after.row;
    if (other !== binding && matches(other, after) && (isInList || element !== own.target)) return false;
  }
  const isNameless = before.record?.isRepeated
    ? isNumbered(before.record) || !isDistinct(binding)
    : !isDistinct(binding);
  const list = before.record?.isRepeated ? (row ?? record) : row;
  if (list && isNameless && tookOtherData(before, after)) {
    // A row's own button changes that row. Sorting, paging and deleting change the next one too.
    if (!containsTarget(list) || hasListChanged(list)) return false;
    if (before.record?.lead === after.record?.lead && before.row) return true;
  }
  if (before.record?.isRepeated) return before.record.lead === after.record?.lead && isDistinct(binding);
  return element === own.target || letters(before.name) === letters(after.name) || keepsLabel(binding, before, after);
}

/** Whether a row's neighbours changed as well, or are fewer than they were. */
type HasListChanged = (row: Element) => boolean;

/** A name such as "Seat 12, free" is a label and a state. The label must be this control's alone. */
function keepsLabel(binding: Binding, before: Identity, after: Identity): boolean {
  const label = /^[^,:]+[,:]/.exec(before.name)?.[0];
  if (!label || !after.name.startsWith(label) || byKey.size > MAX_LABELS_COMPARED) return false;
  for (const [key, peers] of byKey) {
    if (key.startsWith(`${before.role}\n${label}`) && [...peers].some((peer) => peer !== binding && isLive(peer)))
      return false;
  }
  return true;
}

/** Gives each element its ref: the one it had, the one of the element it redraws, or a new one. */
export function assignRefs(requests: RefRequest[], own: OwnAction | null): void {
  if (own?.isEdit && own.target) typed = isPassword(own.target) ? '' : currentValue(own.target);
  const identities = new IdentityReader(!!own);
  const updates: [Binding, Identity][] = [];
  const changed: { request: RefRequest; identity: Identity; binding?: Binding }[] = [];
  for (const request of requests) {
    const { element, role, name, isActionable } = request;
    const binding = byNode.get(element);
    const identity = identities.of(element, role, name, isActionable, binding?.identity);
    if (binding && (!binding.identity || !isActionable || matches(binding, identity))) {
      updates.push([binding, identity]);
      request.receive(binding.id);
    } else {
      changed.push({ request, identity, binding });
    }
  }

  const hasListChanged: HasListChanged = (row) => {
    const isInNeighbour = (element: Element): boolean =>
      !!row.parentElement?.contains(element) && !row.contains(element);
    const wasBeside = (peer: Binding): boolean => !peer.isDisplaced && !peer.node.deref()?.isConnected;
    const inRow = changed.flatMap(({ request, binding }) =>
      binding?.identity && row.contains(request.element) ? [binding.identity] : [],
    );
    return (
      changed.some(({ request, binding }) => binding && isInNeighbour(request.element)) ||
      inRow.some((identity) => [...(byKey.get(keyOf(identity)) ?? [])].some(wasBeside))
    );
  };
  const displaced: Binding[] = [];
  const unbound = new Map<string, Unbound[]>();
  for (const { request, identity, binding } of changed) {
    if (binding && own && isOwnChange(binding, identity, request.element, own, hasListChanged)) {
      updates.push([binding, identity]);
      request.receive(binding.id);
      continue;
    }
    if (binding) displaced.push(binding);
    const key = keyOf(identity);
    if (!unbound.has(key)) unbound.set(key, []);
    unbound
      .get(key)
      ?.push({ request, identity, drifting: binding && driftingWords(binding.identity, identity, binding.drifting) });
  }
  // The bindings change only now, so that every decision above saw the page as the agent last did.
  for (const [binding, identity] of updates) identify(binding, identity);
  for (const binding of displaced) binding.isDisplaced = true;
  for (const [key, group] of unbound) bind(group, [...(byKey.get(key) ?? [])]);
}

interface Unbound {
  request: RefRequest;
  identity: Identity;
  drifting?: Set<number>;
}

/** An element takes over the ref of the one that it redraws, if each is the other's only equal. */
function bind(group: Unbound[], earlier: Binding[]): void {
  const strictly: Surroundings = { isNamedByWords: () => false, isUnchangedOutside, typed: '' };
  const candidates = group.length * earlier.length > MAX_PAIRS_COMPARED ? [] : earlier;
  for (const { request, identity, drifting } of group) {
    const isInSameForm = (other: Identity | null): boolean => other?.form?.purpose === identity.form?.purpose;
    const [only, second] = candidates.filter((old) => isInSameForm(old.identity) && matches(old, identity));
    const isLookAlike = (other: Unbound): boolean =>
      other.request !== request && isInSameForm(other.identity) && isSame(other.identity, identity, strictly);
    // Two plain boxes with no name cannot be known to be the same one.
    const isKnown = identity.role !== 'generic' || !!identity.name;
    const isRedraw = isKnown && only && !second && !isLive(only) && !group.some(isLookAlike);
    const binding = isRedraw ? only : createBinding(request.element, identity);
    Object.assign(binding, { node: new WeakRef(request.element), identity, isDisplaced: false });
    if (!isRedraw && drifting) binding.drifting = drifting;
    byNode.set(request.element, binding);
    request.receive(binding.id);
  }
}

/** Whether only a change inside `block` could make the element another control than it is. */
export function isIdentifiedWithin({ element, isActionable }: RefRequest, block: Element): boolean {
  const { record, row, form } = byNode.get(element)?.identity ?? {};
  const isInside = (part: { element: WeakRef<Element> }): boolean => contains(block, part.element.deref() ?? null);
  return !isActionable || (!!record?.isRepeated && isInside(record) && (!row || isInside(row)) && !form?.purpose);
}

/** The node that a ref was last bound to, fresh or not. */
export function nodeOf(id: number): Node | undefined {
  return byId.get(id)?.node.deref();
}

export function isFresh(id: number): boolean {
  const binding = byId.get(id);
  return !!binding && isLive(binding);
}

/** Whether `element` still is what its ref says, without changing any ref. */
export function stillMatches(element: Element, role: string, name: string): boolean {
  const binding = byNode.get(element);
  const before = binding?.identity;
  if (!binding || !before) return true;
  // Without a name of its own, it went by a guess or by its text.
  return matches(
    binding,
    new IdentityReader(false).of(
      element,
      role,
      name || before.name,
      !!(before.record ?? before.row ?? before.beside),
      before,
    ),
  );
}

/** What names its row, where its record's words do not. Later labels may be those that come on hover. */
function otherNames(binding: Binding): string[] {
  const { identity } = binding;
  if (!identity || (!identity.row && !identity.record?.spans.length) || isNamedByWords(binding)) return [];
  const { name, record, row } = identity;
  return [
    ...(record?.spans ?? []),
    ...(row?.values ?? []),
    ...(row?.labels ?? []).filter((label) => label !== name).slice(0, 1),
  ];
}

export function describeRef(id: number): RefDescription | undefined {
  const binding = byId.get(id);
  if (!binding?.identity) return undefined;
  const { role, name, record, route } = binding.identity;
  const place = route && route !== currentRoute(false) ? route.address : undefined;
  return {
    role,
    name,
    record: [summary(record, otherNames(binding)), place].filter(Boolean).join(' at ') || null,
  };
}

/** What makes two presses the same press, even after the first has changed a status in its row. */
export function submitIdentity(element: Element): string {
  const binding = byNode.get(element);
  if (!binding?.identity) return element.localName;
  const { record } = binding.identity;
  if (isDistinct(binding)) return keyOf(binding.identity);
  return [keyOf(binding.identity), `${record?.text}`, `${record?.links}`, ...otherNames(binding)].join('\n');
}

/** The first words of its row or card. Empty where they are its own name, or only a place in the list. */
export function leadOfRecord(element: Element): string {
  const { name, record } = byNode.get(element)?.identity ?? {};
  if (!record?.isRepeated || record.lead === name || isNumbered(record)) return '';
  // A count, as in a column's title, changes with the very submit.
  return record.lead.replace(/ ?\(\d+\+?\)/g, '');
}

export function isInList(element: Element): boolean {
  return !!byNode.get(element)?.identity?.record?.isRepeated;
}
