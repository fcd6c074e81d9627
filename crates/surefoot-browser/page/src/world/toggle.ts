// Controls that a click turns on and off though they are no boxes: disclosures, tabs and pressed buttons.

import { byIds, isRendered, parentOf, selfAndAncestors } from './dom';
import { kindOf } from './field';
import { inDocument } from './query_cache';
import { roleOf } from './role';

const MAX_OPENERS = 3;

/** `null` for any other control. */
export function toggleState(element: Element): boolean | null {
  const role = roleOf(element);
  if (kindOf(element, role) !== 'other' || role === 'combobox') return null;
  if (element.matches('details > summary')) return !!element.parentElement?.hasAttribute('open');
  const state = role === 'tab' ? element.ariaSelected : (element.ariaPressed ?? element.ariaExpanded);
  return state === 'true' || state === 'false' ? state === 'true' : null;
}

/** The tabs and disclosures without which the element would be hidden, the outermost first. */
export function openersOf(element: Element): Element[] {
  const isOpen = (each: Element | null | undefined): each is Element =>
    !!each &&
    !each.contains(element) &&
    toggleState(each) === true &&
    !each.matches('[aria-haspopup]:not([aria-haspopup=false]), [aria-pressed]') &&
    isRendered(each);
  const openers = [...selfAndAncestors(parentOf(element))].flatMap((panel) => candidatesFor(panel).find(isOpen) ?? []);
  return [...new Set(openers)].slice(0, MAX_OPENERS).reverse();
}

function candidatesFor(panel: Element): (Element | null | undefined)[] {
  const first = panel.firstElementChild;
  const isTitle = !!first?.matches('h1, h2, h3, h4, h5, h6') && first.childElementCount === 1;
  return [
    ...(panel.id ? inDocument('[aria-controls]').filter((each) => byIds(each, 'aria-controls').includes(panel)) : []),
    ...(panel.role === 'tabpanel' ? byIds(panel, 'aria-labelledby') : []),
    panel.localName === 'details' ? panel.querySelector('summary') : null,
    isTitle ? first?.firstElementChild : null,
    panel.previousElementSibling?.matches('button[aria-expanded]') ? panel.previousElementSibling : null,
  ];
}
