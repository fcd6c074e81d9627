// One element: its box, its name, and what is in its way.
import { shared } from '../extras/world';
import type { ElementFacts, NameSource } from '../messages.generated';
import type { Hindrance } from '../world/concealment';
import { keepScrolling, subjectOf } from './subject';
import { cutTextIn } from './texts';

const { closest, contains, parentOf, styleOf } = shared;

/** Each with the value that is not worth saying. */
const LAYOUT = { display: '', position: 'static', margin: '0px', 'border-width': '0px', padding: '0px' };
const REPLACED = 'img, svg, video, canvas, iframe, object, embed, input, select, textarea, button';
const SPOTS = [0.5, 0.15, 0.85];

export function inspectElement(id: number): ElementFacts {
  const element = shared.freshElement(id);
  const role = shared.roleOf(element);
  const hidden = shared.isRendered(element) ? null : shared.whyNotDrawn(element);
  const name = shared.nameOf(element, role);
  const style = styleOf(element);
  const layout = Object.entries(LAYOUT).flatMap(([property, usual]): [string, string][] => {
    const value = style.getPropertyValue(property);
    return value === usual ? [] : [[property, value]];
  });
  return {
    subject: { ...subjectOf(element), element: id },
    role,
    name,
    nameSource: name ? nameSource(element, name) : 'none',
    area: element.getClientRects().length ? element.getBoundingClientRect().toJSON() : null,
    layout,
    obstacles: (hidden ? [hidden] : hindrances(element)).map(({ cause, by }) => ({
      cause,
      by: by === element ? { ...subjectOf(by), element: id } : subjectOf(by),
    })),
    idleProperties: idleProperties(element),
  };
}

/** In the order in which the accessible name is looked for. */
function nameSource(element: Element, name: string): NameSource {
  const has = (attribute: string): boolean => !!element.getAttribute(attribute)?.trim();
  const [labelling] = shared.byIds(element, 'aria-labelledby');
  if (labelling) return { element: subjectOf(labelling) };
  if (has('aria-label')) return { attribute: 'aria-label' };
  const labels = element.localName === 'form' ? null : (element as HTMLInputElement).labels;
  const label = labels?.[0] ?? element.querySelector(':scope > :is(legend, caption, figcaption, title)');
  if (label?.textContent.trim()) return { element: subjectOf(label) };
  const isName = (attribute: string): boolean => shared.collapse(element.getAttribute(attribute) ?? '') === name;
  const isContent = shared.collapse(element.textContent) === name;
  const attribute = isContent ? null : ['alt', 'title', 'placeholder', 'aria-placeholder', 'value'].find(isName);
  return attribute ? { attribute } : 'content';
}

function hindrances(element: Element): Hindrance[] {
  const found = shared.whyOutOfReach(element);
  const faded = closest(element, (each) => styleOf(each).opacity === '0');
  if (faded) found.push({ cause: 'transparent', by: faded });
  if (found.some(({ cause }) => /noSize|clips|offScreen/.test(cause))) return found;
  const cutter = shared.cutOf(element, element.getBoundingClientRect(), false)?.by;
  const textCutter = cutTextIn(element)?.by;
  if (cutter) found.push({ cause: 'clipsPart', by: cutter });
  if (textCutter && textCutter !== cutter) found.push({ cause: 'clipsText', by: textCutter });
  const cover = coverOf(element);
  if (cover) found.push({ cause: 'covers', by: cover });
  return found;
}

/** What the pointer meets in its place. It is looked at in the middle of the view, clear of the page's bars. */
function coverOf(element: Element): Element | null {
  const page = document.scrollingElement ?? document.documentElement;
  const scrollers = [...shared.clippersOf(element, false)].filter((each) => /auto|scroll/.test(styleOf(each).overflow));
  const restore = keepScrolling([...scrollers, page]);
  try {
    if (!hitOver(element) && isInView(element) && !scrollers.length) return null;
    for (const scroller of [...scrollers, page]) {
      const port = scroller === page ? new DOMRect(0, 0, innerWidth, innerHeight) : scroller.getBoundingClientRect();
      const box = element.getBoundingClientRect();
      const left = box.x + box.width / 2 - port.x - port.width / 2;
      const top = box.y + box.height / 2 - port.y - port.height / 2;
      Element.prototype.scrollBy.bind(scroller)({ left, top, behavior: 'instant' });
    }
    const hit = hitOver(element);
    // What lifts the hit over the element is the outermost box that is placed by itself.
    const isLifted = (each: Element): boolean => styleOf(each).position !== 'static' && !contains(each, element);
    return hit && ([...shared.selfAndAncestors(hit)].findLast(isLifted) ?? hit);
  } finally {
    restore();
  }
}

function isInView(element: Element): boolean {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  return left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
}

function hitOver(element: Element): Element | null {
  const [box] = element.getClientRects();
  const labels = element.localName === 'form' ? [] : [...((element as HTMLInputElement).labels ?? [])];
  for (const [across, down] of box ? SPOTS.flatMap((y) => SPOTS.map((x) => [x, y] as const)) : []) {
    const x = (box?.x ?? 0) + (box?.width ?? 0) * across;
    const y = (box?.y ?? 0) + (box?.height ?? 0) * down;
    const hit = shared.elementAt(x, y);
    if (!hit || contains(hit, element) || [element, ...labels].some((own) => contains(own, hit))) continue;
    // Where the element is clipped or takes no pointer, the hit is beside or under it.
    const stack = (element.getRootNode() as Document | ShadowRoot).elementsFromPoint(x, y);
    if (stack.includes(element) || hit.closest(':modal')) return hit;
  }
  return null;
}

function idleProperties(element: Element): [string, string][] {
  const { display, position } = styleOf(element);
  if (display === 'none') return [];
  const parent = closest(parentOf(element), (each) => styleOf(each).display !== 'contents');
  const isItem = !!parent && /flex|grid/.test(styleOf(parent).display);
  const idle = (holds: boolean, properties: string, reason: string): [string, string][] =>
    holds ? properties.split(' ').map((property) => [property, reason]) : [];
  return [
    ...idle(position === 'static', 'top right bottom left inset', 'position: static'),
    ...idle(position === 'static' && !isItem, 'z-index', 'position: static'),
    ...idle(
      display === 'inline' && element instanceof HTMLElement && !element.matches(REPLACED),
      'width height max-width max-height min-width min-height margin-top margin-bottom overflow transform',
      'display: inline',
    ),
    ...idle(
      /^(block|inline)$/.test(display),
      'flex-direction flex-wrap justify-content grid-template-columns grid-template-rows',
      `display: ${display}`,
    ),
  ];
}
