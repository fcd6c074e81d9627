#!/usr/bin/env node
// Shows where a short action's time goes: how long each process works for it, with surefoot and with raw CDP.
import assert from 'node:assert/strict';
import { closing } from '../lib/agent.mjs';
import { markdownTable } from '../lib/markdown.mjs';
import { begin, descendantsOf, end, Home, processOf, processorMs, refOf, renderersOf } from '../lib/rig.mjs';
import { RawBrowser } from './compare/cdp.mjs';
import { LATE_FEE, READER, STAMP } from './compare/desk.mjs';
import { desk } from './compare/pages.mjs';
import { openSite } from './compare/site.mjs';

const { rounds } = begin({ rounds: 200 });
const site = await openSite();

function partsOf(browser) {
  const renderers = renderersOf(browser);
  const helpers = descendantsOf(browser).filter(({ pid }) => !renderers.some((renderer) => renderer.pid === pid));
  return { "Chromium's main process": [browser], "The page's renderer": renderers, 'Compositing and network': helpers };
}

/** Means in ms. The first half of the plays warm up. */
async function profile(parts, play) {
  const groups = Object.entries({ 'The client': [processOf(process.pid)], ...parts });
  const clocks = () => [
    ['Until the result is seen', performance.now()],
    ...groups.map(([name, members]) => [name, members.reduce((ms, member) => ms + processorMs(member), 0)]),
  ];
  for (let round = 1; round <= rounds; round++) await play(round);
  const before = new Map(clocks());
  for (let round = 1; round <= rounds; round++) await play(rounds + round);
  return new Map(clocks().map(([name, ms]) => [name, (ms - before.get(name)) / rounds]));
}

async function bySurefoot() {
  const home = new Home();
  const agent = await home.connect();
  const sees = async (answer, tool, input) => {
    const reply = await agent.call(tool, input);
    assert(reply.text.includes(answer), reply.text);
    return reply;
  };
  const page = await sees('Stamp', 'browser_navigate', { url: site.add(desk()) });
  const [stamp, reader] = [STAMP, READER].map(({ role, name }) => refOf(page, `${role} "${name}"`));
  const { host, browser } = await home.processes();
  const parts = { '`surefoot mcp`': [agent.process], 'The host': [host], ...partsOf(browser) };
  const plays = [
    (round) => sees(STAMP.answer(round), 'browser_click', { target: stamp }),
    (round) => sees(READER.answer(round), 'browser_type', { target: reader, text: READER.input(round) }),
    (days) => sees(LATE_FEE.answer(days), 'page_tool', { name: LATE_FEE.name, input: LATE_FEE.input(days) }),
  ];
  const columns = [];
  for (const play of plays) columns.push(await profile(parts, play));
  await home.remove();
  return columns;
}

async function byCdp(browser) {
  await browser.start();
  await browser.open(site.add(desk()));
  await browser.send('WebMCP.enable');
  const [parts, columns] = [partsOf(processOf(browser.pid)), []];
  for (const play of [STAMP, READER, LATE_FEE]) {
    columns.push(await profile(parts, (round) => play.byCdp(browser, round)));
  }
  return columns;
}

try {
  const [ours, raw] = [await bySurefoot(), await closing(new RawBrowser(), byCdp)];
  const columns = ours.flatMap((column, at) => [column, raw[at]]);
  const headings = ['Click', 'Type', 'Page tool'].flatMap((action) => [action, 'Raw CDP']);
  const line = (name) => [name, ...columns.map((column) => column.get(name)?.toFixed(1) ?? '-')];
  console.log(markdownTable(['ms', ...headings], [...ours[0].keys()].map(line)));
} catch (error) {
  console.error(error);
  await end(1);
}
await end(0);
