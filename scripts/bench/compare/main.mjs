// Takes each server through the chosen measures, one server at a time, then reports.
import { setTimeout as sleep } from 'node:timers/promises';
import { Agent, closing } from '../../lib/agent.mjs';
import { installed } from '../../lib/packages.mjs';
import { SERVERS } from '../../lib/peers.mjs';
import { RawBrowser } from './cdp.mjs';
import { FLOOR, titleOf } from './figures.mjs';
import { longRounds, MEASURES } from './measures.mjs';
import { quit, readOptions } from './options.mjs';
import { checkMarkers, publish } from './publish.mjs';
import { report } from './report.mjs';
import { openSite } from './site.mjs';

/** A browser goes on starting for a while after it has shown its first page. */
const START_UP_MS = 1500;

const { servers, measures, rounds, shouldWrite, isVerbose } = readOptions();
Agent.isVerbose = isVerbose;
try {
  if (shouldWrite) checkMarkers();
  for (const name of ['gpt-tokenizer', ...servers.flatMap((server) => SERVERS[server]?.npm ?? [])]) installed(name);
} catch (error) {
  quit(error.message);
}

const site = await openSite();
/** @type {import('./figures.mjs').Run} */
const run = { servers, rounds, longRounds: longRounds(rounds), results: {} };
const failures = [];

for (const name of servers) {
  const began = performance.now();
  run.results[name] = await measureAll(name);
  console.error(`${titleOf(name)}: ${Math.round((performance.now() - began) / 1000)} s`);
}
console.log(Object.values(report(run)).filter(Boolean).join('\n\n'));
if (shouldWrite) publish(run);
if (failures.length) console.error(`\nThese did not finish, and are shown as "failed": ${failures.join('; ')}.`);
process.exit(failures.length ? 1 : 0);

async function measureAll(name) {
  const create = (options) => (name === FLOOR ? new RawBrowser() : new Agent(SERVERS[name], options));
  const warm = async (driver) => {
    await driver.start();
    await (name === FLOOR ? driver.open(site.url) : driver.act('open', site.url));
    await sleep(START_UP_MS);
    return driver;
  };
  let shared;
  const stage = {
    site,
    rounds,
    /** Lends a driver that has not been started. */
    withNew: (use, options) => closing(create(options), use),
    warm,
    /** The one driver that stays from measure to measure, as it would in a long chat. */
    running: async () => {
      if (shared) return shared;
      shared = create();
      return warm(shared);
    },
  };
  const results = {};
  for (const measure of measures) {
    try {
      results[measure] = await MEASURES[measure][name === FLOOR ? 'byCdp' : 'byAgent']?.(stage);
    } catch (error) {
      console.error(`${titleOf(name)}, ${measure}: ${error.message}`);
      failures.push(`${measure} of ${name}`);
      results[measure] = { hasFailed: true };
      // Whatever state the failure left must not spoil the next measure.
      await shared?.close();
      shared = undefined;
    }
  }
  await shared?.close();
  return results;
}
