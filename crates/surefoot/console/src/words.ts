// How times, places and the host's own phrases are put for a person.
import type { JsonValue, Write } from './api';

/** A project's folder or name, without the path that leads to it. */
export const projectName = (project: string): string => project.split(/[\\/]/).findLast(Boolean) ?? project;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const capital = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

/** Refs are for agents. */
export const withoutRefs = (text: string): string => text.replace(/ \[ref=\w+\]/g, '');

export const phrase = (text: string): string => capital(visible(withoutRefs(text)));

/** Shows the characters that would reorder the text around them. */
export const visible = (text: string): string =>
  text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);

export const shown = (value: JsonValue): string => (typeof value === 'string' ? value : JSON.stringify(value, null, 2));

export const place = (url: string): string => url.replace(/^https?:\/\//, '').replace(/\/$/, '');

export const clock = (at: number): string => new Date(at).toLocaleTimeString([], { timeStyle: 'medium' });

export const moment = (at: number): string =>
  new Date(at).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' });

export const day = (at: number): string => new Date(at).toLocaleDateString([], { dateStyle: 'full' });

export function age(at: number): string {
  const minutes = Math.floor((Date.now() - at) / 60_000);
  if (minutes < 1) return 'just now';
  return minutes < 120 ? `${minutes} min ago` : moment(at);
}

export function duration(ms: number): string {
  return ms < 120_000 ? `${(ms / 1000).toFixed(1)} s` : `${Math.round(ms / 60_000)} min`;
}

export const wasKeptBack = (write: Write): boolean => /^(AWAITING_APPROVAL|NOT_APPROVED)$/.test(write.error ?? '');

export function ending(write: Write): string {
  if (wasKeptBack(write)) return write.state === 'pending' ? 'kept back' : 'not approved, not sent';
  return `${write.status ?? write.error ?? (write.state === 'accepted' ? 'handed to the socket' : 'no answer')}`;
}

/** The values that tell one run or row from another, on one line. */
export const inBrief = (values: JsonValue[]): string =>
  visible(
    values
      .map((value) => (typeof value === 'string' ? value : JSON.stringify(value)))
      .filter(Boolean)
      .join(' · '),
  );

/** The key of a file's row is a hash, which tells a person nothing. */
export const ownKey = (key: string | null): string | null => (/(^|:)row:/.test(key ?? '') ? null : key);
