// Runs a program for each row of a file: choose, check, try, run.
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { JsonValue, ProgramInfo } from '../api';
import { useLoaded } from '../hooks';
import { ask, order, upload } from '../host';
import { Order } from '../Order';
import { Empty, Field, Heading, Trouble } from '../parts';
import { route } from '../route';
import { counted, projectName, visible } from '../words';
import { BatchView } from './Batch';
import { type Check, Checked } from './Checked';
import { type Flags, flagsOf, Options } from './Options';

interface Work {
  /** The project and the program's name. */
  program?: string;
  file?: { name: string; chosenAt: number; id: Promise<string> };
  flags: Flags;
  batch?: string;
  /** This file has been run for real. */
  hasRun?: boolean;
}

/** It is still there when the person comes back from another view, as after an approval. */
let kept: Work = { flags: {} };

const loadProjects = () => ask('projects', {});

function columnsOf({ input }: ProgramInfo): string {
  const { properties, required } = input as { properties?: Record<string, JsonValue>; required?: string[] };
  return Object.keys(properties ?? {})
    .map((name) => (required?.includes(name) ? name : `${name} (optional)`))
    .join(', ');
}

export function RunFile(): VNode {
  const { value: projects, error } = useLoaded(loadProjects);
  const [work, setWork] = useState(kept);
  const [check, setCheck] = useState<Check | Error>();
  const [isRunning, setRunning] = useState(false);
  const change = (part: Partial<Work>): void => {
    kept = { ...kept, ...part };
    setWork(kept);
  };
  const all = (projects ?? []).flatMap(({ project, programs }) =>
    programs.map((program) => ({ ...program, project, id: `${project} ${program.name}` })),
  );
  const program = all.find(({ id }) => id === work.program) ?? all[0];
  const { file, flags, batch } = work;
  const send = async (mode: 'check' | 'dryRun' | 'run'): Promise<Check & { began?: string }> =>
    order('/rows', {
      project: program?.project,
      program: program?.name,
      upload: await file?.id,
      mode,
      flags: flagsOf(flags),
    });

  useEffect(() => {
    let isWanted = true;
    const show = (result: Check | Error) => isWanted && setCheck(result);
    setCheck(undefined);
    if (file && program) send('check').then(show, show);
    return () => {
      isWanted = false;
    };
  }, [program?.id, file, flags]);

  const take = (given?: File | null): void => {
    if (!given) return;
    // An answer about one file must not decide another's rows. What tells rows apart has to stay the same.
    const stays = (flag: string) => /^key/.test(flag) || (given.name === file?.name && !/^(same|new)-rows$/.test(flag));
    const left = Object.fromEntries(Object.entries(flags).filter(([flag]) => stays(flag)));
    change({
      file: { name: given.name, chosenAt: Date.now(), id: upload(given) },
      flags: left,
      batch: undefined,
      hasRun: false,
    });
  };
  const drop = (event: DragEvent): void => {
    event.preventDefault();
    if (!isRunning) take(event.dataTransfer?.files[0]);
  };
  const start = (mode: 'dryRun' | 'run') => async (): Promise<void> => {
    const answer = await send(mode);
    if (answer.began) change({ batch: answer.began, hasRun: work.hasRun || mode === 'run' });
    else setCheck(answer);
  };
  const good = check && 'total' in check ? check : undefined;
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the file input does the same by keyboard.
    <div class="column" onDragOver={(event) => event.preventDefault()} onDrop={drop}>
      <Heading title="Run a file" about="A program runs once for each row, and no row is ever sent twice." />
      <Trouble error={error} />
      {projects && !program && (
        <Empty icon="files" title="No program is enabled">
          <a href={route('live')}>Teach a job</a>, or have an agent save one, and enable it under{' '}
          <a href={route('needs')}>Needs you</a>. For another project's programs, run <code>surefoot console</code> in
          its folder.
        </Empty>
      )}
      {program && (
        <fieldset class="panel padded stack" aria-label="Program and file" disabled={isRunning}>
          <div class="field">
            <Field label="Program">
              <select
                value={program.id}
                onChange={(event) =>
                  change({ program: event.currentTarget.value, flags: {}, batch: undefined, hasRun: false })
                }
              >
                {all.map(({ id, name, project }) => (
                  <option key={id} value={id}>
                    {name} · {projectName(project)}
                  </option>
                ))}
              </select>
            </Field>
            <p class="muted">
              {visible(program.description).replace(/(?<=[\p{L}\p{N}])$/u, '.')} Its columns:{' '}
              {visible(columnsOf(program))}.
            </p>
          </div>
          <label class="drop">
            <strong>{file ? visible(file.name) : 'Drop a spreadsheet here, or choose one'}</strong>
            <span class="muted">{file ? 'Drop or choose another' : 'Excel, OpenDocument, CSV, TSV or JSON Lines'}</span>
            <input
              type="file"
              aria-label="File of rows"
              onChange={({ currentTarget: input }) => {
                take(input.files?.[0]);
                // So that the same file can be chosen again once it has been corrected.
                input.value = '';
              }}
            />
          </label>
          <Options
            key={`${program.id} ${file?.chosenAt}`}
            flags={flags}
            asked={check && 'text' in check ? check.text : ''}
            change={(flags) => change({ flags })}
          />
        </fieldset>
      )}
      {file && program && (
        <Checked check={check} isBrief={!!batch}>
          {good && (
            <div class="buttons">
              <Order label="Dry run" isOff={isRunning} work={start('dryRun')} />
              <Order
                label={
                  work.hasRun || good.rows.some(({ earlier }) => earlier)
                    ? 'Run what is left'
                    : `Run ${counted(good.total, 'row')}`
                }
                style="primary"
                isOff={isRunning}
                work={start('run')}
              />
            </div>
          )}
        </Checked>
      )}
      {batch && <BatchView key={batch} id={batch} onRunning={setRunning} />}
    </div>
  );
}
