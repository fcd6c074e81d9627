// What a walk reads of each element's style and box, and whether that still holds.

import { styleOf } from './dom';

export type Appearance = Pick<CSSStyleDeclaration, 'display' | 'position' | 'cursor' | 'textDecorationLine'> & {
  box: DOMRect;
};

/** `display` has been read already, to tell that the element is laid out. */
export function appearanceOf(element: Element, display: string): Appearance {
  const { position, cursor, textDecorationLine } = styleOf(element);
  return { display, position, cursor, textDecorationLine, box: element.getBoundingClientRect() };
}

export function hasAppearance(element: Element, before: Appearance): boolean {
  const now = appearanceOf(element, styleOf(element).display);
  return (
    now.display === before.display &&
    now.position === before.position &&
    now.cursor === before.cursor &&
    now.textDecorationLine === before.textDecorationLine &&
    now.box.x === before.box.x &&
    now.box.y === before.box.y &&
    now.box.width === before.box.width &&
    now.box.height === before.box.height
  );
}
