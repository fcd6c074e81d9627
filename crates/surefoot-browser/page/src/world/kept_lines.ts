// The lines of blocks that are out of view are kept, so that the walk after an action pays only for what is in view and
// for what has changed.

import type { Line } from '../messages.generated';
import { focused, selfAndAncestors, styleOf } from './dom';
import { idOf, isIdentifiedWithin, type RefRequest } from './refs';
import { type Reading, Readings } from './unchanged';

interface Kept {
  reading: Reading;
  /** All else that the lines depend on. */
  setting: unknown[];
  lines: Line[];
  requests: RefRequest[];
  /** Those of `requests` whose ref also depends on something outside the block. Known from the first reuse. */
  outward?: Set<RefRequest>;
}

/** A block whose walk has begun. */
export interface OpenBlock {
  element: Element;
  setting: unknown[];
  position: number;
  firstRequest: number;
  spoiled: number;
}

let kept = new WeakMap<Element, Kept>();

export function forgetKeptLines(): void {
  kept = new WeakMap();
}

/** The writer changes a text when it joins it to its neighbour. */
const copyTexts = (lines: Line[]): Line[] =>
  lines.map((line) => (line.role === 'text' || line.role === 'term' ? { ...line } : line));

/** For one walk. */
export class KeptLines {
  private readonly readings = new Readings();
  private readonly aroundFocus = new Set(selfAndAncestors(focused()));
  /** Of every element with a ref in the open blocks, whether it was walked or reused. */
  private readonly requests: RefRequest[] = [];
  private open = 0;
  private spoiled = 0;

  constructor(private readonly mayReuse: boolean) {}

  /** `scope` stands for what the element inherits in the walk. */
  settingOf(element: Element, { left, width, height }: DOMRect, scope: string): unknown[] | null {
    if (this.aroundFocus.has(element)) return null;
    return [
      scope,
      styleOf(element).visibility,
      left,
      width,
      height,
      element.previousElementSibling,
      element.nextElementSibling,
    ];
  }

  /** Gives what is kept of a block, if it still holds. */
  find(element: Element, parent: Element | null, setting: unknown[]): Kept | undefined {
    const block = this.mayReuse ? kept.get(element) : undefined;
    const isSame = block?.setting.every((part, index) => part === setting[index]);
    return block && isSame && this.readings.stillHolds(block.reading, element, parent) ? block : undefined;
  }

  /** The refs that have to be checked again are added to `requests`. */
  reuse(block: Kept, element: Element, requests: RefRequest[]): Line[] {
    block.outward ??= new Set(block.requests.filter((request) => !isIdentifiedWithin(request, element)));
    for (const request of block.requests) {
      if (block.outward.has(request)) requests.push(request);
      else request.receive(idOf(request.element));
      this.noteRequest(request);
    }
    if (this.open) this.readings.include(block.reading);
    return copyTexts(block.lines);
  }

  begin(element: Element, setting: unknown[]): OpenBlock {
    this.open++;
    return {
      element,
      setting,
      position: this.readings.position,
      firstRequest: this.requests.length,
      spoiled: this.spoiled,
    };
  }

  /** `lines` is `null` for an element that turned out to be no block. */
  end({ element, setting, position, firstRequest, spoiled }: OpenBlock, lines: Line[] | null): void {
    this.open--;
    if (!lines || spoiled !== this.spoiled) {
      kept.delete(element);
      return;
    }
    const requests = this.requests.slice(firstRequest);
    kept.set(element, { reading: this.readings.since(position), setting, lines: copyTexts(lines), requests });
  }

  note(element: Element): void {
    if (this.open) this.readings.note(element);
  }

  noteRequest(request: RefRequest): void {
    if (this.open) this.requests.push(request);
  }

  /** The open blocks hold something that can change unnoticed, and so are not kept. */
  spoil(): void {
    this.spoiled++;
  }
}
