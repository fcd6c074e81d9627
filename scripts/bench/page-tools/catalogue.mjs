// The shop's goods: 96 products, the same on every run.

/** @typedef {{id: string, name: string, kind: string, price: number, rating: string, reviews: number, inStock: boolean}} Product */

const BRANDS = ['Alder', 'Birchway', 'Corrie', 'Dunlin', 'Eskdale', 'Fellside'];
const MODELS = ['Ridge', 'Summit', 'Valley', 'Coast'];
const KINDS = ['Rain Jacket', 'Fleece', 'Hiking Trousers', 'Base Layer'];

export const SIZES = ['XS', 'S', 'M', 'L', 'XL'];

/** @type {Product[]} */
export const products = BRANDS.flatMap((brand) =>
  MODELS.flatMap((model) => KINDS.map((kind) => ({ brand, model, kind }))),
).map(({ brand, model, kind }, index) => ({
  id: `p${100 + index}`,
  name: `${brand} ${model} ${kind}`,
  kind,
  price: 39 + ((index * 37 + 50) % 157),
  rating: (3.6 + ((index * 7) % 14) / 10).toFixed(1),
  reviews: 5 + ((index * 53) % 240),
  inStock: index % 7 !== 3,
}));

/** @param {string} query @returns {Product[]} */
export function search(query) {
  const words = query.toLowerCase().split(/\s+/);
  return products.filter((product) => words.every((word) => product.name.toLowerCase().includes(word)));
}
