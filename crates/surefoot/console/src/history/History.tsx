// What did it really do?
import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { ActionInfo, Filter, RunInfo, SearchPage } from '../api';
import { route, useLoaded } from '../hooks';
import { ask } from '../host';
import { Empty, Heading, Trouble, Verdict } from '../parts';
import { capital, clock, projectName, visible } from '../words';
import { ReceiptRow, Timeline } from './Timeline';

const OUTCOMES = ['verified', 'delivered', 'refused', 'failed', 'uncertain'];
const STATUSES = ['running', 'waiting', 'succeeded', 'failed', 'uncertain', 'stopped'];
const NO_FILTER: Filter = { text: '', outcome: '', project: '', profile: '', onlyWrites: false };
const TYPING_MS = 120;
const PAGE_SIZE = 50;

const loadPlaces = () => ask('places', {});

export function History({ kind, news }: { kind?: string; news: number }): VNode {
  const isOfRuns = kind === 'runs';
  return (
    <div class="column">
      <Heading title="History" about="What was asked, what was read back, and what was sent.">
        <nav class="segments" aria-label="Kind">
          <a href={route('history')} aria-current={!isOfRuns}>
            Receipts
          </a>
          <a href={route('history', 'runs')} aria-current={isOfRuns}>
            Runs
          </a>
        </nav>
      </Heading>
      <Search key={isOfRuns} isOfRuns={isOfRuns} news={news} />
    </div>
  );
}

interface Found extends SearchPage<ActionInfo | RunInfo> {
  filter: Filter;
  error?: Error;
}

/** The host searches for a bounded time, so a page may take several requests. */
function useFound(isOfRuns: boolean, filter: Filter, wanted: number, news: number): Found | undefined {
  const [found, setFound] = useState<Found>();
  // A long list, or a search, is not redone under its reader.
  const freshness = wanted > PAGE_SIZE || filter.text ? 0 : news;
  useEffect(() => {
    let isWanted = true;
    const search = async (): Promise<void> => {
      let all: Found | undefined = found?.filter === filter && wanted > PAGE_SIZE ? found : undefined;
      while (isWanted && (!all || (all.found.length < wanted && all.before !== null))) {
        const page: SearchPage<ActionInfo | RunInfo> = await ask(isOfRuns ? 'runs' : 'receipts', {
          filter,
          before: all?.before ?? null,
        });
        all = { filter, before: page.before, found: [...(all?.found ?? []), ...page.found] };
        if (isWanted && (all.found.length || all.before === null)) setFound(all);
      }
    };
    const fail = (error: Error) => isWanted && setFound({ filter, found: [], before: null, error });
    const timer = setTimeout(() => search().catch(fail), filter.text ? TYPING_MS : 0);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [isOfRuns, filter, wanted, freshness]);
  return found;
}

function Search({ isOfRuns, news }: { isOfRuns: boolean; news: number }): VNode {
  const [{ filter, wanted }, setWish] = useState({ filter: NO_FILTER, wanted: PAGE_SIZE });
  const result = useFound(isOfRuns, filter, wanted, news);
  const { value: places } = useLoaded(loadPlaces);
  const [projects = [], profiles = []] = useMemo(
    () => [0, 1].map((at) => [...new Set(places?.map((place) => place[at] ?? ''))].filter(Boolean).sort()),
    [places],
  );
  const change = (part: Partial<Filter>): void => setWish({ filter: { ...filter, ...part }, wanted: PAGE_SIZE });
  const choice = (name: 'outcome' | 'project' | 'profile', all: string[], label: (value: string) => string) =>
    all.length > 1 && (
      <select
        aria-label={capital(name)}
        value={filter[name]}
        onChange={(event) => change({ [name]: event.currentTarget.value })}
      >
        <option value="">Any {name}</option>
        {all.map((value) => (
          <option key={value} value={value}>
            {label(value)}
          </option>
        ))}
      </select>
    );
  const isFiltered = Object.values(filter).some(Boolean);
  return (
    <>
      <search class="filters">
        <input
          type="search"
          aria-label="Search"
          placeholder={isOfRuns ? 'Search programs, goals, keys and input' : 'Search pages, controls and values'}
          maxLength={100}
          value={filter.text}
          onInput={(event) => change({ text: event.currentTarget.value })}
        />
        {choice('outcome', isOfRuns ? STATUSES : OUTCOMES, capital)}
        {choice('project', projects, projectName)}
        {choice('profile', profiles, String)}
        <label>
          <input
            type="checkbox"
            checked={filter.onlyWrites}
            onChange={(event) => change({ onlyWrites: event.currentTarget.checked })}
          />
          With writes
        </label>
      </search>
      <div class="stack" aria-busy={result?.filter !== filter}>
        <Trouble error={result?.error} />
        {result?.found.length === 0 && !result.error && (
          <Empty icon="history" title={isFiltered ? 'Nothing matches' : `No ${isOfRuns ? 'runs' : 'receipts'} yet`}>
            {isFiltered
              ? 'Try fewer words, or clear a filter. Settled history is kept for 30 days.'
              : isOfRuns
                ? 'A run is one execution of a saved program, or a task that an agent does by hand.'
                : 'Every action of an agent leaves a receipt here. Looking at a page leaves none.'}
          </Empty>
        )}
        <Timeline
          of={result?.found ?? []}
          at={(each) => ('at' in each ? each.at : each.began)}
          row={(each) =>
            'at' in each ? <ReceiptRow key={each.receipt.id} action={each} /> : <RunRow key={each.id} run={each} />
          }
        />
        {result && result.before !== null && (
          <p>
            <button type="button" onClick={() => setWish({ filter, wanted: result.found.length + PAGE_SIZE })}>
              Show older
            </button>
          </p>
        )}
      </div>
    </>
  );
}

function RunRow({ run }: { run: RunInfo }): VNode {
  return (
    <li>
      <a class="row entry" href={route('history', run.project, run.id)}>
        <time>{clock(run.began)}</time>
        <Verdict of={run.status} />
        <span class="grow">
          {run.isProgram ? `Program ${run.goal}` : visible(run.goal)}
          {run.key && <span class="muted"> · {visible(run.key)}</span>}
        </span>
        <span class="muted">
          {projectName(run.project)} · r{run.id}
        </span>
      </a>
    </li>
  );
}
