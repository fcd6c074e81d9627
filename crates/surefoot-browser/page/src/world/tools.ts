// Page tools as our own world sees them: it passes the host's requests to the page's world, and watches a tool's form.

import { channel } from '../channel';
import type { FormCheck, FormState, PolyfillAnswer, ToolOffer, ToolStart, WorldMethods } from '../messages.generated';
import {
  choicesOf,
  elementsOf,
  type FormControl,
  parametersOf,
  submitButtonOf,
  valueOfParameter,
} from '../webmcp/controls';
import { isOriginKeyed } from '../webmcp/polyfill/rules';
import { ANSWER, FORM, MAX_TEXT, REQUEST, RESULT, type Request } from '../webmcp/protocol';
import { isPassword } from './field';
import { ownerOf } from './frames';
import { idOf } from './refs';
import { nextTask } from './settle';
import { lineOf } from './snapshot';

const MAX_LISTING = 8_000_000;
const MICROTASK_TURNS = 100;
const MAX_ANSWERS = 16;
/** Within the protocol's own deadline. The host then asks again. */
const POLL_MS = 30_000;

interface Watch {
  form: HTMLFormElement;
  names: string[];
  submit: Event | null;
  control: AbortController;
}

const watches = new Map<string, Watch>();
const answers = new Map<string, Promise<PolyfillAnswer>>();
let unanswered = 0;
/** Told of each call that ends. */
const onEnd = new Set<(id: string, answer: PolyfillAnswer) => void>();

function eventDuring<T extends Event>(type: string, during: () => void): T | undefined {
  let heard: Event | undefined;
  const hear = (event: Event): void => {
    heard = event;
  };
  channel.addEventListener(type, hear);
  during();
  channel.removeEventListener(type, hear);
  return heard as T | undefined;
}

function send(request: Request): void {
  channel.dispatchEvent(new CustomEvent(REQUEST, { detail: JSON.stringify(request) }));
}

/** The answer of the page's world, as JSON that the page may have forged. */
function ask(request: Request): string | null {
  const text = eventDuring<CustomEvent<unknown>>(RESULT, () => send(request))?.detail;
  return typeof text === 'string' && text.length <= MAX_LISTING ? text : null;
}

async function offerTools(since: number | null): Promise<ToolOffer> {
  if (!isSecureContext) return { origin, isNative: null, listing: null, ended: [] };
  const isNative = 'modelContext' in Document.prototype;
  let listing = ask({ kind: 'list', since });
  if (listing && !isNative && !isOriginKeyed())
    listing = JSON.stringify({ rejections: JSON.parse(listing).rejections });
  // Listing the tools cancels the call of a form that has changed, and the same reply has to say so.
  return { origin, isNative, listing, ended: unanswered ? await endedInThisTask() : [] };
}

async function endedInThisTask(): Promise<ToolOffer['ended']> {
  const ended: ToolOffer['ended'] = [];
  const note = (id: string, answer: PolyfillAnswer): unknown => ended.push([Number(id), answer]);
  onEnd.add(note);
  await nextTask();
  onEnd.delete(note);
  return ended;
}

/** Whether an `iframe` element lets the document in it, of `inner` origin, have tools. */
function delegatesTools(frame: string, inner: string): boolean {
  const owner = ownerOf(frame);
  const directives = (owner?.getAttribute('allow') ?? '').split(';').map((directive) => directive.trim().split(/\s+/));
  const [, ...allowlist] = directives.find(([feature]) => feature === 'tools') ?? ['tools', "'self'"];
  const originOf = (address: string, base?: string): string =>
    URL.canParse(address, base) ? new URL(address, base).origin : '';
  const source = owner?.hasAttribute('srcdoc') ? '' : owner?.getAttribute('src');
  const keywords = new Map([
    ["'self'", origin],
    ["'src'", source ? originOf(source, document.baseURI) : origin],
  ]);
  const matches = (item: string): boolean =>
    item === '*' || (inner !== 'null' && (keywords.get(item) ?? originOf(item)) === inner);
  return (allowlist.length ? allowlist : ["'src'"]).some(matches);
}

/** The polyfill knows which form has the tool's name. */
function watchFormNamed(name: string, inputJson: string): FormCheck {
  return watchForm(eventDuring<SubmitEvent>(FORM, () => send({ kind: 'form', name }))?.submitter, name, inputJson);
}

