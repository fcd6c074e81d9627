#!/usr/bin/env node
// A person with only the console teaches Roundcube to send a mail, runs a file of ten rows, and finds why one failed.
// The mail server must then have each good row once. It needs what real-apps.mjs does for Roundcube.
import assert from 'node:assert/strict';
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Scene, until } from '../../crates/surefoot/console/test/scene.mjs';
import { begin, end } from '../lib/rig.mjs';
import * as roundcube from './real-apps/roundcube.mjs';
import { stopAll } from './real-apps/servers.mjs';

const PASSWORD = 'a-throw-away-phrase-7';
const BAD = 6;

async function teach(scene, site) {
  const { page } = scene;
  await scene.show('Live');
  await scene.press('Teach a job');
  await page.getByLabel('Name').fill('send-mail');
  await page.getByLabel('Page where it starts').fill(site.url);
  await scene.press('Start recording');
  // The places are those of Roundcube 1.6 in a tab of 1280 by 720.
  await scene.clickInPicture({ x: 660, y: 265 });
  await scene.type('clerk', `${PASSWORD}\n`);
  await scene.recorded('Press Enter');
  await scene.clickInPicture({ x: 42, y: 90 });
  await scene.recorded('"Compose"');
  await scene.clickInPicture({ x: 500, y: 129 });
  await page.keyboard.type('al@example.test');
  await scene.clickInPicture({ x: 500, y: 169 });
  await page.keyboard.type('Payment overdue');
  await scene.clickInPicture({ x: 500, y: 400 });
  await page.keyboard.type('Please pay invoice 7.');
  await scene.clickInPicture({ x: 130, y: 694 });
  await scene.recorded('"Send"');
  assert.deepEqual(site.stored(), ['al@example.test|Payment overdue']);

  await scene.press('I am done');
  await page.getByLabel('al@example.test').fill('to');
  await page.getByLabel('Please pay invoice 7.').fill('message');
  await scene.press('Message sent successfully.');
  await page.getByLabel('SEND_MAIL_PASSWORD').fill(PASSWORD);
  await scene.press('Save');
  await page.getByRole('link', { name: 'Read it and enable it' }).click();
  console.log(scene.programText('send-mail'));
  await scene.press('Enable');
  await scene.sees('Enabled send-mail.');
}

async function runFile(scene, site) {
  const rows = Array.from({ length: 10 }, (_, index) => roundcube.row(`Guest ${index}`, Number(index === BAD)));
  const lines = rows.map(({ to, subject, message }) => `${to},${subject},"${message}"`);
  await scene.show('Run a file');
  await scene.choose('File of rows', 'reminders.csv', ['to,subject,message', ...lines].join('\n'));
  await scene.press('Run 10 rows');
  for (let ended = 1; ended <= 10; ended++) {
    await until(`row ${ended}`, async () => (await scene.page.locator('summary.entry').count()) >= ended);
  }
  await scene.sees('10 rows: 9 succeeded, 1 failed');
  const failed = await scene.page.locator('summary', { hasText: 'Failed' }).innerText();
  console.log(failed);
  assert.match(failed, /^Row 8.*guest\.6-at-example\.test.*at least one recipient/s);
  assert.deepEqual(site.stored().slice(1), rows.toSpliced(BAD, 1).map(roundcube.recordOf));
}

begin({});
const folder = mkdtempSync(join(tmpdir(), 'roundcube-'));
// Dovecot reads mail as another user.
chmodSync(folder, 0o755);
const scene = await Scene.open("secret-store = 'file'");
try {
  const site = await roundcube.serve(folder, PASSWORD);
  await teach(scene, site);
  await runFile(scene, site);
} finally {
  await scene.close();
  await stopAll();
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
await end(0);
