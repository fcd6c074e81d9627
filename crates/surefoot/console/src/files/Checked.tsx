// What the check of a file found: its rows as the program will get them, or its mistakes.
import type { ComponentChildren, VNode } from 'preact';
import type { JsonValue } from '../api';
import { Badge, Trouble, withCode } from '../parts';
import { capital, counted, inBrief, visible } from '../words';

/** As `run --each --check --json` prints it. */
export type Check =
  | { total: number; notes: string[]; rows: { row: number; input: Record<string, JsonValue>; earlier?: string }[] }
  | {
      text: string;
      problems?: { row: number | null; column: string | null; message: string }[];
      problemCount?: number;
    };

interface Props {
  check?: Check | Error;
  /** Without the rows, since a batch below lists them. */
  isBrief: boolean;
  children: ComponentChildren;
}

export function Checked({ check, isBrief, children }: Props): VNode {
  if (!check) return <p class="muted">Checking the file</p>;
  if (check instanceof Error) return <Trouble error={check} />;
  if ('text' in check) return <Mistakes {...check} />;
  const { total, rows } = check;
  return (
    <section class="group" aria-label="Checked rows">
      <div class="heading">
        <h2>
          {counted(total, 'row')} checked, and no mistake found
          {!isBrief && total > rows.length && `. These are the first ${rows.length}`}
        </h2>
        {children}
      </div>
      {!isBrief && <Rows {...check} />}
    </section>
  );
}

function Rows({ notes, rows }: Extract<Check, { total: number }>): VNode {
  const columns = [...new Set(rows.flatMap(({ input }) => Object.keys(input)))];
  const hasEarlier = rows.some(({ earlier }) => earlier);
  return (
    <>
      {notes.map((note) => (
        <p key={note} class="callout info">
          {capital(note)}
        </p>
      ))}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard has to reach it. */}
      <div class="panel sheet" tabIndex={0}>
        <table>
          <thead>
            <tr>
              {['Row', ...columns, ...(hasEarlier ? ['Earlier run'] : [])].map((name) => (
                <th key={name}>{visible(name)}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ row, input, earlier }) => (
              <tr key={row}>
                <th scope="row">{row}</th>
                {columns.map((name) => (
                  <td key={name}>{inBrief([input[name] ?? ''])}</td>
                ))}
                {hasEarlier && <td>{earlier}</td>}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p class="muted">A dry run goes through each row up to its commit, and sends nothing.</p>
    </>
  );
}

/** As code, a flag is not broken at its hyphens, and looks like the hint beside its option. */
const markFlags = (text: string): string => (text.includes('`') ? text : text.replace(/(?<= )--[a-z-]+/g, '`$&`'));

function Mistakes({ text, problems, problemCount = 0 }: Extract<Check, { text: string }>): VNode {
  if (!problems) return <Trouble error={new Error(text)} />;
  return (
    <section class="group" role="alert" aria-label="Mistakes">
      <h2>
        {counted(problemCount, 'mistake')}, so no row was run
        {problemCount > problems.length && `. These are the first ${problems.length}`}
      </h2>
      <ul class="rows panel">
        {problems.map(({ row, column, message }) => (
          <li key={`${row} ${column} ${message}`} class="row finding">
            <Badge tone="bad">{row ? `Row ${row}` : 'File'}</Badge>
            <span class="grow">
              {column && <strong>{visible(column)}: </strong>}
              {withCode(markFlags(message))}
            </span>
          </li>
        ))}
      </ul>
    </section>
  );
}
