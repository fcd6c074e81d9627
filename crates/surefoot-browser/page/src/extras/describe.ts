// Writes a Playwright locator, in JavaScript, that finds one element of this document and no other.
import type { Step, TextPattern } from '../messages.generated';
import { accessibleName, labelsOf, run } from './chain';
import { forgetTexts, textOf } from './text';
import { shared } from './world';

interface Way {
  code: string;
  step: Step;
}

const MAX_WORDS = 80;

const quote = (text: string): string => `'${text.replace(/[\\']/g, '\\$&').replace(/\n/g, '\\n')}'`;
const byCss = (selector: string): Way => ({ code: `locator(${quote(selector)})`, step: { by: 'css', selector } });

/** The ways to name it, those that best outlast a change of design first. */
function waysTo(element: Element, testIds: string[]): Way[] {
  const ways: Way[] = [];
  const add = (
    given: string | null | undefined,
    way: (code: string, exact: string, words: TextPattern) => Way,
  ): void => {
    const text = shared.collapse(given ?? '');
    if (!text || text.length > MAX_WORDS) return;
    ways.push(way(quote(text), '', { match: 'part', text }), way(quote(text), 'exact: true', { match: 'exact', text }));
  };
  const call = (name: string, text: string, exact: string): string => `${name}(${text}${exact && `, { ${exact} }`})`;
  for (const text of testIds.flatMap((name) => element.getAttribute(name) || [])) {
    ways.push({ code: `getByTestId(${quote(text)})`, step: { by: 'testId', text: { match: 'exact', text } } });
  }
  const role = shared.roleOf(element);
  const query = { by: 'role' as const, role, name: null, states: [], includeHidden: false };
  const hasRole = !/^(generic|none|iframe)$/.test(role);
  add(hasRole ? accessibleName(element, role) : '', (text, exact, name) => ({
    code: `getByRole('${role}', { name: ${text}${exact && `, ${exact}`} })`,
    step: { ...query, name },
  }));
  add(labelsOf(element)[0], (code, exact, text) => ({
    code: call('getByLabel', code, exact),
    step: { by: 'label', text },
  }));
  for (const [name, method] of Object.entries({
    placeholder: 'getByPlaceholder',
    alt: 'getByAltText',
    title: 'getByTitle',
  })) {
    add(element.getAttribute(name), (code, exact, text) => ({
      code: call(method, code, exact),
      step: { by: 'attribute', name, text },
    }));
  }
  add(textOf(element), (code, exact, text) => ({ code: call('getByText', code, exact), step: { by: 'text', text } }));
  const id = element.getAttribute('id');
  if (id) ways.push(byCss(`#${CSS.escape(id)}`));
  if (hasRole) ways.push({ code: `getByRole('${role}')`, step: query });
  return [...ways, byCss(CSS.escape(element.localName))];
}

function describe(element: Element, testIds: string[]): string {
  forgetTexts();
  const tried = waysTo(element, testIds).map(({ code, step }) => ({ code, found: run([step], document, testIds) }));
  const fitting = tried.filter(({ found }) => found.includes(element));
  const best = fitting.find(({ found }) => found.length === 1) ?? fitting[0];
  if (!best) throw new shared.Refusal({ problem: 'stale' });
  const index = best.found.indexOf(element);
  return best.found.length === 1 ? best.code : `${best.code}.${index ? `nth(${index})` : 'first()'}`;
}

export function locatorOf(id: number, testIds: string[]): string {
  return describe(shared.freshElement(id), testIds);
}

export function locatorOfFrame(frame: string, testIds: string[]): string {
  const owner = shared.ownerOf(frame);
  if (!owner) throw new shared.Refusal({ problem: 'unknown' });
  return describe(owner, testIds);
}
