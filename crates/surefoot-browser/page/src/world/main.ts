// Our script, in an isolated world of every frame: the same DOM as the page, but built-ins that it cannot patch.
// The host calls one method at a time, through `surefoot.call`.

import type {
  ActionReport,
  CallResult,
  Extent,
  Format,
  Locator,
  NodeMethods,
  WorldMethods,
} from '../messages.generated';
import { signal } from './probe_link';
import './unmask';
import { begin, finish, passThrough, prepare, prepareFocused, report } from './act';
import { nextInCalendar } from './calendar';
import { choiceOf, chosenBesides } from './choice';
import { hiddenMethods } from './concealment';
import { describeElement, fieldsAround, sources } from './describe';
import { adoptClosedRoot, isRendered } from './dom';
import { afterKey, focusField, focusTarget, pick, sliderValue } from './edit';
import { copy, paste } from './editor';
import { sendKeptErrors } from './errors';
import { beforeSubmit, feedback } from './feedback';
import { checkedOf, currentValue, isPassword, kindOf, passwordValues } from './field';
import { blurField, fieldState } from './field_state';
import { presetFields, storageDigest } from './form_state';
import { adoptFrame, frameIds, ownerOf } from './frames';
import { describeHits } from './hits';
import { holdSockets, resumeSend } from './host';
import { hoverPoint } from './hover';
import { hasPointer } from './input_check';
import { forgetKeptLines } from './kept_lines';
import { indexLabelsOfLongPage } from './labels';
import { isUnloadedFrame } from './line';
import { freshElement, freshNode, locate, Refusal, refreshRefs } from './locate';
import { elementsOf } from './match';
import { boxThrough, measure, revealThrough } from './measure';
import { choose, findOption, scrollOptions } from './options';
import { passages } from './passages';
import { expectPopup } from './popup';
import { attribute, mainContent, read, shows } from './read';
import { forgetRefs } from './refs';
import { roleOf } from './role';
import { beginScroll, endScroll, scrolled } from './scroll';
import { secretMethods } from './secret';
import { isDrawn, loadsSoon, nextFrame } from './settle';
import { shared } from './shared_with_extras';
import { snapshot, snapshotOf, takeClosedRootHosts } from './snapshot';
import { toggleState } from './toggle';
import { toolMethods, watchForm } from './tools';
import { drawnTexts, looksUnfinished } from './transient';
import { expectFiles, fileInput, receivedFiles } from './upload';
import { nextChange, observeDocument } from './watch';

function watchDocument(): void {
  observeDocument();
  indexLabelsOfLongPage();
}

const methods = {
  snapshot: () => snapshot(null, false),
  snapshotOf: (id: number, fold: Extent | null) => snapshotOf(freshNode(id), fold),
  locate,
  count: (locator: Locator) => elementsOf(locator).length,
  ...hiddenMethods,
  passages,
  describeHits,
  describeElement,
  fieldsAround,
  presetFields,
  storageDigest,
  drawnTexts,
  looksUnfinished,
  toggleState: (id: number) => toggleState(freshElement(id)),
  sources,
  read: (id: number | null, format: Format, limit: number) =>
    read(id === null ? mainContent() : freshElement(id), format, limit),
  attribute: (id: number, name: string) => attribute(freshElement(id), name),
  value(id: number): string | boolean {
    const element = freshElement(id);
    const kind = kindOf(element, roleOf(element));
    if (kind === 'check' || kind === 'radio')
      return checkedOf(element) === 'mixed' ? 'mixed' : checkedOf(element) === 'true';
    return isPassword(element) ? '(hidden)' : currentValue(element);
  },
  shows,
  passwords: passwordValues,
  isShown(frame: string): boolean {
    const owner = ownerOf(frame);
    return !!owner && isRendered(owner) && !isUnloadedFrame(owner);
  },
  frameOf: (id: number) => frameIds.get(freshElement(id)),
  nextChange,
  nextFrame,
  measure,
  boxThrough,
  revealThrough,
  async get(path: string, limit: number): Promise<string | null> {
    // By this name in the request's stack, the host knows that a 404 here is no error of the page's.
    const own = { surefootOwn: () => fetch(path, { cache: 'no-store', credentials: 'include', mode: 'same-origin' }) };
    const response = await own.surefootOwn();
    if (response.status === 404 || response.status === 410) return null;
    if (!response.ok) throw new Error(`the site answered ${response.status}`);
    const body = await response.text();
    if (body.length > limit) throw new Error(`the body is over ${limit} characters`);
    return body;
  },
  isDrawn,
  hasWebMcp: () => 'modelContext' in document,
  ...toolMethods,
  ...secretMethods,

  begin(): void {
    refreshRefs();
    begin(null);
  },
  prepare,
  prepareFocused,
  beforeSubmit,
  feedback,
  holdSockets,
  resumeSend,
  stopWaitingFor: (call: number) => signal(`ignore ${call}`),
  passThrough,
  hasPointer,
  focusField,
  afterKey,
  blurField,
  fieldState: (id: number) => fieldState(freshElement(id)),
  pick,
  choose,
  findOption,
  choiceOf,
  chosenBesides,
  expectPopup,
  scrollOptions,
  nextInCalendar,
  sliderValue,
  hoverPoint,
  focusTarget,
  paste,
  copy,
  receivedFiles,
  beginScroll,
  endScroll,
  scrolled,
  report,
  async reportOnceLoaded(ms: number, wantsLines: boolean, wantsFeedback: boolean): Promise<ActionReport | null> {
    if (!(await loadsSoon())) return null;
    watchDocument();
    return report(ms, wantsLines, wantsFeedback, null);
  },
  finish,

  // These take or give a node, through the DevTools protocol.
  element: freshElement,
  fileInput,
  takeClosedRootHosts,
  adoptClosedRoot,
  adoptFrame,
  expectFiles,
  watchForm,
  viteId: (style: Element) => style.getAttribute('data-vite-dev-id'),
} satisfies Omit<WorldMethods, 'adopt'> & NodeMethods;

type Method = keyof WorldMethods | keyof NodeMethods;

let documentNumber: number | undefined;

/** Context ids repeat between processes, so each call says which document it is meant for. */
function run(meantFor: number, method: Method, args: unknown[]): unknown {
  if (method === 'adopt') {
    // A page that comes back from the back/forward cache is a new document to the agent.
    if (documentNumber !== undefined && documentNumber !== meantFor) {
      forgetRefs();
      forgetKeptLines();
      finish();
    }
    documentNumber = meantFor;
    sendKeptErrors();
    return null;
  }
  if (documentNumber !== meantFor) throw new Error('another document');
  if (method !== 'reportOnceLoaded') watchDocument();
  return Reflect.apply(methods[method], null, args);
}

async function resultOf(meantFor: number, method: Method, args: unknown[]): Promise<CallResult<unknown>> {
  try {
    return { ok: (await run(meantFor, method, args)) ?? null };
  } catch (error) {
    if (documentNumber !== meantFor) return 'replaced';
    return error instanceof Refusal ? { refused: error.problem } : { threw: `${error}`.slice(0, 300) };
  }
}

/** One JSON string crosses the protocol much faster than a deep object. */
async function call(meantFor: number, method: Method, args: unknown[]): Promise<string> {
  return JSON.stringify(await resultOf(meantFor, method, args));
}

Object.assign(globalThis, { surefoot: { run, call, shared, methods } });
