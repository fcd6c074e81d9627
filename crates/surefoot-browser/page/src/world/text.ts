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
