// An action as this document sees it: checks before the input, and what was read back after it.

import type { Activity } from '../channel';
import type {
  ActionReport,
  AimedPoint,
  Control,
  DocumentSnapshot,
  PageEffect,
  Point,
  Purpose,
} from '../messages.generated';
import { ALIGNMENTS, aim, covered, isPartOfWidget, reaches } from './aim';
import { controlAfter } from './caption';
import { refuseOutOfReach } from './concealment';
import { notePress } from './dialog_subject';
import {
  closest,
  contains,
  elementAt,
  focused,
  isRendered,
  pageRoot,
  selfAndAncestors,
  shadowOf,
  styleOf,
} from './dom';
import { editingHosts, editorAround, keepsOwnText, takesParagraphs } from './editor';
import { feedback } from './feedback';
import {
  checkedOf,
  currentValue,
  datePartsOf,
  decimalMarkOf,
  errorOf,
  FIELD,
  isDisabled,
  isPassword,
  isReadOnly,
  kindOf,
} from './field';
import { returnToField, valueWithChips } from './field_state';
import { frameIds, ownerOf, pointThrough } from './frames';
import { arm, armKeys, delivery, disarm } from './input_check';
import { freshElement, Refusal, refreshRefs } from './locate';
import { nameOf } from './name';
import { buttonsBesideEnter, earlierPresses, entersBesideButton, forgetPressesUnlessOf } from './other_ways';
import { signal } from './probe_link';
import { type OwnAction, stillMatches } from './refs';
import { isReplacedField, opensPopup, roleOf } from './role';
import { beginWatching, expectFrame, isStarting, lacksContent, settle } from './settle';
import { keepInSnapshots, lineOf, snapshot, snapshotWithoutLines } from './snapshot';
import { cachedOrNewSnapshot } from './snapshot_cache';
import { describeSubmit, isForSearch, submitterFor } from './submitter';
import { flashes, looksBusy, stopWatchingDrawing, takeLeaving, watchDrawing } from './transient';
import { capture, version } from './watch';

interface Action extends OwnAction {
  edited: Element[];
  /** Those that the page had before an editor was given text. */
  editors: Element[] | null;
  /** Of the text that is typed. */
  length: number;
  invalid: Element[];
  hasSubmitted: boolean;
  /** How the page stood before the input. */
  before: { version: number; scroll: string };
}

const MAX_CODE = 12;

let action: Action | null = null;

const scrollPosition = (): string => `${scrollX} ${scrollY}`;

export function begin(target: Element | null, isEdit = false): void {
  disarm();
  beginWatching();
  if (target) forgetPressesUnlessOf(target);
  if (target && !isEdit) notePress(target);
  const before = { version: version(), scroll: scrollPosition() };
  const editors = isEdit && target && takesParagraphs(target) ? editingHosts() : null;
  action = { target, isEdit, edited: [], editors, length: 0, invalid: [], hasSubmitted: false, before };
  watchDrawing();
}

export function actionTarget(): Element {
  if (!action?.target?.isConnected) throw new Refusal({ problem: 'stale' });
  return action.target;
}

/** The field inside a wrapper, or behind a label or caption, if there is just one. */
function fieldOf(element: Element): Element {
  if (kindOf(element, roleOf(element)) !== 'other') return element;
  if (element instanceof HTMLLabelElement && element.control && !isReplacedField(element.control))
    return element.control;
  const host = closest(element, (each) => kindOf(each, '') === 'editor');
  const [only, second] = [...(shadowOf(element) ?? element).querySelectorAll(FIELD)].filter(
    (each) => isRendered(each) && !isReplacedField(each),
  );
  if (host || (only && !second)) return host ?? only ?? element;
  return (
    (!only && roleOf(element) === 'generic' && styleOf(element).cursor !== 'pointer' && controlAfter(element)) ||
    element
  );
}

export function describeControl(element: Element, point: Point | null): Control {
  const line = lineOf(element);
  const kind = kindOf(element, line.role);
  const { maxLength } = element as HTMLInputElement;
  const dateParts = datePartsOf(element, line.role);
  return {
    line,
    kind,
    inputType: element instanceof HTMLInputElement ? element.type : '',
    isPassword: isPassword(element),
    maxLength: maxLength >= 0 ? maxLength : null,
    checked: checkedOf(element),
    decimalMark: kind === 'line' ? decimalMarkOf(element) : null,
    value: kind === 'other' ? '' : currentValue(element),
    multiple: false,
    takesFolder: false,
    keepsOwnText: keepsOwnText(element),
    takesParagraphs: kind === 'editor' && takesParagraphs(element),
    hasPopup: opensPopup(element),
    dateParts: dateParts && [lineOf(dateParts[0]).id, lineOf(dateParts[1]).id, lineOf(dateParts[2]).id],
    point,
    ...describeSubmit(element, line.role, line.name ?? ''),
    origin: location.origin,
    isForSearch: isForSearch(element),
    frame: frameIds.get(element) ?? null,
  };
}

