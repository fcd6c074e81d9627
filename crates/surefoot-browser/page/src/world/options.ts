// Finds an option by its label: in a select, and in a list that the page draws itself.

import type { ListOption } from '../messages.generated';
import { actionTarget, begin } from './act';
import { choiceOf, isInline, openPopups, searchFieldOf } from './choice';
import { isPointerCursor } from './clickable';
import { closest, contains, isVisible, selfAndAncestors, shownTexts, styleOf } from './dom';
import { announceChange, unfit } from './edit';
import { currentValue, isDisabled, optionLabel } from './field';
import { Refusal, refreshRefs } from './locate';
import { statesByClass } from './marks';
import { nameOf } from './name';
import { ariaOwner, namedLists, type OpenField, openField, popupsOf } from './popup';
import { queryAll } from './query_cache';
import { expectFrame } from './settle';
import { lineOf } from './snapshot';
import { collapse, withoutSymbols } from './text';

export const MAX_OPTIONS_LISTED = 30;
const MAX_OPTION_HEIGHT = 100;
const MAX_TEXTS = 5000;
const OPTION = '[role=option], [role^=menuitem], [role=treeitem], [role=radio], input[type=radio]';
const HAS_SUBMENU =
  '[aria-haspopup]:not([aria-haspopup=false]), [aria-expanded=false], [class*=expand], [class*=submenu]';

/** `namesOf` gives the kinds of name that an option has, the surest first. */
function bestMatches<T>(options: T[], wanted: string, namesOf: (option: T) => string[][]): T[] {
  const named = options.map((option) => ({ option, kinds: namesOf(option) }));
  for (const read of [collapse, (name: string) => withoutSymbols(name).toLowerCase()]) {
    for (const kind of named[0]?.kinds.keys() ?? []) {
      const found = named.filter(({ kinds }) =>
        kinds[kind]?.some((name) => read(name) === read(wanted) && (!!read(name) || !collapse(wanted))),
      );
      if (found.length) return found.map(({ option }) => option);
    }
  }
  return [];
}

function noOption(owner: Element, wanted: string, labels: string[], partial = false): Refusal {
  const stem = wanted.toLowerCase().slice(0, 3);
  const isNear = (label: string): number => Number(label.toLowerCase().includes(stem));
  const ranked = labels.length > MAX_OPTIONS_LISTED ? labels.toSorted((a, b) => isNear(b) - isNear(a)) : labels;
  const options = ranked.slice(0, MAX_OPTIONS_LISTED).map((label) => label.slice(0, 80));
  if (labels.length > options.length) options.push(`… ${labels.length - options.length} more`);
  return new Refusal({ problem: 'no_option', line: lineOf(owner), wanted, options, partial });
}

/** A select's popup is not part of the page, so its options are set directly. Returns what it should then show. */
export function choose(values: string[]): string {
  const select = actionTarget() as HTMLSelectElement;
  if (!select.multiple && values.length !== 1) throw unfit(select, 'takesOneValue');
  const find = (value: string): HTMLOptionElement => {
    const options = [...select.options];
    const [option] = bestMatches(options, value, (each) => [[optionLabel(each)], [each.value]]);
    if (!option) throw noOption(select, value, options.map(optionLabel));
    if (option.matches(':disabled')) throw unfit(select, 'disabledOption');
    return option;
  };
  values.map(find);
  // The page may draw the options anew when its last field is left.
  select.focus({ preventScroll: true });
  const chosen = values.map(find);
  for (const option of select.options) option.selected = chosen.includes(option);
  const wanted = [...select.options].filter((option) => chosen.includes(option)).map(optionLabel);
  announceChange(select);
  return wanted.join(', ');
}

function listsOf(field: OpenField): Element[] {
  return isInline(field.box) ? [field.box] : popupsOf(field);
}

/** Those that are drawn. A list may keep a few invisible ones for screen readers, and draw others that have no role. */
function optionsOf(field: OpenField): Element[] {
  const { box } = field;
  const lists = listsOf(field);
  const shown = queryAll(OPTION)
    .flatMap((each) => (each.matches('input') ? ((each as HTMLInputElement).labels?.[0] ?? each) : each))
    .filter(isVisible);
  const inside = (parts: Element[]): Element[] =>
    shown.filter((option) => parts.some((part) => contains(part, option)));
  // Some boxes show their choices as options too.
  const own = inside(lists.length || namedLists(box).length ? lists : [box]);
  if (own.length) return [...new Set(own)];
  const isOpenElsewhere = !lists.length && !namedLists(box).length && ariaOwner(box).ariaExpanded === 'true';
  return isOpenElsewhere ? shown.filter((option) => option.role === 'option') : lists.flatMap(itemsWithoutRole);
}

