// JSON of our own data, made in the page's world.

const { stringify } = JSON;

/** Old libraries give every array or object a `toJSON`, whose result the replacer puts aside. */
export function toJson(value: unknown): string {
  return stringify(value, function (this: Record<string, unknown>, key: string): unknown {
    return this[key];
  });
}
