// The lines of text that a page draws, and those of them that are cut off.
import { shared } from '../extras/world';
import type { Edges } from '../world/clipping';

const { closest, contains, parentOf, styleOf } = shared;

export interface DrawnText {
  element: Element;
  /** One for each line. */
  boxes: DOMRect[];
}

export interface Cut {
  by: Element;
  pixels: number;
}

const MAX_TEXTS = 5000;
const MAX_LINES = 50;
const MIN_CUT_PIXELS = 3;
/** A line's box is taller than its letters, by up to this share. */
const LEADING = 0.3;
const MAX_TEXTS_OF_ELEMENT = 200;

export function isDrawn(element: Element): boolean {
  const boxed = closest(element, (each) => styleOf(each).display !== 'contents');
  return !!boxed?.checkVisibility({ visibilityProperty: true, opacityProperty: true, contentVisibilityAuto: true });
}

/** In the order of the page. `isPartial` if there are more than `limit`. */
export function drawnTexts(top: Element, limit = MAX_TEXTS): { texts: DrawnText[]; isPartial: boolean } {
  const texts: DrawnText[] = [];
  const range = document.createRange();
  const pending: Node[] = [top];
  for (let node = pending.pop(); node && texts.length < limit; node = pending.pop()) {
    const element = parentOf(node);
    if (node instanceof Element) {
      if (shared.SILENT.has(node.localName) || node.matches('svg, select, textarea')) continue;
      if (styleOf(node).display !== 'none')
        for (const child of [...shared.childrenOf(node)].reverse()) pending.push(child);
    } else if (node instanceof Text && element && node.data.trim() && isDrawn(element)) {
      // A line's last spaces may hang outside its box.
      range.setStart(node, node.length - node.data.trimStart().length);
      range.setEnd(node, node.data.trimEnd().length);
      const boxes = [...range.getClientRects()].filter((box) => !shared.isEmpty(box)).slice(0, MAX_LINES);
      const isForReaders = closest(element, isOnlyForScreenReaders);
      if (boxes.length && !isForReaders) texts.push({ element, boxes });
    }
  }
  return { texts, isPartial: pending.length > 0 };
}

function isOnlyForScreenReaders(element: Element): boolean {
  const { clip, clipPath, overflow } = styleOf(element);
  if (/^rect\([01]px, [01]px/.test(clip) || /^inset\((50|100)%/.test(clipPath)) return true;
  if (overflow === 'visible' || element.matches('html, body')) return false;
  const { width, height } = element.getBoundingClientRect();
  return width < 2 || height < 2;
}

/** What cuts a text of which some is still shown. */
export function cutOfText({ element, boxes }: DrawnText): Cut | null {
  let worst: Cut | null = null;
  let isAnyShown = false;
  for (const box of boxes) {
    const cut = shared.cutOf(element, box, true) ?? cutByViewport(element, box);
    isAnyShown ||= !cut || !shared.isEmpty(cut.kept);
    if (!cut) continue;
    const across = box.width - Math.max(cut.kept.right - cut.kept.left, 0);
    const down = box.height - Math.max(cut.kept.bottom - cut.kept.top, 0);
    const pixels = Math.max(across, down > box.height * LEADING ? down : 0);
    if (pixels >= MIN_CUT_PIXELS && pixels > (worst?.pixels ?? 0)) worst = { by: cut.by, pixels };
  }
  return isAnyShown ? worst : null;
}

/** The element whose `overflow` keeps the page from scrolling sideways. */
export function sidewaysLock(): Element | null {
  const root = document.documentElement;
  const owner = styleOf(root).overflow === 'visible' ? shared.pageRoot() : root;
  return /hidden|clip/.test(styleOf(owner).overflowX) ? owner : null;
}

function cutByViewport(element: Element, box: DOMRect): { by: Element; kept: Edges } | null {
  const width = document.documentElement.clientWidth;
  const by = box.right > width ? sidewaysLock() : null;
  if (!by || [...shared.clippersOf(element, true)].length) return null;
  return { by, kept: { left: box.left, top: box.top, bottom: box.bottom, right: width } };
}

export function cutTextIn(element: Element): Cut | undefined {
  return drawnTexts(element, MAX_TEXTS_OF_ELEMENT)
    .texts.flatMap((text) => cutOfText(text) ?? [])
    .at(0);
}

/** Whether the page means to show only part of the text: with an ellipsis, a fade, or as a slide that passes by. */
export function isCutOnPurpose(element: Element, { by }: Cut): boolean {
  const style = styleOf(by);
  if (style.maskImage !== 'none' || style.webkitLineClamp !== 'none' || by.scrollLeft || by.scrollTop) return true;
  // A button's words have to be read whole.
  if (style.textOverflow === 'ellipsis') return !by.matches('button:not([title], [aria-haspopup], [role=combobox])');
  const moves = (each: Element): boolean => {
    const { transform, translate, animationName } = styleOf(each);
    return each !== by && contains(by, each) && [transform, translate, animationName].some((value) => value !== 'none');
  };
  const canExpand = !!parentOf(by)?.querySelector(':scope > [aria-expanded=false]');
  return canExpand || !!closest(element, (each) => moves(each) || each.ariaHidden === 'true');
}
