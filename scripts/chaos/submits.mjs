#!/usr/bin/env node
// Agents that blindly retry submit forms while replies are lost, processes are killed and the site fails. Its own
// record then judges what surefoot reported. The seed fixes each submission's form and faults; where a fault lands also
// depends on the machine's timing. Needs `npm ci`. SUREFOOT_BIN names the binary (default: the release build).
import { setTimeout as sleep } from 'node:timers/promises';
import { begin, descendantsOf, end, Home, isAlive, kill, randomFrom, renderersOf, serve } from '../lib/rig.mjs';

const { seed, count, hosts, agents } = begin({ seed: 1, count: 1000, hosts: 2, agents: 2 });

/** The chance that an attempt meets a fault, and each kind's share. A new browser costs most, so it is rarest. */
const FAULT_RATE = 1 / 3;
const SHARES = {
  ...{ cancel: 0.2, client: 0.15, silence: 0.12, renderer: 0.1, browser: 0.06, host: 0.06 },
  ...{ gateway: 0.06, error: 0.09, reset: 0.1, death: 0.06 },
};
/** What the site does once it has stored the post. */
const SITE_FAULTS = {
  gateway: { status: 504, html: 'Gateway timeout' },
  error: { status: 500, html: 'Internal server error' },
  reset: { isReset: true },
  death: { deadMs: 150 },
};
const KINDS = Object.keys(SHARES);
const MAX_ATTEMPTS = 15;
const MAX_SITE_DELAY_MS = 80;
const ORPHAN_WAIT_MS = 10_000;

const injected = Object.fromEntries(KINDS.map((kind) => [kind, 0]));
/** Every post that the site has received, and every process of a browser that was killed or lost its host. */
const posts = [];
const doomed = [];
/** How the site is to treat each submission's present attempt. Its address stays the same, as a retry's would. */
const plans = new Map();
/** How long a click has lately taken, so that faults land within one on any machine. */
let clickMs = 200;

const SCRIPTED = `onsubmit="event.preventDefault();
  fetch(this.action, { method: 'POST', body: new URLSearchParams(new FormData(this)) })
    .then((answer) => { out.textContent = answer.ok ? 'Published' : 'Error'; })"`;

const site = await serve(async ({ pathname, searchParams: query }, fields) => {
  if (fields) {
    posts.push(fields);
    await sleep(Number(query.get('delay')));
    const fault = query.get('fault');
    if (!fault) return query.has('plain') ? { status: 303, headers: { location: '/done' } } : {};
    injected[fault]++;
    return SITE_FAULTS[fault];
  }
  if (pathname !== '/new') return { html: '<h1>Published</h1>' };
  const plan = new URLSearchParams(plans.get(query.get('submission')));
  // Like a CSRF token, `page` differs with each load. It also tells the record which attempt a post came from.
  return {
    html: `<h1>New post</h1><form method="post" action="/publish?${plan}" ${plan.has('plain') ? '' : SCRIPTED}>
      <input type="hidden" name="page" value="${plan.get('page')}">
      <label>Title <input name="title"></label><button>Publish</button></form><p id="out" role="status"></p>`,
  };
});

function chooseFault(random) {
  let left = random() / FAULT_RATE;
  for (const [kind, share] of Object.entries(SHARES)) {
    left -= share;
    if (left < 0) return kind;
  }
  return null;
}

/** Finds the victims ahead, so that the function it gives strikes at once. That says whether it hit anything. */
async function aim(kind, home, agent, cancel) {
  if (kind === 'cancel') {
    return () => {
      cancel.abort();
      return true;
    };
  }
  if (kind === 'client') return () => kill(agent.process);
  const { host, browser } = await home.processes();
  if (kind === 'renderer') {
    const renderers = renderersOf(browser);
    return () => renderers.filter(kill).length > 0;
  }
  const family = [browser, ...descendantsOf(browser)];
  return () => kill(kind === 'host' ? host : browser) && doomed.push(...family) > 0;
}

/** One call, with a fault at a random moment from its start to a little after its usual end. */
async function disturbed(lane, kind, random, name, args) {
  const [cancel, delay] = [new AbortController(), random() * clickMs * 1.1];
  const strike = kind && kind !== 'silence' && !SITE_FAULTS[kind] && (await aim(kind, lane.home, lane.agent, cancel));
  const began = performance.now();
  let isAnswered = false;
  const striking = (async () => {
    if (!strike) return;
    await sleep(delay);
    // No client cancels a call whose reply it has.
    if (!(kind === 'cancel' && isAnswered) && strike()) injected[kind]++;
  })();
  const reply = await lane.agent.call(name, args, cancel.signal);
  isAnswered = true;
  if (reply.isDone && name === 'browser_click') clickMs += (Math.min(performance.now() - began, 2000) - clickMs) / 10;
  await striking;
  return reply;
}

