// The floor: Chromium over its DevTools pipe, with no MCP, no checks and no description of the page.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { CHROMIUM, SANDBOX_FLAGS, WEBMCP_FLAG } from '../../lib/chromium.mjs';
import { Scratch } from '../../lib/scratch.mjs';

const PATIENCE_MS = 30_000;
const FLAGS = [
  '--headless',
  '--remote-debugging-pipe',
  '--no-startup-window',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  // Every server turns this cache off too, and filling it makes each navigation slower.
  '--disable-back-forward-cache',
  WEBMCP_FLAG,
  ...SANDBOX_FLAGS,
];

export class RawBrowser {
  #scratch = new Scratch();
  #messages = new EventEmitter();
  #commands;
  #sent = 0;
  #session;

  async start() {
    const stdio = ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'];
    const { folder, env } = this.#scratch;
    const browser = spawn(CHROMIUM, [...FLAGS, `--user-data-dir=${folder}/profile`], { stdio, env });
    this.pid = browser.pid;
    const exit = once(browser, 'exit');
    this.#commands = browser.stdio[3].on('error', () => browser.kill());
    this.#scratch.onClose(async () => {
      // Chromium leaves in good order when its pipe closes.
      this.#commands.end();
      const timer = setTimeout(() => browser.kill('SIGKILL'), PATIENCE_MS);
      await exit.finally(() => clearTimeout(timer));
    });
    this.#listenTo(browser.stdio[4]);
    const page = await this.send('Target.createTarget', { url: 'about:blank' });
    this.frameId = page.targetId;
    this.#session = (await this.send('Target.attachToTarget', { ...page, flatten: true })).sessionId;
    await this.send('Page.enable');
  }

  close() {
    return this.#scratch.close();
  }

  async costOf(job) {
    const began = performance.now();
    await job();
    return { ms: performance.now() - began };
  }

  async send(method, params) {
    const id = ++this.#sent;
    this.#commands.write(`${JSON.stringify({ id, sessionId: this.#session, method, params })}\0`);
    const { result, error } = await this.#message(id, method);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  /** Does `cause`, and gives the event that follows. */
  async until(event, cause) {
    const [{ params }] = await Promise.all([this.#message(event, event), cause()]);
    return params;
  }

  loading(cause) {
    return this.until('Page.domContentEventFired', cause);
  }

  open(url) {
    return this.loading(() => this.send('Page.navigate', { url }));
  }

  /** Runs a function in the page. */
  async evaluate(script, ...args) {
    const expression = `(${script})(...${JSON.stringify(args)})`;
    const answer = await this.send('Runtime.evaluate', { expression, returnByValue: true, awaitPromise: true });
    if (answer.exceptionDetails) throw new Error(answer.result.description);
    return answer.result.value;
  }

  async click(selector) {
    const point = await this.evaluate((wanted) => {
      const element = document.querySelector(wanted);
      element.scrollIntoViewIfNeeded();
      const [{ x, y, width, height }] = element.getClientRects();
      return { x: x + width / 2, y: y + height / 2 };
    }, selector);
    const mouse = (type) => this.send('Input.dispatchMouseEvent', { type, ...point, button: 'left', clickCount: 1 });
    await Promise.all([mouse('mousePressed'), mouse('mouseReleased')]);
  }

  async type(selector, text) {
    await this.evaluate((wanted) => document.querySelector(wanted).select(), selector);
    await this.send('Input.insertText', { text });
  }

  /** Waits until the element holds `text`. */
  see(selector, text) {
    const watch = (wanted, words) =>
      new Promise((done) => {
        const element = document.querySelector(wanted);
        const observer = new MutationObserver(check);
        observer.observe(element, { childList: true, subtree: true });
        check();
        function check() {
          if (element.textContent.includes(words)) done(observer.disconnect());
        }
      });
    return this.evaluate(watch, selector, text);
  }

  #listenTo(pipe) {
    let unfinished = '';
    pipe.setEncoding('utf8').on('error', () => {});
    pipe.on('data', (chunk) => {
      unfinished += chunk;
      for (let end = unfinished.indexOf('\0'); end >= 0; end = unfinished.indexOf('\0')) {
        const message = JSON.parse(unfinished.slice(0, end));
        unfinished = unfinished.slice(end + 1);
        this.#messages.emit(message.id ?? message.method, message);
      }
    });
  }

  #message(key, what) {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Error(`Chromium gave no ${what} in ${PATIENCE_MS} ms.`)), PATIENCE_MS);
      this.#messages.once(key, (message) => {
        clearTimeout(timer);
        resolve(message);
      });
    });
  }
}
