// The repository's Markdown pages, for the manual's tests.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CODE_BLOCK = /^```(\w*)\n(.*?)^```$/gms;

export const read = (page) => readFileSync(join(ROOT, page), 'utf8').replaceAll('\r\n', '\n');

/** Paths from the repository's root. */
export function pagesIn(folder, options) {
  const names = readdirSync(join(ROOT, folder), options).filter((name) => name.endsWith('.md'));
  return names.map((name) => join(folder, name));
}
