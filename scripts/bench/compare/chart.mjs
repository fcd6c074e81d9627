// The README's chart: a panel of bars for each headline figure, on a linear scale from zero.
import { figure, titleOf, valueIn, withoutFloor, written } from './figures.mjs';

const PANELS = [
  ['Click, ms', figure('click', 'ms')],
  ['Checkout, ms', figure('checkout', 'ms')],
  ['Own memory, MiB', figure('memory', 'own')],
];
// An image cannot tell the theme of the page around it. These have a contrast of 4 or more on white and on near black.
const [GREY, ACCENT] = ['#737b86', '#1d8a70'];
const [NAMES_WIDTH, PANEL_WIDTH, LONGEST_BAR, ROW_HEIGHT] = [180, 160, 98, 24];

/** @param {import('./figures.mjs').Run} run @returns {{svg: string, alt: string}} */
export function chart(run) {
  const servers = withoutFloor(run);
  const baseline = (row) => (row + 2) * ROW_HEIGHT - 7;
  const style = (server) => (server === 'surefoot' ? ` fill="${ACCENT}" font-weight="bold"` : '');
  const names = servers.map((server, row) => `<text y="${baseline(row)}"${style(server)}>${titleOf(server)}</text>`);
  const panels = PANELS.map(([title, shown], column) => {
    const values = servers.map((server) => valueIn(run, server, shown));
    const scale = LONGEST_BAR / Math.max(...values.filter(Boolean));
    const bars = values.map((value, row) => {
      const width = value ? Math.max(1, Math.round(value * scale)) : 0;
      const bar = `<rect y="${baseline(row) - 12}" width="${width}" height="14" rx="1"/>`;
      const label = `<text x="${width + 5}" y="${baseline(row)}">${value ? written(value) : 'failed'}</text>`;
      return `<g${style(servers[row])}>${bar}${label}</g>`;
    });
    const heading = `<text y="${baseline(-1)}" font-weight="bold">${title}</text>`;
    return [`<g transform="translate(${NAMES_WIDTH + column * PANEL_WIDTH})">`, heading, ...bars, '</g>'].join('\n');
  });
  const alt = describe(run, servers);
  const [width, height] = [NAMES_WIDTH + PANELS.length * PANEL_WIDTH, baseline(servers.length) - 14];
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}"
role="img" font-family="Helvetica, Arial, sans-serif" font-size="14" fill="${GREY}">
<title>${alt}</title>
${[...names, ...panels].join('\n')}
</svg>
`;
  return { svg, alt };
}

function describe(run, servers) {
  const sentences = PANELS.map(([title, shown]) => {
    const ours = valueIn(run, 'surefoot', shown);
    const theirs = servers.flatMap((server) => (server !== 'surefoot' && valueIn(run, server, shown)) || []);
    return `${title}: surefoot ${ours ? written(ours) : 'failed'}, the best other ${written(Math.min(...theirs))}.`;
  });
  return `Bars for surefoot and other servers, where less is better. ${sentences.join(' ')}`;
}
