// What the bundles that are sent on demand may use. They must share this one's refs and shadow roots.

import { begin, describeControl } from './act';
import { clickables } from './clickable';
import { clippersOf, cutOf, isEmpty, within } from './clipping';
import { selectorOf, whyNotDrawn, whyOutOfReach } from './concealment';
import {
  byIds,
  childrenOf,
  closest,
  contains,
  elementAt,
  focused,
  isRendered,
  pageRoot,
  parentOf,
  SILENT,
  selfAndAncestors,
  shadowOf,
  styleOf,
} from './dom';
import { announceChange } from './edit';
import { checkedOf, currentValue, isDisabled, isPassword, kindOf } from './field';
import { frameIds, ownerOf, pointThrough } from './frames';
import { guessName } from './guess';
import { wasAimed } from './input_check';
import { candidate, freshElement, Refusal, refreshRefs } from './locate';
import { hiddenName } from './match';
import { nameOf } from './name';
import { queryAll } from './query_cache';
import { nodeOf } from './refs';
import { CONTROLS, levelOf, roleOf } from './role';
import { expectFrame, nextFrame, settle } from './settle';
import { keepInSnapshots, lineOf } from './snapshot';
import * as table from './table';
import { clip, collapse } from './text';
import { capture, version } from './watch';

export const shared = {
  announceChange,
  begin,
  CONTROLS,
  candidate,
  capture,
  refreshRefs,
  checkedOf,
  childrenOf,
  clickables,
  closest,
  collapse,
  contains,
  currentValue,
  describeControl,
  elementAt,
  expectFrame,
  focused,
  frameIds,
  freshElement,
  guessName,
  hiddenName,
  isDisabled,
  isPassword,
  isRendered,
  keepInSnapshots,
  kindOf,
  levelOf,
  nameOf,
  nodeOf,
  ownerOf,
  pageRoot,
  parentOf,
  pointThrough,
  Refusal,
  roleOf,
  SILENT,
  settle,
  shadowOf,
  table,
  wasAimed,

  // For inspecting and checking.
  byIds,
  clip,
  clippersOf,
  cutOf,
  isEmpty,
  lineOf,
  nextFrame,
  queryAll,
  selectorOf,
  selfAndAncestors,
  styleOf,
  version,
  whyNotDrawn,
  whyOutOfReach,
  within,
};
