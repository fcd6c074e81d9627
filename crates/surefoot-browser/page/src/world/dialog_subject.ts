// One dialog or menu often serves every row of a list, and does not say which. Its subject is the first words of the row
// whose control opened it. If other rows were pressed while it was open, any of them may be.

import { closest, isRendered } from './dom';
import { everywhere } from './query_cache';
import { leadOfRecord } from './refs';

const DIALOG = 'dialog, [role=dialog], [role=alertdialog], [role=menu]';
const MAX_SUBJECTS = 4;

/** For a dialog that has opened since the last press. `address` is where the row was pressed. */
let next: { subjects: string[]; address?: string } = { subjects: [''] };
let ofOpenDialogs = new Map<Element, string[]>();

const dialogAround = (control: Element): Element | null => closest(control, (each) => each.matches(DIALOG));

function subjectsOf(dialog: Element): string[] {
  // A dialog with an address of its own comes back after a reload with no press, and has to be the same then.
  const hasOwnAddress = (next.address ?? location.href) !== location.href;
  return ofOpenDialogs.get(dialog) ?? (hasOwnAddress ? [''] : next.subjects);
}

/** For a control that is about to be pressed. */
export function notePress(control: Element): void {
  const dialog = dialogAround(control);
  const lead = dialog ? '' : leadOfRecord(control);
  const afterPress = (each: Element): string[] =>
    lead ? [...new Set([...subjectsOf(each), lead])].slice(-MAX_SUBJECTS) : subjectsOf(each);
  const open = everywhere(DIALOG).filter(isRendered);
  ofOpenDialogs = new Map(open.map((each) => [each, afterPress(each)]));
  // A dialog passes its subject on to the next, which may be the same one drawn anew.
  next = dialog ? { subjects: subjectsOf(dialog) } : { subjects: [lead], address: location.href };
}

/** What the dialog that a control is in may be about. An empty text stands for no row. */
export function dialogSubjects(control: Element): string[] {
  const dialog = dialogAround(control);
  return dialog ? subjectsOf(dialog) : [''];
}
