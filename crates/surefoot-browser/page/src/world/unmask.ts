// A form's fields mask its own members, in every world: with `<input name=parentNode>`, `form.parentNode` is the input.
// So the build rewrites `.parentNode` to `.$parentNode`, for each name in masked.json, and this defines those aliases.
import names from './masked.json';

type Members = Record<string, unknown>;

for (const name of names) {
  const alias = `$${name}`;
  for (const { prototype } of [Node, Element, HTMLElement]) {
    const native = Object.getOwnPropertyDescriptor(prototype, name);
    if (native) Object.defineProperty(prototype, alias, native);
  }
  // On anything that is no element, the alias is the plain member.
  Object.defineProperty(Object.prototype, alias, {
    get(this: Members): unknown {
      return this[name];
    },
    set(this: Members, value: unknown): void {
      this[name] = value;
    },
  });
}
