// The record around a control: the row, card or dialog that says what pressing it is about.
import { childrenOf, clip, collapse, contains, isRendered, lineage, parentOf, SILENT } from './dom';
import { CONTROLS, LANDMARKS, roleOf } from './role';

export interface Context {
  element: WeakRef<Element>;
  kind: 'card' | 'dialog' | 'heading';
  /** One of many like it, which a list may reuse for other data. */
  isRepeated: boolean;
  /** Its first words, which usually name it. */
  lead: string;
  /** Its words outside controls and fields. */
  text: string;
  /** The same, cell by cell. */
  pieces: string[];
  /** Cells such as `5m`, which may be an age or a length. */
  spans: string[];
  /** Such as "3 days ago". */
  ages: string[];
  /** Kept apart, since links come and go on hover. */
  links: string[];
}

const MAX_PIECES = 40;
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
const HEADING = 'h1, h2, h3, h4, h5, h6, [role=heading]';

const AMOUNT = String.raw`(?:(?:about|over|almost|less than) )?(?:\d+|a few|an?)`;
const UNIT = '(?:s|m|h|d|w|y|mo|(?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|week|month|year|moment)s?)';
const SPAN = `(?:${AMOUNT} ?${UNIT},? )*${AMOUNT} ?${UNIT}`;
const RELATIVE_TIME = new RegExp(
  [
    String.raw`\b${SPAN}\.? (?:ago|left|remaining)\b`,
    String.raw`\bin ${SPAN}\b`,
    String.raw`\b(?:just now|moments ago|yesterday)\b`,
    String.raw`\b(?:vor|il y a|hace|há) (?:\d+|eine[mr]|une?|una|uma?) \p{L}+`,
    String.raw`\d+ ?(?:초|분|시간|일|주|개월|년) ?전|방금(?: 전)?`,
    String.raw`\d+ ?(?:秒|分钟|分鐘|分|小时|小時|時間|天|日)前|刚刚|たった今`,
  ].join('|'),
  'giu',
);

/** The same words whatever the time is. */
export function timeless(text: string): string {
  return text.replace(RELATIVE_TIME, '⏲');
}

/** Finds records, remembering what it read for as long as the page does not change. */
export class Records {
  private readonly read = new Map<Element, Context>();
  private readonly ofLinksIn = new Map<Element | null, Context | null>();
  private readonly headings = new Map<Element, Element | null>();

  /** `earlier` is kept while it still holds the control, so that a card stays one when its siblings go. */
  around(control: Element, role: string, earlier?: Context | null): Context | null {
    const kept = earlier?.isRepeated ? earlier.element.deref() : undefined;
    if (kept && contains(kept, control)) return this.of(kept, 'card');

    const parent = parentOf(control);
    if (role !== 'link') return this.above(parent, false) ?? this.underHeading(control);
    // A menu has many links in one parent.
    if (!this.ofLinksIn.has(parent)) this.ofLinksIn.set(parent, this.above(parent, true));
    return this.ofLinksIn.get(parent) ?? null;
  }

  /** The nearest words around a control. */
  beside(control: Element): Context | null {
    let ancestor = parentOf(control);
    for (let climbed = 0; ancestor && climbed < MAX_BESIDE_CLIMB; climbed++, ancestor = parentOf(ancestor)) {
      if (ancestor.childElementCount > MAX_CARD_CHILDREN || DIALOGS.has(roleOf(ancestor))) break;
      const context = this.of(ancestor, 'card');
      if (context.text) return context;
    }
    return null;
  }

  private above(parent: Element | null, isLink: boolean): Context | null {
    let card: Context | null = null;
    let climbed = 0;
    const says = (context: Context): boolean => !!context.text || (!isLink && context.links.length > 0);
    for (let ancestor = parent; ancestor; ancestor = parentOf(ancestor)) {
      const ancestorRole = roleOf(ancestor);
      if (REPEATED.has(ancestorRole)) {
        const context = this.of(ancestor, 'card');
        if (says(context)) return context;
      } else if (DIALOGS.has(ancestorRole)) {
        return card ?? this.of(ancestor, 'dialog');
      } else if (!card && climbed++ < MAX_CARD_CLIMB && isCard(ancestor, ancestorRole)) {
        const context = this.of(ancestor, 'card');
        if (says(context)) card = context;
      }
    }
    return card;
  }

