// The lines of blocks are kept, so that the walk after an action builds them again only for what has changed.
// A style can change a line with no mutation, so a block in view also keeps a check for each thing that was read of it.

import type { Line } from '../messages.generated';
import type { Coverage, ShownControl } from './coverage';
import { focused, selfAndAncestors, styleOf } from './dom';
import { confirmRef, isIdentifiedWithin, type RefRequest } from './refs';
import type { Scope } from './scope';
import { type Reading, Readings } from './unchanged';

/** Whether something that was read of the page is still so. */
type Check = () => boolean;

interface Kept {
  reading: Reading;
  checks: Check[];
  /** All else that the lines depend on. */
  setting: unknown[];
  lines: Line[];
  controls: ShownControl[];
  requests: RefRequest[];
  /** Those of `requests` whose ref also depends on something outside the block. Known from the first reuse. */
  outward?: Set<RefRequest>;
}

/** A block whose walk has begun. */
export interface OpenBlock {
  element: Element;
  setting: unknown[];
  position: number;
  firstCheck: number;
  firstControl: number;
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

const isEqual = (one: unknown, other: unknown): boolean =>
  one === other || (Array.isArray(one) && Array.isArray(other) && one.join() === other.join());

/** Reads what can change with no mutation of the element. In view, its block is reused only while this gives the same. */
export function tracked<T extends string | string[] | boolean | undefined>(
  lines: KeptLines | undefined,
  scope: Scope,
  read: () => T,
): T {
  const value = read();
  if (scope.inView) lines?.require(() => isEqual(read(), value));
  return value;
}

/** For one walk. */
export class KeptLines {
  private readonly readings = new Readings();
  private readonly aroundFocus = new Set(selfAndAncestors(focused()));
  /** Of every element with a ref in the open blocks, whether it was walked or reused. */
  private readonly requests: RefRequest[] = [];
  private readonly checks: Check[] = [];
  private readonly controls: ShownControl[] = [];
  private readonly now = performance.now();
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
    const holds = block && isSame && this.readings.stillHolds(block.reading, element, parent);
    return holds && block.checks.every((check) => check()) ? block : undefined;
  }

  /** The refs that have to be checked again are added to `requests`. */
  reuse(block: Kept, element: Element, requests: RefRequest[], coverage: Coverage): Line[] {
    block.outward ??= new Set(block.requests.filter((request) => !isIdentifiedWithin(request, element)));
    for (const request of block.requests) {
      if (block.outward.has(request)) requests.push(request);
      else request.receive(confirmRef(request.element, this.now));
      this.noteRequest(request);
    }
    for (const control of block.controls) {
      coverage.addControl(control);
      this.noteControl(control);
    }
    if (this.open) {
      this.readings.include(block.reading);
      for (const check of block.checks) this.checks.push(check);
    }
    return copyTexts(block.lines);
  }

  begin(element: Element, setting: unknown[]): OpenBlock {
    this.open++;
    return {
      element,
      setting,
      position: this.readings.position,
      firstCheck: this.checks.length,
      firstControl: this.controls.length,
      firstRequest: this.requests.length,
      spoiled: this.spoiled,
    };
  }

  /** `lines` is `null` for an element that turned out to be no block. */
  end(
    { element, setting, position, firstCheck, firstControl, firstRequest, spoiled }: OpenBlock,
    lines: Line[] | null,
  ): void {
    this.open--;
    if (!lines || spoiled !== this.spoiled) {
      kept.delete(element);
      return;
    }
    kept.set(element, {
      reading: this.readings.since(position),
      checks: this.checks.slice(firstCheck),
      setting,
      lines: copyTexts(lines),
      controls: this.controls.slice(firstControl),
      requests: this.requests.slice(firstRequest),
    });
  }

  note(element: Element): void {
    if (this.open) this.readings.note(element);
  }

  noteRequest(request: RefRequest): void {
    if (this.open) this.requests.push(request);
  }

  noteControl(control: ShownControl): void {
    if (this.open) this.controls.push(control);
  }

  /** The open blocks are reused only while `check` holds. */
  require(check: Check): void {
    if (this.open) this.checks.push(check);
  }

  /** The open blocks hold something that can change unnoticed, and so are not kept. */
  spoil(): void {
    this.spoiled++;
  }
}
