#!/usr/bin/env node
// Runs a file of rows on three workers with separate homes, while workers are killed, drained and paused past their
// heartbeat, Temporal is killed and restarted, and the command itself is killed and attaches again. Then it runs the
// file again in another order. The site's own record judges the results. The seed fixes the faults, their victims and
// the rows after which they come; where each lands also depends on the machine's timing.
//
// Needs `npm ci`. SUREFOOT_BIN names a binary with the feature `fleet` (default: the release build).
import { setTimeout as sleep } from 'node:timers/promises';
import { signal, Temporal, until, Worker } from '../lib/fleet.mjs';
import { breachesOf, homeFor, resultsIn, servePosts, shuffled, startRows, verdict } from '../lib/posts.mjs';
import { begin, end, isAlive, randomFrom } from '../lib/rig.mjs';

const { seed, rows, faults, slots, timeout } = begin({ seed: 1, rows: 300, faults: 21, slots: 2, timeout: 3 });

const WORKERS = ['one', 'two', 'three'];
const MAX_SITE_DELAY_MS = 200;
const MAX_FAULT_DELAY_MS = 600;
const STALL_MS = 120_000;
const FLAGS = ['--fleet', '--parallel', `${WORKERS.length * slots}`, '--worker-timeout', `${timeout}`];
const random = randomFrom(seed);

// The rest of the fleet works on during a fault. So that rows are left for the next, the site holds its answers back
// once so many have arrived. That also has faults find commits on their way.
let allowance = Number.POSITIVE_INFINITY;
const MAX_HOLD_MS = 3000;
const { origin, arrivals } = await servePosts(async () => {
  const latest = performance.now() + MAX_HOLD_MS;
  while (arrivals.size > allowance && performance.now() < latest) await sleep(20);
  await sleep(Math.random() * MAX_SITE_DELAY_MS);
});

const paused = new Set();
process.once('exit', () => signal(paused, 'SIGCONT'));

async function pause(targets) {
  for (const target of targets) paused.add(target);
  signal(targets, 'SIGSTOP');
  await sleep(timeout * 1000 * (1.4 + random()));
  signal(targets, 'SIGCONT');
  paused.clear();
}

async function restart(worker, targets, name) {
  signal(targets, name);
  const code = await worker.ended;
  if (name === 'SIGTERM' && code !== 0) throw new Error(`${worker.name} drained with ${code}:\n${worker.log}`);
  await worker.start();
}

async function chaos() {
  const temporal = await Temporal.start();
  const workers = await Promise.all(
    WORKERS.map(async (name) => new Worker(await homeFor(origin), name, slots).start()),
  );
  const [home, began] = [await homeFor(origin), performance.now()];
  const start = (numbers) => startRows(home, numbers, ...FLAGS, '--max-failures', '0');
  const inOrder = [...Array(rows).keys()];
  let command = start(inOrder);

  const kinds = Object.entries({
    'a machine killed': (worker, machine) => restart(worker, machine, 'SIGKILL'),
    'a machine paused': (_, machine) => pause(machine),
    'Temporal killed': () => temporal.kill().then(() => temporal.revive()),
    'a worker killed, its host not': (worker) => restart(worker, [worker.process], 'SIGKILL'),
    'a worker paused, its host not': (worker) => pause([worker.process]),
    'a worker drained': (worker) => restart(worker, [worker.process], 'SIGTERM'),
    'the command killed': async () => {
      signal([command.process], 'SIGKILL');
      await command.ended;
      command = start(inOrder);
    },
  });
  const [order, done] = [shuffled(kinds.length, random), new Map()];
  // Not among the last rows, some of which may never arrive.
  const moment = (number) => Math.ceil((rows * 0.7 * (number + 1)) / faults);
  allowance = moment(0);
  for (let number = 0; number < faults; number++) {
    await until('rows to arrive', () => arrivals.size >= moment(number) || !isAlive(command.process), STALL_MS);
    const [worker, [kind, strike]] = [
      workers[Math.floor(random() * workers.length)],
      kinds[order[number % kinds.length]],
    ];
    const machine = await worker.machine();
    // Let go first, the rows may be anywhere when it comes.
    if (random() < 0.5) allowance = moment(number + 1);
    await sleep(random() * MAX_FAULT_DELAY_MS);
    if (!isAlive(command.process)) break;
    allowance = moment(number + 1);
    await strike(worker, machine);
    done.set(kind, (done.get(kind) ?? 0) + 1);
  }
  allowance = Number.POSITIVE_INFINITY;

  const finish = async (which, { process, ended }) => {
    await until(`the ${which} run to end`, () => !isAlive(process), STALL_MS + rows * 1000);
    const { code, stdout, stderr } = await ended;
    console.log(`The ${which} run, exit ${code}: ${(stdout || stderr).split('\n')[0]}`);
    return resultsIn(home);
  };
  const [firstResults, seconds] = [await finish('first', command), Math.round((performance.now() - began) / 1000)];
  const results = await finish('second', start(shuffled(rows, random)));
  // Once the browsers are closed, nothing more can reach the site.
  await Promise.all(workers.map((worker) => worker.home.remove()));

  // A worker that comes back after its row has ended uncertain may leave it stopped, for the next run to finish.
  const breaches = breachesOf(firstResults, rows, arrivals, ['uncertain', 'stopped']);
  breaches.push(...breachesOf(results, rows, arrivals));
  const hits = [...done.values()].reduce((sum, count) => sum + count, 0);
  if (hits < faults) breaches.push(`only ${hits} of ${faults} faults came before the end. Use more --rows`);
  const uncertain = results.filter(({ status }) => status === 'uncertain').length;
  if (uncertain > hits * slots) breaches.push(`${uncertain} rows are uncertain, more than the faults account for`);
  console.log(
    `${rows} rows, ${workers.length} workers of ${slots} slots, seed ${seed}; the first run took ${seconds} s`,
  );
  console.log(`Faults: ${[...done].map(([kind, count]) => `${kind} (${count})`).join('; ')}`);
  return verdict(results, arrivals, breaches);
}

await end(await chaos().catch((error) => console.error(error) ?? 1));
