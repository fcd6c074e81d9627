// Methods that few calls need. The host adds them to a document's world when it first wants one, so that no page
// pays for them as it loads.
import { countChain, locateChain } from './chain';
import { locatorOf, locatorOfFrame } from './describe';
import { acceptsDrop, boxesOf, centreOf, expectDrag, isDragging, prepareAt } from './pointer';
import { changeStorage, readStorage } from './storage';
import { kit, methods } from './world';

Object.assign(methods, {
  locateChain,
  countChain,
  locatorOf,
  locatorOfFrame,
  prepareAt,
  centreOf,
  boxesOf,
  expectDrag,
  isDragging,
  acceptsDrop,
  readStorage,
  changeStorage,
  /** For what the page hears of only with the next frame, such as a resize or the wheel. */
  expectFrame: kit.expectFrame,
  viewSize: (): number[] => [innerWidth, innerHeight],
  /** A select's values, which its labels may not be. */
  optionValues(id: number): string[] {
    const element = kit.freshElement(id);
    return element instanceof HTMLSelectElement ? [...element.selectedOptions].map((option) => option.value) : [];
  },
});
