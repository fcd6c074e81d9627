// File inputs: which one a target means, and what it received.
import type { Control } from '../messages.generated';
import { begin, describeControl } from './act';
import { filesOf } from './field';
import { freshElement, Refusal, refreshRefs } from './locate';
import { nextFrame } from './settle';
import { lineOf } from './snapshot';

const FOLDER_MS = 5000;

let received: string | null = null;
let isFolder = false;

/** Pages often empty a file input as soon as they have read it, so the files are noted as they arrive. */
export function expectFiles(input: Element): Control | null {
  if (!(input instanceof HTMLInputElement) || input.type !== 'file') return null;
  if (input.disabled) throw new Refusal({ problem: 'disabled', line: lineOf(input) });
  refreshRefs();
  received = null;
  isFolder = input.webkitdirectory;
  const note = (): void => {
    received = filesOf(input);
  };
  input.addEventListener('input', note, { once: true, capture: true });
  const control = describeControl(input, null);
  begin(input, true);
  return { ...control, multiple: input.multiple, takesFolder: input.webkitdirectory };
}

/** The browser lists a folder before it hands the files over. */
export async function receivedFiles(): Promise<string | null> {
  const deadline = performance.now() + FOLDER_MS;
  while (isFolder && received === null && performance.now() < deadline) await nextFrame();
  return received;
}

export function fileInput(id: number): Element {
  const element = freshElement(id);
  const input = element instanceof HTMLLabelElement ? element.control : element.querySelector('input[type=file]');
  return input ?? element;
}
