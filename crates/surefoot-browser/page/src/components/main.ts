// The components that made an element, from the notes that React, Vue and Svelte leave on it in development.
// It runs in the page's own world, since only that sees those notes. The page can make them say anything.
import type { ComponentHint } from '../messages.generated';

/** A fiber, or what React knows of a server component. */
interface ReactNode {
  type?: ReactType;
  name?: string;
  return?: ReactNode;
  _debugOwner?: ReactNode;
  owner?: ReactNode;
  /** Up to React 18. */
  _debugSource?: { fileName: string; lineNumber: number };
  _debugStack?: Error;
  debugStack?: Error;
}

interface ReactType {
  displayName?: string;
  name?: string;
  render?: ReactType;
  type?: ReactType;
}

interface VueOptions {
  name?: string;
  __name?: string;
  __file?: string;
}

/** The members with a `$` are Vue 2's. */
interface VueInstance {
  type?: VueOptions;
  parent?: VueInstance;
  $options?: VueOptions;
  $parent?: VueInstance;
}

interface SvelteBlock {
  type: string;
  file: string;
  line: number;
  parent?: SvelteBlock;
}

interface Noted {
  __vueParentComponent?: VueInstance;
  __vue__?: VueInstance;
  /** Only Svelte 4 has `char`, and counts lines from 0. */
  __svelte_meta?: { loc: { file: string; line: number; char?: number }; parent?: SvelteBlock };
}

const MAX_DEPTH = 16;
const MAX_TEXT = 2000;

export function of(element: Element): ComponentHint[] {
  // Markup that a script inserted has no notes of its own.
  for (const each of chain(element, (inner) => inner.parentElement ?? (inner.getRootNode() as ShadowRoot).host)) {
    const hints = [ofReact, ofVue, ofSvelte].flatMap((read) => read(each as Element & Noted));
    if (hints.length) return hints.filter(({ name, file }) => name || file);
  }
  return [];
}

function chain<T>(first: T | null | undefined, next: (each: T) => T | null | undefined): T[] {
  const all: T[] = [];
  for (let each = first; each && all.length < MAX_DEPTH; each = next(each)) all.push(each);
  return all;
}

function hint(name?: string, file?: string, line?: number, column?: number): ComponentHint {
  const text = (value: unknown): string => (typeof value === 'string' ? value.slice(0, MAX_TEXT) : '');
  return { name: text(name), file: text(file), line: line ?? null, column: column ?? null };
}

function ofReact(element: Element): ComponentHint[] {
  const key = Object.keys(element).find((name) => name.startsWith('__reactFiber$'));
  const ownerOf = (node: ReactNode): ReactNode | undefined => node._debugOwner ?? node.owner;
  return chain<ReactNode>(key && Reflect.get(element, key), ownerOf).map((node) => {
    const name = reactName(ownerOf(node));
    if (node._debugSource) return hint(name, node._debugSource.fileName, node._debugSource.lineNumber);
    // The first frame is React's own function that made the element, and the second is its caller.
    const frames = `${(node._debugStack ?? node.debugStack)?.stack}`.split('\n').filter((line) => /^\s+at /.test(line));
    const [, file, line, column] = /(?:\(|at )([a-z][\w+.-]*:\S+):(\d+):(\d+)\)?$/.exec(frames[1] ?? '') ?? [];
    // Past a number of elements, React gives each the same stack from a function of this name.
    return file && !frames[1]?.includes('UnknownOwner') ? hint(name, file, Number(line), Number(column)) : hint(name);
  });
}

function reactName(node: ReactNode | undefined): string | undefined {
  const types = chain(node?.type, (type) => type.render ?? type.type);
  return node?.name ?? types.map((type) => type.displayName || type.name).find(Boolean);
}

function ofVue(element: Noted): ComponentHint[] {
  return chain(element.__vueParentComponent ?? element.__vue__, (each) => each.parent ?? each.$parent).map((each) => {
    const options = each.$options ?? each.type;
    return hint(options?.name ?? options?.__name, options?.__file);
  });
}

function ofSvelte({ __svelte_meta: meta }: Noted): ComponentHint[] {
  if (!meta) return [];
  const uses = chain(meta.parent, (block) => block.parent).filter((block) => block.type === 'component');
  const own = hint('', meta.loc.file, meta.loc.line + Number('char' in meta.loc));
  return [own, ...uses.map(({ file, line }) => hint('', file, line))];
}
