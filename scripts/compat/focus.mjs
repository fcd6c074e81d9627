#!/usr/bin/env node
// A person types in a terminal while rows run and an agent works in a browser with a window. No key may be lost.
// It also checks that a tab behind another takes input and gives a picture, and that `profile login` does come forward.
//
// Needs `npm ci`, and Debian's xvfb, openbox, xterm and xdotool. It starts a display of its own.
// SUREFOOT_BIN names the binary (default: the release build).
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { comesTrue, focusedWindow, openDesktop, start, xdotool } from '../lib/desktop.mjs';
import { breachesOf, homeFor, resultsIn, servePosts, startRows } from '../lib/posts.mjs';
import { begin, end, refOf, serve } from '../lib/rig.mjs';

const { rows, parallel } = begin({ rows: 20, parallel: 4 });
const KEY_INTERVAL_MS = 20;
/** A tab that is not being drawn makes one. */
const MIN_FRAMES_A_SECOND = 10;

/** Types into whichever window has the focus, as a keyboard does, until `work` ends. Gives what was typed. */
async function typeDuring(work) {
  let [typed, isOver] = ['', false];
  const ended = work.finally(() => {
    isOver = true;
  });
  ended.catch(() => {});
  while (!isOver) {
    const word = `key${typed.length}x`;
    await xdotool('type', '--delay', `${KEY_INTERVAL_MS}`, word);
    typed += word;
  }
  return { typed, breaches: await ended };
}

async function runRows(home, arrivals) {
  const { code, stderr } = await startRows(home, [...Array(rows).keys()], '--headed', '--parallel', `${parallel}`)
    .ended;
  return code === 0 ? breachesOf(resultsIn(home), rows, arrivals, []) : [`the rows ended with ${code}: ${stderr}`];
}

async function workBehind(home) {
  let presses = 0;
  const origin = await serve(({ pathname }, fields) => {
    if (fields) presses++;
    if (pathname !== '/') return { html: `<button onclick="fetch('/press', { method: 'POST' })">Press</button>` };
    return {
      html: `<iframe src="${origin.replace('127.0.0.1', 'localhost')}/frame"></iframe>
        <button onclick="confirm('Sure?')">Ask</button><button onclick="count()">Count</button><p id="out"></p>
        <script>function count(frames = 0, until = Date.now() + 1000) {
          if (Date.now() < until) requestAnimationFrame(() => count(frames + 1, until));
          else out.textContent = frames + ' frames';
        }</script>`,
    };
  });
  const agent = await home.connect();
  const breaches = [];
  const call = async (tool, args) => {
    const reply = await agent.call(tool, args);
    if (!reply.isDone && tool !== 'browser_click') breaches.push(`${tool}: ${reply.text}`);
    return reply;
  };
  const { tab } = await call('browser_navigate', { url: origin });
  await call('browser_tabs', { action: 'new', url: origin, isolatedContext: 'other' });
  await call('browser_click', { target: 'button "Count"' });
  const page = await call('browser_tabs', { action: 'select', tab });
  await call('browser_click', { target: refOf(page, 'button "Press"') });
  await call('browser_take_screenshot', {});
  await call('browser_click', { target: 'button "Ask"' });
  await call('browser_handle_dialog', { accept: true });
  await call('browser_click', { target: 'button "Count"' });
  await call('browser_wait_for', { text: ' frames' });
  const frames = Number(/(\d+) frames/.exec((await call('browser_snapshot', {})).text)?.[1]);
  console.log(`A tab behind another drew ${frames} frames in a second`);
  if (!(frames >= MIN_FRAMES_A_SECOND)) breaches.push('a tab behind another is not being drawn');
  if (presses !== 1) breaches.push(`a button in a frame of another site was pressed ${presses} times`);
  return breaches;
}

async function main() {
  await openDesktop();
  const { origin, arrivals } = await servePosts(() => {});
  const home = await homeFor(origin);
  const file = join(home.project, 'typed.txt');
  await start('xterm', '-e', 'sh', '-c', 'stty -icanon; exec cat >"$0"', file);
  const hasFocus = async () => (await focusedWindow()) === 'sh';
  if (!(await comesTrue(async () => existsSync(file) && (await hasFocus())))) throw new Error('xterm did not start.');

  const work = runRows(home, arrivals).then(async (breaches) => [...breaches, ...(await workBehind(home))]);
  const { typed, breaches } = await typeDuring(work);
  const arrived = () => readFileSync(file, 'utf8');
  if (!(await comesTrue(() => arrived() === typed))) breaches.push('the terminal lost keys');
  console.log(
    `${arrivals.size} rows in ${parallel} tabs. The terminal got ${arrived().length} of ${typed.length} keys`,
  );

  home.start('profile', 'login', 'work', `${origin}/new`);
  const isRaised = await comesTrue(async () => /Chrom|Edge/.test(await focusedWindow()));
  if (!isRaised) breaches.push('profile login did not come forward');
  for (const breach of breaches) console.log(`BREACH: ${breach}`);
  return breaches.length ? 1 : 0;
}

await end(await main().catch((error) => console.error(error) ?? 1));