function itemsWithoutRole(list: Element): Element[] {
  const { width } = list.getBoundingClientRect();
  const itemOf = (text: Text): Element[] => {
    const around = [...selfAndAncestors(text.parentElement)];
    const parts = around
      .slice(0, Math.max(around.indexOf(list), 1))
      .filter((each) => each.getBoundingClientRect().height < MAX_OPTION_HEIGHT);
    const isLine = (each: Element): boolean => each.getBoundingClientRect().width > width * 0.8;
    const hasOwnPointer = (each: Element): boolean =>
      isPointerCursor(styleOf(each)) && !isPointerCursor(styleOf(each.parentElement ?? each));
    const item =
      parts.find(hasOwnPointer) ?? parts.find((each) => each.matches('li, label') || isLine(each)) ?? parts[0];
    return item && isVisible(item) && !item.closest('[role=alert], [role=status]') ? [item] : [];
  };
  return [...new Set(shownTexts(list, MAX_TEXTS).flatMap(itemOf))];
}

/** A label's name would have its words twice, since the box in it is named by them too. */
const wholeName = (option: Element): string =>
  option.localName === 'label' ? collapse((option as HTMLElement).innerText) : nameOf(option, 'option');

export const labelOf = (option: Element): string => withoutSymbols(wholeName(option)) || wholeName(option);

/** An option may explain itself in a second line, or have an avatar or a count beside its name. */
const textsOf = (option: Element): string[] => shownTexts(option, 6).map((text) => collapse(text.data));

/** The option of a list that the page draws itself. Refuses with the options seen so far if it is not on show. */
export function findOption(id: number, wanted: string): ListOption {
  refreshRefs();
  const field = openField(id);
  const options = optionsOf(field);
  const dataValueOf = (option: Element): string[] => option.getAttribute('data-value')?.split('\n', 1) ?? [];
  const firstLineOf = (option: Element): string[] =>
    option instanceof HTMLElement ? option.innerText.trim().split('\n', 1) : [];
  const matches = bestMatches(options, wanted, (each) => [
    [wholeName(each)],
    dataValueOf(each),
    firstLineOf(each),
    textsOf(each),
  ]);
  const usable = matches.filter(
    (option) => !isDisabled(option) && !/disabled/.test(option.getAttribute('class') ?? ''),
  );
  const [only, second] = usable;
  // What a search leaves of a list without roles may be only the words that nothing was found.
  const search = searchFieldOf(field.box, openPopups(field));
  const isSearching = !!search && !!currentValue(search);
  for (const option of options) if (option.role || !isSearching) field.offered.add(labelOf(option));
  if (second) throw unfit(field.box, 'ambiguousOption');
  if (!only && matches.length) throw unfit(field.box, 'disabledOption');
  if (!only) {
    const isPartial =
      options.some((option) => option.matches(HAS_SUBMENU)) || (!field.isReadToEnd && !!scrollerOf(field));
    throw noOption(field.box, wanted, [...field.offered], isPartial);
  }
  const label = labelOf(only);
  field.asked.add(label);
  const name = textsOf(only).find((text) => text.toLowerCase() === collapse(wanted).toLowerCase()) ?? label;
  return { name, line: lineOf(only), isChosen: isChosen(id, only, name) };
}

function isChosen(id: number, option: Element, name: string): boolean {
  if (option.ariaChecked === 'true' || option.querySelector('input:checked')) return true;
  // Some lists mark as selected what is merely highlighted, so the box has to agree.
  const isMarked =
    option.ariaSelected === 'true' || (option.ariaSelected === null && statesByClass(option).includes('selected'));
  const choice = isMarked && choiceOf(id, [name]);
  return !!choice && choice.selection === 'wanted' && !choice.isTyped;
}

function scrollerOf(field: OpenField): Element | null {
  const lists = listsOf(field);
  const scrolls = (each: Element): boolean =>
    each.scrollHeight > each.clientHeight + 4 && styleOf(each).overflowY !== 'visible';
  const scroller = closest(optionsOf(field).at(-1)?.parentElement ?? null, scrolls);
  return scroller && lists.some((list) => contains(list, scroller)) ? scroller : null;
}

export function scrollOptions(id: number, toTop: boolean): boolean {
  const field = openField(id);
  const scroller = scrollerOf(field);
  if (!scroller) return false;
  const from = scroller.scrollTop;
  const lastDrawn = Math.max(
    ...optionsOf(field)
      .slice(-50)
      .map((option) => option.getBoundingClientRect().top),
  );
  const step = Math.max(lastDrawn - scroller.getBoundingClientRect().top, scroller.clientHeight / 2);
  begin(null);
  expectFrame();
  scroller.scrollTo({ top: toTop ? 0 : from + step, behavior: 'instant' });
  const hasMoved = scroller.scrollTop !== from;
  field.isReadToEnd = !toTop && !hasMoved;
  return hasMoved;
}
