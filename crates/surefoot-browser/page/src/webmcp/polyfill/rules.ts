// The rules that script tools and form tools share.
import type { PolyfillAnswer } from '../../messages.generated';

export function isToolName(name: string): boolean {
  return /^[\w.-]{1,128}$/.test(name);
}

/** Where `document.domain` can be set, another origin could register tools in this one's name. */
export function isOriginKeyed(): boolean {
  return window.originAgentCluster !== false || location.protocol === 'file:';
}

/** Spells an output as the browser does. It throws for a circular object. */
export function completed(output: unknown): PolyfillAnswer {
  const text = typeof output === 'object' || typeof output === 'function' ? JSON.stringify(output) : String(output);
  return { status: 'completed', text: text === '' ? 'Operation succeeded' : `${text}` };
}
