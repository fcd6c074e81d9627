import type { ComponentChildren, VNode } from 'preact';
import { useId, useRef } from 'preact/hooks';
import { useDeed } from '../hooks';
import { type Choice, useIsSteady } from '../Order';

interface Props {
  title: string;
  /** Who asks, and when. */
  source: (string | null | undefined | false)[];
  badge: VNode;
  advice: string;
  choices: Choice[];
  children: ComponentChildren;
}

/** One thing to decide. Its buttons wait a moment after the card has come or moved. */
export function Card({ title, source, badge, advice, choices, children }: Props): VNode {
  const [isBusy, run] = useDeed();
  const [card, id] = [useRef<HTMLElement>(null), useId()];
  const isReady = useIsSteady(card) && !isBusy;
  return (
    <article class="card" ref={card} aria-labelledby={id}>
      <header>
        <div>
          <h3 id={id}>{title}</h3>
          <p class="muted">{source.filter(Boolean).join(' · ')}</p>
        </div>
        {badge}
      </header>
      <div class="body">{children}</div>
      <footer>
        <p class="muted">{advice}</p>
        <div class="buttons">
          {choices.map(({ label, style, work, done }) => (
            <button
              key={label}
              type="button"
              class={style}
              aria-disabled={!isReady}
              onClick={() => isReady && run(work, done)}
            >
              {label}
            </button>
          ))}
        </div>
      </footer>
    </article>
  );
}
