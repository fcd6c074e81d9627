// Every measure, as a scripted agent does it and, where that means something, as raw CDP does.
import assert from 'node:assert/strict';
import { medianOf } from '../../lib/agent.mjs';
import { checkOutByAgent, checkOutByCdp } from './checkout.mjs';
import { LATE_FEE, READER, RESERVE, STAMP } from './desk.mjs';
import { memoryOf } from './memory.mjs';
import { desk, shelfMark, stockList, TABLE_ROWS } from './pages.mjs';
import { countPosts } from './retries.mjs';
import { judgeReplies } from './truth.mjs';

const WARM_UPS = 2;
const WANTED_ROW = shelfMark(TABLE_ROWS - 12);

export const longRounds = (rounds) => Math.ceil(rounds / 5);

async function medianOver(rounds, play, warmUps = 0) {
  const costs = [];
  for (let round = 1; round <= warmUps + rounds; round++) costs.push(await play(round));
  return medianOf(costs.slice(warmUps));
}

const repeatShort = (stage, driver, step) =>
  medianOver(stage.rounds, (round) => driver.costOf(() => step(round)), WARM_UPS);

/** A job on the running driver that takes seconds, and gives its own cost. */
const long = (job) => async (stage) => {
  const driver = await stage.running();
  return medianOver(longRounds(stage.rounds), () => job(driver, stage.site));
};

const cold = (open) => (stage) => {
  const url = stage.site.add(desk());
  const startAndOpen = (driver) => driver.costOf(() => driver.start().then(() => open(driver, url)));
  return medianOver(longRounds(stage.rounds), () => stage.withNew(startAndOpen));
};

/** One action on a control of the desk, until the page's answer is seen. */
const atDesk = ({ action, role, name, input, answer, byCdp }) => ({
  async byAgent(stage) {
    const agent = await stage.running();
    await agent.act('open', stage.site.add(desk()));
    const ref = await agent.refOf(role, name);
    return repeatShort(stage, agent, async (round) => {
      await agent.act(action, ref, input(round));
      await agent.see(new RegExp(answer(round)));
    });
  },
  async byCdp(stage) {
    const browser = await stage.running();
    await browser.open(stage.site.add(desk()));
    return repeatShort(stage, browser, (round) => byCdp(browser, round));
  },
});

export const MEASURES = {
  'tool-list': {
    byAgent: async (stage) => ({ tokens: await (await stage.running()).toolListTokens() }),
  },
  click: atDesk(STAMP),
  'slow-click': atDesk(RESERVE),
  type: atDesk(READER),
  checkout: { byAgent: long(checkOutByAgent), byCdp: long(checkOutByCdp) },
  memory: { byAgent: async (stage) => memoryOf((await stage.running()).pids()) },
  table: {
    byAgent: long((agent, site) =>
      agent.costOf(async () => {
        await agent.act('open', site.add(stockList()));
        await agent.searchFor('link', WANTED_ROW);
      }),
    ),
    byCdp: long((browser, site) =>
      browser.costOf(async () => {
        await browser.open(site.add(stockList()));
        assert(await browser.evaluate((row) => document.body.innerText.includes(row), WANTED_ROW));
      }),
    ),
  },
  truth: { byAgent: async (stage) => judgeReplies(await stage.running(), stage.site) },
  retries: { byAgent: async (stage) => countPosts(await stage.running(), stage.site) },
  'page-tool': {
    // Page tools are off by default in most servers, and would add to their other replies.
    byAgent: (stage) =>
      stage.withNew(
        async (agent) => {
          await stage.warm(agent);
          await agent.act('open', stage.site.add(desk()));
          await agent.refOf('button', 'Stamp');
          return repeatShort(stage, agent, async (days) => {
            const text = await agent.act('callPageTool', LATE_FEE.name, LATE_FEE.input(days));
            assert(text.includes(LATE_FEE.answer(days)), text);
          });
        },
        { needsPageTools: true },
      ),
    async byCdp(stage) {
      const browser = await stage.running();
      await browser.open(stage.site.add(desk()));
      await browser.send('WebMCP.enable');
      return repeatShort(stage, browser, (days) => LATE_FEE.byCdp(browser, days));
    },
  },
  'cold-start': {
    byAgent: cold((agent, url) => agent.act('open', url).then(() => agent.refOf('button', 'Stamp'))),
    byCdp: cold((browser, url) => browser.open(url).then(() => browser.see('#stamp', 'Stamp'))),
  },
};
