// Cuts the document into passages for the host to rank, and describes the ones that it picks.
import { childrenOf, collapse, isRendered, pageRoot, SILENT } from './dom';
import { currentValue, isPassword } from './field';
import type { Line } from './line';
import { catchUp } from './locate';
import { keepInSight, lineOf, lookAt } from './look';

/** Mirrors `Passages` in surefoot-browser. */
export interface Passages {
  texts: string[];
  /** For each passage, the index of its heading. */
  sections: number[];
  controls: number[];
  headings: string[];
  isCut: boolean;
}

export interface Hit {
  heading: Line | null;
  lines: Line[];
}

const MAX_PASSAGES = 100_000;
const MAX_CHARS = 8_000_000;
const MAX_PASSAGE = 4000;
const MAX_DEPTH = 400;
const HIT_QUOTA = 60;
const words = (text: string): Set<string> => new Set(text.split(/\s+/));
/** Tags decide, since asking for every element's style would cost more than the rest together. */
const BLOCKS = words(`address article aside blockquote caption dd details dialog div dl dt fieldset figcaption figure
  footer form h1 h2 h3 h4 h5 h6 header legend li main menu nav ol p pre section summary table tr ul`);
const CONTROLS = words('a button input select textarea');

let holders: Element[] = [];
let headingOf: (Element | null)[] = [];

export function passages(): Passages {
  const all: Passages = { texts: [], sections: [], controls: [], headings: [''], isCut: false };
  holders = [];
  headingOf = [];
  let heading: Element | null = null;
  let chars = 0;

  const emit = (holder: Element, raw: string, isControl: boolean): void => {
    const text = collapse(raw.slice(0, MAX_PASSAGE));
    if (!text) return;
    if (isControl) all.controls.push(all.texts.length);
    all.texts.push(text);
    all.sections.push(all.headings.length - 1);
    holders.push(holder);
    headingOf.push(heading);
    chars += text.length;
    all.isCut = all.texts.length >= MAX_PASSAGES || chars > MAX_CHARS;
  };

  /** Returns the text that belongs to the passage around `element`. */
  const read = (element: Element, inRow: boolean, depth: number): string => {
    const tag = element.localName;
    if (SILENT.has(tag) || depth > MAX_DEPTH || all.isCut) return '';
    const isHeading = /^h[1-6]$/.test(tag);
    const isBlock = BLOCKS.has(tag) && (!inRow || tag === 'tr');
    // What a closed disclosure holds is worth finding; what a style hides is not.
    if (tag !== 'td' && !isRendered(element) && !element.closest('details:not([open])')) return '';
    if (isHeading) {
      heading = element;
      all.headings.push(collapse(element.textContent).slice(0, 300));
    }
    let text = element.hasAttributes() ? labelText(element) : '';
    let controls = 0;
    for (const child of childrenOf(element)) {
      if (child instanceof Text) text += child.data;
      else if (child instanceof Element && tag !== 'textarea') {
        text += read(child, inRow || tag === 'tr', depth + 1);
        if (CONTROLS.has(child.localName)) controls++;
      }
    }
    if (tag === 'input' || tag === 'textarea') text += isPassword(element) ? '' : ` ${currentValue(element)}`;
    // A bar of links is no passage; each link is.
    if (
      isBlock &&
      controls > 5 &&
      controls === element.childElementCount &&
      tag !== 'p' &&
      tag !== 'pre' &&
      !isHeading
    ) {
      const parts = [...element.children].filter(isRendered);
      for (const part of parts) emit(part, `${labelText(part)} ${part.textContent}`, true);
      const loose = [...element.childNodes].filter((child) => child instanceof Text);
      emit(element, loose.map((child) => child.data).join(' '), false);
    } else if (isBlock || depth === 0) {
      emit(element, text, controls === 1 && text.length < 60);
    } else if (isLoose(element)) {
      emit(element, text, true);
    } else {
      return tag === 'td' || tag === 'th' || tag === 'br' || tag === 'option' || tag === 'button' || BLOCKS.has(tag)
        ? ` ${text} `
        : text;
    }
    return ' ';
  };
  read(pageRoot(), false, 0);
  return all;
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

export function describeHits(indices: number[]): Hit[] {
  catchUp();
  return indices.map((index) => {
    const holder = holders[index];
    const heading = headingOf[index];
    if (!holder?.isConnected) return { heading: null, lines: [] };
    keepInSight(holder);
    const closed = !isRendered(holder) && holder.closest('details:not([open])')?.querySelector('summary');
    const labelled = holder instanceof HTMLLabelElement && holder.control;
    return {
      heading: heading && heading !== holder && isRendered(heading) ? lineOf(heading) : null,
      lines: lookAt(closed || labelled || holder, false, HIT_QUOTA).lines,
    };
  });
}
