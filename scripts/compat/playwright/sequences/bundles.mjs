// Sequences for the tools behind Playwright MCP's `--caps`.

const flags = ['--caps', 'config,pdf,network,storage,testing,vision', '--timeout-action', '1500'];
// Playwright MCP waits 5 s for an answer that nobody reads.
const POST = `<script>const post = async (value) => {
  const answer = await fetch('/api/note', { method: 'POST', body: JSON.stringify(value) });
  return answer.text().then(() => answer);
}</script>`;
const page = (html) => ({ '/': POST + html });

const PAD = page(`<body style="margin: 0; height: 3000px; user-select: none"><script>
  const seen = [];
  for (const type of ['mousedown', 'mouseup', 'dblclick']) {
    addEventListener(type, (event) => seen.push([type, event.clientX, event.clientY, event.button].join()));
  }
  let last;
  addEventListener('mousemove', (event) => { last = [event.clientX, event.clientY, event.buttons].join() });
</script>`);
const FORM = page(`<h1>Basket</h1><p hidden>Secret offer</p><ul><li>Milk<li>Green tea</ul>
  <label>City <input value=Oslo></label><input type=checkbox checked aria-label=Gift><input placeholder=Coupon>
  <select><option value=l>Large</select><button data-testid=pay>Pay</button><button>Cancel</button>
  <iframe id=help srcdoc="<button>Help</button>"></iframe>`);
const FETCH = `(path) => fetch(path).then(async (answer) => [answer.status, answer.headers.get('content-type'), await answer.text()], () => 'failed')`;

/** Each check is a tool's name without `browser_verify_`, and its arguments. Gives which of them failed. */
async function failures({ open, call }, checks) {
  await open();
  const failed = [];
  for (const [name, input] of checks)
    failed.push((await call(`browser_verify_${name}`, input, { mayFail: true })).isError);
  return failed;
}

