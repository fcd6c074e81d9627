// One tab: its address, its picture, and what a person can do with it.
import type { ComponentChildren, VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { TabInfo } from '../api';
import { useComplaint } from '../hooks';
import { ask } from '../host';
import { Badge, Icon } from '../parts';
import { visible } from '../words';
import { inputHasArrived } from './input';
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
  const complain = useComplaint();
  const [isZoomed, setZoomed] = useState(false);
  // A long address that wrapped by itself would move the picture under the pointer.
  const [isSpeltOut, setSpeltOut] = useState(false);
  const header = useRef<HTMLElement>(null);
  const go = (steps: number) =>
    inputHasArrived()
      .then(() => ask('input', { tab: tab.name, inputs: [{ kind: 'go', steps }] }))
      .catch(complain);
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
