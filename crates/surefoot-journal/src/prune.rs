//! Retention: old history is removed, but nothing that still blocks a repeat.

use crate::columns::sql_limit;
use crate::{Durability, Journal, Result};

/// How long a settled action is kept after it began, and a run after it ended.
pub const RETENTION_MS: i64 = 30 * 24 * 60 * 60 * 1000;
/// Rows removed in one transaction, so that no submit waits long behind it.
pub const PRUNE_BATCH: usize = 500;
const BATCHES_PER_CALL: usize = 200;

/// A run keeps its actions for as long as it is open or retained.
const ACTIONS: &str = "
    DELETE FROM actions WHERE id IN (
        SELECT id FROM actions WHERE NOT unsettled AND at < ?1 AND standing != 'in_flight'
        AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = actions.run AND (ended IS NULL OR ended >= ?1))
        LIMIT ?2)";

/// A run with a key is kept for ever, since the key prevents a repeat. An uncertain run is kept too.
const RUNS: &str = "
    DELETE FROM runs WHERE id IN (
        SELECT id FROM runs WHERE ended < ?1 AND NOT EXISTS (SELECT 1 FROM actions WHERE actions.run = runs.id)
        AND NOT EXISTS (SELECT 1 FROM program_runs WHERE run = runs.id AND (key IS NOT NULL OR status = 'uncertain'))
        LIMIT ?2)";

impl Journal {
    /// Removes what is past `RETENTION_MS` and says how many rows that was. A large backlog takes several calls.
    pub fn prune(&self, now: i64) -> Result<usize> {
        let limits = (now.saturating_sub(RETENTION_MS), sql_limit(PRUNE_BATCH));
        let mut total = 0;
        for sql in [ACTIONS, RUNS] {
            for _ in 0..BATCHES_PER_CALL {
                let removed = self.write(Durability::Unsynced, |db| db.prepare_cached(sql)?.execute(limits))?;
                total += removed;
                if removed < PRUNE_BATCH {
                    break;
                }
            }
        }
        Ok(total)
    }
}
