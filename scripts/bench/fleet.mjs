#!/usr/bin/env node
// Measures the fleet's tables in docs/performance.md: one worker, Temporal's dev server and a site that answers at
// once, all on this machine. A row opens a form, types, submits, and asks the site twice.
//
// Needs `npm ci`. SUREFOOT_BIN names a binary with the feature `fleet` (default: the release build).
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { Temporal, until, Worker } from '../lib/fleet.mjs';
import { homeFor, servePosts, startRows } from '../lib/posts.mjs';
import { begin, end } from '../lib/rig.mjs';

const { rows } = begin({ rows: 60 });

/** The browser opens no more connections to one site, and each held row takes one. */
const TABS = 6;
const ROWS_A_DAY = 1_000_000;
const REAL_ROW_SECONDS = 10;
const MS_PER_TICK = 10;

let [hold, times, next] = [null, [], 0];
const { origin, arrivals } = await servePosts(() => {
  times.push(performance.now());
  return hold;
});

const sum = (values) => values.reduce((total, value) => total + value, 0);

/** Proportional, so that what the browser's processes share is counted once. */
function megabytes({ pid }) {
  try {
    return Number(/^Pss:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))[1]) / 1024;
  } catch {
    return 0;
  }
}

function processorMs({ pid }) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
  return (Number(fields[11]) + Number(fields[12])) * MS_PER_TICK;
}

/** Runs new rows, and gives the mean time between two arrivals, which leaves the command's start and end out. */
async function run(home, count, parallel, ...flags) {
  times = [];
  const numbers = Array.from({ length: count }, () => next++);
  const { code, stdout, stderr } = await startRows(home, numbers, '--parallel', `${parallel}`, ...flags).ended;
  if (code !== 0 || times.length !== count) throw new Error(stdout + stderr);
  return (times.at(-1) - times[0]) / (count - 1);
}

/** With so many rows in their tabs, each waiting for the site's answer. */
async function memory(home, worker, count) {
  let release;
  hold = new Promise((resolve) => {
    release = resolve;
  });
  const [wanted, running] = [arrivals.size + count, run(home, count, count, '--fleet')];
  await Promise.race([running, until('the rows to arrive', () => arrivals.size === wanted)]);
  const used = sum((await worker.machine()).map(megabytes));
  release();
  await running;
  return used;
}

async function bench() {
  if (rows < 2) throw new Error('--rows is at least 2.');
  const temporal = await Temporal.start();
  const [home, worker] = [await homeFor(origin), await new Worker(await homeFor(origin), 'bench', TABS).start()];
  const stored = () => sum(readdirSync(temporal.folder).map((name) => statSync(join(temporal.folder, name)).size));
  const spent = () => [processorMs(worker.process), processorMs(temporal)];

  const withOne = await memory(home, worker, 1);
  const perTab = ((await memory(home, worker, TABS)) - withOne) / (TABS - 1);
  const [storedBefore, rowsBefore] = [stored(), next];
  const aloneMs = await run(worker.home, rows, 1);
  const fleetMs = await run(home, rows, 1, '--fleet');
  const before = spent();
  const perMinute = 60_000 / (await run(home, rows * 2, TABS, '--fleet'));
  const [workerMs, temporalMs] = spent().map((ms, index) => (ms - before[index]) / (rows * 2));
  const kilobytes = (stored() - storedBefore) / (next - rowsBefore - rows) / 1024;
  const claims = ['sum', 'count'].map((part) => worker.metric(`surefoot_worker_claim_seconds_${part}`));
  const claimMs = await Promise.all(claims).then(([seconds, count]) => (seconds * 1000) / count);

  const perSecond = ROWS_A_DAY / 86_400;
  const [machines, realTabs] = [
    (perSecond * 60) / perMinute,
    perSecond * (REAL_ROW_SECONDS + (fleetMs - aloneMs) / 1000),
  ];
  const whole = (value) => Math.round(value).toLocaleString('en');
  console.log(`${availableParallelism()} cores of ${cpus()[0].model}, ${rows} rows

| Measured | |
|---|---|
| Memory of a worker, its host and its browser, with one tab | ${whole(withOne)} MiB |
| Each further tab | ${whole(perTab)} MiB |
| Rows a minute, one worker with ${TABS} slots | ${whole(perMinute)} |
| One row at a time: without the fleet, and with it | ${whole(aloneMs)} ms, ${whole(fleetMs)} ms |
| The engine's overhead per row: time | ${whole(fleetMs - aloneMs)} ms |
| The wait for one commit's claim, mean of all runs | ${whole(claimMs)} ms |
| The engine's overhead per row: processor, in the worker and in Temporal | ${whole(workerMs)} ms, ${whole(temporalMs)} ms |
| Temporal's storage per row | ${whole(kilobytes)} KiB |

| Estimate for a million rows a day | |
|---|---|
| Workers like this one, if the site answers at once | ${Math.ceil(machines)} |
| Slots, if the site takes ${REAL_ROW_SECONDS} s a row | ${Math.ceil(realTabs)} |
| Memory of those tabs, on pages this small | ${((realTabs * perTab) / 1024).toFixed(1)} GiB |
| Cores for Temporal | ${((perSecond * temporalMs) / 1000).toFixed(1)} |
| Temporal's storage for each day of retention | ${whole((ROWS_A_DAY * kilobytes) / 1024 ** 2)} GiB |`);
  return 0;
}

await end(await bench().catch((error) => console.error(error) ?? 1));
