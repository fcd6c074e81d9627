#!/usr/bin/env node
// Times the console's history over a large journal, from the person's click or last key until the rows are drawn.
import { Scene } from '../../crates/surefoot/console/test/scene.mjs';
import { multiplyReceipts } from '../lib/receipts.mjs';
import { begin, end } from '../lib/rig.mjs';

const { receipts, rounds } = begin({ receipts: 100_000, rounds: 5 });
const scene = await Scene.open();
const { page } = scene;

/** In the page, so that Playwright's own polling does not count. */
function timeInPage([selector, value]) {
  const [control, began] = [document.querySelector(selector), performance.now()];
  if (value === null) {
    control.click();
  } else {
    control.value = value;
    for (const type of ['input', 'change']) control.dispatchEvent(new Event(type));
  }
  return new Promise((resolve) => {
    let wasBusy = false;
    const observer = new MutationObserver(() => {
      wasBusy ||= !!document.querySelector('[aria-busy=true]');
      if (!wasBusy || !document.querySelector('[aria-busy=false]')) return;
      observer.disconnect();
      requestAnimationFrame(() => resolve([performance.now() - began, document.querySelectorAll('.entry').length]));
    });
    observer.observe(document.body, { subtree: true, childList: true, attributes: true });
  });
}

const STEPS = [
  ['open the history', 'a[href="#/history"]', null],
  ['search for a common word', '[type=search]', 'publish'],
  ['search for the oldest receipt', '[type=search]', 'oldest'],
  ['search for what is not there', '[type=search]', 'zebra crossing'],
  ['clear the search', '[type=search]', ''],
  ['filter by an outcome that none has', '[aria-label=Outcome]', 'failed'],
  ['open the runs', 'a[href="#/history/runs"]', null],
  ['search for the oldest run', '[type=search]', 'oldest'],
];

try {
  await scene.does('task', { action: 'begin', goal: 'Publish the oldest post' });
  await scene.draft('Oldest');
  await scene.click('Publish');
  await scene.does('task', { action: 'finish' });
  await multiplyReceipts(scene.home, receipts);
  await scene.command('console');
  await scene.sees('The host has restarted');
  const times = STEPS.map(() => []);
  for (let round = 0; round < rounds; round++) {
    await scene.show('Needs you');
    for (const [index, [, ...step]] of STEPS.entries()) times[index].push(await page.evaluate(timeInPage, step));
  }
  console.log(`${receipts} receipts. Median and slowest of ${rounds}, in ms.`);
  for (const [index, [name]] of STEPS.entries()) {
    const sorted = times[index].map(([ms]) => Math.round(ms)).sort((a, b) => a - b);
    console.log(`| ${name} | ${sorted[rounds >> 1]} | ${sorted.at(-1)} | ${times[index][0][1]} rows |`);
  }
} finally {
  await scene.close();
}
await end(0);
