#!/usr/bin/env node
// Runs a file of rows while the host is killed, then runs it again in another order. The site's own record judges the
// results. The seed fixes the rows after which the kills come; where each lands also depends on the machine's timing.
//
// With --memory N it kills nothing. It compares the peak memory of command and host for a file of --rows rows and one
// ten times as long, and presses Ctrl-C once N rows of each have run.
//
// Needs `npm ci`. SUREFOOT_BIN names the binary (default: the release build).
import { setTimeout as sleep } from 'node:timers/promises';
import { breachesOf, homeFor, resultsIn, servePosts, shuffled, startRows, verdict } from '../lib/posts.mjs';
import { begin, end, isAlive, kill, randomFrom, residentMegabytes } from '../lib/rig.mjs';

const { seed, rows, kills, parallel, memory } = begin({ seed: 1, rows: 1000, kills: 5, parallel: 2, memory: 0 });

const MAX_SITE_DELAY_MS = 40;
const MAX_KILL_DELAY_MS = 150;
const MAX_GROWTH_MEGABYTES = 4;
const random = randomFrom(seed);

let onArrival = () => {};
const { origin, arrivals } = await servePosts(() => {
  onArrival();
  return sleep(Math.random() * MAX_SITE_DELAY_MS);
});

const start = (home, numbers) => startRows(home, numbers, '--parallel', `${parallel}`);

/** Kills the host a moment after each of some arrivals, and says how often it hit. */
async function killAlong(home, command) {
  // Not among the last rows, so that the command is still there.
  const moments = shuffled(Math.ceil(rows * 0.8), random).slice(0, kills);
  let hits = 0;
  for (const moment of moments.sort((one, other) => one - other)) {
    const arrival = (count) =>
      new Promise((resolve) => {
        onArrival = () => arrivals.size > count && resolve();
        command.ended.then(resolve);
      });
    // An arrival after a kill may still be from the old host's browser.
    let host = null;
    while (!isAlive(host) && isAlive(command.process)) {
      await arrival(arrivals.size);
      ({ host } = await home.processes());
    }
    await arrival(moment);
    await sleep(random() ** 2 * MAX_KILL_DELAY_MS);
    if (isAlive(command.process) && kill(host)) hits++;
  }
  return hits;
}

async function chaos() {
  const [home, began] = [await homeFor(origin), performance.now()];
  const first = start(home, [...Array(rows).keys()]);
  const hits = await killAlong(home, first);
  console.log(`First run, exit ${(await first.ended).code}: ${(await first.ended).stdout.split('\n')[0]}`);
  const [firstResults, seconds] = [resultsIn(home), Math.round((performance.now() - began) / 1000)];
  const second = await start(home, shuffled(rows, random)).ended;
  console.log(`Second run, exit ${second.code}: ${second.stdout.split('\n')[0]}`);
  const results = resultsIn(home);
  // Once the browser is closed, nothing more can reach the site.
  await home.remove();

  const breaches = [firstResults, results].flatMap((each) => breachesOf(each, rows, arrivals));
  if (hits < kills) breaches.push(`only ${hits} of ${kills} kills hit a host. Use more --rows`);
  console.log(`${rows} rows, ${parallel} tabs, ${hits} kills, seed ${seed}; the first run took ${seconds} s`);
  return verdict(results, arrivals, breaches);
}

async function peaks(count) {
  arrivals.clear();
  const home = await homeFor(origin);
  const { host } = await home.processes();
  const command = start(home, [...Array(count).keys()]);
  onArrival = () => arrivals.size === memory && memory < count && process.kill(command.process.pid, 'SIGINT');
  const peak = { command: 0, host: 0 };
  while (isAlive(command.process)) {
    peak.command = Math.max(peak.command, residentMegabytes(command.process) || 0);
    peak.host = Math.max(peak.host, residentMegabytes(host) || 0);
    await sleep(20);
  }
  const { code, stdout, stderr } = await command.ended;
  if (code !== 0 && code !== 5) throw new Error(stdout + stderr);
  await home.remove();
  const [own, hosts] = [peak.command, peak.host].map((megabytes) => megabytes.toFixed(1));
  console.log(`${count} rows of input, ${arrivals.size} run: command ${own} MiB, host ${hosts} MiB`);
  return peak;
}

async function compareMemory() {
  const [small, large] = [await peaks(rows), await peaks(rows * 10)];
  const grown = ['command', 'host'].filter((which) => large[which] - small[which] > MAX_GROWTH_MEGABYTES);
  for (const which of grown) console.log(`BREACH: the ${which} grew by over ${MAX_GROWTH_MEGABYTES} MiB`);
  return grown.length ? 1 : 0;
}

await end(await (memory ? compareMemory() : chaos()).catch((error) => console.error(error) ?? 1));
