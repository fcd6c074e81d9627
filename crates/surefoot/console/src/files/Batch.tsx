// One run of a file: its progress, and what became of each row.
import type { VNode } from 'preact';
import { useCallback, useEffect, useState } from 'preact/hooks';
import type { Batch, BatchRow, JsonValue } from '../api';
import { Timeline } from '../history/Timeline';
import { useDeed, useLoaded } from '../hooks';
import { ask, download, order, resultsOf } from '../host';
import { Order } from '../Order';
import { Badge, Empty, Heading, SearchBox, Trouble, Values, Verdict } from '../parts';
import { route, useQuery } from '../route';
import { capital, clock, counted, inBrief, moment, phrase, projectName, visible } from '../words';

const STATUSES = ['succeeded', 'ready', 'failed', 'uncertain', 'stopped', 'running', 'not_run'];

const pace = (): number => (document.hidden ? 10_000 : 700);
const endedRows = ({ counts }: Batch): number =>
  Object.values(counts).reduce((sum: number, count) => sum + (count ?? 0), 0);

/** The worst that happened to any row decides. */
function statusOf(batch: Batch): string {
  if (batch.isRunning) return 'running';
  const worst = ['uncertain', 'failed'].find((status) => batch.counts[status]);
  const good = (batch.counts.succeeded ?? 0) + (batch.counts.ready ?? 0);
  if (worst === 'failed' && good) return 'some_failed';
  return worst ?? (good < batch.total ? 'stopped' : batch.isDry ? 'ready' : 'succeeded');
}

function tally(batch: Batch): string {
  const part = (status: string): string => {
    const earlier = status === 'succeeded' && batch.earlier ? ` (${batch.earlier} of them earlier)` : '';
    return `${batch.counts[status]} ${status.replace('_', ' ')}${earlier}`;
  };
  const parts = STATUSES.filter((status) => batch.counts[status]).map(part);
  const ended = endedRows(batch);
  return `${ended < batch.total ? `${ended} of ` : ''}${counted(batch.total, 'row')}${parts.length ? ': ' : ''}${parts.join(', ')}`;
}

export function Batches(): VNode {
  const [{ text }, setQuery] = useQuery('text');
  const { value, error } = useLoaded(
    useCallback(() => ask('batches', { text }), [text]),
    pace,
  );
  return (
    <>
      <search class="filters">
        <SearchBox placeholder="Search the names of files and programs" text={text} change={setQuery} />
      </search>
      <Trouble error={error} />
      {value?.length === 0 && (
        <Empty icon="files" title={text ? 'Nothing matches' : 'No file has been run yet'}>
          Each file that is <a href={route('files')}>run here</a>, or with <code>surefoot run --each</code>, is listed
          for 30 days.
        </Empty>
      )}
      <Timeline
        of={value ?? []}
        at={(batch) => batch.began}
        row={(batch) => (
          <li key={batch.id}>
            <a class="row entry" href={route('history', 'files', batch.id)}>
              <time>{clock(batch.began)}</time>
              <Verdict of={statusOf(batch)} />
              <span class="grow">
                {visible(batch.file)} <span class="muted wrapping">· {tally(batch)}</span>
              </span>
              <span class="muted">{batch.isDry ? `Dry run of ${batch.program}` : batch.program}</span>
            </a>
          </li>
        )}
      />
    </>
  );
}

export function BatchPage({ id }: { id: string }): VNode {
  return (
    <div class="column">
      <p>
        <a href={route('history', 'files')}>All files</a>
      </p>
      <BatchView id={id} />
    </div>
  );
}

