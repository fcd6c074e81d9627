import { createContext } from 'preact';
import { useCallback, useContext, useEffect, useRef, useState } from 'preact/hooks';

export interface Message {
  text: string;
  isError: boolean;
}

/** What the frame around the views does for them. */
export const Frame = createContext({ tell: (_message: Message): void => {}, refresh: (): void => {} });

/** The parts of an address such as `#/live/t3`. */
export function useRoute(): string[] {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  return [...new URLSearchParams(hash.slice(2).replaceAll('/', '&')).keys()];
}

export const route = (...parts: (string | number)[]): string => `#/${parts.map(encodeURIComponent).join('/')}`;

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

/** Does something at the host, says how it went, and shows the new state. */
export function useDeed(): [isBusy: boolean, run: (work: () => Promise<unknown>, done?: string) => Promise<void>] {
  const { tell, refresh } = useContext(Frame);
  const [isBusy, setBusy] = useState(false);
  const run = async (work: () => Promise<unknown>, done?: string): Promise<void> => {
    setBusy(true);
    try {
      await work();
      if (done) tell({ text: done, isError: false });
    } catch (error) {
      tell({ text: (error as Error).message, isError: true });
    }
    setBusy(false);
    refresh();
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
