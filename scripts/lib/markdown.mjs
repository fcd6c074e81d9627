/** @param {unknown[]} headings @param {unknown[][]} rows */
export function markdownTable(headings, rows) {
  const line = (cells) => `| ${cells.join(' | ')} |`.replaceAll('  ', ' ');
  return [line(headings), `${'|---'.repeat(headings.length)}|`, ...rows.map(line)].join('\n');
}
