// Follows the first task and each guide as they are written. SUREFOOT_BIN names the binary (default: the debug build).
// In a `console` block, each `$` line is run, and the lines below it must be among its output, in that order. `…` stands for
// any text. A `diff` block is applied to the files that its `---` lines name. Other blocks are not run.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { CODE_BLOCK, pagesIn, read } from './pages.mjs';
import { Shell } from './shell.mjs';

const PRACTICE_PORT = /\b876\d\b/g;
/** Receipts, refs, runs and tabs are numbered as they come. */
const ID = /\b(?:[art]|(?:f\d+)?e)\d+\b/g;
const SHOWS_FAILURE = /^(failed|refused|No row was run|Found \d+ fault)/m;

for (const page of ['docs/first-task.md', ...pagesIn('docs/guides')]) {
  test(`${page} can be followed`, { skip: process.platform === 'win32' }, async (context) => {
    const port = await freePort();
    const onFreePort = (text) => text.replace(PRACTICE_PORT, port);
    const shell = new Shell(onFreePort);
    context.after(() => shell.close());
    let commands = 0;
    for (const [, language, block] of onFreePort(read(page)).matchAll(CODE_BLOCK)) {
      if (language === 'diff') edit(shell.cwd, block);
      if (language !== 'console') continue;
      for (const example of block.split(/^\$ /m).slice(1)) {
        await follow(shell, example);
        commands += 1;
      }
    }
    assert.ok(commands > 0);
    assert.equal(commands, read(page).match(/^\s*\$ /gm).length, 'a command is outside the console blocks');
  });
}

async function follow(shell, example) {
  const [command, ...shown] = example.trimEnd().split('\n');
  const { code, output } = await shell.run(command);
  const report = `$ ${command}\n${output}\nIt exited with ${code}.`;
  const printed = output.replace(ID, 'ID').split('\n');
  let next = 0;
  for (const line of shown.filter((line) => line !== '…')) {
    const pattern = patternOf(line.replace(ID, 'ID'));
    next = printed.findIndex((text, index) => index >= next && pattern.test(text)) + 1;
    assert.ok(next > 0, `${report}\nThe manual shows: ${line}`);
  }
  assert.equal(code !== 0, SHOWS_FAILURE.test(shown.join('\n')), report);
}

function patternOf(line) {
  const parts = line.split('…').map((part) => part.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&'));
  return new RegExp(`^${parts.join('.*')}\r?$`);
}

function edit(folder, diff) {
  for (const part of diff.split(/^--- /m).slice(1)) {
    const path = join(folder, part.split('\n')[0]);
    for (const [, before, after] of part.matchAll(/^-(.*)\n\+(.*)$/gm)) {
      const lines = readFileSync(path, 'utf8').split(/\r?\n/);
      assert.ok(lines.includes(before), `${path} has no line: ${before}`);
      writeFileSync(path, lines.with(lines.indexOf(before), after).join('\n'));
    }
  }
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return String(port);
}
