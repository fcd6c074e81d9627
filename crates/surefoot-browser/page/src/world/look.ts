// A look at the whole document, or at one part of it.
import { closest, elementAt, focused, isRendered, lineage, pageRoot, parentOf, shadowOf } from './dom';
import { passwordValues } from './field';
import { type Line, scrollState } from './line';
import { idOf, nodeOf, type OwnAction } from './refs';
import { INLINE, roleOf } from './role';
import { type Plan, walk } from './walk';
import { closedHosts, takeChanges } from './watch';

/** Mirrors `Look` in surefoot-browser. */
export interface Look {
  url: string;
  title: string;
  lines: Line[];
  /** Some of the page was not walked, so a line that is missing may still be there. */
  isPartial: boolean;
  /** Then: the lines that really went. */
  gone: number[];
  scroll?: string;
  /** Some elements may hold closed shadow roots. */
  hasSuspects: boolean;
  /** For the host to keep out of replies, should the page echo them. */
  passwords: string[];
}

/** A page with more elements than this is walked only near the viewport. */
const SMALL_PAGE = 3000;
const PAGE_QUOTA = 5000;
const PART_QUOTA = 2500;
const MAX_SUSPECTS = 24;
const ALWAYS = 'dialog[open], :popover-open, [role=dialog], [role=alertdialog], [role=alert], [role=status], h1';

let hasLooked = false;
let visited = new WeakSet<Element>();
let entered = new WeakSet<Element>();
let shownIds: number[] = [];
let gone: number[] = [];
let kept: WeakRef<Element>[] = [];
const suspects = new Set<Element>();
const examined = new WeakSet<Element>();

/** Keeps an element in every later look, such as one that was found or acted on far down a long page. */
export function keepInSight(element: Element): void {
  kept = [...kept.filter((each) => each.deref() !== element).slice(-30), new WeakRef(element)];
}

function withAncestors(elements: Iterable<Element | null | undefined>): Set<Element> {
  const all = new Set<Element>();
  for (const element of elements) for (const each of lineage(element ?? null)) all.add(each);
  return all;
}

/** Besides what changed: what a person would notice wherever it stands in the markup. */
function pins(touched: Set<Element>): Set<Element> {
  const probes = [0.03, 0.5, 0.97].flatMap((x) => [0.03, 0.5, 0.97].map((y) => [x * innerWidth, y * innerHeight]));
  const onTop = probes.map(([x = 0, y = 0]) => elementAt(x, y));
  const always = [...document.querySelectorAll(ALWAYS)].slice(0, 30);
  const all = withAncestors([...touched, ...always, ...onTop, focused(), ...kept.map((each) => each.deref())]);
  // A small changed part is of no use without its content.
  for (const element of [...touched, ...always, ...kept.flatMap((each) => each.deref() ?? [])]) {
    const whole = element.closest('tr, li') ?? element;
    const inside = whole.childElementCount < 30 ? whole.getElementsByTagName('*') : [];
    if (inside.length < 60) for (const each of inside) all.add(each);
  }
  return all;
}

/** A closed root that the parser attached leaves one sign: a box with nothing in it. */
function suspect(element: Element): void {
  const canHost = /-|^(div|span|section|article|main|p)$/.test(element.localName);
  if (canHost && suspects.size < MAX_SUSPECTS && !examined.has(element) && !shadowOf(element)) {
    if (element.localName.includes('-') || element.computedStyleMap().get('height')?.toString() === 'auto') {
      suspects.add(element);
    }
  }
}

export function takeSuspects(): Element[] {
  const announced = closedHosts.splice(0).flatMap((host) => host.deref() ?? []);
  const all = [...new Set([...announced, ...suspects])];
  for (const element of all) examined.add(element);
  suspects.clear();
  return all;
}

export function hasSuspects(): boolean {
  return suspects.size + closedHosts.length > 0;
}

function idsIn(lines: Line[], ids: number[] = []): number[] {
  for (const line of lines) {
    ids.push(line.id);
    idsIn(line.children ?? [], ids);
  }
  return ids;
}

function isStillShown(id: number): boolean {
  const node = nodeOf(id);
  const element = node instanceof Element ? node : node?.parentElement;
  return !!node?.isConnected && !!element && isRendered(element);
}

export function look(own: OwnAction | null): Look {
  const { touched, added } = takeChanges();
  const isLong = document.getElementsByTagName('*').length > SMALL_PAGE;
  const [visitedBefore, enteredBefore, revealed] = [visited, entered, new WeakSet<Element>()];
  visited = new WeakSet();
  entered = new WeakSet();
  const plan: Plan = { quota: PAGE_QUOTA, own, onHollow: suspect };
  if (isLong) {
    plan.nearViewOnly = true;
    plan.pinned = pins(touched);
    plan.onEnter = (element) => entered.add(element);
    const changed = withAncestors(touched);
    plan.wasSkipped = (element, parent) => {
      visited.add(element);
      if (!hasLooked || !parent || visitedBefore.has(element) || added.has(element)) return false;
      if (!revealed.has(parent) && !enteredBefore.has(parent)) return false;
      if (touched.has(element) && element.childElementCount < 30) return false;
      revealed.add(element);
      return !changed.has(element);
    };
  }
  const { lines, isPartial } = walk(pageRoot(), plan);
  if (isPartial) gone = [...gone, ...shownIds.filter((id) => id && !isStillShown(id))].slice(-PAGE_QUOTA);
  shownIds = isPartial ? idsIn(lines) : [];
  hasLooked = true;
  const scroll = document.scrollingElement ? scrollState(document.scrollingElement, false, true) : undefined;
  return { ...heading(), lines, isPartial, gone: isPartial ? gone : [], scroll, hasSuspects: hasSuspects() };
}

function heading(): Pick<Look, 'url' | 'title' | 'passwords'> {
  return { url: location.href.slice(0, 4000), title: document.title.slice(0, 300), passwords: passwordValues() };
}

/** One element, or with `onward`, a node and all that follows it in the same region. */
export function lookAt(node: Node, onward: boolean, quota = PART_QUOTA): Look {
  const parent = parentOf(node);
  let walked: ReturnType<typeof walk>;
  if (onward || !(node instanceof Element)) {
    const hasLine = (each: Element): boolean => roleOf(each) !== 'generic' && !INLINE.has(roleOf(each));
    const region = closest(parent, hasLine) ?? pageRoot();
    walked = walk(region, { quota, from: node, pinned: withAncestors([parent]) });
  } else {
    walked = walk(node, { quota, subject: node === pageRoot() ? undefined : node, onHollow: suspect });
  }
  return { ...heading(), ...walked, gone: [], hasSuspects: hasSuspects() };
}

/** One element's own line, with a ref and without its children. */
export function lineOf(element: Element): Line {
  const [line] = lookAt(element, false, 40).lines;
  if (!line || nodeOf(line.id) !== element) return { role: roleOf(element), id: idOf(element), hasRef: true };
  const words = (each: Line): string => each.text ?? each.name ?? '';
  const text = line.text ?? (line.name ? undefined : line.children?.map(words).join(' ').slice(0, 80));
  return { role: line.role, id: line.id, hasRef: true, name: line.name, states: line.states, text };
}
