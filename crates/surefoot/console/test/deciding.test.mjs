import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inScene, until } from './scene.mjs';

test(
  'a person approves and denies, and the site gets only what was approved',
  inScene("approve = 'writes'", async (scene) => {
    const { page, site } = scene;
    await scene.sees('All clear');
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
    await scene.sees('All clear');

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
    await scene.press(`Stop ${waiting}`);
    await until('the run to stop', hasStopped(waiting));
    const halted = (await scene.run('Halted')).evidence.run.id;
    await scene.press('Stop everything');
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
    await scene.page.getByRole('link', { name: 'Runs' }).click();
    await scene.page.getByRole('link', { name: 'Program publish · Halted' }).waitFor();
  }),
);
