// A tab that is an agent's or a program's. A person can take it over, or point at something in it.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { SpotInfo, TabInfo } from '../api';
import { useDeed } from '../hooks';
import { ask } from '../host';
import { Order } from '../Order';
import { counted, visible, withoutRefs } from '../words';
import { inputHasArrived } from './input';
import { Asking } from './Prompts';
import { Window } from './Window';

/** The note's form would cover an element that starts above this, in the tab's own pixels. */
const FORM_BOTTOM = 260;

export function AgentsWindow({ tab }: { tab: TabInfo }): VNode {
  const { name, isTaken } = tab;
  const [isPointing, setPointing] = useState(!!tab.takeoverRequest?.isForPointing);
  const [spot, setSpot] = useState<SpotInfo | null>(null);
  const [isBusy, run] = useDeed();
  const point = (isOn: boolean): void => {
    setPointing(isOn);
    setSpot(null);
  };
  const send = (fields: FormData) =>
    run(async () => {
      await ask('point', { tab: name, target: spot?.target ?? '', note: `${fields.get('note')}` });
      point(false);
    });
  const pass = async (): Promise<void> => {
    await inputHasArrived();
    await ask(isTaken ? 'handBack' : 'takeOver', { tab: name });
    point(false);
  };
  let advice = 'You are only watching. Take over to use your own mouse and keyboard here.';
  if (isPointing) advice = 'Click what you mean, or move the cross with the arrow keys and press Enter.';
  else if (tab.pointed) advice = `The agent gets your ${counted(tab.pointed, 'note')} with its next reply.`;
  else if (isTaken) advice = 'The agent waits, and what you type is not recorded. Esc twice leaves the picture.';
  const buttons = (
    <>
      {!tab.isInRun && (
        <button type="button" aria-pressed={isPointing} onClick={() => point(!isPointing)}>
          Point
        </button>
      )}
      <Order label={isTaken ? 'Hand back' : 'Take over'} style="primary" work={pass} />
    </>
  );
  return (
    <Window tab={tab} buttons={buttons} pointing={isPointing ? { spot, pick: setSpot } : undefined} advice={advice}>
      {spot && (
        <Asking
          key={spot.target}
          title={`You point at ${visible(withoutRefs(spot.label))}`}
          confirm="Send to the agent"
          isBusy={isBusy}
          isLow={spot.area.y < FORM_BOTTOM}
          submit={send}
          cancel={() => setSpot(null)}
        >
          <input name="note" aria-label="Your note" placeholder="Your note" maxLength={500} autocomplete="off" />
        </Asking>
      )}
    </Window>
  );
}
