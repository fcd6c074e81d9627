#!/usr/bin/env node
// Times a program's replay beside the same steps in a plain playwright-core script, in turns, on one site and one
// browser build. Fails if the replay's median is slower. Both keep their browser, and their tab, between runs.
// Needs Linux, `npm ci` and Chromium (or CHROMIUM); SUREFOOT_BIN names a binary.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { CHROMIUM } from '../lib/chromium.mjs';
import { begin, end, Home, serve } from '../lib/rig.mjs';

const PLAYWRIGHT = createRequire(import.meta.url)('playwright-core/package.json').version;
const WARM_UPS = 3;

const { runs } = begin({ runs: 30 });
process.env.SUREFOOT_EXECUTABLE_PATH = CHROMIUM;

const stored = [];
const numbers = (count) => [...Array(count).keys()];
const menu = `<nav><ul>${numbers(30)
  .map((number) => `<li><a href="/part/${number}">Part ${number}</a>`)
  .join('')}</ul></nav>`;
const table = numbers(50)
  .map((number) => `<tr><td>Customer ${number}<td>Oslo<td><button>Archive</button>`)
  .join('');
const site = await serve(({ pathname }, fields) => {
  if (fields) return { status: 303, headers: { location: `/saved/${stored.push(fields)}` } };
  if (pathname.startsWith('/saved/')) return { html: `${menu}<h1>Saved</h1><p id="number">${pathname.slice(7)}</p>` };
  if (pathname !== '/new')
    return { html: `${menu}<h1>Customers</h1><a href="/new">Add customer</a><table>${table}</table>` };
  const lines = ['Name', 'Email', 'City'].map((name) => `<p><label>${name} <input name="${name}"></label>`).join('');
  const plan = '<label>Plan <select name="Plan"><option>Free<option>Team</select></label>';
  const box = '<label><input type="checkbox" name="News"> Newsletter</label>';
  return { html: `${menu}<h1>New customer</h1><form method="post">${lines}${plan}${box}<button>Save</button></form>` };
});

const program = `surefoot: 1
origins: [${site}]
input: { type: object, required: [name], properties: { name: { type: string } } }
steps:
  - navigate: /
  - click: link "Add customer"
    commit: false
  - type: { target: textbox "Name", text: "\${{ input.name }}" }
  - type: { target: textbox "Email", text: post@example.com }
  - type: { target: textbox "City", text: Oslo }
  - select_option: { target: combobox "Plan", values: Team }
    commit: false
  - click: checkbox "Newsletter"
    commit: false
  - click: button "Save"
    commit: true
success: shows('Saved')
returns: \${{ text('#number') }}
`;

async function surefoot() {
  const home = new Home();
  mkdirSync(join(home.project, '.surefoot/programs'), { recursive: true });
  writeFileSync(join(home.project, '.surefoot/programs/add.yaml'), program);
  assert.equal((await home.start('program', 'enable', 'add').ended).code, 0);
  const agent = await home.connect();
  return async (name) => {
    const reply = await agent.call('run', { action: 'start', program: 'add', input: { name }, idempotencyKey: name });
    assert.equal(reply.outcome, 'verified', reply.text);
    return reply.evidence.run.result;
  };
}

async function playwright(browser) {
  const page = await browser.newPage();
  return async (name) => {
    await page.goto(site);
    await page.getByRole('link', { name: 'Add customer' }).click();
    await page.getByRole('textbox', { name: 'Name' }).fill(name);
    await page.getByRole('textbox', { name: 'Email' }).fill('post@example.com');
    await page.getByRole('textbox', { name: 'City' }).fill('Oslo');
    await page.getByRole('combobox', { name: 'Plan' }).selectOption('Team');
    await page.getByRole('checkbox', { name: 'Newsletter' }).click();
    await page.getByRole('button', { name: 'Save' }).click();
    await page.getByText('Saved').waitFor();
    return page.locator('#number').textContent();
  };
}

async function compare(browser) {
  const sides = [
    { name: 'surefoot', replay: await surefoot(), times: [] },
    { name: `playwright-core ${PLAYWRIGHT}`, replay: await playwright(browser), times: [] },
  ];
  for (const round of numbers(runs + WARM_UPS)) {
    for (const side of round % 2 ? sides : sides.toReversed()) {
      const [name, began] = [`${side.name} ${round}`, performance.now()];
      const number = await side.replay(name);
      if (round >= WARM_UPS) side.times.push(performance.now() - began);
      assert.deepEqual(stored.slice(number - 1), [
        { Name: name, Email: 'post@example.com', City: 'Oslo', Plan: 'Team', News: 'on' },
      ]);
    }
  }
  const at = ({ times }, share) => times.toSorted((a, b) => a - b)[Math.floor(times.length * share)];
  for (const side of sides) {
    console.log(
      `${side.name}: median ${at(side, 0.5).toFixed(0)} ms, p90 ${at(side, 0.9).toFixed(0)} ms, ${runs} runs of 8 steps`,
    );
  }
  const ratio = at(sides[0], 0.5) / at(sides[1], 0.5);
  console.log(`A replay takes ${ratio.toFixed(2)} of the script's time.`);
  return ratio <= 1 ? 0 : 1;
}

const browser = await chromium.launch({ executablePath: CHROMIUM });
const code = await compare(browser).catch((error) => console.error(error) ?? 1);
await browser.close();
await end(code);
