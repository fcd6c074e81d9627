// A control in words that outlast its page: for a person who approves a step, and for a saved program.

import type { Container, ElementDescription, Overlay, UnnamedField } from '../messages.generated';
import { captionBefore, MAX_CAPTION, NATIVE_FIELD, shownText } from './caption';
import { closest, focused, isRendered, pageRoot, parentOf, SILENT, selfAndAncestors } from './dom';
import { checkedOf, currentValue, hasShownLabel, isPassword, kindOf } from './field';
import { choiceAround } from './form_state';
import { guessName } from './guess';
import { freshElement } from './locate';
import { isInDialog } from './modal';
import { nameOf } from './name';
import { namedLists } from './popup';
import { everywhere } from './query_cache';
import { hasSimilarSibling } from './record';
import { maskTimes } from './relative_time';
import { CONTROLS, FIELDS, LANDMARKS, roleOf } from './role';
import { sentWith } from './sent_fields';
import { lineOf } from './snapshot';
import { collapse } from './text';
import { openersOf, toggleState } from './toggle';

const DRAWN_FIELD = '[aria-checked], [role=slider], [role=spinbutton], [role=combobox]';

const RECORDS = new Set(['row', 'listitem', 'article', 'treeitem']);
const AREAS = new Set([...LANDMARKS, 'dialog', 'alertdialog', 'group', 'table', 'menu', 'listbox', 'tabpanel']);
/** One more than a question shows, which is how it knows that there are more. */
const MAX_FIELDS = 101;
const MAX_VALUE = 10_001;
const MAX_CONTAINERS = 5;
const MAX_HEADING_CLIMB = 8;
const MAX_TEXTS = 8;
const MAX_TEXT = 120;

/** What a build or a framework made up, and will make up differently next time. */
const GENERATED = /\d{3}|[:«_]r\w+[:»_]|^(css|sc|jsx|ember|svelte)-?\w*\d|emotion-cache|\d[a-z]+\d/;

function labelOf(element: Element, role: string): string {
  return nameOf(element, role) || (CONTROLS.has(role) ? guessName(element, role) : '');
}

export function fieldsAround(id: number | null): [string, string][] {
  return fieldsWith(id === null ? (focused() ?? pageRoot()) : freshElement(id));
}

export function fieldsWith(control: Element): [string, string][] {
  // What was typed and then folded away is sent all the same.
  const isFolded = (field: Element): boolean => !!field.closest('details') && !!currentValue(field);
  return sentWith(control, `${NATIVE_FIELD}, ${DRAWN_FIELD}`)
    .filter((field) => isRendered(field) || hasShownLabel(field) || field.matches('[type=file]') || isFolded(field))
    .slice(0, MAX_FIELDS)
    .map((field) => {
      const value = field.matches('[type=checkbox], [type=radio], [aria-checked]')
        ? checkedOf(field)
        : currentValue(field);
      const label = labelOf(field, roleOf(field)) || field.getAttribute('name') || field.localName;
      return [label, isPassword(field) && value ? '(hidden)' : value.slice(0, MAX_VALUE)];
    });
}

/** The texts in a record that could name it: each is an element's whole text, and neither a button's nor a time. */
function textsOf(record: Element, control: Element): string[] {
  const isOwnText = (each: Element): boolean =>
    !SILENT.has(each.localName) &&
    !each.closest('button, select, textarea') &&
    !control.contains(each) &&
    [...each.childNodes].some((child) => child instanceof Text && child.data.trim()) &&
    isRendered(each);
  const texts = [...record.querySelectorAll('*')].slice(0, 200).filter(isOwnText);
  const names = (text: string): boolean =>
    text.length <= MAX_TEXT && /[\p{L}\p{N}]/u.test(text) && maskTimes(text) === text;
  return [...new Set(texts.map((each) => collapse(each.textContent)))].filter(names).slice(0, MAX_TEXTS);
}

function containerOf(ancestor: Element, control: Element): Container | null {
  const role = roleOf(ancestor);
  if (RECORDS.has(role)) return { kind: role, hasRole: true, name: '', texts: textsOf(ancestor, control) };
  if (AREAS.has(role)) return { kind: role, hasRole: true, name: nameOf(ancestor, role), texts: [] };
  if (role !== 'generic' || !hasSimilarSibling(ancestor)) return null;
  const texts = textsOf(ancestor, control);
  return texts.length ? { kind: cssKindOf(ancestor), hasRole: false, name: '', texts } : null;
}

function cssKindOf(element: Element): string {
  const [style] = [...element.classList].filter((each) => !GENERATED.test(each));
  return style ? `${element.localName}.${CSS.escape(style)}` : element.localName;
}

