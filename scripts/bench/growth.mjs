#!/usr/bin/env node
import { closing } from '../lib/agent.mjs';
import { markdownTable } from '../lib/markdown.mjs';
import { multiplyReceipts } from '../lib/receipts.mjs';
import { begin, end, Home, refOf, renderersOf, residentMegabytes, serve } from '../lib/rig.mjs';
// Shows whether an action's cost follows the size of the page, the age of the tab, the number of clients or the journal.
import { RawBrowser } from './compare/cdp.mjs';

const { rows, actions, clients, receipts, rounds } = begin({
  rows: 50_000,
  actions: 10_000,
  clients: 16,
  receipts: 1_000_000,
  rounds: 11,
});

const site = await serve(({ searchParams }) => {
  const row = (_, at) =>
    `<tr><td>Item ${at}<td>${at % 97} in stock<td><button onclick="this.after('Picked')">Pick</button>`;
  const table = Array.from({ length: Number(searchParams.get('rows')) }, row).join('');
  const form = `<label>Note <input id="note"></label> <output id="out">0</output> <button onclick="out.value++">Count</button>
    <button onclick="fetch('/', { method: 'POST', body: note.value }).then(() => out.value++)">Send</button>`;
  return { html: `<title>Stock</title><h1>Stock</h1>${form}<table>${table}</table>` };
});

async function must(agent, tool, input) {
  const began = performance.now();
  const reply = await agent.call(tool, input);
  if (!reply.isDone) throw new Error(reply.text);
  return { ...reply, ms: performance.now() - began };
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const figure = (value) => (value < 10 ? value.toFixed(1) : Math.round(value).toLocaleString('en'));

async function medianMs(play, count = rounds) {
  const times = [];
  for (let round = 1; round <= count; round++) times.push((await play(round)).ms);
  return median(times);
}

const timed = (agent, tool, inputOf, count) => medianMs(() => must(agent, tool, inputOf()), count);

/** Opens the page, and gives what times the usual actions on it. */
async function visit(agent, size) {
  const opened = await must(agent, 'browser_navigate', { url: `${site}/?rows=${size}` });
  const [note, count, send] = ['textbox "Note"', 'button "Count"', 'button "Send"'].map((label) =>
    refOf(opened, label),
  );
  let typed = 0;
  return {
    ms: opened.ms,
    click: (times) => timed(agent, 'browser_click', () => ({ target: count }), times),
    type: (times) => timed(agent, 'browser_type', () => ({ target: note, text: `${note} ${typed++}` }), times),
    send: (times) => timed(agent, 'browser_click', () => ({ target: send }), times),
  };
}

async function memory(home) {
  const { host, browser } = await home.processes();
  return {
    'Host, MiB': residentMegabytes(host),
    'Largest renderer, MiB': Math.max(...renderersOf(browser).map(residentMegabytes)),
  };
}

const usual = async (page) => ({ 'Click, ms': await page.click(), 'Type, ms': await page.type() });

/** `measure` gives the table's columns, by their headings. */
async function table(title, measure) {
  const home = new Home();
  const columns = await measure(home, await home.connect());
  await home.remove();
  const all = [...columns.values()];
  const lines = Object.keys(all[0]).map((name) => [name, ...all.map((column) => figure(column[name]))]);
  console.log(`${markdownTable([title, ...columns.keys()], lines)}\n`);
}

/** What the browser alone takes: it lays out, paints and hit-tests a long page more slowly. */
function floor(size) {
  return closing(new RawBrowser(), async (browser) => {
    await browser.start();
    const opened = await browser.costOf(() => browser.open(`${site}/?rows=${size}`));
    const click = (round) => browser.costOf(() => browser.click('button').then(() => browser.see('#out', `${round}`)));
    const column = { 'Raw CDP: open, ms': opened.ms, 'Raw CDP: click, ms': await medianMs(click) };
    const row = 'tr:last-child';
    const inRow = await browser.costOf(() => browser.click(`${row} button`).then(() => browser.see(row, 'Picked')));
    return { ...column, 'Raw CDP: click in the last row, ms': inRow.ms };
  });
}

async function byRows(home, agent) {
  const columns = new Map();
  await usual(await visit(agent, 10));
  // The first is about the largest page that is walked whole.
  for (const size of [rows / 100, rows / 50, rows / 5, rows]) {
    const page = await visit(agent, size);
    const column = { 'Open, ms': page.ms, ...(await usual(page)) };
    column['Click by role and name, ms'] = await timed(agent, 'browser_click', () => ({ target: 'button "Count"' }), 3);
    column['Snapshot, ms'] = await timed(agent, 'browser_snapshot', () => ({}), 3);
    const found = await must(agent, 'browser_find', { text: `Item ${size - 1}` });
    column['Find the last row, ms'] = found.ms;
    column['Find another, ms'] = await timed(agent, 'browser_find', () => ({ text: `Item ${size - 2}` }), 3);
    column['Click in the last row, ms'] = (
      await must(agent, 'browser_click', { target: refOf(found, 'button "Pick"') })
    ).ms;
    columns.set(figure(size), { ...column, ...(await memory(home)), ...(await floor(size)) });
  }
  return columns;
}

async function byActions(home, agent) {
  const [page, columns] = [await visit(agent, 10), new Map()];
  let done = 0;
  for (const total of [actions / 100, actions / 10, actions]) {
    for (; done < total; done += 2) await page.click(1).then(() => page.type(1));
    columns.set(figure(total), { ...(await usual(page)), ...(await memory(home)) });
  }
  return columns;
}

async function byClients(home, agent) {
  const [pages, columns] = [[await visit(agent, 10)], new Map()];
  await usual(pages[0]);
  for (const count of [1, clients]) {
    while (pages.length < count) pages.push(await visit(await home.connect(), 10));
    const alone = await pages[0].click();
    const began = performance.now();
    const together = median(await Promise.all(pages.map((page) => page.click(rounds * 2))));
    columns.set(count, {
      'Click while the others rest, ms': alone,
      'Click while all click, ms': together,
      'Clicks a second in all': (count * rounds * 2000) / (performance.now() - began),
      ...(await memory(home)),
    });
  }
  return columns;
}

async function byReceipts(home, agent) {
  const columns = new Map();
  await must(agent, 'task', { action: 'begin', goal: 'Take stock' });
  const first = await visit(agent, 10);
  for (const act of [first.click, first.type, first.send]) await act(1);
  await must(agent, 'task', { action: 'finish' });
  for (const count of [receipts / 1000, receipts]) {
    await multiplyReceipts(home, count);
    const start = (await must(agent, 'run', { action: 'list' })).ms;
    const page = await visit(agent, 10);
    columns.set(figure(count), {
      'Start the host and list the runs, ms': start,
      ...(await usual(page)),
      'Click that posts, ms': await page.send(),
      'Host, MiB': (await memory(home))['Host, MiB'],
    });
  }
  return columns;
}

try {
  await table('Rows on the page', byRows);
  await table('Actions so far in the tab', byActions);
  await table('Clients, with a tab each', byClients);
  await table('Receipts in the journal', byReceipts);
} catch (error) {
  console.error(error);
  await end(1);
}
await end(0);
