//! What an open task has recorded, so that a later host can still make a draft of it. It is kept among the notes of runs.

use serde_json::Value;

use crate::columns::{Json, sql_id, sql_limit};
use crate::{Durability, Journal, Result};

impl Journal {
    /// Each part replaces the one of its number. Nothing is stored for a task that has ended.
    pub fn store_recording(&self, task: u64, parts: &[(usize, Value)]) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO run_notes (run, number, note)
                   SELECT id, ?2, ?3 FROM runs WHERE id = ?1 AND kind = 'task' AND ended IS NULL";
        self.write(Durability::Unsynced, |db| {
            let mut insert = db.prepare_cached(sql)?;
            parts
                .iter()
                .try_for_each(|(number, part)| insert.execute((sql_id(task), sql_limit(*number), Json(part))).map(drop))
        })
    }

    /// The parts, in the order of their numbers.
    pub fn recording(&self, task: u64) -> Result<Vec<Value>> {
        let sql = "SELECT note FROM run_notes WHERE run = ? ORDER BY number";
        self.read(|db| {
            db.prepare(sql)?.query_map([sql_id(task)], |row| row.get::<_, Json<_>>(0).map(|json| json.0))?.collect()
        })
    }
}