function unnamed(element: Element, role: string): UnnamedField | null {
  if (!FIELDS.has(role) || nameOf(element, role)) return null;
  // What a field that takes text shows is only its value, and an open list's options are no part of its name.
  const list = element.querySelector('[role=listbox], [role=menu]');
  const shows =
    kindOf(element, role) === 'other'
      ? shownText(element)
          .replace(list ? shownText(list) : '', '')
          .trim()
      : '';
  const before = captionBefore(element);
  return {
    caption: before?.caption ?? '',
    wrapper: before ? cssKindOf(before.wrapper) : '',
    shows: shows.length <= MAX_CAPTION ? shows : '',
  };
}

function selectorsOf(element: Element): string[] {
  const having = (name: string): string[] => {
    const value = element.getAttribute(name);
    if (!value || GENERATED.test(value)) return [];
    return [name === 'id' ? `#${CSS.escape(value)}` : `${element.localName}[${name}=${JSON.stringify(value)}]`];
  };
  const styles = [...element.classList].filter((each) => !GENERATED.test(each)).slice(0, 3);
  return [
    ...['data-testid', 'id', 'name', 'type'].flatMap(having),
    ...styles.map((style) => `${element.localName}.${CSS.escape(style)}`),
  ];
}

/** For content that has no mark of its own: its tag, under the nearest elements that have one. */
function selectorsByPlace(element: Element): string[] {
  const outer = [...selfAndAncestors(parentOf(element))].slice(0, 3).flatMap(selectorsOf);
  const tag = CSS.escape(element.localName);
  return [...(/^h[12]$/.test(tag) ? [tag] : []), ...outer.map((selector) => `${selector} ${tag}`)];
}

/** The field whose list an option is in. */
function listOf(option: Element): number | null {
  const field = everywhere('[role=combobox]').find((each) => namedLists(each).some((list) => list.contains(option)));
  return field ? lineOf(field).id : null;
}

function overlayOf(element: Element): Overlay {
  if (closest(element, (each) => /^(alert)?dialog$/.test(roleOf(each)))) return 'dialog';
  return isInDialog(element) ? 'fixed' : 'none';
}

/** The last heading before a control, in the smallest part of the page that has one. */
function headingBefore(element: Element): string {
  const isBefore = (heading: Element): boolean =>
    !!(heading.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING) && isRendered(heading);
  for (const part of [...selfAndAncestors(element)].slice(0, MAX_HEADING_CLIMB)) {
    const heading = [...part.querySelectorAll('h1, h2, h3, h4, h5, h6, [role=heading]')].findLast(isBefore);
    if (heading) return nameOf(heading, 'heading').slice(0, MAX_TEXT);
  }
  return '';
}

export function describeElement(id: number): ElementDescription {
  const named = freshElement(id);
  const element =
    named instanceof HTMLLabelElement && named.control && isRendered(named.control) ? named.control : named;
  const role = roleOf(element);
  const kind = kindOf(element, role);
  const box = (named instanceof HTMLLabelElement && named.control) || named;
  // A list is not known by the rows that it has today.
  const isList = element.matches('table, tbody, ul, ol') || /^(table|grid|treegrid|list|feed)$/.test(role);
  const ownText = !isList && element.childElementCount < 20 ? collapse(element.textContent) : '';
  return {
    role,
    name: labelOf(element, role) || (kind === 'other' && ownText.length <= MAX_TEXT ? ownText : ''),
    isField: kind !== 'other',
    isPassword: isPassword(element),
    isBox: kind === 'check' || kind === 'radio',
    isChecked: kindOf(box, roleOf(box)) === 'check' ? checkedOf(box) === 'true' : null,
    isOpen: element.ariaExpanded === 'true',
    hasPopup: (element.ariaHasPopup ?? 'false') !== 'false',
    isOn: toggleState(element),
    takesNumber: element.matches('input[type=number], input[inputmode=decimal]'),
    takesLongText: kind === 'area' || kind === 'editor',
    fieldName: element.getAttribute('name') ?? '',
    choice: choiceAround(box),
    overlay: overlayOf(element),
    heading: role === 'button' ? headingBefore(element) : '',
    list: role === 'option' ? listOf(element) : null,
    openers: openersOf(element).map((opener) => lineOf(opener).id),
    unnamed: unnamed(element, role),
    containers: [...selfAndAncestors(parentOf(element))]
      .flatMap((each) => containerOf(each, element) ?? [])
      .slice(0, MAX_CONTAINERS),
    selectors: selectorsOf(element),
    places: selectorsByPlace(element),
  };
}

/** Where the page took its code and data from. It cannot work without those. */
export function sources(): string[] {
  const loaded = performance.getEntriesByType('resource') as PerformanceResourceTiming[];
  const needed = loaded.filter((each) => /^(script|link|fetch|xmlhttprequest|iframe|other)$/.test(each.initiatorType));
  return [...new Set(needed.map((each) => new URL(each.name).origin))].slice(0, 30);
}
