#!/usr/bin/env node
// A person types in a terminal while rows run and an agent works in a browser with a window. No key may be lost.
// That is tried in surefoot's own browser, and in the person's, through the extension and through --cdp-endpoint.
// It also checks that a tab behind another takes input and gives a picture and a video, and that `profile login` does come forward.
//
// Needs `npm ci`, and Debian's chromium, xvfb, openbox, xterm and xdotool. It starts a display of its own.
// SUREFOOT_BIN names the binary (default: the release build).
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { comesTrue, hasFocus, openDesktop, start, stopPrograms, waitForFocus, xdotool } from '../lib/desktop.mjs';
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
  const { code, stderr } = await startRows(home, [...Array(rows).keys()], '--parallel', `${parallel}`).ended;
  return code === 0 ? breachesOf(resultsIn(home), rows, arrivals, []) : [`the rows ended with ${code}: ${stderr}`];
}

async function workBehind(home, isolatedContext) {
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
  await call('browser_tabs', { action: 'new', url: origin, isolatedContext });
  await call('browser_click', { target: 'button "Count"' });
  const page = await call('browser_tabs', { action: 'select', tab });
  await call('browser_click', { target: refOf(page, 'button "Press"') });
  await call('browser_take_screenshot', {});
  await call('browser_click', { target: 'button "Ask"' });
  await call('browser_handle_dialog', { accept: true });
  await call('browser_start_video', {});
  await call('browser_click', { target: 'button "Count"' });
  await call('browser_wait_for', { text: ' frames' });
  await call('browser_stop_video', {});
  const frames = Number(/(\d+) frames/.exec((await call('browser_snapshot', {})).text)?.[1]);
  console.log(`  A tab behind another drew ${frames} frames in a second`);
  if (!(frames >= MIN_FRAMES_A_SECOND)) breaches.push('a tab behind another is not being drawn');
  if (presses !== 1) breaches.push(`a button in a frame of another site was pressed ${presses} times`);
  return breaches;
}

/** Chromium raises its window for a popup. The notice has to be back in front, or each click would raise it again. */
async function isPopupCovered(home) {
  const url = await serve(({ pathname }) => ({
    html: `<title>${pathname}</title><a href="/popup" target="_blank">Open</a>`,
  }));
  const agent = await home.connect();
  await agent.call('browser_navigate', { url });
  await agent.call('browser_click', { target: 'link "Open"' });
  const isCovered = await comesTrue(() => hasFocus(/^surefoot/));
  await xdotool('search', '--name', '^sh$', 'windowactivate', '--sync');
  return isCovered;
}

/** Gives its data folder. */
async function startPersonsBrowser(home, ...flags) {
  const folder = join(home.project, 'browser');
  const usual = ['--no-sandbox', '--no-first-run', '--disable-background-networking', '--disable-component-update'];
  await start(process.env.SUREFOOT_EXECUTABLE_PATH ?? 'chromium', ...usual, `--user-data-dir=${folder}`, ...flags);
  await waitForFocus(/Chrom/);
  return folder;
}

/** Each prepares a home. What it gives is the name of an isolated context, where there can be one. */
const BROWSERS = {
  "surefoot's own browser": async () => 'other',
  async '--extension'(home) {
    const state = async () => JSON.parse((await home.start('extension', '--json').ended).stdout);
    await startPersonsBrowser(home, `--load-extension=${(await state()).folder}`, 'about:blank');
    await waitForFocus(/^surefoot/);
    const isPaired = async () => (await state()).profiles.length > 0;
    if (!(await comesTrue(() => xdotool('key', 'Return').then(isPaired)))) throw new Error('Pairing failed.');
    home.set({ SUREFOOT_EXTENSION: 'true' });
  },
  async '--cdp-endpoint'(home) {
    home.set({ SUREFOOT_CDP_ENDPOINT: await startPersonsBrowser(home, '--remote-debugging-port=0', 'about:blank') });
  },
};

async function typeBeside(name, prepare) {
  console.log(`With ${name}:`);
  const { origin, arrivals } = await servePosts(() => {});
  const home = await homeFor(origin);
  home.set({ SUREFOOT_HEADLESS: 'false' });
  const context = await prepare(home);
  const file = join(home.project, 'typed.txt');
  await start('xterm', '-e', 'sh', '-c', 'stty -icanon; exec cat >"$0"', file);
  await waitForFocus(/^sh$/);

  const work = runRows(home, arrivals).then(async (breaches) => [...breaches, ...(await workBehind(home, context))]);
  const { typed, breaches } = await typeDuring(work);
  const arrived = () => readFileSync(file, 'utf8');
  if (!(await comesTrue(() => arrived() === typed))) breaches.push('the terminal lost keys');
  console.log(
    `  ${arrivals.size} rows in ${parallel} tabs. The terminal got ${arrived().length} of ${typed.length} keys`,
  );

  if (context && !(await isPopupCovered(home))) breaches.push('a popup stayed in front');
  if (context) {
    home.start('profile', 'login', 'work', `${origin}/new`);
    if (!(await comesTrue(() => hasFocus(/Chrom|Edge/)))) breaches.push('profile login did not come forward');
  }
  for (const breach of breaches) console.log(`  BREACH: ${breach}`);
  await stopPrograms();
  await home.remove();
  return breaches.length;
}

async function main() {
  await openDesktop();
  let breaches = 0;
  for (const [name, prepare] of Object.entries(BROWSERS)) breaches += await typeBeside(name, prepare);
  return breaches ? 1 : 0;
}

await end(await main().catch((error) => console.error(error) ?? 1));
