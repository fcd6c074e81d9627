// One tab: its address, its picture, and what a person can do with it.
import type { ComponentChildren, VNode } from 'preact';
import { useContext, useRef, useState } from 'preact/hooks';
import type { SpotInfo, TabInfo } from '../api';
import { Frame, useDeed } from '../hooks';
import { ask } from '../host';
import { Order } from '../Order';
import { Badge, Icon } from '../parts';
import { counted, visible, withoutRefs } from '../words';
import { inputHasArrived } from './input';
import { Asking } from './Prompts';
import { type Pointing, Screen } from './Screen';

const MOVES = [
  ['back', 'Back', -1],
  ['forward', 'Forward', 1],
  ['reload', 'Reload', 0],
] as const;

interface Props {
  tab: TabInfo;
  buttons?: ComponentChildren;
  /** With it, a click in the picture picks an element and does not reach the page. */
  pointing?: Pointing;
  advice: string;
  children?: ComponentChildren;
}

export function Window({ tab, buttons, pointing, advice, children }: Props): VNode {
  const { tell } = useContext(Frame);
  const [isZoomed, setZoomed] = useState(false);
  // A long address that wrapped by itself would move the picture under the pointer.
  const [isSpeltOut, setSpeltOut] = useState(false);
  const header = useRef<HTMLElement>(null);
  const go = (steps: number) =>
    inputHasArrived()
      .then(() => ask('input', { tab: tab.name, inputs: [{ kind: 'go', steps }] }))
      .catch((error: Error) => tell({ text: error.message, isError: true }));
  const leave = () => header.current?.querySelector<HTMLElement>('.buttons > :last-child')?.focus();
  return (
    <section class={`window ${tab.isTaken ? 'taken' : ''}`} aria-label={`Tab ${tab.name}`}>
      <header ref={header}>
        <strong class="fixed">{tab.name}</strong>
        {tab.isTaken &&
          MOVES.map(([icon, label, steps]) => (
            <button
              key={icon}
              type="button"
              class="plain-icon"
              aria-label={label}
              title={label}
              onClick={() => go(steps)}
            >
              <Icon name={icon} />
            </button>
          ))}
        <button type="button" class="address" aria-expanded={isSpeltOut} onClick={() => setSpeltOut(!isSpeltOut)}>
          {visible(tab.url)}
        </button>
        {tab.hasCrashed && <Badge tone="bad">Crashed</Badge>}
        <div class="buttons">
          <button type="button" aria-pressed={isZoomed} onClick={() => setZoomed(!isZoomed)}>
            Zoom
          </button>
          {buttons}
        </div>
      </header>
      {tab.takeoverRequest?.reason && <p class="callout info">The agent asks: {visible(tab.takeoverRequest.reason)}</p>}
      {tab.dialog && !tab.isTaken && (
        <p class="callout warn">The page asks: {visible(tab.dialog.message || 'Leave this page?')}</p>
      )}
      <Screen tab={tab} isZoomed={isZoomed} pointing={pointing} leave={leave}>
        {children}
      </Screen>
      <footer class="muted">{advice}</footer>
    </section>
  );
}

/** A tab that is an agent's or a program's. A person can take it over, or point at something in it. */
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
          isLow={spot.area.y < 260}
          submit={send}
          cancel={() => setSpot(null)}
        >
          <input name="note" aria-label="Your note" placeholder="Your note" maxLength={500} autocomplete="off" />
        </Asking>
      )}
    </Window>
  );
}
