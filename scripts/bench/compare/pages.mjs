// The pages of a lending library's back office.
import { setTimeout as sleep } from 'node:timers/promises';

export const SLOW_REQUEST_MS = 100;
export const TABLE_ROWS = 1000;

const times = (count, draw) => Array.from({ length: count }, (_, index) => draw(index + 1)).join('');
const STATUS = `<p id="status" role="status">Nothing has happened yet.</p>
<script>const say = (words) => { document.getElementById('status').textContent = words; };</script>`;

export const shelfMark = (number) => `Volume ${String(number).padStart(4, '0')}`;
const volumes = (count) =>
  `<table><tr><th>Title<th>Shelf<th>Due<th>Loan${times(
    count,
    (number) => `<tr><td><a href="/volumes/${number}">${shelfMark(number)}</a>
    <td>Bay ${number % 40}<td>In ${2 + (number % 20)} days<td><button>Extend</button>`,
  )}</table>`;

/** A page of ordinary size, with one control for each short step. */
export const desk = () => ({
  html: `<nav><ul>${times(30, (number) => `<li><a href="/branches/${number}">Branch ${number}</a>`)}</ul></nav>
  <main><h1>Front desk</h1>
  <button id="stamp" onclick="say('Stamped ' + ++stamps + ' so far')">Stamp</button>
  <button id="reserve" onclick="fetch('?copy').then((answer) => answer.text()).then(say)">Reserve</button>
  <label>Reader <input id="reader" oninput="say('Serving ' + this.value + ' now')"></label>
  ${STATUS}<h2>Due soon</h2>${volumes(15)}</main>
  <script>
    let stamps = 0;
    document.modelContext?.registerTool({
      name: 'late_fee',
      description: 'Works out the fee for a late return.',
      inputSchema: { type: 'object', properties: { days: { type: 'integer' } }, required: ['days'] },
      execute: ({ days }) => 'The fee is ' + days * 15 + ' cents',
    });
  </script>`,
  reserved: 0,
  async onAsk() {
    await sleep(SLOW_REQUEST_MS);
    return `Reserved ${++this.reserved} so far`;
  },
});

export const stockList = () => ({ html: `<h1>Stock</h1>${volumes(TABLE_ROWS)}` });

/**
 * One field, and a button that posts it by script.
 * @param {object} quirks
 * @param {string} [quirks.field] More attributes for the field.
 * @param {string} [quirks.extra] More of the page.
 * @param {boolean} [quirks.isOptimistic] Whether the page says "Saved" whatever the site answers.
 */
export const titleForm = ({ field = '', extra = '', isOptimistic = false } = {}) => `<h1>New title</h1>
  <form><label>Title <input name="title" ${field}></label>${extra}<button>Save</button></form>${STATUS}
  <script>
    const post = (fields) => fetch('', { method: 'POST', body: new URLSearchParams(fields) });
    document.forms[0].onsubmit = async (event) => {
      event.preventDefault();
      const answer = await post(new FormData(event.target));
      const words = await answer.text();
      say(answer.ok || ${isOptimistic} ? 'Saved' : words);
    };
  </script>`;

/** A list that follows the site's, and keeps its rows by position, as a framework does that is given no keys. */
export const holdsList = (count) => `<h1>Holds</h1>
  <table>${times(count, () => '<tr><td></td><td><button>Cancel</button>')}</table>
  <script>
    const { rows } = document.querySelector('table');
    let shown = '';
    async function follow() {
      const listed = await (await fetch('?' + new URLSearchParams({ shown }))).text();
      if (listed === shown) return;
      shown = listed;
      const holds = listed.split(',');
      while (rows.length > holds.length) rows[holds.length].remove();
      holds.forEach((hold, index) => { rows[index].cells[0].textContent = hold; });
    }
    follow();
    setInterval(follow, 200);
    onclick = ({ target }) => {
      const hold = target.closest('tr').cells[0].textContent;
      fetch('', { method: 'POST', body: new URLSearchParams({ hold }) });
    };
  </script>`;
