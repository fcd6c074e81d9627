// Elements as a developer knows them.
import { shared } from '../extras/world';
import type { Subject } from '../messages.generated';

const MAX_WORDS = 80;

export function subjectOf(element: Element): Subject {
  const selector = shared.selectorOf(element);
  if (!element.isConnected) return { element: null, selector, words: '' };
  const line = shared.lineOf(element);
  const isPage = element.matches('html, body');
  const name = line.isNameGuessed ? '' : line.name || (shared.isRendered(element) ? '' : shared.hiddenName(element));
  const text = element instanceof HTMLElement && !element.matches('input, textarea, select') ? element.innerText : '';
  const words = isPage ? '' : shared.collapse((name || text).slice(0, MAX_WORDS * 20));
  return { element: line.id, selector, words: shared.clip(words, MAX_WORDS) };
}

/** The scroll positions of these elements, and a function that puts them back. */
export function keepScrolling(elements: Iterable<Element>): () => void {
  const positions = [...elements].map((element) => ({ element, left: element.scrollLeft, top: element.scrollTop }));
  return () => {
    for (const { element, left, top } of positions) {
      if (element.scrollLeft !== left || element.scrollTop !== top)
        Element.prototype.scrollTo.bind(element)({ left, top, behavior: 'instant' });
    }
  };
}