/** Checks that a ref can be acted on now, and arms the input check. */
export function prepare(id: number, purpose: Purpose): Control {
  const named = freshElement(id);
  const element = purpose === 'edit' || purpose === 'inspect' ? fieldOf(named) : named;
  if (purpose === 'blur') begin(element, true);
  if (purpose === 'inspect' || purpose === 'blur') return describeControl(element, null);
  if (purpose !== 'hover' && isDisabled(element)) throw new Refusal({ problem: 'disabled', line: lineOf(element) });
  if (purpose === 'edit' && isReadOnly(element)) throw new Refusal({ problem: 'read_only', line: lineOf(element) });

  const isField = /^(line|select|picker)$/.test(kindOf(element, ''));
  const editor = editorAround(element);
  const accepts = (hit: Element | null): boolean =>
    reaches(hit, element) || (!!editor && contains(editor, hit)) || (isField && isPartOfWidget(hit, element));
  const { x, y, hasScrolled } = aim(element, accepts);
  const control = describeControl(element, { x, y });
  keepInSnapshots(element);
  begin(element, purpose === 'edit');
  if (hasScrolled) expectFrame();
  if (purpose === 'edit') return control;

  const seen = version();
  const role = control.line.role;
  const isUnchanged = (): boolean => version() === seen || stillMatches(element, role, nameOf(element, role));
  arm('pointer', (hit) => accepts(hit) && isUnchanged());
  control.otherWays.push(
    ...earlierPresses(element, control.identity),
    ...entersBesideButton(element, control.submitter.label),
  );
  return control;
}

/** For a key press, which goes to whatever has the focus. */
export function prepareFocused(): Control {
  refreshRefs();
  returnToField();
  const element = focused() ?? pageRoot();
  const control = describeControl(element, null);
  begin(element);
  armKeys(element);
  control.otherWays.push(...buttonsBesideEnter(element));
  return control;
}

/** Carries a point out of a child frame, checking that nothing here lies over it. */
export function passThrough(frame: string, x: number, y: number): AimedPoint {
  const owner = ownerOf(frame);
  if (!owner) throw new Refusal({ problem: 'unknown' });
  refreshRefs();
  let obstacle: Element | null = null;
  for (const block of [null, ...ALIGNMENTS]) {
    if (block) {
      owner.scrollIntoView({ block, inline: 'nearest', behavior: 'instant' });
      // A frame taller than the view cannot be shown whole.
      const { y: at } = pointThrough(owner, x, y);
      if (at < 0 || at > innerHeight) scrollBy({ top: at - innerHeight / 2, behavior: 'instant' });
    }
    const point = pointThrough(owner, x, y);
    const hit = elementAt(point.x, point.y);
    if (hit === owner) {
      begin(null);
      arm('pointer', () => false);
      return { x: point.x, y: point.y, hasScrolled: !!block };
    }
    obstacle ??= hit;
  }
  if (!obstacle) throw refuseOutOfReach(owner);
  throw covered(owner, obstacle);
}

/** Notes how many characters are about to be typed. */
export function expectText(length: number): void {
  if (action) action.length = length;
}

/** The boxes over which the page spread a code that was given to the first, one character in each. */
function codeBoxes(first: Element, length: number): Element[] | undefined {
  if (length < 2 || length > MAX_CODE || !(first instanceof HTMLInputElement) || first.value.length !== 1) return;
  const row = [...selfAndAncestors(first)].slice(1, 4).find((each) => each.querySelectorAll('input').length >= length);
  const inputs = [...(row?.querySelectorAll('input') ?? [])].filter(isRendered);
  const boxes = inputs.slice(inputs.indexOf(first)).slice(0, length);
  return boxes.length === length && boxes.every((box) => box.value.length === 1) ? boxes : undefined;
}

function readBack({ target, edited, editors, length }: Action): string | null {
  const paragraphs = editors ? editingHosts().filter((each) => each === target || !editors.includes(each)) : [];
  if (paragraphs.length > 1) return paragraphs.map(currentValue).join('\n');
  const fields = edited.length > 1 ? edited : target?.isConnected ? (codeBoxes(target, length) ?? [target]) : edited;
  const shown = fields.filter((field) => field.isConnected);
  return shown.length ? shown.map(valueWithChips).join('') : null;
}

