// One dialog often serves every row of a list, and does not say which. Its subject is the first words of the row whose
// control opened it, or empty if there is none.

import { closest, isRendered } from './dom';
import { everywhere } from './query_cache';
import { leadOfRecord } from './refs';

const DIALOG = 'dialog, [role=dialog], [role=alertdialog]';
/** A row's menu is often drawn outside the row. */
const MENU = '[role=menu], [role=menuitem]';

/** For a dialog that has opened since the last press. `address` is where the row was pressed. */
let next: { subject: string; address?: string } = { subject: '' };
let ofOpenDialogs = new Map<Element, string>();

const dialogAround = (control: Element): Element | null => closest(control, (each) => each.matches(DIALOG));

function subjectOf(dialog: Element): string {
  // A dialog with an address of its own comes back after a reload with no press, and has to be the same then.
  const hasOwnAddress = (next.address ?? location.href) !== location.href;
  return ofOpenDialogs.get(dialog) ?? (hasOwnAddress ? '' : next.subject);
}

/** For a control that is about to be pressed. */
export function notePress(control: Element): void {
  const open = everywhere(DIALOG).filter(isRendered);
  ofOpenDialogs = new Map(open.map((dialog) => [dialog, subjectOf(dialog)]));
  if (closest(control, (each) => each.matches(MENU))) return;
  // A dialog passes its subject on to the next, which may be the same one drawn anew.
  const dialog = dialogAround(control);
  next = dialog ? { subject: subjectOf(dialog) } : { subject: leadOfRecord(control), address: location.href };
}

/** That of the dialog which a control is in. */
export function dialogSubject(control: Element): string {
  const dialog = dialogAround(control);
  return dialog ? subjectOf(dialog) : '';
}
