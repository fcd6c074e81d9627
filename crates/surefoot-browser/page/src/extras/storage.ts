// The document's local and session storage.
import type { StorageArea } from '../messages.generated';

/** Every item, or the one of that key. */
export function readStorage(area: StorageArea, key: string | null, maxChars: number): [string, string][] {
  const storage = window[area];
  const keys = key === null ? Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? '') : [key];
  return keys.sort().flatMap((each): [string, string][] => {
    const value = storage.getItem(each);
    return value === null ? [] : [[each, value.length > maxChars ? `${value.slice(0, maxChars)}…` : value]];
  });
}

/** Sets an item, or without a value removes it, or without a key removes all. Returns whether it then is so. */
export function changeStorage(area: StorageArea, key: string | null, value: string | null): boolean {
  const storage = window[area];
  if (key === null) storage.clear();
  else if (value === null) storage.removeItem(key);
  else storage.setItem(key, value);
  return key === null ? storage.length === 0 : storage.getItem(key) === value;
}
