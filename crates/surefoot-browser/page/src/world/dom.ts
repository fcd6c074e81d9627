// The composed tree: the page as it is drawn, through shadow roots and slots.

const closedRoots = new WeakMap<Element, ShadowRoot>();
let adopted = 0;

export function adoptClosedRoot(root: ShadowRoot): void {
  closedRoots.set(root.host, root);
  adopted++;
}

export const adoptedRoots = (): number => adopted;

export function shadowOf(element: Element): ShadowRoot | undefined {
  return element.shadowRoot ?? closedRoots.get(element);
}

/** The tag is tried first, here and on other hot paths: a class is built on its first use in each document. */
function assignedTo(element: Element): Node[] | undefined {
  const assigned = element.localName === 'slot' && element instanceof HTMLSlotElement ? element.assignedNodes() : null;
  return assigned?.length ? assigned : undefined;
}

export function childrenOf(element: Element): Iterable<Node> {
  const assigned = assignedTo(element);
  if (assigned) return assigned;
  const first = (shadowOf(element) ?? element).firstChild;
  // Most elements have one child, and a generator costs more than the rest of that child's visit.
  return first && !first.nextSibling ? [first] : siblingsFrom(first);
}

/** The children of `parent` after `child`, or from it on. */
export function childrenFrom(parent: Element, child: Node, isIncluded: boolean): Iterable<Node> {
  const assigned = assignedTo(parent);
  if (assigned) return assigned.slice(assigned.indexOf(child) + Number(!isIncluded));
  return siblingsFrom(isIncluded ? child : child.nextSibling);
}

function* siblingsFrom(first: Node | null): Iterable<Node> {
  for (let node = first; node; node = node.nextSibling) yield node;
}

export function parentOf(node: Node): Element | null {
  const parent = node.parentElement;
  if (!parent) {
    const top = node.parentNode;
    return top && top !== document && top instanceof ShadowRoot ? top.host : null;
  }
  const root = shadowOf(parent);
  if (!root) return parent;
  // `assignedSlot` is null under a closed root.
  const slot = (node as Element).assignedSlot;
  return (
    slot ?? [...root.querySelectorAll('slot')].find((each) => each.assignedNodes().includes(node as Text)) ?? parent
  );
}

/** `element` itself, then its ancestors. */
export function* selfAndAncestors(element: Element | null): Iterable<Element> {
  for (let each = element; each; each = parentOf(each)) yield each;
}

export function closest(element: Element | null, matches: (each: Element) => boolean): Element | null {
  for (let each = element; each; each = parentOf(each)) if (matches(each)) return each;
  return null;
}

export function contains(outer: Element, inner: Element | null): boolean {
  return closest(inner, (each) => each === outer) !== null;
}

/** Every shadow root at or under `top`. */
export function* roots(top: Node): Generator<ShadowRoot> {
  const walker = document.createTreeWalker(top, NodeFilter.SHOW_ELEMENT);
  for (let node = top instanceof Element ? top : walker.nextNode(); node; node = walker.nextNode()) {
    const inner = shadowOf(node as Element);
    if (!inner) continue;
    yield inner;
    yield* roots(inner);
  }
}

export function elementAt(x: number, y: number): Element | null {
  let element = document.elementFromPoint(x, y);
  while (element) {
    const inner = shadowOf(element)?.elementFromPoint(x, y);
    if (!inner || inner === element) break;
    element = inner;
  }
  return element;
}

export function focused(): Element | null {
  let element = document.activeElement;
  while (element) {
    const inner = shadowOf(element)?.activeElement;
    if (!inner) break;
    element = inner;
  }
  return element;
}

const styles = {
  '': new WeakMap<Element, CSSStyleDeclaration>(),
  '::before': new WeakMap<Element, CSSStyleDeclaration>(),
  '::after': new WeakMap<Element, CSSStyleDeclaration>(),
};

/** A computed style is live, so one serves every walk, and making it costs more than reading it. */
export function styleOf(element: Element, pseudo: keyof typeof styles = ''): CSSStyleDeclaration {
  let style = styles[pseudo].get(element);
  if (!style) {
    style = getComputedStyle(element, pseudo);
    styles[pseudo].set(element, style);
  }
  return style;
}

/** Whether it is drawn. `opacity: 0` counts, since styled checkboxes rely on it. */
export function isRendered(element: Element): boolean {
  if (element.checkVisibility({ visibilityProperty: true })) return true;
  const parent = parentOf(element);
  if (!parent) return false;
  if (isCanvasFallback(element)) return styleOf(element).display !== 'none' && isRendered(parent);
  const hasNoBox = element instanceof HTMLOptionElement || getComputedStyle(element).display === 'contents';
  return hasNoBox && isRendered(parent);
}

/** What is in a canvas is never drawn, but says what the canvas draws. */
export function isCanvasFallback(element: Element): boolean {
  return !!element.parentElement?.closest('canvas');
}

/** Whether it is laid out, though perhaps invisibly. For a walk that has found its parent to be. */
export function isLaidOut(element: Element, display: string): boolean {
  return display !== 'none' && (display === 'contents' || element.checkVisibility() || isCanvasFallback(element));
}

/** Whether it takes up room, and is not faded out. */
export function isVisible(element: Element): boolean {
  if (!element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) return false;
  const { width, height } = element.getBoundingClientRect();
  return width >= 2 && height >= 2;
}

/** Whether it, or its wrapper, is cut down to a pixel so that only screen readers meet it. */
export function isClippedAway(element: Element): boolean {
  return [element, parentOf(element)].some((each) => {
    const { width, height } = each?.getBoundingClientRect() ?? { width: 2, height: 2 };
    return (
      !!each &&
      (width < 2 || height < 2 || styleOf(each).clip.startsWith('rect(0px')) &&
      (each === element || styleOf(each).overflow === 'hidden')
    );
  });
}

export function hasMoreElementsThan(element: Element, count: number): boolean {
  return !!element.getElementsByTagName('*')[count];
}

/** The texts that are drawn in it, each by itself. */
export function shownTexts(element: Element, limit: number): Text[] {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const texts: Text[] = [];
  while (texts.length < limit && walker.nextNode()) {
    const text = walker.currentNode as Text;
    if (text.data.trim() && text.parentElement && isRendered(text.parentElement)) texts.push(text);
  }
  return texts;
}

export function byIds(element: Element, attribute: string): Element[] {
  const root = element.getRootNode() as Document | ShadowRoot;
  const ids = element.getAttribute(attribute)?.split(/\s+/) ?? [];
  return ids.flatMap((id) => root.getElementById?.(id) ?? []);
}

/** Elements whose content is never page text. */
export const SILENT = new Set(['script', 'style', 'noscript', 'template', 'head', 'datalist', 'title', 'defs']);

export function pageRoot(): Element {
  return document.body ?? document.documentElement ?? document.createElement('body');
}
