// The elements that a role and name, some words or a selector stand for.

import type { Locator } from '../messages.generated';
import { controlAfter } from './caption';
import { isPointerCursor } from './clickable';
import { itemLabelledBy } from './diagram';
import { byIds, closest, contains, isRendered, parentOf, SILENT, styleOf } from './dom';
import { hasShownLabel } from './field';
import { guessName } from './guess';
import { comesOnHover } from './hover';
import { inRecordWith } from './in_record';
import { isBehindModal } from './modal';
import { nameOf, placeholderOf } from './name';
import { queryAll } from './query_cache';
import { CHECKABLE, CONTROLS, FIELDS, isReplacedField, roleOf } from './role';
import { collapse, hasWords, withoutLabelMarks, withoutSymbols } from './text';

type IsShown = (element: Element) => boolean;

/** As a target's role, it stands for any control that takes a value. */
const ANY_FIELD = 'field';

const MAX_NEAR = 200;

const fold = (text: string): string => collapse(text).toLowerCase();
const isShown: IsShown = (element) => (isRendered(element) || hasShownLabel(element)) && !isReplacedField(element);

function withRole(role: string, shown: IsShown): Element[] {
  const hasRole = (element: Element): boolean => {
    const own = roleOf(element);
    return role === ANY_FIELD ? FIELDS.has(own) || CHECKABLE.has(own) : own === role || element.role === role;
  };
  return queryAll('*').filter((element) => hasRole(element) && shown(element));
}

function byRole(role: string, name: string, shown = isShown): { found: Element[]; near: () => Element[] } {
  const wanted = fold(name);
  const named = withRole(role, shown).map((element) => {
    const ownRole = roleOf(element);
    const own = nameOf(element, ownRole) || (isRendered(element) ? '' : hiddenName(element));
    const takesGuess = CONTROLS.has(ownRole) && (!own || own === collapse(placeholderOf(element)));
    const text = own || element.childElementCount >= 20 ? '' : collapse(element.textContent);
    const placeholder = role === ANY_FIELD ? collapse(placeholderOf(element)) : '';
    const title = /[\p{L}\p{N}]/u.test(own) ? '' : collapse(element.getAttribute('title') ?? '');
    const others = [takesGuess ? guessName(element, ownRole) : '', text, placeholder, title].filter(Boolean);
    return { element, own, names: own || !others.length ? [own, ...others] : others };
  });
  const pick = (test: (name: string) => boolean): Element[] =>
    named.filter((each) => each.names.some(test)).map((each) => each.element);
  const found = firstFound(
    // A guess or the text stands in for a name only where nothing has that name.
    () => named.filter((each) => each.own && each.own === collapse(name)).map((each) => each.element),
    () => pick((each) => each === collapse(name)),
    // A required field's star, a label's colon and an icon are not worth a refusal.
    () => pick((each) => withoutSymbols(withoutLabelMarks(fold(each))) === wanted),
    () =>
      role === ANY_FIELD
        ? byText(name)
            .filter((words) => withoutLabelMarks(fold(words.textContent)) === wanted)
            .flatMap((words) => controlAfter(words) ?? [])
        : [],
  );
  const near = (): Element[] => {
    const words = wanted.split(' ').filter((word) => word.length > 2);
    const alike = [
      ...pick((each) => !!each && (fold(each).includes(wanted) || wanted.includes(fold(each)))),
      ...pick((each) => words.some((word) => hasWords(each, word))),
    ];
    return alike.length ? alike : pick(() => true);
  };
  return { found, near };
}

/** A hidden element has no accessible name. This is about the one that it would have. */
export function hiddenName(element: Element): string {
  const labels = element.localName === 'form' ? [] : ((element as HTMLInputElement).labels ?? []);
  const labelled = [...byIds(element, 'aria-labelledby'), ...labels].map((label) => label.textContent).join(' ');
  return collapse(
    element.ariaLabel ?? (labelled.trim() || element.textContent.trim() || element.getAttribute('title')) ?? '',
  );
}

function firstFound(...searches: (() => Element[])[]): Element[] {
  for (const search of searches) {
    const found = search();
    if (found.length) return found;
  }
  return [];
}

/** The innermost elements that show these words, or the controls around them. */
function byText(text: string, shown: IsShown = isRendered): Element[] {
  const showing = (read: (text: string) => string): Element[] => {
    const has = (element: Element): boolean => read(element.textContent).includes(read(text));
    const isInnermost = (element: Element): boolean => has(element) && ![...element.children].some(has);
    const all = queryAll('*').filter(
      (each) => each.childElementCount < 20 && !SILENT.has(each.localName) && isInnermost(each) && shown(each),
    );
    const exact = all.filter((element) => read(withoutSymbols(element.textContent)) === read(withoutSymbols(text)));
    return exact.length ? exact : all;
  };
  // A snapshot puts spaces between parts that have none in the markup.
  const found = firstFound(
    () => showing(fold),
    () => (/\S\s+\S/.test(text) ? showing((each) => fold(each).replace(/[ |]/g, '')) : []),
  );
  return [...new Set(found.map((element) => element.closest('a[href], button') ?? itemLabelledBy(element) ?? element))];
}

