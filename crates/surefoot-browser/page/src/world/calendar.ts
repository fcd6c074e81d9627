// The way to a day in a date field's calendar.

import type { CalendarClick } from '../messages.generated';
import { isPointerCursor } from './clickable';
import { closest, isVisible, selfAndAncestors, shownTexts, styleOf } from './dom';
import { unfit } from './edit';
import { currentValue, isDisabled } from './field';
import { refreshRefs } from './locate';
import { openField, popupsOf } from './popup';
import { lineOf } from './snapshot';
import { wordsOfCode } from './text';

interface Day {
  element: Element;
  /** Counted from the year 0, so that a difference is a number of turns. */
  month: number;
  day: number;
}

const DATE_ATTRIBUTES = ['data-date', 'data-day', 'data-value', 'datetime', 'aria-label', 'title'];
const MIN_DAYS = 28;
const MAX_TEXTS = 400;

let lastTurn: { popup: Element; from: number } | null = null;

export function nextInCalendar(id: number, isoDate: string): CalendarClick {
  refreshRefs();
  const field = openField(id);
  const [year = 0, monthOfYear = 0, day = 0] = isoDate.split('-').map(Number);
  const month = year * 12 + monthOfYear - 1;
  const [popup, days] =
    popupsOf(field)
      .map((each) => [each, daysIn(each)] as const)
      .find(([, days]) => days.length >= MIN_DAYS) ?? [];
  const shown = days?.[15]?.month;
  if (!popup || !days || shown === undefined) throw unfit(field.box, 'noCalendar');
  const isStuck = lastTurn?.popup === popup && lastTurn.from === shown;
  lastTurn = null;
  const cells = days.filter((each) => each.month === month && each.day === day);
  const cell = cells.find(({ element }) => !isOff(element));
  if (cell) return { element: lineOf(cell.element).id, isDay: true };
  const button = shown === month || isStuck ? undefined : turnButton(popup, month - shown, days);
  if (!button) throw unfit(field.box, 'noSuchDay');
  lastTurn = { popup, from: shown };
  return { element: lineOf(button).id, isDay: false };
}

function isOff(element: Element): boolean {
  const hasClass = (each: Element): boolean =>
    /disabled|unselectable|unavailable/i.test(each.getAttribute('class') ?? '');
  return isDisabled(element) || [...selfAndAncestors(element)].slice(0, 3).some(hasClass);
}

function daysIn(popup: Element): Day[] {
  const texts = shownTexts(popup, MAX_TEXTS);
  const cells = texts.flatMap(({ data, parentElement: element }) =>
    element && /^\d\d?$/.test(data.trim()) && isVisible(element) ? [{ element, day: Number(data) }] : [],
  );
  const names = monthNames(popup);
  const dated = cells.flatMap(({ element, day }) => {
    const labels = [...selfAndAncestors(element)]
      .slice(0, 3)
      .flatMap((each) => DATE_ATTRIBUTES.flatMap((name) => each.getAttribute(name) ?? []));
    const month = labels.map((label) => monthIn(label, names)).find((each) => each !== null);
    return month === undefined ? [] : [{ element, day, month }];
  });
  if (dated.length >= MIN_DAYS) return dated;
  // Bare numbers are of the month in the heading, from the first 1 for as long as they rise.
  const fields = [...popup.querySelectorAll('select, input')].map(currentValue);
  const month = monthIn(
    [...fields, ...texts.filter((text) => !text.parentElement?.closest('select')).map((text) => text.data)].join(' '),
    names,
  );
  const days: Day[] = [];
  for (const cell of cells) if (month !== null && cell.day === days.length + 1) days.push({ ...cell, month });
  return days;
}

/** For each month, its names in the page's language and in English. */
function monthNames(popup: Element): string[][] {
  const language = closest(popup, (each) => each.hasAttribute('lang'))?.getAttribute('lang') ?? '';
  const languages = [...(/^[a-z]{2,3}(-[a-z]{2})?$/i.test(language) ? [language] : []), navigator.language, 'en'];
  const formats = languages.flatMap((each) =>
    (['long', 'short'] as const).map((month) => new Intl.DateTimeFormat(each, { month })),
  );
  return Array.from({ length: 12 }, (_, month) =>
    formats.map((format) =>
      format
        .format(new Date(2000, month, 1))
        .toLowerCase()
        .replace('.', ''),
    ),
  );
}

function monthIn(text: string, names: string[][]): number | null {
  const [, year, month] = /\b(\d{4})\s?[-/年년]\s?(\d\d?)(?!\d)/.exec(text) ?? [];
  if (year) return Number(year) * 12 + Number(month) - 1;
  const named = text
    .toLowerCase()
    .split(/\P{L}+/u)
    .map((word) => names.findLastIndex((own) => own.includes(word)))
    .find((index) => index >= 0);
  const ownYear = /\b\d{4}\b/.exec(text)?.[0];
  return ownYear && named !== undefined ? Number(ownYear) * 12 + named : null;
}

function turnButton(popup: Element, months: number, days: Day[]): Element | undefined {
  const way = months > 0 ? /\b(next|right|forward)\b|^[›»>→▶]+$/ : /\b(prev|previous|left|back)\b|^[‹«<←◀]+$/;
  const clues = (each: Element): string[] => [
    each.textContent.trim().slice(0, 20),
    wordsOfCode(
      ['aria-label', 'title', 'class', 'data-action', 'data-direction']
        .map((name) => each.getAttribute(name) ?? '')
        .join(' '),
    ).join(' '),
  ];
  const isButton = (each: Element): boolean =>
    (each.matches('button, a, [role=button]') || isPointerCursor(styleOf(each))) &&
    isVisible(each) &&
    !days.some(({ element }) => each.contains(element)) &&
    !/^\d+$/.test(each.textContent.trim());
  const buttons = [...popup.querySelectorAll('*')].filter(
    (each) => clues(each).some((clue) => way.test(clue)) && isButton(each) && !isOff(each),
  );
  const turnsYear = (each: Element): boolean =>
    !!closest(each, (own) => buttons.includes(own) && /\b(year|super|double|d arrow)\b/.test(clues(own).join(' ')));
  return (Math.abs(months) >= 12 ? buttons.find(turnsYear) : undefined) ?? buttons.find((each) => !turnsYear(each));
}
