import assert from 'node:assert/strict';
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
    await page.getByLabel('Search').fill('% "SURE" type');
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
    const file = await scene.download('Export as HTML');
    assert.match(file, /Post &lt;script&gt;[\s\S]*100% "sure"[\s\S]*\/posts/);
    assert.doesNotMatch(file, /<script|correct-horse|tok-12345| src=| href=/);
    assert.ok(!file.includes(scene.home.project));
    const reader = await scene.openExport(file);
    await reader.screenshot();
    await reader.close();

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
  'a page tool is called once, with what was typed, and its outcome stays',
  inScene('', async (scene) => {
    const { page, site } = scene;
    await scene.visit('/pay');
    await scene.show('Page tools');
    const outcome = page.getByRole('region', { name: 'Last call' });
    await page.getByLabel('invoice').fill('9007199254740993');
    await scene.does('browser_tabs', { action: 'new', url: `${site.url}/new` });
    await page.getByRole('option', { name: 'New post' }).waitFor({ state: 'attached' });
    await page.getByLabel('Send null').check();
    await scene.press('Call tool');
    await scene.sees('would get 9007199254740993 as 9007199254740992');

    await page.getByLabel('invoice').fill('0');
    await scene.press('Call tool');
    await outcome.getByText('No such invoice.').first().waitFor();
    assert.doesNotMatch(await outcome.innerText(), /Somewhere|ref=/);

    await page.getByLabel('invoice').fill('9007199254740991');
    await scene.repeatOrders('callTool');
    await page.getByRole('button', { name: 'Call tool' }).dblclick({ delay: 200 });
    await outcome.getByText('9007199254740991').waitFor();

    await page.getByLabel('Send null').uncheck();
    const payLast = async (memo) => {
      await page.getByLabel('memo').fill(memo);
      await scene.press('Call tool');
      await scene.sees('The page now has no tools');
      await outcome.getByText('/payments').waitFor();
    };
    await payLast('move on');
    await scene.show('History');
    await scene.visit('/pay');
    await scene.show('Page tools');
    await page.getByLabel('invoice').fill('7');
    await payLast('last');
    assert.deepEqual(site.sent('/payments'), [
      { invoice: '9007199254740991', memo: 'null' },
      { invoice: '9007199254740991', memo: '"move on"' },
      { invoice: '7', memo: '"last"' },
    ]);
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
    const file = await scene.download('Export as HTML');
    assert.match(file, /Publish[\s\S]*0:\d\d in video-t\d/);
    assert.ok(!file.includes(scene.home.project));

    const reader = await scene.openExport(file);
    await until('the video', async () => (await reader.locator('video').evaluate((video) => video.videoWidth)) === 640);
  }),
);
