// File inputs: which one a target means, and what it received.
import type { Control } from '../messages.generated';
import { begin, describeControl } from './act';
import { filesOf } from './field';
import { freshElement, Refusal, refreshRefs } from './locate';
import { lineOf } from './snapshot';

let received: string | null = null;

/** Pages often empty a file input as soon as they have read it, so the files are noted as they arrive. */
export function expectFiles(input: Element): Control | null {
  if (!(input instanceof HTMLInputElement) || input.type !== 'file') return null;
  if (input.disabled) throw new Refusal({ problem: 'disabled', line: lineOf(input) });
  refreshRefs();
  received = null;
  const note = (): void => {
    received = filesOf(input);
  };
  input.addEventListener('input', note, { once: true, capture: true });
  const control = describeControl(input, null);
  begin(input, true);
  return { ...control, multiple: input.multiple };
}

export function receivedFiles(): string | null {
  return received;
}

export function fileInput(id: number): Element {
  const element = freshElement(id);
  const input = element instanceof HTMLLabelElement ? element.control : element.querySelector('input[type=file]');
  return input ?? element;
}
