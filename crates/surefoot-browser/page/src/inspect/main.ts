// What browser_inspect and browser_check need. The host adds it to a document's world when one of them first asks.
import { methods } from '../extras/world';
import type { AxeMethods, InspectMethods } from '../messages.generated';
import { beginCheck, checkLayout, endCheck, preparePicture, runAxe } from './check';
import { inspectElement } from './element';
import { comparePictures } from './pictures';

const own: InspectMethods & AxeMethods = {
  inspectElement,
  beginCheck,
  checkLayout,
  preparePicture,
  comparePictures,
  runAxe,
  endCheck,
};

Object.assign(methods, own);
