// Runs the sequences of sequences/*.mjs on both servers, and holds each difference against the manual.
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { play } from './play.mjs';
import { COMMANDS, Server } from './servers.mjs';

/**
 * Each file exports `sequences`, a list of these. `{site}`, `{other}` and `{folder}` are filled in.
 * @typedef {object} Sequence
 * @property {string} name
 * @property {(kit: object) => Promise<unknown>} run Makes the calls; the kit is in play.mjs. Its result is compared too.
 * @property {object} [pages] See `Site.pages`.
 * @property {unknown} [expect] What `run` must return with Playwright MCP.
 * @property {{ id: string, in: string[] }} [differs] The manual's row, and which of ASPECTS differ because of it.
 * @property {string[]} [flags] Sequences that start their server alike share it.
 * @property {string[]} [base] In place of the flags for a headless, isolated Chromium.
 * @property {Record<string, string>} [env]
 * @property {Record<string, string>} [files] Written to the working folder first.
 * @property {string} [root] The folder that the client names as its root.
 * @property {(server: Server) => Promise<object>} [prepare] Starts what the flags need, and gives more to fill in.
 * @property {boolean} [isHttp] The flags name a port.
 * @property {boolean} [isAlone] It leaves tabs, cookies or settings behind, and so shares no server.
 */
const ASPECTS = ['errors', 'writes', 'page', 'result'];
const ALL_CAPS = 'config,pdf,network,storage,testing,vision,devtools';

const { values: options } = parseArgs({ options: { only: { type: 'string' }, verbose: { type: 'boolean' } } });
const manual = readFileSync(new URL('../../../docs/reference/playwright.md', import.meta.url), 'utf8');
const rows = [...manual.slice(manual.indexOf('\n## Differences')).matchAll(/^\| `([a-z-]+)` \|(.*)/gm)];
const listed = new Map(rows.map(([, id, text]) => [id, text]));
const record = { called: new Set(), isVerbose: options.verbose };
const running = new Set();

async function load() {
  const folder = new URL('sequences/', import.meta.url);
  const all = [];
  for (const file of readdirSync(folder).sort()) {
    const { sequences } = await import(new URL(file, folder));
    all.push(...sequences.map((each) => ({ ...each, name: `${file.replace('.mjs', '')}/${each.name}` })));
  }
  return all.filter(({ name }) => new RegExp(options.only ?? '').test(name));
}

function inGroups(sequences) {
  const groups = new Map();
  for (const sequence of sequences) {
    const { name, base, flags, env, files, root, prepare, isAlone } = sequence;
    const key = JSON.stringify([base, flags, env, files, root, (isAlone || prepare) && name]);
    groups.set(key, [...(groups.get(key) ?? []), sequence]);
  }
  return [...groups.values()];
}

/** Waits for all of them, so that nothing is left running behind a failure. */
async function together(promises) {
  const settled = await Promise.allSettled(promises);
  const failure = settled.find((each) => each.status === 'rejected');
  if (failure) throw failure.reason;
  return settled.map((each) => each.value);
}

async function withServers(names, setup, work) {
  const servers = names.map((name) => new Server(name));
  for (const server of servers) running.add(server);
  try {
    await together(servers.map((server) => server.start(setup)));
    return await work(servers);
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
    running.clear();
  }
}

/** What is wrong, a line each. */
function judge(sequence, theirs, ours) {
  const { id, in: excused = [] } = sequence.differs ?? {};
  const faults = id && !listed.has(id) ? [`the manual lists no difference "${id}"`] : [];
  if ('expect' in sequence && !isDeepStrictEqual(theirs.result, sequence.expect)) {
    faults.push(`Playwright MCP gave ${JSON.stringify(theirs.result)}, not ${JSON.stringify(sequence.expect)}`);
  }
  for (const aspect of ASPECTS) {
    const isSame = isDeepStrictEqual(theirs[aspect], ours[aspect]);
    if (isSame && excused.includes(aspect)) faults.push(`${aspect}: no difference, though "${id}" says there is one`);
    if (isSame || excused.includes(aspect)) continue;
    faults.push(`${aspect}:`, `  playwright ${JSON.stringify(theirs[aspect])}`);
    faults.push(`  surefoot   ${JSON.stringify(ours[aspect])}`, ...(aspect === 'errors' ? ours.surprises : []));
  }
  return faults;
}

/** Playwright MCP's flags and tools that no sequence uses, and that no `no-` row of the manual names. */
async function uncovered(sequences) {
  const [command, ...args] = COMMANDS.playwright;
  const help = execFileSync(command, [...args, '--help'], { encoding: 'utf8' });
  const flags = [...help.matchAll(/^ {2}(--[a-z-]+)/gm)].map(([, flag]) => flag);
  const list = ([server]) => server.client.listTools();
  const { tools } = await withServers(['playwright'], { flags: ['--caps', ALL_CAPS] }, list);
  const used = new Set(sequences.flatMap(({ base = [], flags = [] }) => [...base, ...flags]));
  const absent = [...listed].flatMap(([id, text]) => (id.startsWith('no-') ? text.match(/[\w-]+/g) : []));
  const isCovered = (name) => used.has(name) || record.called.has(name) || absent.includes(name);
  return [...flags, ...tools.map((tool) => tool.name)].filter((name) => !isCovered(name));
}

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, () => Promise.all([...running].map((server) => server.stop())).then(() => process.exit(130)));
}

const sequences = await load();
const counts = { same: 0, listed: 0, FAILED: 0 };
function report(sequence, faults) {
  const verdict = faults.length > 0 ? 'FAILED' : sequence.differs ? 'listed' : 'same';
  counts[verdict] += 1;
  console.log(`${verdict.padEnd(7)}${sequence.name}${sequence.differs ? ` (${sequence.differs.id})` : ''}`);
  for (const fault of faults) console.log(fault.replace(/^/gm, '         '));
}

for (const group of inGroups(sequences)) {
  const playAll = async (servers) => {
    for (const sequence of group) {
      const judged = together(servers.map((server) => play(sequence, server, record))).then(
        ([theirs, ours]) => judge(sequence, theirs, ours),
        (error) => [error.message],
      );
      report(sequence, await judged);
    }
  };
  await withServers(['playwright', 'surefoot'], group[0], playAll).catch((error) => {
    for (const sequence of group) report(sequence, [error.message]);
  });
}

const missing = options.only ? [] : await uncovered(sequences);
if (missing.length > 0) console.log(`No sequence uses ${missing.join(', ')}.`);
console.log(
  `${sequences.length} sequences: ${counts.same} the same, ${counts.listed} as the manual lists, ${counts.FAILED} failed.`,
);
process.exit(counts.FAILED > 0 || missing.length > 0 || sequences.length === 0 ? 1 : 0);
