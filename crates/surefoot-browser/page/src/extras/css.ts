// CSS as Playwright reads it: combinators cross shadow roots, and some pseudo-classes match text.
import { childElements, descendants, hasOwnText, isInnermost, isVisible, type Scope, testOf, textOf } from './text';

type Filter = (element: Element) => boolean;

const OWN_PSEUDO = /^:(has-text|text-is|text-matches|text|visible|nth-match|has|not|is|where|scope)(?![\w-])/;
const ADDITION = /:(has-text|text|visible|nth-match)/;
const BY_LAYOUT = /^:(above|below|left-of|right-of|near)\(/;

/** Cuts before each character outside quotes and brackets for which `isCut` is true. */
function split(text: string, isCut: (at: number) => boolean): string[] {
  const pieces = [''];
  let depth = 0;
  let quote = '';
  for (let at = 0; at < text.length; at++) {
    let mark = text.charAt(at);
    if (mark === '\\') mark += text.charAt(++at);
    else if (quote) quote = mark === quote ? '' : quote;
    else {
      if (depth === 0 && isCut(at)) pieces.push('');
      if (mark === '"' || mark === "'") quote = mark;
      depth += Number('(['.includes(mark)) - Number(')]'.includes(mark));
    }
    pieces[pieces.length - 1] += mark;
  }
  return pieces;
}

function list(text: string): string[] {
  return split(text, (at) => text[at] === ',').map((piece) => piece.replace(/^,/, '').trim());
}

function unquote(text = ''): string {
  return /^(["']).*\1$/s.test(text) ? text.slice(1, -1).replace(/\\(.)/g, '$1') : text;
}

function pseudoFilter(name: string, argument: string, scope: Scope): Filter {
  const [first, second] = list(argument);
  const text = unquote(argument.trim());
  switch (name) {
    case 'visible':
      return isVisible;
    case 'scope':
      return (element) => element === (scope instanceof Element ? scope : document.documentElement);
    case 'has-text': {
      const test = testOf({ match: 'part', text });
      return (element) => test(textOf(element));
    }
    case 'text': {
      const test = testOf({ match: 'part', text });
      return (element) => isInnermost(element, test);
    }
    case 'text-is': {
      const test = testOf({ match: 'exact', text });
      return (element) => hasOwnText(element, test) || isInnermost(element, test);
    }
    case 'text-matches': {
      const test = testOf({ match: 'pattern', source: unquote(first), flags: unquote(second) });
      return (element) => isInnermost(element, test);
    }
    case 'nth-match': {
      const parts = list(argument);
      const chosen = select(parts.slice(0, -1).join(), scope)[Number(parts.at(-1)) - 1];
      return (element) => element === chosen;
    }
    case 'has':
      return (element) => select(argument, element).length > 0;
    default: {
      const found = new Set(select(argument, document));
      return (element) => found.has(element) !== (name === 'not');
    }
  }
}

/** One compound selector, such as `li.done:has-text("Milk")`. */
function filterOf(compound: string, scope: Scope): Filter {
  const own: Filter[] = [];
  let native = '';
  for (const piece of split(compound, (at) => ':.#['.includes(compound.charAt(at)))) {
    if (BY_LAYOUT.test(piece)) throw new Error('selectors by layout, such as :near(), are not supported');
    const [start, name] = OWN_PSEUDO.exec(piece) ?? [];
    // The browser is far quicker at those that are its own too.
    const isPlain = /^(has|not|is|where)$/.test(name ?? '') && !ADDITION.test(piece);
    if (start && name && !isPlain) own.push(pseudoFilter(name, piece.slice(start.length + 1, -1), scope));
    else native += piece;
  }
  return (element) => element.matches(native || '*') && own.every((filter) => filter(element));
}

function related(element: Scope, combinator: string): Element[] {
  if (combinator === ' ') return descendants(element);
  if (combinator === '>') return childElements(element);
  const siblings: Element[] = [];
  let next = element instanceof Element ? element.nextElementSibling : null;
  for (; next; next = combinator === '~' ? next.nextElementSibling : null) siblings.push(next);
  return siblings;
}

function selectOne(complex: string, scope: Scope): Element[] {
  const isJoint = (at: number): boolean => /[\s>+~]/.test(complex.charAt(at));
  let found: Scope[] = [scope];
  let combinator = ' ';
  for (const piece of split(complex, isJoint)) {
    const [joint = ''] = /^[\s>+~]/.exec(piece) ?? [];
    combinator = joint.trim() || combinator;
    const compound = piece.slice(joint.length);
    if (!compound) continue;
    const isScope = compound.startsWith(':scope') && scope instanceof Element;
    const candidates = isScope ? [scope] : found.flatMap((element) => related(element, combinator));
    found = [...new Set(candidates)].filter(filterOf(compound, scope));
    combinator = ' ';
  }
  return found.filter((each) => each instanceof Element);
}

/** Throws if it is no selector. */
export function select(selector: string, scope: Scope): Element[] {
  const alternatives = list(selector);
  const found = alternatives.flatMap((complex) => selectOne(complex, scope));
  return alternatives.length > 1 ? inOrder(found) : found;
}

/** Each once, as they stand in the document. */
export function inOrder(elements: Element[]): Element[] {
  const wanted = new Set(elements);
  return wanted.size > 1 ? descendants(document).filter((element) => wanted.has(element)) : [...wanted];
}
