import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { inScene, until } from './scene.mjs';

test(
  'history is searched, filtered and exported, and page tools are tried',
  inScene('', async (scene) => {
    const { page, site } = scene;
    await scene.show('History');
    await scene.sees('No receipts yet');
    await scene.does('task', { action: 'begin', goal: 'Post <script>alert(1)</script>' });
    await scene.visit('/login?access_token=tok-12345');
    await scene.does('browser_type', { target: 'textbox "Password"', text: 'correct-horse' });
    await scene.draft('100% "sure"');
    await scene.click('Publish');
    await scene.does('task', { action: 'finish' });
    const hover = { name: 'browser_hover', arguments: { target: 'heading "Published"' } };
    await scene.does('batch', { calls: Array(48).fill(hover) });

    const rows = page.locator('summary');
    const counts = (count) => until(`${count} rows`, async () => (await rows.count()) === count);
    await counts(50);
    await until('the last receipt', async () => /a54/.test(await rows.first().innerText()));
    await scene.press('Show older');
    await counts(54);
    await page.getByLabel('With writes').check();
    await counts(1);
    await rows.click();
    await page
      .getByRole('listitem')
      .filter({ hasText: /^POST .*\/posts200$/ })
      .waitFor();
    await page.getByLabel('With writes').uncheck();
    await page.getByLabel('Search').fill('% "SURE" title');
    await until('the typing', async () =>
      /^[^|]*Type into textbox "Title"[^|]*$/.test((await rows.allInnerTexts()).join('|')),
    );
    await rows.click();
    assert.equal(await page.getByRole('definition').getByText('100% "sure"').count(), 2);
    await scene.audit();
    await page.getByLabel('Outcome').selectOption('failed');
    await scene.sees('Nothing matches');

    await page.getByRole('link', { name: 'Runs' }).click();
    await page.getByRole('link', { name: 'Post <script>' }).click();
    await counts(6);
    await scene.audit();
    const [download] = await Promise.all([page.waitForEvent('download'), scene.press('Export as HTML')]);
    const file = readFileSync(await download.path(), 'utf8');
    assert.match(file, /Post &lt;script&gt;[\s\S]*100% "sure"[\s\S]*\/posts/);
    assert.doesNotMatch(file, /<script|correct-horse|tok-12345| src=| href=/);
    assert.ok(!file.includes(scene.home.project));

    await scene.visit('/new');
    await scene.show('Page tools');
    await page.getByRole('region', { name: 'Lint' }).getByText('search_posts').first().waitFor();
    await page.getByRole('button', { name: 'schedule_post' }).click();
    await page.getByLabel('title').fill('Later');
    await page.getByLabel('days').fill('0');
    await scene.press('Call tool');
    await scene.sees('does not fit');
    await page.getByLabel('days').fill('3');
    await page.getByLabel('section').selectOption('Guides');
    await page.getByLabel('tags').fill('["a", "b"]');
    await scene.press('Call tool');
    await scene.sees('"inDays": 3');
    assert.deepEqual(site.sent('/schedule'), [{ title: 'Later', days: '3', section: 'Guides', tags: 'a,b' }]);
    assert.match((await scene.does('browser_snapshot', {})).text, /a person did this.*schedule_post/);
    await scene.audit();
  }),
);

test(
  "a run's export has its video, and each step's time in it",
  inScene('save-video = "640x360"', async (scene) => {
    const { page } = scene;
    scene.program();
    await scene.command('program', 'enable', 'publish');
    assert.match((await scene.run('Launch')).text, /\[Video, .*\.mp4\)/);
    await scene.show('History');
    await page.getByRole('link', { name: 'Runs' }).click();
    await page.getByRole('link', { name: 'publish' }).click();
    const [download] = await Promise.all([page.waitForEvent('download'), scene.press('Export as HTML')]);
    const file = readFileSync(await download.path(), 'utf8');
    assert.match(file, /Publish[\s\S]*0:\d\d in video-t\d/);
    assert.ok(!file.includes(scene.home.project));

    const reader = await page.context().newPage();
    await reader.setContent(file);
    await until('the video', async () => (await reader.locator('video').evaluate((video) => video.videoWidth)) === 640);
  }),
);
