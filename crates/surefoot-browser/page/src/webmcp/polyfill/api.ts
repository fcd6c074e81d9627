// `document.modelContext` for a browser that has none. Unlike the browser's, it shows no frame the tools of another.

import { channel } from '../../channel';
import type { ListedTool, PolyfillAnswer, ToolListing } from '../../messages.generated';
import { hintsOf, notes, rejections } from '../notes';
import { ANSWER, FORM, MAX_TEXT, type Request } from '../protocol';
import { type Input, type Options, reasonOf, type Tool } from '../types';
import { checkWaitingForms, findForms, installFormApi, runForm } from './forms';
import { schemaOf } from './parameters';
import { completed, isOriginKeyed, isToolName } from './rules';

interface Entry extends ListedTool {
  title?: string;
  annotations?: Tool['annotations'];
  execute?: Tool['execute'];
  element?: HTMLFormElement;
}

const scripts = new Map<string, Entry>();
const running = new Map<string, AbortController>();
let context: ModelContext;
let lastListing = { text: '', version: 0 };

class ModelContext extends EventTarget {
  ontoolchange: ((event: Event) => void) | null = null;

  async registerTool(tool: Tool, { signal, exposedTo = [] }: Options = {}): Promise<void> {
    const { title, inputSchema, annotations, execute } = tool;
    if (tool.name === undefined || tool.description === undefined || typeof execute !== 'function') {
      throw new TypeError('A tool needs a name, a description and an execute function.');
    }
    const name = `${tool.name}`;
    const description = `${tool.description}`;
    const invalid = (message: string): DOMException => new DOMException(message, 'InvalidStateError');
    if (!isOriginKeyed()) throw new DOMException('Tools cannot be used where document.domain can.', 'SecurityError');
    if (!isToolName(name)) throw invalid('Invalid tool name');
    if (scripts.has(name) || findForms().has(name)) throw invalid('Duplicate tool name');
    if (!description) throw invalid('Description is required');
    if (inputSchema !== undefined && Object(inputSchema) !== inputSchema)
      throw new TypeError('inputSchema is no object.');
    if (!exposedTo.every(isTrustworthy))
      throw new DOMException('exposedTo takes only secure origins.', 'SecurityError');
    signal?.throwIfAborted();

    const schema = Array.isArray(inputSchema) ? undefined : JSON.stringify(inputSchema);
    scripts.set(name, {
      ...notes.get(name),
      name,
      title,
      description,
      schema,
      annotations,
      hints: hintsOf(annotations),
      execute,
    });
    signal?.addEventListener('abort', () => {
      scripts.delete(name);
      announceChange();
    });
    announceChange();
  }

  async getTools(): Promise<object[]> {
    const tools = [...entries().values()].map(({ name, title = '', description, schema, annotations }) => {
      return { name, title, description, inputSchema: schema && JSON.parse(schema), annotations, origin, window };
    });
    return tools.sort((a, b) => (a.name < b.name ? -1 : 1));
  }

  async executeTool(tool: { name: string }, input: Input = {}, options: Options = {}): Promise<string> {
    const { status, text } = await run(tool.name, input, options.signal ?? new AbortController().signal);
    if (status !== 'completed' && status !== 'submitted') throw new DOMException(text, 'UnknownError');
    return text;
  }
}

function isTrustworthy(address: string): boolean {
  return /^(https:\/\/|http:\/\/(([^/]+\.)?localhost|127(\.\d+){3}|\[::1\])(:\d+)?(\/|$))/.test(address);
}

function announceChange(): void {
  queueMicrotask(() => context.dispatchEvent(new Event('toolchange')));
}

function entries(): Map<string, Entry> {
  const all = new Map(scripts);
  for (const [name, element] of findForms()) {
    if (all.has(name)) continue;
    const attribute = (key: string): string | null => Element.prototype.getAttribute.call(element, key);
    all.set(name, {
      name,
      element,
      title: attribute('tooltitle') ?? '',
      description: attribute('tooldescription') ?? '',
      schema: JSON.stringify(schemaOf(element)),
      form: { autosubmits: attribute('toolautosubmit') !== null },
    });
  }
  return all;
}

async function run(name: string, input: Input, signal: AbortSignal): Promise<PolyfillAnswer> {
  const entry = scripts.get(name) ?? entries().get(name);
  if (!entry) return { status: 'unfit', text: 'The tool has gone' };
  const announce = (type: string): void =>
    void context.dispatchEvent(Object.assign(new Event(type), { toolName: name }));
  const { element, execute, form } = entry;
  const cancelled = new Promise<PolyfillAnswer>((resolve) => {
    signal.addEventListener('abort', () => {
      announce('toolcancel');
      resolve({ status: 'cancelled', text: '' });
    });
  });
  try {
    if (element) {
      const call = { input, signal, autosubmits: !!form?.autosubmits, onFilled: () => announce('toolactivated') };
      return await Promise.race([cancelled, runForm(element, call)]);
    }
    const output = execute?.(input, { signal });
    announce('toolactivated');
    return await Promise.race([cancelled, Promise.resolve(output).then(completed)]);
  } catch (error) {
    return { status: 'threw', text: reasonOf(error) };
  }
}

function list(since: number | null): ToolListing {
  checkWaitingForms();
  const tools = [...entries().values()].map(
    ({ name, description, schema, hints, isLegacy, source, form }): ListedTool => {
      return {
        name,
        description: description?.slice(0, 2100),
        schema: schema?.slice(0, MAX_TEXT),
        hints,
        isLegacy,
        source,
        form,
      };
    },
  );
  const text = JSON.stringify(tools);
  if (text !== lastListing.text) lastListing = { text, version: lastListing.version + 1 };
  return { version: lastListing.version, tools: since === lastListing.version ? undefined : tools, rejections };
}

export function serve(request: Request, tell: (type: string, detail: unknown) => void): ToolListing | undefined {
  if (request.kind === 'list') return list(request.since);
  if (request.kind === 'cancel') running.get(request.id)?.abort();
  if (request.kind === 'form')
    channel.dispatchEvent(new SubmitEvent(FORM, { submitter: findForms().get(request.name) }));
  if (request.kind === 'run') {
    const { id, name, input } = request;
    const control = new AbortController();
    running.set(id, control);
    run(name, JSON.parse(input), control.signal).then(({ status, text }) => {
      running.delete(id);
      tell(ANSWER, { id, status, text: text.slice(0, MAX_TEXT) });
    });
  }
  return undefined;
}

export function installPolyfill(): void {
  context = new ModelContext();
  context.addEventListener('toolchange', (event) => context.ontoolchange?.(event));
  Object.defineProperty(Document.prototype, 'modelContext', {
    get: () => context,
    configurable: true,
    enumerable: true,
  });
  installFormApi();
}
