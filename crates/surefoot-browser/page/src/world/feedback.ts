// What a page says about a submit: its error and success messages, and the fields that it marks.

import type { Feedback, FeedbackMessage, MarkedField, SubmitBaseline, Tone } from '../messages.generated';
import { fieldsWith } from './describe';
import { byIds, closest, contains, isRendered, selfAndAncestors } from './dom';
import { currentValue, errorOf, FIELD, isPassword } from './field';
import { guessName } from './guess';
import { nameOf } from './name';
import { everywhere } from './query_cache';
import { nodeOf } from './refs';
import { roleOf } from './role';
import { loginReplacements } from './stored_login';
import { submitterFor } from './submitter';
import { clip, collapse } from './text';
import { LIVE, wasDrawnIn } from './transient';

const TONED = [
  ...['error', 'danger', 'invalid', 'fail', 'warn', 'success', 'confirmation'].map((word) => `[class*=${word} i]`),
  '[id*=error i], [data-type=error], [data-type=success], [data-variant], [data-severity], [role=alert]',
].join();
const TONE_ATTRIBUTES = ['class', 'id', 'data-type', 'data-variant', 'data-severity'];
const ERROR = /\b(errors?|errorlist|errornote|invalid)\b/;
/** These colour much that is no message, so they say "error" only on what is made to be noticed. */
const RED = /\b(danger|fail|failed|failure|destructive|critical)\b/;
const NOTICE = /\b(alert|banner|flash|message|msg|notice|notification|snackbar|toast)\b/;
/** What is shown there is the site's data, or a control's look. */
const NO_MESSAGE = 'tr, [role=row], article, pre, code, button, a, [role=button], [role=log], [role=menu]';
const DIALOG = 'dialog[open], [role=dialog], [role=alertdialog]';
const BUTTON = 'button, [role=button]';
const MAX_CANDIDATES = 300;
const MAX_MESSAGES = 20;
const MAX_MESSAGE = 400;
const MAX_VALUE = 10_000;

/** As they were before the submit. A document that came after it has none. */
let earlierTexts = new WeakMap<Element, string>();
let earlierMarks = new WeakMap<Element, string>();

/** Its classes and the like as plain words, without those that apply only in some state, as `invalid:ring` does. */
function styleWords(element: Element): string {
  return TONE_ATTRIBUTES.flatMap((name) => element.getAttribute(name)?.split(/\s+/) ?? [])
    .filter((token) => !/:|^ng-|^no-?error|boundary/i.test(token))
    .join(' ')
    .replace(/([a-z])([A-Z])|_/g, '$1 $2')
    .toLowerCase();
}

function toneOf(words: string, isAnnounced: boolean): Tone | null {
  if (ERROR.test(words) || (isAnnounced && RED.test(words))) return 'error';
  if (/\b(success|confirmation)\b/.test(words)) return 'success';
  return RED.test(words) || /\bwarn(ing)?\b/.test(words) ? 'warning' : null;
}

function messages(): [Element, FeedbackMessage][] {
  const found: ReturnType<typeof messages> = [];
  for (const element of everywhere(TONED).slice(0, MAX_CANDIDATES)) {
    const isLive = !!element.closest(LIVE) || !!element.querySelector(LIVE);
    if (found.length >= MAX_MESSAGES || (!isLive && element.closest(NO_MESSAGE))) continue;
    if (found.some(([outer]) => contains(outer, element)) || !isRendered(element)) continue;
    const words = styleWords(element);
    const isAnnounced = isLive || NOTICE.test(words);
    // An alert with no colour of its own may be good news or bad, so its words decide.
    const isPlainAlert = element.role === 'alert' && !element.querySelector(TONED);
    const tone = toneOf(words, isAnnounced) ?? (isPlainAlert ? 'warning' : null);
    // A badge gives the state of a record.
    if (!tone || /\b(badge|pill|chip|tag)\b/.test(words) || element.matches(FIELD) || element.querySelector(FIELD))
      continue;
    const text = collapse(element instanceof HTMLElement ? element.innerText : '');
    if (text.length > MAX_MESSAGE || !/\p{L}/u.test(text)) continue;
    const isFresh = earlierTexts.get(element) !== text || wasDrawnIn(element);
    found.push([element, { text, tone, isAnnounced, isInForm: !!element.closest('form'), isFresh }]);
  }
  for (const dialog of everywhere(DIALOG).filter(isNotice).slice(0, MAX_MESSAGES)) {
    const buttons = [...dialog.querySelectorAll(BUTTON)].map((button) => collapse(button.textContent));
    const text = collapse(
      buttons.reduce((rest, label) => rest.replace(label, ''), collapse((dialog as HTMLElement).innerText)),
    );
    if (text.length > MAX_MESSAGE || found.some(([inner]) => contains(dialog, inner))) continue;
    found.push([
      dialog,
      { text, tone: 'warning', isAnnounced: true, isInForm: false, isFresh: earlierTexts.get(dialog) !== text },
    ]);
  }
  return found;
}

