// Notes what a person does while they teach. Their typing reaches the page. A press, a choice or a key that may act does
// not: the host does it in their place, so that it is named, judged and recorded as an agent's would be.
import type { Gesture, GestureKind } from '../messages.generated';
import { shared } from './world';

/** A page whose host has gone becomes usable again after this long. */
const EXPIRY_MS = 10_000;
const MAX_GESTURES = 100;
const POINTER_EVENTS = ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'dblclick', 'contextmenu'];
const BANNER = `:root::after { content: "surefoot is recording what you do here"; position: fixed; z-index: 2147483647;
  inset: auto auto 0 50%; translate: -50%; padding: 4px 14px; border-radius: 8px 8px 0 0; background: #a52a21;
  color: #fff; font: 600 13px/1.5 system-ui; white-space: nowrap; pointer-events: none }`;

const gestures: [Element, GestureKind][] = [];
let banner: CSSStyleSheet | null = null;
let expiry = 0;
/** The field that is being typed in. `taken` is what the page has moved out of it meanwhile, as into chips. */
let typing: { field: Element; value: string; taken: string[] } | null = null;
/** The field that the host has been told to name for the typing to come. */
let named: Element | null = null;
/** The press or the key that is under way is the host's. */
let isHosts = false;
/** That of the press that is being kept from the page. */
let pressed: Element | null = null;
let keptKey: string | null = null;

const kindOf = (element: Element): string => shared.kindOf(element, shared.roleOf(element));
const takesTyping = (element: Element): boolean => /^(line|area|editor|picker)$/.test(kindOf(element));

function announce(field: Element): void {
  if (named !== field) gestures.push([field, { kind: 'focused' }]);
  named = field;
}

function endTyping(): void {
  named = null;
  if (!typing) return;
  const { field, value, taken } = typing;
  typing = null;
  const parts = [...taken, shared.currentValue(field) || value].map((part) => (taken.length ? part.trim() : part));
  gestures.push([field, { kind: 'typed', text: parts.filter(Boolean).join(', ') }]);
}

function note(element: Element, what: GestureKind): void {
  endTyping();
  if (gestures.length < MAX_GESTURES) gestures.push([element, what]);
}

export function noteTyping(field: Element, isBeforeEdit = false): void {
  if (!banner) return;
  if (typing && typing.field !== field) endTyping();
  announce(field);
  typing ??= { field, value: '', taken: [] };
  const value = shared.currentValue(field);
  if (isBeforeEdit && typing.value && !value) typing.taken.push(typing.value.replace(/[,;\s]+$/, ''));
  // An editor may change its text with no `input` event, so only its text at the end counts.
  typing.value = kindOf(field) === 'editor' ? '' : value;
}

/** Whether the choice is left to the host. */
export function noteChoice(select: HTMLSelectElement): boolean {
  const labels = [...select.selectedOptions].map((option) => shared.collapse(option.label));
  if (banner) note(select, { kind: 'choose', labels });
  return !!banner;
}

function keepFromPage(event: Event): void {
  // Only a cancelled `mousedown` leaves the focus where it is, and a cancelled `pointerdown` is followed by none.
  if (event.type !== 'pointerdown') event.preventDefault();
  event.stopImmediatePropagation();
}

/** A program has to press such a field too, since the next press may be in the list or calendar that it opens. */
function opensSomething(field: Element): boolean {
  const signs = '[role=combobox], [aria-haspopup], [aria-expanded], [class*=date i], [class*=picker i]';
  return (
    field.matches('[readonly]') || (kindOf(field) === 'line' && field !== shared.focused() && field.matches(signs))
  );
}

/** What a press on `hit` works. Null for a press that only places the caret, opens a select or lands on nothing. */
function targetOf(hit: Element): Element | null {
  const isControl = (each: Element): boolean => shared.CONTROLS.has(shared.roleOf(each)) || takesTyping(each);
  const label = shared.closest(hit, (each) => each instanceof HTMLLabelElement) as HTMLLabelElement | null;
  const control = shared.closest(hit, isControl) ?? label?.control;
  if (control?.closest('select')) return null;
  if (control && takesTyping(control)) return opensSomething(control) ? control : null;
  if (control) return shared.isRendered(control) ? control : label;
  const hasWords = [...hit.childNodes].some((child) => child instanceof Text && child.data.trim());
  const isSomething = hasWords || !hit.childElementCount || getComputedStyle(hit).cursor === 'pointer';
  const isPage = hit === document.body || hit === document.documentElement;
  return (
    shared.closest(hit, (each) => shared.clickables.has(each)) ??
    shared.closest(hit, (each) => each.matches('td, summary')) ??
    (isSomething && !isPage ? hit : null)
  );
}

