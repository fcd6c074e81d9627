#!/usr/bin/env node
// Takes a program through its life on a real application: Django's admin, installed from PyPI into a temporary folder.
// Django's database is checked after each stage. Needs Linux, Python with venv and a browser; SUREFOOT_BIN names a binary.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { begin, end, Home } from '../lib/rig.mjs';

const DJANGO = 'django==5.2.*';
const PASSWORD = 'a long admin phrase';
const SUBMIT_ROW = 'templates/admin/submit_line.html';

begin({});
const home = new Home();
const folder = join(dirname(home.project), 'django');
const python = (...args) =>
  execFileSync(join(folder, 'venv/bin/python'), args, {
    cwd: folder,
    encoding: 'utf8',
    env: { ...process.env, DJANGO_SUPERUSER_PASSWORD: PASSWORD },
  });

function install() {
  mkdirSync(folder);
  execFileSync('python3', ['-m', 'venv', join(folder, 'venv')]);
  python('-m', 'pip', 'install', '--quiet', DJANGO);
  python('-m', 'django', 'startproject', 'office', '.');
  appendFileSync(join(folder, 'office/settings.py'), "TEMPLATES[0]['DIRS'] = [BASE_DIR / 'templates']\n");
  python('manage.py', 'migrate');
  python('manage.py', 'createsuperuser', '--no-input', '--username', 'clerk', '--email', '');
}

async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

let server;
const port = await freePort();
const site = `http://127.0.0.1:${port}`;

/** Starts it anew, since it keeps its templates. */
async function serve() {
  if (server) await Promise.all([once(server, 'exit'), server.kill()]);
  const args = ['manage.py', 'runserver', '--noreload', `127.0.0.1:${port}`];
  server = spawn(join(folder, 'venv/bin/python'), args, { cwd: folder, stdio: 'ignore' });
  for (let tries = 0; !(await fetch(`${site}/admin/login/`).catch(() => null))?.ok; tries++) {
    assert(tries < 300, 'Django did not start');
    await sleep(100);
  }
}

function renameSave() {
  const admin = python('-c', 'import django.contrib.admin as admin; print(admin.__path__[0])').trim();
  const renamed = readFileSync(join(admin, SUBMIT_ROW), 'utf8').replace("{% translate 'Save' %}", 'Store');
  mkdirSync(dirname(join(folder, SUBMIT_ROW)), { recursive: true });
  writeFileSync(join(folder, SUBMIT_ROW), renamed);
}

function expectGroups(stage, ...names) {
  const query = (sql) => `[row[0] for row in sqlite3.connect('db.sqlite3').execute('${sql}')]`;
  const both = ['SELECT name FROM auth_group ORDER BY id', 'SELECT object_repr FROM django_admin_log ORDER BY id'];
  const found = JSON.parse(python('-c', `import json, sqlite3; print(json.dumps([${both.map(query)}]))`));
  assert.deepEqual(found, [names, names], stage);
  console.log(`ok ${stage}: ${names.join(', ')}`);
}

async function command(...args) {
  const { code, stdout, stderr } = await home.start(...args).ended;
  assert.equal(code, 0, stdout + stderr);
  return stdout;
}

async function life() {
  install();
  await serve();
  const agent = await home.connect();
  const call = async (name, args) => {
    const reply = await agent.call(name, args);
    assert(reply.isDone, reply.text);
    return reply;
  };
  const refIn = ({ text }, label) => {
    const line = text.split(/\n| \| /).find((each) => each.includes(label) && each.includes('[ref='));
    return /\[ref=(\w+)/.exec(line ?? '')?.[1] ?? assert.fail(`no ${label} in ${text}`);
  };
  const click = (page, label, more) => call('browser_click', { target: refIn(page, label), ...more });
  const type = (page, label, text) => call('browser_type', { target: refIn(page, label), text });
  const start = (name) =>
    agent.call('run', {
      action: 'start',
      program: 'add-group',
      input: { username: 'clerk', name },
      idempotencyKey: name,
    });

  const success = "get('/admin/auth/group/?q=Editors').contains('>Editors</a>')";
  await call('task', { action: 'begin', goal: 'Add the group Editors', success });
  const login = await call('browser_navigate', { url: `${site}/admin/` });
  await type(login, 'textbox "Username', 'clerk');
  await type(login, 'textbox "Password', PASSWORD);
  const index = await click(login, 'button "Log in"');
  await click(index, 'link "Users"');
  await call('browser_navigate_back', {});
  const groups = await click(await call('browser_snapshot', {}), 'link "Groups"');
  const form = await call('browser_click', { target: refIn({ text: groups.text.toLowerCase() }, 'link "add group"') });
  await type(form, 'textbox "Name', 'Editros');
  await type(form, 'textbox "Name', 'Editors');
  await click(form, 'button "Save"');
  await call('task', { action: 'finish', save: 'add-group' });
  const draft = readFileSync(join(home.project, '.surefoot/programs/add-group.yaml'), 'utf8');
  console.log(draft);
  for (const gone of [PASSWORD, 'Editors', 'Editros', 'Users']) assert(!draft.includes(gone), `the draft has ${gone}`);
  expectGroups('recorded', 'Editors');

  await command('program', 'enable', 'add-group');
  const replay = await start('Réviseurs 2');
  assert.equal(replay.outcome, 'verified', replay.text);
  expectGroups('replayed', 'Editors', 'Réviseurs 2');

  renameSave();
  await serve();
  const stopped = await start('Authors');
  console.log(`\n${stopped.text}\n`);
  assert.equal(stopped.code, 'drift', stopped.text);
  expectGroups('stopped', 'Editors', 'Réviseurs 2');

  const { id } = stopped.evidence.run;
  await click(stopped, 'button "Store"', { task: id });
  await call('run', { action: 'resume', id });
  console.log(await command('program', 'enable', 'add-group', '--proposed'));
  expectGroups('repaired', 'Editors', 'Réviseurs 2', 'Authors');

  for (const name of ['Readers', 'Readers', 'Authors']) assert.equal((await start(name)).outcome, 'verified');
  expectGroups('replayed again', 'Editors', 'Réviseurs 2', 'Authors', 'Readers');
}

const code = await life().then(
  () => 0,
  (error) => console.error(error) ?? 1,
);
server?.kill();
await end(code);
