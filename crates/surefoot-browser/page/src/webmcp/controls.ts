// A form's controls as a tool's parameters. Both worlds use this: one to fill a form, and ours to read it back.

export type FormControl = HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;

export interface FormChoice {
  value: string;
  title: string;
  isChosen: boolean;
  isDisabled: boolean;
}

export interface Parameter {
  /** `one` and `many` choose among options, radio buttons or checkboxes. */
  kind: 'text' | 'number' | 'flag' | 'one' | 'many';
  first: FormControl;
  controls: FormControl[];
}

const LEFT_OUT = new Set(['submit', 'reset', 'button', 'image', 'file']);

/** A control named `elements` hides the form's own property. */
export function elementsOf(form: HTMLFormElement): Element[] {
  return [...Reflect.get(HTMLFormElement.prototype, 'elements', form)];
}

export function submitButtonOf(form: HTMLFormElement): HTMLButtonElement | undefined {
  const root = Node.prototype.getRootNode.call(form) as ParentNode;
  const buttons = [...root.querySelectorAll<HTMLButtonElement>('button, input[type=submit], input[type=image]')];
  return buttons.find((button) => button.form === form && button.type !== 'button' && button.type !== 'reset');
}

function isParameter(element: Element): element is FormControl {
  if (!element.matches('input, select, textarea') || element.matches(':disabled')) return false;
  const { name, type, readOnly } = element as HTMLInputElement;
  return (
    !!name && !LEFT_OUT.has(type) && !readOnly && (type !== 'hidden' || element.hasAttribute('toolparamdescription'))
  );
}

export function parametersOf(form: HTMLFormElement): Map<string, Parameter> {
  const parameters = new Map<string, Parameter>();
  for (const [name, controls] of Map.groupBy(elementsOf(form).filter(isParameter), (control) => control.name)) {
    const [first] = controls as [FormControl];
    const allAre = (type: string): boolean => controls.every((control) => control.type === type);
    if (allAre('radio')) parameters.set(name, { kind: 'one', first, controls });
    else if (allAre('checkbox')) parameters.set(name, { kind: controls.length > 1 ? 'many' : 'flag', first, controls });
    else if (controls.length > 1) continue;
    else if (first instanceof HTMLSelectElement)
      parameters.set(name, { kind: first.multiple ? 'many' : 'one', first, controls });
    else parameters.set(name, { kind: allAre('number') || allAre('range') ? 'number' : 'text', first, controls });
  }
  return parameters;
}

export function labelOf(control: FormControl): string {
  const words = (node: Node): string => {
    if (node instanceof Element && node.matches('input, select, textarea, button, output')) return '';
    return node instanceof Text ? node.data : [...node.childNodes].map(words).join('');
  };
  return [...(control.labels ?? [])].map((label) => words(label).trim()).join('; ');
}

export function choicesOf({ first, controls }: Parameter): FormChoice[] {
  if (first instanceof HTMLSelectElement) {
    return [...first.options].map((option) => {
      return {
        value: option.value,
        title: option.text,
        isChosen: option.selected,
        isDisabled: option.matches(':disabled'),
      };
    });
  }
  return (controls as HTMLInputElement[]).map((box) => {
    return { value: box.value, title: labelOf(box), isChosen: box.checked, isDisabled: false };
  });
}

/** Its value, in the type that its schema has. */
export function valueOfParameter(parameter: Parameter): string | number | boolean | string[] | null {
  const { kind, first } = parameter;
  if (kind === 'text') return first.value;
  if (kind === 'number') return first.value === '' ? null : Number(first.value);
  if (kind === 'flag') return (first as HTMLInputElement).checked;
  const chosen = choicesOf(parameter).flatMap((choice) => (choice.isChosen ? [choice.value] : []));
  return kind === 'many' ? chosen : (chosen[0] ?? null);
}
