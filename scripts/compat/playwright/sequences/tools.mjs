// Sequences for Playwright MCP's default tools.

// Playwright MCP waits 5 s for an answer that nobody reads.
const POST = `<script>const post = async (value) => {
  const answer = await fetch('/api/note', { method: 'POST', body: JSON.stringify(value) });
  return answer.text().then(() => answer);
}</script>`;
const page = (html) => ({ '/': POST + html, '/next': '<title>Next</title><h1>Next</h1>' });
/** Playwright MCP ignores the variable, and its scripts may always act. */
const FULL = { SUREFOOT_EVALUATE: 'full' };
const FILES = { 'notes.txt': 'Some notes', 'data.csv': 'a,b' };

const BOARD = `<style>div { padding: 30px; border: 1px solid }</style>
  <div id=card draggable=true ondragstart="event.dataTransfer.setData('text/plain', 'card 1')">Card</div>
  <p style="height: {gap}px"></p>
  <div id=done ondragover="event.preventDefault()"
    ondrop="event.preventDefault(); this.append(card); post(event.dataTransfer.getData('text/plain'))">Done</div>`;
const ZONE = `<div id=zone style="padding: 40px" ondragover="event.preventDefault()" ondrop="took(event)">Drop here</div><p>Plain</p>
  <script>async function took(event) {
    event.preventDefault();
    const { files } = event.dataTransfer, text = event.dataTransfer.getData('text/plain');
    post([text, await Promise.all([...files].map(async (file) => [file.name, file.type, await file.text()]))]);
  }</script>`;
const LOGS = `<script>
  console.log('plain', 1, { a: 1 }, [2, 3]); console.warn('careful'); console.error('broken'); console.debug('detail');
</script><script>throw new Error('thrown')</script><a href=/next>Next</a>`;
const REQUESTS = `<button onclick="fetch('/api/users?page=2').then((answer) => answer.text()).then(() => post({ name: 'Ada' }))">Load</button>`;

const linesOf = (text, pattern) => text.split('\n').flatMap((line) => pattern.exec(line)?.[1] ?? []);
const consoleLines = ({ text }) => linesOf(text, /^(\[[A-Z]+\] .*?)( @ .*)?$/);
const requestLines = ({ text }) => linesOf(text, /^\d+\. (.*)/).filter((line) => !line.includes('favicon'));
const pngSize = (bytes) => bytes && [bytes.readUInt32BE(16), bytes.readUInt32BE(20)];

