#!/usr/bin/env node
// A person teaches a job in a browser's own window, with a real mouse and keyboard. The window must come forward, the
// site must get the job once, and the draft must then do it for a row.
//
// Needs `npm ci`, and Debian's xvfb, openbox, xterm and xdotool. It starts a display of its own.
import assert from 'node:assert/strict';
import { Scene, until } from '../../crates/surefoot/console/test/scene.mjs';
import { lineAt } from '../../crates/surefoot/console/test/site.mjs';
import { openDesktop, start, waitForFocus, xdotool } from '../lib/desktop.mjs';
import { begin, end } from '../lib/rig.mjs';

/** Gives what clicks a line of the page. The page ends where its window does. */
async function mouseFor(scene) {
  const picture = scene.page.getByRole('img', { name: /shows now/ });
  const pageHeight = await picture.evaluate((image) => image.decode().then(() => image.naturalHeight));
  const window = await xdotool('getwindowfocus');
  const windowHeight = Number(/HEIGHT=(\d+)/.exec(await xdotool('getwindowgeometry', '--shell', window))[1]);
  return (line) => {
    const { x, y } = lineAt(line);
    return xdotool('mousemove', '--window', window, `${x}`, `${y + windowHeight - pageHeight}`, 'click', '1');
  };
}

async function teach(scene) {
  const { page, site } = scene;
  await scene.command('open', `${site.url}/new`, '--headed');
  await start('xterm', '-T', 'terminal');
  await waitForFocus(/^terminal$/);
  await page.goto((await scene.command('teach', 'book-room', `${site.url}/book`, '--headed')).url);
  await waitForFocus(/^· Field Notes/);

  const click = await mouseFor(scene);
  await click('guest');
  await xdotool('type', 'Ada Lovelace\tcorrect-horse\t');
  await xdotool('key', 'Down');
  await scene.recorded('combobox "Room"');
  await click('breakfast');
  await scene.recorded('checkbox "Breakfast"');
  await click('wish');
  await scene.sees('Any wish?');
  await xdotool('type', 'A view\n');
  await scene.recorded('Accept dialog');
  await click('book');
  await scene.recorded('Click button "Book"');
  await until('the booking', () => site.posts.length);

  await scene.press('I am done');
  await page.getByLabel('The page shows').fill('is confirmed');
  await page.getByLabel('BOOK_ROOM_PASSWORD').fill('correct-horse');
  await scene.press('Save');
  await scene.sees('a replay reached the commit');
  console.log(scene.programText('book-room'));
}

begin({});
await openDesktop();
const scene = await Scene.open("secret-store = 'file'");
try {
  await teach(scene);
  await scene.command('program', 'enable', 'book-room');
  scene.write('guests.csv', 'guest,room,answer\nAl,Cabin,Quiet\n');
  await scene.command('run', 'book-room', '--each', 'guests.csv', '--headed');
  const booking = { voucher: '', password: 'correct-horse', day: '', breakfast: 'on' };
  assert.deepEqual(scene.site.sent('/bookings'), [
    { ...booking, guest: 'Ada Lovelace', room: 'Barn', wish: 'A view' },
    { ...booking, guest: 'Al', room: 'Cabin', wish: 'Quiet' },
  ]);
  assert.doesNotMatch(scene.programText('book-room') + scene.stored(), /horse/);
} finally {
  await scene.close();
}
await end(0);
