// What does it need from me?
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Overview, ProgramChange } from '../api';
import { useLoaded } from '../hooks';
import { ask } from '../host';
import { Empty, Heading } from '../parts';
import { route } from '../route';
import { counted } from '../words';
import { ProgramCard } from './Program';
import { QuestionCard } from './Question';
import { TakeoverCard } from './Takeover';
import { UncertainAction, UncertainRun } from './Uncertain';
import { HeldTab, UnusedApproval } from './Waiting';

const PUT_ASIDE = 'put-aside';
const MAX_PUT_ASIDE = 200;

const loadChanges = (): Promise<ProgramChange[]> => ask('programs', {});
// Each time, the host reads the programs' files.
const pace = (): number => (document.hidden ? 3_600_000 : 2000);

interface Changes {
  waiting: ProgramChange[];
  aside: ProgramChange[];
  setAside: (hashes: string[]) => void;
  reload: () => void;
}

/** A program that was put aside comes back when it changes. */
export function useChanges(): Changes {
  const { value = [], reload } = useLoaded(loadChanges, pace);
  const [hashes, setHashes] = useState(() => localStorage.getItem(PUT_ASIDE)?.split(' ') ?? []);
  const setAside = (next: string[]): void => {
    localStorage.setItem(PUT_ASIDE, next.slice(-MAX_PUT_ASIDE).join(' '));
    setHashes(next);
  };
  const isAside = (change: ProgramChange): boolean => hashes.includes(change.hash);
  return { waiting: value.filter((change) => !isAside(change)), aside: value.filter(isAside), setAside, reload };
}

const askingForPerson = (overview: Overview) => overview.tabs.filter((tab) => tab.takeoverRequest && !tab.isTaken);

const held = (overview: Overview) => overview.tabs.filter((tab) => tab.isTaken);

export function countNeeds(overview: Overview, changes: ProgramChange[]): number {
  const { questions, unusedApprovals, uncertainActions, uncertainRuns } = overview;
  const tabs = [...askingForPerson(overview), ...held(overview)];
  return [questions, unusedApprovals, tabs, uncertainActions, uncertainRuns, changes].flat().length;
}

function Group({ title, cards }: { title: string; cards: VNode[] }): VNode | null {
  return cards.length ? (
    <section class="group" aria-label={title}>
      <h2>{title}</h2>
      {cards}
    </section>
  ) : null;
}

function FirstSteps(): VNode {
  return (
    <section class="panel padded stack first-steps">
      <h2>Nothing has happened here yet</h2>
      <div>
        <h3>Connect an agent</h3>
        <p class="muted">Run this in your project's folder, restart the agent, and ask it to open a page.</p>
        <pre>surefoot setup claude-code</pre>
        <p class="muted">It also takes claude-desktop, codex, cursor, vscode and gemini.</p>
      </div>
      <div>
        <h3>Or do without one</h3>
        <p class="muted">
          <a href={route('live')}>Teach a job</a> by doing it once yourself, then{' '}
          <a href={route('files')}>run a file</a> of rows through it.
        </p>
      </div>
    </section>
  );
}

export function Needs({ overview, changes }: { overview: Overview; changes: Changes }): VNode {
  const { tabs, runs, questions, uncertainActions, uncertainRuns } = overview;
  const { waiting, aside, setAside } = changes;
  const count = countNeeds(overview, waiting);
  const putAside = (change: ProgramChange): void => setAside([...aside, change].map((each) => each.hash));
  return (
    <div class="column">
      <Heading title="Needs you" about={count ? `${counted(count, 'thing')} to decide.` : 'Nothing is waiting.'}>
        <a class="glance" href={route('live')}>
          <span class={`dot ${runs.length || tabs.some((tab) => tab.isBusy) ? 'info' : ''}`} />
          {counted(tabs.length, 'tab')} open, {counted(runs.length, 'run')} going on
        </a>
      </Heading>
      {!count && !overview.hasBeenUsed && <FirstSteps />}
      {!count && overview.hasBeenUsed && (
        <Empty icon="done" title="All clear">
          Approvals, uncertain writes and programs to enable show up here. The setting <code>--approve</code> says what
          you are asked about.
        </Empty>
      )}
      <Group title="To approve" cards={questions.map((each) => <QuestionCard key={each.id} question={each} />)} />
      <Group
        title="To help with"
        cards={askingForPerson(overview).map((tab) => <TakeoverCard key={tab.name} tab={tab} />)}
      />
      <Group
        title="To carry on"
        cards={[
          ...overview.unusedApprovals.map((each) => <UnusedApproval key={each.id} question={each} />),
          ...held(overview).map((tab) => <HeldTab key={tab.name} tab={tab} />),
        ]}
      />
      <Group
        title="To check on the site"
        cards={[
          ...uncertainRuns.map((run) => <UncertainRun key={run.id} run={run} />),
          ...uncertainActions.map((action) => <UncertainAction key={action.receipt.id} action={action} />),
        ]}
      />
      <Group
        title="To enable"
        cards={waiting.map((change) => (
          <ProgramCard key={change.path + change.hash} change={change} putAside={() => putAside(change)} />
        ))}
      />
      {aside.length > 0 && (
        <p>
          <button type="button" onClick={() => setAside([])}>
            Show the {counted(aside.length, 'program')} that you put aside
          </button>
        </p>
      )}
    </div>
  );
}
