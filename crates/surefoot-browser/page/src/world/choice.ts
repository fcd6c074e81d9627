// What a list that the page draws itself shows as chosen.

import type { Choice, Chosen } from '../messages.generated';
import { removableChips } from './chips';
import { contains, focused, isRendered, isVisible, selfAndAncestors } from './dom';
import { currentValue, isReadOnly, kindOf } from './field';
import { isInDialog } from './modal';
import { labelOf, MAX_OPTIONS_LISTED } from './options';
import { ariaOwner, namedLists, type OpenField, openField, popupsOf } from './popup';
import { lineOf } from './snapshot';
import { collapse, hasWords, withoutSymbols } from './text';

const MAX_WIDGET_HEIGHT = 120;
const MARKED = '[aria-selected=true], [aria-checked=true]';

/** It is its own list, and always on show. */
export function isInline(box: Element): boolean {
  return /^(listbox|radiogroup)$/.test(box.role ?? '') && !box.hasAttribute('aria-expanded');
}

/** The chips, or the label, that a widget draws beside its field. */
function textBeside(box: Element, popups: Element[]): string {
  for (const widget of [...selfAndAncestors(box)].slice(1, 5)) {
    const lists = listsIn(widget, popups);
    const isLoose = (option: Element): boolean => isRendered(option) && !lists.some((list) => list.contains(option));
    const showsOptions = [...widget.querySelectorAll('[role=option]')].some(isLoose);
    const isMore = widget.getBoundingClientRect().height > MAX_WIDGET_HEIGHT || showsOptions;
    if (isMore || widget.querySelectorAll('[role=combobox]').length > 1) break;
    const whole = (widget as HTMLElement).innerText;
    const offers = lists.map((list) => list.innerText.trim());
    if (!offers.every((offer) => whole.includes(offer))) break;
    const text = without(whole, offers);
    if (collapse(text)) return text.split('\n').map(collapse).filter(Boolean).join(', ');
  }
  return '';
}

/** An open list shows every option, which says nothing of what is chosen. */
function listsIn(widget: Element, popups: Element[]): HTMLElement[] {
  const own = popups.filter((popup) => widget.contains(popup));
  const others = [...widget.querySelectorAll('[role=listbox], [role=menu]')].filter(
    (list) => !own.some((popup) => popup.contains(list)),
  );
  return [...own, ...others].filter((list) => list instanceof HTMLElement).filter(isRendered);
}

function valueBesideList(box: Element, popups: Element[]): string {
  const offers = listsIn(box, popups).map((list) => collapse(list.innerText));
  return without(currentValue(box), offers);
}

function without(text: string, parts: string[]): string {
  return parts.reduce((rest, part) => rest.replace(part, ''), text).trim();
}

/** An inline list is no popup. */
export function openPopups(field: OpenField): Element[] {
  return isInline(field.box) ? [] : popupsOf(field);
}

/** Whether an option is none of those with these names, whole or in part. */
function isOtherThan(names: string[], { asked }: OpenField): (name: string) => boolean {
  return (name) => !names.includes(name) && !(asked.has(name) && names.some((each) => hasWords(name, each)));
}

export function searchFieldOf(box: Element, popups: Element[]): Element | undefined {
  const inputs = [...popups, box].flatMap((part) => [part, ...part.querySelectorAll('input')]);
  const focus = focused();
  const isOwn = focus && [...popups, ariaOwner(box)].some((part) => contains(part, focus));
  const isUsable = (each: Element): boolean =>
    kindOf(each, '') === 'line' && !isReadOnly(each) && (each === focus ? isRendered(each) : isVisible(each));
  return [...(isOwn ? [focus] : []), ...inputs].find(isUsable);
}

/** Whether a drawn list now shows the options with these names as chosen. */
export function choiceOf(id: number, names: string[]): Choice {
  const field = openField(id);
  const { box, offered } = field;
  const inline = isInline(box);
  const popups = openPopups(field);
  const marked = [...box.querySelectorAll(`${MARKED}, input:checked`)];
  const value = inline ? marked.map(labelOf).join(', ') : valueBesideList(box, popups);
  const shown = withoutSymbols(value || (inline ? '' : textBeside(box, popups)));
  const others = [...offered].filter(isOtherThan(names, field));
  // The box may show an option among other chips, or a short form of it. "Not active" does not show "Active".
  const isShown = (name: string): boolean => {
    const longer = others.filter((other) => other.length > name.length && hasWords(other, name));
    return hasWords(without(shown, longer), name) || hasWords(name, shown);
  };
  const expanded = ariaOwner(box).ariaExpanded;
  const search = searchFieldOf(box, popups);
  return {
    line: lineOf(box),
    searchField: search ? lineOf(search).id : null,
    shown,
    selection: others.includes(shown) ? 'other' : names.every(isShown) ? 'wanted' : 'unclear',
    isTyped: !!value && box instanceof HTMLInputElement && value !== field.untypedValue,
    takesSeveral: inline && box.ariaMultiSelectable === 'true',
    isOpen: expanded === null ? popups.length > 0 : expanded === 'true',
    isInline: inline,
    inDialog: isInDialog(box),
  };
}

/** What a list that takes several has as chosen, apart from the options with these names. */
export function chosenBesides(id: number, names: string[]): Chosen[] {
  const field = openField(id);
  const { box, offered } = field;
  const inline = isInline(box);
  // The chips near a menu's button are not known to be that menu's.
  if (!inline && !ariaOwner(box).matches('[role=combobox], [role=listbox], input[aria-haspopup=listbox]')) return [];
  const isOther = isOtherThan(names, field);
  const popups = popupsOf(field);
  const shown = inline ? '' : `${valueBesideList(box, popups)}, ${textBeside(box, popups)}`;
  const options = [box, ...namedLists(box)]
    .filter((list) => list.ariaMultiSelectable === 'true' || (list === box && box.role === 'listbox' && inline))
    .flatMap((list) => [...list.querySelectorAll(MARKED)])
    .map((option) => ({ name: labelOf(option), element: option, isChip: false }))
    // Some popups mark as selected what is merely highlighted, so the box has to agree.
    .filter(({ name, element }) => isOther(name) && isVisible(element) && (inline || hasWords(shown, name)));
  const isKnownOther = (name: string): boolean => isOther(name) && offered.has(name);
  const isShortForm = (name: string): boolean => names.some((each) => hasWords(each, name) || hasWords(name, each));
  const chips = (inline ? [] : removableChips(box))
    .filter(({ name }) => isKnownOther(name) || !isShortForm(name))
    .map(({ name, remover }) => ({ name, element: remover, isChip: true }));
  return [...chips, ...options]
    .slice(0, MAX_OPTIONS_LISTED)
    .map(({ element, ...rest }) => ({ ...rest, line: lineOf(element) }));
}
