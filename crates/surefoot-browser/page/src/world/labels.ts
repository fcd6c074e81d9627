// The browser finds a control's labels by walking the whole document, anew for each control and after each change.
// On a long page this world reads them from an index instead, and so does the library that computes names.
import { inDocument, isLongPage } from './query_cache';
import { version } from './watch';

let index = { version: -1, byTarget: new Map<string, Element[]>() };
let isInstalled = false;

function labelsFor(id: string): Element[] {
  if (index.version !== version()) {
    const byTarget = Map.groupBy(inDocument('label[for]'), (label) => label.getAttribute('for') ?? '');
    index = { version: version(), byTarget };
  }
  return index.byTarget.get(id) ?? [];
}

function labelsOf(control: Element): Element[] {
  const labels = new Set(control.id ? labelsFor(control.id) : []);
  for (let label = control.closest('label'); label; label = label.parentElement?.closest('label') ?? null) {
    labels.add(label);
  }
  return [...labels]
    .filter((label) => (label as HTMLLabelElement).control === control)
    .sort((a, b) => (a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
}

export function indexLabelsOfLongPage(): void {
  if (isInstalled || !isLongPage()) return;
  isInstalled = true;
  const fields = [HTMLInputElement, HTMLSelectElement, HTMLTextAreaElement];
  for (const { prototype } of [
    ...fields,
    HTMLButtonElement,
    HTMLMeterElement,
    HTMLOutputElement,
    HTMLProgressElement,
  ]) {
    const native = Object.getOwnPropertyDescriptor(prototype, 'labels')?.get;
    Object.defineProperty(prototype, 'labels', {
      get(this: Element): Iterable<Element> | null {
        return this.getRootNode() === document ? labelsOf(this) : native?.call(this);
      },
    });
  }
}
