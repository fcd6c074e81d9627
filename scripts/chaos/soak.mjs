#!/usr/bin/env node
// Many clients work on one host, each in its own tab. By the site's record nothing may land in another's tab, and
// the host's memory must level off. Needs `npm ci`. SUREFOOT_BIN names the binary (default: the release build).
import { setTimeout as sleep } from 'node:timers/promises';
import { begin, end, Home, isAlive, residentMegabytes, serve } from '../lib/rig.mjs';

const { clients, minutes } = begin({ clients: 16, minutes: 5 });

const SAMPLES = 20;
const ROUNDS_PER_PAGE = 5;
/** From the second quarter of the run to the last, memory may grow by this share. */
const ALLOWED_GROWTH = 0.1;
/** A tab's log keeps this many. Each tab fills it first, since a log that is filling looks like a leak. */
const LOGGED_REQUESTS = 500;

const posts = [];
const saved = [];
const problems = [];

// A tab names itself once, and says that name and whose page it shows with every post.
const site = await serve(({ pathname, searchParams: query }, fields) => {
  if (pathname === '/empty') return {};
  if (pathname === '/fill') {
    const requests = `for (let n = 0; n < ${LOGGED_REQUESTS}; n++) await fetch('/empty')`;
    return { html: `<body><script type="module">${requests}; document.body.append('Filled')</script>` };
  }
  if (fields) posts.push(fields);
  const owner = query.get('owner');
  return {
    html: `<h1>Desk of ${owner}.</h1><label>Note <input id="note"></label><button id="save">Save</button><p id="out"></p>
      <script>
        sessionStorage.tab ??= Math.random();
        save.onclick = async () => {
          const body = new URLSearchParams({ owner: '${owner}', tab: sessionStorage.tab, note: note.value });
          await fetch('/save', { method: 'POST', body });
          out.textContent = 'Saved ' + note.value;
        };
      </script>`,
  };
});

/** No call names a tab: keeping the clients apart is the host's job. */
async function round(agent, owner, number) {
  const expect = async (name, args, words) => {
    const reply = await agent.call(name, args);
    if (!reply.isDone || !reply.text.includes(words)) problems.push(`${owner}: ${name} gave ${reply.text}`);
    return reply.isDone;
  };
  const note = `${owner} note ${number}`;
  if (number % ROUNDS_PER_PAGE === 0) await expect('browser_navigate', { url: `${site}/?owner=${owner}` }, owner);
  await expect('browser_type', { target: 'textbox "Note"', text: note }, 'verified');
  if (await expect('browser_click', { target: 'button "Save"' }, 'POST /save: 200')) saved.push(note);
  await expect('browser_snapshot', {}, `Desk of ${owner}.`);
}

function checkRecord() {
  const [ownerOfTab, arrivals] = [new Map(), new Map()];
  for (const { owner, tab, note } of posts) {
    const author = note.split(' ')[0];
    if (!ownerOfTab.has(tab)) ownerOfTab.set(tab, author);
    if (author !== owner || author !== ownerOfTab.get(tab)) problems.push(`"${note}" landed in another's tab`);
    arrivals.set(note, (arrivals.get(note) ?? 0) + 1);
  }
  for (const note of saved) if (arrivals.get(note) !== 1) problems.push(`"${note}" did not arrive exactly once`);
  if (ownerOfTab.size !== clients) problems.push(`${clients} clients posted from ${ownerOfTab.size} tabs`);
}

function checkMemory(samples) {
  const quarter = (index) => samples.slice((index * SAMPLES) / 4, ((index + 1) * SAMPLES) / 4);
  const [early, late] = [1, 3].map((index) => quarter(index).sort((a, b) => a - b)[Math.floor(SAMPLES / 8)]);
  console.log(`Median memory: ${early.toFixed(1)} MB in the second quarter, ${late.toFixed(1)} MB in the last`);
  if (!(late <= early * (1 + ALLOWED_GROWTH))) problems.push('memory did not level off');
}

async function main() {
  const home = new Home();
  const agents = await Promise.all(Array.from({ length: clients }, () => home.connect()));
  for (const agent of agents) {
    await agent.call('browser_navigate', { url: `${site}/fill` });
    await agent.call('browser_wait_for', { text: 'Filled', time: 30 });
  }
  await Promise.all(agents.map((agent, index) => round(agent, `client${index}`, 0)));
  const { host } = await home.processes();

  let isOver = false;
  const working = agents.map(async (agent, index) => {
    for (let number = 1; !isOver && !agent.isGone; number++) await round(agent, `client${index}`, number);
  });
  const samples = [];
  console.log('seconds   posts  host MB');
  while (samples.length < SAMPLES) {
    await sleep((minutes * 60_000) / SAMPLES);
    samples.push(residentMegabytes(host));
    const row = [((samples.length * minutes * 60) / SAMPLES).toFixed(0), posts.length, samples.at(-1).toFixed(1)];
    console.log(row.map((cell) => String(cell).padStart(7)).join(' '));
  }
  isOver = true;
  await Promise.all(working);

  if (!isAlive(host)) problems.push('the host died');
  checkRecord();
  checkMemory(samples);
  for (const problem of problems.slice(0, 20)) console.log(`PROBLEM: ${problem}`);
  console.log(`${clients} clients, ${posts.length} posts, ${problems.length} problems`);
  return problems.length ? 1 : 0;
}

await end(await main().catch((error) => console.error(error) ?? 1));
