// WebMCP as a page sees it.

export type Input = Record<string, unknown>;

export interface Tool {
  name: string;
  title?: string;
  description: string;
  inputSchema?: object;
  annotations?: Record<string, unknown>;
  execute(input: Input, options: { signal: AbortSignal }): unknown;
}

export interface Options {
  signal?: AbortSignal;
  exposedTo?: string[];
}

export interface Context extends EventTarget {
  registerTool(tool: Tool, options?: Options): Promise<void> | undefined;
}

/** What a thrown value says, without its stack. */
export function reasonOf(error: unknown): string {
  try {
    return typeof error === 'object' && !(error instanceof Error) ? JSON.stringify(error) : String(error);
  } catch {
    return 'an error that cannot be shown';
  }
}
