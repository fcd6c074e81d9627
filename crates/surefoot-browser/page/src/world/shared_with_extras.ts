// What the extras may use. They are a bundle of their own, and must share this one's refs and shadow roots.

import { begin, describeControl } from './act';
import { childrenOf, closest, contains, elementAt, isRendered, pageRoot, parentOf, SILENT, shadowOf } from './dom';
import { checkedOf, currentValue, isDisabled, isPassword } from './field';
import { ownerOf, pointThrough } from './frames';
import { guessName } from './guess';
import { candidate, freshElement, Refusal, refreshRefs } from './locate';
import { nameOf } from './name';
import { nodeOf } from './refs';
import { CONTROLS, levelOf, roleOf } from './role';
import { expectFrame, settle } from './settle';
import * as table from './table';
import { collapse } from './text';
import { capture } from './watch';

export const shared = {
  begin,
  CONTROLS,
  candidate,
  capture,
  refreshRefs,
  checkedOf,
  childrenOf,
  closest,
  collapse,
  contains,
  currentValue,
  describeControl,
  elementAt,
  expectFrame,
  freshElement,
  guessName,
  isDisabled,
  isPassword,
  isRendered,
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
};
