// Starts and stops the processes that an application is made of. All listen on loopback.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { until } from '../../lib/fleet.mjs';

const started = [];
const isRunning = (child) => child.pid && child.exitCode === null && child.signalCode === null;
// A script that is interrupted does not get as far as `stopAll`.
process.once('exit', () => {
  for (const child of started.filter(isRunning)) process.kill(-child.pid);
});

export async function freePort() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

export function run(command, args, options) {
  return execFileSync(command, args, { encoding: 'utf8', stdio: ['pipe', 'pipe', 'pipe'], ...options });
}

/** In a process group of its own, since PHP's server has workers. */
export function start(command, args, env) {
  const child = spawn(command, args, { stdio: 'ignore', detached: true, env: { ...process.env, ...env } });
  child.on('error', (error) => assert.fail(`${command} did not start: ${error.message}`));
  started.push(child);
}

export async function stopAll() {
  for (const child of started.splice(0).filter(isRunning)) {
    process.kill(-child.pid);
    await once(child, 'exit', { signal: AbortSignal.timeout(30_000) });
  }
}

export function untilServed(url) {
  return until(url, async () => (await fetch(url).catch(() => null))?.ok, 60_000);
}

export async function servePhp(port, root, env) {
  const args = ['-d', 'opcache.enable_cli=1', '-S', `127.0.0.1:${port}`, '-t', root];
  start('php', args, { PHP_CLI_SERVER_WORKERS: '4', ...env });
  await untilServed(`http://127.0.0.1:${port}/`);
}
