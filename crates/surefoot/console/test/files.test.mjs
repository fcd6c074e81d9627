import assert from 'node:assert/strict';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { inScene, until } from './scene.mjs';

test(
  'a file is checked, tried, run, stopped and finished, and each row is sent once',
  inScene('', async (scene) => {
    const { page, site } = scene;
    const titles = () => site.sent('/posts').map((post) => post.title);
    await scene.show('Run a file');
    await scene.sees('No program is enabled');
    scene.program();
    await scene.command('program', 'enable', 'publish');
    await page.reload();

    scene.write('huge.csv', '');
    const huge = join(scene.home.project, 'huge.csv');
    truncateSync(huge, 256 * 2 ** 20 + 1);
    await page.getByLabel('File of rows').setInputFiles(huge);
    await page.getByRole('alert').getByText('it is over 256 MiB. Split it.').waitFor();
    await scene.drop('posts.csv', 'heading\nOwls\n');
    await page.getByRole('alert').getByText('title').waitFor();
    await scene.choose('File of rows', '-posts ä.csv', 'title\nOwls\nNobody\nHerons\nOwls\n');
    await page.getByRole('alert').getByText('Row 5').waitFor();
    await scene.audit();
    await page.getByLabel('Identical rows').selectOption('skip');
    await page.getByRole('row', { name: '4 Herons' }).waitFor();
    await scene.press('Dry run');
    await scene.sees('3 rows: 3 ready');
    assert.deepEqual(site.posts, []);

    let answer;
    site.answers = new Promise((resolve) => {
      answer = resolve;
    });
    await page.getByRole('button', { name: 'Run 3 rows' }).dblclick();
    await page.getByRole('progressbar').waitFor();
    await until('the first row', () => site.posts.length);
    await Promise.all([page.waitForResponse(/stop$/), scene.press('Stop after this row')]);
    answer();
    await scene.sees('3 rows: 1 succeeded, 2 not run');
    await scene.press('Run what is left');
    await scene.sees('3 rows: 2 succeeded (1 of them earlier), 1 failed');
    await page.locator('summary', { hasText: /Row 3.*Failed.*Nobody.*not on our list/ }).waitFor();
    await scene.audit();
    assert.deepEqual(titles(), ['Owls', 'Herons']);
    assert.match(
      await scene.download('Download results'),
      /^2,succeeded,.*Owls.*\n3,failed,.*our list.*\n4,succeeded,/ms,
    );

    await scene.show('History');
    await page.getByRole('link', { name: 'Runs' }).click();
    site.isBroken = true;
    scene.write('more.csv', 'title\nWrens\n');
    await scene.command('run', 'publish', '--each', 'more.csv');
    await page.getByRole('link', { name: /Uncertain.*Program publish · Wrens/ }).waitFor();
    assert.deepEqual(titles(), ['Owls', 'Herons', 'Wrens']);
    await scene.show('Needs you');
    await scene.press('It is there', scene.card('Wrens'));
    await scene.show('History');
    await page.getByRole('link', { name: 'Files' }).click();
    await page.getByRole('link', { name: 'more.csv · 1 row: 1 succeeded' }).waitFor();
    await page.getByRole('link', { name: '1 failed' }).click();
    await page.getByLabel('Search the rows').fill('herons');
    await until('one row', async () => (await page.locator('summary').count()) === 1);
    await page.locator('summary', { hasText: 'Row 4' }).click();
    await page.getByRole('link', { name: /See what r\d+ did/ }).click();
    await scene.sees('Click button "Publish"');
    await page.goBack();
    assert.equal(await page.getByLabel('Search the rows').inputValue(), 'herons');
  }),
);
