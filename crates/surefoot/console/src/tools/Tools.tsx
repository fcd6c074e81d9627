// A page's WebMCP tools: what each takes, what it gives, and what its author should fix.
import type { VNode } from 'preact';
import { useCallback, useEffect, useRef, useState } from 'preact/hooks';
import type { ConsoleReply, Finding, JsonValue, OfferedTool, TabInfo } from '../api';
import { useDeed, useLoaded } from '../hooks';
import { ask } from '../host';
import { NoTabs, titleOf, useTab } from '../live/tabs';
import { Badge, Empty, Heading, Trouble, Verdict, Writes, withCode } from '../parts';
import { route } from '../route';
import { capital, counted, phrase, shown, visible } from '../words';
import { SchemaForm } from './SchemaForm';

const KINDS = { script: 'Script', form: 'Fills a form', autosubmit_form: 'Submits a form' };

export function Tools({ tabs, chosen }: { tabs: TabInfo[]; chosen?: string }): VNode {
  const tab = useTab(tabs, chosen);
  const [reply, show] = useState<ConsoleReply>();
  const outcome = (
    <div role="status" class="stack">
      {reply && <Outcome reply={reply} />}
    </div>
  );
  return (
    <>
      <Heading title="Page tools" about="What a page offers to agents through WebMCP. A call from here is a real one.">
        {tab && (
          <select
            aria-label="Tab"
            value={tab.name}
            onChange={(event) => location.assign(route('tools', event.currentTarget.value))}
          >
            {tabs.map((each) => (
              <option key={each.name} value={each.name}>
                {each.name} · {titleOf(each)}
              </option>
            ))}
          </select>
        )}
      </Heading>
      {tab ? (
        <Inspector key={tab.name} tab={tab} reply={reply} show={show}>
          {outcome}
        </Inspector>
      ) : reply ? (
        outcome
      ) : (
        <NoTabs icon="tools" />
      )}
    </>
  );
}

interface InspectorProps extends Pick<TrialProps, 'show'> {
  tab: TabInfo;
  reply?: ConsoleReply;
  children: VNode;
}

function Inspector({ tab: { name, url }, reply, show, children }: InspectorProps): VNode {
  // Another address has other tools, and a call may have changed them.
  const { value, error, reload } = useLoaded(useCallback(() => ask('tools', { tab: name }), [name, url, reply]));
  const [chosen, choose] = useState('');
  const tool = value?.tools.find((each) => each.fullName === chosen) ?? value?.tools[0];
  // A tool that the page adds later does not take the place of the one on show.
  useEffect(() => (tool ? choose(tool.fullName) : undefined), [tool?.fullName]);
  const again = (
    <button type="button" onClick={reload}>
      Look again
    </button>
  );
  return (
    <div class="stack" aria-busy={!value && !error}>
      <Trouble error={error} />
      {!tool && children}
      {value && !tool && (
        <Empty icon="tools" title={reply ? 'The page now has no tools' : 'This page offers no tools'}>
          Agents use its controls instead. A page offers a tool with <code>document.modelContext.registerTool</code>, or
          with <code>toolname</code> on a form.
        </Empty>
      )}
      {value && tool && (
        <div class="split">
          <nav class="picks" aria-label="Tools">
            {value.tools.map((each) => (
              <button
                key={each.fullName}
                type="button"
                aria-current={each === tool}
                onClick={() => choose(each.fullName)}
              >
                <strong>{visible(each.fullName)}</strong>
                <span>{visible(each.offer.description)}</span>
              </button>
            ))}
          </nav>
          <div class="stack">
            <Trial key={tool.fullName} tab={name} tool={tool} show={show} />
            {children}
          </div>
        </div>
      )}
      {value ? <Lint {...value.lint} again={again} /> : error && <p>{again}</p>}
    </div>
  );
}

/** Parsing would round a long number, so a text that has one stays as the page wrote it. */
function pretty(output: JsonValue): string {
  try {
    return shown(typeof output === 'string' && !/\d{16}/.test(output) ? JSON.parse(output) : output);
  } catch {
    return shown(output);
  }
}

/** It outlasts the tool, the page and the tab, any of which the call may have ended. */
function Outcome({ reply: { receipt, details } }: { reply: ConsoleReply }): VNode {
  const { output } = receipt.evidence;
  const box = useRef<HTMLElement>(null);
  useEffect(() => void box.current?.scrollIntoView({ block: 'nearest' }), [receipt]);
  const complaints = receipt.outcome === 'refused' ? details.join('\n') : '';
  return (
    <section ref={box} class="panel padded stack result" aria-label="Last call">
      <h2 class="name">
        <Verdict of={receipt.outcome} /> {phrase(receipt.summary)}
      </h2>
      <pre>{visible(output === undefined ? complaints : pretty(output))}</pre>
      {receipt.writes.length > 0 && <Writes of={receipt.writes} />}
    </section>
  );
}

interface TrialProps {
  tab: string;
  tool: OfferedTool;
  show: (reply?: ConsoleReply) => void;
}

function Trial({ tab, tool: { fullName, offer }, show }: TrialProps): VNode {
  const [isBusy, run] = useDeed();
  const call = (input: Record<string, JsonValue>) =>
    run(async () => {
      show(undefined);
      show(await ask('callTool', { tab, name: fullName, input }));
    });
  return (
    <section class="panel padded stack" aria-label="Tool">
      <div>
        <h2 class="name">
          <code>{visible(fullName)}</code>
          <Badge tone="plain">{KINDS[offer.kind]}</Badge>
          {offer.annotations?.readOnlyHint && <Badge tone="good">Says it only reads</Badge>}
          {offer.annotations?.consequentialHint && <Badge tone="warn">Consequential</Badge>}
          {offer.origin && <Badge tone="warn">From {offer.origin}</Badge>}
        </h2>
        <p class="muted">{visible(offer.description)}</p>
      </div>
      <SchemaForm schema={offer.inputSchema} isBusy={isBusy} submit={call} />
    </section>
  );
}

function Lint(props: { errors: number; warnings: number; findings: Finding[]; again: VNode }): VNode {
  return (
    <section class="group" aria-label="Lint">
      <div class="heading">
        <h2>
          Lint: {counted(props.errors, 'error')}, {counted(props.warnings, 'warning')}
        </h2>
        {props.again}
      </div>
      {props.findings.length > 0 && (
        <ul class="rows panel">
          {props.findings.map(({ severity, code, message, fix }, index) => (
            <li key={`${index} ${code}`} class="row finding">
              <Badge tone={severity === 'error' ? 'bad' : 'warn'}>{capital(severity)}</Badge>
              <div class="grow">
                <p>{withCode(message)}</p>
                <p class="muted">{withCode(fix)}</p>
              </div>
              <code class="muted">{code}</code>
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
