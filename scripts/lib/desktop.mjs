// A display of the script's own, with a mouse and a keyboard. Needs Debian's xvfb, openbox and xdotool.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

const WAIT_MS = 30_000;

const programs = [];

export async function start(program, ...args) {
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'ignore'] });
  process.once('exit', () => child.kill());
  await once(child, 'spawn').catch(() => Promise.reject(new Error(`There is no ${program}. Install it.`)));
  programs.push(child);
  return child;
}

export async function stopPrograms() {
  await Promise.all(programs.splice(0).map((child) => child.kill() && once(child, 'exit')));
}

export const xdotool = async (...args) =>
  (await promisify(execFile)('xdotool', args, { timeout: WAIT_MS })).stdout.trim();

export async function comesTrue(holds) {
  for (const deadline = Date.now() + WAIT_MS; Date.now() < deadline; await sleep(50)) {
    if (
      await Promise.resolve()
        .then(holds)
        .catch(() => false)
    )
      return true;
  }
  return false;
}

export async function openDesktop() {
  const screen = await start('Xvfb', '-displayfd', '1', '-screen', '0', '1400x900x24');
  process.env.DISPLAY = `:${Number.parseInt((await once(screen.stdout, 'data'))[0], 10)}`;
  process.env.XDG_SESSION_TYPE = 'x11';
  delete process.env.WAYLAND_DISPLAY;
  await start('openbox');
  if (!(await comesTrue(() => xdotool('get_num_desktops')))) throw new Error('openbox did not start.');
  // The desktop stays until this script ends.
  programs.length = 0;
}

export const hasFocus = async (title) => title.test(await xdotool('getwindowfocus', 'getwindowname'));

export async function waitForFocus(title) {
  if (!(await comesTrue(() => hasFocus(title)))) throw new Error(`No window named ${title} came forward.`);
}
