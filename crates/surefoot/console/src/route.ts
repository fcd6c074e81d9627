// The page's address, such as `#/history/runs?text=owls`.
import { useEffect, useState } from 'preact/hooks';

export const route = (...parts: (string | number)[]): string => `#/${parts.map(encodeURIComponent).join('/')}`;

/** `visit` differs after each move, even to the same address. */
export function useRoute(): { parts: string[]; visit: number } {
  const [visit, setVisit] = useState(0);
  useEffect(() => {
    const follow = (): void => setVisit((count) => count + 1);
    addEventListener('hashchange', follow);
    return () => removeEventListener('hashchange', follow);
  }, []);
  const [path = ''] = location.hash.slice(2).split('?');
  return { parts: [...new URLSearchParams(path.replaceAll('/', '&')).keys()], visit };
}

/** A search that is kept in the address, so that Back and a reload find it again. */
export function useQuery<Name extends string>(
  ...names: Name[]
): [Record<Name, string>, (change: Partial<Record<Name, string>>) => void] {
  const [query, setQuery] = useState(() => {
    const given = new URLSearchParams(location.hash.split('?')[1]);
    return Object.fromEntries(names.map((name) => [name, given.get(name) ?? ''])) as Record<Name, string>;
  });
  const change = (part: Partial<Record<Name, string>>): void => {
    const next = { ...query, ...part };
    const text = `${new URLSearchParams(Object.entries<string>(next).filter(([, value]) => value))}`;
    history.replaceState(null, '', `${location.hash.split('?')[0]}${text && `?${text}`}`);
    setQuery(next);
  };
  return [query, change];
}
