// Cuts the document into passages for the host to rank.

import type { Passages } from '../messages.generated';
import { childrenOf, hasMoreElementsThan, isRendered, pageRoot, SILENT, shadowOf, styleOf } from './dom';
import { currentValue, isPassword } from './field';
import { hasSimilarSibling } from './record';
import { levelOf } from './role';
import { collapse } from './text';
import { type Reading, Readings } from './unchanged';
import { observeRoot } from './watch';

export interface Passage {
  element: Element;
  text: string;
  isControl: boolean;
  /** It is one of a list of small cards, and is shown whole. */
  isCard?: boolean;
  /** It is a heading, of this level. */
  level?: number;
  /** The heading of its section. */
  heading?: Passage;
}

const MAX_PASSAGES = 100_000;
const MAX_CHARS = 8_000_000;
/** A longer text becomes several passages. */
const MAX_PASSAGE = 2000;
const MAX_HEADING = 300;
const MAX_DEPTH = 1000;
/** An element with this many children is a long list, whose items are read again only when they change. */
const MANY_ITEMS = 200;
const MAX_CARD_ELEMENTS = 45;
const MAX_CARD_CHARS = 450;
export const CARD_CONTROL = 'button, input, select, textarea, [role=button]';
/** A subheading that a page has this often, such as "Example", names no subject. */
const REPEATS = 3;
const words = (text: string): Set<string> => new Set(text.split(/\s+/));
/** Tags decide, since asking for every element's style would cost more than the rest together. */
const BLOCKS = words(`address article aside blockquote caption dd details dialog div dl dt fieldset figcaption figure
  footer form h1 h2 h3 h4 h5 h6 header legend li main menu nav ol p pre section summary table tr ul`);
const CONTROLS = words('a button input select textarea');
const CARDS = words('div li article a label');
const SET_APART = words('td th br option button text');

let latest: Passage[] = [];

/** What an item of a long list gave. */
interface KeptItem {
  reading: Reading;
  passages: Passage[];
  text: string;
}

const keptItems = new WeakMap<Element, KeptItem>();

/** One of the passages that the host was last given. */
export function passageAt(index: number): Passage | undefined {
  return latest[index];
}

export function passages(): Passages {
  const cutter = new Cutter();
  cutter.read(pageRoot(), false, 0);
  latest = cutter.all;
  assignHeadings(latest);
  const all: Passages = {
    texts: [],
    sections: [],
    controls: [],
    headings: [''],
    isCut: cutter.isCut || cutter.isTooDeep,
    frames: cutter.frames,
  };
  const sections = new Map<Passage | undefined, number>();
  for (const [index, passage] of latest.entries()) {
    if (passage.heading === passage) sections.set(passage, all.headings.push(passage.text.slice(0, MAX_HEADING)) - 1);
    if (passage.isControl) all.controls.push(index);
    all.texts.push(passage.text);
    all.sections.push(sections.get(passage.heading) ?? 0);
  }
  return all;
}

/**
 * A minor heading starts no section, so what is under it stays with the subject that it is about. Minor is a subheading
 * that repeats all over the page, and any other at a level where most do.
 */
function assignHeadings(all: Passage[]): void {
  const headings = all.filter((passage) => passage.level);
  const wording = ({ text }: Passage): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
  const counts = Map.groupBy(headings, wording);
  const repeats = (heading: Passage): boolean => (counts.get(wording(heading))?.length ?? 0) >= REPEATS;
  const deepest = headings.reduce((level, heading) => Math.max(level, heading.level ?? 0), 0);
  const minorLevels = [...Map.groupBy(headings, (heading) => heading.level ?? 0)]
    .filter(([level, peers]) => level >= deepest - 1 && peers.filter(repeats).length > peers.length * 0.75)
    .map(([level]) => level);
  let open: Passage[] = [];
  for (const passage of all) {
    const { level } = passage;
    if (level) {
      open = open.filter((heading) => (heading.level ?? 0) < level);
      if (!open.length || !(repeats(passage) || minorLevels.includes(level))) open.push(passage);
    }
    passage.heading = open.at(-1);
  }
}

class Cutter {
  readonly all: Passage[] = [];
  isCut = false;
  isTooDeep = false;
  frames = 0;
  private chars = 0;
  private readonly readings = new Readings();
  private isInItem = false;

  private emit(element: Element, raw: string, isControl: boolean, level?: number, isCard?: boolean): void {
    const whole = collapse(raw.slice(0, MAX_CHARS));
    for (let start = 0; start < whole.length && !this.isCut; ) {
      let end = start + MAX_PASSAGE;
      if (end < whole.length) end = start + (whole.slice(start, end).lastIndexOf(' ') + 1 || MAX_PASSAGE);
      if (/[\udc00-\udfff]/.test(whole[end] ?? '')) end--;
      // The marks also let the host know a password that was cut in two.
      const text = `${start ? '…' : ''}${whole.slice(start, end)}${end < whole.length ? '…' : ''}`;
      this.add({ element, text, isControl, isCard, level: start ? undefined : level });
      start = end;
    }
  }

  private add(passage: Passage): void {
    this.all.push(passage);
    this.chars += passage.text.length;
    this.isCut = this.all.length >= MAX_PASSAGES || this.chars > MAX_CHARS;
  }

  /** As `read`. */
  private readItem(item: Element, list: Element, depth: number): string {
    const known = keptItems.get(item);
    if (known && !this.isCut && this.readings.stillHolds(known.reading, item, list)) {
      for (const passage of known.passages) this.add(passage);
      return known.text;
    }
    const [position, first, frames] = [this.readings.position, this.all.length, this.frames];
    this.isInItem = true;
    const text = this.read(item, false, depth);
    this.isInItem = false;
    if (!this.isCut && !this.isTooDeep && frames === this.frames)
      keptItems.set(item, { reading: this.readings.since(position), passages: this.all.slice(first), text });
    return text;
  }

