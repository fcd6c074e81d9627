// Describes the passages that the host picked: enough to answer a question, and the refs to act on it.

import type { Hit, Line } from '../messages.generated';
import { controlAfter, MAX_CAPTION } from './caption';
import { clickables, isPointerCursor } from './clickable';
import { closest, hasMoreElementsThan, isRendered, pageRoot, selfAndAncestors, styleOf } from './dom';
import { refreshRefs } from './locate';
import { CARD_CONTROL, type Passage, passageAt } from './passages';
import { hasSimilarSibling } from './record';
import { CONTROLS, FIELDS, roleOf } from './role';
import { keepInSnapshots, lineOf, linesOf } from './snapshot';
import { clip } from './text';

const HIT_QUOTA = 60;
const MAX_CONTROLS = 4;
/** A card with more elements or characters than these is too much to show for one of its passages. */
const CARD_ELEMENTS = 16;
const CARD_CHARS = 300;
const LEAD_CHARS = 160;
const TITLE_BAR_CHARS = 40;

export function describeHits(indices: number[]): Hit[] {
  refreshRefs();
  return indices.map((index) => {
    const passage = passageAt(index);
    if (!passage?.element.isConnected) return { heading: null, lines: [] };
    keepInSnapshots(passage.element);
    const title = passage.heading?.element;
    const isUnderTitle =
      title && isRendered(title) && (passage.text.length > LEAD_CHARS || sectionOf(title).contains(passage.element));
    const heading = isUnderTitle ? { ...lineOf(title), text: undefined } : null;
    const card = passage.isCard ? passage.element : cardAround(passage.element);
    if (card)
      return {
        heading: title && card.contains(title) ? null : heading,
        lines: withoutNeedlessRef(card, linesOf(card, HIT_QUOTA)),
      };
    if (passage.heading !== passage || !heading)
      return { heading, lines: withoutNeedlessRef(passage.element, withItsField(passage)) };
    // A heading is best told from its like by the words under it.
    const next = [1, 2, 3].map((step) => passageAt(index + step)).find((each) => each && each.text.length > 20);
    const hasLead = next?.heading === passage && next.text.length < LEAD_CHARS && isRendered(next.element);
    const link = linesOf(passage.element, HIT_QUOTA)[0]?.children?.find((line) => line.name === heading.name);
    return { heading, lines: [...(link ? [link] : []), ...(hasLead ? describe(next) : [])] };
  });
}

/** What a heading is the heading of. One in a side bar or a title bar says nothing of what follows that. */
function sectionOf(heading: Element): Element {
  const own = heading.textContent.length;
  return closest(heading, (each) => each.textContent.trim().length > own + TITLE_BAR_CHARS) ?? pageRoot();
}

/** A card that is not clicked itself needs no ref beside those of its controls. */
function withoutNeedlessRef(card: Element, lines: Line[]): Line[] {
  const [own] = lines;
  const isLabel = card.localName === 'label' && own?.children?.length === 1;
  if (own && isLabel) own.hasRef = false;
  if (
    own?.role === 'generic' &&
    !clickables.has(card) &&
    !isPointerCursor(styleOf(card)) &&
    own.children?.some((part) => part.hasRef)
  )
    own.hasRef = false;
  return lines;
}

/** Words that stand before a field are wanted for that field's sake. */
function withItsField(passage: Passage): Line[] {
  const { element, text } = passage;
  const field = text.length <= MAX_CAPTION && !(element as HTMLLabelElement).control && controlAfter(element);
  const lines = field && FIELDS.has(roleOf(field)) ? linesOf(field, HIT_QUOTA) : [];
  return lines[0]?.isNameGuessed ? lines : [...describe(passage), ...lines];
}

/** What a passage is clicked through: the clickable or small record that it is part of. */
function cardAround(element: Element): Element | null {
  const isClickable = (each: Element): boolean =>
    isPointerCursor(styleOf(each)) && !hasMoreElementsThan(each, HIT_QUOTA);
  const outer = [...selfAndAncestors(element)].slice(0, 6).findLast(isClickable);
  if (outer && outer !== element && isClickable(element)) return outer;

  const hasControl = (each: Element): boolean => !!each.querySelector(CARD_CONTROL);
  if (element.matches('tr, li, [role=row]') && hasControl(element)) return null;
  let climbed = 0;
  const card = closest(
    element.parentElement,
    (each) => climbed++ > 2 || each.matches('li, article') || hasSimilarSibling(each),
  );
  if (!card || climbed > 3 || hasMoreElementsThan(card, CARD_ELEMENTS)) return null;
  const hasPointerPart = [...card.querySelectorAll('*')].some((part) => isPointerCursor(styleOf(part)));
  return (hasControl(card) || hasPointerPart) && card.textContent.trim().length < CARD_CHARS && isRendered(element)
    ? card
    : null;
}

function describe({ element, text, isControl }: Passage): Line[] {
  const summary = !isRendered(element) && closedSummary(element);
  if (summary) return [{ ...lineOf(summary), children: [{ role: 'text', id: 0, text }], text: undefined }];
  const lines = linesOf((element instanceof HTMLLabelElement && element.control) || element, HIT_QUOTA);
  const [own] = lines;
  // The items of a list inside this one are passages of their own.
  if (own?.role === 'listitem') own.children = own.children?.filter((line) => line.role !== 'list');
  const isRecord = own?.role === 'row' || element.textContent.length < text.length + 80;
  const isProse = element.matches('p, pre') || (text.length > LEAD_CHARS && own?.role !== 'row') || !isRecord;
  if (isControl && isRecord) return lines;
  if (!isProse && element !== pageRoot()) return lines;

  // Running text reads better, and costs less, in one piece with its links after it.
  const controls = (element === pageRoot() ? lines : (own?.children ?? []))
    .filter((line) => CONTROLS.has(line.role) && line.name && (line.role !== 'link' || text.includes(line.name)))
    .slice(0, MAX_CONTROLS)
    .map((line) => ({ ...line, url: undefined, name: clip(line.name ?? '', 80) }));
  const line = element === pageRoot() || !own ? { role: 'text', id: 0 } : own;
  return [{ ...line, text, children: controls }];
}

/** What has to be opened first for a passage to be seen. */
function closedSummary(element: Element): Element | null | undefined {
  return closest(element, (each) => each.matches('details:not([open])') && isRendered(each))?.querySelector('summary');
}
