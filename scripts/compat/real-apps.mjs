#!/usr/bin/env node
// Records a job on each of WordPress, Tryton and Roundcube, and runs the unedited draft on ten rows, two of them bad: once
// signed in, and once in a fresh profile. The application's own record must then have each good row once, and no bad one.
//
// Needs Debian 12, root for Dovecot, and the packages below. Keep apt from starting their services, which listen beyond
// loopback. SUREFOOT_BIN names a binary, and APPS=tryton,roundcube picks applications.
//   php-cli php-mysql php-gd php-xml php-mbstring php-sqlite3 php-intl wordpress wordpress-theme-twentytwentythree
//   mariadb-server tryton-server tryton-sao tryton-modules-party sqlite3 roundcube-core roundcube-sqlite3 dovecot-imapd
import assert from 'node:assert/strict';
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { begin, end, Home } from '../lib/rig.mjs';
import * as roundcube from './real-apps/roundcube.mjs';
import { stopAll } from './real-apps/servers.mjs';
import * as tryton from './real-apps/tryton.mjs';
import * as wordpress from './real-apps/wordpress.mjs';

const APPS = { wordpress, tryton, roundcube };
const PASSWORD = 'a-throw-away-phrase-7';
const ROWS = 10;
/** Their places among the rows, from 0. */
const BAD = [3, 7];

async function command(home, ...args) {
  const { code, stdout, stderr } = await home.start(...args).ended;
  assert([0, 1].includes(code), stdout + stderr);
}

async function record(home, { goal, success, calls }) {
  const agent = await home.connect();
  const steps = [
    ['task', { action: 'begin', goal, success }],
    ...calls.map((call) => ['batch', { calls: [call] }]),
    ['task', { action: 'finish', save: 'job' }],
  ];
  let reply;
  for (const [name, args] of steps) {
    reply = await agent.call(name, args);
    assert(reply.isDone, `${JSON.stringify(args)}\n${reply.text}`);
  }
  console.log(reply.text, readFileSync(join(home.project, '.surefoot/programs/job.yaml'), 'utf8'));
  assert.match(reply.text, /checked: /);
}

async function runFile(home, app, site, batch, ...flags) {
  const rows = Array.from({ length: ROWS }, (_, index) => app.row(`${batch} ${index}`, BAD.indexOf(index) + 1));
  writeFileSync(join(home.project, `${batch}.jsonl`), rows.map((row) => JSON.stringify(row)).join('\n'));
  await command(home, 'run', 'job', '--each', `${batch}.jsonl`, '--results', 'results.jsonl', ...flags);
  const results = readFileSync(join(home.project, 'results.jsonl'), 'utf8').trim().split('\n').map(JSON.parse);
  const stored = site.stored();
  for (const [index, { status, message }] of results.entries()) {
    const copies = stored.filter((record) => record === app.recordOf(rows[index])).length;
    const wanted = BAD.includes(index) ? ['failed', 0] : ['succeeded', 1];
    assert.deepEqual([status, copies], wanted, `${batch}, row ${index + 1}: ${message}\n${stored.join('\n')}`);
    if (BAD.includes(index)) console.log(`  row ${index + 1} failed: ${message}`);
  }
  assert.equal(results.length, ROWS);
}

async function check(name, folder) {
  const app = APPS[name] ?? assert.fail(`APPS takes ${Object.keys(APPS).join(', ')}`);
  const site = await app.serve(folder, PASSWORD);
  const home = new Home();
  writeFileSync(join(home.project, 'secrets.env'), `PASSWORD=${PASSWORD}\n`);
  await command(home, 'secret', 'import', 'secrets.env', '--origin', site.url, '--secret-store=file');
  await record(home, app.job(site.url));
  await command(home, 'program', 'enable', 'job');
  await runFile(home, app, site, 'Signed');
  await runFile(home, app, site, 'Fresh', '--profile', 'fresh');
  await home.remove();
  console.log(`ok ${name}`);
}

begin({});
let code = 0;
for (const name of process.env.APPS?.split(',') ?? Object.keys(APPS)) {
  const folder = mkdtempSync(join(tmpdir(), `${name}-`));
  // Dovecot reads mail as another user.
  chmodSync(folder, 0o755);
  await check(name, folder).catch((error) => {
    console.error(`FAILED ${name}:`, error);
    code = 1;
  });
  await stopAll();
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
await end(code);
