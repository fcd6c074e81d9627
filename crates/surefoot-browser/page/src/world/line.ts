// One element as a line of a snapshot: its role, name, states and value.

import type { Line } from '../messages.generated';
import { styleOf } from './dom';
import { checkedOf, currentValue, isDisabled, isPassword, isReadOnly, kindOf, optionLabel } from './field';
import { placeholderOf } from './name';
import { CHECKABLE, CONTROLS, FIELDS, levelOf } from './role';
import { clip, collapse } from './text';

export const MAX_TEXT = 2000;
const MAX_OPTIONS = 25;
const GAUGES = new Set(['slider', 'spinbutton', 'progressbar', 'meter']);
const PLAIN_TYPES = new Set(['text', 'search', 'number', 'range', 'checkbox', 'radio', 'submit', 'button', 'image']);

export function statesOf(element: Element, role: string): string[] {
  const states: string[] = [];
  const flag = (name: string, value: string | boolean | null): void => {
    if (value === true || value === 'true') states.push(name);
    else if (value && value !== 'false') states.push(/^[\w-]{1,16}$/.test(value) ? `${name}=${value}` : name);
  };
  if (role === 'heading') flag('level', `${levelOf(element)}`);
  if (!CONTROLS.has(role) && role !== 'row' && role !== 'gridcell' && role !== 'columnheader') return states;

  if (CHECKABLE.has(role)) flag('checked', checkedOf(element));
  flag('disabled', role !== 'link' ? isDisabled(element) : element.ariaDisabled);
  flag(
    'expanded',
    element.localName === 'summary' ? !!element.parentElement?.hasAttribute('open') : element.ariaExpanded,
  );
  flag('invalid', element.ariaInvalid ?? ('validity' in element && element.matches(':user-invalid')));
  flag('pressed', element.ariaPressed);
  flag('selected', element.ariaSelected);
  flag('current', !!element.ariaCurrent && element.ariaCurrent !== 'false');
  flag('sort', element.ariaSort !== 'none' && element.ariaSort);
  if (role === 'link') return states;
  flag('required', (element as HTMLInputElement).required || element.ariaRequired);
  flag('readonly', FIELDS.has(role) && isReadOnly(element));
  if (isPassword(element)) flag('type', 'password');
  else if (element instanceof HTMLInputElement && !PLAIN_TYPES.has(element.type)) flag('type', element.type);
  return states;
}

/** Fills in a field's value. Returns whether that is all there is to say of its content. */
export function describeField(element: Element, line: Line): boolean {
  const kind = kindOf(element, line.role);
  const isGauge = GAUGES.has(line.role);
  if (kind === 'check' || kind === 'radio' || (kind === 'other' && !isGauge)) return element.localName === 'input';

  const value = currentValue(element);
  if (value) line.text = isPassword(element) ? '(hidden)' : clip(value, MAX_TEXT);
  const placeholder = collapse(placeholderOf(element));
  if (!value && placeholder && placeholder !== line.name) line.placeholder = clip(placeholder, 100);
  if (element instanceof HTMLSelectElement) {
    const options = [...element.options].filter((option) => !option.hidden);
    const shown = options.filter((option, index) => index < MAX_OPTIONS || option.selected);
    line.text = undefined;
    line.children = shown.map((option) => ({
      role: 'option',
      id: 0,
      name: clip(optionLabel(option), 100),
      states: [...(option.disabled ? ['disabled'] : []), ...(option.selected ? ['selected'] : [])],
    }));
    if (shown.length < options.length) {
      line.children.push({ role: 'text', id: 0, text: `… ${options.length - shown.length} more options` });
    }
  }
  return true;
}

/** The links of an image map. They have no box to click, so they get an address and no ref. */
export function areasOf(image: Element): Line[] | undefined {
  const name = image.getAttribute('usemap')?.slice(1);
  const map = name && (image.getRootNode() as ParentNode).querySelector(`map[name="${CSS.escape(name)}"]`);
  if (!map) return undefined;
  const areas = [...map.querySelectorAll('area[href]')].slice(0, MAX_OPTIONS);
  const label = (area: Element): string => clip(collapse(area.ariaLabel ?? area.getAttribute('alt') ?? ''), 100);
  return areas.map((area) => ({ role: 'link', id: 0, name: label(area), url: urlOf(area) }));
}

/** The browser loads a lazy frame only when it comes near the view. */
export function isUnloadedFrame(owner: Element): boolean {
  const isLazy = owner instanceof HTMLIFrameElement && owner.loading === 'lazy' && /^https?:/.test(owner.src);
  return isLazy && owner.contentDocument?.URL === 'about:blank';
}

export function urlOf(element: Element): string | undefined {
  const whole = element.getAttribute('href')?.trim();
  // Reading `location` is slow, and most links are relative.
  const isOwn = whole?.includes('://') && whole.startsWith(`${location.origin}/`);
  const href = isOwn ? whole?.slice(location.origin.length) : whole;
  return href && !/^(#(?![/!])|javascript:)/i.test(href) ? clip(href, href.startsWith('data:') ? 30 : 120) : undefined;
}

/** Which ways it can scroll further, such as `scrollable=up,down`. */
export function scrollState(element: Element, horizontally: boolean, vertically: boolean): string | undefined {
  const { scrollTop, scrollHeight, clientHeight, scrollWidth, clientWidth } = element;
  const scrollLeft = Math.abs(element.scrollLeft);
  const ways = Object.entries({
    up: vertically && scrollTop > 4,
    down: vertically && scrollTop + clientHeight < scrollHeight - 4,
    left: horizontally && scrollLeft > 4,
    right: horizontally && scrollLeft + clientWidth < scrollWidth - 4,
  }).flatMap(([way, can]) => (can ? [way] : []));
  return ways.length ? `scrollable=${ways.join(',')}` : undefined;
}

export function scrolls(overflow: string): boolean {
  return overflow === 'auto' || overflow === 'scroll';
}

export function ownScrollState(element: Element): string | undefined {
  const style = styleOf(element);
  const x = style.overflowX;
  // An axis that scrolls makes the other one `auto` or `hidden`.
  if (x === 'visible') return undefined;
  const y = style.overflowY;
  return scrolls(x) || scrolls(y) ? scrollState(element, scrolls(x), scrolls(y)) : undefined;
}