/** Tries until it is told that the post was made, or that it may have been. It never looks at the site. */
async function submit(lane, number) {
  const random = randomFrom(seed, number);
  const submission = { title: `Post ${number}`, isPlain: random() < 0.5, clicks: [], log: [], ending: 'stuck' };
  let filled = null;
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    if (!lane.agent || lane.agent.isGone) [lane.agent, filled] = [await lane.home.connect(), null];
    // The first submissions take the kinds in turn, so that a short run meets each.
    const fault = attempt === 0 && number < 2 * KINDS.length ? KINDS[number % KINDS.length] : chooseFault(random);
    const struck = random() < 0.1 ? 'browser_navigate' : 'browser_click';
    const step = async (name, args) => {
      const kind = name === struck ? fault : null;
      const reply = await disturbed(lane, kind, random, name, args);
      submission.log.push(`${name}${kind ? ` (${kind})` : ''}: ${reply.text.split('\n').slice(0, 4).join(' | ')}`);
      return reply;
    };

    // Half of the retries just press the button again.
    if (random() < 0.5 || !filled) {
      filled = null;
      const page = `${number}.${attempt}`;
      const flags = `${submission.isPlain ? '&plain' : ''}${SITE_FAULTS[fault] ? `&fault=${fault}` : ''}`;
      plans.set(`${number}`, `page=${page}&delay=${Math.round(random() * MAX_SITE_DELAY_MS)}${flags}`);
      const url = `${site}/new?submission=${number}`;
      const { isDone, tab } = await step('browser_navigate', { url });
      if (!isDone) continue;
      if (!(await step('browser_type', { tab, target: 'textbox "Title"', text: submission.title })).isDone) continue;
      filled = { page, tab };
    }
    const reply = await step('browser_click', { tab: filled.tab, target: 'button "Publish"' });
    submission.clicks.push({ page: filled.page, outcome: reply.outcome });
    if (fault === 'silence') {
      // The client never reads this reply, and tells nobody. A mere second press would look like one that is meant.
      injected.silence++;
      filled = null;
      continue;
    }
    if (reply.isDone) return { ...submission, ending: 'done' };
    if (reply.code === 'unsettled') {
      const wasDone = ['delivered', 'verified'].includes(reply.evidence.first?.outcome);
      return { ...submission, ending: wasDone ? 'recovered' : 'uncertain' };
    }
    if (reply.outcome === 'refused') filled = null;
  }
  return submission;
}

function breachesOf({ title, ending, clicks }) {
  const arrived = posts.filter((post) => post.title === title);
  const wasRefused = ({ page }) => clicks.every((click) => click.page !== page || click.outcome === 'refused');
  return [
    arrived.length > 1 && 'sent twice',
    ['done', 'recovered'].includes(ending) && !arrived.length && 'reported done, did not arrive',
    arrived.some(wasRefused) && 'reported refused, arrived',
    ending === 'stuck' && 'never got an answer',
  ].filter(Boolean);
}

async function main() {
  const began = performance.now();
  const submissions = [];
  let next = 0;
  const work = async (lane) => {
    while (next < count) {
      submissions.push(await submit(lane, next++));
      if (submissions.length % 100 === 0) console.log(`${submissions.length} of ${count}`);
    }
  };
  const homes = Array.from({ length: hosts }, () => new Home());
  await Promise.all(homes.flatMap((home) => Array.from({ length: agents }, () => work({ home }))));
  const seconds = Math.round((performance.now() - began) / 1000);
  // Once the browsers are closed, nothing more can reach the site.
  await Promise.all(homes.map((home) => home.remove()));
  for (let waited = 0; doomed.some(isAlive) && waited < ORPHAN_WAIT_MS; waited += 100) await sleep(100);
  const orphans = doomed.filter(kill).length;

  const tally = { 'sent twice': 0, 'reported done, did not arrive': 0, 'reported refused, arrived': 0 };
  tally['never got an answer'] = 0;
  for (const submission of submissions) {
    for (const breach of breachesOf(submission)) {
      tally[breach]++;
      console.log(`BREACH: ${submission.title} ${breach}\n  ${submission.log.join('\n  ')}`);
    }
  }
  const strays = posts.filter((post) => !submissions.some(({ title }) => title === post.title)).length;
  Object.assign(tally, { 'posts that nobody wrote': strays, 'orphaned processes': orphans });

  const list = (counts) => Object.entries(counts).map(([name, number]) => `  ${String(number).padStart(5)} ${name}`);
  const ended = (ending) => submissions.filter((each) => each.ending === ending);
  const hadArrived = ended('uncertain').filter(({ title }) => posts.some((post) => post.title === title)).length;
  const plain = submissions.filter((each) => each.isPlain).length;
  const endings = {
    done: ended('done').length,
    'done, as the refusal of a retry told': ended('recovered').length,
    [`uncertain (${hadArrived} of them had arrived)`]: ended('uncertain').length,
  };
  console.log(`${count} submissions (${count - plain} by fetch, ${plain} by plain POST), seed ${seed}, ${seconds} s`);
  console.log(['Faults', ...list(injected), 'Endings', ...list(endings), 'Breaches', ...list(tally)].join('\n'));
  return Object.values(tally).some(Boolean) ? 1 : 0;
}

await end(await main().catch((error) => console.error(error) ?? 1));
