#!/usr/bin/env node
// Times each action of a job in WordPress's editor and in Tryton, through surefoot and through Playwright MCP.
// It needs what scripts/compat/real-apps.mjs does. The application's own record says whether a job was stored whole.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stopAll } from '../compat/real-apps/servers.mjs';
import * as tryton from '../compat/real-apps/tryton.mjs';
import * as wordpress from '../compat/real-apps/wordpress.mjs';
import { Agent, closing, medianOf } from '../lib/agent.mjs';
import { markdownTable } from '../lib/markdown.mjs';
import { SERVERS } from '../lib/peers.mjs';
import { begin, end } from '../lib/rig.mjs';

const { rounds } = begin({ rounds: 3 });
const PASSWORD = 'a-throw-away-phrase-7';
const DRAWING_MS = 5000;
const COMPARED = [SERVERS.surefoot, SERVERS.playwright];

/** Each action is its label, a step of a server, and that step's arguments. Both servers take these targets. */
const JOBS = {
  WordPress: {
    app: wordpress,
    record: (name) => `${name}|News`,
    actions: (url, name, isFirst) => [
      ['Open the login', 'open', `${url}/wp-admin/post-new.php`],
      ['Type the user', 'type', '#user_login', 'admin'],
      ['Type the password', 'type', '#user_pass', PASSWORD],
      ['Sign in, which opens the editor', 'click', '#wp-submit'],
      ...(isFirst ? [['Close the welcome', 'click', 'button[aria-label="Close dialog"]']] : []),
      ['Type the title', 'type', 'h1[contenteditable]', name],
      ['Add a block', 'click', '[aria-label="Add default block"]'],
      ['Type in it', 'type', 'p[contenteditable]', 'Stalls open at ten.'],
      ['Show the post settings', 'click', 'button[data-label="Post"]'],
      ...(isFirst ? [['Open the categories', 'click', 'button:text-is("Categories")']] : []),
      ['Tick a category', 'click', 'label:text-is("News")'],
      ['Open the publish panel', 'click', '.editor-post-publish-panel__toggle'],
      ['Publish', 'click', '.editor-post-publish-panel__header .editor-post-publish-button'],
    ],
  },
  Tryton: {
    app: tryton,
    record: (name) => `${name}|Basel`,
    actions: (url, name) => [
      ['Open the login', 'open', `${url}/`],
      ['Type the user', 'type', '#login', 'admin'],
      ['Ask to sign in', 'click', 'button:text-is("Login")'],
      ['Type the password', 'type', 'input[type="password"]', PASSWORD],
      ['Sign in', 'click', 'button:text-is("OK")'],
      ['Open a menu', 'click', '#menu [title="Party"]'],
      ['Open the list', 'click', '#menu [title="Parties"]'],
      ['Open the form', 'click', 'button[title="New"] >> visible=true >> nth=0'],
      ['Type a name', 'type', 'getByLabel("Name:", { exact: true }).first()', name],
      ['Type a city', 'type', 'getByLabel("City:", { exact: true })', 'Basel'],
      ['Choose a language', 'choose', 'getByLabel("Language:", { exact: true })', 'German'],
      ['Save', 'click', 'button[title="Save"]'],
    ],
  },
};

const jobName = (round, server) => `Job ${round} of ${server}`;

/** A server may answer before the next target is drawn. Only the call that finds it is charged. */
async function costOnceThere(agent, step) {
  const deadline = performance.now() + DRAWING_MS;
  for (;;) {
    try {
      return await agent.costOf(() => agent.act(...step));
    } catch (error) {
      if (!/does not match any|nothing matches/.test(error.message) || performance.now() > deadline) throw error;
    }
  }
}

/** The cost of each action, by its label. */
function play(server, job, site, name, isFirst) {
  return closing(new Agent(server), async (agent) => {
    await agent.start();
    await agent.act('open', 'about:blank');
    const costs = new Map();
    for (const [label, ...step] of job.actions(site.url, name, isFirst)) {
      costs.set(label, await costOnceThere(agent, step));
    }
    return costs;
  });
}

async function measure(title, job, folder) {
  const site = await job.app.serve(folder, PASSWORD);
  // This warms the application, and leaves its panels as every later round finds them.
  await play(SERVERS.surefoot, job, site, 'First', true);
  const plays = COMPARED.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [at, server] of COMPARED.entries()) {
      plays[at].push(await play(server, job, site, jobName(round, at), false));
    }
  }
  const median = (own, label) => Math.round(medianOf(own.map((costs) => costs.get(label))).ms).toLocaleString('en');
  const lines = [...plays[0][0].keys()].map((label) => [label, ...plays.map((own) => median(own, label))]);
  const stored = site.stored();
  const isStoredOnce = (name) => stored.filter((record) => record === job.record(name)).length === 1;
  const whole = plays.map((own, at) => own.filter((_, round) => isStoredOnce(jobName(round, at))).length);
  lines.push(['Jobs stored whole', ...whole.map((count) => `${count} of ${rounds}`)]);
  console.log(`${markdownTable([`${title}, ms`, ...COMPARED.map((server) => server.title)], lines)}\n`);
}

let code = 0;
for (const [title, job] of Object.entries(JOBS)) {
  const folder = mkdtempSync(join(tmpdir(), 'real-app-'));
  await measure(title, job, folder).catch((error) => {
    console.error(error);
    code = 1;
  });
  await stopAll();
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
await end(code);
