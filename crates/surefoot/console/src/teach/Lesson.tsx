// A person does a job in the picture, and then says what varies and what shows that it worked.
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { ConsoleReply, Draft, LessonInfo, SpotInfo, TabInfo } from '../api';
import { useComplaint } from '../hooks';
import { ask } from '../host';
import { inputHasArrived } from '../live/input';
import { Window } from '../live/Window';
import { Order } from '../Order';
import { Badge, Verdict } from '../parts';
import { phrase } from '../words';
import { Review } from './Review';

interface Props {
  tab: TabInfo;
  lesson: LessonInfo;
  onSaved: (reply: ConsoleReply) => void;
}

export function Lesson({ tab, lesson, onSaved }: Props): VNode {
  const [draft, setDraft] = useState<Draft>();
  const [spot, setSpot] = useState<SpotInfo | null>(null);
  const [shows, setShows] = useState('');
  const complain = useComplaint();
  const review = async (): Promise<void> => {
    await inputHasArrived();
    const made = await ask('draft', { tab: tab.name, pointed: null });
    setDraft(made);
    setShows(made.suggestions[0] ?? '');
  };
  const pick = (picked: SpotInfo | null): void => {
    setSpot(picked);
    if (!picked?.text) complain({ message: 'There are no words there. Point at a message or a heading.' });
    else ask('draft', { tab: tab.name, pointed: picked.text }).then(({ pointed }) => setShows(pointed ?? ''), complain);
  };
  const advice = draft
    ? 'Click the words that show that it worked. Nothing that you click now reaches the page.'
    : 'What you click and type here is recorded, except for passwords, and is really done. Esc twice leaves the picture.';
  return (
    <div class="lesson">
      <Window tab={tab} pointing={draft && { spot, pick }} advice={advice} />
      <section class="panel padded stack" aria-label="Recording">
        <h2 class="name">
          <Badge tone="bad">Recording</Badge> {lesson.name}
        </h2>
        {draft ? (
          <Review tab={tab.name} {...{ draft, shows, setShows, onSaved }} back={() => setDraft(undefined)} />
        ) : (
          <>
            <div class="buttons">
              <Order label="I am done" style="primary" work={review} />
              <Order
                label="Discard"
                style="danger"
                work={() => ask('handBack', { tab: tab.name })}
                done="Nothing was saved."
              />
            </div>
            <Steps lesson={lesson} />
          </>
        )}
      </section>
    </div>
  );
}

function Steps({ lesson: { steps } }: { lesson: LessonInfo }): VNode {
  const list = useRef<HTMLOListElement>(null);
  useEffect(() => void list.current?.scrollTo({ top: list.current.scrollHeight }), [steps.length]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so a keyboard has to reach it.
    <ol ref={list} class="steps" aria-label="Steps" aria-live="polite" tabIndex={0}>
      {steps.map(({ outcome, summary }, index) => (
        <li key={`${index} ${summary}`}>
          {!/^(verified|delivered)$/.test(outcome) && <Verdict of={outcome} />} {phrase(summary)}
        </li>
      ))}
    </ol>
  );
}
