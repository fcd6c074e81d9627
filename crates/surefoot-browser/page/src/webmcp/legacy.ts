// `navigator.modelContext`, the API of the early drafts, on top of today's. Older libraries register through it.
import { legacyTools } from './notes';
import type { Context, Input, Options, Tool } from './types';

interface Registration {
  unregister(): void;
}

export function installLegacyApi(context: () => Context): void {
  const define = (value: unknown): unknown => {
    Object.defineProperty(navigator, 'modelContext', { value, configurable: true, writable: true });
    return value;
  };
  Object.defineProperty(navigator, 'modelContext', {
    configurable: true,
    get: () => define(legacyApi(context())),
    set: define,
  });
}

function legacyApi(context: Context): EventTarget {
  const register = context.registerTool.bind(context);
  const registrations = new Map<string, Registration>();

  function unregisterTool(tool: string | { name: string }): void {
    registrations.get(typeof tool === 'string' ? tool : tool?.name)?.unregister();
  }

  function clearContext(): void {
    for (const registration of [...registrations.values()]) registration.unregister();
  }

  function registerTool(tool: Tool, options: Options = {}): Promise<void> & Registration {
    const { name, title, description, inputSchema, annotations, execute } = tool;
    const lifetime = new AbortController();
    const registration: Registration = {
      unregister(): void {
        if (registrations.get(name) === registration) registrations.delete(name);
        lifetime.abort();
      },
    };
    // The drafts passed a client where the options now are.
    const run = (input: Input, given: { signal: AbortSignal }): unknown => {
      const client = { signal: given?.signal, requestUserInteraction: async (ask: () => unknown) => ask() };
      return execute.call(tool, input, client);
    };
    const adapted = {
      name,
      title,
      description,
      inputSchema,
      annotations,
      execute: typeof execute === 'function' ? run : execute,
    };
    legacyTools.add(adapted);
    unregisterTool(name);
    registrations.set(name, registration);
    const signal = AbortSignal.any([lifetime.signal, ...(options?.signal ? [options.signal] : [])]);
    const done = Promise.resolve(register(adapted, { ...options, signal }));
    // Callers of this API expect no promise, and so handle no rejection.
    done.catch(registration.unregister);
    return Object.assign(done, registration);
  }

  function provideContext(provided?: { tools?: Tool[] }): void {
    clearContext();
    for (const tool of provided?.tools ?? []) registerTool(tool);
  }

  const value = Object.assign(new EventTarget(), { registerTool, unregisterTool, provideContext, clearContext });
  context.addEventListener('toolchange', () => value.dispatchEvent(new Event('toolchange')));
  return value;
}
