// What is it doing?
import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { LiveRun, Overview, TabInfo } from '../api';
import { route, useDeed } from '../hooks';
import { ask } from '../host';
import { Badge, Empty, Heading, Verdict } from '../parts';
import { counted, place, projectName, visible } from '../words';
import { Screen } from './Screen';

function holderOf(tab: TabInfo): string {
  if (tab.isTaken) return 'you';
  return [tab.holder, tab.task && `r${tab.task}`].filter(Boolean).join(', ') || 'nobody';
}

export const titleOf = (tab: TabInfo): string => visible(tab.title || place(tab.url) || 'Blank');

export function NoTabs({ icon }: { icon: 'live' | 'tools' }): VNode {
  return (
    <Empty icon={icon} title="No tab is open">
      Tabs show up here as soon as an agent opens a page. To try it yourself, run <code>surefoot open example.com</code>
      .
    </Empty>
  );
}

export function Live({ overview: { tabs, runs }, chosen }: { overview: Overview; chosen?: string }): VNode {
  const tab = tabs.find((each) => each.name === chosen) ?? tabs.find((each) => each.isTaken) ?? tabs.at(-1);
  // A captcha needs the room. A popup needs the list.
  const isWhole = !!tab?.isTaken && tabs.filter((each) => each.isTaken).length === 1;
  const list = useRef<HTMLElement>(null);
  useEffect(() => {
    list.current?.querySelector('[aria-current=true]')?.scrollIntoView({ block: 'nearest' });
  }, [tab?.name]);
  return (
    <>
      <Heading title="Live" about={`${counted(tabs.length, 'tab')} open, ${counted(runs.length, 'run')} going on.`} />
      {runs.length > 0 && (
        <ul class="rows panel" aria-label="Runs">
          {runs.map((run) => (
            <Running key={run.id} run={run} />
          ))}
        </ul>
      )}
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
          <Window key={tab.name} tab={tab} />
        </div>
      ) : (
        <NoTabs icon="live" />
      )}
    </>
  );
}

function Running({ run }: { run: LiveRun }): VNode {
  const [isBusy, deed] = useDeed();
  const id = `r${run.id}`;
  return (
    <li class="row">
      <Verdict of={run.isWaiting ? 'waiting' : 'running'} />
      <span class="grow">
        <a href={route('history', run.project, run.id)}>Program {run.program}</a>{' '}
        <span class="muted">
          {['', run.step, projectName(run.project), id].filter((part) => part !== null).join(' · ')}
        </span>
      </span>
      <button
        type="button"
        class="danger"
        disabled={isBusy}
        onClick={() => deed(() => ask('stopRun', { project: run.project, id }))}
      >
        Stop {id}
      </button>
    </li>
  );
}

function Window({ tab }: { tab: TabInfo }): VNode {
  const [isBusy, run] = useDeed();
  const button = useRef<HTMLButtonElement>(null);
  const pass = async (): Promise<void> => {
    // A tab that opens meanwhile must not take this one's place.
    location.hash = route('live', tab.name);
    await ask(tab.isTaken ? 'handBack' : 'takeOver', { tab: tab.name });
  };
  return (
    <section class={`window ${tab.isTaken ? 'taken' : ''}`} aria-label={`Tab ${tab.name}`}>
      <header>
        <strong class="fixed">{tab.name}</strong>
        <span class="address">{visible(tab.url)}</span>
        {tab.hasCrashed && <Badge tone="bad">Crashed</Badge>}
        <button type="button" class="primary" ref={button} aria-disabled={isBusy} onClick={() => isBusy || run(pass)}>
          {tab.isTaken ? 'Hand back' : 'Take over'}
        </button>
      </header>
      {tab.takeoverRequest?.reason && <p class="callout info">The agent asks: {visible(tab.takeoverRequest.reason)}</p>}
      {tab.dialog && <Dialog tab={tab} />}
      <Screen tab={tab.name} isTaken={tab.isTaken} leave={() => button.current?.focus()} />
      <footer class="muted">
        {tab.isTaken
          ? 'The agent waits, and what you type is not recorded. Choose from lists with the arrow keys. Esc twice leaves the picture.'
          : 'You are only watching. Take over to use your own mouse and keyboard here.'}
      </footer>
    </section>
  );
}

/** The browser draws a page's dialog outside the picture. */
function Dialog({ tab: { name, dialog, isTaken } }: { tab: TabInfo }): VNode {
  const [, run] = useDeed();
  const field = useRef<HTMLInputElement>(null);
  const answer = (accept: boolean) => () =>
    run(() => ask('input', { tab: name, inputs: [{ kind: 'dialog', accept, text: field.current?.value ?? '' }] }));
  return (
    <div class="callout warn">
      <span>The page asks: {visible(dialog?.message || 'Leave this page?')}</span>
      {isTaken && (
        <div class="buttons">
          {dialog?.kind === 'prompt' && <input ref={field} aria-label="Your answer" />}
          <button type="button" onClick={answer(false)}>
            Cancel
          </button>
          <button type="button" onClick={answer(true)}>
            OK
          </button>
        </div>
      )}
    </div>
  );
}
