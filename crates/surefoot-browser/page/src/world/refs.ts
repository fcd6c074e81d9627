// Refs: each names one element as the agent saw it, and is never given to another.
//
// A ref is bound to a role, a name and a record. When one of them changes, the element gets a new ref and the old
// one goes stale, unless the agent's own action changed it. A stale ref moves to a redrawn element that is its only equal.
import { contains } from './dom';
import { type Context, Records, summary, timeless } from './record';
import { currentRoute, followsRoute, type Route } from './route';

interface Identity {
  role: string;
  name: string;
  href: string | null;
  record: Context | null;
  /** Set for a control that only the page's address ties to a subject. */
  route: Route | null;
}

interface Binding {
  id: number;
  node: WeakRef<Node>;
  /** `null` for text and other lines that are never acted on. */
  identity: Identity | null;
  /** Its node now shows something else. */
  isDisplaced: boolean;
  /** Positions of words in the record that were seen to tick, such as a live price. */
  ticking: Set<number>;
}

/** An element that a walk wants a ref for. */
export interface Sighting {
  element: Element;
  role: string;
  name: string;
  /** It can be acted on, so its name and record are part of what it is. */
  isStrict: boolean;
  receive: (id: number) => void;
}

/** The agent's own action, whose effects are no change. */
export interface OwnAction {
  target: Element | null;
  isEdit: boolean;
}

export interface Description {
  role: string;
  name: string;
  record?: string;
}

const MAX_BINDINGS = 40_000;
const MAX_LABELS_COMPARED = 5000;

let lastId = 0;
let sweepAt = MAX_BINDINGS;
let byNode = new WeakMap<Node, Binding>();
const byId = new Map<number, Binding>();
const byKey = new Map<string, Set<Binding>>();

export function forgetRefs(): void {
  lastId = 0;
  byNode = new WeakMap();
  byId.clear();
  byKey.clear();
}

const keyOf = ({ role, name, record }: Identity): string => `${role}\n${timeless(name)}\n${record?.lead ?? ''}`;
const isLive = (binding: Binding): boolean => !binding.isDisplaced && !!binding.node.deref()?.isConnected;

function identify(binding: Binding, identity: Identity | null): void {
  if (binding.identity) {
    const key = keyOf(binding.identity);
    if (byKey.get(key)?.delete(binding) && !byKey.get(key)?.size) byKey.delete(key);
  }
  binding.identity = identity;
  if (identity) byKey.set(keyOf(identity), (byKey.get(keyOf(identity)) ?? new Set()).add(binding));
}

function mint(node: Node, identity: Identity | null): Binding {
  if (byId.size >= sweepAt) sweep();
  const binding = {
    id: ++lastId,
    node: new WeakRef(node),
    identity: null,
    isDisplaced: false,
    ticking: new Set<number>(),
  };
  identify(binding, identity);
  byId.set(binding.id, binding);
  byNode.set(node, binding);
  return binding;
}

function sweep(): void {
  for (const binding of byId.values()) {
    if (isLive(binding)) continue;
    identify(binding, null);
    byId.delete(binding.id);
  }
  sweepAt = byId.size + MAX_BINDINGS;
}

export function idOf(node: Node): number {
  return (byNode.get(node) ?? mint(node, null)).id;
}

/** The positions at which two texts differ, or `null` if they cannot be lined up. */
function differences(before: string, after: string): number[] | null {
  if (before === after) return [];
  const [old, now] = [before.split(' '), after.split(' ')];
  return old.length === now.length ? [...old.keys()].filter((at) => old[at] !== now[at]) : null;
}

function isSameRecord(before: Context | null, after: Context | null, ticking?: Set<number>): boolean {
  if (!before || !after) return !before?.isRepeated && !after?.isRepeated;
  const isSubset = (some: string[], all: string[]): boolean => some.every((link) => all.includes(link));
  return (
    before.lead === after.lead &&
    !!differences(before.text, after.text)?.every((at) => ticking?.has(at)) &&
    (isSubset(before.links, after.links) || isSubset(after.links, before.links))
  );
}

function isSame(before: Identity, after: Identity, ticking?: Set<number>): boolean {
  const isSameName = before.name === after.name || timeless(before.name) === timeless(after.name);
  if (before.route && after.route && before.route !== after.route) return false;
  return before.role === after.role && isSameName && isSameRecord(before.record, after.record, ticking);
}

/** Prices, percentages and clocks that changed while the rest of the record stood. */
function tickingWords(binding: Binding, after: Identity): Set<number> {
  const [old, now] = [binding.identity?.record, after.record];
  if (!old || !now || old.lead !== now.lead) return new Set();
  const changed = differences(old.text, now.text) ?? [];
  const words = now.text.split(' ');
  const isTicking = changed.every((at) => /\d[.,:]\d|\d%/.test(words[at] ?? ''));
  return new Set(isTicking ? [...binding.ticking, ...changed] : []);
}

