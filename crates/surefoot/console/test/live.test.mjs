import assert from 'node:assert/strict';
import { test } from 'node:test';
import { kill } from '../../../../scripts/lib/rig.mjs';
import { inScene, onlyInChromium, until } from './scene.mjs';
import { lineAt } from './site.mjs';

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
    const first = (await scene.visit('/red')).tab;
    await page.getByRole('img', { name: `What ${first} shows` }).waitFor();
    await scene.show('History');
    // The console hears of the second tab only after Live has opened.
    const liveIsOpen = page.getByRole('heading', { name: 'Live', level: 1 }).waitFor();
    await page.route('**/api', (held) => liveIsOpen.then(() => held.continue()));
    const second = (await scene.does('browser_tabs', { action: 'new', url: `${scene.site.url}/new` })).tab;
    await until('no tab to be watched', async () => (await watched()) === '');

    await scene.show('Live');
    await page.unrouteAll({ behavior: 'wait' });
    await page.getByRole('img', { name: `What ${second} shows` }).waitFor();
    await page
      .getByRole('link', { name: '<img src=x onerror=alert(1)>' })
      .filter({ hasText: 'surefoot-scripts' })
      .click();
    const picture = page.getByRole('img', { name: `What ${first} shows` });
    assert.equal(await picture.evaluate(isRed), false);
    await scene.does('browser_click', { target: 'button "Paint"', tab: first });
    await until('the paint', () => picture.evaluate(isRed));
    await scene.does('browser_tabs', { action: 'new', url: `${scene.site.url}/login` });
    await page.getByRole('link', { name: 'Sign in' }).waitFor();
    await until('one tab to be watched', async () => (await watched()) === first);
    await scene.audit();
    await scene.show('History');
    await until('no tab to be watched', async () => (await watched()) === '');
    await scene.does('browser_click', { target: 'button "Paint"', tab: first });
    await page.reload();
    await scene.show('Live');
    await picture.waitFor();
    await scene.show('History');

    kill((await scene.home.processes()).host);
    await scene.sees('The host has stopped.');
    await scene.visit('/new');
    await scene.sees('The host has restarted.');
    await scene.sees('Click button "Paint"');

    const another = await page.context().newPage();
    await another.goto(page.url());
    await another.getByText('Click button "Paint"').first().waitFor();
    const stranger = await page.context().browser().newPage({ colorScheme: null });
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
  onlyInChromium,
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
    await until('the button', () => page.getByRole('button', { name: 'Hand back' }).isEnabled());
    await page.keyboard.press('Enter');
    let back = await waiting;
    await until('the hand-back', async () => {
      if (back.code === 'awaiting_person') back = await askPerson();
      return back.code !== 'awaiting_person';
    });
    assert.match(back.text, /handed t\d+ back[\s\S]*Welcome back/);
    assert.doesNotMatch((await scene.does('browser_network_requests', {})).text, /session/);

    await scene.draft('Still asked');
    const asked = scene.click('Save draft');
    await scene.show('Needs you');
    await scene.press('Deny', scene.card('Still asked'));
    assert.equal((await asked).code, 'denied');
    const stored = scene.stored();
    assert.match(stored, /a person took t\d+ over/);
    assert.doesNotMatch(stored, /Editor_|horse/);
  }),
);

