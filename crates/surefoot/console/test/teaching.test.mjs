import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { inScene, until } from './scene.mjs';

test(
  'a person teaches a job in the picture, and the draft does it for other rows',
  inScene("secret-store = 'file'", async (scene) => {
    const { page, site } = scene;
    await scene.show('Live');
    await scene.press('Teach a job');
    await page.getByLabel('Name').fill('Book room');
    await page.getByLabel('Page where it starts').fill(`${site.url}/book`);
    await scene.press('Start recording');
    await scene.sees('is recorded, except for passwords');

    await scene.clickInPicture('guest');
    await page.keyboard.type('Ada Lovelacx');
    await page.keyboard.press('Backspace');
    await scene.type('e', 'correct-horse');
    await scene.clickInPicture('room');
    await page.getByLabel('Your choice').selectOption({ label: 'Barn' });
    await scene.press('OK');
    await scene.recorded('combobox "Room"');
    await scene.clickInPicture('day');
    await page.getByLabel('Your choice').fill('2027-03-09');
    await scene.press('OK');
    await page.locator('.asking').waitFor({ state: 'detached' });
    await scene.clickInPicture('breakfast');
    await scene.recorded('checkbox "Breakfast"');
    await scene.clickInPicture('book', { clickCount: 2 });
    await scene.recorded('Click button "Book"');
    await scene.audit();
    const booking = { voucher: '', wish: '', password: 'correct-horse', day: '2027-03-09', breakfast: 'on' };
    assert.deepEqual(site.sent('/bookings'), [{ ...booking, guest: 'Ada Lovelace', room: 'Barn' }]);
    assert.equal((await scene.agent.call('browser_snapshot', { tab: 't1' })).code, 'taken_over');

    await scene.press('I am done');
    await page.getByLabel('Ada Lovelace').fill('room');
    await page.locator('.field', { hasText: '2027-03-09' }).getByLabel('Always this value').check();
    await page.locator('.field', { hasText: 'Barn' }).getByLabel('May be empty').check();
    await scene.clickInPicture({ x: 260, y: 215 });
    await until('the words', async () => (await page.getByLabel('The page shows').inputValue()) === 'is confirmed');
    await page.getByLabel('BOOK_ROOM_PASSWORD').fill('correct-horse');
    await scene.audit();
    await scene.press('Save');
    await scene.sees('Two inputs are called room');
    await page.getByLabel('Ada Lovelace').fill('Full name');
    await scene.press('Save');
    await scene.sees('a replay reached the commit');
    await scene.sees('It runs once you have enabled it');

    const draft = scene.programText('book-room');
    assert.match(draft, /input\.full_name[\s\S]*<secret>BOOK_ROOM_PASSWORD<\/secret>/);
    assert.doesNotMatch(draft + scene.stored(), /horse/);

    await page.getByRole('link', { name: 'Read it and enable it' }).click();
    await scene.press('Enable', scene.card('book-room'));
    await scene.sees('Enabled book-room.');
    await scene.show('Run a file');
    await scene.choose('File of rows', 'guests.csv', 'Full name,Room,Breakfast\nAl,Cabin,yes\nBo,,\n');
    await scene.press('Run 2 rows');
    await scene.sees('2 rows: 2 succeeded');
    const { breakfast: _, ...withoutBreakfast } = booking;
    assert.deepEqual(site.sent('/bookings').slice(1), [
      { ...booking, guest: 'Al', room: 'Cabin' },
      { ...withoutBreakfast, guest: 'Bo', room: 'Attic' },
    ]);

    await page.goto((await scene.command('teach', 'other', `${site.url}/book`)).url);
    await scene.clickInPicture('wish');
    await page.getByLabel('Your answer').fill('A view');
    await scene.press('OK');
    await scene.recorded('Accept dialog');
    await scene.clickInPicture('file');
    await scene.choose('Your file', 'voucher.txt', 'Ten off');
    await scene.press('Give it to the page');
    await scene.recorded('Upload "voucher.txt');
    await scene.press('Discard');
    await scene.sees('Nothing was saved.');
    assert.deepEqual(readdirSync(join(scene.home.project, '.surefoot/programs')), ['book-room.yaml']);
  }),
);
