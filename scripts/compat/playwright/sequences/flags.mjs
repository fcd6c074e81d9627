// Sequences for flags, variables and config files. Flags that do not bear on each other share a server.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { proxy, untrustedSite } from '../neighbours.mjs';
import { LAUNCH } from '../servers.mjs';

const HOME = { '/': '<meta name="viewport" content="width=device-width"><h1>Home</h1>' };
const SAVE = `onclick="fetch('/api/save', { method: 'POST', body: this.textContent })"`;
const DEVICE = `[innerWidth, innerHeight, screen.width, devicePixelRatio, navigator.maxTouchPoints > 0,
  matchMedia('(pointer: coarse)').matches, navigator.userAgent.replace(/Chrome.[\\d.]+/, '')]`;
const STATE = JSON.stringify({
  cookies: [{ name: 'sid', value: 'from-file', domain: '127.0.0.1', path: '/', expires: -1, httpOnly: true }],
  origins: [{ origin: '{site}', localStorage: [{ name: 'cart', value: '3' }] }],
});
const mayFail = { mayFail: true };

/** A sequence that opens the home page and asks it something. */
const asking = (name, setup, script, expect) => ({
  name,
  ...setup,
  pages: HOME,
  ...(expect === undefined ? {} : { expect }),
  run: ({ open, ask }) => open().then(() => ask(script)),
});

const context = {
  flags: [
    ...['--viewport-size', '800,600', '--user-agent', 'Tester/1.0', '--block-service-workers'],
    ...['--init-script', 'one.js', 'two.js', '--grant-permissions', 'geolocation,clipboard-read'],
    ...['--storage-state', 'state.json', '--test-id-attribute', 'data-qa', '--timeout-action', '700'],
    ...['--timeout-navigation', '4000', '--timeout-settle', '200', '--codegen', 'none', '--idle-timeout', '600000'],
  ],
  files: { 'one.js': 'window.order = ["one"]', 'two.js': 'order.push("two")', 'state.json': STATE },
};

const options = {
  launchOptions: { args: ['--js-flags=--expose-gc'] },
  contextOptions: {
    viewport: { width: 900, height: 500 },
    screen: { width: 1000, height: 900 },
    deviceScaleFactor: 2,
    hasTouch: true,
    locale: 'de-DE',
    timezoneId: 'Asia/Tokyo',
    geolocation: { latitude: 10, longitude: 20 },
    permissions: ['geolocation'],
    colorScheme: 'dark',
    reducedMotion: 'reduce',
    forcedColors: 'active',
    contrast: 'more',
    bypassCSP: true,
    extraHTTPHeaders: { 'X-Team': 'blue' },
    httpCredentials: { username: 'member', password: 'open-sesame' },
  },
};
const json = { flags: ['--config', 'pw.json'], files: { 'pw.json': `\uFEFF${JSON.stringify({ browser: options })}` } };

const output = {
  flags: [
    ...['--output-dir', 'out', '--output-max-size', '3000', '--file-paths', 'absolute'],
    ...['--image-responses', 'omit', '--snapshot-mode', 'none', '--snapshot-boxes', '--console-level', 'error'],
    ...['--no-webmcp', '--caps', 'pdf', '--allow-unrestricted-file-access'],
  ],
  files: { 'out/older.bin': 'x'.repeat(5000), 'local.html': '<h1>On the disk</h1>' },
};

const guarded = {
  flags: ['--blocked-origins', '{other}', '--secrets', 'secrets.env', '--redact-url-params', 'code'],
  files: { 'secrets.env': '# for the shop\nSHOP_PASSWORD="correct-horse-9"\n' },
};
const hosts = (site) => [...new Set(site.requests.map(({ host }) => host))];

