#!/usr/bin/env node
// Stages a morning's work, and takes a picture of every view of the console: wide and narrow, in both themes.
// They go to target/console-pictures, and the one that the README shows to docs.
import { fileURLToPath } from 'node:url';
import { Scene } from '../../crates/surefoot/console/test/scene.mjs';
import { begin, end } from '../lib/rig.mjs';

begin({});
const inRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const scene = await Scene.open("approve = 'consequential'\nproject = 'field-notes'");
const { page, site } = scene;

async function shoot(name) {
  for (const [look, colorScheme, width] of [
    ['narrow-light', 'light', 375],
    ['narrow-dark', 'dark', 375],
    ['dark', 'dark', 1280],
    ['light', 'light', 1280],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    // A card's buttons wait after it has moved.
    await page.waitForTimeout(1200);
    await page.screenshot({ path: inRoot(`target/console-pictures/${name}-${look}.png`), fullPage: true });
  }
}

async function publish(title) {
  await scene.command('approve', (await scene.run(title)).evidence.run.id);
}

try {
  await shoot('empty');
  scene.program();
  await scene.command('program', 'enable', 'publish');
  await publish('Packing for a winter survey');
  site.isBroken = true;
  await publish('Owls of the north ridge');
  site.isBroken = false;
  await scene.run('The herons are back at Mill Pond');
  await scene.card('herons').waitFor();
  await shoot('needs');
  await page.screenshot({ path: inRoot('docs/console.png') });

  await scene.does('browser_tabs', { action: 'new', url: `${site.url}/login` });
  scene.agent.call('ask_person', { reason: 'Sign in to the blog' });
  scene.program('Publishes one post, for everyone to read.');
  await scene.card('Changed').waitFor();
  await shoot('needs-all');
  await scene.press('Take over');
  await page.getByRole('textbox').waitFor();
  await shoot('live-taken');
  await scene.press('Hand back');
  await page.getByRole('link', { name: 'program publish, ' }).click();
  await shoot('live');

  await scene.show('History');
  await page.locator('summary', { hasText: 'Type into' }).first().click();
  await page.locator('summary', { hasText: 'Uncertain' }).click();
  await shoot('history');
  await page.getByRole('link', { name: 'Runs' }).click();
  await shoot('runs');
  await page.getByRole('link', { name: 'Succeeded' }).click();
  await page.locator('summary').last().click();
  await shoot('run');

  await scene.visit('/new');
  await scene.show('Page tools');
  await page.getByRole('button', { name: 'schedule_post' }).click();
  await page.getByLabel('title').fill('Spring count');
  await page.getByLabel('days').fill('14');
  await scene.press('Call tool');
  await scene.sees('inDays');
  await shoot('tools');

  await scene.visit('/book');
  await scene.show('Live');
  await scene.press('Point');
  await scene.clickInPicture('book');
  await page.getByLabel('Your note').fill('This should be green');
  await shoot('point');
  await scene.press('Point');
  await scene.press('Teach a job');
  await page.getByLabel('Name').fill('book-room');
  await page.getByLabel('Page where it starts').fill(`${site.url}/book`);
  await shoot('teach-start');
  await scene.press('Start recording');
  await scene.sees('Recording book-room');
  await scene.clickInPicture('guest');
  await scene.type('Ada Lovelace', 'correct-horse');
  await scene.clickInPicture('room');
  await page.getByLabel('Your choice').selectOption({ label: 'Barn' });
  await shoot('teach');
  await scene.press('OK');
  await scene.sees('Select');
  await scene.clickInPicture('book');
  await scene.press('I am done');
  await scene.sees('What changes');
  await scene.clickInPicture({ x: 260, y: 215 });
  await shoot('teach-review');
  await scene.press('Save');
  await scene.sees('Its replay did not get through');
  await shoot('teach-saved');

  scene.write('../home/config.toml', "project = 'field-notes'");
  await scene.command('console');
  await scene.command('program', 'enable', 'publish');
  await scene.show('Run a file');
  await shoot('file-empty');
  const titles = 'title\nWrens in the hedge\nNobody\nA heron at dawn\n';
  await scene.choose('File of rows', 'march.csv', `${titles}Nobody\n`);
  await scene.sees('1 mistake');
  await shoot('file-mistakes');
  await scene.choose('File of rows', 'march.csv', titles);
  await scene.sees('3 rows checked');
  await shoot('file-checked');
  await scene.press('Run 3 rows');
  await scene.sees('2 succeeded, 1 failed');
  await shoot('file-done');
  await scene.show('History');
  await page.getByRole('link', { name: 'Files' }).click();
  await shoot('files');
  await page.getByRole('link', { name: 'march.csv' }).click();
  await page.locator('summary').first().click();
  await shoot('batch');
} finally {
  await scene.close();
}
await end(0);
