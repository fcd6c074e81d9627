// Plain texts, as a snapshot shows them.

/** Runs of white space become one space, and invisible characters go. */
export function collapse(text: string): string {
  if (!/[^!-~ ]| {2}/.test(text)) return text.trim();
  return text
    .replace(/[\u200b\u00ad\ufeff]/g, '')
    .replace(/\s+/g, ' ')
    .trim();
}

/** Cuts between characters, never inside a surrogate pair. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** Whether `words` stand in `text` as whole words, whatever the case and the punctuation. */
export function hasWords(text: string, words: string): boolean {
  const spaced = (each: string): string =>
    ` ${each
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, ' ')
      .trim()} `;
  if (!spaced(words).trim()) return !!words && text.includes(words);
  // These scripts put no spaces between words.
  return /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]$/u.test(words)
    ? text.includes(words)
    : spaced(text).includes(spaced(words));
}

/** Its letters and digits in one case, for a test that punctuation, spaces and icons must not affect. */
export function bareLetters(text: string): string {
  return text.replace(/[^\p{L}\p{N}]+|\p{Extended_Pictographic}/gu, '').toUpperCase();
}

const SYMBOL = String.raw`(?:[\s×\u2190-\u21ff\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\p{Extended_Pictographic}]|\ufe0f)`;
const OUTER_SYMBOLS = new RegExp(`^${SYMBOL}{1,9}|${SYMBOL}{1,9}$`, 'gu');

/** Without the arrows, ticks and icons around it. */
export function withoutSymbols(text: string): string {
  return collapse(text).replace(OUTER_SYMBOLS, '');
}

/** A label without its colon, or the star of a required field. */
export function withoutLabelMarks(label: string): string {
  return label.replace(/\s*[:*]+$/, '');
}

/** The words of a class, an id or a file's name, in lower case. */
export function wordsOfCode(code: string): string[] {
  return code
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean);
}
