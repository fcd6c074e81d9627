// A look at the whole document, or at one part of it.
import { inDocument, isLongPage } from './census';
import { closest, contains, elementAt, focused, isRendered, lineage, pageRoot, parentOf, shadowOf } from './dom';
import { passwordValues } from './field';
import { type Line, scrollState } from './line';
import { idOf, nodeOf, type OwnAction } from './refs';
import { HEADING, LANDMARKS, levelOf, roleOf } from './role';
import { type Plan, type Walked, walk, walkOnward } from './walk';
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
  extent?: Extent;
  /** Set if a later look may say that it is the same as this one. */
  serial?: number;
  /** Its lines are left out, since the host holds those of that serial. */
  isHeld?: boolean;
}

/** Where a fold ends. Mirrors `Extent` in surefoot-core. */
export interface Extent {
  within: number | null;
  until: number | null;
}

const PAGE_QUOTA = 5000;
const PART_QUOTA = 2500;
const MAX_SUSPECTS = 24;
/** How many characters, such as a date or a link, may stand before the heading that a section opens with. */
const MAX_LEAD_IN = 60;
const ALWAYS = 'dialog[open], [popover], [role=dialog], [role=alertdialog], [role=alert], [role=status], h1';

let hasLooked = false;
let isGlancing = false;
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
  const always = inDocument(ALWAYS)
    .filter((each) => each.matches(':not([popover]), :popover-open'))
    .slice(0, 30);
  const all = withAncestors([...touched, ...always, ...onTop, focused(), ...kept.map((each) => each.deref())]);
  // A small changed part is of no use without its content.
  for (const element of [...touched, ...always, ...kept.flatMap((each) => each.deref() ?? [])]) {
    const whole = element.closest('tr, li') ?? element;
    const inside = whole.childElementCount < 30 ? whole.getElementsByTagName('*') : [];
    if (inside.length < 60) for (const each of inside) all.add(each);
  }
  return all;
}

/** A closed root that the parser attached leaves few signs: a box with nothing in it, or a custom element's name. */
function suspect(element: Element): void {
  const canHost = /-|^(div|span|section|article|main|p)$/.test(element.localName);
  if (canHost && suspects.size < MAX_SUSPECTS && !examined.has(element) && !shadowOf(element)) {
    const isBlank = (): boolean =>
      !element.textContent.trim() && element.computedStyleMap().get('height')?.toString() === 'auto';
    if (element.localName.includes('-') ? !element.firstChild || !hasLooked || isBlank() : isBlank()) {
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
  const [visitedBefore, enteredBefore, revealed] = [visited, entered, new WeakSet<Element>()];
  visited = new WeakSet();
  entered = new WeakSet();
  const plan: Plan = { quota: PAGE_QUOTA, own, onHollow: suspect };
  if (isLongPage()) {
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
  isGlancing = false;
  const scroll = document.scrollingElement ? scrollState(document.scrollingElement, false, true) : undefined;
  return { ...heading(), lines, isPartial, gone: isPartial ? gone : [], scroll, hasSuspects: hasSuspects() };
}

/** In place of a look that nobody would read. Until the next look, a ref is checked only against its own element. */
export function glance(own: OwnAction | null): Look {
  isGlancing = true;
  if (own?.target?.isConnected && own.target !== pageRoot()) walk(own.target, { quota: 40, own, subject: own.target });
  return { ...heading(), lines: [], isPartial: false, gone: [], hasSuspects: hasSuspects() };
}

/** Whether someone holds refs from a look, which have to follow the page's changes. */
export function hasReader(): boolean {
  return !isGlancing;
}

function heading(): Pick<Look, 'url' | 'title' | 'passwords'> {
  return { url: location.href.slice(0, 4000), title: document.title.slice(0, 300), passwords: passwordValues() };
}

/** What a snapshot's target stands for: the fold that starts at it, a heading's section, or else the element. */
export function lookAt(node: Node, fold: Extent | null): Look {
  const extent = fold ?? (node instanceof Element && roleOf(node) === 'heading' ? sectionOf(node) : null);
  const plan: Plan = { quota: PART_QUOTA, onHollow: suspect };
  let walked: Walked;
  if (extent || !(node instanceof Element)) {
    const within = extent?.within ? nodeOf(extent.within) : null;
    plan.until = extent?.until ? nodeOf(extent.until) : undefined;
    walked = walkOnward(node, within instanceof Element ? within : pageRoot(), plan);
  } else {
    walked = walk(node, { ...plan, subject: node === pageRoot() ? undefined : node });
  }
  return { ...heading(), ...walked, gone: [], hasSuspects: hasSuspects(), extent: extent ?? undefined };
}

/** Up to the next heading that is not below this one. */
function sectionOf(title: Element): Extent {
  const region = closest(parentOf(title), (each) => LANDMARKS.has(roleOf(each)) || each.matches('dialog, article'));
  const all = [...(title.getRootNode() as ParentNode).querySelectorAll(HEADING)];
  const next = all.slice(all.indexOf(title) + 1).find((each) => levelOf(each) <= levelOf(title) && isRendered(each));
  let end = next;
  // The wrappers that open with the next heading belong to its section.
  for (const wrapper of lineage(next ? parentOf(next) : null)) {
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
  const text = line.text ?? (line.name ? undefined : line.children?.map(words).join(' ').slice(0, 80));
  return { role: line.role, id: line.id, hasRef: true, name: line.name, states: line.states, text };
}
