// Makes a large journal out of a small real one.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

/**
 * Stops the host, and repeats its first run, which has four receipts, until there are `count`. In each copy the word
 * Oldest becomes a title of its own.
 */
export async function multiplyReceipts(home, count) {
  await home.start('host', 'stop').ended;
  const sql = `
    WITH RECURSIVE round(n) AS (
      SELECT (max(id) + 3) / 4 FROM actions UNION ALL SELECT n + 1 FROM round WHERE n < ${count} / 4 - 1)
    INSERT INTO actions (id, project, profile, run, at, standing, holds, arguments, receipt)
    SELECT id + n * 4, project, profile, n + 1, at + n, 'settled', 0, replace(arguments, 'Oldest', 'Post ' || n),
           json_set(replace(receipt, 'Oldest', 'Post ' || n), '$.id', 'a' || (id + n * 4))
    FROM round CROSS JOIN (SELECT * FROM actions WHERE id <= 4);
    INSERT OR IGNORE INTO runs (id, kind, project, profile, goal, status, began, ended)
    SELECT run, 'task', project, profile, 'Publish post ' || run, 'succeeded', min(at), max(at)
    FROM actions WHERE run IS NOT NULL GROUP BY run;`;
  const run = 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])';
  execFileSync('python3', ['-c', run, join(home.project, '../home/journal.sqlite'), sql]);
}
