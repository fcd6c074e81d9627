// A fleet on one machine: Temporal's dev server with a database file, and workers that each have a home.
import { execFileSync, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { descendantsOf, isAlive } from './rig.mjs';

const script = fileURLToPath(new URL('../dev/temporal.sh', import.meta.url));
const START_MS = 60_000;

export async function until(what, holds, longest = START_MS) {
  const deadline = performance.now() + longest;
  while (!(await holds())) {
    if (performance.now() > deadline) throw new Error(`Waited in vain for ${what}.`);
    await sleep(50);
  }
}

/** Below the ports that the system hands out, so that it stays free while its owner restarts. */
async function freePort() {
  const server = createServer().listen(randomInt(10_000, 30_000), '127.0.0.1');
  try {
    await once(server, 'listening');
  } catch {
    return freePort();
  }
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

const answers = (url) =>
  fetch(url, { signal: AbortSignal.timeout(2000) }).then(
    ({ ok }) => ok,
    () => false,
  );

/** Every home that is made after it has started uses it. */
export class Temporal {
  folder = mkdtempSync(join(tmpdir(), 'surefoot-temporal-'));
  #ports;
  #child;

  static async start() {
    execFileSync(script, ['install'], { stdio: ['ignore', 'ignore', 'inherit'] });
    const temporal = new Temporal();
    temporal.#ports = { grpc: await freePort(), http: await freePort() };
    // The developer's own settings would lead to another server.
    for (const name of Object.keys(process.env)) if (/^TEMPORAL_(?!BIN$)/.test(name)) delete process.env[name];
    process.env.TEMPORAL_CONFIG_FILE = '/dev/null';
    process.env.TEMPORAL_ADDRESS = `127.0.0.1:${temporal.#ports.grpc}`;
    process.once('exit', () => {
      temporal.#child?.kill('SIGKILL');
      rmSync(temporal.folder, { recursive: true, force: true, maxRetries: 5 });
    });
    await temporal.revive();
    return temporal;
  }

  get pid() {
    return this.#child.pid;
  }

  async kill() {
    this.#child.kill('SIGKILL');
    await once(this.#child, 'exit');
  }

  async revive() {
    const { grpc, http } = this.#ports;
    const flags = ['--port', `${grpc}`, '--http-port', `${http}`, '--db-filename', join(this.folder, 'temporal.db')];
    await until('Temporal to start', () => {
      // It picks its inner ports at random, and exits if one has been taken meanwhile.
      if (this.#child?.exitCode !== null || this.#child.signalCode) {
        this.#child = spawn(script, flags, { stdio: 'ignore' });
      }
      return answers(`http://127.0.0.1:${http}/api/v1/namespaces/default`);
    });
  }
}

export class Worker {
  /** Everything that its processes have printed. */
  log = '';
  #flags;
  #url;

  constructor(home, name, slots) {
    this.home = home;
    this.name = name;
    this.#flags = ['worker', '--name', name, '--slots', `${slots}`];
  }

  async start() {
    const port = await freePort();
    this.#url = `http://127.0.0.1:${port}`;
    const { process, ended } = this.home.start(...this.#flags, '--metrics-port', `${port}`);
    this.process = process;
    this.ended = ended.then((end) => {
      this.log += end.stdout + end.stderr;
      return end.code;
    });
    await until(`${this.name} to be healthy`, async () => {
      if (!isAlive(process)) throw new Error(`${this.name} exited with ${await this.ended}:\n${this.log}`);
      return answers(`${this.#url}/healthz`);
    });
    return this;
  }

  /** Its own process, and its host's with the browser's. */
  async machine() {
    const { host } = await this.home.processes();
    return [this.process, host, ...descendantsOf(host)].filter(isAlive);
  }

  /** The sum of a metric over all its labels. */
  async metric(name) {
    const lines = (await (await fetch(`${this.#url}/metrics`)).text()).split('\n');
    const values = lines.filter((line) => line.split(/[{ ]/)[0] === name).map((line) => Number(line.split(' ').at(-1)));
    return values.reduce((sum, value) => sum + value, 0);
  }
}

export function signal(targets, name) {
  for (const target of targets) {
    try {
      if (isAlive(target)) process.kill(target.pid, name);
    } catch {
      // It has just ended.
    }
  }
}
