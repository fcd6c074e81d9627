// A press that was meant for something else, or only once, gives no order.
import type { RefObject, VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { STEADY_MS, useDeed } from './hooks';

export interface Choice {
  label: string;
  style?: 'primary' | 'danger';
  work: () => Promise<unknown>;
  /** What to say once it is done. */
  done?: string;
}

/** The second click of a double click lands on whatever the first has put there. */
export function ignoreSecondClicks(): void {
  const ignore = (event: MouseEvent): void => {
    if (event.detail < 2 || !(event.target as Element).closest('button, a')) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  addEventListener('click', ignore, true);
  // A key that is held down would press the button again and again.
  addEventListener('keydown', (event) => event.repeat && event.key === 'Enter' && event.preventDefault());
}

/** False for a moment after the element has come, moved or got another meaning. */
export function useIsSteady(element: RefObject<HTMLElement | null>, meaning = ''): boolean {
  const [top, setTop] = useState<number>();
  const [steady, setSteady] = useState<string>();
  useLayoutEffect(() => setTop(element.current?.offsetTop));
  const now = `${top} ${meaning}`;
  useEffect(() => {
    const timer = setTimeout(() => setSteady(now), STEADY_MS);
    return () => clearTimeout(timer);
  }, [now]);
  return top !== undefined && steady === now;
}

export function Order({ label, style, work, done, isOff }: Choice & { isOff?: boolean }): VNode {
  const [isBusy, run] = useDeed();
  const button = useRef<HTMLButtonElement>(null);
  const isReady = useIsSteady(button, label) && !isBusy && !isOff;
  return (
    <button
      type="button"
      ref={button}
      class={style}
      aria-disabled={!isReady}
      onClick={() => isReady && run(work, done)}
    >
      {label}
    </button>
  );
}