  /** Returns the text that belongs to the passage around `element`. */
  read(element: Element, inRow: boolean, depth: number): string {
    const tag = element.localName;
    this.isTooDeep ||= depth > MAX_DEPTH;
    if (SILENT.has(tag) || depth > MAX_DEPTH || this.isCut) return '';
    if (this.isInItem && tag !== 'td') this.readings.note(element);
    // What is in a closed disclosure is worth finding; what a style hides is not.
    if (tag !== 'td' && !isRendered(element) && !isInClosedDetails(element)) return '';
    if (tag === 'iframe') this.frames++;
    const role = element.getAttribute('role');
    const isCard = !inRow && isSmallCard(element);
    const isRow = tag === 'tr' || role === 'row' || isCard;
    const isHeading = !inRow && (role === 'heading' || /^h[1-6]$/.test(tag));
    const isBlock = isRow || isHeading || (BLOCKS.has(tag) && !inRow);
    // A table that lays out the page has whole articles in its rows.
    const isRecord = isCard || (isRow && !hasMoreElementsThan(element, 99) && !element.querySelector('h1, h2, h3'));
    let text = element.hasAttributes() ? labelText(element) : '';
    let controls = 0;
    const root = shadowOf(element);
    if (root) observeRoot(root);
    const isList = !inRow && !isRow && !this.isInItem && element.childElementCount >= MANY_ITEMS;
    for (const child of childrenOf(element)) {
      if (child instanceof Text) text += child.data;
      else if (child instanceof Element && tag !== 'textarea') {
        if (CONTROLS.has(child.localName)) controls++;
        const isOwnPassage = BLOCKS.has(child.localName) && !inRow && !isRow;
        // Text before a block comes before it, under the heading that it was written under.
        if (isBlock && !isHeading && isOwnPassage && text.length > 80) {
          this.emit(element, text, false);
          text = '';
        }
        text += isList ? this.readItem(child, element, depth + 1) : this.read(child, inRow || isRecord, depth + 1);
      }
    }
    if (tag === 'input' || tag === 'textarea') text += isPassword(element) ? '' : ` ${currentValue(element)}`;
    const isProse = tag === 'p' || tag === 'pre' || isHeading;
    if (isCard) {
      this.emit(element, text, collapse(text).length < 30, undefined, true);
    } else if (isBlock && !isProse && controls > 5 && controls === element.childElementCount && !root) {
      // A bar of links is no passage; each link is.
      const parts = [...element.children].filter(isRendered);
      for (const part of parts) this.emit(part, `${labelText(part)} ${part.textContent}`, true);
      const loose = [...element.childNodes].filter((child) => child instanceof Text);
      this.emit(element, loose.map((child) => child.data).join(' '), false);
    } else if (isBlock || depth === 0) {
      this.emit(element, text, controls === 1 && text.length < 60, isHeading ? levelOf(element) : undefined);
    } else if (isLoose(element)) {
      this.emit(element, text, true);
    } else {
      return SET_APART.has(tag) || BLOCKS.has(tag) || isSetApart(element) ? ` ${text} ` : text;
    }
    return ' ';
  }
}

/** One of a list, with something to click. Its parts say little apart, and a search may name several of them. */
function isSmallCard(element: Element): boolean {
  if (!CARDS.has(element.localName) || !hasSimilarSibling(element)) return false;
  const { cursor, display } = styleOf(element);
  if (display === 'inline' || (cursor !== 'pointer' && !element.firstElementChild)) return false;
  if (hasMoreElementsThan(element, MAX_CARD_ELEMENTS) || element.querySelector('h1, h2, pre, table, li')) return false;
  const isInnerCard = (part: Element): boolean =>
    hasSimilarSibling(part) &&
    ((part.childElementCount > 1 && !!part.querySelector(CARD_CONTROL)) ||
      (cursor !== 'pointer' && !part.matches(CARD_CONTROL) && styleOf(part).cursor === 'pointer'));
  return (
    (cursor === 'pointer' || !!element.querySelector(CARD_CONTROL)) &&
    collapse(element.textContent).length < MAX_CARD_CHARS &&
    ![...element.children].some(isInnerCard)
  );
}

/** Cells and badges are often spans, with no space between them in the markup. */
function isSetApart(element: Element): boolean {
  const hasNeighbour = element.previousSibling instanceof Element || element.nextSibling instanceof Element;
  return (
    element.localName === 'span' &&
    hasNeighbour &&
    (styleOf(element).display !== 'inline' || styleOf(element).paddingLeft !== '0px')
  );
}

function isInClosedDetails(element: Element): boolean {
  return !!element.closest('details:not([open])') && getComputedStyle(element).display !== 'none';
}

/** A control that stands directly in a large region, whose passage would be too big to show. */
function isLoose(element: Element): boolean {
  const isControl = CONTROLS.has(element.localName) || element.localName === 'label';
  return isControl && /^(body|main|form|nav|header|footer)$/.test(element.parentElement?.localName ?? 'body');
}

function labelText(element: Element): string {
  let text = '';
  for (const attribute of ['aria-label', 'alt', 'placeholder']) text += ` ${element.getAttribute(attribute) ?? ''}`;
  if (!element.firstChild) text += ` ${element.getAttribute('title') ?? ''}`;
  return text.trim() ? `${text} ` : '';
}
