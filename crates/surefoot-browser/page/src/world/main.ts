// Our script, in an isolated world of every frame: the same DOM as the page, but built-ins that it cannot patch.
// The host calls one method at a time, through `surefoot.call`.
import './unmask';
import { begin, finish, passThrough, prepare, prepareFocused, type Report, report } from './act';
import { committed, leave } from './committed';
import { bearings, fieldsAround, sources } from './describe';
import { adoptClosedRoot, isRendered } from './dom';
import { afterKey, enter, pick } from './edit';
import { beforeSubmit, feedback } from './feedback';
import { checkedOf, currentValue, isPassword, kindOf, passwordValues } from './field';
import { adoptFrame, frameIds, ownerOf } from './frames';
import { hasPointer } from './guard';
import { describeHits } from './hits';
import { holdSockets, openGate } from './host';
import { kit } from './kit';
import { indexLabelsOfLongPage } from './labels';
import { catchUp, elementsOf, freshElement, freshNode, type Locator, locate, Refusal } from './locate';
import { type Extent, look, lookAt, takeSuspects } from './look';
import { boxThrough, measure, revealThrough } from './measure';
import { choiceOf, choose, chosenBesides, findOption } from './options';
import { passages } from './passages';
import { attribute, type Format, mainContent, read, shows } from './read';
import { forgetRefs } from './refs';
import { roleOf } from './role';
import { scroll } from './scroll';
import { secretMethods } from './secret';
import { isDrawn, loadsSoon, nextFrame, signal } from './settle';
import { toolMethods } from './tools';
import { expectFiles, fileInput, receivedFiles } from './upload';
import { nextChange, observeDocument } from './watch';

function attend(): void {
  observeDocument();
  indexLabelsOfLongPage();
}

const methods = {
  look: () => look(null),
  lookAt: (id: number, fold: Extent | null) => lookAt(freshNode(id), fold),
  locate,
  count: (locator: Locator) => elementsOf(locator, false).length,
  passages,
  describeHits,
  bearings,
  fieldsAround,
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
  isShown: (frame: string) => [ownerOf(frame)].some((owner) => owner && isRendered(owner)),
  frameOf: (id: number) => frameIds.get(freshElement(id)),
  nextChange,
  nextFrame,
  measure,
  boxThrough,
  revealThrough,
  /** GETs with the profile's cookies, past every cache. */
  async get(path: string, limit: number): Promise<string | null> {
    const response = await fetch(path, { cache: 'no-store', credentials: 'include', mode: 'same-origin' });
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
    catchUp();
    begin(null);
  },
  prepare,
  prepareFocused,
  beforeSubmit,
  feedback,
  holdSockets,
  openGate,
  stopWaitingFor: (call: number) => signal(`ignore ${call}`),
  passThrough,
  hasPointer,
  enter,
  afterKey,
  leave,
  committed: (id: number) => committed(freshElement(id)),
  pick,
  choose,
  findOption,
  choiceOf,
  chosenBesides,
  receivedFiles,
  scroll,
  report,
  /** Null if the page is slow to load, and the host must go by the browser's events. */
  async reportOnceLoaded(ms: number, wantsLines: boolean): Promise<Report | null> {
    if (!(await loadsSoon())) return null;
    attend();
    return report(ms, wantsLines, null);
  },
  finish,

  // These take or give a node, through the DevTools protocol.
  element: freshElement,
  fileInput,
  takeSuspects,
  adoptClosedRoot,
  adoptFrame,
  expectFiles,
};

type Method = keyof typeof methods;

let documentNumber: number | undefined;

/** Context ids repeat between processes, so each call says which document it is meant for. */
function run(meantFor: number, method: Method | 'adopt', args: unknown[]): unknown {
  if (method === 'adopt') {
    // A page that comes back from the back/forward cache is a new document to the agent.
    if (documentNumber !== undefined && documentNumber !== meantFor) {
      forgetRefs();
      finish();
    }
    documentNumber = meantFor;
    return null;
  }
  if (documentNumber !== meantFor) throw new Error('another document');
  if (method !== 'reportOnceLoaded') attend();
  return Reflect.apply(methods[method], null, args);
}

/** One JSON string crosses the protocol much faster than a deep object. */
async function call(meantFor: number, method: Method, args: unknown[]): Promise<string> {
  try {
    return JSON.stringify({ ok: (await run(meantFor, method, args)) ?? null });
  } catch (error) {
    if (documentNumber !== meantFor) return '"replaced"';
    return JSON.stringify(error instanceof Refusal ? { refused: error.problem } : { threw: `${error}`.slice(0, 300) });
  }
}

Object.assign(globalThis, { surefoot: { run, call, kit, methods } });
