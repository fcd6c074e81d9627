// Work that waits though nobody is asked a question.
import type { VNode } from 'preact';
import type { OpenQuestion, TabInfo } from '../api';
import { ask } from '../host';
import { Badge, Facts, Values } from '../parts';
import { route } from '../route';
import { age, phrase, place, projectName } from '../words';
import { Card } from './Card';

export function UnusedApproval({ question }: { question: OpenQuestion }): VNode {
  const { id, url } = question;
  return (
    <Card
      title={phrase(question.action)}
      source={[question.client ?? 'An agent', question.run, projectName(question.project), age(question.at), id]}
      badge={<Badge tone="warn">Approved, not sent</Badge>}
      advice="The agent had stopped waiting. Tell it to go on within 10 minutes, and it sends this."
      choices={[
        { label: 'Take the approval back', work: () => ask('withdraw', { id }), done: `${id} will not be sent.` },
      ]}
    >
      <Facts of={[['Page', url && place(url)]]} />
      <Values of={question.fields} none="No field goes with it." />
    </Card>
  );
}

export function HeldTab({ tab: { name, lesson, project, url, holder } }: { tab: TabInfo }): VNode {
  const show = async () => location.assign(route('live', name));
  const handBack = { label: 'Hand back', work: () => ask('handBack', { tab: name }), done: `Handed ${name} back.` };
  return (
    <Card
      title={lesson ? `You are teaching ${lesson.name}` : `You have ${name}`}
      source={[!lesson && holder, projectName(project), name]}
      badge={<Badge tone={lesson ? 'bad' : 'warn'}>{lesson ? 'Recording' : 'Taken over'}</Badge>}
      advice={
        lesson ? 'Nothing is saved until you say that you are done.' : 'No agent or program can use it meanwhile.'
      }
      choices={[...(lesson ? [] : [handBack]), { label: 'Show the tab', style: 'primary', work: show }]}
    >
      <Facts of={[['Page', place(url)]]} />
    </Card>
  );
}
