// What the scripts for rows share: a site that counts each post it is sent, a program for it, and the judgement.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Home, serve } from './rig.mjs';

/** `onArrival` is called with each post once it is stored, and the answer waits for what that returns. */
export async function servePosts(onArrival) {
  /** How often each title has arrived. */
  const arrivals = new Map();
  const origin = await serve(async ({ pathname, searchParams: query }, fields) => {
    if (fields) {
      arrivals.set(fields.title, (arrivals.get(fields.title) ?? 0) + 1);
      await onArrival();
      return { status: 303, headers: { location: '/done' } };
    }
    if (pathname === '/has') return { html: arrivals.has(query.get('title')) ? 'present' : 'missing' };
    if (pathname !== '/new') return { html: '<h1>Published</h1>' };
    return {
      html: `<h1>New post</h1><form method="post" action="/publish">
        <label>Title <input name="title"></label><button>Publish</button></form>`,
    };
  });
  return { origin, arrivals };
}

// Half of the rows have a confirm that the site can answer. For the others it holds beforehand, and so proves nothing.
const program = (origin) => `surefoot: 1
name: publish
origins: [${origin}]
input:
  type: object
  required: [title, blind]
  properties: { title: { type: string }, blind: { type: boolean }, body: { type: string } }
steps:
  - navigate: /new
  - type: { target: textbox "Title", text: "\${{ input.title }}" }
  - click: button "Publish"
    commit: true
    confirm: input.blind || get('/has?title=' + input.title).contains('present')
success: get('/has?title=' + input.title).contains('present')
`;

/** A new home, with the program enabled. */
export async function homeFor(origin) {
  const home = new Home();
  mkdirSync(join(home.project, '.surefoot/programs'), { recursive: true });
  writeFileSync(join(home.project, '.surefoot/programs/publish.yaml'), program(origin));
  const { code, stdout, stderr } = await home.start('program', 'enable', 'publish', '--yes').ended;
  if (code !== 0) throw new Error(stdout + stderr);
  return home;
}

export function startRows(home, numbers, ...flags) {
  const lines = numbers.map((number) => `post-${number},${number % 2 === 1},${'Some words. '.repeat(40)}\n`);
  writeFileSync(join(home.project, 'rows.csv'), `title,blind,body\n${lines.join('')}`);
  return home.start('run', 'publish', '--each', 'rows.csv', '--results', 'out.jsonl', ...flags);
}

export function resultsIn(home) {
  return readFileSync(join(home.project, 'out.jsonl'), 'utf8').split('\n').filter(Boolean).map(JSON.parse);
}

export function shuffled(count, random) {
  const drawn = Array.from({ length: count }, (_, number) => ({ number, lot: random() }));
  return drawn.sort((one, other) => one.lot - other.lot).map(({ number }) => number);
}

/** Each row has to be there once, or be reported with a status that allows it to be missing. */
export function breachesOf(results, rows, arrivals, unsure = ['uncertain']) {
  const breaches = results.length === rows ? [] : [`the results have ${results.length} rows of ${rows}`];
  for (const { input, status, message } of results) {
    const count = arrivals.get(input.title) ?? 0;
    const isTrue = unsure.includes(status) ? count <= 1 : status === 'succeeded' && count === 1;
    if (!isTrue) breaches.push(`${input.title} arrived ${count} times, and is reported ${status}: ${message}`);
  }
  return breaches;
}

/** Prints the site's side and each breach, and gives the exit code. */
export function verdict(results, arrivals, breaches) {
  const uncertain = results.filter(({ status }) => status === 'uncertain');
  const there = uncertain.filter(({ input }) => arrivals.has(input.title)).length;
  const twice = [...arrivals.values()].filter((count) => count > 1).length;
  console.log(
    `On the site: ${arrivals.size} rows, ${twice} twice. Uncertain: ${uncertain.length}, ${there} of them there`,
  );
  for (const breach of breaches) console.log(`BREACH: ${breach}`);
  return breaches.length ? 1 : 0;
}
