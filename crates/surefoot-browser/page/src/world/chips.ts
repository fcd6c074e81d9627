// Chips: the labels that a field turns its text into, or that a list shows its choices as.

import { isRendered, parentOf, selfAndAncestors } from './dom';
import { FIELD } from './field';
import { isReplacedField } from './role';
import { collapse } from './text';

export interface Chip {
  name: string;
  remover: Element;
}

const MAX_CLIMB = 4;
const MAX_TEXTS = 300;
const MAX_WRAPPER_ELEMENTS = 600;
const REMOVER = [
  ...['remove', 'delete', 'close', 'dismiss'].flatMap((word) => [`[class*=${word} i]`, `[aria-label*=${word} i]`]),
  '[title*=remove i]',
].join();
/** What is said there is an offer or an error. */
const NO_CHIP = '[role=listbox], [role=menu], [role=alert], [role=status], [aria-live], script, style';

const plain = (text: string): string =>
  collapse(text)
    .replace(/^[<"'×✕\s]+|[>"',;×✕\s]+$/g, '')
    .toLowerCase();

/** From the inside out. */
function wrappersOf(field: Element): Element[] {
  const near = [...selfAndAncestors(parentOf(field))].slice(0, MAX_CLIMB);
  return near.filter((each) => each.getElementsByTagName('*').length < MAX_WRAPPER_ELEMENTS);
}

/** The separate texts around a field, in lower case. */
export function textsAround(field: Element): string[] {
  const outer = wrappersOf(field).at(-1);
  if (!outer) return [];
  const walker = document.createTreeWalker(outer, NodeFilter.SHOW_TEXT);
  const texts = [] as string[];
  while (walker.nextNode() && texts.length < MAX_TEXTS) {
    const { parentElement, textContent } = walker.currentNode;
    const text = plain(textContent ?? '');
    if (text && !field.contains(parentElement) && !parentElement?.closest(NO_CHIP)) texts.push(text);
  }
  return texts;
}

/** Whether each item of `typed` has newly become a text beside the field, or is what remains in the field. */
export function becameChips(field: Element, typed: string, remaining: string, before: string[]): boolean {
  const now = textsAround(field);
  const count = (texts: string[], item: string): number => texts.filter((text) => text === item).length;
  const isNew = (item: string): boolean => count(now, plain(item)) > count(before, plain(item));
  // "Ann <ann@example.test>" is shown by either half.
  const isShown = (item: string): boolean => isNew(item) || item.split('<').some(isNew);
  return [/\n/, /[,;\n]/, /[,;\s]/].some((separator) => {
    const items = typed.split(separator).filter(plain);
    if (plain(remaining) && plain(items.pop() ?? '') !== plain(remaining)) return false;
    return items.length > 0 && items.every(isShown);
  });
}

/** Those in the field's own widget that have a control to remove them. */
export function removableChips(box: Element): Chip[] {
  const hasNoOtherField = (wrapper: Element): boolean =>
    [...wrapper.querySelectorAll(`${FIELD}, [role=combobox]`)].every(
      (other) =>
        box.contains(other) ||
        other.contains(box) ||
        !isRendered(other) ||
        isReplacedField(other) ||
        other.ariaHidden === 'true',
    );
  const widget = wrappersOf(box).findLast(hasNoOtherField) ?? box;
  return [...widget.querySelectorAll(REMOVER)].flatMap((remover) => {
    const chip = remover.parentElement;
    // Some boxes call their chips options.
    const isInList =
      !!chip?.closest(`${NO_CHIP}, label`) && !(chip?.ariaSelected === 'true' && remover.localName === 'button');
    const isChip = chip && !chip.contains(box) && !isInList && isRendered(remover);
    const name =
      isChip &&
      /^(|(remove|delete)\b.*)$/.test(plain(remover.textContent)) &&
      collapse(chip.textContent.replace(remover.textContent, ''));
    return name ? [{ name, remover }] : [];
  });
}