/** Starts to watch the form that a call is about to fill. */
export function watchForm(form: unknown, name: string, inputJson: string): FormCheck {
  if (!(form instanceof HTMLFormElement)) throw new Error('the form has gone');
  const input = Object.entries<unknown>(JSON.parse(inputJson));
  const watch: Watch = { form, names: input.map(([key]) => key), submit: null, control: new AbortController() };
  watches.get(name)?.control.abort();
  watches.set(name, watch);
  const root = Node.prototype.getRootNode.call(form);
  const hear = (event: Event): void => {
    if (event.target === form && event.isTrusted) watch.submit = event;
  };
  (root === document ? window : root).addEventListener('submit', hear, { capture: true, signal: watch.control.signal });

  const parameters = parametersOf(form);
  const check: FormCheck = { element: idOf(form), passwords: [], disabledChoices: [] };
  for (const [key, value] of input) {
    const parameter = parameters.get(key);
    if (parameter && isPassword(parameter.first)) check.passwords.push(`${value}`);
    // The browser would choose it, and then send the form without that field.
    const choices = parameter?.first instanceof HTMLSelectElement ? choicesOf(parameter) : [];
    if (choices.some((choice) => choice.isDisabled && [value].flat().includes(choice.value)))
      check.disabledChoices.push(key);
  }
  return check;
}

async function formState(name: string): Promise<FormState> {
  await nextTask();
  const watch = watches.get(name);
  if (!watch) throw new Error('the form has gone');
  const { form, names, submit } = watch;
  if (submit)
    return {
      submit: submit.defaultPrevented ? 'handled' : 'sent',
      values: {},
      secretNames: [],
      invalid: [],
      button: null,
    };
  const parameters = parametersOf(form);
  const button = submitButtonOf(form);
  const values = names.map((key): [string, unknown] => {
    const parameter = parameters.get(key);
    return [key, parameter ? valueOfParameter(parameter) : null];
  });
  const invalid = (elementsOf(form) as FormControl[]).filter(
    (control) => control.willValidate && !control.validity.valid,
  );
  return {
    submit: 'none',
    values: Object.fromEntries(values),
    secretNames: [...parameters].flatMap(([key, { first }]) => (isPassword(first) ? [key] : [])),
    invalid: invalid.slice(0, 10).map((control) => ({ ...lineOf(control), text: control.validationMessage })),
    button: button ? lineOf(button) : null,
  };
}

/** Whether this task, with its promises, starts to leave the document. A later task may be anybody's doing. */
async function leavesAtOnce(signal: AbortSignal): Promise<boolean> {
  const heard = new Set<string>();
  const hear = (type: string): Promise<unknown> =>
    new Promise((resolve) => addEventListener(type, () => resolve(heard.add(type)), { capture: true, signal }));
  const unloading = hear('beforeunload');
  hear('formdata');
  for (let turn = 0; turn < MICROTASK_TURNS; turn++) await null;
  // A form is sent by a task of its own.
  if (heard.has('formdata')) await Promise.race([unloading, nextTask()]);
  return heard.has('beforeunload') && !window.closed;
}

/** Says what the tool did at once. It does so before another task can run, since that may end the document. */
async function runTool(id: string, name: string, input: string): Promise<ToolStart> {
  const answer = new Promise<PolyfillAnswer>((resolve) => {
    const hear = (event: Event): void => {
      const told = JSON.parse((event as CustomEvent<string>).detail);
      if (told.id !== id) return;
      channel.removeEventListener(ANSWER, hear);
      unanswered--;
      const heard: PolyfillAnswer = {
        status: `${told.status}` as PolyfillAnswer['status'],
        text: `${told.text}`.slice(0, MAX_TEXT),
      };
      for (const note of onEnd) note(id, heard);
      resolve(heard);
    };
    channel.addEventListener(ANSWER, hear);
    unanswered++;
  });
  answers.set(id, answer);
  for (const old of [...answers.keys()].slice(0, -MAX_ANSWERS)) answers.delete(old);
  const watching = new AbortController();
  const leaves = leavesAtOnce(watching.signal);
  send({ kind: 'run', id, name, input });
  const started = await Promise.race([
    answer.then((answer) => ({ answer, isLeaving: false })),
    leaves.then((isLeaving) => ({ answer: null, isLeaving })),
  ]);
  watching.abort();
  return started;
}

async function toolAnswer(id: string): Promise<PolyfillAnswer | null> {
  const answer = answers.get(id) ?? Promise.reject(new Error('no such call'));
  return Promise.race([answer, new Promise<null>((resolve) => setTimeout(resolve, POLL_MS, null))]);
}

/** The page's JSON-LD, which is the result of a tool that led to it. */
function linkedData(): string {
  const blocks = [...document.querySelectorAll('script[type="application/ld+json"]')].flatMap((script) => {
    try {
      return [JSON.parse(script.textContent)];
    } catch {
      return [];
    }
  });
  return JSON.stringify(blocks).slice(0, MAX_TEXT);
}

export const toolMethods = {
  offerTools,
  delegatesTools,
  watchFormNamed,
  formState,
  runTool,
  toolAnswer,
  linkedData,
  cancelTool: (id: string): void => send({ kind: 'cancel', id }),
  formRejection: (): string | null => JSON.parse(ask({ kind: 'rejection' }) ?? 'null'),
} satisfies Partial<WorldMethods>;
