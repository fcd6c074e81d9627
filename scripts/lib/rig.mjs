// What the chaos and soak scripts share: a scratch home, MCP clients in it, a loopback site, and the processes
// that those clients started. Linux only, since it reads /proc.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { parseArgs, promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
const binary = resolve(process.env.SUREFOOT_BIN ?? join(root, 'target/release/surefoot'));
const homes = new Set();

function quit(message) {
  console.error(message);
  process.exit(2);
}

/** Reads flags that each take a number, and checks that the script can run here. */
export function begin(defaults) {
  const flags = Object.entries(defaults).map(([name, value]) => `[--${name} ${value}]`);
  const usage = `usage: ${process.argv[1]} ${flags.join(' ')}`;
  const options = Object.fromEntries(Object.keys(defaults).map((name) => [name, { type: 'string' }]));
  let given;
  try {
    given = Object.entries(parseArgs({ options }).values).map(([name, value]) => [name, Number(value)]);
  } catch (error) {
    quit(`${error.message}\n${usage}`);
  }
  for (const [name, value] of given) if (!(value > 0)) quit(`--${name} takes a number above 0.\n${usage}`);
  if (process.platform !== 'linux') quit('This script runs only on Linux.');
  if (!existsSync(binary)) quit(`There is no ${binary}. Run \`cargo build --release\`, or set SUREFOOT_BIN.`);
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => end(130));
  return { ...defaults, ...Object.fromEntries(given) };
}

/** Stops every host, removes its home, and exits. */
export async function end(code) {
  await Promise.allSettled([...homes].map((home) => home.remove()));
  process.exit(code);
}

/** A seeded source of numbers in [0, 1). */
export function randomFrom(...seeds) {
  let state = 0;
  const next = () => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
  };
  for (const seed of seeds) state = (next() * 2 ** 32) ^ seed;
  return next;
}

/**
 * `answer` gets the address and, for a POST, the form's fields. It gives `{ status, headers, html }`, or `plain` for `html`.
 * With `isReset` the connection is reset instead, and with `deadMs` the whole site is gone for that long.
 */
export async function serve(answer) {
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => null);
    // Its sender died before all of it had left.
    if (body === null) return;
    const fields = request.method === 'POST' ? Object.fromEntries(new URLSearchParams(body)) : null;
    const reply = await answer(new URL(request.url, 'http://site'), fields);
    const { status = 200, headers, html = '', plain, isReset, deadMs } = reply;
    if (isReset) return request.socket.resetAndDestroy();
    if (deadMs) return die(deadMs);
    response.writeHead(status, { 'content-type': 'text/html', ...headers }).end(plain ?? `<!doctype html>${html}`);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const { port } = server.address();
  const die = (ms) => {
    if (server.listening) setTimeout(() => server.listen(port, '127.0.0.1').unref(), ms);
    server.close().closeAllConnections();
  };
  return `http://127.0.0.1:${port}`;
}

/** A private home, so that any host in it was started by one of its own clients. */
export class Home {
  #folder = mkdtempSync(join(tmpdir(), 'surefoot-'));
  #agents = new Set();
  #options;

