// Methods that few calls need. The host adds them to a document's world when it first wants one, so that no page
// pays for them as it loads.
import type { ExtraMethods } from '../messages.generated';
import { countChain, ifValid, locateChain } from './chain';
import { locatorOf, locatorOfFrame } from './describe';
import { stopTakingGestures, takeGestures } from './gestures';
import { likelyPager, pagerState, scrollList, takeRows, viewList } from './list';
import { acceptsDrop, awaitHold, awaitSorting, boxesOf, centreOf, expectDrag, isDragging, prepareAt } from './pointer';
import { answerPicker, spotAt } from './spot';
import { changeStorage, readStorage } from './storage';
import { methods, shared } from './world';

const extras: ExtraMethods = {
  locateChain,
  countChain,
  locateIfValid: (steps, testIds) => ifValid(() => locateChain(steps, testIds)),
  countIfValid: (steps, testIds) => ifValid(() => countChain(steps, testIds)),
  locatorOf,
  locatorOfFrame,
  prepareAt,
  centreOf,
  boxesOf,
  expectDrag,
  isDragging,
  awaitHold,
  awaitSorting,
  acceptsDrop,
  viewList,
  takeRows,
  scrollList,
  pagerState,
  likelyPager,
  spotAt,
  lineOf: (id) => shared.candidate(shared.freshElement(id)).line,
  answerPicker,
  takeGestures,
  stopTakingGestures,
  readStorage,
  changeStorage,
  expectFrame: shared.expectFrame,
  viewSize: () => [innerWidth, innerHeight],
  /** A select's values, which its labels may not be. */
  optionValues(id: number): string[] {
    const element = shared.freshElement(id);
    return element instanceof HTMLSelectElement ? [...element.selectedOptions].map((option) => option.value) : [];
  },
};

Object.assign(methods, extras);
