// A name for a control that has none: from the words beside it, its column, a labelled part, its icon or its colour.

import { columnOf, wordsBeside } from './caption';
import { isRendered } from './dom';
import { swatchColour } from './marks';
import { MAX_NAME } from './name';
import { CHECKABLE, FIELDS } from './role';
import { clip, collapse, wordsOfCode } from './text';

/** A class or an id is a clue only with one of these words, since most say how a thing looks or who built it. */
const PURPOSES = new Set(
  `account add alert approve archive arrow attach attachment back bell bold bookmark calendar call camera cancel caret cart
  chat check chevron clear clock close collapse comment confirm copy create delete dismiss dots down download drag duplicate
  edit ellipsis expand export favorite favourite filter flag folder forward fullscreen gear grip hamburger handle heart help
  hide history home import info italic like lock login logout mail menu minus more mute new next notification
  pause pen pencil phone pin play plus port prev previous print profile redo refresh reject reload remove rename reply reset
  save search send settings share show sort star stop submit sync tag toggle trash undo unlock up upload user zoom`.split(
    /\s+/,
  ),
);
/** The word after one of these names an icon, whatever it is. */
const ICON_SET = /^(fa|bi|mdi|icon|glyphicon|dashicons|lucide|octicon|ti|ri|pi|codicon)-(?=[a-z])/;
const NOISE = /^(icons?|btn|button|svg|js|is|has|sm|md|lg|xs|xl|fw|solid|regular|light|outlined?|only)$/;

export function guessName(element: Element, role: string): string {
  if (FIELDS.has(role) || CHECKABLE.has(role)) {
    const words = columnOf(element) || wordsBeside(element, CHECKABLE.has(role));
    if (words || FIELDS.has(role)) return words;
  }
  const labelled = [...element.querySelectorAll('[aria-label], [title]')].find(isRendered);
  const label = labelled && collapse(labelled.getAttribute('aria-label') ?? labelled.getAttribute('title') ?? '');
  if (label) return clip(label, MAX_NAME);
  const parts = [element, ...[...element.querySelectorAll('img, svg, use, i, span')].slice(0, 4)].reverse();
  return parts.map(iconName).find(Boolean) || (CHECKABLE.has(role) ? '' : swatchColour(element));
}

function iconName(part: Element): string {
  const file = (part.getAttribute('src') ?? part.getAttribute('href'))?.match(/^(?!data:).*?([\w-]+)(\.\w+)?(\?.*)?$/);
  const codes = ['data-testid', 'class', 'id'].flatMap((name) => part.getAttribute(name)?.split(/\s+/) ?? []);
  const clues = [part.getAttribute('data-icon'), file?.[1], ...codes.filter((code) => ICON_SET.test(code))];
  const fromPurpose = (code: string): string[] => {
    const words = plainWords(code);
    const first = words.findIndex((word) => PURPOSES.has(word));
    return first < 0 || code.includes(':') ? [] : words.slice(first);
  };
  const names = [...clues.map((clue) => plainWords(clue?.replace(ICON_SET, '') ?? '')), ...codes.map(fromPurpose)];
  return [...new Set(names.find((words) => words.length))].slice(0, 3).join(' ');
}

function plainWords(code: string): string[] {
  return wordsOfCode(code).filter((word) => /^[a-z]{2,}$/.test(word) && !NOISE.test(word));
}