/** A dialog that asks nothing, and can only be put away. */
function isNotice(dialog: Element): boolean {
  const isDismissal = (button: Element): boolean =>
    /^(ok|okay|close|dismiss|got it|×|)$/i.test(collapse(button.textContent));
  return isRendered(dialog) && !dialog.querySelector(FIELD) && [...dialog.querySelectorAll(BUTTON)].every(isDismissal);
}

/** By ARIA, or by a class on it or on the wrapper of it alone. */
export function isMarkedInvalid(field: Element): boolean {
  if (field.ariaInvalid) return field.ariaInvalid !== 'false';
  const wrappers = [...selfAndAncestors(field)].slice(0, 3).filter((each) => each.querySelectorAll(FIELD).length < 2);
  return wrappers.some((each) => ERROR.test(styleWords(each)));
}

/** The page's words for what is wrong with a marked field. */
export function reasonFor(field: Element): string {
  const described = byIds(field, 'aria-describedby').filter(isRendered);
  return clip(errorOf(field) || collapse(described.map((each) => each.textContent).join(' ')), MAX_MESSAGE);
}

const shownFields = (): Element[] => everywhere(FIELD).slice(0, MAX_CANDIDATES).filter(isRendered);

export function feedback(): Feedback {
  const fields = shownFields();
  const isNewlyMarked = (field: Element): boolean =>
    isMarkedInvalid(field) && earlierMarks.get(field) !== reasonFor(field);
  const describe = (field: Element): MarkedField => ({
    label: nameOf(field, roleOf(field)) || guessName(field, roleOf(field)) || 'a field',
    reason: reasonFor(field),
  });
  return {
    messages: messages().map(([, message]) => message),
    marked: fields.filter(isNewlyMarked).slice(0, 10).map(describe),
    values: fields.flatMap((field) => (isPassword(field) ? [] : currentValue(field).slice(0, MAX_VALUE) || [])),
    hasEmptyPassword: fields.some((field) => isPassword(field) && !currentValue(field)),
  };
}

/** The scripts in the markup, and the handlers on the control and its form. */
function inlineCode(control: Node | undefined): string[] {
  const scripts = [...document.scripts].filter(
    (script) => !script.src && /^(|module|.*javascript)$/i.test(script.type),
  );
  const owners =
    control instanceof Element ? [submitterFor(control), closest(control, (each) => each.localName === 'form')] : [];
  const handlers = owners.flatMap((owner) => owner?.getAttribute('onsubmit') ?? owner?.getAttribute('onclick') ?? []);
  return [...scripts.slice(0, 50).map((script) => script.text.slice(0, 50_000)), ...handlers];
}

/** Notes what is there already, so that `feedback` can tell what the submit brought. */
export function beforeSubmit(control: number | null, wantsFeedback: boolean, wantsCode: boolean): SubmitBaseline {
  const element = control === null ? undefined : nodeOf(control);
  const sources = wantsCode ? inlineCode(element) : [];
  const none: Feedback = { messages: [], marked: [], values: [], hasEmptyPassword: false };
  if (!wantsFeedback) return { feedback: none, sources, fields: [], loginReplacements: 0 };
  const fields = shownFields();
  const said = messages();
  earlierTexts = new WeakMap(said.map(([element, { text }]) => [element, text]));
  earlierMarks = new WeakMap(fields.filter(isMarkedInvalid).map((field) => [field, reasonFor(field)]));
  const hasEmptyPassword = fields.some((field) => isPassword(field) && !currentValue(field));
  return {
    feedback: { ...none, messages: said.map(([, message]) => message), hasEmptyPassword },
    sources,
    fields: element instanceof Element ? fieldsWith(element) : [],
    loginReplacements: loginReplacements(),
  };
}
