// A run as Markdown.
import { execFileSync } from 'node:child_process';
import { availableParallelism, cpus } from 'node:os';
import { CHROMIUM } from '../../lib/chromium.mjs';
import { markdownTable } from '../../lib/markdown.mjs';
import { VERSIONS } from '../../lib/packages.mjs';
import { SERVERS } from '../../lib/peers.mjs';
import { casesOf, FIGURES, figure, titleOf, valueIn, withoutFloor, written } from './figures.mjs';
import { VERDICTS } from './truth.mjs';

const MISLEADING = [VERDICTS.falseSuccess, VERDICTS.falseError, VERDICTS.wrongAction];
const isMisleading = (verdict) => MISLEADING.includes(verdict);
const isRepeat = (posts) => posts > 1;

/** The blocks of the manual's page. One with nothing in it is empty. @param {import('./figures.mjs').Run} run */
export function report(run) {
  const bold = (isBad) => (value) => (isBad(value) ? `**${value}**` : String(value));
  return {
    setup: setup(run),
    costs: tableOf(run, '', run.servers, FIGURES, written),
    truth: tableOf(run, 'When', withoutFloor(run), casesOf(run, 'truth'), bold(isMisleading)),
    retries: tableOf(run, 'Posts stored when', withoutFloor(run), casesOf(run, 'retries'), bold(isRepeat)),
    losses: run.servers.includes('surefoot') ? losses(run) : '',
  };
}

/** The README's table. */
export function headline(run) {
  const servers = withoutFloor(run);
  const row = (label, measure, say) => [label, ...servers.map((server) => cell(run, server, measure, say))];
  const cost = ({ ms }) => `${written(ms)} ms`;
  const share = (isBad) => (cases) => `${Object.values(cases).filter(isBad).length} of ${Object.keys(cases).length}`;
  return tableByServer('Until the agent has seen the result', servers, [
    row('A click', 'click', cost),
    row('A checkout over five pages', 'checkout', cost),
    row(figure('memory', 'own').label, 'memory', ({ own }) => written(own)),
    row('Cases with a false reply or a wrong action', 'truth', share(isMisleading)),
    row('Blind retries that posted twice', 'retries', share(isRepeat)),
  ]);
}

function setup(run) {
  const about = execFileSync(CHROMIUM, ['--version'], { encoding: 'utf8', stdio: 'pipe', timeout: 30_000 });
  const packages = new Set(withoutFloor(run).flatMap((server) => SERVERS[server].npm ?? []));
  const versions = [...packages].map((name) => `\`${name}\` ${VERSIONS[name]}`);
  versions.push(`Chromium ${/[\d.]+/.exec(about)}`, `Node ${process.versions.node}`);
  return `Run with ${new Intl.ListFormat('en-GB').format(versions)},
on ${availableParallelism()} cores (${cpus()[0].model.trim()}). Rounds for each median: ${run.rounds}, or ${run.longRounds} for the cold start, the checkout
and the large table.`;
}

function losses(run) {
  const ours = (each) => valueIn(run, 'surefoot', each);
  const peers = withoutFloor(run).filter((server) => server !== 'surefoot');
  const beaten = FIGURES.flatMap((each) => {
    const isBetter = ({ value }) => value < ours(each) && written(value) !== written(ours(each));
    const better = peers.map((peer) => ({ peer, value: valueIn(run, peer, each) })).filter(isBetter);
    const theirs = better.map(({ peer, value }) => `${written(value)} (${titleOf(peer)})`).join(', ');
    return better.length ? [`${each.label}: ${written(ours(each))}, against ${theirs}.`] : [];
  });
  const faults = (measure, isBad, say) =>
    casesOf(run, measure)
      .filter((each) => isBad(ours(each)))
      .map((each) => `${each.label}: ${say(ours(each))}.`);
  const unfinished = Object.entries(run.results.surefoot).filter(([, result]) => result?.hasFailed);
  const lines = [
    ...unfinished.map(([measure]) => `\`${measure}\` did not finish.`),
    ...beaten,
    ...faults('truth', isMisleading, (verdict) => `a ${verdict}`),
    ...faults('retries', isRepeat, (posts) => `${posts} posts`),
  ];
  if (!lines.length) return 'surefoot lost nothing in this run.';
  return `In this run, surefoot lost these:\n\n${lines.map((line) => `- ${line}`).join('\n')}`;
}

function tableOf(run, corner, servers, figures, write) {
  const rows = figures.map(({ label, measure, key }) => [
    label,
    ...servers.map((server) => cell(run, server, measure, (result) => (key in result ? write(result[key]) : ''))),
  ]);
  const filled = rows.filter(([, ...cells]) => cells.some(Boolean));
  return filled.length ? tableByServer(corner, servers, filled) : '';
}

function cell(run, server, measure, say) {
  const result = run.results[server][measure];
  if (!result) return '';
  return result.hasFailed ? 'failed' : say(result);
}

function tableByServer(corner, servers, rows) {
  return markdownTable([corner, ...servers.map(titleOf)], rows);
}
