// Work that may have taken effect. Only a look at the site can tell.
import type { VNode } from 'preact';
import type { ActionInfo, JsonValue, RunInfo } from '../api';
import { ask } from '../host';
import type { Choice } from '../Order';
import { Facts, Values, Verdict, Writes } from '../parts';
import { route } from '../route';
import { age, ownKey, phrase, place, projectName } from '../words';
import { Card } from './Card';

const ADVICE = 'Look on the site first. If you say that it is not there, it may be sent again.';

function findings(project: string, id: string): Choice[] {
  const settle = (isDone: boolean) => () => ask('settle', { project, id, isDone });
  return [
    { label: 'It is not there', work: settle(false), done: `Settled ${id} as not done.` },
    { label: 'It is there', work: settle(true), done: `Settled ${id} as done.` },
  ];
}

export function UncertainRun({ run }: { run: RunInfo }): VNode {
  const [id, { project, receipt }] = [`r${run.id}`, run];
  const steps = (
    <a key="steps" href={route('history', project, run.id)}>
      See what {id} did
    </a>
  );
  return (
    <Card
      title={`Did program ${run.goal} take effect?`}
      source={[ownKey(run.key) && `Key ${run.key}`, projectName(project), age(run.began), id]}
      badge={<Verdict of="uncertain" />}
      advice={ADVICE}
      choices={findings(project, id)}
    >
      <Facts
        of={[
          ['Why', phrase(receipt?.summary ?? `the host stopped during ${run.uncertainStep ?? 'its commit'}.`)],
          ['Account', `Profile ${run.profile}`],
          ['Page', receipt?.url && place(receipt.url)],
          ['Steps', steps],
        ]}
      />
      <Values of={Object.entries(run.input ?? {})} none="It has no input." />
    </Card>
  );
}

export function UncertainAction({ action }: { action: ActionInfo }): VNode {
  const { project, at, receipt, fields } = action;
  const id = receipt.id ?? '';
  const steps = (
    <a key="steps" href={`${route('history')}?${new URLSearchParams({ project, upTo: id.slice(1) })}`}>
      See what led to {id}
    </a>
  );
  // A page tool has no form. Its input is among the arguments.
  const { input, ...asked } = action.arguments as Record<string, JsonValue>;
  const values = fields.length ? fields : Object.entries(input ?? asked);
  return (
    <Card
      title="An action may have taken effect"
      source={['An agent', receipt.task, projectName(project), age(at), id]}
      badge={<Verdict of="uncertain" />}
      advice={ADVICE}
      choices={findings(project, id)}
    >
      <Facts
        of={[
          ['What', phrase(receipt.summary)],
          ['Account', `Profile ${receipt.profile}`],
          ['Page', receipt.url && place(receipt.url)],
          ['Sent', receipt.writes.length > 0 && <Writes key="writes" of={receipt.writes} />],
          ['Steps', steps],
        ]}
      />
      <Values of={values} none="No value is known to have gone with it." />
    </Card>
  );
}
