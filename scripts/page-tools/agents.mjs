// Scripted shoppers. They know the job and what replies tell them, make no mistakes, and look only when they must.

/** @typedef {(tool: string, input: object) => Promise<string>} Call */

/** Buy the cheapest rain jacket that is in stock, in this size, for this address, and report the order's number. */
export const JOB = {
  query: 'rain jacket',
  size: 'M',
  address: {
    name: 'Front Desk',
    email: 'desk@example.com',
    street: '1 Example Road',
    city: 'Exampleton',
    postcode: '12345',
  },
};

const ORDER_NUMBER = /TH-\d+/;

/** @param {string} text @param {RegExp} pattern */
function pick(text, pattern) {
  const found = text.match(pattern);
  if (!found) throw new Error(`nothing like ${pattern} in:\n${text}`);
  return found.at(-1);
}

/** @param {Call} call @param {string} url @returns {Promise<string>} */
export async function byPageTools(call, url) {
  const arrival = await call('browser_navigate', { url });
  /** A tool is used only with arguments that a reply has named. @param {RegExp} purpose @param {object} input */
  const use = async (purpose, input) => {
    const signature = pick(arrival, new RegExp(`^- (\\w*${purpose.source}\\w*\\(.*)`, 'm'));
    for (const argument of Object.keys(input)) pick(signature, new RegExp(`\\b${argument}\\b`));
    return call('page_tool', { name: pick(signature, /^\w+/), input });
  };
  const found = await use(/search/, { query: JOB.query, sort: 'price', inStock: true });
  await use(/cart/, { id: pick(found, /"id":"(\w+)"/), size: JOB.size });
  return pick(await use(/order/, JOB.address), ORDER_NUMBER);
}

/**
 * The same script drives both servers.
 * @param {Call} call @param {string} url
 * @param {object} whole The arguments that make browser_snapshot leave nothing out.
 * @returns {Promise<string>}
 */
export async function bySnapshots(call, url, whole) {
  /** All that replies have said of the present page. */
  let known = '';
  let address = '';
  /** @type {Call} */
  const act = async (tool, input) => {
    const reply = await call(tool, input);
    const now = reply.match(/^- Page URL: (.*)/m)?.[1] ?? address;
    known = now === address ? `${reply}\n${known}` : reply;
    address = now;
    return reply;
  };
  /** @template T @param {(text: string) => T | undefined} read @returns {Promise<T>} */
  const see = async (read) => read(known) ?? read(await act('browser_snapshot', whole)) ?? pick(known, /(?!)/);
  /** @param {string} line */
  const ref = (line) => see((text) => text.match(new RegExp(`${line}.*?\\[ref=(\\w+)`))?.[1]);

  await act('browser_navigate', { url });
  await act('browser_type', { target: await ref('searchbox'), text: JOB.query, submit: true });
  await act('browser_click', { target: await see(cheapest) });
  await act('browser_select_option', { target: await ref('combobox "Size"'), values: [JOB.size] });
  await act('browser_click', { target: await ref('button "Add to cart"') });
  await act('browser_click', { target: await ref('link "Check out"') });
  const fields = [];
  for (const [name, value] of Object.entries(JOB.address)) {
    fields.push({ name, type: 'textbox', target: await ref(`textbox "(?:Full )?.${name.slice(1)}"`), value });
  }
  await act('browser_fill_form', { fields });
  await act('browser_click', { target: await ref('button "Place order"') });
  return see((text) => text.match(ORDER_NUMBER)?.[0]);
}

/** The ref of the cheapest result in stock, if the text shows all of them. @param {string} text */
function cheapest(text) {
  const card = /link "[^"]*Rain Jacket"[^\n]*?\[ref=(\w+)[\s\S]*?\$(\d+)\.00[\s\S]*?(In stock|Sold out)/g;
  const cards = [...text.matchAll(card)].map(([, ref, price, stock]) => ({ ref, price: Number(price), stock }));
  if (cards.length !== Number(text.match(/(\d+) results for/)?.[1])) return undefined;
  return cards.filter((each) => each.stock === 'In stock').sort((one, other) => one.price - other.price)[0].ref;
}
