// The questions at the end of a lesson: the inputs' names, what shows that it worked, and the passwords to keep.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ConsoleReply, Draft } from '../api';
import { useDeed } from '../hooks';
import { ask } from '../host';
import { Field } from '../parts';
import { inBrief, place, visible } from '../words';

interface Props {
  tab: string;
  draft: Draft;
  shows: string;
  setShows: (words: string) => void;
  onSaved: (reply: ConsoleReply) => void;
  back: () => void;
}

export function Review({ tab, draft: { inputs, secrets, suggestions }, shows, setShows, onSaved, back }: Props): VNode {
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
    const optional = inputs.filter(([own]) => fields.has(`optional ${own}`)).map(([own]) => nameOf(own));
    const passwords = Object.fromEntries(secrets.map(([name]) => [name, `${fields.get(`secret ${name}`)}`]));
    run(async () => onSaved(await ask('saveDraft', { tab, answers: { names, optional, shows, passwords } })));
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
            {typeof value !== 'boolean' && (
              <label class="tick muted">
                <input type="checkbox" name={`optional ${own}`} disabled={fixed[own]} />
                May be empty
              </label>
            )}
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
