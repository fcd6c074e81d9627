// A scripted agent: an MCP client that knows of a page only what replies have told it, and keeps the bill.
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { installed } from './packages.mjs';
import { Scratch } from './scratch.mjs';

/** @typedef {{text: string, isError: boolean}} Reply */
/** @typedef {{ms: number, tokens: number, calls: number}} Cost */

const CALL_MS = 60_000;
const LOOKING_MS = 15_000;

export class Agent {
  static isVerbose = false;
  #scratch = new Scratch();
  #server;
  #launch;
  #client;
  #lastReply = '';
  #bill = [];

  /** @param {import('./peers.mjs').Server} server */
  constructor(server, { needsPageTools = false } = {}) {
    this.#server = server;
    this.#launch = server.launch(this.#scratch.folder, needsPageTools);
    if (this.#launch.stopArgs) this.#scratch.onClose(() => this.#run(...this.#launch.stopArgs));
  }

  /** Starts a server process. One that is started later finds the same files and daemon. */
  async start() {
    const { command, args } = this.#launch;
    const transport = new StdioClientTransport({ command, args, stderr: 'pipe', ...this.#place });
    let complaints = '';
    transport.stderr.on('data', (chunk) => {
      complaints = `${complaints}${chunk}`.slice(-2000);
    });
    const client = new Client({ name: 'surefoot-bench', version: '1' });
    this.#scratch.onClose(() => client.close());
    const began = performance.now();
    await client.connect(transport, { timeout: CALL_MS }).catch((error) => {
      throw new Error(`${this.#server.title} did not start: ${complaints || error.message}`);
    });
    this.#bill.push({ ms: performance.now() - began, isFree: true });
    this.#client = client;
  }

  close() {
    return this.#scratch.close();
  }

  /** The process that the client started, then its daemon if it has one. */
  pids() {
    const daemon = this.#launch.daemonPid?.((...args) => this.#run(...args));
    return [this.#client.transport.pid, ...(daemon ? [daemon] : [])];
  }

  /** What a model is told before its first call. */
  async toolListTokens() {
    const { tools } = await this.#client.listTools();
    return tokensIn(JSON.stringify(tools)) + tokensIn(this.#client.getInstructions() ?? '');
  }

  /** What `job` cost. Only the time spent waiting for the server counts. @returns {Promise<Cost>} */
  async costOf(job) {
    this.#bill = [];
    await job();
    const paid = this.#bill.filter(({ isFree }) => !isFree);
    return {
      ms: this.#bill.reduce((sum, { ms }) => sum + ms, 0),
      tokens: paid.reduce((sum, { asked, text }) => sum + tokensIn(asked) + tokensIn(text), 0),
      calls: paid.length,
    };
  }

  /** Does one of the server's `steps`, and gives the reply's text. An error reply is thrown. */
  async act(step, ...args) {
    const { text, isError } = await this.attempt(step, args);
    if (isError) throw new Error(`${step} failed: ${text}`);
    return text;
  }

  /** Like `act`, but an error reply is an answer too. @returns {Promise<Reply>} */
  async attempt(step, args, signal) {
    let reply;
    for (const [name, input] of this.#server.steps[step](...args)) {
      reply = await this.#call(name, input, signal);
      if (reply.isError) break;
    }
    this.#lastReply = reply.text;
    return reply;
  }

  /**
   * What `read` makes of the page. The agent looks only while the last reply does not tell.
   * @template T @param {RegExp | ((text: string) => T | undefined)} read @returns {Promise<T>}
   */
  async see(read, look = ['readPage']) {
    const readFrom = read instanceof RegExp ? (text) => text.match(read)?.[0] : read;
    const deadline = performance.now() + LOOKING_MS;
    for (let looks = 0; ; looks++) {
      const found = readFrom(this.#lastReply);
      if (found) return found;
      if (looks && performance.now() > deadline) {
        throw new Error(
          `No reply showed ${read.wanted ?? read.name ?? read}. The last was:\n${this.#lastReply.slice(0, 600)}`,
        );
      }
      // A model is slower than this loop, and would not have paid for a look that came too early.
      if (looks) this.#bill.at(-1).isFree = true;
      await this.act(...look);
    }
  }

  /** The ref of the first control with this role whose name starts so. */
  refOf(role, name, look = ['listControls']) {
    const control = `${role} "${name}`;
    const pattern = new RegExp(`uid=(\\w+) ${control}|${control}.*?\\bref=(\\w+)`);
    const read = (text) => text.match(pattern)?.slice(1).find(Boolean);
    return this.see(Object.assign(read, { wanted: `${control}"` }), look);
  }

  /** For a name that the agent knows before it sees the page, and so can search for where the server has a search. */
  searchFor(role, name) {
    return this.refOf(role, name, this.#server.steps.find && ['find', name]);
  }

  async #call(name, input, signal) {
    const asked = `${name} ${JSON.stringify(input)}`;
    const began = performance.now();
    const result = await this.#client.callTool({ name, arguments: input }, undefined, { timeout: CALL_MS, signal });
    const ms = performance.now() - began;
    const text = result.content.map((part) => part.text ?? '').join('\n');
    this.#bill.push({ ms, asked, text });
    if (Agent.isVerbose) console.error(`\n>>> ${this.#server.title}: ${asked} (${Math.round(ms)} ms)\n${text}`);
    return { text, isError: !!result.isError };
  }

  get #place() {
    return { cwd: this.#scratch.folder, env: { ...this.#scratch.env, ...this.#launch.env } };
  }

  #run(...args) {
    const options = { ...this.#place, encoding: 'utf8', stdio: 'pipe', timeout: CALL_MS };
    return execFileSync(this.#launch.command, args, options);
  }
}

let encode;

function tokensIn(text) {
  encode ??= createRequire(`${installed('gpt-tokenizer')}/`)('gpt-tokenizer/encoding/o200k_base').encode;
  return encode(text, { disallowedSpecial: new Set() }).length;
}

/** The cost of the middle round, figure by figure. @param {Cost[]} costs @returns {Cost} */
export function medianOf(costs) {
  const middle = (key) => costs.map((cost) => cost[key]).sort((one, other) => one - other)[costs.length >> 1];
  return Object.fromEntries(Object.keys(costs[0]).map((key) => [key, middle(key)]));
}

/** Gives `use` something with `close`, and closes it afterwards. */
export async function closing(resource, use) {
  try {
    return await use(resource);
  } finally {
    await resource.close();
  }
}
