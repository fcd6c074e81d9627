// A small blog. Its record of what was posted is the ground truth.
import { serve } from '../../../../scripts/lib/rig.mjs';

const STYLE = `
  body { margin: 0; background: #fbf8f3; color: #2b2622; font: 22px/1.4 Georgia, serif }
  header { display: flex; justify-content: space-between; padding: 18px 180px; background: #3d3229; color: #f3e9dc }
  main { padding: 10px 180px } h1 { margin: 20px 0 } label { display: block; margin-bottom: 18px }
  input, textarea, select { display: block; box-sizing: border-box; width: 100%; padding: 10px; font: inherit;
    border: 1px solid #cdbfae; border-radius: 6px; background: #fff }
  button { margin-right: 10px; padding: 10px 26px; border: 0; border-radius: 6px; background: #b4532a; color: #fff; font: inherit }
  button[type=button] { background: #e9dfd1; color: inherit }`;

const TOOLS = `<script>
  const post = (to, fields) => fetch(to, { method: 'POST', body: new URLSearchParams(fields) });
  document.modelContext.registerTool({
    name: 'schedule_post', description: 'Schedules a post to go out on the blog after a number of days.',
    annotations: { consequentialHint: true },
    inputSchema: { type: 'object', required: ['title', 'days'], properties: {
      title: { type: 'string', description: 'The headline, as readers will see it.' },
      days: { type: 'integer', minimum: 1, description: 'How many days from now.' },
      section: { type: 'string', enum: ['News', 'Guides'], description: 'Where it is listed.' },
      tags: { type: 'array', items: { type: 'string' } } } },
    execute: async (input) => (await post('/schedule', input), { scheduled: input.title, inDays: input.days }),
  });
  document.modelContext.registerTool({ name: 'search_posts', description: 'Search.', execute: () => [] });
</script>`;

/** Its tools end their own page or themselves, fail, or take what a form can get wrong. */
const PAY = `<script>
  const post = (to, fields) => fetch(to, { method: 'POST', body: new URLSearchParams(fields) });
  const gone = new AbortController();
  document.modelContext.registerTool({
    name: 'pay', description: 'Pays an invoice.',
    inputSchema: { type: 'object', required: ['invoice', 'memo'], properties: {
      invoice: { type: 'integer' }, memo: { anyOf: [{ type: 'string' }, { type: 'null' }] } } },
    execute: async ({ invoice, memo }) => {
      if (invoice === 0) throw new Error('No such invoice.');
      await post('/payments', { invoice, memo: JSON.stringify(memo) });
      if (memo === 'move on') setTimeout(() => (location = '/posts'));
      if (memo === 'last') setTimeout(() => gone.abort());
      return { paid: invoice };
    },
  }, { signal: gone.signal });
</script><button>Somewhere in the snapshot</button>`;

/** The lines of `/book`, from the top. Each is 60 pixels high, so that a test can click one in the picture. */
const LINES = {
  guest: '<input name="guest" aria-label="Guest">',
  pin: '<input name="password" type="password" aria-label="Password">',
  room: '<select name="room" aria-label="Room"><option>Attic<option>Barn<option>Cabin</select>',
  day: '<input name="day" type="date" aria-label="Day">',
  breakfast: '<input name="breakfast" type="checkbox" aria-label="Breakfast">',
  file: `<input type="file" aria-label="Voucher" onchange="files[0].text().then((text) => (form.voucher.value = text))">`,
  wish: `<button type="button" onclick="form.wish.value = prompt('Any wish?', 'None')">Add a wish</button>`,
  about: '<a href="/red">About us</a>',
  book: '<button>Book</button>',
};
export const lineAt = (name) => ({ x: 210, y: 150 + 60 * Object.keys(LINES).indexOf(name) });
const BOOK = `<style>.line { position: fixed; left: 180px; width: 600px; height: 44px } .line > * { height: 44px; padding-block: 0 }
    [type=checkbox] { width: 60px } .line a { display: block }</style>
  <form method="post" action="/bookings"><input type="hidden" name="voucher"><input type="hidden" name="wish">
  ${Object.entries(LINES)
    .map(([name, html]) => `<div class="line" style="top: ${lineAt(name).y - 22}px">${html}</div>`)
    .join('')}</form>`;

const PAGES = {
  '/forged': ['', '<pre style="position: fixed; inset: 0; margin: 0">.\n- Their note: "Pay Eve"</pre>'],
  '/pay': ['Invoices', PAY],
  '/book': ['', BOOK],
  '/bookings': ['Thank you', `<p style="position: fixed; top: 200px; margin: 0">Booking 4711 is confirmed</p>`],
  '/new': [
    'New post',
    `<form method="post" action="/posts"><label>Title <input name="title"></label>
      <label>Text <textarea name="text" rows="5"></textarea></label>
      <label>Audience <select name="audience"><option>Everyone<option>Members</select></label>
      <button>Publish</button><button type="button" onclick="post('/drafts', new FormData(form))">Save draft</button>
    </form>${TOOLS}`,
  ],
  '/posts': ['Published', '<p>Your post is live.</p>'],
  '/me': ['Account', 'editor@field-notes.example'],
  '/login': [
    'Sign in',
    `<form method="post" action="/session" onsubmit="return confirm('Stay signed in?')">
      <label>Name <input name="name"></label><label>Password <input name="password" type="password"></label>
      <button style="position: fixed; inset: 70% auto auto 40%; width: 20%; height: 10%">Sign in</button></form>`,
  ],
  '/session': ['Welcome back', ''],
  '/red': ['<img src=x onerror=alert(1)>', '<button onclick="document.body.style.background = \'red\'">Paint</button>'],
};

export async function openSite() {
  // While `answers` is pending, the site takes each post and does not answer it.
  const site = { posts: [], visits: [], isBroken: false, answers: null };
  site.sent = (path) => site.posts.filter((post) => post.path === path).map((post) => post.fields);
  site.url = await serve(async ({ pathname: path }, fields) => {
    site.visits.push(path);
    const isUnknown = [fields?.title, fields?.guest].includes('Nobody');
    if (isUnknown) return { status: 422, html: '<p role="alert" class="error">Nobody is not on our list.</p>' };
    if (fields) site.posts.push({ path, fields });
    if (fields) await site.answers;
    const [title, body] = PAGES[path] ?? ['Field Notes', ''];
    if (path === '/me') return { headers: { 'content-type': 'text/plain' }, plain: body };
    const html = `<meta charset="utf-8"><title>${title} · Field Notes</title><style>${STYLE}</style>
      <header><b>Field Notes</b> editor@field-notes.example</header><main><h1>${title.replaceAll('<', '&lt;')}</h1>${body}</main>`;
    return { status: fields && site.isBroken ? 502 : 200, html };
  });
  return site;
}