/** Controls that show no words, but are called by these. */
function byName(text: string, shown: IsShown): Element[] {
  const isCalledSo = (element: Element): boolean => {
    const role = roleOf(element);
    const hasNoWords = FIELDS.has(role) || !/\p{L}/u.test(element.textContent);
    if (!hasNoWords || !(CONTROLS.has(role) || controlAround(element) === element) || !shown(element)) return false;
    const name = nameOf(element, role) || (isRendered(element) ? guessName(element, role) : hiddenName(element));
    return [name, element.getAttribute('title') ?? ''].some((each) => fold(each) === fold(text));
  };
  return queryAll('*').filter(isCalledSo);
}

function byCss(selector: string): Element[] {
  try {
    return queryAll(selector);
  } catch {
    return [];
  }
}

/** Every element that a target names. */
export function elementsOf(locator: Locator): Element[] {
  if (locator.by === 'role') return byRole(locator.role, locator.name).found;
  if (locator.by === 'text') return byText(locator.text);
  return locator.by === 'css'
    ? byCss(locator.selector)
    : inRecordWith(locator.words, inEveryRecord(locator.inner, isShown));
}

function inEveryRecord(locator: Locator, shown: IsShown): Element[] {
  if (locator.by === 'role')
    return locator.name ? byRole(locator.role, locator.name, shown).found : withRole(locator.role, shown);
  return locator.by === 'text'
    ? firstFound(
        () => byText(locator.text, shown),
        () => byName(locator.text, shown),
      )
    : [];
}

/** Those that a person would mean by a target: what can be reached, and what can be clicked. */
export function meantBy(locator: Locator): Element[] {
  if (locator.by === 'css') return prefer(elementsOf(locator), isRendered);
  const isShownOnHover: IsShown = (element) => isShown(element) || comesOnHover(element);
  const all = firstFound(
    () => elementsOf(locator),
    () =>
      locator.by === 'inrecord'
        ? inRecordWith(locator.words, inEveryRecord(locator.inner, isShownOnHover))
        : locator.by === 'role' && !locator.name
          ? []
          : inEveryRecord(locator, isShownOnHover),
  );
  const reachable = prefer(all, (element) => !isBehindModal(element));
  const words = locator.by === 'inrecord' ? locator.inner : locator;
  // A list's box and the input in it may have the same name.
  if (words.by !== 'text')
    return prefer(
      reachable,
      (outer) => reachable.every((other) => contains(outer, other)) && FIELDS.has(roleOf(outer)),
    );
  // A count after a name, as in "Inbox 3", is no part of it.
  const isWholeName = (element: Element): boolean => {
    const name = fold(withoutSymbols(controlAround(element)?.textContent ?? ''));
    return [name, name.replace(/\s*\(?\d+\)?$/, '')].includes(fold(withoutSymbols(words.text)));
  };
  const [only, second] = reachable.length > 1 ? reachable.filter(isWholeName) : [];
  return only && !second ? [only] : reachable;
}

/** Those that a target would name if they were shown. A selector names hidden elements anyway. */
export function hiddenMatches(locator: Locator): Element[] {
  const isHidden: IsShown = (element) => !isRendered(element) && !element.closest('head');
  const found =
    locator.by === 'inrecord'
      ? inRecordWith(locator.words, inEveryRecord(locator.inner, isHidden))
      : inEveryRecord(locator, isHidden);
  return found.filter(isHidden);
}

function prefer(elements: Element[], isBetter: (element: Element) => boolean): Element[] {
  const better = elements.length > 1 ? elements.filter(isBetter) : [];
  return better.length ? better : elements;
}

function controlAround(element: Element): Element | null {
  const hasOwnPointer = (each: Element): boolean =>
    isPointerCursor(styleOf(each)) && !isPointerCursor(styleOf(parentOf(each) ?? each));
  return closest(element, (each) => CONTROLS.has(roleOf(each)) || hasOwnPointer(each));
}

/** For a target that names nothing: what may have been meant. */
export function nearMatches(locator: Locator): Element[] {
  return prefer(resembling(locator).slice(0, MAX_NEAR), (element) => !isBehindModal(element));
}

function resembling(locator: Locator): Element[] {
  if (locator.by === 'role') return [...byText(locator.name), ...byRole(locator.role, locator.name).near()];
  if (locator.by === 'inrecord')
    return firstFound(
      () => inRecordWith(locator.words, withRole('button', isShown)),
      () => inEveryRecord(locator.inner, isShown),
    );
  if (locator.by === 'text' || locator.selector.length < 2) return [];
  // `main` or `dialog` may be read off a snapshot, where it is a role and no tag.
  const { selector } = locator;
  return firstFound(
    () => (/^[a-z]+$/.test(selector) ? withRole(selector, isShown) : []),
    () => byText(selector),
  );
}
