// Choosing: in a select, and in a list that the page draws itself.

import type { Choice, Chosen, Line } from '../messages.generated';
import { actionTarget } from './act';
import { removableChips } from './chips';
import { byIds, closest, contains, isRendered, selfAndAncestors } from './dom';
import { announceChange, unfit } from './edit';
import { currentValue, optionLabel } from './field';
import { freshElement, Refusal, refreshRefs } from './locate';
import { nameOf } from './name';
import { queryAll } from './query_cache';
import { lineOf } from './snapshot';
import { collapse } from './text';

const MAX_OPTIONS_LISTED = 30;
const MAX_WIDGET_HEIGHT = 120;

/** The names that each list last showed. */
const offered = new WeakMap<Element, string[]>();

function bestMatches<T>(options: T[], wanted: string, namesOf: (option: T) => string[]): T[] {
  const tests = [
    (name: string) => name === collapse(wanted),
    (name: string) => name.toLowerCase() === collapse(wanted).toLowerCase(),
  ];
  for (const test of tests) {
    for (const which of [0, 1, 2]) {
      const found = options.filter((option) => test(namesOf(option)[which] ?? '\n'));
      if (found.length) return found;
    }
  }
  return [];
}

function noOption(owner: Element, wanted: string, labels: string[]): Refusal {
  const stem = wanted.toLowerCase().slice(0, 3);
  const isNear = (label: string): number => Number(label.toLowerCase().includes(stem));
  const ranked = labels.length > MAX_OPTIONS_LISTED ? labels.toSorted((a, b) => isNear(b) - isNear(a)) : labels;
  const options = ranked.slice(0, MAX_OPTIONS_LISTED).map((label) => label.slice(0, 80));
  return new Refusal({ problem: 'no_option', line: lineOf(owner), wanted, options });
}

/** A select's popup is not part of the page, so its options are set directly. Returns what it should then show. */
export function choose(values: string[]): string {
  const select = actionTarget() as HTMLSelectElement;
  if (!select.multiple && values.length !== 1) throw unfit(select, 'takesOneValue');
  const options = [...select.options];
  const chosen = values.map((value) => {
    const [option] = bestMatches(options, value, (each) => [optionLabel(each), each.value]);
    if (!option) throw noOption(select, value, options.map(optionLabel));
    if (option.matches(':disabled')) throw unfit(select, 'disabledOption');
    return option;
  });
  select.focus({ preventScroll: true });
  for (const option of options) option.selected = chosen.includes(option);
  const wanted = currentValue(select);
  announceChange(select);
  return wanted;
}

/** Some lists have plain links in place of options. */
function itemsWithoutRole(list: Element): Element[] {
  const hasOptions = list.role !== 'listbox' || list.querySelector('[role=option]');
  return hasOptions ? [] : [...list.querySelectorAll('a[href]')].filter(isRendered);
}

/** An option may explain itself in a second line. */
function firstLineOf(option: Element): string {
  const [first = ''] = option instanceof HTMLElement ? option.innerText.trim().split('\n') : [];
  return collapse(first) || '\n';
}

function listsOf(box: Element): Element[] {
  const owners = [box, ...box.querySelectorAll('[aria-controls]')];
  return owners.flatMap((each) => [...byIds(each, 'aria-controls'), ...byIds(each, 'aria-owns')]);
}

/** The option of a list that the page draws itself. Refuses with the options on show if it is not among them. */
export function findOption(id: number, wanted: string): Line {
  const box = freshElement(id);
  refreshRefs();
  const lists = listsOf(box);
  const shown = queryAll('[role=option], [role=menuitem], [role=menuitemradio]').filter(isRendered);
  const own = shown.filter((option) => [box, ...lists].some((list) => contains(list, option)));
  const marked = own.length || lists.length ? own : shown.filter((option) => option.role === 'option');
  const options = marked.length ? marked : lists.flatMap(itemsWithoutRole);
  const label = (option: Element): string => nameOf(option, 'option');
  offered.set(box, options.length ? options.map(label) : (offered.get(box) ?? []));
  const namesOf = (each: Element): string[] => [
    label(each),
    each.getAttribute('data-value') ?? '\n',
    firstLineOf(each),
  ];
  const [only, second] = bestMatches(options, wanted, namesOf);
  if (second) throw unfit(box, 'ambiguousOption');
  if (!only) throw noOption(box, wanted, options.map(label));
  return lineOf(only);
}

