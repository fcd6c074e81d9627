import type { VNode } from 'preact';
import type { ActionInfo, Receipt } from '../api';
import { Badge, Facts, Values, Verdict, Writes } from '../parts';
import { route } from '../route';
import { clock, counted, day, phrase, projectName, wasKeptBack } from '../words';
import { placeInVideo, videoOf } from './videos';

/** What a person did has no input to set against what was read. */
const PERSONAL = ['approve', 'take_over', 'halt', 'point'];

export function Timeline<T>({ of, at, row }: { of: T[]; at: (each: T) => number; row: (each: T) => VNode }): VNode {
  return (
    <>
      {[...Map.groupBy(of, (each) => day(at(each)))].map(([date, entries]) => (
        <section key={date} class="group">
          <h2>{date}</h2>
          <ol class="rows panel">{entries.map(row)}</ol>
        </section>
      ))}
    </>
  );
}

export function Evidence({ asked, receipt }: { asked: ActionInfo['arguments']; receipt: Receipt }): VNode {
  return (
    <div class="pair">
      <div>
        <h3>Asked</h3>
        <Values of={Object.entries(asked ?? {})} none="No arguments." />
      </div>
      <div>
        <h3>Read back</h3>
        <Values
          of={Object.entries(receipt.evidence).filter(([name]) => name !== 'video' || !videoOf(receipt))}
          none="No value was read back."
        />
      </div>
      <div class="wide">
        <h3>Sent</h3>
        <Writes of={receipt.writes} />
      </div>
    </div>
  );
}

/** In a run's own report it links nowhere, so that the report stands alone as a file. */
export function ReceiptRow({
  action,
  isInRun,
  isOpen,
}: {
  action: ActionInfo;
  isInRun?: boolean;
  isOpen?: boolean;
}): VNode {
  const { receipt, project, fields } = action;
  const isPersonal = PERSONAL.includes(receipt.tool);
  const { note } = (isPersonal ? action.arguments : {}) as { note?: string };
  const where = [projectName(project), receipt.profile && `profile ${receipt.profile}`, receipt.tab];
  const sent = receipt.writes.filter((write) => !wasKeptBack(write)).length;
  const run = !isInRun && receipt.task && <a href={route('history', project, receipt.task.slice(1))}>{receipt.task}</a>;
  return (
    <li>
      <details open={isOpen}>
        <summary class="row entry">
          <time>{clock(action.at)}</time>
          {isPersonal ? <Badge tone="plain">Person</Badge> : <Verdict of={receipt.outcome} />}
          <span class="grow">
            {phrase(
              /^navigate t\d+$/.test(receipt.summary) || (receipt.tool === 'browser_navigate' && !receipt.code)
                ? `navigate to ${receipt.url}`
                : receipt.summary,
            )}
          </span>
          <span class="muted">{[sent && counted(sent, 'write'), receipt.id].filter(Boolean).join(' · ')}</span>
        </summary>
        <div class="detail stack">
          {!isPersonal && <Evidence asked={action.arguments} receipt={receipt} />}
          {fields.length > 0 && (
            <div class="pair">
              <div class="wide">
                <h3>{isPersonal ? 'Shown to the person' : 'In its form'}</h3>
                <Values of={fields} none="" />
              </div>
            </div>
          )}
          <Facts
            of={[
              ['Note', note],
              ['Page', receipt.url],
              ['Where', where.filter(Boolean).join(' · ') || 'Every project'],
              ['Video', placeInVideo(receipt)],
              ['Run', run],
              ['Code', receipt.code],
              ['Repeats', !action.isSettled && 'It is unsettled, so an equal submit may be held back.'],
            ]}
          />
        </div>
      </details>
    </li>
  );
}
