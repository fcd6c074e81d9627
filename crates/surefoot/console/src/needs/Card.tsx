import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useDeed } from '../hooks';

/** A click that was meant for another card lands within this. */
const STEADY_MS = 500;

export interface Choice {
  label: string;
  style?: 'primary' | 'danger';
  work: () => Promise<unknown>;
  /** What to say once it is done. */
  done?: string;
}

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
  const [top, setTop] = useState<number>();
  const [steadyAt, setSteadyAt] = useState<number>();
  useLayoutEffect(() => setTop(card.current?.offsetTop));
  useEffect(() => {
    const timer = setTimeout(() => setSteadyAt(top), STEADY_MS);
    return () => clearTimeout(timer);
  }, [top]);
  const isReady = !isBusy && top !== undefined && steadyAt === top;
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
