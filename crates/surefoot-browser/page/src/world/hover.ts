// Controls that are shown only while the pointer is on their row.

import type { Point } from '../messages.generated';
import { aim } from './aim';
import { closest, contains, isRendered, parentOf, selfAndAncestors } from './dom';
import { freshElement } from './locate';
import { version } from './watch';

const MAX_HOST_HEIGHT = 400;
const MAX_RULES = 50_000;

let known = { version: -1, selectors: [] as string[] };

/** The selectors of the rules that show something on hover, as they would match with the pointer there. */
function hoverSelectors(): string[] {
  if (known.version === version()) return known.selectors;
  const selectors: string[] = [];
  const rules = [...document.styleSheets].flatMap(rulesOf);
  for (const rule of rules) {
    if (
      rule instanceof CSSStyleRule &&
      rule.selectorText.includes(':hover') &&
      (rule.style.display || rule.style.visibility)
    ) {
      selectors.push(rule.selectorText.replace(/(?<!\\):hover/g, ':is(*)'));
    } else if (rule instanceof CSSGroupingRule && rules.length < MAX_RULES) {
      rules.push(...rule.cssRules);
    }
  }
  known = { version: version(), selectors: selectors.filter((selector) => CSS.supports(`selector(:is(${selector}))`)) };
  return known.selectors;
}

function rulesOf(sheet: CSSStyleSheet): CSSRule[] {
  try {
    return [...sheet.cssRules];
  } catch {
    // Another origin's rules cannot be read.
    return [];
  }
}

export function comesOnHover(element: Element): boolean {
  const hidden = closest(element, (each) => isRendered(parentOf(each) ?? each));
  return (
    !!hidden && (hidden.matches('[class*="hover:"]') || hoverSelectors().some((selector) => hidden.matches(selector)))
  );
}

export function hoverPoint(id: number, outward: number): Point | null {
  const hosts = [...selfAndAncestors(parentOf(freshElement(id)))].filter((each) => {
    const { right, left, width, height } = each.getBoundingClientRect();
    return (
      !each.matches('html, body') &&
      isRendered(each) &&
      width > 0 &&
      height > 0 &&
      height < MAX_HOST_HEIGHT &&
      right > 0 &&
      left < innerWidth
    );
  });
  const host = hosts[outward];
  return host ? aim(host, (hit) => contains(host, hit)) : null;
}