export const sequences = [
  asking('viewport-size', context, '[innerWidth, innerHeight]', [800, 600]),
  {
    name: 'sandbox',
    base: ['--sandbox', '--isolated', ...LAUNCH.filter((flag) => flag !== '--no-sandbox')],
    pages: HOME,
    differs: process.getuid?.() === 0 ? { id: 'sandbox', in: ['errors', 'page'] } : undefined,
    run: async ({ open }) => void (await open('/', mayFail)),
  },
  {
    name: 'save-session',
    flags: ['--output-dir', 'out', '--save-session'],
    pages: HOME,
    expect: true,
    async run({ open, read, server }) {
      await open();
      const log = readdirSync(join(server.folder, 'out')).find((name) => name.startsWith('session-'));
      const isLogged = () => read(`out/${log}/session.md`)?.includes('browser_navigate');
      // Playwright MCP writes its log after it has answered.
      for (let tries = 0; tries < 100 && !isLogged(); tries++) await sleep(50);
      return isLogged();
    },
  },
  {
    name: 'before-any-page',
    isAlone: true,
    differs: { id: 'first-page', in: ['errors'] },
    run: async ({ call }) => void (await call('browser_snapshot')),
  },
  asking('init-script', context, 'order', ['one', 'two']),
  asking(
    'grant-permissions',
    context,
    `Promise.all(['geolocation', 'clipboard-read'].map(async (name) => (await navigator.permissions.query({ name })).state))`,
    ['granted', 'granted'],
  ),
  {
    name: 'user-agent',
    ...context,
    pages: { '/': '<iframe src="{other}/frame"></iframe>', '/frame': '<script>fetch("/api/seen")</script>' },
    expect: ['Tester/1.0'],
    async run({ open, site }) {
      await open();
      return [...new Set(site.requests.map(({ headers }) => headers['user-agent']))];
    },
  },
  {
    name: 'storage-state',
    ...context,
    pages: HOME,
    expect: ['/', 'sid=from-file', '3'],
    async run({ open, ask, site }) {
      await open();
      return [site.requests[0].path, site.requests[0].headers.cookie, await ask('localStorage.cart')];
    },
  },
  {
    name: 'block-service-workers',
    ...context,
    pages: { '/': `<button onclick="navigator.serviceWorker.register('/worker.js')">Install</button>` },
    expect: ['/'],
    async run({ open, call, site }) {
      await open();
      await call('browser_click', { target: 'button' });
      return site.requests.map(({ path }) => path);
    },
  },
  {
    name: 'test-id-attribute',
    ...context,
    pages: { '/': `<button data-testid="go" ${SAVE}>Wrong</button><button data-qa="go" ${SAVE}>Right</button>` },
    async run({ open, call }) {
      await open();
      await call('browser_click', { target: "getByTestId('go')" });
    },
  },
  {
    name: 'timeout-action',
    ...context,
    pages: { '/': `<button disabled ${SAVE}>Save</button>` },
    expect: true,
    async run({ open, call, ask }) {
      await open();
      await ask('void setTimeout(() => document.querySelector("button").disabled = false, 4000)');
      const { isError } = await call('browser_click', { target: 'button' }, mayFail);
      await open();
      return isError;
    },
  },
  {
    name: 'timeout-navigation',
    ...context,
    pages: { ...HOME, '/slow': () => sleep(15_000, { body: '{}' }, { ref: false }) },
    expect: true,
    async run({ open }) {
      const began = Date.now();
      await open('/slow', mayFail);
      const hasGivenUp = Date.now() - began < 12_000;
      await open();
      return hasGivenUp;
    },
  },

  asking('config-screen', json, '[innerWidth, screen.width, devicePixelRatio, navigator.maxTouchPoints > 0]', [
    900,
    1000,
    2,
    true,
  ]),
  asking('config-launch-args', json, 'typeof gc', 'function'),
  asking('config-region', json, '[navigator.language, (1.5).toLocaleString(), new Date(0).getHours()]', [
    'de-DE',
    '1,5',
    9,
  ]),
  asking(
    'config-geolocation',
    json,
    'new Promise((done) => navigator.geolocation.getCurrentPosition((at) => done(at.coords.longitude), done))',
    20,
  ),
  asking(
    'config-media',
    json,
    `['prefers-color-scheme: dark', 'prefers-reduced-motion', 'forced-colors', 'prefers-contrast: more']
      .every((query) => matchMedia('(' + query + ')').matches)`,
    true,
  ),
  {
    name: 'config-headers-and-credentials',
    ...json,
    pages: {
      '/': ({ headers }) =>
        headers.authorization === `Basic ${btoa('member:open-sesame')}`
          ? {
              html: '<script>document.write("Welcome")</script>',
              headers: { 'content-security-policy': "script-src 'none'" },
            }
          : { status: 401, headers: { 'www-authenticate': 'Basic' } },
    },
    expect: ['blue', 'de-DE', 'Welcome'],
    async run({ open, ask, site }) {
      await open();
      const { headers } = site.requests.at(-1);
      return [headers['x-team'], headers['accept-language'].split(',')[0], await ask('document.body.innerText')];
    },
  },
  asking(
    'ini-then-variables-then-flags',
    {
      flags: ['--user-agent', 'Flag'],
      env: {
        PLAYWRIGHT_MCP_CONFIG: 'conf/pw.ini',
        PLAYWRIGHT_MCP_USER_AGENT: 'Variable',
        PLAYWRIGHT_MCP_VIEWPORT_SIZE: '700x400',
      },
      files: {
        'conf/pw.ini': `; ours\r\nbrowser.initScript = early.js\r\nbrowser.contextOptions.viewport = 640x480\r\nbrowser.contextOptions.locale = fr-FR\r\n`,
        'conf/early.js': 'window.early = true',
      },
    },
    '[early, navigator.language, innerWidth, navigator.userAgent]',
    [true, 'fr-FR', 700, 'Flag'],
  ),

  asking('mobile', { flags: ['--mobile'] }, DEVICE),
  {
    name: 'mobile-click-on-a-wide-page',
    flags: ['--mobile'],
    pages: {
      '/': `<button ${SAVE}>Near</button><p style="margin: 2500px 0 0 800px"><button id="far" ${SAVE}>Far</button>`,
    },
    async run({ open, call }) {
      await open();
      await call('browser_click', { target: '#far' });
    },
  },
  asking('device', { flags: ['--device', 'iPhone 15', '--browser', 'chromium'] }, DEVICE),

  {
    name: 'proxy',
    flags: ['--proxy-server', 'http://gate:word@{proxy}'],
    prepare: proxy,
    expect: [['http://127.0.0.1/page'], 0],
    async run({ open, server, site }) {
      await open('/page');
      return [server.values.proxied, site.requests.length];
    },
  },
  {
    name: 'proxy-bypass',
    flags: ['--proxy-server', '{proxy}', '--proxy-bypass', 'localhost,.test'],
    prepare: proxy,
    pages: HOME,
    expect: ['localhost'],
    run: ({ open, site }) => open('{other}/').then(() => hosts(site)),
  },
  ...[[], ['--ignore-https-errors']].map((flags) => ({
    name: flags.length > 0 ? 'ignore-https-errors' : 'https-errors',
    flags,
    prepare: untrustedSite,
    expect: flags.length,
    run: ({ open, server }) => open('{untrusted}/', mayFail).then(() => server.values.served.length),
  })),
  {
    name: 'user-data-dir',
    base: [...LAUNCH, '--user-data-dir', 'data'],
    pages: HOME,
    expect: ['kept=yes', true],
    async run({ open, call, ask, server }) {
      await open();
      await ask('document.cookie = "kept=yes; max-age=1000"');
      await call('browser_close');
      await open();
      return [await ask('document.cookie'), existsSync(join(server.folder, 'data/Default'))];
    },
  },

  {
    name: 'output-files',
    ...output,
    pages: HOME,
    expect: { isAbsolute: true, images: 0, hasOlder: false },
    async run({ open, call, read, server }) {
      await open();
      const { text, images } = await call('browser_take_screenshot');
      return {
        isAbsolute: text.includes(`(${server.folder}/out/`),
        images: images.length,
        hasOlder: read('out/older.bin') !== null,
      };
    },
  },
  {
    name: 'snapshot-mode-and-boxes',
    ...output,
    pages: { '/': '<button style="position: absolute; inset: 10px 20px; width: 100px; height: 30px">Go</button>' },
    expect: [false, '20,10,100,30'],
    async run({ open, call }) {
      const [arrival, { text }] = [await open(), await call('browser_snapshot')];
      return [arrival.text.includes('### Snapshot'), /button "Go".*box=([\d,]+)/.exec(text)?.[1]];
    },
  },
  {
    name: 'console-level',
    ...output,
    pages: { '/': '<script>console.info("Chatter"); console.error("Trouble")</script>' },
    expect: [true, false],
    async run({ open, call }) {
      await open();
      const { text } = await call('browser_console_messages', { level: 'error' });
      return ['Trouble', 'Chatter'].map((word) => text.includes(word));
    },
  },
  {
    name: 'caps-and-no-webmcp',
    ...output,
    pages: { '/': '<form toolname="order" tooldescription="Orders"><input name="what"></form>' },
    expect: [true, false, false],
    async run({ open, server }) {
      const { text } = await open();
      const names = (await server.client.listTools()).tools.map((tool) => tool.name);
      return [names.includes('browser_pdf_save'), names.includes('webmcp_order'), text.includes('Orders')];
    },
  },
  {
    name: 'allow-unrestricted-file-access',
    ...output,
    expect: true,
    async run({ open, call }) {
      await open('file://{folder}/local.html');
      return (await call('browser_snapshot')).text.includes('On the disk');
    },
  },

  {
    name: 'allowed-origins',
    flags: ['--allowed-origins', '{site};https://example.test'],
    pages: { ...HOME, '/mixed': '<img src="{other}/api/picture" alt=""><img src="/api/picture" alt="">' },
    expect: ['127.0.0.1'],
    async run({ open, site }) {
      await open('{other}/', mayFail);
      // Playwright MCP answers before its error page is there, and that page would cut off the next navigation.
      await sleep(1000);
      await open('/mixed');
      return hosts(site);
    },
  },
  {
    name: 'blocked-origins',
    ...guarded,
    pages: { '/': '<iframe src="{other}/frame"></iframe>' },
    expect: ['127.0.0.1'],
    run: ({ open, site }) => open().then(() => hosts(site)),
  },
  {
    name: 'blocked-origins-by-redirect',
    ...guarded,
    pages: { '/': ({ host }) => ({ status: 302, headers: { location: `//localhost:${host.split(':')[1]}/api/on` } }) },
    expect: ['127.0.0.1', 'localhost'],
    differs: { id: 'origins', in: ['errors', 'result'] },
    run: ({ open, site }) => open().then(() => hosts(site)),
  },
  {
    name: 'secrets',
    ...guarded,
    pages: {
      '/': '<form method="post" action="/in"><input name="word"></form>',
      '/in': ({ body }) => ({ html: body }),
    },
    expect: false,
    async run({ open, call }) {
      await open();
      await call('browser_type', { target: 'input', text: 'SHOP_PASSWORD', submit: true });
      return (await call('browser_snapshot')).text.includes('correct-horse-9');
    },
  },
  {
    name: 'redact-url-params',
    ...guarded,
    pages: { '/': () => ({ status: 302, headers: { location: '/back?code=one-time-77&tab=2' } }), '/back': 'Back' },
    expect: [false, true],
    run: ({ open }) => open().then(({ text }) => ['one-time-77', 'tab=2'].map((part) => text.includes(part))),
  },
];
