// What the browser would draw outside the page, and so outside the picture: dialogs, pickers and file choosers.
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { DialogInfo, SpotInfo } from '../api';
import { useDeed } from '../hooks';
import { ask, order, upload } from '../host';
import { visible } from '../words';

const MAX_OPTIONS_IN_VIEW = 8;

interface Props {
  title: string;
  confirm?: string;
  isBusy: boolean;
  /** It lies at the foot of the picture, clear of what it is about. */
  isLow?: boolean;
  submit: (fields: FormData) => void;
  cancel: () => void;
  children?: ComponentChildren;
}

/** A small form over the picture. It takes the focus, and Esc cancels it. */
export function Asking({ title, confirm = 'OK', isBusy, isLow, submit, cancel, children }: Props): VNode {
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    const first = form.current?.querySelector<HTMLElement>('input, select, [type=submit]');
    first?.focus();
    if (first instanceof HTMLInputElement) first.select();
  }, []);
  const send = (event: SubmitEvent): void => {
    event.preventDefault();
    if (!isBusy) submit(new FormData(event.currentTarget as HTMLFormElement));
  };
  return (
    <form
      ref={form}
      class={`asking ${isLow ? 'low' : ''}`}
      aria-label={title}
      onSubmit={send}
      onKeyDown={(event) => event.key === 'Escape' && cancel()}
    >
      <p>{title}</p>
      {children}
      <div class="buttons">
        <button type="button" onClick={cancel}>
          Cancel
        </button>
        <button type="submit" class="primary" aria-disabled={isBusy}>
          {confirm}
        </button>
      </div>
    </form>
  );
}

export function Dialog({ tab, dialog }: { tab: string; dialog: DialogInfo }): VNode {
  const [isBusy, run] = useDeed();
  const answer = (accept: boolean, text = '') =>
    run(() => ask('input', { tab, inputs: [{ kind: 'dialog', accept, text }] }));
  return (
    <Asking
      title={`The page asks: ${visible(dialog.message || 'Leave this page?')}`}
      isBusy={isBusy}
      submit={(fields) => answer(true, `${fields.get('answer') ?? ''}`)}
      cancel={() => answer(false)}
    >
      {dialog.kind === 'prompt' && (
        <input name="answer" aria-label="Your answer" defaultValue={dialog.defaultAnswer} autocomplete="off" />
      )}
    </Asking>
  );
}

export function Picker({ tab, spot, close }: { tab: string; spot: SpotInfo; close: () => void }): VNode {
  const [isBusy, run] = useDeed();
  const { kind = '', value = '', options = [] } = spot.picker ?? {};
  const pick = (fields: FormData) =>
    run(async () => {
      await ask('input', {
        tab,
        inputs: [{ kind: 'pick', target: spot.target, value: `${fields.get('value') ?? value}` }],
      });
      close();
    });
  return (
    <Asking title={visible(/"(.*)"/.exec(spot.label)?.[1] ?? 'Choose')} isBusy={isBusy} submit={pick} cancel={close}>
      {kind === 'select' ? (
        <select
          name="value"
          aria-label="Your choice"
          size={Math.max(2, Math.min(options.length, MAX_OPTIONS_IN_VIEW))}
          onKeyDown={(event) => event.key === 'Enter' && event.currentTarget.form?.requestSubmit()}
        >
          {options.map(([label, isEnabled], index) => (
            <option key={`${index} ${label}`} value={index} disabled={!isEnabled} selected={`${index}` === value}>
              {visible(label)}
            </option>
          ))}
        </select>
      ) : (
        <input name="value" aria-label="Your choice" type={kind as 'date'} step="any" defaultValue={value} />
      )}
    </Asking>
  );
}

export function Chooser({ tab }: { tab: string }): VNode {
  const [isBusy, run] = useDeed();
  const give = (files: File[]) => run(async () => order(`/chooser/${tab}`, await Promise.all(files.map(upload))));
  return (
    <Asking
      title="The page asks for a file"
      confirm="Give it to the page"
      isBusy={isBusy}
      submit={(fields) => give(fields.getAll('files') as File[])}
      cancel={() => give([])}
    >
      <input name="files" type="file" aria-label="Your file" multiple required />
    </Asking>
  );
}
