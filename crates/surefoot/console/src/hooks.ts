import { createContext } from 'preact';
import { useCallback, useContext, useEffect, useRef, useState } from 'preact/hooks';

/** A press that was meant for something else, or only once, lands within this. */
export const STEADY_MS = 500;

export interface Message {
  text: string;
  isError: boolean;
}

/** What the frame around the views does for them. */
export const Frame = createContext({ tell: (_message: Message | null): void => {}, refresh: (): void => {} });

/** Gives a function that shows an error in the frame. It stays the same from one drawing to the next. */
export function useComplaint(): (error: { message: string }) => void {
  const { tell } = useContext(Frame);
  return useCallback(({ message }) => tell({ text: message, isError: true }), [tell]);
}

export interface Loaded<T> {
  value?: T;
  /** Of the last try. The value is then an earlier one. */
  error?: Error;
  reload: () => void;
}

/** Loads again whenever `load` changes, and after each pause that `every` gives. */
export function useLoaded<T>(load: () => Promise<T>, every?: () => number): Loaded<T> {
  const [state, setState] = useState<{ value?: T; error?: Error }>({});
  const again = useRef((): void => {});
  useEffect(() => {
    let [timer, latest] = [0, 0];
    again.current = async () => {
      clearTimeout(timer);
      const own = ++latest;
      const result = await load().then(
        (value) => ({ value, error: undefined }),
        (error: Error) => ({ error }),
      );
      if (own !== latest) return;
      setState((old) => ({ ...old, ...result }));
      if (every) timer = setTimeout(again.current, every());
    };
    again.current();
    return () => {
      latest = Number.NaN;
      clearTimeout(timer);
    };
  }, [load, every]);
  return { ...state, reload: useCallback(() => again.current(), []) };
}

/** Does one thing at a time at the host, says how it went, and shows the new state. */
export function useDeed(): [isBusy: boolean, run: (work: () => Promise<unknown>, done?: string) => Promise<void>] {
  const { tell, refresh } = useContext(Frame);
  const [isBusy, setBusy] = useState(false);
  const isUnderWay = useRef(false);
  const run = async (work: () => Promise<unknown>, done?: string): Promise<void> => {
    if (isUnderWay.current) return;
    isUnderWay.current = true;
    setBusy(true);
    const pause = new Promise((resolve) => setTimeout(resolve, STEADY_MS));
    try {
      await work();
      tell(done ? { text: done, isError: false } : null);
    } catch (error) {
      tell({ text: (error as Error).message, isError: true });
    }
    refresh();
    await pause;
    isUnderWay.current = false;
    setBusy(false);
  };
  return [isBusy, run];
}

export function useIsInView(): boolean {
  const [isInView, setInView] = useState(!document.hidden);
  useEffect(() => {
    const follow = (): void => setInView(!document.hidden);
    document.addEventListener('visibilitychange', follow);
    return () => document.removeEventListener('visibilitychange', follow);
  }, []);
  return isInView;
}

/** The control that has the focus often goes with what it decided. The view's heading then takes the focus. */
export function useKeptFocus(): void {
  useEffect(() => {
    let last: Element | null = null;
    const note = (event: FocusEvent): void => {
      last = event.target as Element;
    };
    const observer = new MutationObserver(() => {
      if (last?.isConnected !== false || document.activeElement !== document.body) return;
      document.querySelector('h1')?.focus({ preventScroll: true });
    });
    observer.observe(document.body, { childList: true, subtree: true });
    addEventListener('focusin', note);
    return () => {
      observer.disconnect();
      removeEventListener('focusin', note);
    };
  }, []);
}
