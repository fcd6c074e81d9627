// Why an element is not drawn, or cannot be reached by the pointer.
import type { Cause, Concealment, HiddenMatch, Line, Locator } from '../messages.generated';
import { cutOf, isEmpty } from './clipping';
import { byIds, closest, contains, isRendered, parentOf, selfAndAncestors, shadowOf, styleOf } from './dom';
import { freshElement, Refusal } from './locate';
import { hiddenMatches, hiddenName } from './match';
import { queryAll } from './query_cache';
import { lineOf } from './snapshot';
import { clip } from './text';

export interface Hindrance {
  cause: Cause;
  by: Element;
}

const MAX_MATCHES = 2;
const MAX_CLASSES = 3;

/** Such as `p#total.price`. */
export function selectorOf(element: Element): string {
  const id = element.getAttribute('id');
  const classes = [...element.classList].slice(0, MAX_CLASSES).map((name) => `.${name}`);
  return clip(`${element.localName}${id ? `#${id}` : ''}${classes.join('')}`, 200);
}

/** The element that an inherited value comes from. */
function sourceOf(element: Element, property: 'visibility' | 'pointerEvents'): Element {
  const value = styleOf(element)[property];
  const isSource = (each: Element): boolean => {
    const parent = parentOf(each);
    return !parent || styleOf(parent)[property] !== value;
  };
  return closest(element, isSource) ?? element;
}

/** How `each` keeps itself, or `element` in it, from being laid out. */
function hides(each: Element, element: Element): Cause | null {
  const parent = each.parentElement;
  if (parent && shadowOf(parent) && parentOf(each) === parent) return 'unslotted';
  const { display, contentVisibility } = styleOf(each);
  if (display === 'none') {
    if (each.matches('dialog:not([open]), [popover]:not(:popover-open)')) return 'closed';
    return each.hasAttribute('hidden') ? 'hiddenAttribute' : 'display';
  }
  if (each === element) return null;
  const summary = each.querySelector(':scope > summary');
  if (each.matches('details:not([open])') && !(summary && contains(summary, element))) return 'closed';
  return contentVisibility === 'hidden' ? 'contentVisibility' : null;
}

/** The outermost cause, since that has to be undone first. */
export function whyNotDrawn(element: Element): Hindrance | null {
  for (const by of [...selfAndAncestors(element)].reverse()) {
    const cause = hides(by, element);
    if (cause) return { cause, by };
  }
  return styleOf(element).visibility === 'visible'
    ? null
    : { cause: 'visibility', by: sourceOf(element, 'visibility') };
}

/** For an element that is drawn. */
export function whyOutOfReach(element: Element): Hindrance[] {
  const found: Hindrance[] = [];
  const box = element.getBoundingClientRect();
  const cut = cutOf(element, box, false);
  const fixed = closest(element, (each) => styleOf(each).position === 'fixed');
  const isOutside = (each: Element): boolean => {
    const { left, top, right, bottom } = each.getBoundingClientRect();
    if (fixed) return right <= 0 || bottom <= 0 || left >= innerWidth || top >= innerHeight;
    return bottom + scrollY <= 0 || (right + scrollX <= 0 && styleOf(document.documentElement).direction === 'ltr');
  };
  const placed = [...selfAndAncestors(element)].filter((each) => /absolute|fixed/.test(styleOf(each).position));
  const outside = placed.findLast(isOutside);
  if (isEmpty(box) && styleOf(element).display !== 'contents') found.push({ cause: 'noSize', by: element });
  else if (cut && isEmpty(cut.kept)) found.push({ cause: 'clips', by: cut.by });
  else if (outside && isOutside(element)) found.push({ cause: 'offScreen', by: outside });
  const inert = closest(element, (each) => each.hasAttribute('inert'));
  if (inert) found.push({ cause: 'inert', by: inert });
  if (styleOf(element).pointerEvents === 'none')
    found.push({ cause: 'pointerEvents', by: sourceOf(element, 'pointerEvents') });
  return found;
}

function openerOf(hidden: Element): Element | undefined {
  const controlled = (control: Element): Element[] =>
    ['aria-controls', 'popovertarget', 'commandfor'].flatMap((attribute) => byIds(control, attribute));
  const controls = queryAll('[aria-controls], [popovertarget], [commandfor]');
  const beside = hidden.previousElementSibling;
  return [
    ...(hidden.localName === 'details' ? hidden.querySelectorAll(':scope > summary') : []),
    ...controls.filter((control) => controlled(control).includes(hidden)),
    ...(beside?.ariaExpanded === 'false' ? [beside] : []),
  ].find(isRendered);
}

function concealment(element: Element, hindrance: Hindrance | null | undefined): Concealment | null {
  if (!hindrance) return null;
  const { cause, by } = hindrance;
  const opener = openerOf(by);
  return { cause, ancestor: by === element ? null : selectorOf(by), opener: opener ? lineOf(opener) : null };
}

function namedLine(element: Element): Line {
  const line = lineOf(element);
  return { ...line, name: line.name || clip(hiddenName(element), 80) };
}

export function refuseHidden(element: Element): Refusal {
  return new Refusal({ problem: 'hidden', line: namedLine(element), why: concealment(element, whyNotDrawn(element)) });
}

export function refuseOutOfReach(element: Element): Refusal {
  const why = concealment(element, whyOutOfReach(element)[0]);
  return new Refusal({ problem: 'out_of_reach', line: lineOf(element), why });
}

function asHiddenMatch(element: Element): HiddenMatch[] {
  const why = concealment(element, whyNotDrawn(element));
  return why ? [{ line: namedLine(element), why }] : [];
}

export const hiddenMethods = {
  locateHidden: (locator: Locator) => hiddenMatches(locator).slice(0, MAX_MATCHES).flatMap(asHiddenMatch),
  asHidden: (id: number) => asHiddenMatch(freshElement(id))[0],
};
