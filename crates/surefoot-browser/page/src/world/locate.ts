// From a target to the one element that it names.

import type { Candidate, Locator, Matches, Problem } from '../messages.generated';
import { pageRoot } from './dom';
import { meantBy, nearMatches } from './match';
import { describeRef, isFresh, nodeOf } from './refs';

import { hasFullSnapshot, keepInSnapshots, lineOf, snapshot } from './snapshot';

import { isDirty } from './watch';

/** Thrown to end a call with a problem that the host explains to the agent. */
export class Refusal extends Error {
  constructor(readonly problem: Problem) {
    super(problem.problem);
  }
}

const MAX_CANDIDATES = 6;

export function candidate(element: Element): Candidate {
  const line = lineOf(element);
  return { line, record: describeRef(line.id)?.record ?? null };
}

/** Brings refs up to date with what the page did by itself since the last snapshot. */
export function refreshRefs(): void {
  if (hasFullSnapshot() && isDirty()) snapshot(null);
}

/** The node of a ref that still is what the agent saw. */
export function freshNode(id: number): Node {
  const before = nodeOf(id);
  if (before instanceof Element && before.isConnected) keepInSnapshots(before);
  refreshRefs();
  // Walking it again catches a change that no mutation announced.
  if (before instanceof Element && isFresh(id) && describeRef(id) && before === nodeOf(id)) lineOf(before);
  const node = nodeOf(id);
  if (node && isFresh(id)) return node;
  const was = describeRef(id);
  if (!was && !node) throw new Refusal({ problem: 'unknown' });
  throw new Refusal({
    problem: 'stale',
    was,
    now: node instanceof Element && node.isConnected ? candidate(node) : undefined,
  });
}

export function freshElement(id: number): Element {
  const node = freshNode(id);
  return node instanceof Element ? node : (node.parentElement ?? pageRoot());
}

export function locate(locator: Locator): Matches {
  refreshRefs();
  const found = meantBy(locator);
  const list = (elements: Element[]): Candidate[] => [...new Set(elements)].slice(0, MAX_CANDIDATES).map(candidate);
  return { count: found.length, matches: list(found), near: found.length ? [] : list(nearMatches(locator)) };
}
