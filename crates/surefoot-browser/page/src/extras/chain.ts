// Runs the steps of a chained target within this document.
import type { Matches, RoleQuery, Step, TextPattern } from '../messages.generated';
import { inOrder, select } from './css';
import { descendants, forgetTexts, hasOwnText, isInnermost, isVisible, type Scope, testOf, textOf } from './text';
import { shared } from './world';

const MAX_CANDIDATES = 6;
/** A snapshot gives their content as text, but it is their name too. */
const NAMED_BY_TEXT = /^(row|cell|gridcell|rowheader|columnheader)$/;

export function accessibleName(element: Element, role: string): string {
  const name = shared.nameOf(element, role);
  if (name || !NAMED_BY_TEXT.test(role)) return name;
  const parts = role === 'row' ? [...element.children] : [element];
  const shown = (part: Element): string => (part instanceof HTMLElement ? part.innerText : part.textContent);
  return shared.collapse(parts.map(shown).join(' '));
}

function stateOf(element: Element, state: string): string {
  if (state === 'checked') return shared.checkedOf(element);
  if (state === 'disabled') return `${shared.isDisabled(element)}`;
  if (state === 'level') return `${shared.levelOf(element)}`;
  if (state === 'selected' && element instanceof HTMLOptionElement) return `${element.selected}`;
  return element.getAttribute(`aria-${state}`) ?? (state === 'expanded' ? '' : 'false');
}

function byRole({ role: given, name, states, includeHidden }: RoleQuery, scope: Scope): Element[] {
  const role = given === 'image' ? 'img' : given;
  const isHidden = (element: Element): boolean =>
    !shared.isRendered(element) || !!shared.closest(element, (each) => each.ariaHidden === 'true');
  const all = descendants(scope).filter(
    (element) =>
      shared.roleOf(element) === role &&
      (includeHidden || !isHidden(element)) &&
      states.every(([state, value]) => stateOf(element, state) === value),
  );
  if (!name) return all;
  const test = testOf(name);
  const named = all.filter(
    (element) =>
      test(accessibleName(element, role)) ||
      (includeHidden && !shared.isRendered(element) && test(shared.hiddenName(element))),
  );
  if (named.length || name.match === 'pattern' || !name.text || !shared.CONTROLS.has(role)) return named;
  // A snapshot calls a control that has no name after its icon.
  return all.filter((element) => !accessibleName(element, role) && shared.guessName(element, role) === name.text);
}

export function labelsOf(element: Element): string[] {
  const root = element.getRootNode() as Document | ShadowRoot;
  const ids = element.getAttribute('aria-labelledby')?.split(/\s+/) ?? [];
  const named = ids.flatMap((id) => root.getElementById(id) ?? []).map(textOf);
  const own = element.getAttribute('aria-label')?.trim();
  if (named.length || own) return named.length ? named : [own ?? ''];
  const { labels } = element as HTMLInputElement;
  return labels instanceof NodeList || Array.isArray(labels) ? [...labels].map(textOf) : [];
}

function byText(words: TextPattern, scope: Scope): Element[] {
  const all = [...(scope instanceof Element ? [scope] : []), ...descendants(scope)];
  const test = testOf(words);
  const found = all.filter((element) => isInnermost(element, test));
  return found.length || words.match !== 'exact' ? found : all.filter((element) => hasOwnText(element, test));
}

function byXpath(path: string, scope: Scope): Element[] {
  const relative = scope instanceof Element && path.startsWith('/') ? `.${path}` : path;
  const result = document.evaluate(relative, scope, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  const nodes = Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index));
  return nodes.filter((node) => node instanceof Element);
}

function byAttribute(names: string[], words: TextPattern, scope: Scope): Element[] {
  const test = testOf(words);
  const has = (element: Element, name: string): boolean =>
    element.hasAttribute(name) && test(element.getAttribute(name) ?? '');
  return descendants(scope).filter((element) => names.some((name) => has(element, name)));
}

/** `testIds` are the attributes that give a test id. */
export function run(steps: Step[], root: Scope, testIds: string[]): Element[] {
  let scopes: Scope[] = [root];
  const elements = (): Element[] => scopes.filter((scope) => scope instanceof Element);
  const within = (find: (scope: Scope) => Element[]): Element[] => [...new Set(scopes.flatMap(find))];
  const take = (step: Step): Element[] => {
    switch (step.by) {
      case 'ref':
        return [shared.freshElement(step.element)];
      case 'css':
        return within((scope) => select(step.selector, scope));
      case 'xpath':
        return within((scope) => byXpath(step.path, scope));
      case 'role':
        return within((scope) => byRole(step, scope));
      case 'text':
        return within((scope) => byText(step.text, scope));
      case 'label': {
        const test = testOf(step.text);
        return within((scope) => descendants(scope).filter((element) => labelsOf(element).some(test)));
      }
      case 'attribute':
        return within((scope) => byAttribute([step.name], step.text, scope));
      case 'testId':
        return within((scope) => byAttribute(testIds, step.text, scope));
      case 'nth':
        return [elements().at(step.index)].filter((element) => !!element);
      case 'visible':
        return elements().filter((element) => isVisible(element) === step.wanted);
      case 'hasText': {
        const test = testOf(step.text);
        return elements().filter((element) => test(textOf(element)) === step.wanted);
      }
      case 'has':
        return elements().filter((element) => run(step.steps, element, testIds).length > 0 === step.wanted);
      case 'and': {
        const other = new Set(run(step.steps, root, testIds));
        return elements().filter((element) => other.has(element));
      }
      case 'or':
        return inOrder([...elements(), ...run(step.steps, root, testIds)]);
    }
  };
  for (const step of steps) scopes = take(step);
  return elements();
}

export function countChain(steps: Step[], testIds: string[]): number {
  forgetTexts();
  return run(steps, document, testIds).length;
}

/** `null` if a step's selector is no selector. */
export function ifValid<T>(search: () => T): T | null {
  try {
    return search();
  } catch (error) {
    if ((error as Partial<Error>).name === 'SyntaxError') return null;
    throw error;
  }
}

export function locateChain(steps: Step[], testIds: string[]): Matches {
  shared.refreshRefs();
  forgetTexts();
  const all = run(steps, document, testIds);
  const shown = all.filter(shared.isRendered);
  const last = steps.findLast((step) => step.by !== 'visible' && step.by !== 'nth');
  // Words stand for the control that shows them, whose state and record then count.
  const control = (element: Element): Element => (last?.by === 'text' && element.closest('a[href], button')) || element;
  const found = [...new Set((shown.length ? shown : all).map(control))];
  const near = !found.length && last?.by === 'role' ? byRole({ ...last, name: null, states: [] }, document) : [];
  const list = (elements: Element[]): Matches['matches'] => elements.slice(0, MAX_CANDIDATES).map(shared.candidate);
  return { count: found.length, matches: list(found), near: list(near) };
}
