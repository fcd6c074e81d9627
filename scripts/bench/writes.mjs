#!/usr/bin/env node
// What it costs to send each write on a new connection: two buttons make the same request, one by GET and one by POST.
// Needs `npm ci`. SUREFOOT_BIN names the binary (default: the release build).
import { setTimeout as sleep } from 'node:timers/promises';
import { begin, end, Home, refOf, serve } from '../lib/rig.mjs';
import { memoryOf } from './compare/memory.mjs';

const { rounds } = begin({ rounds: 101 });
/** The browser is still starting its other processes when the first page has loaded. */
const START_MS = 3000;

const PAGE = `<button onclick="ask('GET')">Read</button><button onclick="ask('POST')">Write</button><p id="out"></p>
  <script>let count = 0; const ask = (method) => fetch('/item', { method }).then(() => out.textContent = ++count)</script>`;
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

async function main() {
  const [site, home] = [
    await serve(({ pathname }) => (pathname === '/' ? { html: PAGE } : { plain: '{}' })),
    new Home(),
  ];
  const agent = await home.connect();
  const page = await agent.call('browser_navigate', { url: site });
  const click = async (name) => {
    const began = performance.now();
    const reply = await agent.call('browser_click', { target: refOf(page, `button "${name}"`) });
    if (!reply.isDone) throw new Error(reply.text);
    return performance.now() - began;
  };
  const { host } = await home.processes();
  await click('Read');
  await sleep(START_MS);
  const before = memoryOf([host.pid]).browser;
  const first = await click('Write');
  const grown = memoryOf([host.pid]).browser - before;

  const [reads, writes] = [[], []];
  for (let round = 0; round < rounds; round++) {
    reads.push(await click('Read'));
    writes.push(await click('Write'));
  }
  console.log(`A click that reads: ${median(reads).toFixed(1)} ms`);
  console.log(`A click that writes: ${median(writes).toFixed(1)} ms`);
  console.log(`The browser's first write: ${first.toFixed(0)} ms, and ${grown.toFixed(0)} MiB more in the browser`);
  return 0;
}

await end(await main().catch((error) => console.error(error) ?? 1));
