// Watches registrations for what the browser does not report: rejections, the hints that were given, and the API used.
import type { ListedTool, ToolHints, ToolRejection, ToolSource } from '../messages.generated';
import { apply, wrap } from '../probe/wrap';
import { type Options, reasonOf, type Tool } from './types';

const MAX_REJECTIONS = 50;

export const notes = new Map<string, ListedTool>();
export const rejections: ToolRejection[] = [];
/** The tools that came through `navigator.modelContext`. */
export const legacyTools = new WeakSet<Tool>();
let formRejection: string | null = null;

export function hintsOf(annotations: Tool['annotations']): ToolHints {
  const given = (hint: unknown): boolean | undefined => (hint === undefined ? undefined : !!hint);
  return {
    readOnly: given(annotations?.readOnlyHint),
    untrustedContent: given(annotations?.untrustedContentHint),
    consequential: given(annotations?.consequentialHint),
  };
}

/** The nearest caller that has an address, which our own script has not. */
function caller(): ToolSource | undefined {
  const [, url, line, column] =
    /((?:https?|file|blob):[^\s(]{1,2000}):(\d+):(\d+)\)?$/m.exec(`${new Error().stack}`) ?? [];
  return url ? { url, line: Number(line), column: Number(column) } : undefined;
}

export function watchRegistrations(prototype: object | undefined): void {
  wrap(prototype, 'registerTool', (native, self, args) => {
    const [tool, options] = args as [Tool | undefined, Options | undefined];
    const name = typeof tool?.name === 'string' ? tool.name.slice(0, 200) : '';
    const note: ListedTool = {
      name,
      hints: hintsOf(tool?.annotations),
      isLegacy: !!tool && legacyTools.has(tool),
      source: caller(),
    };
    const forget = (): void => {
      if (notes.get(name) === note) notes.delete(name);
    };
    const reject = (error: Partial<Error> | undefined): never => {
      forget();
      if (!options?.signal?.aborted && rejections.length < MAX_REJECTIONS) {
        const [kind = '', message = ''] = [error?.name ?? 'Error', error?.message ?? ''].map((text) =>
          `${text}`.slice(0, 500),
        );
        rejections.push({ tool: name, error: kind, message, source: note.source });
      }
      throw error;
    };
    // Of two with one name the first stays.
    if (!notes.has(name)) notes.set(name, note);
    if (options?.signal instanceof AbortSignal) options.signal.addEventListener('abort', forget);
    try {
      const done = apply(native, self, args);
      return done instanceof Promise ? done.catch(reject) : done;
    } catch (error) {
      return reject(error as Error);
    }
  });
}

/** The browser says that a form's response was rejected, and drops the reason. */
export function watchResponses(): void {
  wrap(SubmitEvent.prototype, 'respondWith', (native, self, args) => {
    formRejection = null;
    Promise.resolve(args[0]).catch((error: unknown) => {
      formRejection = reasonOf(error);
    });
    return apply(native, self, args);
  });
}

export function lastFormRejection(): string | null {
  return formRejection;
}