/** Whether no other control shares its role, name and the record's first words. */
function isDistinct(binding: Binding): boolean {
  const peers = binding.identity && byKey.get(keyOf(binding.identity));
  for (const peer of peers ?? []) if (peer !== binding && isLive(peer)) return false;
  return true;
}

/** Whether the agent's action changed this control, as against moving other data into it. */
function isOwnChange(binding: Binding, before: Identity, after: Identity, element: Element, own: OwnAction): boolean {
  if (before.role !== after.role || before.href !== after.href) return false;
  const record = after.record?.element.deref();
  if (own.isEdit && (element === own.target || (record && contains(record, own.target)))) return true;
  for (const other of byKey.get(keyOf(after)) ?? []) {
    const isAnothers = other !== binding && other.identity && isSame(other.identity, after);
    if (isAnothers && (after.record?.isRepeated || element !== own.target)) return false;
  }
  if (before.record?.isRepeated) return before.record.lead === after.record?.lead && isDistinct(binding);
  const letters = (name: string): string => name.replace(/[^\p{L}]/gu, '');
  return element === own.target || letters(before.name) === letters(after.name) || keepsLabel(binding, before, after);
}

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

function identityOf(
  { element, role, name, isStrict }: Omit<Sighting, 'receive'>,
  records: Records,
  route: Route,
): Identity {
  const record = isStrict ? records.around(element, role, byNode.get(element)?.identity?.record) : null;
  const isRouted = isStrict && !record?.isRepeated && followsRoute(element, role);
  return { role, name, record, href: element.getAttribute('href'), route: isRouted ? route : null };
}

/** Gives each sighting its ref: the one it had, the one of the element it redraws, or a new one. */
export function assignRefs(sightings: Sighting[], own: OwnAction | null): void {
  const [records, route] = [new Records(), currentRoute(!!own)];
  const updates: [Binding, Identity][] = [];
  const displaced: Binding[] = [];
  const unbound = new Map<string, { sighting: Sighting; identity: Identity; ticking?: Set<number> }[]>();
  for (const sighting of sightings) {
    const identity = identityOf(sighting, records, route);
    const binding = byNode.get(sighting.element);
    const before = binding?.identity;
    if (binding && before && isSame(before, identity, binding.ticking)) {
      // The key is the same, so the index needs no change.
      if (before.record?.lead === identity.record?.lead) binding.identity = identity;
      else updates.push([binding, identity]);
      sighting.receive(binding.id);
    } else if (
      binding &&
      (!before || !sighting.isStrict || (own && isOwnChange(binding, before, identity, sighting.element, own)))
    ) {
      updates.push([binding, identity]);
      sighting.receive(binding.id);
    } else {
      if (binding) displaced.push(binding);
      const key = keyOf(identity);
      if (!unbound.has(key)) unbound.set(key, []);
      unbound.get(key)?.push({ sighting, identity, ticking: binding && tickingWords(binding, identity) });
    }
  }
  // Only now, so that every decision above saw the page as the agent last did.
  for (const [binding, identity] of updates) identify(binding, identity);
  for (const binding of displaced) binding.isDisplaced = true;

  for (const [key, group] of unbound) {
    const earlier = [...(byKey.get(key) ?? [])];
    for (const { sighting, identity, ticking } of group) {
      const isEqual = (other: Identity | null): boolean => !!other && isSame(other, identity);
      const [only, second] =
        group.length * earlier.length > 10_000 ? [] : earlier.filter((old) => isEqual(old.identity));
      // One box with no name says nothing of being another.
      const isKnown = identity.role !== 'generic' || !!identity.name;
      const isRedraw =
        isKnown && only && !second && !isLive(only) && group.filter((each) => isEqual(each.identity)).length === 1;
      const binding = isRedraw ? only : mint(sighting.element, identity);
      Object.assign(binding, { node: new WeakRef(sighting.element), identity, isDisplaced: false });
      if (!isRedraw && ticking) binding.ticking = ticking;
      byNode.set(sighting.element, binding);
      sighting.receive(binding.id);
    }
  }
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
  if (!before) return true;
  // Without a name of its own, it went by a guess or by its text.
  const now = identityOf(
    { element, role, name: name || before.name, isStrict: !!before.record },
    new Records(),
    currentRoute(false),
  );
  return isSame(before, now, binding.ticking);
}

export function describeRef(id: number): Description | undefined {
  const identity = byId.get(id)?.identity;
  if (!identity) return undefined;
  const { role, name, record, route } = identity;
  const place = route && route !== currentRoute(false) ? route.address : undefined;
  return { role, name, record: [summary(record), place].filter(Boolean).join(' at ') || undefined };
}

/** What makes two presses the same press, even after the first has changed a status in its row. */
export function submitIdentity(element: Element): string {
  const binding = byNode.get(element);
  if (!binding?.identity) return element.localName;
  const { record } = binding.identity;
  return isDistinct(binding)
    ? keyOf(binding.identity)
    : `${keyOf(binding.identity)}\n${record?.text}\n${record?.links}`;
}
