#!/usr/bin/env node
// Runs a program as a test, and its export under @playwright/test. Both have to pass on a working application, and to
// fail on each broken one. Needs Linux and a browser; SUREFOOT_BIN names a binary.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { CHROMIUM, SANDBOX_FLAGS } from '../lib/chromium.mjs';
import { installed } from '../lib/packages.mjs';
import { begin, end, Home, serve } from '../lib/rig.mjs';

const PAGE = `<title>Board</title><p>Signed in as Ada</p>
  <label>Title <input id=heading></label> <label>Urgent <input type=checkbox id=urgent></label>
  <label>Team <select id=team><option>Sales<option value=s>Support</select></label> <button id=add>Add</button>
  <p role=status id=said></p><ul id=list></ul><p id=total></p>
  <script>
    const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
    const post = (path, fields) => fetch(path, { method: 'POST', body: new URLSearchParams(fields) });
    async function draw() {
      list.replaceChildren(...(await (await fetch('/api/cards')).json()).map((name) => {
        const row = element('li', { textContent: name + ' ' });
        const onclick = () => confirm('Sure?') && post('/api/remove', { name }).then(draw);
        row.append(element('button', { textContent: 'Remove', onclick }));
        return row;
      }));
      total.textContent = list.children.length + ' cards';
    }
    add.onclick = async () => {
      await post('/api/cards', { name: [heading.value, team.selectedOptions[0].text, urgent.checked].join(' ') });
      said.textContent = 'Added';
      await draw();
    };
    draw();
  </script>`;

const PROGRAM = `surefoot: 1
description: Adds a card, and removes an old one.
origins: [https://board.example.com]
input: { type: object, properties: { title: { type: string, examples: ["It's \`late\`"] } } }
guard: shows('Signed in as Ada')
steps:
  - navigate: https://board.example.com/
    expect: title == 'Board' && count('li') == 3
  - type: { target: textbox "Title", text: "\${{ input.title }}" }
  - fill_form: { fields: [{ target: checkbox "Urgent", value: "true" }] }
  - select_option: { target: field "Team", values: [Support] }
  - click: button "Add"
    commit: true
    expect: statusOf('POST /api/cards') == 201 && text('[role=status]') == 'Added'
    confirm: get('/api/cards').contains(input.title)
  - expect: get('/api/cards').contains(input.title + ' Support true')
  - click: button "Remove" in "Old plan"
    commit: false
  - handle_dialog: { accept: true }
    expect: "!shows('Old plan')"
  - reload
  - wait_for: { text: 3 cards }
  - read: "#total"
    id: total
  - evaluate: () => document.querySelectorAll('li').length
    id: rows
  - expect: shows(item)
    for_each: [Keep, Plan]
success: steps.total.startsWith(string(steps.rows)) && size(errors()) == 0
`;

/** Each changes the page or the site's answers. */
const VARIANTS = {
  working: {},
  'a handler throws after its work': { page: ['await draw();', 'await draw(); track();'] },
  'a field is not sent': { page: ['urgent.checked', 'false'] },
  'the wrong card is removed': { page: ["'/api/remove', { name }", "'/api/remove', { name: 'Keep' }"] },
  'the total is wrong after a reload': { page: ['list.children.length +', '(said.textContent ? 3 : 9) +'] },
  'the site stores nothing': { isForgetful: true },
};

function application({ page = ['', ''], isForgetful }) {
  let cards = ['Keep', 'Old plan', 'Plan'];
  return serve(({ pathname }, fields) => {
    if (pathname === '/api/remove') cards = cards.filter((card) => card !== fields.name);
    else if (fields && !isForgetful) cards.push(fields.name);
    if (pathname === '/') return { html: PAGE.replace(...page) };
    return { status: fields ? 201 : 200, plain: JSON.stringify(cards) };
  });
}

begin({});
const home = new Home();
const playwright = installed('@playwright/test');
mkdirSync(join(home.project, '.surefoot/programs'), { recursive: true });
writeFileSync(join(home.project, '.surefoot/programs/board.yaml'), PROGRAM);
symlinkSync(join(playwright, '../..'), join(home.project, 'node_modules'));
const use = { launchOptions: { executablePath: CHROMIUM, args: SANDBOX_FLAGS } };
writeFileSync(join(home.project, 'playwright.config.mjs'), `export default ${JSON.stringify({ use })}`);
const exported = await home.start('program', 'export', 'board', '--playwright').ended;
writeFileSync(join(home.project, 'board.spec.ts'), exported.stdout);
console.log(exported.stdout, exported.stderr);

const RUNNERS = {
  surefoot: (url) => home.start('test', '--base-url', url).ended,
  async playwright(url) {
    const options = { cwd: home.project, env: { ...process.env, BASE_URL: url }, stdio: ['ignore', 'pipe', 'inherit'] };
    const child = spawn(process.execPath, [join(playwright, 'cli.js'), 'test'], options);
    const [[code], stdout] = await Promise.all([once(child, 'close'), text(child.stdout)]);
    return { code, stdout };
  },
};

let wrong = exported.code;
for (const [name, variant] of Object.entries(VARIANTS)) {
  for (const [runner, run] of Object.entries(RUNNERS)) {
    const { code, stdout } = await run(await application(variant));
    const isRight = code === (name === 'working' ? 0 : 1);
    console.log(`${isRight ? 'ok' : 'WRONG'}: ${name}: ${runner} ${code ? 'failed' : 'passed'}`);
    if (!isRight) console.log(stdout);
    wrong += Number(!isRight);
  }
}
await end(wrong ? 1 : 0);