function hearPointer(event: MouseEvent): void {
  if (event.type === 'pointerdown') {
    isHosts = shared.wasAimed(event);
    const hit = shared.elementAt(event.clientX, event.clientY);
    pressed = isHosts || !hit ? null : targetOf(hit);
  }
  if (!pressed) return;
  keepFromPage(event);
  if (event.type === 'contextmenu') note(pressed, { kind: 'rightClick' });
  if (event.type !== 'click') return;
  if (event.detail < 2) note(pressed, { kind: 'click' });
  // A person's double click on a button or a box is meant once.
  else if (event.detail === 2 && !/^(button|link|checkbox|radio|switch)$/.test(shared.roleOf(pressed))) {
    note(pressed, { kind: 'doubleClick' });
  }
}

/** Null for a key that only edits, scrolls or moves the focus. */
function gestureOf({ key, ctrlKey, metaKey, isComposing }: KeyboardEvent, element: Element): GestureKind | null {
  const role = shared.roleOf(element);
  const kind = kindOf(element);
  const isOnControl = shared.CONTROLS.has(role);
  if (isComposing || kind === 'select') return null;
  if (key === 'Enter' && (ctrlKey || metaKey)) return { kind: 'key', key: 'ControlOrMeta+Enter', isOnControl };
  if (key === 'Enter' && /^(area|editor)$/.test(kind)) return null;
  const isPressed = key === 'Enter' ? /^(button|link)$/.test(role) : key === ' ' && role !== 'link';
  if (isPressed && isOnControl && !takesTyping(element)) return { kind: 'click' };
  const isChoosing = role === 'combobox' || (isOnControl && !takesTyping(element));
  const isMove = /^Arrow(Up|Down)$/.test(key) || (key.startsWith('Arrow') && !takesTyping(element));
  return key === 'Enter' || key === 'Escape' || (isChoosing && isMove) ? { kind: 'key', key, isOnControl } : null;
}

function hearKey(event: KeyboardEvent): void {
  if (event.type === 'keydown') {
    pressed = null;
    // A chord's later keys belong to its first.
    isHosts = shared.wasAimed(event) || (isHosts && (event.ctrlKey || event.metaKey));
    const element = shared.focused() ?? shared.pageRoot();
    const what = isHosts ? null : gestureOf(event, element);
    keptKey = what && event.key;
    if (what && !event.repeat) note(element, what);
  }
  if (event.key === keptKey) keepFromPage(event);
}

function hearEdit(event: Event): void {
  const [element] = event.composedPath();
  if (!(element instanceof Element)) return;
  if (element instanceof HTMLSelectElement) {
    event.stopImmediatePropagation();
    if (event.type === 'input') noteChoice(element);
  } else if (event.type !== 'change') {
    const field = shared.closest(element, takesTyping);
    if (field) noteTyping(field, event.type !== 'input');
  }
}

function whileTeaching<E extends Event>(types: string[], hear: (event: E) => void): void {
  shared.capture(types, (event) => banner && event.isTrusted && hear(event as E));
}

whileTeaching(POINTER_EVENTS, hearPointer);
whileTeaching(['keydown', 'keyup'], hearKey);
whileTeaching(['beforeinput', 'paste', 'input', 'change'], hearEdit);
whileTeaching(['focusout'], endTyping);

export function takeGestures(endsTyping: boolean): Gesture[] {
  if (!banner) {
    banner = new CSSStyleSheet();
    if (window === top) banner.replaceSync(BANNER);
    document.adoptedStyleSheets.push(banner);
  }
  clearTimeout(expiry);
  expiry = setTimeout(stopTakingGestures, EXPIRY_MS);
  if (endsTyping) endTyping();
  const field = shared.focused();
  if (field && !typing && takesTyping(field)) announce(field);
  for (const [element] of gestures) shared.keepInSnapshots(element);
  if (gestures.length) shared.refreshRefs();
  return gestures
    .splice(0)
    .map(([element, what]) => ({ element: element.isConnected ? shared.candidate(element).line.id : null, what }));
}

export function stopTakingGestures(): void {
  document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => sheet !== banner);
  banner = null;
  pressed = null;
}
