// Words that change by themselves while their record stays the same: countdowns, progress and live prices.

const CLOCK = /^\D*?((?:\d{1,2}:){1,2}\d\d)\D*$/;
const SECONDS = /^\(?(\d{1,3}) ?(?:s|secs?|seconds?)\b/i;
const BRACKETED = /^\((\d{1,3})\)/;
const SLACK_SECONDS = 2;
/** A page that was busy or hidden makes up for lost ticks at once. */
const MAX_JUMP_SECONDS = 60;
/** A live price moves by less than this between two snapshots. */
const MAX_DRIFT = 0.02;

const withoutDigits = (word: string): string => word.replace(/\d+/g, '0');

/** The positions at which two texts' words differ, or `null` if they cannot be lined up. */
export function differences(old: string[], now: string[]): number[] | null {
  return old.length === now.length ? [...old.keys()].filter((at) => old[at] !== now[at]) : null;
}

/** Whether `old` became `now` as a countdown or a stopwatch would in `elapsed` seconds. `next` is the word after it. */
export function isCounting(old: string, now: string, next: string, elapsed: number): boolean {
  if (withoutDigits(old) !== withoutDigits(now)) return false;
  const count = (pattern: RegExp, after = ''): number[] =>
    [old, now].map((word) => secondsIn(pattern.exec(word + after)?.[1]));
  const keepsTime = (change: number): boolean => Math.abs(change - elapsed) <= SLACK_SECONDS;

  const [first = NaN, second = NaN] = BRACKETED.test(old) && !SECONDS.test(old) ? count(BRACKETED) : [];
  if (first > second) return keepsTime(first - second);
  const [from = NaN, to = NaN] = CLOCK.test(old) ? count(CLOCK) : count(SECONDS, ` ${next}`);
  // Times of day are mostly round, and one that moves is news.
  const isRound = CLOCK.test(old) && from % 5 === 0 && to % 5 === 0;
  return keepsTime(Math.abs(from - to)) || (!isRound && from > to && from - to <= elapsed + MAX_JUMP_SECONDS);
}

function secondsIn(clock: string | undefined): number {
  return clock?.split(':').reduce((sum, part) => sum * 60 + Number(part), 0) ?? NaN;
}

/** Whether the change is a small step of a price, or any step of a percentage. */
export function isDrifting(old: string, now: string): boolean {
  if (withoutDigits(old) !== withoutDigits(now)) return false;
  if (/\d%/.test(now)) return true;
  const [from = NaN, to = NaN] = [old, now].map((word) => Number(word.replace(/\D/g, '')));
  return /^\D*\d[\d,.']*[.,]\d+\D*$/.test(now) && !/(\.\d\d?){2}/.test(now) && Math.abs(to - from) <= from * MAX_DRIFT;
}
