// One terminal in a scratch copy of the examples, with a home of its own, as a reader of the manual has.
import { execFile, spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from './pages.mjs';

const BINARY = resolve(process.env.SUREFOOT_BIN ?? join(ROOT, 'target/debug/surefoot'));
const DEADLINE_MS = 60_000;
const ENDED = /^@@ ended (\d+) in (.*)\n/m;

export class Shell {
  #folder = mkdtempSync(join(tmpdir(), 'manual-'));
  #env = {
    PATH: [join(this.#folder, 'bin'), process.env.PATH].join(delimiter),
    HOME: this.#folder,
    SUREFOOT_HOME: join(this.#folder, 'home'),
    SUREFOOT_HEADLESS: 'true',
    // The guide's secret must not reach the developer's keychain.
    SUREFOOT_SECRET_STORE: 'file',
    SUREFOOT_EXECUTABLE_PATH: process.env.SUREFOOT_EXECUTABLE_PATH,
  };
  #events = new EventEmitter();
  #printed = '';
  #bash;
  cwd = join(this.#folder, 'checkout');

  /** @param {(text: string) => string} rewrite Is applied to each file of the examples. */
  constructor(rewrite) {
    const examples = join(this.cwd, 'examples');
    cpSync(join(ROOT, 'examples'), examples, { recursive: true });
    for (const name of readdirSync(examples, { recursive: true }).filter((name) => /\.(py|yaml)$/.test(name))) {
      writeFileSync(join(examples, name), rewrite(readFileSync(join(examples, name), 'utf8')));
    }
    mkdirSync(join(this.cwd, '.git'));
    mkdirSync(join(this.#folder, 'bin'));
    symlinkSync(BINARY, join(this.#folder, 'bin/surefoot'));
    // It leads a process group, so that a failed guide's site can be ended with it.
    this.#bash = spawn('bash', { cwd: this.cwd, env: this.#env, detached: true, stdio: ['pipe', 'pipe', 'inherit'] });
    this.#bash.stdout.setEncoding('utf8').on('data', (text) => {
      this.#printed += text;
      this.#events.emit('printed');
    });
  }

  /** A command that ends in `&` is waited for until it has printed a line. */
  async run(command) {
    this.#printed = '';
    this.#bash.stdin.write(`{ ${command}\n} </dev/null 2>&1; printf '\\n@@ ended %s in %s\\n' $? "$PWD"\n`);
    const output = () => this.#printed.replace(ENDED, '').trim();
    const isReady = () => !command.endsWith('&') || (output() && this.#printed.endsWith('\n'));
    const signal = AbortSignal.timeout(DEADLINE_MS);
    while (!ENDED.test(this.#printed) || !isReady()) {
      await once(this.#events, 'printed', { signal }).catch(() => {
        throw new Error(`$ ${command}\nhas not ended. It printed:\n${this.#printed}`);
      });
    }
    const [, code, cwd] = ENDED.exec(this.#printed);
    this.cwd = cwd;
    return { code: Number(code), output: output() };
  }

  async close() {
    process.kill(-this.#bash.pid);
    await promisify(execFile)(BINARY, ['host', 'stop'], { env: this.#env, cwd: this.#folder });
    rmSync(this.#folder, { recursive: true, force: true, maxRetries: 10 });
  }
}
