// The command line of scripts/bench/compare.sh.
import { existsSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { SERVERS, SUREFOOT } from '../../lib/peers.mjs';
import { FLOOR } from './figures.mjs';
import { MEASURES } from './measures.mjs';

const CHOICES = { servers: [...Object.keys(SERVERS), FLOOR], measures: Object.keys(MEASURES) };
const ROUNDS = 15;
const USAGE = `usage: scripts/bench/compare.sh [flags]
  --servers A,B   of ${CHOICES.servers.join(', ')}; all by default
  --measures A,B  of ${CHOICES.measures.join(', ')}; all by default
  --rounds N      for a short step, ${ROUNDS} by default; a long job gets a fifth of that, rounded up
  --write         put the results of a whole run in README.md, docs/performance.md and docs/benchmark.svg
  --verbose       print every call and reply`;

export function quit(message) {
  console.error(message);
  process.exit(2);
}

export function readOptions() {
  const [text, flag] = [{ type: 'string' }, { type: 'boolean' }];
  const options = { servers: text, measures: text, rounds: text, write: flag, verbose: flag, help: flag };
  let given;
  try {
    given = parseArgs({ options }).values;
  } catch (error) {
    quit(`${error.message}\n${USAGE}`);
  }
  if (given.help) {
    console.log(USAGE);
    process.exit(0);
  }
  const [servers, measures] = [chosen('servers', given.servers), chosen('measures', given.measures)];
  const rounds = Number(given.rounds ?? ROUNDS);
  if (!Number.isInteger(rounds) || rounds < 1) quit(`--rounds takes a whole number above 0, not "${given.rounds}".`);
  if (given.write && (given.servers || given.measures)) {
    quit('--write replaces whole tables, so it needs a whole run. Leave out --servers and --measures.');
  }
  if (process.platform !== 'linux') quit('This script runs only on Linux, since it reads /proc.');
  if (servers.includes('surefoot') && !existsSync(SUREFOOT)) {
    quit(`There is no ${SUREFOOT}. Run \`cargo build --release\`, or set SUREFOOT_BIN.`);
  }
  return { servers, measures, rounds, shouldWrite: !!given.write, isVerbose: !!given.verbose };
}

function chosen(flag, list) {
  const names = list?.split(',') ?? CHOICES[flag];
  const unknown = names.find((name) => !CHOICES[flag].includes(name));
  if (unknown !== undefined) quit(`--${flag} has no "${unknown}". Choose among ${CHOICES[flag].join(', ')}.`);
  return CHOICES[flag].filter((name) => names.includes(name));
}