/** The fields that kept a form from being sent. A script may also check fields for ends of its own. */
function stoppedBy({ target, invalid, hasSubmitted }: Action): Element[] {
  if (hasSubmitted || !invalid.length) return [];
  const faulty = [...new Set(invalid)].filter((field) => !(field as HTMLInputElement).validity?.valid);
  // A plain button meant to send the form if it had the browser complain, which moves the focus to a faulty field.
  const isMeant = !target?.matches('[type=button]') || faulty.some((field) => field === focused());
  return isMeant ? faulty.slice(0, 10) : [];
}

/** What the action changed that no line of a snapshot shows. */
function unseenEffects({ target, before }: Action): PageEffect[] {
  const focus = focused();
  const hasMovedFocus =
    !!focus && !!target && focus !== pageRoot() && !contains(focus, target) && !contains(target, focus);
  const effects: PageEffect[] = [];
  if (before.version !== version()) effects.push('markup');
  if (before.scroll !== scrollPosition()) effects.push('scroll');
  if (hasMovedFocus) effects.push('focus');
  if (target?.localName === 'canvas') effects.push('canvas');
  return effects;
}

function snapshotAfterAction(wantsLines: boolean, cachedSerial: number | null): DocumentSnapshot {
  if (!wantsLines) return snapshotWithoutLines(action);
  return action && !action.target ? cachedOrNewSnapshot(action, cachedSerial) : snapshot(action);
}

/** Waits for the action's work, then reads the page. It may be called again, until `finish`. */
export async function report(
  timeoutMs: number,
  wantsLines: boolean,
  wantsFeedback: boolean,
  cachedSerial: number | null,
): Promise<ActionReport | null> {
  const activity = await settle(timeoutMs, !action);
  // Reading a page that is about to go would only delay the next one. If it stays, the host asks again.
  if (takeLeaving() && window === top && !activity.pending.length) return null;
  const seen = snapshotAfterAction(wantsLines, cachedSerial);
  const made = action ? reportOfAction(action, activity, seen) : reportOfLoad(activity, seen);
  return wantsFeedback ? { ...made, feedback: feedback() } : made;
}

/** For a document that the action led to. */
function reportOfLoad(activity: Activity, seen: DocumentSnapshot): ActionReport {
  const { pending, upcoming, unawaitedCalls, isReadingStream, prompts } = activity;
  const awaitsSocket = activity.hasOpenSocket && lacksContent();
  return {
    pending,
    upcoming: awaitsSocket ? [...upcoming, 'socketContent'] : upcoming,
    unawaitedCalls,
    isReadingStream,
    snapshot: seen,
    isStarting: awaitsSocket || (!seen.lines.length && isStarting()),
    delivery: 'unseen',
    longTimer: null,
    value: null,
    checked: null,
    invalid: [],
    flashes: [],
    effects: [],
    prompts,
    feedback: null,
  };
}

function reportOfAction(action: Action, activity: Activity, seen: DocumentSnapshot): ActionReport {
  const { pending, upcoming, unawaitedCalls, isReadingStream, longTimer, effects, prompts } = activity;
  const { target } = action;
  const isField = !!target && (action.isEdit || kindOf(target, '') !== 'other' || roleOf(target) === 'combobox');
  return {
    pending,
    upcoming: looksBusy() ? [...upcoming, 'shownAsBusy'] : upcoming,
    unawaitedCalls,
    isReadingStream,
    snapshot: seen,
    isStarting: false,
    delivery: delivery(),
    longTimer,
    value: isField ? readBack(action) : null,
    checked: target?.isConnected ? checkedOf(target) : null,
    invalid: stoppedBy(action).map((field) => ({ ...lineOf(field), text: errorOf(field) })),
    flashes: flashes(),
    effects: [...effects, ...unseenEffects(action)],
    prompts,
    feedback: null,
  };
}

export function finish(): void {
  action = null;
  disarm();
  stopWatchingDrawing();
  signal('end');
}

capture(['input'], () => {
  const field = focused();
  if (field && action?.isEdit && !action.edited.includes(field)) action.edited.push(field);
});
capture(['invalid'], (event) => {
  // Scripts check validity at will; only the browser's own check, on a submit, stops a form.
  const field = event.target;
  const { target } = action ?? {};
  const isSubmit =
    !action?.isEdit && target && field instanceof Element && submitterFor(target).matches('button, input');
  if (isSubmit && (field as HTMLInputElement).form === (target as HTMLInputElement).form) action?.invalid.push(field);
});
capture(['submit'], () => {
  if (action) action.hasSubmitted = true;
});
