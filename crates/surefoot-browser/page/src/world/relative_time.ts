// Times such as "3 days ago", which change while their record stays the same.

/** Stands in a record's words for each such time. */
export const TIME_MARK = '⏲';

const AMOUNT = String.raw`(?:(?:about|over|almost|less than) )?(?:\d+|a few|an?)`;
const UNIT = '(?:s|m|h|d|w|y|mo|(?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|week|month|year|moment)s?)';
const SPAN = `(?:${AMOUNT} ?${UNIT},? )*${AMOUNT} ?${UNIT}`;
const RELATIVE_TIME = new RegExp(
  [
    String.raw`\b${SPAN}\.? (?:ago|left|remaining)\b`,
    String.raw`\bin ${SPAN}\b`,
    String.raw`\b(?:just now|moments ago|yesterday)\b`,
    String.raw`\b(?:vor|il y a|hace|há) (?:\d+|eine[mr]|une?|una|uma?) \p{L}+`,
    String.raw`\d+ ?(?:초|분|시간|일|주|개월|년) ?전|방금(?: 전)?`,
    String.raw`\d+ ?(?:秒|分钟|分鐘|分|小时|小時|時間|天|日)前|刚刚|たった今`,
  ].join('|'),
  'giu',
);

/** The same words whatever the time is. */
export function maskTimes(text: string): string {
  return text.replace(RELATIVE_TIME, TIME_MARK);
}

export function timesIn(text: string): string[] {
  return text.match(RELATIVE_TIME) ?? [];
}
