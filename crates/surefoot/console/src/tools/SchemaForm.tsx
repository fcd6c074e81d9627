// A form for a JSON Schema's top level. The schema is a page's, so nothing of its shape is taken for granted, and the
// host is what checks the input.
import type { VNode } from 'preact';
import { useId, useState } from 'preact/hooks';
import type { JsonValue } from '../api';
import { Trouble } from '../parts';
import { shown, visible } from '../words';

type Members = Record<string, JsonValue>;

interface Field {
  name: string;
  about: string;
  isRequired: boolean;
  /** It takes null too, which no text stands for. */
  isNullable: boolean;
  /** It takes a text too. */
  takesText: boolean;
  kind: 'text' | 'password' | 'number' | 'choice' | 'json';
  choices: [label: string, value: JsonValue][];
  hint: string;
}

const members = (value?: JsonValue): Members =>
  value && typeof value === 'object' && !Array.isArray(value) ? value : {};
const items = (value?: JsonValue): JsonValue[] => (Array.isArray(value) ? value : []);
const text = (value?: JsonValue): string => (typeof value === 'string' ? visible(value) : '');

function choicesOf(schema: Members, type?: JsonValue): Field['choices'] {
  const listed = items(schema.oneOf ?? schema.anyOf).map(members);
  if (listed.length && listed.every((each) => 'const' in each)) {
    return listed.map(({ title, const: value = null }) => [text(title) || shown(value), value]);
  }
  return (type === 'boolean' ? [true, false] : items(schema.enum)).map((value) => [shown(value), value]);
}

function fieldsOf(root: JsonValue): Field[] {
  const { properties, required } = members(root);
  return Object.entries(members(properties)).map(([name, given]) => {
    const own = members(given);
    const forms = [own, ...items(own.oneOf ?? own.anyOf).map(members)];
    const types = forms.flatMap((form) => form.type ?? []);
    const [type, ...others] = types.filter((each) => each !== 'null');
    const schema = others.length ? own : { ...forms.find((form) => form.type === type), ...own };
    const choices = choicesOf(schema, type);
    let kind: Field['kind'] = 'json';
    if (choices.length) kind = 'choice';
    else if (type === 'string') kind = /passw|passphrase|secret/i.test(name) ? 'password' : 'text';
    else if (type === 'number' || type === 'integer') kind = 'number';
    const hint = schema.default === undefined ? text(schema.format) : shown(schema.default);
    const isNullable = types.includes('null') || own.nullable === true;
    const isRequired = items(required).includes(name);
    return {
      name,
      about: text(schema.description),
      isRequired,
      isNullable,
      takesText: types.includes('string'),
      kind,
      choices,
      hint,
    };
  });
}

/** The first whole number, outside any string, that a page's script would get with other digits. */
function inexactIn(json: string): string | undefined {
  const numbers = json.replace(/"(\\.|[^"\\])*"/g, '').match(/(?<![\d.])[1-9]\d{15,}(?![\d.eE])/g);
  return numbers?.find((digits) => `${Number(digits)}` !== digits);
}

function parse({ name, kind, choices, takesText }: Field, typed: string): JsonValue {
  if (kind === 'choice') return choices[Number(typed)]?.[1] ?? null;
  const inexact = (kind === 'number' || kind === 'json') && inexactIn(typed);
  if (inexact && kind === 'number' && takesText) return typed;
  if (inexact) {
    const cause = `${name}: the page would get ${inexact} as ${Number(inexact)}, so nothing was sent.`;
    throw new Error(`${cause} Its tool has to take so large a number as a string.`);
  }
  if (kind === 'number') return Number(typed);
  if (kind !== 'json') return typed;
  try {
    return JSON.parse(typed);
  } catch (error) {
    throw new Error(`${name} is not JSON: ${(error as Error).message}`);
  }
}

/** Its `name` is the field's number, since a page's own could mask a member of the form. */
function Control({ field, name }: { field: Field; name: string }): VNode {
  const id = useId();
  const [isNull, setNull] = useState(false);
  const common = { id, name, required: field.isRequired, disabled: isNull, 'aria-describedby': `${id}-about` };
  return (
    <div class="field">
      <label for={id}>
        {visible(field.name)} {!field.isRequired && <span class="muted">optional</span>}
      </label>
      {field.kind === 'choice' ? (
        <select {...common}>
          <option value="">Not set</option>
          {field.choices.map(([label], index) => (
            <option key={label} value={index}>
              {label}
            </option>
          ))}
        </select>
      ) : field.kind === 'json' ? (
        <textarea {...common} rows={3} placeholder={field.hint || 'JSON'} spellcheck={false} />
      ) : (
        <input {...common} type={field.kind as 'text'} step="any" placeholder={field.hint} autocomplete="off" />
      )}
      {field.isNullable && (
        <label class="tick muted">
          <input type="checkbox" name={`${name}-null`} onChange={(event) => setNull(event.currentTarget.checked)} />
          Send null
        </label>
      )}
      <p id={`${id}-about`} class="muted">
        {field.about}
      </p>
    </div>
  );
}

export function SchemaForm(props: { schema: JsonValue; isBusy: boolean; submit: (input: Members) => void }): VNode {
  const [error, setError] = useState<Error>();
  const fields = fieldsOf(props.schema);
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    if (props.isBusy) return;
    const data = new FormData(event.currentTarget as HTMLFormElement);
    const entry = (field: Field, at: number): [string, JsonValue][] => {
      if (data.has(`f${at}-null`)) return [[field.name, null]];
      const typed = `${data.get(`f${at}`)}`;
      return typed ? [[field.name, parse(field, typed)]] : [];
    };
    try {
      props.submit(Object.fromEntries(fields.flatMap(entry)));
      setError(undefined);
    } catch (error) {
      setError(error as Error);
    }
  };
  return (
    <form class="stack" onSubmit={submit}>
      <div class="fields">
        {fields.map((field, at) => (
          <Control key={field.name} field={field} name={`f${at}`} />
        ))}
        {!fields.length && <p class="muted">It takes no input.</p>}
      </div>
      <Trouble error={error} />
      <p>
        <button type="submit" class="primary" aria-disabled={props.isBusy}>
          Call tool
        </button>
      </p>
      <details class="schema">
        <summary>Input schema</summary>
        <pre>{visible(JSON.stringify(props.schema, null, 2))}</pre>
      </details>
    </form>
  );
}
