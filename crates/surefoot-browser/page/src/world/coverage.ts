// Tells which controls in view lie under something else.

import type { Line } from '../messages.generated';
import { contains, elementAt } from './dom';

const MAX_LAYERS = 200;

export interface ShownControl {
  element: Element;
  box: DOMRect;
  line: Line;
}

/** For one walk. */
export class Coverage {
  private readonly layers: [Element, DOMRect][] = [];
  private readonly controls: ShownControl[] = [];

  /** For an element that is positioned over the page. */
  addLayer(element: Element, box: DOMRect): void {
    if (this.layers.length < MAX_LAYERS) this.layers.push([element, box]);
  }

  addControl(control: ShownControl): void {
    this.controls.push(control);
  }

  markCovered(): void {
    for (const { element, box, line } of this.controls) {
      // A kept line has the mark of the walk before.
      if (line.states?.at(-1) === 'covered')
        line.states = line.states.length > 1 ? line.states.slice(0, -1) : undefined;
      if (this.layers.length && this.isCovered(element, box)) line.states = [...(line.states ?? []), 'covered'];
    }
  }

  /** A hit test is slow, so it is made only under a layer. */
  private isCovered(element: Element, box: DOMRect): boolean {
    const x = box.x + box.width / 2;
    const y = box.y + box.height / 2;
    const isOver = ([layer, at]: [Element, DOMRect]): boolean =>
      (layer.matches(':modal') || (x >= at.left && x <= at.right && y >= at.top && y <= at.bottom)) &&
      at.width * at.height > box.width * box.height * 2 &&
      !contains(layer, element);
    const layers = this.layers.filter(isOver);
    const hit = layers.length ? elementAt(x, y) : null;
    return !!hit && !hit.closest('label') && layers.some(([layer]) => contains(layer, hit));
  }
}
