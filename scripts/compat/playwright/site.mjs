// The loopback site of one server under test. It records what it receives, and can ask its pages behind the server's back.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { installed } from '../../lib/packages.mjs';

const { WebSocketServer } = createRequire(import.meta.url)(installed('ws'));
const PATIENCE_MS = 10_000;

// A WebSocket, since neither server waits for one or lists it as a request.
const probe = (id) => `<script>{
  document.currentScript.remove();
  const line = new WebSocket('ws://' + location.host + '/${id}');
  line.onmessage = async ({ data }) => {
    const value = await Promise.resolve().then(() => (0, eval)(data)).catch((error) => 'threw ' + error.name);
    line.send(JSON.stringify(value ?? null));
  };
}</script>`;

export class Site {
  /** By path: HTML, or a function from the request to `{ status, headers, html }` or `{ status, headers, body }`. */
  pages = {};
  /** Each has `method`, `host`, `path`, `query`, `headers` and `body`. */
  requests = [];
  #documents = [];
  #server = createServer((request, response) => this.#answer(request, response).catch(() => response.destroy()));

  static async start() {
    const site = new Site();
    new WebSocketServer({ server: site.#server }).on('connection', (line, request) => {
      const document = site.#documents[Number(request.url.slice(1))] ?? {};
      document.line = line;
      line.on('error', () => {});
      line.on('close', () => Object.assign(document, { isGone: true }));
    });
    await once(site.#server.listen(0, '127.0.0.1'), 'listening');
    site.port = site.#server.address().port;
    site.origin = `http://127.0.0.1:${site.port}`;
    // The same server, under a name that a browser takes for another site.
    site.other = `http://localhost:${site.port}`;
    return site;
  }

  begin(pages) {
    this.pages = pages;
    this.requests = [];
    for (const document of this.#documents) document.isGone = true;
  }

  fill(template) {
    return template.replaceAll('{site}', this.origin).replaceAll('{other}', this.other);
  }

  /** Evaluates a script in the newest top-level page that is still open, or the newest at `path`. `null` if none is. */
  async ask(script, path) {
    const deadline = Date.now() + PATIENCE_MS;
    let [asked, answer] = [null, undefined];
    while (answer === undefined) {
      const document = this.#documents.findLast((each) => !each.isGone && (!path || each.path === path));
      if (!document) return null;
      if (Date.now() > deadline) return 'the page did not answer';
      if (document.line && asked !== document) {
        asked = document;
        document.line.once('message', (message) => {
          answer = JSON.parse(message);
        });
        document.line.send(script);
      }
      await sleep(5);
    }
    return answer;
  }

  close() {
    this.#server.closeAllConnections();
    this.#server.close();
  }

  async #answer(request, response) {
    const { method, headers } = request;
    const { pathname: path, searchParams } = new URL(request.url, this.origin);
    const query = Object.fromEntries(searchParams);
    const received = { method, host: headers.host, path, query, headers, body: await text(request) };
    if (path === '/favicon.ico') return response.writeHead(204).end();
    this.requests.push(received);
    const page = this.pages[path] ?? (() => ({ status: path.startsWith('/api/') ? 200 : 404, body: '{}' }));
    const given = typeof page === 'string' ? { html: page } : await page(received);
    const isPage = given.html !== undefined;
    const isTop = isPage && headers['sec-fetch-dest'] === 'document';
    const script = isTop ? probe(this.#documents.push({ path }) - 1) : '';
    const type = isPage ? 'text/html; charset=utf-8' : 'application/json';
    response.writeHead(given.status ?? 200, { 'content-type': type, 'cache-control': 'no-store', ...given.headers });
    response.end(isPage ? `<!doctype html>${script}${this.fill(given.html)}` : given.body);
  }
}
