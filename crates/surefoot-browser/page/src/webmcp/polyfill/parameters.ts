// A form's input schema, and putting input into its controls, as a browser with WebMCP does both.
import { choicesOf, type FormControl, labelOf, type Parameter, parametersOf } from '../controls';

type Schema = Record<string, unknown>;

const MONTH = '[0-9]{4}-(0[1-9]|1[0-2])';
const TIME = '([01][0-9]|2[0-3]):[0-5][0-9]';
const FORMATS: Record<string, string> = {
  date: 'date',
  time: `^${TIME}$`,
  'datetime-local': `^${MONTH}-[0-9]{2}T${TIME}$`,
  month: `^${MONTH}$`,
  week: '^[0-9]{4}-W(0[1-9]|[1-4][0-9]|5[0-3])$',
  color: '^#[0-9a-fA-F]{6}$',
};

export function schemaOf(form: HTMLFormElement): Schema {
  const parameters = [...parametersOf(form)];
  const properties = parameters.map(([name, each]) => [
    name,
    { ...typeOf(each), description: describe(each) || undefined },
  ]);
  const required = parameters.filter(([, { controls }]) => controls.some((control) => control.required));
  return { type: 'object', properties: Object.fromEntries(properties), required: required.map(([name]) => name) };
}

function typeOf(parameter: Parameter): Schema {
  const { kind, first } = parameter;
  if (kind === 'flag') return { type: 'boolean' };
  if (kind === 'text')
    return { type: 'string', pattern: first.getAttribute('pattern') ?? undefined, format: FORMATS[first.type] };
  if (kind === 'number') {
    const { min, max, step, type } = first as HTMLInputElement;
    const number = (text: string, otherwise?: number): number | undefined =>
      text && Number.isFinite(+text) ? +text : otherwise;
    const [least, most] = type === 'range' ? [0, 100] : [];
    return {
      type: 'number',
      minimum: number(min, least),
      maximum: number(max, most),
      multipleOf: step === 'any' ? undefined : number(step, 1),
    };
  }
  const choices = choicesOf(parameter);
  const anyOf = choices.map(({ value, title }) => ({ type: 'string', const: value, title: title || undefined }));
  const one = { type: 'string', anyOf, enum: choices.map(({ value }) => value) };
  return kind === 'one' ? one : { type: 'array', items: one, uniqueItems: true };
}

function describe({ first, controls }: Parameter): string {
  const own = (element: Element | null): string => element?.getAttribute('toolparamdescription') ?? '';
  if (controls.length > 1) return own(first.closest('fieldset')) || own(first);
  const said = own(first) || labelOf(first) || first.getAttribute('aria-description') || '';
  return first.type === 'date' ? `${said} (as YYYY-MM-DD)`.trim() : said;
}

export function takes(parameter: Parameter, value: unknown): boolean {
  const { kind, first } = parameter;
  const isChoice = (wanted: unknown): boolean => choicesOf(parameter).some((choice) => choice.value === `${wanted}`);
  if (kind === 'many') return Array.isArray(value) && value.every(isChoice);
  if (typeof value === 'object') return false;
  if (kind === 'one') return isChoice(value);
  if (kind === 'flag') return `${value}` === 'true' || `${value}` === 'false';
  if (value === '' || (kind === 'text' && !(first.type in FORMATS))) return true;
  // An input empties itself of a value that its type does not allow.
  const trial = Object.assign(document.createElement('input'), { type: kind === 'number' ? 'number' : first.type });
  trial.value = `${value}`;
  return trial.value !== '';
}

export function fill({ kind, first, controls }: Parameter, value: unknown): void {
  const wanted = [value].flat().map(String);
  if (first instanceof HTMLSelectElement) {
    for (const option of first.options) option.selected = wanted.includes(option.value);
    announce(first);
  } else if (kind === 'text' || kind === 'number') {
    // Past any setter on the element itself, where React would take the change for its own.
    Reflect.set(Object.getPrototypeOf(first), 'value', `${value}`, first);
    announce(first);
  } else {
    for (const box of controls as HTMLInputElement[]) {
      const isWanted = wanted.includes(kind === 'flag' ? 'true' : box.value);
      // Frameworks hear of a box's change only through its click.
      if (box.checked !== isWanted && (isWanted || kind !== 'one')) box.click();
    }
  }
}

function announce(control: FormControl): void {
  control.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  control.dispatchEvent(new Event('change', { bubbles: true }));
}
