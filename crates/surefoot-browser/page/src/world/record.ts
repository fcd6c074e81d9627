// The record around a control: the row, card or dialog that says what pressing it is about.

import { childrenOf, contains, hasMoreElementsThan, isRendered, parentOf, SILENT, selfAndAncestors } from './dom';
import { leadingNumber, type RecordWords, WordCollector, wordsOfHeading } from './record_words';
import { maskTimes } from './relative_time';
import { CONTROLS, HEADING, LANDMARKS, roleOf } from './role';
import { collapse } from './text';

export interface RecordInfo extends RecordWords {
  element: WeakRef<Element>;
  kind: 'card' | 'dialog' | 'heading';
  /** One of many like it, which a list may reuse for other data. */
  isRepeated: boolean;
}

const MAX_NODES = 400;
const MAX_CARD_CLIMB = 8;
const MAX_BESIDE_CLIMB = 3;
const MAX_CARD_CHILDREN = 12;
const MAX_LONE_CARD_ELEMENTS = 60;
export const REPEATED = new Set(['row', 'listitem', 'article', 'treeitem']);
const DIALOGS = new Set(['dialog', 'alertdialog']);
const CELLS = new Set(['cell', 'gridcell', 'rowheader', 'columnheader']);
/** Their words report on the moment, not on the record. */
const PASSING = new Set(['status', 'alert', 'timer', 'tooltip', 'progressbar', 'marquee', 'menu']);

/** Finds records, remembering what it read for as long as the page does not change. */
export class RecordReader {
  private readonly read = new Map<Element, RecordInfo>();
  private readonly ofLinksIn = new Map<Element | null, RecordInfo | null>();
  private readonly headings = new Map<Element, Element | null>();

  /** `earlier` is kept while it still contains the control, so that a card stays one when its siblings go. */
  around(control: Element, role: string, earlier?: RecordInfo | null): RecordInfo | null {
    const kept = earlier?.isRepeated ? earlier.element.deref() : undefined;
    if (kept && contains(kept, control)) return this.of(kept, 'card');

    const parent = parentOf(control);
    if (role !== 'link') return this.above(parent, false) ?? this.underHeading(control);
    // A menu has many links in one parent.
    if (!this.ofLinksIn.has(parent)) this.ofLinksIn.set(parent, this.above(parent, true));
    return this.ofLinksIn.get(parent) ?? null;
  }

  /** The nearest words around a control. */
  beside(control: Element): RecordInfo | null {
    let ancestor = parentOf(control);
    for (let climbed = 0; ancestor && climbed < MAX_BESIDE_CLIMB; climbed++, ancestor = parentOf(ancestor)) {
      if (ancestor.childElementCount > MAX_CARD_CHILDREN || DIALOGS.has(roleOf(ancestor))) break;
      const record = this.of(ancestor, 'card');
      if (record.text) return record;
    }
    return null;
  }

  private above(parent: Element | null, isLink: boolean): RecordInfo | null {
    let card: RecordInfo | null = null;
    let climbed = 0;
    const hasWords = (record: RecordInfo): boolean => !!record.text || (!isLink && record.links.length > 0);
    for (let ancestor = parent; ancestor; ancestor = parentOf(ancestor)) {
      const ancestorRole = roleOf(ancestor);
      if (REPEATED.has(ancestorRole)) {
        const record = this.of(ancestor, 'card');
        if (hasWords(record)) return record;
      } else if (DIALOGS.has(ancestorRole)) {
        return card ?? this.of(ancestor, 'dialog');
      } else if (!card && climbed++ < MAX_CARD_CLIMB && isCard(ancestor, ancestorRole)) {
        const record = this.of(ancestor, 'card');
        if (hasWords(record)) card = record;
      }
    }
    return card;
  }

  /** A single-page app may keep its buttons and change only the page's subject. */
  private underHeading(control: Element): RecordInfo | null {
    for (const ancestor of selfAndAncestors(parentOf(control))) {
      if (!this.headings.has(ancestor)) this.headings.set(ancestor, firstShownHeading(ancestor));
      const heading = this.headings.get(ancestor);
      if (heading && !contains(heading, control)) {
        const words = wordsOfHeading(heading.textContent);
        return { element: new WeakRef(heading), kind: 'heading', isRepeated: false, ...words };
      }
      const role = roleOf(ancestor);
      if (LANDMARKS.has(role) && role !== 'form' && role !== 'region') break;
    }
    return null;
  }

  private of(element: Element, kind: RecordInfo['kind']): RecordInfo {
    let record = this.read.get(element);
    if (!record) {
      record = { element: new WeakRef(element), kind, isRepeated: kind === 'card', ...wordsOf(element) };
      this.read.set(element, record);
    }
    return record;
  }
}

function firstShownHeading(scope: Element): Element | null {
  const first = scope.querySelector(HEADING);
  return !first || isRendered(first) ? first : ([...scope.querySelectorAll(HEADING)].find(isRendered) ?? null);
}

/** Whether it is one of a list. The panels of tabs or of a wizard are built alike too, but only one is shown. */
export function isCard(element: Element, role: string): boolean {
  if (CELLS.has(role) || role === 'tabpanel' || !hasSimilarSibling(element)) return false;
  const neighbours = [element.previousElementSibling, element.nextElementSibling];
  return neighbours.some((each) => each && isRendered(each)) || !hasMoreElementsThan(element, MAX_LONE_CARD_ELEMENTS);
}

/** Whether a neighbour is built the same way, as cards in a list are. */
export function hasSimilarSibling(element: Element): boolean {
  return isBuiltAlike(element, element.previousElementSibling) || isBuiltAlike(element, element.nextElementSibling);
}

export function isBuiltAlike(one: Element, other: Element | null): boolean {
  return (
    one.localName === other?.localName &&
    one.firstElementChild?.localName === other.firstElementChild?.localName &&
    one.lastElementChild?.localName === other.lastElementChild?.localName &&
    (one.getAttribute('class') === other.getAttribute('class') || one.classList[0] === other.classList[0])
  );
}

/** Reads the markup and not the rendering, so that what a style shows on hover is no change. */
function wordsOf(record: Element): RecordWords {
  const collector = new WordCollector();
  let nodes = 0;
  const visit = (element: Element): void => {
    let run = '';
    for (const child of childrenOf(element)) {
      if (collector.isFull || nodes++ > MAX_NODES) break;
      if (child instanceof Text) run += child.data;
      if (!(child instanceof Element) || SILENT.has(child.localName)) continue;
      collector.addText(run);
      run = '';
      const role = roleOf(child);
      const moment = child.getAttribute('datetime');
      if (role === 'link') collector.addLink(child.textContent);
      else if (moment) collector.addText(moment);
      else if (!CONTROLS.has(role) && !PASSING.has(role) && !child.ariaLive) visit(child);
    }
    collector.addText(run);
  };
  visit(record);
  return collector.words();
}

/** Whether its first words are only its place in the list, which stays when the data moves. */
export function isNumbered(record: RecordInfo): boolean {
  const element = record.element.deref();
  const number = leadingNumber(record);
  if (!record.isRepeated || number === null || !element?.parentElement) return false;
  const place = Array.prototype.indexOf.call(element.parentElement.children, element);
  return number === place || number === place + 1;
}

/** Whether a record's heading is still in the page, outside `card`, and says what it said. */
export function isUnchangedOutside(record: RecordInfo, card: Element): boolean {
  const heading = record.element.deref();
  return !!heading?.isConnected && !contains(card, heading) && maskTimes(collapse(heading.textContent)) === record.text;
}
