// The flags of `run --each`. A message about the file names the one that settles it.
import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { Field } from '../parts';

export type Flags = Record<string, string>;

/** Each flag with its label, and its choices or an example. */
const OPTIONS: [flag: string, label: string, takes: string | Record<string, string>][] = [
  ['key-column', 'Columns that identify a row', 'id; date'],
  ['column', 'Columns with other names', 'title=Subject line; to=B'],
  ['sheet', 'Sheet', ''],
  ['header-row', 'Row that names the columns', '1'],
  ['rows', 'Only these rows', '2-40,45'],
  ['date-order', '01/02/2024 is in', { dmy: 'February (dmy)', mdy: 'January (mdy)' }],
  ['decimal', '1,234 is', { point: 'Over a thousand (point)', comma: 'A little over one (comma)' }],
  ['duplicates', 'Identical rows', { skip: 'Skip them', run: 'Run them' }],
  ['hidden-rows', 'Hidden rows', { skip: 'Skip them', run: 'Run them' }],
  ['same-rows', 'Edited rows that were sent', '3,7'],
  ['new-rows', 'Similar rows that are new', '3,7'],
  ['encoding', 'Encoding', 'windows-1252'],
  ['separator', 'Separator', ';'],
  ['key', 'Name, to send rows again', 'april'],
  ['parallel', 'Rows at once', '1'],
  ['rate', 'Greatest pace', '30/min'],
  ['max-failures', 'Stop after failures in a row', '5'],
];

/** A flag that may be repeated has its values parted by `;`. */
export const flagsOf = (flags: Flags): [string, string][] =>
  Object.entries(flags).flatMap(([flag, text]) =>
    (flag.endsWith('column') ? text.split(';') : [text]).flatMap((value) =>
      value.trim() ? [[flag, value.trim()] as [string, string]] : [],
    ),
  );

/** Those that `asked` names are in sight, and the rest folded away. */
export function Options({
  flags,
  asked,
  change,
}: {
  flags: Flags;
  asked: string;
  change: (flags: Flags) => void;
}): VNode {
  const control = ([flag, label, takes]: (typeof OPTIONS)[number]) => {
    const common = {
      onChange: (event: Event) => change({ ...flags, [flag]: (event.currentTarget as HTMLInputElement).value }),
    };
    return (
      <Field key={flag} label={label} hint={`--${flag}`}>
        {typeof takes === 'string' ? (
          <input {...common} defaultValue={flags[flag] ?? ''} placeholder={takes} autocomplete="off" />
        ) : (
          <select {...common} value={flags[flag] ?? ''}>
            <option value="">Not set</option>
            {Object.entries(takes).map(([value, words]) => (
              <option key={value} value={value}>
                {words}
              </option>
            ))}
          </select>
        )}
      </Field>
    );
  };
  const named: string[] = asked.match(/(?<=--)[a-z-]+/g) ?? [];
  const [isOpen, setOpen] = useState(false);
  const shown = useRef<typeof OPTIONS>([]);
  // While all are in sight, none moves away from under the focus.
  if (!isOpen)
    shown.current = OPTIONS.filter(
      (option) => shown.current.includes(option) || flags[option[0]] || named.includes(option[0]),
    );
  const inSight = shown.current;
  return (
    <>
      {inSight.length > 0 && <div class="fields">{inSight.map(control)}</div>}
      <details class="more" onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>More options</summary>
        <div class="fields">{OPTIONS.filter((option) => !inSight.includes(option)).map(control)}</div>
      </details>
    </>
  );
}
