// A page's WebMCP tools: what each takes, what it gives, and what its author should fix.
import type { VNode } from 'preact';
import { useCallback, useState } from 'preact/hooks';
import type { ConsoleReply, Finding, JsonValue, OfferedTool, TabInfo } from '../api';
import { route, useDeed, useLoaded } from '../hooks';
import { ask } from '../host';
import { NoTabs, titleOf } from '../live/Live';
import { Badge, Empty, Heading, Trouble, Verdict, Writes } from '../parts';
import { capital, counted, phrase, shown, visible } from '../words';
import { SchemaForm } from './SchemaForm';

const KINDS = { script: 'Script', form: 'Fills a form', autosubmit_form: 'Submits a form' };

export function Tools({ tabs, chosen }: { tabs: TabInfo[]; chosen?: string }): VNode {
  const tab = tabs.find((each) => each.name === chosen) ?? tabs.at(-1);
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
      {tab ? <Inspector key={tab.name} tab={tab} /> : <NoTabs icon="tools" />}
    </>
  );
}

function Inspector({ tab: { name, url } }: { tab: TabInfo }): VNode {
  // Another address has other tools.
  const { value, error, reload } = useLoaded(useCallback(() => ask('tools', { tab: name }), [name, url]));
  const [chosen, choose] = useState('');
  const tool = value?.tools.find((each) => each.fullName === chosen) ?? value?.tools[0];
  const again = (
    <button type="button" onClick={reload}>
      Look again
    </button>
  );
  return (
    <div class="stack" aria-busy={!value && !error}>
      <Trouble error={error} />
      {value && !tool && (
        <Empty icon="tools" title="This page offers no tools">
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
          <Trial key={tool.fullName} tab={name} tool={tool} reload={reload} />
        </div>
      )}
      {value ? <Lint {...value.lint} again={again} /> : error && <p>{again}</p>}
    </div>
  );
}

function pretty(output: JsonValue): string {
  try {
    return shown(typeof output === 'string' ? JSON.parse(output) : output);
  } catch {
    return shown(output);
  }
}

function Trial({
  tab,
  tool: { fullName, offer },
  reload,
}: {
  tab: string;
  tool: OfferedTool;
  reload: () => void;
}): VNode {
  const [isBusy, run] = useDeed();
  const [reply, setReply] = useState<ConsoleReply>();
  const call = (input: Record<string, JsonValue>) =>
    run(async () => {
      setReply(undefined);
      setReply(await ask('callTool', { tab, name: fullName, input }));
      reload();
    });
  const output = reply?.receipt.evidence.output;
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
      <div role="status" class="stack">
        {reply && (
          <div class="result stack">
            <h3 class="name">
              <Verdict of={reply.receipt.outcome} /> {phrase(reply.receipt.summary)}
            </h3>
            <pre>{visible(output === undefined ? reply.details.join('\n') : pretty(output))}</pre>
            {reply.receipt.writes.length > 0 && <Writes of={reply.receipt.writes} />}
          </div>
        )}
      </div>
    </section>
  );
}

/** A finding marks code with backticks. */
function withCode(text: string): (string | VNode)[] {
  return capital(text)
    .split('`')
    .map((part, at) => (at % 2 ? <code key={part}>{part}</code> : part));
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
