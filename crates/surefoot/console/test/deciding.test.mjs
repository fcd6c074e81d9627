import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inScene, until } from './scene.mjs';

test(
  'a person approves and denies, and the site gets only what was approved',
  inScene("approve = 'writes'", async (scene) => {
    const { page, site } = scene;
    await scene.sees('surefoot setup claude-code');
    await scene.audit();

    await scene.draft('<b>First</b>');
    const approved = scene.click('Publish');
    const card = scene.card('<b>First</b>');
    await card.getByText('Profile default').waitFor();
    await card.getByRole('img', { name: 'The page when it asked' }).waitFor();
    assert.equal(await page.title(), '(1) surefoot');
    assert.deepEqual(site.posts, []);
    await until('the button', () => card.getByRole('button', { name: 'Approve' }).isEnabled());
    await card.getByRole('button', { name: 'Deny' }).focus();
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    assert.equal((await approved).outcome, 'delivered');

    await scene.draft('Second');
    const denied = scene.click('Publish');
    await scene.press('Deny', scene.card('Second'));
    assert.equal((await denied).code, 'denied');

    for (const [choice, outcome] of [
      ['Deny', 'failed'],
      ['Approve', 'delivered'],
    ]) {
      const held = scene.click('Save draft');
      await scene.card('Request held').getByText('Second').waitFor();
      assert.deepEqual(site.sent('/drafts'), []);
      await scene.press(choice, scene.card('POST /drafts'));
      assert.equal((await held).outcome, outcome);
      await scene.sees('All clear');
    }

    const outdated = scene.click('Publish');
    await scene.card('Second').waitFor();
    await scene.does('browser_type', { target: 'textbox "Title"', text: 'Swapped' });
    await scene.card('Second').waitFor({ state: 'detached' });
    await scene.press('Deny', scene.card('Swapped'));
    assert.equal((await outdated).code, 'denied');
    assert.deepEqual(
      site.posts.map(({ path, fields }) => `${path} ${fields.title}`),
      ['/posts <b>First</b>', '/drafts Second'],
    );
  }),
);

test(
  'a person enables a program, settles what is uncertain, and stops work',
  inScene("approve = 'consequential'", async (scene) => {
    const { site } = scene;
    scene.program();
    assert.equal((await scene.run('Early')).code, 'not_enabled');
    await scene.press('Enable', scene.card('Not enabled'));
    await scene.sees('Enabled publish.');
    scene.program('Publishes at once.');
    await scene.card('Changed').locator('.added', { hasText: 'Publishes at once.' }).waitFor();
    await scene.press('Enable', scene.card('Changed'));
    await scene.sees('Nothing is waiting.');

    site.isBroken = true;
    assert.equal((await scene.run('Lost')).evidence.run.status, 'waiting');
    await scene.card('Guard holds').getByText('editor@field-notes.example').waitFor();
    await scene.press('Approve', scene.card('Lost'));
    await scene.card('Did program publish take effect?').waitFor();
    await scene.draft('By hand');
    assert.equal((await scene.click('Publish')).outcome, 'uncertain');
    site.isBroken = false;
    const waiting = (await scene.run('Stopped')).evidence.run.id;
    scene.program('Publishes later.');
    await scene.card('Changed').waitFor();
    await scene.audit();
    scene.program('Publishes: [');
    await scene.card('Program publish cannot run').getByText('publish.yaml:').waitFor();
    scene.program('Publishes at once.');

    await scene.press('It is there', scene.card('Did program publish take effect?'));
    await scene.sees('as done.');
    assert.equal((await scene.run('Lost')).evidence.run.status, 'succeeded');
    await scene.draft('By hand');
    assert.equal((await scene.click('Publish')).code, 'unsettled');
    await scene.press('It is not there', scene.card('502'));
    await scene.sees('as not done.');
    assert.equal((await scene.click('Publish')).outcome, 'delivered');

    const hasStopped = (id) => async () =>
      (await scene.does('run', { action: 'status', id })).evidence.run.status === 'stopped';
    await scene.show('Live');
    const placeOf = (name) => scene.page.getByRole('button', { name }).boundingBox();
    const [takeOver, stop] = [await placeOf('Take over'), await placeOf(`Stop ${waiting}`)];
    assert.ok(stop.y > takeOver.y + takeOver.height, 'Stop is where Take over was');
    await scene.press(`Stop ${waiting}`);
    await until('the run to stop', hasStopped(waiting));
    const halted = (await scene.run('Halted')).evidence.run.id;
    await scene.page.getByRole('button', { name: 'Stop everything' }).dblclick({ delay: 80 });
    await until('everything to stop', hasStopped(halted));
    assert.equal((await scene.agent.call('browser_navigate', { url: site.url })).code, 'halted');
    assert.equal((await scene.run('Refused')).code, 'halted');
    await scene.press('Let work go on');
    await until('work to go on', async () => (await scene.agent.call('browser_navigate', { url: site.url })).isDone);
    assert.deepEqual(
      site.sent('/posts').map((post) => post.title),
      ['Lost', 'By hand', 'By hand'],
    );
    await scene.show('History');
    await scene.sees('A person stopped everything');
    await scene.sees('A person let work go on');
    await scene.page.getByRole('link', { name: 'Runs' }).click();
    await scene.page.getByRole('link', { name: 'Program publish · Halted' }).waitFor();
  }),
);

