// What a run holds, and the names under which its numbers are shown. For every figure, less is better.
import { SERVERS } from '../../lib/peers.mjs';
import { SLOW_REQUEST_MS, TABLE_ROWS } from './pages.mjs';

/**
 * @typedef {object} Run
 * @property {string[]} servers
 * @property {number} rounds
 * @property {number} longRounds
 * @property {Record<string, Record<string, object | undefined>>} results By server, then by measure.
 * @typedef {{label: string, measure: string, key: string}} Figure
 */

export const FLOOR = 'cdp';

/** The servers that an agent drove. @param {Run} run */
export const withoutFloor = (run) => run.servers.filter((server) => server !== FLOOR);

export const titleOf = (server) => (server === FLOOR ? 'Raw CDP' : SERVERS[server].title);

export const written = (number) => number.toLocaleString('en-US', { maximumFractionDigits: number < 10 ? 1 : 0 });

const of = (measure, name, ...keys) => keys.map((key) => ({ label: `${name}, ${key}`, measure, key }));

/** @type {Figure[]} */
export const FIGURES = [
  ...of('tool-list', 'Tool list', 'tokens'),
  ...of('cold-start', 'Cold start', 'ms'),
  ...of('click', 'Click', 'ms', 'tokens', 'calls'),
  ...of('slow-click', `Click with a ${SLOW_REQUEST_MS} ms request`, 'ms'),
  ...of('type', 'Type', 'ms', 'tokens'),
  ...of('page-tool', 'Page tool', 'ms', 'tokens'),
  ...of('checkout', 'Checkout over five pages', 'ms', 'tokens', 'calls'),
  ...of('table', `Find one row of ${written(TABLE_ROWS)}`, 'ms', 'tokens', 'calls'),
  { label: 'Memory without the browser, MiB', measure: 'memory', key: 'own' },
  { label: "The browser's memory, MiB", measure: 'memory', key: 'browser' },
];

export const figure = (measure, key) => FIGURES.find((each) => each.measure === measure && each.key === key);

/** @param {Run} run @param {Figure} figure @returns {number | string | undefined} */
export const valueIn = (run, server, { measure, key }) => run.results[server][measure]?.[key];

/** A measure whose results are one word or count for each case, as figures. @returns {Figure[]} */
export function casesOf(run, measure) {
  const finished = run.servers.map((server) => run.results[server][measure]).find((each) => each && !each.hasFailed);
  return Object.keys(finished ?? {}).map((key) => ({ label: key, measure, key }));
}
