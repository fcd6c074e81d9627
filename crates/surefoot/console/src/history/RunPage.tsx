// One run with all its receipts, on the screen and as a file.
import { render, type VNode } from 'preact';
import { useCallback } from 'preact/hooks';
import type { RunHistory } from '../api';
import { useDeed, useLoaded } from '../hooks';
import { ask, download } from '../host';
import { Order } from '../Order';
import { Facts, Heading, Trouble, Values, Verdict } from '../parts';
import { route } from '../route';
import { duration, moment, phrase, projectName, shown, visible } from '../words';
import { ReceiptRow, Timeline } from './Timeline';
import { videoFigures, videoOf } from './videos';

const pace = (): number => 2000;

export function RunPage({ project, id }: { project: string; id: number }): VNode {
  const { value, error } = useLoaded(
    useCallback(() => ask('run', { project, id }), [project, id]),
    pace,
  );
  const [, deed] = useDeed();
  const stop = () => ask('stopRun', { project, id: `r${id}` });
  return (
    <div class="column">
      <p>
        <a href={route('history', 'runs')}>All runs</a>
      </p>
      <Trouble error={error} />
      {value && (
        <Report record={value}>
          <div class="buttons">
            {value.run.ended === null && (
              <Order label={`Stop r${id}`} style="danger" work={stop} done={`Stopped r${id}.`} />
            )}
            <button type="button" onClick={() => deed(() => save(value, project))}>
              Export as HTML
            </button>
          </div>
        </Report>
      )}
    </div>
  );
}

function Report({ record, isFile, children }: { record: RunHistory; isFile?: boolean; children?: VNode }): VNode {
  const { run, actions, isCut } = record;
  const result = run.receipt?.evidence.result;
  const code = (source: string | null) => source && <code>{visible(source)}</code>;
  return (
    <>
      <Heading
        title={run.isProgram ? `Program ${run.goal}` : visible(run.goal)}
        about={`r${run.id} · ${projectName(run.project)} · ${moment(run.began)}`}
      >
        {children}
      </Heading>
      <div class="panel padded stack">
        <Facts
          of={[
            ['Status', <Verdict key="status" of={run.status} />],
            ['Ending', run.receipt?.summary && phrase(run.receipt.summary)],
            ['Took', run.ended && duration(run.ended - run.began)],
            ['Account', `Profile ${run.profile}`],
            ['Key', run.key],
            ['Guard', code(run.guard)],
            ['Success', code(run.success)],
            ['Result', code(result === undefined || result === null ? null : shown(result))],
          ]}
        />
        {run.input && <Values of={Object.entries(run.input)} none="It has no input." />}
      </div>
      {isFile && <div id="videos" class="stack" />}
      {isCut && <p class="callout warn">Only its last {actions.length} receipts follow.</p>}
      <Timeline
        of={actions}
        at={(action) => action.at}
        row={(action) => <ReceiptRow key={action.receipt.id} action={action} isInRun isOpen={isFile} />}
      />
    </>
  );
}

/** The file has no script and loads nothing. The browser's own serialiser escapes the texts. */
async function save(record: RunHistory, project: string): Promise<void> {
  const hasVideo = record.actions.some(({ receipt }) => videoOf(receipt));
  const videos = hasVideo ? await ask('videos', { project, id: record.run.id }) : [];
  const style = await (await fetch('/console.css')).text();
  const main = Object.assign(document.createElement('main'), { className: 'column file' });
  render(<Report record={record} isFile />, main);
  // In a document with no window nothing loads, so the console's own policy need not allow videos.
  const inert = document.implementation.createHTMLDocument();
  inert
    .adoptNode(main)
    .querySelector('#videos')
    ?.replaceWith(...videoFigures(videos, inert));
  const head = [
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">',
    `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; media-src data:">`,
    `<title>surefoot run r${record.run.id}</title><style>${style}</style>`,
  ];
  const file = new Blob([`<!doctype html><html lang="en">${head.join('')}${main.outerHTML}`], { type: 'text/html' });
  download(file, `surefoot-r${record.run.id}.html`);
}
