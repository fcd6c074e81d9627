import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { CODE_BLOCK, pagesIn, ROOT, read } from './pages.mjs';

const manual = pagesIn('docs', { recursive: true });
const prose = (page) => read(page).replace(CODE_BLOCK, '');

function linksOf(page) {
  const links = prose(page)
    .replace(/`[^`\n]*`/g, '')
    .matchAll(/\]\((?![a-z]+:)([^)#]*)(?:#([^)]*))?\)/g);
  return [...links].map(([, path, anchor]) => ({ file: path ? join(dirname(page), path) : page, anchor }));
}

/** As GitHub makes them from the headings. */
function anchorsOf(page) {
  const headings = [...prose(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) => heading.toLowerCase());
  return headings.map((heading) => heading.replace(/[^\p{L}\p{N} _-]/gu, '').replaceAll(' ', '-'));
}

test('every relative link leads to a file, and to a heading in it', () => {
  const resolves = ({ file, anchor }) => existsSync(join(ROOT, file)) && (!anchor || anchorsOf(file).includes(anchor));
  const pages = [...pagesIn('.'), ...manual, ...pagesIn('skills', { recursive: true })];
  const links = pages.flatMap((page) => linksOf(page).map((link) => ({ page, ...link })));
  assert.ok(links.some((link) => link.anchor));
  assert.deepEqual(
    links.filter((link) => !resolves(link)),
    [],
  );
});

test('the index lists every page of the manual', () => {
  const index = join('docs', 'README.md');
  const listed = [index, ...linksOf(index).map((link) => link.file)];
  assert.deepEqual(
    manual.filter((page) => !listed.includes(page)),
    [],
  );
});
