// The shop's own script. Its form and its tools share the same requests, and both show what they did.

/** @param {string} path @param {object} body */
async function post(path, body) {
  const response = await fetch(path, { method: 'POST', body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @param {number} items @param {string} notice */
function show(items, notice) {
  document.querySelector('#cart').textContent = `Cart (${items})`;
  document.querySelector('#notice').innerHTML = notice;
}

/** @param {object} line */
async function addToCart(line) {
  const cart = await post('/api/cart', line);
  show(cart.items, 'Added to your cart. <a href="/checkout">Check out</a>');
  return cart;
}

document.querySelector('#add')?.addEventListener('submit', (event) => {
  event.preventDefault();
  addToCart(Object.fromEntries(new FormData(event.target)));
});

/** @param {string} description */
const text = (description) => ({ type: 'string', description });

const tools = [
  {
    name: 'search_products',
    description: 'Searches the catalogue, and gives the first five matches.',
    inputSchema: {
      type: 'object',
      properties: {
        query: text('Words in the name'),
        sort: { enum: ['relevance', 'price'], description: 'price puts the cheapest first' },
        inStock: { type: 'boolean', description: 'Only what can be ordered now' },
      },
      required: ['query'],
    },
    annotations: { readOnlyHint: true },
    execute: async (input) => (await fetch(`/api/search?${new URLSearchParams(input)}`)).json(),
  },
  {
    name: 'add_to_cart',
    description: 'Adds a product to the cart.',
    inputSchema: {
      type: 'object',
      properties: {
        id: text('From search_products'),
        size: { enum: ['XS', 'S', 'M', 'L', 'XL'], description: 'The size' },
        quantity: { type: 'integer', minimum: 1, description: 'How many; one by default' },
      },
      required: ['id', 'size'],
    },
    annotations: { readOnlyHint: false },
    execute: addToCart,
  },
  {
    name: 'place_order',
    description: 'Orders what is in the cart, to be paid on delivery.',
    inputSchema: {
      type: 'object',
      properties: {
        name: text('Who receives it'),
        email: text('For the confirmation'),
        street: text('Street and number'),
        city: text('Town or city'),
        postcode: text('Postal code'),
      },
      required: ['name', 'email', 'street', 'city', 'postcode'],
    },
    annotations: { consequentialHint: true },
    async execute(address) {
      const order = await post('/api/orders', address);
      show(0, `Order ${order.number} is confirmed.`);
      return order;
    },
  },
];

for (const tool of tools) document.modelContext?.registerTool(tool);
