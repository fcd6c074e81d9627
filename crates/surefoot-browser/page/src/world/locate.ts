// From a target to the one element that it names.

import type { Candidate, Locator, Matches, Problem } from '../messages.generated';
import { isRendered, pageRoot, SILENT } from './dom';
import { hasShownLabel } from './field';
import { guessName, nameOf } from './name';
import { queryAll } from './query_cache';
import { describeRef, isFresh, nodeOf } from './refs';
import { CONTROLS, roleOf } from './role';
import { hasFullSnapshot, keepInSnapshots, lineOf, snapshot } from './snapshot';
import { collapse } from './text';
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

const fold = (text: string): string => collapse(text).toLowerCase();

function byRole(role: string, name: string): { found: Element[]; near: Element[] } {
  const wanted = fold(name);
  const named = queryAll('*')
    .filter((element) => roleOf(element) === role && (isRendered(element) || hasShownLabel(element)))
    .map((element) => {
      const own = nameOf(element, role) || (role === 'generic' || !CONTROLS.has(role) ? '' : guessName(element));
      return {
        element,
        isOwn: !!own,
        name: own || collapse(element.childElementCount < 20 ? element.textContent : ''),
      };
    });
  const pick = (test: (name: string) => boolean): Element[] =>
    named.filter((each) => test(each.name)).map((each) => each.element);
  // Text stands in for a name only where nothing has that name.
  const owners = named.filter((each) => each.isOwn && each.name === collapse(name)).map((each) => each.element);
  const exact = owners.length ? owners : pick((each) => each === collapse(name));
  // A required field's star and a label's colon are not worth a refusal.
  const found = exact.length ? exact : pick((each) => fold(each).replace(/ ?[*:]+$/, '') === wanted);
  const near = pick((each) => !!each && (fold(each).includes(wanted) || wanted.includes(fold(each))));
  return { found, near: near.length ? near : pick(() => true) };
}

/** The innermost elements that show these words, or the controls around them. */
function byText(text: string): Element[] {
  const wanted = fold(text);
  const showing = queryAll('*').filter(
    (element) =>
      element.childElementCount < 20 &&
      !SILENT.has(element.localName) &&
      fold(element.textContent).includes(wanted) &&
      ![...element.children].some((child) => fold(child.textContent).includes(wanted)) &&
      isRendered(element),
  );
  const exact = showing.filter((element) => fold(element.textContent) === wanted);
  return [...new Set((exact.length ? exact : showing).map((element) => element.closest('a[href], button') ?? element))];
}

function byCss(selector: string): Element[] {
  try {
    return queryAll(selector);
  } catch {
    return [];
  }
}

/** Every element that a target names. With `preferShown`, hidden ones count only if there is no other. */
export function elementsOf(locator: Locator, preferShown: boolean): Element[] {
  if (locator.by === 'role') return byRole(locator.role, locator.name).found;
  if (locator.by === 'text') return byText(locator.text);
  const all = byCss(locator.selector);
  const shown = preferShown && all.length > 1 ? all.filter(isRendered) : [];
  return shown.length ? shown : all;
}

export function locate(locator: Locator): Matches {
  refreshRefs();
  const found = elementsOf(locator, true);
  let near: Element[] = [];
  if (!found.length && locator.by === 'role')
    near = [...byText(locator.name), ...byRole(locator.role, locator.name).near];
  if (!found.length && locator.by === 'css' && locator.selector.length > 1) {
    // `main` or `dialog` may be read off a snapshot, where it is a role and no tag.
    const withRole = /^[a-z]+$/.test(locator.selector) ? byRole(locator.selector, '').near : [];
    near = withRole.length ? withRole : byText(locator.selector);
  }
  const list = (elements: Element[]): Candidate[] => [...new Set(elements)].slice(0, MAX_CANDIDATES).map(candidate);
  return { count: found.length, matches: list(found), near: list(near) };
}