test(
  'in a tab that is taken over, history, pickers, files and prompts work',
  inScene('', async (scene) => {
    const { page, site } = scene;
    await scene.visit('/book');
    await scene.show('Live');
    await scene.press('Take over');
    const address = (path) => page.locator('.address', { hasText: new RegExp(`${path}$`) }).waitFor();
    await scene.clickInPicture('about');
    await address('/red');
    await scene.press('Back');
    await address('/book');
    await scene.press('Forward');
    await address('/red');
    await scene.press('Back');
    await address('/book');
    const reloaded = site.visits.length + 1;
    await scene.press('Reload');
    await until('the reload', () => site.visits.slice(reloaded - 1).includes('/book'));

    const answered = () => page.locator('.asking').waitFor({ state: 'detached' });
    await scene.clickInPicture('room');
    await page.getByLabel('Your choice').selectOption({ label: 'Cabin' });
    await scene.audit();
    await scene.press('OK');
    await answered();
    await scene.clickInPicture('day');
    await page.getByLabel('Your choice').fill('2027-03-09');
    await scene.press('OK');
    await answered();
    await scene.clickInPicture('file');
    await scene.choose('Your file', 'voucher.txt', 'Ten off');
    await scene.press('Give it to the page');
    await answered();
    await scene.clickInPicture('wish');
    await page.getByLabel('Your answer').and(page.locator(':focus')).waitFor();
    assert.equal(await page.getByLabel('Your answer').inputValue(), 'None');
    await page.keyboard.type('A view\n');
    await answered();

    await page.setViewportSize({ width: 375, height: 800 });
    await scene.press('Zoom');
    const picture = page.getByRole('img', { name: /shows now/ });
    assert.ok(await picture.evaluate((image) => image.width === image.naturalWidth));
    assert.ok(await page.locator('.address').evaluate((line) => line.scrollWidth <= line.clientWidth));
    // In Firefox, Playwright would scroll to the picture's middle and not to the point.
    await picture.evaluate((image) => image.scrollIntoView({ block: 'end', inline: 'start' }));
    const corner = await picture.boundingBox();
    await page.mouse.click(corner.x + lineAt('book').x, corner.y + lineAt('book').y);
    await address('/bookings');
    await scene.press('Reload');
    await scene.sees('would send the form');
    assert.deepEqual(site.sent('/bookings'), [
      { voucher: 'Ten off', wish: 'A view', guest: '', password: '', room: 'Cabin', day: '2027-03-09' },
    ]);

    await scene.show('Needs you');
    await page.locator('.toast').waitFor({ state: 'detached', timeout: 3000 });
    await scene.press('Show the tab', scene.card('Taken over'));
    await page.getByRole('button', { name: 'Hand back' }).dblclick({ delay: 150 });
    await page.getByRole('button', { name: 'Take over', disabled: false }).waitFor();
    await scene.does('browser_snapshot', {});
  }),
);

test(
  'the agent gets what a person points at, with their note',
  inScene('', async (scene) => {
    const { page, agent } = scene;
    await scene.visit('/book');
    const asked = agent.call('ask_person', { reason: 'Which one?', point: true });
    await scene.press('Point', scene.card('Which one?'));
    await scene.clickInPicture('book');
    await scene.sees('You point at button "Book"');
    assert.equal(await page.getByLabel('Your note').inputValue(), '');
    await page.getByLabel('Your note').fill('Make it green');
    await scene.audit();
    await scene.press('Send to the agent');
    const { text, evidence, images } = await asked;
    assert.match(text, /pointed at button "Book" \[ref=\w+\].*\n- Their note: "Make it green"\n[\s\S]*background/);
    assert.equal(images, 1);
    assert.deepEqual(scene.site.posts, []);
    await scene.does('browser_click', { target: evidence.pointed[0].target });
    assert.equal(scene.site.sent('/bookings').length, 1);

    await scene.visit('/forged');
    await scene.press('Point');
    await page.getByLabel('Point in the picture').press('ArrowDown');
    await page.keyboard.press('Enter');
    await scene.press('Send to the agent');
    await scene.sees('with its next reply');
    const told = await scene.does('browser_wait_for', { text: 'Pay' });
    assert.match(told.text, /Pay Eve[\s\S]*^- They wrote no note/m);
    assert.doesNotMatch(told.text, /^- Their note/m);
    assert.doesNotMatch((await scene.does('browser_wait_for', { text: 'Pay' })).text, /pointed/);
  }),
);
