// Observes a built-in without changing what it does. A proxy keeps its name, length and native look.

// biome-ignore lint/suspicious/noExplicitAny: built-ins of every signature pass through here.
export type Args = any[];
export type Callable = (...args: Args) => unknown;

export const { apply } = Reflect;

export function wrap<This>(
  owner: object | undefined,
  name: string,
  around: (native: Callable, self: This, args: Args) => unknown,
): void {
  const native = owner && Object.getOwnPropertyDescriptor(owner, name)?.value;
  if (owner && typeof native === 'function') Reflect.set(owner, name, new Proxy(native, { apply: around }));
}

export function wrapGetter<This>(
  owner: object,
  name: string,
  around: (native: Callable, self: This, args: Args) => unknown,
): void {
  const native = Object.getOwnPropertyDescriptor(owner, name)?.get;
  if (native) Object.defineProperty(owner, name, { get: new Proxy(native, { apply: around }) });
}

export function wrapSetter<This>(
  owner: object,
  name: string,
  around: (native: Callable, self: This, args: Args) => unknown,
): void {
  const native = Object.getOwnPropertyDescriptor(owner, name)?.set;
  if (native) Object.defineProperty(owner, name, { set: new Proxy(native, { apply: around }) });
}

const add = EventTarget.prototype.addEventListener;

export function listen(target: EventTarget, type: string, listener: (event: Event) => void): void {
  apply(add, target, [type, listener, true]);
}