/** Without `onRunning`, it is a page of its own. */
export function BatchView({ id, onRunning }: { id: string; onRunning?: (isRunning: boolean) => void }): VNode {
  const [{ text, status }, setQuery] = useQuery('text', 'status');
  const [from, setFrom] = useState(0);
  const { value, error } = useLoaded(
    useCallback(() => ask('batch', { id, status, text, from }), [id, status, text, from]),
    pace,
  );
  const [, run] = useDeed();
  const isRunning = !!value?.batch.isRunning;
  useEffect(() => onRunning?.(isRunning), [isRunning, onRunning]);
  if (!value) return <Trouble error={error} />;
  const { batch, rows, next } = value;
  const search = (part: { text?: string; status?: string }): void => {
    setQuery(part);
    setFrom(0);
  };
  const name = `${batch.file.replace(/\.\w+$/, '')}.${batch.program}.${batch.isDry ? 'dry-run' : 'results'}.csv`;
  const about = `${batch.isDry ? 'Dry run of' : 'Program'} ${batch.program} · ${projectName(batch.project)} · ${moment(batch.began)}`;
  return (
    <section class="stack" aria-label="Batch">
      {!onRunning && <Heading title={visible(batch.file)} about={about} />}
      <div class="panel padded stack">
        <div class="heading">
          <h2 class="name" aria-live="polite">
            <Verdict of={statusOf(batch)} /> {batch.isDry && <Badge tone="plain">Dry run</Badge>} {tally(batch)}
          </h2>
          {isRunning ? (
            <Order label="Stop after this row" style="danger" work={() => order(`/rows/${id}/stop`, {})} />
          ) : (
            <button type="button" onClick={() => run(async () => download(await resultsOf(id), name))}>
              Download results
            </button>
          )}
        </div>
        {isRunning && <progress aria-label="Rows that have ended" max={batch.total} value={endedRows(batch)} />}
        {batch.hasFailedTooOften && (
          <p class="callout bad">It stopped, since one row after another failed. Fix the cause.</p>
        )}
        {!!batch.counts.uncertain && (
          <p class="callout warn">
            <span>
              An uncertain row is not sent again. Look on the site, and settle it under{' '}
              <a href={route('needs')}>Needs you</a>.
            </span>
          </p>
        )}
        {!isRunning && !batch.isDry && statusOf(batch) !== 'succeeded' && (
          <p class="muted">Run the file again, corrected if need be. Only the rows that are left are sent.</p>
        )}
      </div>
      <search class="filters">
        <SearchBox
          label="Search the rows"
          placeholder="A value, a reason or a row's number"
          text={text}
          change={search}
        />
        <select aria-label="Status" value={status} onChange={(event) => search({ status: event.currentTarget.value })}>
          <option value="">Any status</option>
          {STATUSES.map((each) => (
            <option key={each} value={each}>
              {capital(each.replace('_', ' '))}
            </option>
          ))}
        </select>
      </search>
      {rows.length > 0 ? (
        <ol class="rows panel" aria-label="Rows">
          {rows.map((row) => (
            <Row key={row.row} row={row} batch={batch} />
          ))}
        </ol>
      ) : (
        <p class="muted">{text || status ? 'No row matches so far.' : 'No row has ended yet.'}</p>
      )}
      {(from > 0 || next !== null) && (
        <div class="buttons">
          <button type="button" aria-disabled={!from} onClick={() => setFrom(0)}>
            First rows
          </button>
          <button type="button" aria-disabled={next === null} onClick={() => setFrom(next ?? from)}>
            Later rows
          </button>
        </div>
      )}
    </section>
  );
}

function Row({ row: { row, status, run, message, input, result }, batch }: { row: BatchRow; batch: Batch }): VNode {
  const shown = batch.keyFields.length ? batch.keyFields : batch.fields;
  const [, number] = /^r(\d+)$/.exec(run ?? '') ?? [];
  const gave = batch.isDry ? (result as { fields?: JsonValue } | null)?.fields : result;
  return (
    <li>
      <details>
        <summary class="row entry">
          <span class="muted number">Row {row}</span>
          <Verdict of={status} />
          <span class="grow">
            {inBrief(shown.map((field) => input[field] ?? ''))}
            {message && <span class="reason">{phrase(message)}</span>}
          </span>
        </summary>
        <div class="detail stack">
          <div class="pair">
            <div>
              <h3>Input</h3>
              <Values of={Object.entries(input)} none="It has no input." />
            </div>
            {gave !== null && gave !== undefined && (
              <div>
                <h3>{batch.isDry ? 'It would send' : 'Result'}</h3>
                <Values of={typeof gave === 'object' ? Object.entries(gave) : [['result', gave]]} none="Nothing." />
              </div>
            )}
          </div>
          {number && (
            <p>
              <a href={route('history', batch.project, number)}>See what {run} did</a>
            </p>
          )}
        </div>
      </details>
    </li>
  );
}
