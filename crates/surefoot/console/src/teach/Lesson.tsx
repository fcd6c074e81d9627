// A person does a job in the picture, and then says what varies and what shows that it worked.
import type { VNode } from 'preact';
import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import type { ConsoleReply, Draft, LessonInfo, SpotInfo, TabInfo } from '../api';
import { Frame, useDeed } from '../hooks';
import { ask } from '../host';
import { inputHasArrived } from '../live/input';
import { Window } from '../live/Window';
import { Order } from '../Order';
import { Badge, Field, Verdict, withCode } from '../parts';
import { route } from '../route';
import { inBrief, phrase, place, visible } from '../words';

interface Props {
  tab: TabInfo;
  lesson: LessonInfo;
  onSaved: (reply: ConsoleReply) => void;
}

export function Lesson({ tab, lesson, onSaved }: Props): VNode {
  const [draft, setDraft] = useState<Draft>();
  const [spot, setSpot] = useState<SpotInfo | null>(null);
  const [shows, setShows] = useState('');
  const { tell } = useContext(Frame);
  const review = async (): Promise<void> => {
    await inputHasArrived();
    const made = await ask('draft', { tab: tab.name, pointed: null });
    setDraft(made);
    setShows(made.suggestions[0] ?? '');
  };
  const pick = (picked: SpotInfo | null): void => {
    const complain = (text: string) => tell({ text, isError: true });
    setSpot(picked);
    if (!picked?.text) complain('There are no words there. Point at a message or a heading.');
    else
      ask('draft', { tab: tab.name, pointed: picked.text }).then(
        ({ pointed }) => setShows(pointed ?? ''),
        (error: Error) => complain(error.message),
      );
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

interface ReviewProps extends Pick<Props, 'onSaved'> {
  tab: string;
  draft: Draft;
  shows: string;
  setShows: (words: string) => void;
  back: () => void;
}

function Review({ tab, draft: { inputs, secrets, suggestions }, shows, setShows, onSaved, back }: ReviewProps): VNode {
  const [isBusy, run] = useDeed();
  const [fixed, setFixed] = useState<Record<string, boolean>>({});
  const save = (event: SubmitEvent): void => {
    event.preventDefault();
    const fields = new FormData(event.currentTarget as HTMLFormElement);
    const nameOf = (own: string) =>
      `${fields.get(`input ${own}`)}`
        .trim()
        .toLowerCase()
        .replace(/[\s-]+/g, '_');
    const names = Object.fromEntries(inputs.map(([own]) => [own, fixed[own] ? null : nameOf(own)]));
    const passwords = Object.fromEntries(secrets.map(([name]) => [name, `${fields.get(`secret ${name}`)}`]));
    run(async () => onSaved(await ask('saveDraft', { tab, answers: { names, shows, passwords } })));
  };
  return (
    <form class="stack review" onSubmit={save}>
      <fieldset>
        <legend>What changes each time?</legend>
        <p class="muted">{inputs.length ? "Give each value its column's name." : 'You entered no value.'}</p>
        {inputs.map(([own, value]) => (
          <div key={own} class="field">
            <Field label={`“${inBrief([value])}”`}>
              <input name={`input ${own}`} defaultValue={own} disabled={fixed[own]} required autocomplete="off" />
            </Field>
            <label class="tick muted">
              <input type="checkbox" onChange={(event) => setFixed({ ...fixed, [own]: event.currentTarget.checked })} />
              Always this value
            </label>
          </div>
        ))}
      </fieldset>
      <fieldset>
        <legend>What shows that it worked?</legend>
        <p class="muted">Click it in the picture{suggestions.length ? ', or take what the page said:' : '.'}</p>
        {suggestions.map((words) => (
          <button
            key={words}
            type="button"
            class="suggestion"
            aria-pressed={words === shows}
            onClick={() => setShows(words)}
          >
            {visible(words)}
          </button>
        ))}
        <Field label="The page shows">
          <input value={shows} required onInput={(event) => setShows(event.currentTarget.value)} />
        </Field>
      </fieldset>
      {secrets.map(([name, origin]) => (
        <fieldset key={name}>
          <legend>May runs sign in?</legend>
          <p class="muted">
            Your password was not kept. Enter it again to store it as a secret that goes only to {place(origin)}.
          </p>
          <Field label={name}>
            <input name={`secret ${name}`} type="password" autocomplete="off" />
          </Field>
        </fieldset>
      ))}
      <div class="buttons">
        <button type="submit" class="primary" aria-disabled={isBusy}>
          {isBusy ? 'Saving and checking' : 'Save'}
        </button>
        <button type="button" onClick={back}>
          Record more
        </button>
      </div>
    </form>
  );
}

export function Saved({ reply }: { reply: ConsoleReply }): VNode {
  return (
    <section class="panel padded stack" role="status" aria-label="Saved">
      <h2 class="name">
        <Badge tone="good">Saved</Badge> It runs once you have enabled it
      </h2>
      <ul class="notes muted">
        {reply.details.map((line) => (
          <li key={line}>{withCode(visible(line.replace(/^- /, '')))}</li>
        ))}
      </ul>
      <p>
        <a href={route('needs')}>Read it and enable it</a>
      </p>
    </section>
  );
}
