// The shop's server, for one customer. Its list of orders is what each agent's work is checked against.
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { products, SIZES, search } from './catalogue.mjs';
import * as pages from './pages.mjs';

/** @typedef {{number: string, cart: import('./pages.mjs').Line[], address: Record<string, string>}} Order */

const SCRIPT = readFileSync(new URL('storefront.js', import.meta.url), 'utf8');
const PHOTO =
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"><rect width="1" height="1" fill="teal"/></svg>';

/** @returns {Promise<{url: string, orders: Order[], close: () => void}>} */
export async function openShop() {
  /** @type {Order[]} */
  const orders = [];
  /** @type {Order['cart']} */
  const cart = [];

  /** @param {Record<string, string>} address */
  function order(address) {
    if (!cart.length) throw new Error('The cart is empty.');
    orders.push({ number: `TH-${randomInt(10_000, 99_999)}`, cart: cart.splice(0), address });
    return orders.at(-1);
  }

  /** @param {string} route @param {URLSearchParams} query @param {string} body @returns {[string, string] | undefined} */
  function answer(route, query, body) {
    const html = (page) => ['text/html', pages.layout(page, cart)];
    const json = (value) => ['application/json', JSON.stringify(value)];
    switch (route) {
      case 'GET /':
        return html(pages.home());
      case 'GET /search':
        return html(pages.results(query.get('q') ?? '', search(query.get('q') ?? '')));
      case 'GET /cart':
        return html(pages.cartPage(cart));
      case 'GET /checkout':
        return html(pages.checkout(cart));
      case 'POST /checkout':
        return html(pages.thanks(order(Object.fromEntries(new URLSearchParams(body)))));
      case 'GET /storefront.js':
        return ['text/javascript', SCRIPT];
      case 'GET /photo.svg':
        return ['image/svg+xml', PHOTO];
      case 'GET /api/search': {
        const found = search(query.get('query') ?? '').filter(
          (each) => each.inStock || query.get('inStock') !== 'true',
        );
        if (query.get('sort') === 'price') found.sort((one, other) => one.price - other.price);
        const first = found.slice(0, 5).map(({ id, name, price, inStock }) => ({ id, name, price, inStock }));
        return json({ matches: found.length, products: first });
      }
      case 'POST /api/cart': {
        const { id, size, quantity = 1 } = JSON.parse(body);
        const product = products.find((each) => each.id === id);
        if (!product?.inStock || !SIZES.includes(size)) throw new Error('That product or size is not in stock.');
        cart.push({ product, size, quantity: Number(quantity) });
        return json({ items: cart.length, total: pages.total(cart) });
      }
      case 'POST /api/orders': {
        const placed = order(JSON.parse(body));
        return json({ number: placed.number, total: pages.total(placed.cart) });
      }
      default: {
        const product = products.find((each) => route === `GET /products/${each.id}`);
        return product && html(pages.detail(product));
      }
    }
  }

  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url, 'http://shop');
    try {
      const [type, body] = answer(`${request.method} ${pathname}`, searchParams, await text(request)) ?? [];
      response.writeHead(type ? 200 : 404, { 'content-type': `${type ?? 'text/plain'}; charset=utf-8` }).end(body);
    } catch (error) {
      response.writeHead(400).end(error.message);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}/`,
    orders,
    close: () => server.close().closeAllConnections(),
  };
}
