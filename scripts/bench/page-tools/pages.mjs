// The shop's pages, with what a small shop has: navigation, a grid of cards, filters, reviews and a footer.
import { products, SIZES } from './catalogue.mjs';

/** @typedef {import('./catalogue.mjs').Product} Product */
/** @typedef {{product: Product, size: string, quantity: number}} Line */

const DEPARTMENTS = ['New in', 'Women', 'Men', 'Children', 'Footwear', 'Camping', 'Brands', 'Sale'];
const FOOTER = {
  Help: ['Contact us', 'Delivery', 'Returns', 'Track an order', 'Size guides'],
  Services: ['Repairs', 'Gift cards', 'Boot fitting', 'Student discount'],
  Company: ['About us', 'Our shops', 'Careers', 'Sustainability'],
  Legal: ['Terms of sale', 'Privacy', 'Cookies', 'Accessibility'],
};
const FILTERS = {
  Size: SIZES,
  Colour: ['Black', 'Blue', 'Green', 'Red'],
  Price: ['Under $50', '$50 to $100', '$100 to $150', 'Over $150'],
};
const REVIEWS = [
  ['Kept me dry all week', 'Six wet days on the coast path and nothing came through. The hood stays put in wind.'],
  ['Good, but runs large', 'Well made and light. I normally take a large and had to change it for a medium.'],
  ['Fine for the price', 'It does the job on my ride to work. I would have liked one more pocket inside.'],
];
const FACTS = { Fabric: 'Recycled polyester', Weight: '340 g', Fit: 'Regular', Care: 'Machine wash at 30 °C' };
export const ADDRESS_FIELDS = {
  name: 'Full name',
  email: 'Email',
  street: 'Street',
  city: 'City',
  postcode: 'Postcode',
};

/** @template T @param {T[]} items @param {(item: T) => string} draw */
const each = (items, draw) => items.map(draw).join('');
/** @param {string} text */
const escaped = (text) => text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);
/** @param {string[]} names */
const links = (names) =>
  `<ul>${each(names, (name) => `<li><a href="/pages/${name.toLowerCase().replaceAll(' ', '-')}">${name}</a>`)}</ul>`;

/** @param {Product} product */
const card = ({ id, name, price, rating, reviews, inStock }) => `<li>
  <img src="/photo.svg" alt="" width="120" height="120"><h3><a href="/products/${id}">${name}</a></h3>
  <p>$${price}.00</p><p>${rating} out of 5 (${reviews} reviews)</p><p>${inStock ? 'In stock' : 'Sold out'}</p>
  <button aria-label="Save ${name}">♡</button>`;
/** @param {Product[]} some */
const grid = (some) => `<ul class="grid">${each(some, card)}</ul>`;

/** @param {Line[]} cart */
export const total = (cart) => cart.reduce((sum, line) => sum + line.product.price * line.quantity, 0);
/** @param {Line[]} cart */
const basket = (cart) => `<table><tr><th>Item<th>Size<th>Quantity<th>Price
  ${each(cart, (line) => `<tr><td>${line.product.name}<td>${line.size}<td>${line.quantity}<td>$${total([line])}.00`)}
  </table><p>Total: $${total(cart)}.00, with free delivery</p>`;

/** @param {{title: string, main: string}} page @param {Line[]} cart */
export const layout = ({ title, main }, cart) => `<!doctype html><html lang="en"><meta charset="utf-8">
<title>${title} | Trailhead</title><link rel="icon" href="/photo.svg">
<style>nav ul, .grid, footer { display: flex; flex-wrap: wrap; gap: 1em; list-style: none } .grid li { width: 14em }</style>
<header><p>Free delivery, and 60 days to return anything</p><a href="/">Trailhead</a>
  <form role="search" action="/search"><input type="search" name="q" aria-label="Search products"><button>Search</button></form>
  <a href="/pages/account">Sign in</a> <a id="cart" href="/cart">Cart (${cart.length})</a>
  <nav aria-label="Departments">${links(DEPARTMENTS)}</nav></header>
<main><h1>${title}</h1>${main}<p id="notice" role="status"></p></main>
<footer>${each(Object.entries(FOOTER), ([heading, names]) => `<section><h2>${heading}</h2>${links(names)}</section>`)}
  <form><label>Newsletter <input type="email"></label><button>Subscribe</button></form></footer>
<script type="module" src="/storefront.js"></script>`;

export const home = () => ({
  title: 'Clothing for the outdoors',
  main: `<p>Tested on wet hills, and mended for free.</p><h2>Best sellers</h2>${grid(products.slice(0, 8))}`,
});

/** @param {string} query @param {Product[]} found */
export const results = (query, found) => ({
  title: `${found.length} results for ${escaped(query)}`,
  main: `<aside aria-label="Filters">${each(
    Object.entries(FILTERS),
    ([name, choices]) =>
      `<fieldset><legend>${name}</legend>${each(choices, (choice) => `<label><input type="checkbox">${choice}</label>`)}</fieldset>`,
  )}</aside>${grid(found)}`,
});

/** @param {Product} product */
export const detail = (product) => ({
  title: product.name,
  main: `<img src="/photo.svg" alt="${product.name}, from the front" width="300" height="300"><p>$${product.price}.00</p>
  <p>Light enough to carry every day, and cut to move with you. It packs into its own pocket.</p>
  <form id="add"><input type="hidden" name="id" value="${product.id}">
    <label>Size <select name="size" required><option value="">Choose${each(SIZES, (size) => `<option>${size}`)}</select></label>
    <label>Quantity <input name="quantity" type="number" min="1" value="1"></label>
    <button ${product.inStock ? '' : 'disabled'}>Add to cart</button></form>
  <h2>Details</h2><table>${each(Object.entries(FACTS), ([name, value]) => `<tr><th>${name}<td>${value}`)}</table>
  <h2>Reviews</h2>${each(REVIEWS, ([title, text]) => `<article><h3>${title}</h3><p>${text}</p></article>`)}
  <h2>Goes well with</h2>${grid(products.filter((other) => other.kind !== product.kind).slice(0, 4))}`,
});

/** @param {Line[]} cart */
export const cartPage = (cart) => ({ title: 'Your cart', main: `${basket(cart)}<a href="/checkout">Check out</a>` });

/** @param {Line[]} cart */
export const checkout = (cart) => ({
  title: 'Checkout',
  main: `${basket(cart)}<form method="post" action="/checkout"><h2>Delivery address</h2>
  ${each(Object.entries(ADDRESS_FIELDS), ([name, label]) => `<p><label>${label} <input name="${name}" required></label>`)}
  <p>You pay on delivery.</p><button>Place order</button></form>`,
});

/** @param {{number: string, cart: Line[]}} order */
export const thanks = (order) => ({ title: `Order ${order.number} is confirmed`, main: basket(order.cart) });
