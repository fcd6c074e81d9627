import type { VNode } from 'preact';
import { useCallback } from 'preact/hooks';
import type { Decision, OpenQuestion } from '../api';
import { useLoaded } from '../hooks';
import { ask } from '../host';
import { Badge, Facts, Values } from '../parts';
import { route } from '../route';
import { age, phrase, place, projectName, visible } from '../words';
import { Card } from './Card';

function Account({ question: { profile, guard } }: { question: OpenQuestion }): VNode {
  return (
    <>
      Profile {profile}{' '}
      {guard && <Badge tone={guard.holds ? 'good' : 'bad'}>Guard {guard.holds ? 'holds' : 'does not hold'}</Badge>}
      {guard?.readings.map((reading) => (
        <code key={reading} class="line">
          {visible(reading)}
        </code>
      ))}
    </>
  );
}

export function QuestionCard({ question }: { question: OpenQuestion }): VNode {
  const { id, hasPicture, isHeld, prompt, program, run, tab, url, destination } = question;
  const picture = useLoaded(useCallback(async () => (hasPicture ? ask('picture', { id }) : null), [id, hasPicture]));
  const answer = (decision: Decision) => () => ask('answer', { id, decision });
  const always = { label: 'Always allow', work: answer('always'), done: `Approved ${id}, and allowed for good.` };
  const who = program ? `Program ${program}` : (question.client ?? 'An agent');
  return (
    <Card
      title={prompt ? visible(prompt) : isHeld ? `Send ${visible(question.action)}` : phrase(question.action)}
      source={[who, run, projectName(question.project), age(question.at), id]}
      badge={<Badge tone="warn">{isHeld ? 'Request held' : 'Not sent yet'}</Badge>}
      advice={isHeld ? 'It expires if the page gives up waiting.' : 'An approval covers exactly this, once.'}
      choices={[
        { label: 'Deny', work: answer('deny'), done: `Denied ${id}. Nothing was sent.` },
        { label: 'Approve', style: 'primary', work: answer('once'), done: `Approved ${id}.` },
        ...(question.operation ? [always] : []),
      ]}
    >
      {question.warnings.map((warning) => (
        <p key={warning} class="callout warn">
          {phrase(warning)}
        </p>
      ))}
      <div class={hasPicture ? 'beside' : undefined}>
        <div class="stack">
          <Facts
            of={[
              ['Action', prompt && phrase(question.action)],
              ['After', question.cause && phrase(question.cause)],
              ['Account', <Account key="account" question={question} />],
              ['Page', url && place(url)],
              ['Goes to', destination && place(destination)],
              ['Operation', question.operation && visible(question.operation)],
              ['Tab', !hasPicture && tab && <a href={route('live', tab)}>Watch {tab} live</a>],
            ]}
          />
          <Values of={question.fields} none="No field goes with it." />
        </div>
        {hasPicture && (
          <a class="picture" href={route('live', tab ?? '')}>
            <span class="glass">
              {picture.value && <img src={`data:image/jpeg;base64,${picture.value}`} alt="The page when it asked" />}
            </span>
            Watch {tab} live
          </a>
        )}
      </div>
    </Card>
  );
}
