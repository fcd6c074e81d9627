// The frame around the views: navigation, the state of the host, and stopping everything.
import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { Overview } from './api';
import { RunFile } from './files/RunFile';
import { History } from './history/History';
import { Frame, type Message, useDeed, useIsInView, useKeptFocus, useLoaded } from './hooks';
import { ask, Locked } from './host';
import { Live } from './live/Live';
import { countNeeds, Needs, useChanges } from './needs/Needs';
import { Order } from './Order';
import { Icon, type IconName, Logo, Notice } from './parts';
import { route, useRoute } from './route';
import { applyTheme, currentTheme, THEMES } from './theme';
import { Tools } from './tools/Tools';
import { capital } from './words';

const VIEWS: [IconName, string][] = [
  ['needs', 'Needs you'],
  ['live', 'Live'],
  ['files', 'Run a file'],
  ['history', 'History'],
  ['tools', 'Page tools'],
];
const MESSAGE_MS = 5000;
const ERROR_MS = 12_000;

const loadOverview = (): Promise<Overview> => ask('overview', { isInView: !document.hidden });
const pace = (): number => (document.hidden ? 3000 : 500);

export function App(): VNode {
  const { value: overview, error, reload } = useLoaded(loadOverview, pace);
  const isInView = useIsInView();
  useEffect(() => (isInView ? reload() : undefined), [isInView, reload]);
  if (error instanceof Locked) {
    return (
      <Notice title="This page is locked">
        Run <code>surefoot console</code> in a terminal, and use the address that it gives.
      </Notice>
    );
  }
  if (overview) return <Console overview={overview} isDown={!!error} reload={reload} />;
  return (
    <Notice title={error ? 'The host is not running' : 'Connecting'}>
      {error && (
        <>
          <code>surefoot console</code> starts it, and this page then connects by itself.
        </>
      )}
    </Notice>
  );
}

function Console({ overview, isDown, reload }: { overview: Overview; isDown: boolean; reload: () => void }): VNode {
  const { parts, visit } = useRoute();
  const [named, ...rest] = parts;
  const view = VIEWS.find(([name]) => name === named)?.[0] ?? 'needs';
  const [message, tell] = useState<Message | null>(null);
  const changes = useChanges();
  const frame = useMemo(() => ({ tell, refresh: () => void [reload(), changes.reload()] }), [reload, changes.reload]);
  const count = countNeeds(overview, changes.waiting);
  const [knownPid, setKnownPid] = useState(overview.pid);
  useKeptFocus();

  useEffect(() => {
    document.title = `${count ? `(${count}) ` : ''}surefoot`;
  }, [count]);
  useEffect(() => {
    const timer = message ? setTimeout(() => tell(null), message.isError ? ERROR_MS : MESSAGE_MS) : 0;
    return () => clearTimeout(timer);
  }, [message]);
  useEffect(() => tell((shown) => (shown?.isError ? null : shown)), [view]);

  return (
    <Frame.Provider value={frame}>
      <div class="shell">
        <header class="side">
          <p class="brand">
            <Logo size={26} />
            surefoot
          </p>
          <nav aria-label="Views">
            {VIEWS.map(([name, title]) => (
              <a key={name} href={route(name)} aria-current={name === view ? 'page' : undefined}>
                <Icon name={name} />
                {title}
                {name === 'needs' && count > 0 && <span class="count">{count}</span>}
              </a>
            ))}
          </nav>
          <Controls isHalted={overview.isHalted} isDown={isDown} />
        </header>
        <main>
          <div role="status" class="banners">
            {isDown && (
              <p class="callout warn">
                <span>
                  <strong>The host has stopped.</strong> This page reconnects when it is back. Any call starts it, and
                  so does <code>surefoot console</code>.
                </span>
              </p>
            )}
            {!isDown && overview.pid !== knownPid && (
              <p class="callout info">
                <span>
                  <strong>The host has restarted.</strong> Its tabs and open questions are gone; the history is kept.
                </span>
                <button type="button" onClick={() => setKnownPid(overview.pid)}>
                  Dismiss
                </button>
              </p>
            )}
            {overview.isHalted && (
              <p class="callout bad">
                <span>
                  <strong>Everything is stopped.</strong> No agent or program can act until you let work go on.
                </span>
                <Order label="Let work go on" isOff={isDown} work={() => ask('halt', { isHalted: false })} />
              </p>
            )}
            {overview.journalError && <p class="callout bad">{capital(overview.journalError)}</p>}
          </div>
          <div class="view" inert={isDown} key={overview.pid}>
            {view === 'needs' && <Needs overview={overview} changes={changes} />}
            {view === 'live' && <Live overview={overview} chosen={rest[0]} />}
            {view === 'files' && <RunFile />}
            {view === 'history' && <History key={visit} parts={rest} news={overview.historyVersion} />}
            {view === 'tools' && <Tools tabs={overview.tabs} chosen={rest[0]} />}
          </div>
          <div class="toasts" aria-live="polite">
            {message && (
              <p class={`toast ${message.isError ? 'bad' : ''}`}>
                <span>{capital(message.text)}</span>
                <button type="button" onClick={() => tell(null)}>
                  Close
                </button>
              </p>
            )}
          </div>
        </main>
      </div>
    </Frame.Provider>
  );
}

/** What undoes the stop is elsewhere, so no second press can. */
function Controls({ isHalted, isDown }: { isHalted: boolean; isDown: boolean }): VNode {
  const [, run] = useDeed();
  return (
    <div class="controls">
      <button
        type="button"
        class="danger"
        aria-disabled={isHalted || isDown}
        onClick={() => run(() => ask('halt', { isHalted: true }))}
      >
        Stop everything
      </button>
      <select aria-label="Theme" onChange={(event) => applyTheme(event.currentTarget.value)}>
        {THEMES.map((theme) => (
          <option key={theme} value={theme} selected={theme === currentTheme()}>
            {capital(theme)} theme
          </option>
        ))}
      </select>
    </div>
  );
}
