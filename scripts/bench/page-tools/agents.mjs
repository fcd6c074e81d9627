// Scripted shoppers. They know the job and what replies tell them, make no mistakes, and look only when they must.
import assert from 'node:assert/strict';
import { search } from './catalogue.mjs';
import { ADDRESS_FIELDS } from './pages.mjs';

/** @typedef {import('../../lib/agent.mjs').Agent} Agent */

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

/** The right choice. */
export const [PRODUCT] = search(JOB.query)
  .filter((each) => each.inStock)
  .sort((one, other) => one.price - other.price);

export const ORDER_NUMBER = /TH-\d+/;

/** Holds the shop's record against the job, and against the number that the shopper reported. */
export function checkOrder(shop, number) {
  const cart = [{ product: PRODUCT, size: JOB.size, quantity: 1 }];
  assert.deepEqual(shop.orders, [{ number, cart, address: JOB.address }]);
}

/** @param {string} text @param {RegExp} pattern */
function pick(text, pattern) {
  const found = text.match(pattern);
  if (!found) throw new Error(`nothing like ${pattern} in:\n${text}`);
  return found.at(-1);
}

/** @param {Agent} agent @param {string} url @returns {Promise<string>} */
export async function byPageTools(agent, url) {
  const arrival = await agent.act('open', url);
  /** A tool is used only with arguments that a reply has named. @param {RegExp} purpose @param {object} input */
  const use = async (purpose, input) => {
    const signature = pick(arrival, new RegExp(`^- (\\w*${purpose.source}\\w*\\(.*)`, 'm'));
    for (const argument of Object.keys(input)) pick(signature, new RegExp(`\\b${argument}\\b`));
    return agent.act('callPageTool', pick(signature, /^\w+/), input);
  };
  const found = await use(/search/, { query: JOB.query, sort: 'price', inStock: true });
  await use(/cart/, { id: pick(found, /"id":"(\w+)"/), size: JOB.size });
  return pick(await use(/order/, JOB.address), ORDER_NUMBER);
}

/**
 * The same script drives every server.
 * @param {Agent} agent @param {string} url
 * @param {() => Promise<string>} chooseProduct Gives the ref of a link among the search's results.
 * @returns {Promise<string>}
 */
export async function bySnapshots(agent, url, chooseProduct = () => agent.see(cheapest)) {
  await agent.act('open', url);
  await agent.act('typeAndEnter', await agent.refOf('searchbox', 'Search products'), JOB.query);
  await agent.act('click', await chooseProduct());
  const [size, add] = [await agent.refOf('combobox', 'Size'), await agent.refOf('button', 'Add to cart')];
  await agent.act('choose', size, JOB.size);
  await agent.act('click', add);
  await agent.act('click', await agent.refOf('link', 'Check out'));
  const fields = [];
  for (const [name, value] of Object.entries(JOB.address)) {
    fields.push({ name, value, ref: await agent.refOf('textbox', ADDRESS_FIELDS[name]) });
  }
  const placeOrder = await agent.refOf('button', 'Place order');
  await agent.act('fill', fields);
  await agent.act('click', placeOrder);
  return agent.see(ORDER_NUMBER);
}

/** The ref of the cheapest result in stock, if the text shows all of them. @param {string} text */
function cheapest(text) {
  const card = /link "[^"]*Rain Jacket"[^\n]*?\[ref=(\w+)[\s\S]*?\$(\d+)\.00[\s\S]*?(In stock|Sold out)/g;
  const cards = [...text.matchAll(card)].map(([, ref, price, stock]) => ({ ref, price: Number(price), stock }));
  if (cards.length !== Number(text.match(/(\d+) results for/)?.[1])) return undefined;
  return cards.filter((each) => each.stock === 'In stock').sort((one, other) => one.price - other.price)[0].ref;
}