test(
  'what a person approves or settles shows its values, then and in the history',
  inScene("approve = 'writes'\ntimeout-navigation = 2000", async (scene) => {
    const { page, site } = scene;
    await scene.visit('/book');
    await scene.does('task', { action: 'begin', goal: 'Book a room' });
    await scene.does('browser_type', { target: 'textbox "Guest"', text: 'Ada' });
    await scene.show('Live');
    await scene.press('Take over');
    await scene.clickInPicture({ x: 700, y: 150 });
    await page.keyboard.type(' Lovelace');
    await scene.press('Hand back');
    await page.getByRole('button', { name: 'Take over' }).waitFor();

    await scene.show('Needs you');
    const approveLate = async () => {
      const cancel = new AbortController();
      const call = scene.agent.call('browser_click', { target: 'button "Book"' }, cancel.signal);
      await until('the question', async () => (await scene.overview()).questions.length);
      cancel.abort();
      await call;
      await scene.press('Approve', scene.card('Ada Lovelace'));
      await scene.card('Approved, not sent').getByText('Ada Lovelace').waitFor();
    };
    await approveLate();
    await scene.press('Take the approval back');
    await scene.sees('All clear');
    await approveLate();
    await page.getByRole('heading', { name: 'Needs you' }).and(page.locator(':focus')).waitFor();
    assert.deepEqual(site.posts, []);
    assert.equal((await scene.click('Book')).outcome, 'delivered');
    assert.equal(site.sent('/bookings')[0].guest, 'Ada Lovelace');
    await scene.does('task', { action: 'finish' });

    await scene.show('History');
    await page.getByLabel('Search').fill('lovelace');
    await until('two approvals and the click', async () => (await page.locator('summary').count()) === 3);
    await page.locator('summary').first().click();
    await page
      .getByRole('link', { name: /^r\d+$/ })
      .first()
      .click();
    assert.match(
      await scene.download('Export as HTML'),
      /Shown to the person.*Ada Lovelace.*In its form.*Ada Lovelace/s,
    );
    await page.goBack();
    assert.equal(await page.getByLabel('Search').inputValue(), 'lovelace');

    await scene.show('Needs you');
    site.answers = new Promise(() => {});
    for (const title of ['Herons', 'Owls']) {
      await scene.does('browser_tabs', { action: 'new' });
      await scene.draft(title);
      const saving = scene.click('Save draft');
      await scene.press('Approve', scene.card('Request held'));
      assert.equal((await saving).outcome, 'uncertain');
    }
    await scene.card('Owls').getByRole('link', { name: 'See what led to' }).click();
    await page.locator('details[open]').getByText('Owls').waitFor();
    await page.goBack();
    await scene.press('It is there', scene.card('Owls'));
    await scene.sees('as done.');
    await scene.does('browser_tabs', { action: 'close' });
    await scene.press('It is not there', scene.card('Herons'));
    await scene.sees('All clear');
  }),
);
