// The memory of a server's own processes, and of the browser below them.
import { readdirSync, readFileSync } from 'node:fs';
import { residentMegabytes } from '../../lib/rig.mjs';

/** @param {number[]} pids The server's own processes. */
export function memoryOf(pids) {
  const browser = new Set(pids.flatMap(below).filter((pid) => !pids.includes(pid)));
  return { own: sum(pids.map((pid) => residentMegabytes({ pid }))), browser: sum([...browser].map(shareMegabytes)) };
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** A process or thread may end while it is being read. */
function unlessGone(read) {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ESRCH'].includes(error.code)) return undefined;
    throw error;
  }
}

const procFile = (path) => unlessGone(() => readFileSync(`/proc/${path}`, 'utf8')) ?? '';

function below(pid) {
  const threads = unlessGone(() => readdirSync(`/proc/${pid}/task`)) ?? [];
  const children = threads.flatMap((thread) => procFile(`${pid}/task/${thread}/children`).match(/\d+/g) ?? []);
  return children.map(Number).flatMap((child) => [child, ...below(child)]);
}

/** Chromium's processes share most of their pages, so a sum of resident sizes would count those many times. */
const shareMegabytes = (pid) => Number(/^Pss:\s*(\d+)/m.exec(procFile(`${pid}/smaps_rollup`))?.[1] ?? 0) / 1024;
