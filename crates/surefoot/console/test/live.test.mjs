import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { kill } from '../../../../scripts/lib/rig.mjs';
import { inScene, until } from './scene.mjs';

function isRed(image) {
  const context = new OffscreenCanvas(1, 1).getContext('2d');
  context.drawImage(image, 5, image.naturalHeight - 5, 1, 1, 0, 0, 1, 1);
  const [red, green] = context.getImageData(0, 0, 1, 1).data;
  return red > 200 && green < 50;
}

test(
  'the picture follows the tab, is made only while it is watched, and comes back with the host',
  inScene('', async (scene) => {
    const { page } = scene;
    const watched = async () =>
      (await scene.overview()).tabs
        .filter((tab) => tab.isWatched)
        .map((tab) => tab.name)
        .join();
    await scene.show('Live');
    await scene.sees('No tab is open');
    await scene.show('History');
    const first = (await scene.visit('/red')).tab;
    const second = (await scene.does('browser_tabs', { action: 'new', url: `${scene.site.url}/new` })).tab;
    assert.equal(await watched(), '');

    await scene.show('Live');
    await page.getByRole('img', { name: `What ${second} shows` }).waitFor();
    await page
      .getByRole('link', { name: '<img src=x onerror=alert(1)>' })
      .filter({ hasText: 'surefoot-scripts' })
      .click();
    const picture = page.getByRole('img', { name: `What ${first} shows` });
    assert.equal(await picture.evaluate(isRed), false);
    await scene.does('browser_click', { target: 'button "Paint"', tab: first });
    await until('the paint', () => picture.evaluate(isRed));
    await until('one tab to be watched', async () => (await watched()) === first);
    await scene.audit();
    await scene.show('History');
    await until('no tab to be watched', async () => (await watched()) === '');

    kill((await scene.home.processes()).host);
    await scene.sees('The host has stopped.');
    await scene.visit('/new');
    await scene.sees('The host has restarted.');
    await scene.sees('Click button "Paint"');

    const stranger = await page.context().newPage();
    await stranger.goto(page.url());
    await stranger.getByText('This page is locked').waitFor();
  }),
);

test(
  'the picture follows a tab whose video is being made',
  inScene('', async (scene) => {
    const { tab } = await scene.visit('/red');
    await scene.show('Live');
    const picture = scene.page.getByRole('img', { name: `What ${tab} shows` });
    assert.equal(await picture.evaluate(isRed), false);
    await scene.does('browser_start_video', {});
    await scene.does('browser_click', { target: 'button "Paint"' });
    await until('the paint', () => picture.evaluate(isRed));
    assert.match((await scene.does('browser_stop_video', {})).text, /\.mp4/);
  }),
);

test(
  'a person takes a tab over to sign in, and nothing that they type is kept',
  inScene("approve = 'writes'", async (scene) => {
    const { page, agent, site } = scene;
    await scene.visit('/login');
    const askPerson = () => agent.call('ask_person', { reason: 'Sign in to the blog' });
    const declined = askPerson();
    await scene.press('Decline', scene.card('Sign in to the blog'));
    assert.equal((await declined).code, 'denied');
    await scene.sees('All clear');

    const waiting = askPerson();
    await scene.press('Take over', scene.card('Sign in to the blog'));
    const surface = page.getByRole('textbox', { name: 'Your mouse and keyboard' });
    await until('the focus', () => surface.evaluate((field) => field === document.activeElement));
    const refused = await scene.click('Sign in');
    assert.equal(refused.code, 'taken_over');
    assert.match(refused.text, /A person has taken t\d+ over/);
    assert.equal((await agent.call('browser_snapshot', {})).code, 'taken_over');

    await page.keyboard.press('Tab');
    await page.keyboard.type('Editor_x');
    await page.keyboard.press('Backspace');
    const protocol = await page.context().newCDPSession(page);
    await protocol.send('Input.imeSetComposition', { text: 'にほ', selectionStart: 2, selectionEnd: 2 });
    await protocol.send('Input.insertText', { text: '日本' });
    await page.keyboard.press('Tab');
    await page.evaluate(() => navigator.clipboard.writeText('pasted-horse-staple'));
    await page.keyboard.press('ControlOrMeta+v');
    const { width, height } = await surface.boundingBox();
    await surface.click({ position: { x: width * 0.5, y: height * 0.75 } });
    await scene.sees('The page asks: Stay signed in?');
    await scene.press('OK');
    await until('the sign-in', () => site.posts.length);
    assert.deepEqual(site.sent('/session'), [{ name: 'Editor_日本', password: 'pasted-horse-staple' }]);

    await surface.focus();
    await page.keyboard.press('Escape');
    await page.keyboard.press('Escape');
    await page.getByRole('button', { name: 'Hand back' }).and(page.locator(':focus')).waitFor();
    await scene.sees('/session');
    await page.keyboard.press('Enter');
    let back = await waiting;
    while (back.code === 'awaiting_person') back = await askPerson();
    assert.match(back.text, /handed t\d+ back[\s\S]*Welcome back/);
    assert.doesNotMatch((await scene.does('browser_network_requests', {})).text, /session/);

    await scene.draft('Still asked');
    const asked = scene.click('Save draft');
    await scene.show('Needs you');
    await scene.press('Deny', scene.card('Still asked'));
    assert.equal((await asked).code, 'denied');
    const home = join(scene.home.project, '../home');
    const kept = readdirSync(home).filter((name) => /^(journal|host\.log)/.test(name));
    const stored = kept.map((name) => readFileSync(join(home, name), 'utf8')).join();
    assert.match(stored, /a person took t\d+ over/);
    assert.doesNotMatch(stored, /Editor_|horse/);
  }),
);
