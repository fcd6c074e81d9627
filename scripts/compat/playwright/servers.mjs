// Starts either server with the same flags, variables and files, in a folder of its own.
import { execFile, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { CHROMIUM } from '../../lib/chromium.mjs';
import { installed } from '../../lib/packages.mjs';
import { Site } from './site.mjs';

export const LAUNCH = ['--headless', '--no-sandbox', '--executable-path', CHROMIUM];
export const COMMANDS = {
  playwright: [process.execPath, join(installed('@playwright/mcp'), 'cli.js')],
  surefoot: [resolve(process.env.SUREFOOT_BIN)],
};
const TOKEN = 'a-token-for-this-run';

export class Server {
  #scratch = realpathSync(mkdtempSync(join(tmpdir(), 'differential-')));
  #endings = [];
  #options;
  #root;
  /** The working folder. */
  folder = join(this.#scratch, 'project');
  /** What `{name}` stands for in flags, variables and files. */
  values = {};

  constructor(name) {
    this.name = name;
  }

  /** See `Sequence` in main.mjs. */
  async start({ base = [...LAUNCH, '--isolated'], flags = [], env = {}, files = {}, root, prepare, isHttp }) {
    this.site = await Site.start();
    this.#root = root;
    this.onStop(() => this.site.close());
    mkdirSync(join(this.folder, '.git'), { recursive: true });
    Object.assign(this.values, { site: this.site.origin, other: this.site.other, folder: this.folder });
    Object.assign(this.values, await prepare?.(this));
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(join(this.folder, name)), { recursive: true });
      writeFileSync(join(this.folder, name), this.fill(content));
    }
    const inherited = Object.entries(process.env).filter(([name]) => !/^(SUREFOOT|PLAYWRIGHT)_/.test(name));
    const given = Object.entries(env).map(([name, value]) => [name, this.fill(value)]);
    const own = { SUREFOOT_HOME: join(this.#scratch, 'home'), XDG_CACHE_HOME: join(this.#scratch, 'cache') };
    const variables = { ...Object.fromEntries([...inherited, ...given]), ...own, SUREFOOT_TOKEN: TOKEN };
    this.#options = { cwd: this.folder, env: variables };
    [this.command, ...this.args] = [...COMMANDS[this.name], ...base, ...flags.map((flag) => this.fill(flag))];
    if (this.name === 'surefoot') this.onStop(() => promisify(execFile)(this.command, ['host', 'stop'], this.#options));
    if (isHttp) this.origin = await this.#listen();
    this.client = await this.connect();
  }

  fill(template) {
    return template.replace(/\{(\w+)\}/g, (whole, name) => this.values[name] ?? whole);
  }

  /** One more client: over HTTP, of the same server at `path`; else with a server process of its own. */
  async connect(path = '/mcp') {
    const capabilities = this.#root ? { roots: {} } : {};
    const client = new Client({ name: 'differential', version: '1' }, { capabilities });
    if (this.#root) {
      const uri = pathToFileURL(join(this.folder, this.#root)).href;
      client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri }] }));
    }
    const Http = path === '/sse' ? SSEClientTransport : StreamableHTTPClientTransport;
    const transport = this.origin
      ? new Http(new URL(this.address(path)))
      : new StdioClientTransport({ command: this.command, args: this.args, stderr: 'pipe', ...this.#options });
    let said = '';
    transport.stderr?.on('data', (chunk) => {
      said += chunk;
    });
    this.onStop(() => client.close());
    await client.connect(transport).catch((error) => {
      throw new Error(`${this.name} did not start: ${said || error.message}`);
    });
    return client;
  }

  /** Playwright MCP has no use for the token, and ignores it. */
  address(path) {
    return `${this.origin}${path}?token=${TOKEN}`;
  }

  onStop(ending) {
    this.#endings.unshift(ending);
  }

  async stop() {
    for (const ending of this.#endings.splice(0)) await Promise.allSettled([(async () => ending())()]);
    rmSync(this.#scratch, { recursive: true, force: true, maxRetries: 10 });
  }

  async #listen() {
    const child = spawn(this.command, this.args, { ...this.#options, stdio: ['ignore', 'ignore', 'pipe'] });
    const ended = new Promise((done) => child.once('exit', done));
    this.onStop(() => child.kill() && ended);
    const said = [];
    for await (const line of createInterface(child.stderr)) {
      const origin = /^Listening on (http:\/\/[^/\s]+)/.exec(line)?.[1];
      if (origin) return origin;
      said.push(line);
    }
    throw new Error(`${this.name} did not start: ${said.join('\n')}`);
  }
}
