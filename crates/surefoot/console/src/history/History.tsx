// What did it really do?
import type { VNode } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { ActionInfo, Filter, RunInfo, SearchPage } from '../api';
import { Batches, BatchPage } from '../files/Batch';
import { useLoaded } from '../hooks';
import { ask } from '../host';
import { Empty, Heading, SearchBox, Trouble, Verdict } from '../parts';
import { route, useQuery } from '../route';
import { capital, clock, inBrief, ownKey, projectName, visible } from '../words';
import { RunPage } from './RunPage';
import { ReceiptRow, Timeline } from './Timeline';

const OUTCOMES = ['verified', 'delivered', 'refused', 'failed', 'uncertain'];
const STATUSES = ['running', 'waiting', 'succeeded', 'failed', 'uncertain', 'stopped'];
const KINDS = [
  ['', 'Receipts'],
  ['runs', 'Runs'],
  ['files', 'Files'],
] as const;
const TYPING_MS = 120;
const PAGE_SIZE = 50;

const loadPlaces = () => ask('places', {});

/** `parts` are those of the address after the view's name. */
export function History({ parts: [first = '', second], news }: { parts: string[]; news: number }): VNode {
  if (second !== undefined && first === 'files' && second.includes('-')) return <BatchPage id={second} />;
  if (second !== undefined) return <RunPage project={first} id={Number(second)} />;
  return (
    <div class="column">
      <Heading title="History" about="What was asked, what was read back, and what was sent.">
        <nav class="segments" aria-label="Kind">
          {KINDS.map(([kind, title]) => (
            <a key={kind} href={kind ? route('history', kind) : route('history')} aria-current={kind === first}>
              {title}
            </a>
          ))}
        </nav>
      </Heading>
      {first === 'files' ? <Batches /> : <Search isOfRuns={first === 'runs'} news={news} />}
    </div>
  );
}

type Entry = ActionInfo | RunInfo;

interface Found extends SearchPage<Entry> {
  filter: Filter;
  error?: Error;
}

/** A run that has not succeeded may yet be resumed or settled. */
const mayChange = (each: Entry): boolean => ('at' in each ? !each.isSettled : each.status !== 'succeeded');

/** The host searches for a bounded time, so a page may take several requests. `upTo` is the newest id that is wanted. */
function useFound(isOfRuns: boolean, filter: Filter, upTo: number, wanted: number, news: number): Found | undefined {
  const [found, setFound] = useState<Found>();
  const [isSearching, searchedAt] = [useRef(false), useRef(news)];
  // A long list, or a search, is redone under its reader only while something in it may change.
  const follows = (wanted <= PAGE_SIZE && !filter.text) || found?.found.some(mayChange);
  if (follows && !isSearching.current) searchedAt.current = news;
  useEffect(() => {
    let isWanted = true;
    const search = async (): Promise<void> => {
      const isShown = found?.filter === filter;
      let all: Found | undefined;
      while (isWanted && (!all || (all.found.length < wanted && all.before !== null))) {
        const before = all?.before ?? (upTo ? upTo + 1 : null);
        const page: SearchPage<Entry> = await ask(isOfRuns ? 'runs' : 'receipts', { filter, before });
        all = { filter, before: page.before, found: [...(all?.found ?? []), ...page.found] };
        if (isWanted && !isShown && all.found.length) setFound(all);
      }
      if (isWanted) setFound(all);
    };
    const fail = (error: Error) => isWanted && setFound({ filter, found: [], before: null, error });
    const end = (): void => {
      isSearching.current &&= !isWanted;
    };
    isSearching.current = true;
    const timer = setTimeout(() => search().catch(fail).then(end), filter.text ? TYPING_MS : 0);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [isOfRuns, filter, wanted, searchedAt.current]);
  return found;
}

function Search({ isOfRuns, news }: { isOfRuns: boolean; news: number }): VNode {
  const [query, setQuery] = useQuery('text', 'outcome', 'project', 'profile', 'writes', 'upTo');
  const filter = useMemo(() => ({ ...query, onlyWrites: !!query.writes }), [query]);
  const [wanted, setWanted] = useState(PAGE_SIZE);
  const result = useFound(isOfRuns, filter, Number(query.upTo), wanted, news);
  const { value: places } = useLoaded(loadPlaces);
  const [projects = [], profiles = []] = useMemo(
    () => [0, 1].map((at) => [...new Set(places?.map((place) => place[at] ?? ''))].filter(Boolean).sort()),
    [places],
  );
  const change = (part: Partial<typeof query>): void => {
    setQuery(part);
    setWanted(PAGE_SIZE);
  };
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
        <SearchBox
          placeholder={isOfRuns ? 'Search programs, goals, keys and input' : 'Search pages, controls and values'}
          maxLength={100}
          text={filter.text}
          change={change}
        />
        {choice('outcome', isOfRuns ? STATUSES : OUTCOMES, capital)}
        {choice('project', projects, projectName)}
        {choice('profile', profiles, String)}
        <label>
          <input
            type="checkbox"
            checked={filter.onlyWrites}
            onChange={(event) => change({ writes: event.currentTarget.checked ? 'only' : '' })}
          />
          With writes
        </label>
      </search>
      {query.upTo && (
        <p class="muted">
          This is a{query.upTo} and what came before it. <a href={route('history')}>Show the newest</a>
        </p>
      )}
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
            'at' in each ? (
              <ReceiptRow
                key={each.receipt.id}
                action={each}
                isOpen={each.receipt.id === `a${query.upTo}` || undefined}
              />
            ) : (
              <RunRow key={each.id} run={each} />
            )
          }
        />
        {result && result.before !== null && (
          <p>
            <button type="button" onClick={() => setWanted(result.found.length + PAGE_SIZE)}>
              Show older
            </button>
          </p>
        )}
      </div>
    </>
  );
}

function RunRow({ run }: { run: RunInfo }): VNode {
  const about = inBrief(ownKey(run.key) ? [run.key] : Object.values(run.input ?? {}));
  return (
    <li>
      <a class="row entry" href={route('history', run.project, run.id)}>
        <time>{clock(run.began)}</time>
        <Verdict of={run.status} />
        <span class="grow clipped">
          {run.isProgram ? `Program ${run.goal}` : visible(run.goal)}
          {about && <span class="muted"> · {about}</span>}
        </span>
        <span class="muted">
          {projectName(run.project)} · r{run.id}
        </span>
      </a>
    </li>
  );
}
