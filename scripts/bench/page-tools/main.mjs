// Runs each shopper against a fresh shop and a fresh server, checks its order, and prints what the job cost.
import { Agent, closing, medianOf } from '../../lib/agent.mjs';
import { SERVERS } from '../../lib/peers.mjs';
import { byPageTools, bySnapshots, checkOrder } from './agents.mjs';
import { openShop } from './shop.mjs';

const ROUNDS = 3;
const GOAL = 10;
const WAYS = [
  { way: 'surefoot, page tools', server: SERVERS.surefoot, buy: byPageTools },
  { way: 'surefoot, snapshots', server: SERVERS.surefoot, buy: bySnapshots },
  // With its defaults it sees no page tools, and pays nothing for them.
  { way: 'Playwright MCP, snapshots', server: SERVERS.playwright, buy: bySnapshots },
];

function measure({ server, buy }) {
  return closing(new Agent(server), async (agent) => {
    await agent.start();
    // The browser's start is not part of the job.
    await agent.act('open', 'about:blank');
    const cost = await closing(await openShop(), (shop) =>
      agent.costOf(async () => checkOrder(shop, await buy(agent, shop.url))),
    );
    return { ...cost, listing: await agent.toolListTokens() };
  });
}

const rounds = WAYS.map(() => []);
for (let round = 0; round < ROUNDS; round++) {
  Agent.isVerbose = !round && process.argv.includes('--verbose');
  for (const [index, way] of WAYS.entries()) rounds[index].push(await measure(way));
}
const costs = WAYS.map(({ way }, index) => ({ way, ...medianOf(rounds[index]) }));

console.log('| Way | Calls | Tokens | Time (ms) | Tool list (tokens) |\n|---|---|---|---|---|');
for (const { way, calls, tokens, ms, listing } of costs) {
  console.log(`| ${way} | ${calls} | ${tokens} | ${Math.round(ms)} | ${listing} |`);
}
const ratio = costs[2].tokens / costs[0].tokens;
console.log(`
Tokens are o200k_base, of each call and its reply, counted once and without the tool list. Each figure is the median of ${ROUNDS} rounds.
Every order matched the shop's record. Playwright MCP took ${ratio.toFixed(1)} times the tokens of page tools; the goal is ${GOAL}.`);
process.exitCode = ratio >= GOAL ? 0 : 1;
