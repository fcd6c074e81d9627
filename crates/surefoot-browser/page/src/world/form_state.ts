// What a recording needs to know of a form beyond the control in use: its groups of boxes, and what was left as it was.

import type { PresetField } from '../messages.generated';
import { captionBefore, MAX_CAPTION, shownText } from './caption';
import { closest, isRendered, parentOf, selfAndAncestors } from './dom';
import { checkedOf, currentValue, FIELD, hasShownLabel, isDisabled, isPassword, kindOf } from './field';
import { freshElement } from './locate';
import { nameOf } from './name';
import { roleOf } from './role';
import { sentWith } from './sent_fields';
import { lineOf } from './snapshot';
import { isForSearch } from './submitter';
import { collapse } from './text';

const BOX = 'input[type=checkbox], [role=checkbox]';
const RADIO = 'input[type=radio], [role=radio]';
const GROUP = 'fieldset, [role=group], [role=radiogroup]';
/** Boxes that nothing marks as a group are one from this many on. */
const MIN_UNMARKED_BOXES = 3;
const PREFERENCES = /pref|setting|recent|layout|history|analytics/i;
const MAX_CLIMB = 6;
const MAX_PRESETS = 20;

const isShown = (field: Element): boolean => isRendered(field) || hasShownLabel(field);
const takesText = (field: Element): boolean => /^(line|area|editor)$/.test(kindOf(field, ''));

/** The name of the choice that a box is one answer to. It may be empty, and is `null` for a box that stands alone. */
export function choiceAround(box: Element): string | null {
  const like = box.matches(RADIO) ? RADIO : BOX;
  if (!box.matches(like) || box.closest('tr, [role=row]')) return null;
  const name = box.getAttribute('name');
  for (const group of [...selfAndAncestors(parentOf(box))].slice(0, MAX_CLIMB)) {
    const boxes = [...group.querySelectorAll(like)];
    if (boxes.length < 2) continue;
    const isPure = [...group.querySelectorAll(FIELD)].every((field) => field.matches(like));
    const sharesName = !!name && boxes.some((other) => other !== box && other.getAttribute('name') === name);
    const hasOwnName = !!name && !sharesName;
    const isMarked = !!group.closest(GROUP) || boxes.length >= MIN_UNMARKED_BOXES;
    const isChoice = like === RADIO || sharesName || (isPure && isMarked && !hasOwnName);
    return isChoice ? (isPure || group.matches(GROUP) ? titleOf(group) : '') || (name ?? '') : null;
  }
  return null;
}

function titleOf(group: Element): string {
  const marked = closest(group, (each) => each.matches(GROUP));
  const heading = group.querySelector('h2, h3, h4, h5, h6');
  const title = (marked && nameOf(marked, 'group')) || (heading && shownText(heading)) || captionBefore(group)?.caption;
  return title && title.length <= MAX_CAPTION ? title : '';
}

/**
 * How the form stands before its first field is filled. Texts count only if the agent `entered` them. Boxes and lists
 * count only in a blank form: elsewhere they are a record's own, and setting them would overwrite it.
 */
export function presetFields(id: number, entered: string[]): PresetField[] {
  const own = freshElement(id);
  const fields = sentWith(own, `${FIELD}, ${BOX}, ${RADIO}`).filter(
    (field) => isShown(field) && !isDisabled(field) && !isForSearch(field),
  );
  const wasEntered = (field: Element): boolean => !isPassword(field) && entered.includes(currentValue(field));
  const first = fields.find(takesText);
  const isBlank = !!first && !fields.some(isPassword) && (!currentValue(first).trim() || wasEntered(first));
  const presets = fields.flatMap((field) => {
    if (field === own) return [];
    const value = takesText(field) ? wasEntered(field) && currentValue(field) : isBlank && stateOf(field);
    return value ? [{ field, value }] : [];
  });
  return presets
    .slice(0, MAX_PRESETS)
    .map(({ field, value }) => ({ element: lineOf(field).id, value, isText: takesText(field) }));
}

function stateOf(field: Element): string {
  // A switch, or a box in a list of records, often acts at once.
  if (roleOf(field) === 'switch' || (field.closest('tr, [role=row], li') && !field.closest(`form, ${GROUP}`)))
    return '';
  if (field.matches(BOX)) return checkedOf(field) === 'mixed' ? '' : checkedOf(field);
  if (field.matches(RADIO)) return checkedOf(field) === 'true' ? 'true' : '';
  if (!(field instanceof HTMLSelectElement) || field.multiple || field.length < 2 || !field.value) return '';
  const label = collapse(field.selectedOptions[0]?.label ?? '');
  // Numbered options are mostly the parts of today's date.
  return /\d/.test(label) || (/^\d+$/.test(field.value) && field.length === 12) ? '' : label;
}

/** Changes whenever the page stores something for good in the browser, other than its preferences. */
export function storageDigest(): number {
  let digest = 0;
  try {
    const records = Object.entries(localStorage).filter((entry) => !PREFERENCES.test(entry.join().slice(0, 200)));
    for (const char of records.sort().join().slice(0, 500_000)) digest = (digest * 31 + char.charCodeAt(0)) >>> 0;
  } catch {
    // A sandboxed document has no storage.
  }
  return digest;
}
