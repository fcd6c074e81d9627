// A person at the console, in a browser that Playwright drives, beside an agent on a small site.
import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { chromium } from 'playwright-core';
import { Home } from '../../../../scripts/lib/rig.mjs';
import { lineAt, openSite } from './site.mjs';

const DEADLINE_MS = 60_000;
const TAB_WIDTH = 1280;
const AXE = readFileSync(new URL(import.meta.resolve('axe-core/axe.min.js')), 'utf8');

/** The path of a Firefox, for the person to use in place of Chromium. */
const FIREFOX = process.env.CONSOLE_FIREFOX;
// Playwright 1.66 sends a command that Firefox 157 lacks, so CONSOLE_PLAYWRIGHT may name the index.mjs of 1.60.
const { firefox } = await import(process.env.CONSOLE_PLAYWRIGHT ?? 'playwright-core');
export const onlyInChromium = { skip: !!FIREFOX };

export class Scene {
  home = new Home();
  /** What the console's page complained of, and what it asked of another origin. */
  faults = [];
  #browser;

  static async open(config = '') {
    const scene = new Scene();
    await scene.#open(config).catch(async (error) => {
      await scene.close();
      throw error;
    });
    return scene;
  }

  async #open(config) {
    this.site = await openSite();
    this.write('../home/config.toml', config);
    const found = (await this.command('doctor')).checks.find((check) => check.name === 'browser');
    this.#browser = await (FIREFOX
      ? firefox.launch({ channel: 'moz-firefox', executablePath: FIREFOX })
      : chromium.launch({ executablePath: / at (.+?), head/.exec(found.detail)[1] }));
    this.url = (await this.command('console')).url;
    // Firefox ESR cannot be told a colour scheme.
    const looks = { viewport: { width: 1280, height: 800 }, locale: 'en-GB', colorScheme: FIREFOX ? null : 'light' };
    const context = await this.#browser.newContext(looks);
    context.setDefaultTimeout(DEADLINE_MS);
    if (!FIREFOX) await context.grantPermissions(['clipboard-read', 'clipboard-write']);
    this.page = await context.newPage();
    this.page.on('pageerror', (error) => this.faults.push(error.message));
    this.page.on('console', (line) => /Content Security|Trusted/.test(line.text()) && this.faults.push(line.text()));
    this.page.on('request', (sent) => {
      if (!/^(data|blob):/.test(sent.url()) && new URL(sent.url()).origin !== new URL(this.url).origin)
        this.faults.push(sent.url());
    });
    await this.page.goto(this.url);
    await this.page.getByRole('heading', { name: 'Needs you' }).waitFor();
    this.agent = await this.home.connect();
  }

  async close() {
    await this.#browser?.close();
    await this.home.remove();
  }

  write(path, content) {
    mkdirSync(dirname(join(this.home.project, path)), { recursive: true });
    writeFileSync(join(this.home.project, path), content);
  }

  /** What the command prints as JSON. */
  async command(...words) {
    return JSON.parse((await this.home.start(...words, '--json').ended).stdout);
  }

  /** The agent makes a call that has to succeed. */
  async does(tool, input) {
    const reply = await this.agent.call(tool, input);
    assert.ok(reply.isDone, reply.text);
    return reply;
  }

  visit(path) {
    return this.does('browser_navigate', { url: this.site.url + path });
  }

  async draft(title, text = 'Short and sweet.') {
    await this.visit('/new');
    await this.does('browser_type', { target: 'textbox "Title"', text: title });
    await this.does('browser_type', { target: 'textbox "Text"', text });
  }

  click(name) {
    return this.agent.call('browser_click', { target: `button "${name}"` });
  }

  /** Writes the program `publish`. */
  program(description = 'Publishes one post on the team blog.') {
    const lines = [
      'surefoot: 1',
      `description: ${description}`,
      `origins: [${this.site.url}]`,
      'input: { type: object, required: [title], properties: { title: { type: string } } }',
      "guard: get('/me').contains('editor@field-notes.example')",
      'steps:',
      '  - navigate: /new',
      `  - type: { target: textbox "Title", text: "\${{ input.title }}" }`,
      '  - type: { target: textbox "Text", text: Notes and pictures from this week in the field. }',
      '  - click: button "Publish"',
      '    commit: true',
    ];
    this.write('.surefoot/programs/publish.yaml', `${lines.join('\n')}\n`);
  }

  run(title) {
    return this.agent.call('run', { action: 'start', program: 'publish', input: { title }, idempotencyKey: title });
  }

  async show(view) {
    await this.page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name: view }).click();
    await this.page.getByRole('heading', { name: view, level: 1 }).waitFor();
  }

  card(text) {
    return this.page.getByRole('article').filter({ hasText: text });
  }

  press(name, within = this.page) {
    return within.getByRole('button', { name, exact: true }).click();
  }

  /** The text of the file that the button saves. */
  async download(button) {
    if (!FIREFOX) {
      const [saved] = await Promise.all([this.page.waitForEvent('download'), this.press(button)]);
      return readFileSync(await saved.path(), 'utf8');
    }
    // Playwright reports no download of a blob in Firefox, so the file is read as the page offers it.
    const offer = await this.page.evaluateHandle(() => {
      const [{ promise, resolve }, create] = [Promise.withResolvers(), URL.createObjectURL];
      URL.createObjectURL = (file) => {
        resolve(file.text());
        return create(file);
      };
      return { promise };
    });
    await this.press(button);
    return offer.evaluate(({ promise }) => promise);
  }

  /** Sends every order that has this text twice, as a tunnel may. The page gets the second answer. */
  repeatOrders(text) {
    return this.page.evaluate((text) => {
      const send = fetch;
      globalThis.fetch = async (path, options) => {
        if (`${options?.body}`.includes(text)) await send(path, options);
        return send(path, options);
      };
    }, text);
  }

  /** Shows an exported file in a new tab. Whatever its own policy blocks is a fault. */
  async openExport(html) {
    const reader = await this.page.context().newPage();
    reader.on('console', (line) => this.faults.push(line.text()));
    await reader.setContent(html);
    return reader;
  }

  sees(text) {
    return this.page.getByText(text).first().waitFor();
  }

  /** Clicks in the live picture, at a line of `/book` or at a point of the tab. */
  async clickInPicture(where, options) {
    const { x, y } = typeof where === 'string' ? lineAt(where) : where;
    const surface = this.page.getByLabel(/Your mouse and keyboard|Point in the picture/);
    await surface.waitFor();
    const picture = this.page.getByRole('img', { name: /shows now/ });
    await until('the picture', () => picture.evaluate((image) => image.naturalWidth > 0));
    const scale = (await surface.boundingBox()).width / TAB_WIDTH;
    await surface.click({ position: { x: x * scale, y: y * scale }, ...options });
  }

  /** Types the texts into one field after another. */
  async type(...texts) {
    for (const [index, text] of texts.entries()) {
      if (index) await this.page.keyboard.press('Tab');
      await this.page.keyboard.type(text);
    }
  }

  /** Gives the page's file input a file of this name and text. */
  choose(label, name, text) {
    return this.page.getByLabel(label).setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });
  }

  /** Drops a file on the page, as from a file manager. */
  async drop(name, content) {
    const dataTransfer = await this.page.evaluateHandle(
      ([name, content]) => {
        const dragged = new DataTransfer();
        dragged.items.add(new File([content], name));
        return dragged;
      },
      [name, content],
    );
    await this.page.locator('.drop').dispatchEvent('drop', { dataTransfer });
  }

  /** The journal and the host's log, as text. */
  stored() {
    const home = join(this.home.project, '../home');
    const names = readdirSync(home).filter((name) => /^(journal|host\.log)/.test(name));
    return names.map((name) => readFileSync(join(home, name), 'utf8')).join();
  }

  /** The draft or program of this name, as text. */
  programText(name) {
    return readFileSync(join(this.home.project, `.surefoot/programs/${name}.yaml`), 'utf8');
  }

  /** Waits until the recording lists a step with this text. */
  recorded(text) {
    return this.page.getByRole('list', { name: 'Steps' }).getByText(text).waitFor();
  }

  /** What the console's page itself would be told. */
  async overview() {
    const [page, token] = this.url.split('#token=');
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const body = JSON.stringify({ ask: 'overview', isInView: false });
    return (await fetch(`${page}api`, { method: 'POST', headers, body })).json();
  }

  /** axe-core finds no serious fault in either theme, and nothing sticks out of a narrow window. */
  async audit() {
    await this.page.evaluate(AXE);
    for (const [theme, width] of [
      ['dark', 375],
      ['light', 1280],
    ]) {
      await this.page.evaluate((own) => Object.assign(document.documentElement.dataset, own), { theme });
      await this.page.setViewportSize({ width, height: 800 });
      const { violations } = await this.page.evaluate(() => globalThis.axe.run());
      const serious = violations.filter(({ impact }) => /serious|critical/.test(impact));
      assert.deepEqual(
        serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`)),
        [],
      );
      assert.ok(
        await this.page.evaluate(() => document.documentElement.scrollWidth <= innerWidth),
        `wider than ${width}`,
      );
      await this.page.evaluate(() => scrollTo(0, document.body.scrollHeight));
      const stop = await this.page.getByRole('button', { name: 'Stop everything' }).boundingBox();
      assert.ok(stop.y >= 0 && stop.y < 800, `Stop is out of sight at ${width}`);
      await this.page.evaluate(() => scrollTo(0, 0));
    }
  }
}

/** For what sends no event. */
export async function until(what, holds) {
  for (const ends = Date.now() + DEADLINE_MS; !(await holds()); await new Promise((go) => setTimeout(go, 20))) {
    assert.ok(Date.now() < ends, `timed out waiting for ${what}`);
  }
}

/** The body of a test that has a scene to itself. */
export function inScene(config, body) {
  return async () => {
    const scene = await Scene.open(config);
    try {
      await body(scene);
      assert.deepEqual(scene.faults, []);
    } finally {
      await scene.close();
    }
  };
}
