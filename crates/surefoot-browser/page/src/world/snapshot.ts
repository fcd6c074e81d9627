// A snapshot of the whole document, or of one part of it.
import type { DocumentSnapshot, Extent, Line } from '../messages.generated';
import {
  closest,
  contains,
  elementAt,
  focused,
  isRendered,
  pageRoot,
  parentOf,
  selfAndAncestors,
  shadowOf,
} from './dom';
import { passwordValues } from './field';
import { KeptLines } from './kept_lines';
import { scrollState } from './line';
import { inDocument, isLongPage } from './query_cache';
import { idOf, nodeOf, type OwnAction } from './refs';
import { HEADING, LANDMARKS, levelOf, roleOf } from './role';
import { type Walked, type WalkOptions, walk, walkOnward } from './walk';
import { closedHosts, takeChanges } from './watch';

const PAGE_QUOTA = 5000;
const PART_QUOTA = 2500;
const MAX_POSSIBLE_HOSTS = 24;
/** How many characters, such as a date or a link, may stand before the heading that a section opens with. */
const MAX_LEAD_IN = 60;
const ALWAYS = 'dialog[open], [popover], [role=dialog], [role=alertdialog], [role=alert], [role=status], h1';

let hasWalked = false;
let hasSkippedLines = false;
let visited = new WeakSet<Element>();
let entered = new WeakSet<Element>();
let shownIds: number[] = [];
let gone: number[] = [];
let followed: WeakRef<Element>[] = [];
const possibleHosts = new Set<Element>();
const examined = new WeakSet<Element>();

/** Keeps an element in every later snapshot, such as one that was found or acted on far down a long page. */
export function keepInSnapshots(element: Element): void {
  followed = [...followed.filter((each) => each.deref() !== element).slice(-30), new WeakRef(element)];
}

function withAncestors(elements: Iterable<Element | null | undefined>): Set<Element> {
  const all = new Set<Element>();
  for (const element of elements) for (const each of selfAndAncestors(element ?? null)) all.add(each);
  return all;
}

/** What is walked even far from the view: what changed, and what a person would notice wherever it is in the markup. */
function elementsToPin(touched: Set<Element>): Set<Element> {
  const points = [0.03, 0.5, 0.97].flatMap((x) => [0.03, 0.5, 0.97].map((y) => [x * innerWidth, y * innerHeight]));
  const onTop = points.map(([x = 0, y = 0]) => elementAt(x, y));
  const always = inDocument(ALWAYS)
    .filter((each) => each.matches(':not([popover]), :popover-open'))
    .slice(0, 30);
  const all = withAncestors([...touched, ...always, ...onTop, focused(), ...followed.map((each) => each.deref())]);
  // A small changed part is of no use without its content.
  for (const element of [...touched, ...always, ...followed.flatMap((each) => each.deref() ?? [])]) {
    const whole = element.closest('tr, li') ?? element;
    const inside = whole.childElementCount < 30 ? whole.getElementsByTagName('*') : [];
    if (inside.length < 60) for (const each of inside) all.add(each);
  }
  return all;
}

/** A closed root that the parser attached leaves few signs: a box with nothing in it, or a custom element's name. */
function notePossibleHost(element: Element): void {
  const canHost = /-|^(div|span|section|article|main|p)$/.test(element.localName);
  if (canHost && possibleHosts.size < MAX_POSSIBLE_HOSTS && !examined.has(element) && !shadowOf(element)) {
    const isBlank = (): boolean =>
      !element.textContent.trim() && element.computedStyleMap().get('height')?.toString() === 'auto';
    if (element.localName.includes('-') ? !element.firstChild || !hasWalked || isBlank() : isBlank()) {
      possibleHosts.add(element);
    }
  }
}

export function takeClosedRootHosts(): Element[] {
  const announced = closedHosts.splice(0).flatMap((host) => host.deref() ?? []);
  const all = [...new Set([...announced, ...possibleHosts])];
  for (const element of all) examined.add(element);
  possibleHosts.clear();
  return all;
}

