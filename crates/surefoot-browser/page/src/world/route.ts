// A single-page app may keep its buttons and headings, and move to another subject. Its history tells.
import { clip } from './text';

/** One stretch of the page's history that the agent has followed. */
export interface Route {
  address: string;
}

/** They do the same wherever the app is. */
const ANYWHERE = new Set(['link', 'tab', 'heading', 'img', 'searchbox']);

let route: Route = { address: '' };
let entry: string | undefined;

/** A new one when the page went elsewhere by itself. Rewriting the address in place, as maps do, is no move. */
export function currentRoute(isOwnMove: boolean): Route {
  const { pathname, search, hash } = location;
  const address = clip(pathname + search + (/^#[/!]/.test(hash) ? hash : ''), 200);
  const key = navigation.currentEntry?.key;
  if (key !== entry && address !== route.address && !isOwnMove) route = { address };
  entry = key;
  route.address = address;
  return route;
}

export function followsRoute(element: Element, role: string): boolean {
  return !ANYWHERE.has(role) && !element.closest('nav, [role=navigation], [role=banner], body > header');
}
