// What is it doing?
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { ConsoleReply, LiveRun, Overview, TabInfo } from '../api';
import { ask } from '../host';
import { Order } from '../Order';
import { Heading, Verdict } from '../parts';
import { route } from '../route';
import { Lesson } from '../teach/Lesson';
import { Saved } from '../teach/Saved';
import { StartLesson } from '../teach/Start';
import { counted, projectName } from '../words';
import { AgentsWindow } from './AgentsWindow';
import { NoTabs, titleOf, useTab } from './tabs';

function holderOf(tab: TabInfo): string {
  if (tab.isTaken) return 'you';
  return [tab.holder, tab.task && `r${tab.task}`].filter(Boolean).join(', ') || 'nobody';
}

export function Live({ overview: { tabs, runs }, chosen }: { overview: Overview; chosen?: string }): VNode {
  const tab = useTab(tabs, chosen);
  const [isStarting, setStarting] = useState(false);
  const [saved, setSaved] = useState<ConsoleReply>();
  // A captcha needs the room. A popup needs the list.
  const isWhole = !!tab?.isTaken && tabs.filter((each) => each.isTaken).length === 1;
  const list = useRef<HTMLElement>(null);
  useEffect(() => {
    list.current?.querySelector('[aria-current=true]')?.scrollIntoView({ block: 'nearest' });
  }, [tab?.name]);
  return (
    <>
      <Heading title="Live" about={`${counted(tabs.length, 'tab')} open, ${counted(runs.length, 'run')} going on.`}>
        {!tab?.lesson && (
          <button type="button" aria-expanded={isStarting} onClick={() => setStarting(!isStarting)}>
            Teach a job
          </button>
        )}
      </Heading>
      {isStarting && <StartLesson close={() => [setStarting(false), setSaved(undefined)]} />}
      {saved && <Saved reply={saved} />}
      {tab ? (
        <div class={`split ${isWhole ? 'whole' : ''}`}>
          <nav class="picks" aria-label="Tabs" ref={list} hidden={isWhole}>
            {tabs.map((each) => (
              <a key={each.name} href={route('live', each.name)} aria-current={each === tab}>
                <strong>
                  <span class={`dot ${each.isTaken || each.takeoverRequest ? 'warn' : each.isBusy ? 'info' : ''}`} />
                  {titleOf(each)}
                </strong>
                <span>
                  {each.name} · profile {each.profile}
                </span>
                <span>Held by {holderOf(each)}</span>
              </a>
            ))}
          </nav>
          {tab.lesson ? (
            <Lesson key={tab.name} tab={tab} lesson={tab.lesson} onSaved={setSaved} />
          ) : (
            <AgentsWindow key={tab.name} tab={tab} />
          )}
        </div>
      ) : (
        <NoTabs icon="live" />
      )}
      {/* Below the tab, so that a run which starts moves nothing under the pointer. */}
      {runs.length > 0 && (
        <ul class="rows panel" aria-label="Runs">
          {runs.map((run) => (
            <Running key={run.id} run={run} />
          ))}
        </ul>
      )}
    </>
  );
}

function Running({ run }: { run: LiveRun }): VNode {
  const id = `r${run.id}`;
  return (
    <li class="row running">
      <Verdict of={run.isWaiting ? 'waiting' : 'running'} />
      <span class="grow">
        <a href={route('history', run.project, run.id)}>Program {run.program}</a>{' '}
        <span class="muted">
          {['', run.step, projectName(run.project), id].filter((part) => part !== null).join(' · ')}
        </span>
      </span>
      <Order label={`Stop ${id}`} style="danger" work={() => ask('stopRun', { project: run.project, id })} />
    </li>
  );
}