function mayHaveClosedRoots(): boolean {
  return possibleHosts.size + closedHosts.length > 0;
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

/** With `mayReuse`, a block that is out of view keeps its lines for as long as nothing is seen to change it. */
export function snapshot(own: OwnAction | null, mayReuse = true): DocumentSnapshot {
  const { touched, added } = takeChanges();
  const visitedBefore = visited;
  const enteredBefore = entered;
  const revealed = new WeakSet<Element>();
  visited = new WeakSet();
  entered = new WeakSet();
  const options: WalkOptions = { quota: PAGE_QUOTA, own, onPossibleHost: notePossibleHost };
  if (isLongPage()) {
    options.nearViewOnly = true;
    options.pinned = elementsToPin(touched);
    options.onEnter = (element) => entered.add(element);
    const changed = withAncestors(touched);
    // An element is revealed if it was there all along, under a parent that the last walk entered and left it out of.
    options.wasSkipped = (element, parent) => {
      visited.add(element);
      if (!hasWalked || !parent || visitedBefore.has(element) || added.has(element)) return false;
      if (!revealed.has(parent) && !enteredBefore.has(parent)) return false;
      if (touched.has(element) && element.childElementCount < 30) return false;
      revealed.add(element);
      return !changed.has(element);
    };
  } else {
    options.kept = new KeptLines(mayReuse);
  }
  const { lines, isPartial } = walk(pageRoot(), options);
  if (isPartial) gone = [...gone, ...shownIds.filter((id) => id && !isStillShown(id))].slice(-PAGE_QUOTA);
  shownIds = isPartial ? idsIn(lines) : [];
  hasWalked = true;
  hasSkippedLines = false;
  const scroll = (document.scrollingElement && scrollState(document.scrollingElement, false, true)) ?? null;
  return { ...blank(), lines, isPartial, gone: isPartial ? gone : [], scroll };
}

/** For when nobody would read the lines. Until the next full snapshot, a ref is checked only against its element. */
export function snapshotWithoutLines(own: OwnAction | null): DocumentSnapshot {
  hasSkippedLines = true;
  if (own?.target?.isConnected && own.target !== pageRoot()) walk(own.target, { quota: 40, own, subject: own.target });
  return blank();
}

/** Whether someone may have refs from a snapshot, which then have to follow the page's changes. */
export function hasFullSnapshot(): boolean {
  return !hasSkippedLines;
}

/** With no lines. It is made after a walk, since that finds the elements which may have closed roots. */
function blank(): DocumentSnapshot {
  return {
    url: location.href.slice(0, 4000),
    title: document.title.slice(0, 300),
    lines: [],
    isPartial: false,
    gone: [],
    scroll: null,
    mayHaveClosedRoots: mayHaveClosedRoots(),
    extent: null,
    passwords: passwordValues(),
    serial: null,
    isCached: false,
  };
}

/** What a snapshot's target stands for: the fold that starts at it, a heading's section, or else the element. */
export function snapshotOf(node: Node, fold: Extent | null): DocumentSnapshot {
  const extent = fold ?? (node instanceof Element && roleOf(node) === 'heading' ? sectionOf(node) : null);
  const options: WalkOptions = { quota: PART_QUOTA, onPossibleHost: notePossibleHost };
  let walked: Walked;
  if (extent || !(node instanceof Element)) {
    const within = extent?.within ? nodeOf(extent.within) : null;
    options.until = extent?.until ? nodeOf(extent.until) : undefined;
    walked = walkOnward(node, within instanceof Element ? within : pageRoot(), options);
  } else {
    walked = walk(node, { ...options, subject: node === pageRoot() ? undefined : node });
  }
  return { ...blank(), ...walked, extent };
}

/** Up to the next heading that is not below this one. */
function sectionOf(title: Element): Extent {
  const region = closest(parentOf(title), (each) => LANDMARKS.has(roleOf(each)) || each.matches('dialog, article'));
  const all = [...(title.getRootNode() as ParentNode).querySelectorAll(HEADING)];
  const next = all.slice(all.indexOf(title) + 1).find((each) => levelOf(each) <= levelOf(title) && isRendered(each));
  let end = next;
  // The wrappers that open with the next heading belong to its section.
  for (const wrapper of selfAndAncestors(next ? parentOf(next) : null)) {
    if (contains(wrapper, title) || wrapper.textContent.indexOf(next?.textContent ?? '') > MAX_LEAD_IN) break;
    end = wrapper;
  }
  return { within: region && idOf(region), until: end ? idOf(end) : null };
}

/** An element's lines, as far as `quota` elements reach. */
export function linesOf(element: Element, quota: number): Line[] {
  return walk(element, { quota, subject: element === pageRoot() ? undefined : element }).lines;
}

/** One element's own line, with a ref and without its children. */
export function lineOf(element: Element): Line {
  const [line] = linesOf(element, 40);
  if (!line || nodeOf(line.id) !== element) return { role: roleOf(element), id: idOf(element), hasRef: true };
  const words = (each: Line): string => each.text ?? each.name ?? '';
  const text = line.text ?? (line.name ? undefined : line.children?.map(words).filter(Boolean).join(' ').slice(0, 80));
  return {
    role: line.role,
    id: line.id,
    hasRef: true,
    name: line.name,
    isNameGuessed: line.isNameGuessed,
    states: line.states,
    text,
  };
}