  constructor() {
    const cwd = join(this.#folder, 'project');
    mkdirSync(join(cwd, '.git'), { recursive: true });
    // Of the developer's own settings, only those that say how to start a browser stay.
    const isKept = ([name]) => !/^SUREFOOT_(?!EXECUTABLE_PATH|NO_SANDBOX)/.test(name);
    const env = Object.fromEntries(Object.entries(process.env).filter(isKept));
    this.#options = { cwd, env: { ...env, SUREFOOT_HOME: join(this.#folder, 'home'), SUREFOOT_HEADLESS: 'true' } };
    homes.add(this);
  }

  async connect() {
    const transport = new StdioClientTransport({ command: binary, args: ['mcp'], ...this.#options });
    const client = new Client({ name: 'surefoot-scripts', version: '1' });
    await client.connect(transport);
    const agent = {
      process: processOf(transport.pid),
      isGone: false,
      /** The receipt with the reply's text. Where no reply came, the outcome is `lost`. */
      async call(name, args, signal) {
        try {
          const result = await client.callTool({ name, arguments: args }, undefined, { signal });
          const images = result.content.filter(({ type }) => type === 'image').length;
          return { ...result._meta['surefoot/receipt'], isDone: !result.isError, text: result.content[0].text, images };
        } catch (error) {
          return { outcome: 'lost', isDone: false, text: error.message };
        }
      },
    };
    client.onclose = () => {
      agent.isGone = true;
      this.#agents.delete(agent);
    };
    this.#agents.add(agent);
    return agent;
  }

  /** For the commands and clients that start from now on. */
  set(variables) {
    Object.assign(this.#options.env, variables);
  }

  get project() {
    return this.#options.cwd;
  }

  /** Starts a command. `ended` gives its exit code and what it printed. */
  start(...args) {
    const child = spawn(binary, args, { ...this.#options, stdio: ['ignore', 'pipe', 'pipe'] });
    const command = { process: processOf(child.pid) };
    this.#agents.add(command);
    const ends = [once(child, 'close'), text(child.stdout), text(child.stderr)];
    return { ...command, ended: Promise.all(ends).then(([[code], stdout, stderr]) => ({ code, stdout, stderr })) };
  }

  /** The host's process and its browser's, or `null` for one that is not running. */
  async processes() {
    const status = await this.#run('host', 'status', '--json').then(JSON.parse, () => ({}));
    const [host, browser] = [status.pid, status.browsers?.[0]?.pid].map((pid) => (pid ? processOf(pid) : null));
    return { host, browser: host && browser?.parent === host.pid ? browser : null };
  }

  async remove() {
    homes.delete(this);
    for (const agent of this.#agents) kill(agent.process);
    await this.#run('host', 'stop');
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 5 });
  }

  async #run(...args) {
    return (await promisify(execFile)(binary, args, this.#options)).stdout;
  }
}

/** The first ref in a reply for a control such as `button "Send"`. */
export function refOf({ text }, control) {
  return new RegExp(`${control} .*?\\[ref=(\\w+)`).exec(text)[1];
}

function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

export function processOf(pid) {
  const fields = read(pid, 'stat').split(') ').at(-1).split(' ');
  // A zombie's sockets stay open until its last thread has ended.
  const hasEnded = fields.length < 20 || (fields[0] === 'Z' && fields[17] === '1');
  return hasEnded ? null : { pid, parent: Number(fields[1]), started: fields[19] };
}

export function isAlive(target) {
  // The start time tells it from a later process with the same id.
  return !!target && processOf(target.pid)?.started === target.started;
}

/** Whether it was there to be killed. */
export function kill(target) {
  try {
    return isAlive(target) && process.kill(target.pid, 'SIGKILL');
  } catch {
    return false;
  }
}

export function descendantsOf(ancestor) {
  if (!isAlive(ancestor)) return [];
  const all = readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) && processOf(Number(name))) || []);
  const below = (pid) => all.filter((each) => each.parent === pid).flatMap((child) => [child, ...below(child.pid)]);
  return below(ancestor.pid);
}

export function renderersOf(browser) {
  return descendantsOf(browser).filter(({ pid }) => read(pid, 'cmdline').includes('--type=renderer'));
}

/** The processor time of its living threads. `stat` would round it to hundredths of a second. */
export function processorMs({ pid }) {
  const threads = existsSync(`/proc/${pid}`) ? readdirSync(`/proc/${pid}/task`) : [];
  return threads.reduce((ms, thread) => ms + Number(read(pid, `task/${thread}/schedstat`).split(' ')[0]) / 1e6, 0);
}

export function residentMegabytes({ pid }) {
  return Number(/VmRSS:\s*(\d+)/.exec(read(pid, 'status'))?.[1]) / 1024;
}
