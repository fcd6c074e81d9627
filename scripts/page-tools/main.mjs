// Runs each shopper against a fresh shop and a fresh server, checks its order, and prints what the job cost.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { byPageTools, bySnapshots, JOB } from './agents.mjs';
import { search } from './catalogue.mjs';
import { openShop } from './shop.mjs';

/** @typedef {{command: string, args: string[], env: Record<string, string>, stop?: () => void}} Server */
/** @typedef {{way: string, start: (folder: string) => Server, shop: typeof byPageTools}} Way */

const ROUNDS = 3;
const GOAL = 10;
const [binary, tools, ...flags] = process.argv.slice(2);
const require = createRequire(join(tools, 'installed'));
const { Client } = require('@modelcontextprotocol/sdk/client/index.js');
const { StdioClientTransport } = require('@modelcontextprotocol/sdk/client/stdio.js');
const { encode } = require('gpt-tokenizer/encoding/o200k_base');

const onPath = (name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name));
const chromium =
  process.env.CHROMIUM ?? ['chromium', 'chromium-browser', 'google-chrome'].flatMap(onPath).find(existsSync);
assert(chromium, 'No Chromium was found. Name one in CHROMIUM.');

/** @param {string} text */
const tokensIn = (text) => encode(text, { disallowedSpecial: new Set() }).length;

/** @param {string} folder @returns {Server} */
function surefoot(folder) {
  const [command, env] = [resolve(binary), { SUREFOOT_HOME: join(folder, 'home') }];
  const stop = () => execFileSync(command, ['host', 'stop'], { env: { ...process.env, ...env } });
  return { command, args: ['mcp', '--headless', '--executable-path', chromium], env, stop };
}

/** With its defaults, under which it sees no page tools and pays nothing for them. @returns {Server} */
function playwright() {
  const args = [
    join(tools, 'node_modules/@playwright/mcp/cli.js'),
    '--headless',
    '--isolated',
    '--executable-path',
    chromium,
  ];
  return { command: process.execPath, args: process.getuid?.() === 0 ? [...args, '--no-sandbox'] : args, env: {} };
}

/** @type {Way[]} */
const WAYS = [
  { way: 'surefoot, page tools', start: surefoot, shop: byPageTools },
  { way: 'surefoot, snapshots', start: surefoot, shop: (call, url) => bySnapshots(call, url, { maxBytes: 100_000 }) },
  { way: 'Playwright MCP, snapshots', start: playwright, shop: (call, url) => bySnapshots(call, url, {}) },
];

/** @param {Way} way @param {boolean} isVerbose */
async function measure({ way, start, shop }, isVerbose) {
  const [folder, site] = [mkdtempSync(join(tmpdir(), 'surefoot-bench-')), await openShop()];
  const { stop, ...server } = start(folder);
  const client = new Client({ name: 'bench-page-tools', version: '1' });
  try {
    await client.connect(new StdioClientTransport({ ...server, cwd: folder }));
    const listed = JSON.stringify((await client.listTools()).tools) + (client.getInstructions() ?? '');
    // The browser's start is not part of the job.
    await client.callTool({ name: 'browser_navigate', arguments: { url: 'about:blank' } });
    const cost = { way, calls: 0, tokens: 0, ms: 0, listing: tokensIn(listed) };
    /** @type {import('./agents.mjs').Call} */
    const call = async (name, input) => {
      const began = performance.now();
      const result = await client.callTool({ name, arguments: input });
      cost.ms += performance.now() - began;
      const [asked, reply] = [`${name} ${JSON.stringify(input)}`, result.content.map((part) => part.text).join('\n')];
      const tokens = tokensIn(asked) + tokensIn(reply);
      cost.calls += 1;
      cost.tokens += tokens;
      if (isVerbose) console.error(`\n>>> ${way}: ${asked} (${tokens} tokens)\n${reply}`);
      assert(!result.isError, `${way}: ${asked} failed:\n${reply}`);
      return reply;
    };
    const number = await shop(call, site.url);
    const product = search(JOB.query)
      .filter((each) => each.inStock)
      .sort((one, other) => one.price - other.price)[0];
    assert.deepEqual(site.orders, [{ number, cart: [{ product, size: JOB.size, quantity: 1 }], address: JOB.address }]);
    return cost;
  } finally {
    await client.close();
    stop?.();
    site.close();
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

const rounds = WAYS.map(() => []);
for (let round = 0; round < ROUNDS; round++) {
  for (const [index, way] of WAYS.entries())
    rounds[index].push(await measure(way, !round && flags.includes('--verbose')));
}
const costs = rounds.map((all) => all.sort((one, other) => one.ms - other.ms)[ROUNDS >> 1]);

console.log('| Way | Calls | Tokens | Time (ms) | Tool list (tokens) |\n|---|---|---|---|---|');
for (const { way, calls, tokens, ms, listing } of costs) {
  console.log(`| ${way} | ${calls} | ${tokens} | ${Math.round(ms)} | ${listing} |`);
}
const ratio = costs[2].tokens / costs[0].tokens;
console.log(`
Tokens are o200k_base, of each call and its reply, counted once and without the tool list. Each row is the median round of ${ROUNDS} by time.
Every order matched the shop's record. Playwright MCP took ${ratio.toFixed(1)} times the tokens of page tools; the goal is ${GOAL}.`);
process.exitCode = ratio >= GOAL ? 0 : 1;
