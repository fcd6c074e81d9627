// Sequences for how a server is reached, and how it reaches a browser: HTTP, roots and attaching.
import { get } from 'node:http';
import { runningBrowser } from '../neighbours.mjs';
import { LAUNCH } from '../servers.mjs';

const FORM = { '/': '<form method="post" action="/done"><input name="word"></form>', '/done': '<h1>Done</h1>' };
const http = { isHttp: true, flags: ['--port', '0', '--host', '127.0.0.1', '--allowed-hosts', '*'] };
const shared = { isHttp: true, flags: ['--port', '0', '--shared-browser-context'] };

async function submit({ open, call }, options, text = 'hello') {
  await open('/', options);
  await call('browser_type', { target: 'input', text, submit: true }, options);
}

function statusOf(address, headers) {
  return new Promise((done, fail) =>
    get(address, { headers }, (answer) => done(answer.destroy().statusCode)).on('error', fail),
  );
}

/** Whether a second client of the same server gets the first one's cookie. */
const sharing = (name, setup, expect) => ({
  name,
  ...setup,
  pages: { '/': '<h1>Home</h1>' },
  expect,
  async run({ open, ask, server }) {
    await open();
    await ask('document.cookie = "first=yes"');
    await open('/', { client: await server.connect() });
    return ask('document.cookie');
  },
});

/** Where a file with a relative name ends up, when the client's root is not the working folder. */
const rooted = (name, flags, expect) => ({
  name,
  flags,
  root: 'inner',
  files: { 'inner/.git/HEAD': '' },
  pages: FORM,
  expect,
  async run({ open, call, read }) {
    await open();
    await call('browser_take_screenshot', { filename: 'shot.png' });
    return ['shot.png', 'inner/shot.png'].filter((path) => read(path) !== null);
  },
});

export const sequences = [
  { name: 'mcp', ...http, pages: FORM, run: submit },
  {
    name: 'sse',
    ...http,
    pages: FORM,
    run: async (kit) => submit(kit, { client: await kit.server.connect('/sse') }, 'again'),
  },
  sharing('a-context-for-each-client', http, ''),
  {
    name: 'allowed-hosts',
    ...http,
    expect: 200,
    run: ({ server }) => statusOf(server.address('/sse'), { host: 'tunnel.test' }),
  },
  {
    name: 'no-token',
    ...http,
    expect: 200,
    differs: { id: 'token', in: ['result'] },
    run: ({ server }) => statusOf(`${server.origin}/sse`),
  },
  sharing('shared-browser-context', { ...shared, base: LAUNCH }, 'first=yes'),
  sharing('shared-and-isolated', { ...shared, differs: { id: 'shared-context', in: ['result'] } }, ''),
  rooted('roots', [], ['inner/shot.png']),
  rooted('ignore-roots', ['--ignore-roots'], ['shot.png']),
  {
    name: 'cdp-header',
    base: [],
    flags: ['--cdp-endpoint', '{guarded}', '--cdp-header', 'X-Key: k1', '--cdp-timeout', '20000'],
    prepare: runningBrowser,
    pages: FORM,
    run: submit,
  },
  {
    name: 'cdp-endpoint',
    base: [],
    flags: ['--cdp-endpoint', '{endpoint}'],
    prepare: runningBrowser,
    pages: FORM,
    expect: 1,
    differs: { id: 'attach-tabs', in: ['result'] },
    async run(kit) {
      await submit(kit);
      const targets = await (await fetch(`${kit.server.values.endpoint}/json/list`)).json();
      return targets.filter(({ type }) => type === 'page').length;
    },
  },
];
