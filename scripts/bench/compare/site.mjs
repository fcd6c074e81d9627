// The loopback site. What it has stored, not what a server says, decides every verdict.
import { setTimeout as sleep } from 'node:timers/promises';
import { serve } from '../../lib/rig.mjs';

const PATIENCE_MS = 10_000;
/** How long to wait before reading the record, since some servers reply before the page's request has left. */
export const STRAGGLER_MS = 400;

/**
 * @typedef {object} Page One page, with the server's side of it.
 * @property {string} html
 * @property {(fields: Record<string, string>) => object | Promise<object>} [onPost] Gives the answer, as `serve` takes it.
 * @property {(query: URLSearchParams) => string | Promise<string>} [onAsk] Answers a GET of the page's address with a query.
 */

export async function openSite() {
  const pages = new Map();
  const origin = await serve(async ({ pathname, searchParams }, fields) => {
    const page = pages.get(pathname);
    if (!page) return { status: pathname === '/favicon.ico' ? 204 : 404 };
    if (fields) return page.onPost(fields);
    if (searchParams.size) return { plain: await page.onAsk(searchParams) };
    return { html: `<html lang="en"><meta charset="utf-8"><title>Town library</title>${page.html}` };
  });
  /** Gives the page an address of its own. @param {Page} page */
  const add = (page) => {
    const path = `/desk/${pages.size}`;
    pages.set(path, page);
    return `${origin}${path}`;
  };
  return { add, url: add({ html: '<h1>Town library</h1>' }) };
}

export async function waitFor(what, hasHappened) {
  const deadline = performance.now() + PATIENCE_MS;
  while (!hasHappened()) {
    if (performance.now() > deadline) throw new Error(`The site waited ${PATIENCE_MS} ms for ${what}.`);
    await sleep(10);
  }
}