const all = [
  {
    name: 'mouse-click',
    pages: PAD,
    async run({ open, call, ask }) {
      await open();
      await call('browser_mouse_click_xy', { x: 30, y: 40 });
      await call('browser_mouse_click_xy', { x: 50, y: 60, clickCount: 2, delay: 20 });
      await call('browser_mouse_click_xy', { x: 70, y: 80, button: 'middle' });
      return ask('seen');
    },
  },
  {
    name: 'mouse-by-steps',
    pages: PAD,
    expect: ['90,100,1', ['mousedown,10,20,0', 'mouseup,90,100,0']],
    async run({ open, call, ask }) {
      await open();
      await call('browser_mouse_move_xy', { x: 10, y: 20 });
      await call('browser_mouse_down');
      await call('browser_mouse_move_xy', { x: 90, y: 100 });
      const last = await ask('last');
      await call('browser_mouse_up');
      return [last, await ask('seen')];
    },
  },
  {
    name: 'mouse-drag',
    pages: PAD,
    expect: ['mousedown,10,20,0', 'mouseup,200,150,0'],
    async run({ open, call, ask }) {
      await open();
      await call('browser_mouse_drag_xy', { startX: 10, startY: 20, endX: 200, endY: 150 });
      return ask('seen');
    },
  },
  {
    name: 'mouse-drags-an-element',
    pages: page(`<p id=card draggable=true ondragstart="event.dataTransfer.setData('text/plain', 'card')">Card</p>
      <p id=done ondragover="event.preventDefault()" ondrop="post(event.dataTransfer.getData('text/plain'))">Done</p>`),
    expect: 'card',
    async run({ open, call, site }) {
      await open();
      await call('browser_hover', { target: '#card' });
      await call('browser_mouse_down');
      await call('browser_hover', { target: '#done' });
      await call('browser_hover', { target: '#done' });
      await call('browser_mouse_up');
      await call('browser_wait_for', { time: 0.3 });
      return JSON.parse(site.requests.at(-1).body);
    },
  },
  {
    name: 'mouse-wheel',
    pages: PAD,
    expect: 300,
    async run({ open, call, ask }) {
      await open();
      await call('browser_mouse_wheel', { deltaY: 300 });
      await call('browser_wait_for', { time: 0.5 });
      return ask('scrollY');
    },
  },
  {
    name: 'verify-what-is-shown',
    pages: FORM,
    expect: [false, false, true, false, true, false, true],
    run: (kit) =>
      failures(kit, [
        ['element_visible', { role: 'heading', accessibleName: 'Basket' }],
        ['element_visible', { role: 'button', accessibleName: 'Help' }],
        ['element_visible', { role: 'link', accessibleName: 'Basket' }],
        ['text_visible', { text: 'green tea' }],
        ['text_visible', { text: 'Secret offer' }],
        ['list_visible', { element: 'Items', target: 'ul', items: ['Milk', 'Green tea'] }],
        ['list_visible', { element: 'Items', target: 'ul', items: ['Milk', 'Basket'] }],
      ]),
  },
  {
    name: 'verify-values',
    pages: FORM,
    expect: [false, true, false, true, false],
    run: (kit) =>
      failures(
        kit,
        [
          ['textbox', 'label input', 'Oslo'],
          ['textbox', 'label input', 'oslo'],
          ['checkbox', '[type=checkbox]', 'true'],
          ['checkbox', '[type=checkbox]', 'false'],
          ['combobox', 'select', 'l'],
        ].map(([type, target, value]) => ['value', { type, element: 'Field', target, value }]),
      ),
  },
  {
    name: 'generate-locator',
    pages: FORM,
    async run({ open, call, ref }) {
      await open();
      const locators = [];
      for (const line of ['"Pay"', '"Cancel"', '"City"', '"Help"']) {
        const { text } = await call('browser_generate_locator', { target: await ref(line) });
        locators.push(text.split('\n')[1]);
      }
      return locators;
    },
  },
  {
    name: 'pdf',
    pages: FORM,
    expect: '%PDF-',
    async run({ open, call, read }) {
      await open();
      await call('browser_pdf_save', { filename: 'basket.pdf' });
      await call('browser_pdf_save', { filename: '../outside.pdf' }, { mayFail: true });
      return read('basket.pdf').slice(0, 5);
    },
  },
  {
    name: 'get-config',
    expect: true,
    run: async ({ call }) => (await call('browser_get_config')).text.includes('1500'),
  },
  {
    name: 'cookies',
    isAlone: true,
    pages: { ...page('<p>Home</p>'), '/shop/': '<p>Shop</p>' },
    async run({ open, call, site }) {
      const listed = async (tool, input) =>
        (await call(tool, input)).text.match(/\w+=\w+ \(domain: [\w.]+, path: [\w/]+/g)?.sort();
      const sent = async () => (await open('/shop/')) && site.requests.at(-1).headers.cookie?.split('; ').sort();
      await open();
      await call('browser_cookie_set', { name: 'a', value: '1' });
      await call('browser_cookie_set', {
        name: 'b',
        value: '2',
        path: '/shop',
        httpOnly: true,
        sameSite: 'Strict',
        expires: 4e9,
      });
      await call('browser_cookie_set', { name: 'c', value: '3', domain: 'localhost' });
      const seen = [
        await sent(),
        await listed('browser_cookie_list', {}),
        await listed('browser_cookie_list', { path: '/shop' }),
      ];
      seen.push(
        await listed('browser_cookie_list', { domain: 'localhost' }),
        await listed('browser_cookie_get', { name: 'b' }),
      );
      await call('browser_cookie_delete', { name: 'a' });
      seen.push(await sent());
      await call('browser_cookie_clear');
      return [...seen, await sent()];
    },
  },
  ...['local', 'session'].map((area) => ({
    name: `${area}-storage`,
    pages: page('<p>Home</p>'),
    expect: [['a=1', 'b=2'], ['b=2'], [], { b: '2' }, {}],
    async run({ open, call, ask }) {
      const tool = async (step, input) =>
        (await call(`browser_${area}storage_${step}`, input)).text.match(/\b[ab]=\d/g)?.sort() ?? [];
      await open();
      await tool('set', { key: 'a', value: '1' });
      await tool('set', { key: 'b', value: '2' });
      const seen = [await tool('list'), await tool('get', { key: 'b' }), await tool('get', { key: 'c' })];
      await tool('delete', { key: 'a' });
      seen.push(await ask(`({ ...${area}Storage })`));
      await tool('clear');
      return [...seen, await ask(`({ ...${area}Storage })`)];
    },
  })),
  {
    name: 'storage-state',
    isAlone: true,
    pages: page('<p>Home</p>'),
    async run({ open, call, ask, read }) {
      await open();
      await ask(`document.cookie = 'who=ada'; localStorage.theme = 'dark'`);
      await call('browser_storage_state', { filename: 'state.json' });
      await ask(
        `document.cookie = 'who=bo'; document.cookie = 'more=1'; localStorage.theme = 'light'; localStorage.more = 1`,
      );
      await call('browser_set_storage_state', { filename: 'state.json' });
      await call('browser_set_storage_state', { filename: 'missing.json' }, { mayFail: true });
      await open();
      const { cookies, origins } = JSON.parse(read('state.json'));
      const saved = [
        cookies.map(({ name, value, domain, path, expires }) => [name, value, domain, path, expires]),
        origins,
      ];
      return [saved, await ask('[document.cookie, { ...localStorage }]')];
    },
  },
  {
    name: 'offline',
    isAlone: true,
    pages: page('<p>Home</p>'),
    expect: [
      [false, 'failed'],
      [true, [200, 'application/json', '{}']],
    ],
    async run({ open, call, ask }) {
      await open();
      const seen = [];
      for (const state of ['offline', 'online']) {
        // The probe's own socket is cut off too, so the page is asked beforehand and answers afterwards.
        await ask(
          `void addEventListener('${state}', () => { window.${state} = Promise.all([navigator.onLine, (${FETCH})('/api/a')]) })`,
        );
      }
      await call('browser_network_state_set', { state: 'offline' });
      await call('browser_wait_for', { time: 0.3 });
      await call('browser_network_state_set', { state: 'online' });
      await call('browser_wait_for', { time: 0.3 });
      seen.push(await ask('offline'), await ask('online'));
      return seen;
    },
  },
  {
    name: 'route-answers',
    isAlone: true,
    pages: page('<p>Home</p>'),
    async run({ open, call, ask }) {
      const fetched = (...paths) => ask(`Promise.all(${JSON.stringify(paths)}.map(${FETCH}))`);
      await call('browser_route', {
        pattern: '**/api/{a,b}',
        status: 418,
        body: '[1]',
        contentType: 'application/json',
      });
      await open();
      await call('browser_route', { pattern: '**/api/b', body: 'newer', contentType: 'text/plain' });
      const seen = [
        await fetched('/api/a', '/api/b', '/api/c', '/api/a?x'),
        (await call('browser_route_list')).text.match(/\d\. \S+/g),
      ];
      await call('browser_unroute', { pattern: '**/api/b' });
      seen.push(await fetched('/api/b'));
      await call('browser_tabs', { action: 'new' });
      await open();
      seen.push(await fetched('/api/a'));
      await call('browser_unroute');
      return [...seen, await fetched('/api/a')];
    },
  },
  {
    name: 'route-edits-headers',
    isAlone: true,
    pages: page('<p>Home</p>'),
    expect: ['blue', null, 'yes'],
    async run({ open, call, ask, site }) {
      await open();
      await call('browser_route', { pattern: '**/api/*', headers: ['X-Team: blue'], removeHeaders: 'x-gone' });
      await ask(`fetch('/api/a', { headers: { 'x-gone': '1', 'x-kept': 'yes' } }).then(() => 1)`);
      return ['x-team', 'x-gone', 'x-kept'].map((name) => site.requests.at(-1).headers[name] ?? null);
    },
  },
];

export const sequences = [
  ...all.map((sequence) => ({ flags, ...sequence })),
  {
    name: 'without-caps',
    pages: PAD,
    async run({ open, call }) {
      await open();
      await call('browser_mouse_click_xy', { x: 5, y: 5 }, { mayFail: true });
      await call('browser_cookie_list', {}, { mayFail: true });
      await call('browser_route', { pattern: '**', status: 500 }, { mayFail: true });
    },
  },
];
