// Puts a run in the manual, between marks such as <!-- bench:costs --> and <!-- /bench -->.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../lib/packages.mjs';
import { chart } from './chart.mjs';
import { headline, report } from './report.mjs';

const CHART = 'docs/benchmark.svg';
const BLOCKS = {
  'README.md': ['headline'],
  'docs/performance.md': ['setup', 'costs', 'truth', 'retries', 'losses'],
};

const blockPattern = (name) => new RegExp(`(?<=<!-- bench:${name} -->\\n)(?:(?!<!-- bench:)[^])*?(?=<!-- /bench -->)`);
const read = (file) => readFileSync(join(ROOT, file), 'utf8');

/** Run first, so that a missing mark does not cost a whole run. */
export function checkMarkers() {
  for (const [file, names] of Object.entries(BLOCKS)) {
    const missing = names.find((name) => !blockPattern(name).test(read(file)));
    if (missing)
      throw new Error(`${file} has no block from <!-- bench:${missing} --> to <!-- /bench -->. Put it back.`);
  }
}

/** @param {import('./figures.mjs').Run} run */
export function publish(run) {
  const { svg, alt } = chart(run);
  writeFileSync(join(ROOT, CHART), svg);
  const blocks = { ...report(run), headline: `![${alt}](${CHART})\n\n${headline(run)}` };
  for (const [file, names] of Object.entries(BLOCKS)) {
    const withBlock = (text, name) => text.replace(blockPattern(name), () => `\n${blocks[name]}\n\n`);
    writeFileSync(join(ROOT, file), names.reduce(withBlock, read(file)));
  }
  console.error(`Wrote ${Object.keys(BLOCKS).join(', ')} and ${CHART}.`);
}