/** The chips, or the label, that a widget draws beside its field. */
function textBeside(box: Element): string {
  for (const widget of [...selfAndAncestors(box)].slice(1, 5)) {
    const lists = listsIn(widget);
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
function listsIn(widget: Element): HTMLElement[] {
  return [...widget.querySelectorAll<HTMLElement>('[role=listbox], [role=menu]')].filter(isRendered);
}

function valueBesideList(box: Element): string {
  const offers = listsIn(box).map((list) => collapse(list.innerText));
  return without(currentValue(box), offers);
}

function without(text: string, parts: string[]): string {
  return parts.reduce((rest, part) => rest.replace(part, ''), text).trim();
}

function hasWords(text: string, words: string): boolean {
  const spaced = (each: string): string =>
    ` ${each
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, ' ')
      .trim()} `;
  return spaced(words).trim() ? spaced(text).includes(spaced(words)) : !!words && text.includes(words);
}

/** Whether a drawn list now shows the options with these names as chosen. */
export function choiceOf(id: number, names: string[]): Choice {
  const box = freshElement(id);
  const isList = box.role === 'listbox';
  const marked = [...box.querySelectorAll('[aria-selected=true], [aria-checked=true]')];
  const value = isList ? marked.map((option) => nameOf(option, 'option')).join(', ') : valueBesideList(box);
  const shown = value || (isList ? '' : textBeside(box));
  const others = (offered.get(box) ?? []).filter((name) => !names.includes(name));
  // The box may show an option among other chips, or a short form of it. "Not active" does not show "Active".
  const isShown = (name: string): boolean => {
    const longer = others.filter((other) => other.length > name.length && hasWords(other, name));
    return hasWords(without(shown, longer), name) || hasWords(name, shown);
  };
  return {
    shown,
    selection: others.includes(shown) ? 'other' : names.every(isShown) ? 'wanted' : 'unclear',
    isTyped: !!value && box instanceof HTMLInputElement,
    takesSeveral: isList && box.ariaMultiSelectable === 'true',
    isOpen: box.ariaExpanded === 'true',
    inDialog: !!closest(box, (each) => each.matches('dialog, [role=dialog], [role=alertdialog]')),
  };
}

/** What a list that takes several has as chosen, apart from the options with these names. */
export function chosenBesides(id: number, names: string[]): Chosen[] {
  const box = freshElement(id);
  const isList = box.role === 'listbox';
  const isOther = (name: string): boolean => !names.includes(name);
  const shown = isList ? '' : `${valueBesideList(box)}, ${textBeside(box)}`;
  const options = [box, ...listsOf(box)]
    .filter((list) => list.ariaMultiSelectable === 'true' || (isList && list === box))
    .flatMap((list) => [...list.querySelectorAll('[aria-selected=true], [aria-checked=true]')])
    .map((option) => ({ name: nameOf(option, 'option'), element: option, isChip: false }))
    // Some popups mark as selected what is merely highlighted, so the box has to agree.
    .filter(({ name, element }) => isOther(name) && isRendered(element) && (isList || hasWords(shown, name)));
  const isKnownOther = (name: string): boolean => isOther(name) && !!offered.get(box)?.includes(name);
  const isShortForm = (name: string): boolean => names.some((each) => hasWords(each, name) || hasWords(name, each));
  const chips = (isList ? [] : removableChips(box))
    .filter(({ name }) => isKnownOther(name) || !isShortForm(name))
    .map(({ name, remover }) => ({ name, element: remover, isChip: true }));
  return [...chips, ...options]
    .slice(0, MAX_OPTIONS_LISTED)
    .map(({ element, ...rest }) => ({ ...rest, line: lineOf(element) }));
}