export const sequences = [
  {
    name: 'navigate-and-back',
    pages: page('<a href=/next>Next</a>'),
    async run({ open, call }) {
      await open();
      await call('browser_click', { target: 'a' });
      await call('browser_navigate_back');
    },
  },
  {
    name: 'navigate-to-a-file',
    async run({ call, server }) {
      await call('browser_navigate', { url: `file://${server.folder}/` }, { mayFail: true });
    },
  },
  {
    name: 'error-status',
    pages: { '/': () => ({ status: 404, html: 'Nothing here' }) },
    differs: { id: 'verdicts', in: ['errors'] },
    run: async ({ open }) => void (await open()),
  },
  {
    name: 'clicks',
    pages: page(
      `<button onmousedown="post([event.button, event.detail, event.shiftKey, event.altKey])">Press</button>`,
    ),
    async run({ open, call }) {
      await open();
      for (const more of [{}, { button: 'middle' }, { modifiers: ['Shift', 'Alt'] }, { button: 'right' }]) {
        await call('browser_click', { target: 'button', ...more });
      }
    },
  },
  {
    name: 'double-click-and-hover',
    pages: page(`<button ondblclick="post('twice')">Open</button><p onmouseenter="this.append(' seen')">Menu</p>`),
    async run({ open, call }) {
      await open();
      await call('browser_click', { target: 'button', doubleClick: true });
      await call('browser_hover', { target: 'p' });
    },
  },
  {
    name: 'type',
    pages: page(
      '<form method=post action=/next><input name=a value=old><input name=b><input type=date name=c><button>Go</button></form>',
    ),
    async run({ open, call }) {
      await open();
      await call('browser_type', { target: '[name=a]', text: 'Oslo é' });
      await call('browser_type', { target: '[name=c]', text: '2027-03-09' });
      await call('browser_type', { target: '[name=b]', text: 'one', slowly: true });
      await call('browser_type', { target: '[name=b]', text: ' two', slowly: true, submit: true });
    },
  },
  {
    name: 'type-too-much',
    pages: page('<input maxlength=3>'),
    differs: { id: 'verdicts', in: ['errors'] },
    async run({ open, call }) {
      await open();
      await call('browser_type', { target: 'input', text: '94110' });
    },
  },
  {
    name: 'fill-form',
    pages: page(`<input id=a><input id=b type=checkbox><input id=c type=radio><input id=e type=range>
      <select id=d><option value=s>Small<option value=l>Large</select>`),
    async run({ open, call }) {
      await open();
      const values = {
        a: ['textbox', 'Ada'],
        b: ['checkbox', 'true'],
        c: ['radio', 'true'],
        d: ['combobox', 'Large'],
        e: ['slider', '70'],
      };
      const fields = Object.entries(values).map(([name, [type, value]]) => ({ target: `#${name}`, name, type, value }));
      await call('browser_fill_form', { fields });
    },
  },
  {
    name: 'select-option',
    pages: page('<select multiple><option value=a>Ash<option value=b>Birch<option value=c>Cedar</select>'),
    async run({ open, call }) {
      await open();
      await call('browser_select_option', { target: 'select', values: ['a', 'Cedar'] });
    },
  },
  {
    name: 'press-key',
    pages: page(`<input onkeydown="event.key === 'Enter' && post(this.value)">`),
    async run({ open, call }) {
      await open();
      await call('browser_type', { target: 'input', text: 'old' });
      for (const key of ['Control+a', 'x', 'ArrowLeft', 'y', 'Enter']) await call('browser_press_key', { key });
    },
  },
  {
    name: 'file-upload',
    files: FILES,
    pages: page('<input type=file multiple>'),
    async run({ open, call }) {
      await open();
      await call('browser_file_upload', { paths: ['notes.txt'] }, { mayFail: true });
      await call('browser_click', { target: 'input' });
      await call('browser_file_upload', {});
      await call('browser_click', { target: 'input' });
      await call('browser_file_upload', { paths: ['notes.txt', 'data.csv'] });
    },
  },
  {
    name: 'dialogs',
    pages: page(
      `<button id=a onclick="post(confirm('Sure?'))">A</button><button id=b onclick="post(prompt('Name?'))">B</button>`,
    ),
    async run({ open, call }) {
      await open();
      await call('browser_handle_dialog', { accept: true }, { mayFail: true });
      await call('browser_click', { target: '#a' });
      await call('browser_click', { target: '#b' }, { mayFail: true });
      await call('browser_handle_dialog', { accept: false });
      await call('browser_click', { target: '#b' });
      await call('browser_handle_dialog', { accept: true, promptText: 'Ada' });
    },
  },
  {
    name: 'wait-for',
    pages: page('<p>Loading</p>'),
    async run({ open, call, ask }) {
      await open();
      await ask(`void setTimeout(() => { document.querySelector('p').textContent = 'Ready' }, 300)`);
      await call('browser_wait_for', { text: 'Ready' });
      await call('browser_wait_for', { textGone: 'Loading' });
      await call('browser_wait_for', { time: 0.1 });
      await call('browser_wait_for', { text: 'Never', time: 0.3 }, { mayFail: true });
      await call('browser_wait_for', {}, { mayFail: true });
    },
  },
  {
    name: 'drag',
    pages: page(BOARD.replace('{gap}', '10')),
    async run({ open, call }) {
      await open();
      await call('browser_drag', {
        startTarget: '#card',
        startElement: 'Card',
        endTarget: '#done',
        endElement: 'Done',
      });
    },
  },
  {
    name: 'drag-by-pointer',
    pages: page(`<p id=a onpointerdown="window.held = true">Item</p><p style="height: 2000px"></p>
      <p id=b onpointerup="post(window.held)">Bin</p>`),
    async run({ open, call }) {
      await open();
      await call('browser_drag', { startTarget: '#a', endTarget: '#b' });
    },
  },
  {
    name: 'drop',
    files: FILES,
    pages: page(ZONE),
    async run({ open, call }) {
      await open();
      await call('browser_drop', { target: '#zone', paths: ['notes.txt', 'data.csv'] });
      await call('browser_drop', { target: '#zone', data: { 'text/plain': 'Hello' } });
      await call('browser_drop', { target: '#zone' }, { mayFail: true });
      await call('browser_drop', { target: 'p', paths: ['notes.txt'] }, { mayFail: true });
    },
  },
  {
    name: 'snapshot',
    pages: page(
      '<main><ul><li><button>Deep</button></ul></main><button style="position: fixed; inset: 20px 0 0 10px; width: 80px; height: 30px">Box</button>',
    ),
    expect: [false, false, true, ['10,20,80,30']],
    async run({ open, call, read }) {
      await open();
      const part = await call('browser_snapshot', { target: 'main' });
      const saved = await call('browser_snapshot', { filename: 'page.yml' });
      const boxed = await call('browser_snapshot', { boxes: true, depth: 5 });
      const boxes = linesOf(boxed.text, /"Box".*\[box=(.*?)\]/);
      return [
        part.text.includes('"Box"'),
        saved.text.includes('"Deep"'),
        read('page.yml').includes('button "Deep"'),
        boxes,
      ];
    },
  },
  {
    name: 'find',
    pages: page('<p>Order 17 is late</p><h2>Other</h2><p>Order 23 is here</p>'),
    expect: [true, true, true, true],
    async run({ open, call, read }) {
      await open();
      const [words, none] = [
        await call('browser_find', { text: 'LATE' }),
        await call('browser_find', { text: 'zebra' }),
      ];
      const first = await call('browser_find', { regex: '/order \\d+/i', maxResults: 1 });
      await call('browser_find', { text: 'here', filename: 'found.md' });
      await call('browser_find', { text: 'a', regex: 'a' }, { mayFail: true });
      return [
        words.text.includes('Order 17'),
        none.text.includes('No matches found'),
        first.text.includes('Order 17'),
        read('found.md').includes('Order 23'),
      ];
    },
  },
  {
    name: 'evaluate-reads',
    pages: page('<title>Shop</title><p data-id=7>One</p>'),
    expect: ['Shop', { id: '7' }, 2],
    async run({ open, call, read }) {
      await open();
      const asked = [
        { function: '() => document.title' },
        { function: '(p) => ({ id: p.dataset.id })', target: 'p' },
        { function: '1 + 1' },
      ];
      const values = [];
      for (const each of asked) {
        await call('browser_evaluate', { ...each, filename: 'value.json' });
        values.push(JSON.parse(read('value.json')));
      }
      await call('browser_evaluate', { function: '() => missing.name' }, { mayFail: true });
      return values;
    },
  },
  {
    name: 'evaluate-may-not-act',
    pages: page('<p>One</p>'),
    differs: { id: 'scripts', in: ['errors', 'page'] },
    async run({ open, call }) {
      await open();
      await call('browser_evaluate', { function: `() => { document.title = 'Changed' }` });
    },
  },
  {
    name: 'evaluate-full',
    env: FULL,
    pages: page('<p>One</p>'),
    expect: 200,
    async run({ open, call, read }) {
      await open();
      await call('browser_evaluate', { function: `(p) => { p.textContent = 'Two' }`, target: 'p' });
      await call('browser_evaluate', {
        function: `async () => (await post('by script')).status`,
        filename: 'status.json',
      });
      await call(
        'browser_evaluate',
        { function: `() => { post('first'); throw new Error('then') }` },
        { mayFail: true },
      );
      return JSON.parse(read('status.json'));
    },
  },
  {
    name: 'run-code',
    pages: page('<p>One</p>'),
    differs: { id: 'no-run-code', in: ['errors'] },
    async run({ open, call }) {
      await open();
      await call('browser_run_code_unsafe', { code: 'async (page) => page.title()' });
    },
  },
  {
    name: 'screenshot',
    flags: ['--viewport-size', '400x300'],
    pages: page(
      '<body style="margin: 0"><div style="width: 120px; height: 50px"></div><div style="height: 950px"></div>',
    ),
    expect: [['image/png'], ['image/jpeg'], [], [120, 50], 1000],
    async run({ open, call, read }) {
      await open();
      const shoot = async (input) =>
        (await call('browser_take_screenshot', input)).images.map((image) => image.mimeType);
      const kinds = [await shoot({}), await shoot({ type: 'jpeg', scale: 'device' })];
      kinds.push(await shoot({ target: 'div >> nth=0', filename: 'part.png' }));
      await shoot({ fullPage: true, filename: 'whole.png' });
      await call('browser_take_screenshot', { target: 'body', fullPage: true }, { mayFail: true });
      return [...kinds, pngSize(read('part.png', null)), pngSize(read('whole.png', null))[1]];
    },
  },
  {
    name: 'scrollbars',
    pages: page('<div style="height: 5000px"></div>'),
    expect: 0,
    differs: { id: 'scrollbars', in: ['result'] },
    async run({ open, ask }) {
      await open();
      return ask('innerWidth - document.documentElement.clientWidth');
    },
  },
  ...['omit', 'only'].map((way) => ({
    name: `image-responses-${way}`,
    flags: ['--image-responses', way],
    pages: page('<p>One</p>'),
    async run({ open, call }) {
      await open();
      const { text, images } = await call('browser_take_screenshot');
      return [text !== '', images.length];
    },
  })),
  {
    name: 'snapshot-flags',
    flags: ['--snapshot-mode', 'none', '--snapshot-boxes'],
    pages: page('<button>Go</button>'),
    expect: [false, true],
    async run({ open, call }) {
      const arrival = await open();
      return [arrival.text.includes('### Snapshot'), (await call('browser_snapshot')).text.includes('[box=')];
    },
  },
  {
    name: 'tabs',
    isAlone: true,
    pages: page('<title>First</title><button onclick="post(1)">Go</button>'),
    expect: [2, 1],
    async run({ open, call, site }) {
      const count = async () => linesOf((await call('browser_tabs', { action: 'list' })).text, /^- (\d+):/).length;
      await open();
      await call('browser_tabs', { action: 'new', url: `${site.origin}/next` });
      const before = await count();
      await call('browser_tabs', { action: 'select', index: 0 });
      await call('browser_click', { target: 'button' });
      await call('browser_tabs', { action: 'select', index: 5 }, { mayFail: true });
      await call('browser_tabs', { action: 'close', index: 1 });
      return [before, await count()];
    },
  },
  {
    name: 'isolated-context',
    isAlone: true,
    pages: { '/in': ({ query }) => ({ html: 'In', headers: { 'set-cookie': `who=${query.as}` } }), '/me': 'Me' },
    expect: [null, 'who=bo', 'who=ada'],
    async run({ open, call, site }) {
      await open('/in?as=ada');
      const visit = (path, isolatedContext) =>
        call('browser_tabs', { action: 'new', url: site.origin + path, isolatedContext });
      await visit('/me', 'second');
      await open('/in?as=bo');
      await visit('/me', 'second');
      await visit('/me');
      return site.requests.filter(({ path }) => path === '/me').map(({ headers }) => headers.cookie ?? null);
    },
  },
  {
    name: 'close',
    isAlone: true,
    pages: { '/in': () => ({ html: 'In', headers: { 'set-cookie': 'who=ada' } }), '/me': 'Me' },
    expect: [null, 1],
    async run({ open, call, site }) {
      await open('/in');
      await call('browser_tabs', { action: 'new' });
      await call('browser_close');
      await open('/me');
      const tabs = linesOf((await call('browser_tabs', { action: 'list' })).text, /^- (\d+):/);
      return [site.requests.at(-1).headers.cookie ?? null, tabs.length];
    },
  },
  {
    name: 'resize',
    isAlone: true,
    pages: page('<p>One</p>'),
    expect: [
      [500, 400],
      [500, 400],
    ],
    async run({ open, call, ask }) {
      await open();
      await call('browser_resize', { width: 500, height: 400 });
      const size = await ask('[innerWidth, innerHeight]');
      await open('{other}/next');
      return [size, await ask('[innerWidth, innerHeight]')];
    },
  },
  {
    name: 'emulate-media',
    isAlone: true,
    pages: page('<p>One</p>'),
    expect: ['11000', '11111', '01110'],
    async run({ open, call, ask }) {
      const queries = [
        '(prefers-color-scheme: dark)',
        '(prefers-reduced-motion: reduce)',
        '(forced-colors: active)',
        '(prefers-contrast: more)',
        'print',
      ];
      const seen = [];
      await open();
      for (const input of [
        { colorScheme: 'dark', reducedMotion: 'reduce' },
        { forcedColors: 'active', contrast: 'more', media: 'print' },
        { colorScheme: null, media: null },
      ]) {
        await call('browser_emulate_media', input);
        seen.push(await ask(`${JSON.stringify(queries)}.map((query) => +matchMedia(query).matches).join('')`));
      }
      return seen;
    },
  },
  {
    name: 'console',
    pages: page(LOGS),
    async run({ open, call, read }) {
      await open();
      const lines = async (input) =>
        consoleLines(await call('browser_console_messages', input)).filter((line) => !line.includes('thrown'));
      const { text } = await call('browser_console_messages', { level: 'error' });
      await call('browser_console_messages', { level: 'warning', filename: 'console.log' });
      const levels = [await lines({}), await lines({ level: 'debug' }), await lines({ level: 'error' })];
      return [
        ...levels,
        /Total.*/.exec(text)[0],
        text.includes('Error: thrown'),
        read('console.log').includes('careful'),
      ];
    },
  },
  ...[[], ['--console-level', 'info']].map((flags) => ({
    name: `console-of-earlier-pages${flags.length ? '-kept' : ''}`,
    flags,
    isAlone: true,
    pages: page(LOGS),
    expect: [false, true],
    differs: flags.length ? undefined : { id: 'console', in: ['result'] },
    async run({ open, call }) {
      await open();
      await call('browser_click', { target: 'a' });
      const has = async (all) => (await call('browser_console_messages', { all })).text.includes('careful');
      return [await has(false), await has(true)];
    },
  })),
  {
    name: 'network-requests',
    pages: page(REQUESTS),
    async run({ open, call, read }) {
      await open('/next');
      await open();
      await call('browser_click', { target: 'button' });
      const list = async (input) => requestLines(await call('browser_network_requests', input));
      await call('browser_network_requests', { filename: 'requests.log' });
      const earlier = (await list({ static: true, all: true, filter: 'next$' })).at(-1);
      return [
        await list({}),
        await list({ static: true }),
        await list({ filter: 'us.rs' }),
        earlier,
        read('requests.log').includes('/api/note'),
      ];
    },
  },
  {
    name: 'network-request',
    pages: {
      ...page(REQUESTS),
      '/api/note': () => ({ status: 201, headers: { 'x-shelf': 'top' }, body: '{"id":41}' }),
    },
    expect: [true, true, true, true, true, '{"id":41}'],
    async run({ open, call, read }) {
      await open();
      await call('browser_click', { target: 'button' });
      const index = Number(linesOf((await call('browser_network_requests')).text, /^(\d+)\. \[POST/)[0]);
      const has = async (part, wanted) =>
        (await call('browser_network_request', { index, part })).text.includes(wanted);
      const found = [await has(undefined, '[201]'), await has('request-headers', 'content-type: text/plain')];
      found.push(await has('request-body', '{"name":"Ada"}'), await has('response-headers', 'x-shelf: top'));
      found.push(await has('response-body', '{"id":41}'));
      await call('browser_network_request', { index, part: 'response-body', filename: 'body.json' });
      await call('browser_network_request', { index: 9999 }, { mayFail: true });
      return [...found, read('body.json')];
    },
  },
  {
    name: 'credentials-in-requests',
    pages: page(`<button onclick="post({ password: 'open sesame' })">In</button>`),
    expect: true,
    differs: { id: 'credentials', in: ['result'] },
    async run({ open, call }) {
      await open();
      await call('browser_click', { target: 'button' });
      const index = Number(linesOf((await call('browser_network_requests')).text, /^(\d+)\. \[POST/)[0]);
      return (await call('browser_network_request', { index, part: 'request-body' })).text.includes('sesame');
    },
  },
  {
    name: 'older-spellings',
    pages: page(`<button onclick="post(1)">Go</button>`),
    differs: { id: 'spellings', in: ['errors', 'writes'] },
    async run({ open, call, ref }) {
      await open();
      await call('browser_click', { element: 'Go', ref: await ref('"Go"') }, { mayFail: true });
      await call('browser_tab_list', {}, { mayFail: true });
    },
  },
  {
    name: 'unknown-argument',
    pages: page(`<button onclick="post(1)">Go</button>`),
    differs: { id: 'spellings', in: ['errors', 'writes'] },
    async run({ open, call }) {
      await open();
      await call('browser_click', { target: 'button', dubbleClick: true });
    },
  },
  ...[[], ['--no-webmcp']].map((flags) => ({
    name: flags.length ? 'no-webmcp' : 'page-tools',
    flags: ['--config', 'config.json', ...flags],
    env: { SUREFOOT_LIST_PAGE_TOOLS: 'true' },
    files: { 'config.json': JSON.stringify({ browser: { launchOptions: { args: ['--enable-features=WebMCP'] } } }) },
    pages: page(`<script>document.modelContext.registerTool({
      name: 'add.item', description: 'Adds an item.', inputSchema: { type: 'object', properties: { name: { type: 'string' } } },
      execute: async (input) => (await post(input)).status,
    })</script><p>Shop</p>`),
    expect: flags.length ? [] : ['webmcp_add_item'],
    async run({ open, call, server }) {
      await open();
      await call('browser_snapshot');
      const names = (await server.client.listTools()).tools
        .map(({ name }) => name)
        .filter((name) => name.startsWith('webmcp_'));
      await call('webmcp_add_item', { name: 'Tea' }, { mayFail: flags.length > 0 });
      return names;
    },
  })),
];
