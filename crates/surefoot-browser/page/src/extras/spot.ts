// What a person points at, and the pickers that the browser would draw for them outside the page.
import type { Picker, Spot } from '../messages.generated';
import { noteChoice, noteTyping } from './gestures';
import { shared } from './world';

const MAX_TEXT = 300;
const MAX_OPTIONS = 2000;

function pickerOf(element: Element): Picker | null {
  if (element.matches(':disabled, [readonly]')) return null;
  if (element instanceof HTMLSelectElement && !element.multiple && element.size <= 1) {
    const options = [...element.options].slice(0, MAX_OPTIONS);
    return {
      kind: 'select',
      value: `${element.selectedIndex}`,
      options: options.map((option) => [shared.collapse(option.label), !option.matches(':disabled, [hidden]')]),
    };
  }
  const hasPicker = element instanceof HTMLInputElement && shared.kindOf(element, '') === 'picker';
  return hasPicker && element.type !== 'range' ? { kind: element.type, value: element.value, options: [] } : null;
}

export function spotAt(x: number, y: number): Spot | null {
  const hit = shared.elementAt(x, y);
  if (!hit) return null;
  const frame = shared.frameIds.get(hit);
  const origin = frame ? shared.pointThrough(hit, 0, 0) : null;
  const element = (!frame && shared.closest(hit, (each) => shared.CONTROLS.has(shared.roleOf(each)))) || hit;
  shared.keepInSnapshots(element);
  shared.refreshRefs();
  return {
    line: shared.candidate(element).line,
    area: element.getBoundingClientRect().toJSON(),
    text: shared.collapse((element as HTMLElement).innerText ?? '').slice(0, MAX_TEXT),
    picker: pickerOf(element),
    inside: frame && origin ? [frame, { x: (x - origin.x) / origin.scale, y: (y - origin.y) / origin.scale }] : null,
  };
}

/** `value` is as a `Picker` has it. */
export function answerPicker(id: number, value: string): void {
  const element = shared.freshElement(id);
  if (!pickerOf(element)) throw new shared.Refusal({ problem: 'stale' });
  (element as HTMLElement).focus({ preventScroll: true });
  if (element instanceof HTMLSelectElement) {
    element.selectedIndex = Number(value);
    if (noteChoice(element)) return;
  } else {
    (element as HTMLInputElement).value = value;
    noteTyping(element);
  }
  shared.announceChange(element);
}