  /** A single-page app may keep its buttons and change only the page's subject. */
  private underHeading(control: Element): Context | null {
    for (const ancestor of lineage(parentOf(control))) {
      if (!this.headings.has(ancestor)) this.headings.set(ancestor, firstShownHeading(ancestor));
      const heading = this.headings.get(ancestor);
      if (heading && !contains(heading, control)) {
        const text = timeless(collapse(heading.textContent.replace(/\(\d+\+?\)/g, ''))).slice(0, 200);
        const words = { lead: text, text, pieces: [text], spans: [], ages: [], links: [] };
        return { element: new WeakRef(heading), kind: 'heading', isRepeated: false, ...words };
      }
      const role = roleOf(ancestor);
      if (LANDMARKS.has(role) && role !== 'form' && role !== 'region') break;
    }
    return null;
  }

  private of(element: Element, kind: Context['kind']): Context {
    let context = this.read.get(element);
    if (!context) {
      context = { element: new WeakRef(element), kind, isRepeated: kind === 'card', ...wordsOf(element) };
      this.read.set(element, context);
    }
    return context;
  }
}

function firstShownHeading(scope: Element): Element | null {
  const first = scope.querySelector(HEADING);
  return !first || isRendered(first) ? first : ([...scope.querySelectorAll(HEADING)].find(isRendered) ?? null);
}

/** Whether it is one of a list. The panels of tabs or of a wizard are built alike too, but only one is shown. */
export function isCard(element: Element, role: string): boolean {
  if (CELLS.has(role) || role === 'tabpanel' || !hasTwin(element)) return false;
  const neighbours = [element.previousElementSibling, element.nextElementSibling];
  return (
    neighbours.some((each) => each && isRendered(each)) ||
    !element.getElementsByTagName('*').item(MAX_LONE_CARD_ELEMENTS)
  );
}

/** Whether a neighbour is built the same way, as cards in a list are. */
export function hasTwin(element: Element): boolean {
  return isBuiltAlike(element, element.previousElementSibling) || isBuiltAlike(element, element.nextElementSibling);
}

function isBuiltAlike(one: Element, other: Element | null): boolean {
  return (
    one.localName === other?.localName &&
    one.firstElementChild?.localName === other.firstElementChild?.localName &&
    one.lastElementChild?.localName === other.lastElementChild?.localName &&
    (one.getAttribute('class') === other.getAttribute('class') || one.classList[0] === other.classList[0])
  );
}

/** Reads the markup and not the rendering, so that what a style shows on hover is no change. */
function wordsOf(record: Element): Omit<Context, 'element' | 'kind' | 'isRepeated'> {
  const texts: string[] = [];
  const links: string[] = [];
  const spans: string[] = [];
  let lead = '';
  let nodes = 0;
  const add = (list: string[], raw: string): void => {
    const piece = collapse(raw.slice(0, 400)).replace(/^(\d+[smhdw]|now)$/, (span) => {
      spans.push(span);
      return '⏲';
    });
    if (!piece) return;
    list.push(piece);
    if (!lead && /[\p{L}\p{N}]/u.test(timeless(piece))) lead = timeless(piece);
  };
  const visit = (element: Element): void => {
    let run = '';
    for (const child of childrenOf(element)) {
      if (texts.length + links.length >= MAX_PIECES || nodes++ > MAX_NODES) break;
      if (child instanceof Text) run += child.data;
      if (!(child instanceof Element) || SILENT.has(child.localName)) continue;
      add(texts, run);
      run = '';
      const role = roleOf(child);
      const moment = child.getAttribute('datetime');
      if (role === 'link') add(links, child.textContent);
      else if (moment) add(texts, moment);
      else if (!CONTROLS.has(role) && !PASSING.has(role) && !child.ariaLive) visit(child);
    }
    add(texts, run);
  };
  visit(record);
  return {
    lead,
    text: timeless(texts.join(' ')),
    pieces: texts,
    spans,
    ages: texts.join(' ').match(RELATIVE_TIME) ?? [],
    links: links.map(timeless),
  };
}

/** `more` is what else names it. */
export function summary(context: Context | null, more: string[]): string {
  const words = [...(context?.links ?? []), context?.text, ...more].join(' ');
  return clip(collapse(words.replaceAll('⏲', '')), 160);
}

/** Whether its first words are only its place in the list, which stays when the data moves. */
export function isNumbered(context: Context): boolean {
  const [element, number] = [context.element.deref(), /^\D{0,10}?(\d{1,3})\W?$/.exec(context.lead)?.[1]];
  if (!context.isRepeated || !number || !element?.parentElement) return false;
  const place = Array.prototype.indexOf.call(element.parentElement.children, element);
  return Number(number) === place || Number(number) === place + 1;
}
