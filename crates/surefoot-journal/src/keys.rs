//! A program's keys: which projects have some, moving them to another project, and the notes on rows.

use rusqlite::OptionalExtension;
use surefoot_core::program::rows::RowNote;

use crate::columns::Json;
use crate::program_runs::{BY_KEY, program_run};
use crate::{Durability, Journal, ProgramRun, Result};

/// A key, with whichever of the two it has.
#[derive(Debug, Clone, PartialEq)]
pub struct UsedKey {
    pub key: String,
    pub run: Option<ProgramRun>,
    pub note: Option<RowNote>,
}

const NOTE: &str = "SELECT note FROM row_notes WHERE project = ? AND program = ? AND key = ?";

/// From project 2 to project 1, for program 3. Where both have a key, the run that may have committed keeps it.
const MOVE: [&str; 6] = [
    "UPDATE program_runs SET key = NULL WHERE project = ?1 AND program = ?3
     AND key IN (SELECT key FROM program_runs WHERE project = ?2 AND program = ?3)
     AND json_array_length(progress, '$.commits') = 0
     AND (SELECT status FROM runs WHERE id = run) IN ('failed', 'stopped')",
    "UPDATE runs SET project = ?1 WHERE id IN (
         SELECT run FROM program_runs AS old WHERE project = ?2 AND program = ?3 AND key IS NOT NULL
         AND NOT EXISTS (SELECT 1 FROM program_runs WHERE project = ?1 AND program = ?3 AND key = old.key))",
    "UPDATE OR IGNORE program_runs SET project = ?1 WHERE project = ?2 AND program = ?3 AND key IS NOT NULL",
    "UPDATE OR REPLACE row_notes SET project = ?1 WHERE project = ?2 AND program = ?3 AND note ->> 'handover' IS NOT NULL
     AND key IN (SELECT key FROM row_notes WHERE project = ?1 AND program = ?3 AND note ->> 'handover' IS NULL)",
    "UPDATE OR IGNORE row_notes SET project = ?1 WHERE project = ?2 AND program = ?3",
    "DELETE FROM key_owners WHERE project = ?2 AND project != ?1 AND program = ?3",
];

impl Journal {
    /// Each project that has used keys for a program of this name, with that program's origins.
    pub fn key_owners(&self, program: &str) -> Result<Vec<(String, Vec<String>)>> {
        let sql = "SELECT project, origins FROM key_owners WHERE program = ? ORDER BY project";
        let owner = |row: &rusqlite::Row| Ok((row.get(0)?, row.get::<_, Json<_>>(1)?.0));
        self.read(|db| db.prepare_cached(sql)?.query_map([program], owner)?.collect())
    }

    pub fn set_key_owner(&self, project: &str, program: &str, origins: &[String]) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO key_owners (program, project, origins) VALUES (?, ?, ?)";
        // The project's first commit syncs this too.
        self.write(Durability::Unsynced, |db| db.execute(sql, (program, project, Json(origins))).map(drop))
    }

    /// Moves a program's keyed runs and the notes on its rows.
    pub fn move_keys(&self, from: &str, to: &str, program: &str) -> Result<()> {
        self.write(Durability::Synced, |db| {
            MOVE.iter().try_for_each(|sql| db.execute(sql, (to, from, program)).map(drop))
        })
    }

    /// A row that goes to a fleet is durable before this returns.
    pub fn note_rows(&self, project: &str, program: &str, notes: &[(String, RowNote)]) -> Result<()> {
        let is_unheard = |note: &RowNote| note.handover.as_ref().is_some_and(|handover| handover.run.is_none());
        let durability =
            if notes.iter().any(|(_, note)| is_unheard(note)) { Durability::Synced } else { Durability::Unsynced };
        self.write(durability, |db| {
            let mut insert = db
                .prepare_cached("INSERT OR REPLACE INTO row_notes (project, program, key, note) VALUES (?, ?, ?, ?)")?;
            notes.iter().try_for_each(|(key, note)| insert.execute((project, program, key, Json(note))).map(drop))
        })
    }

    pub fn has_row_note(&self, project: &str, program: &str, key: &str) -> Result<bool> {
        self.read(|db| db.prepare_cached(NOTE)?.exists((project, program, key)))
    }

    /// Visits the keys that start with `prefix` and come after `after`, in order, until `visit` returns false.
    pub fn visit_keys(
        &self,
        project: &str,
        program: &str,
        prefix: &str,
        after: &str,
        mut visit: impl FnMut(UsedKey) -> bool,
    ) -> Result<()> {
        let sql = "SELECT key FROM program_runs WHERE project = ?1 AND program = ?2 AND key >= ?3
                   UNION SELECT key FROM row_notes WHERE project = ?1 AND program = ?2 AND key >= ?3 ORDER BY key";
        self.read(|db| {
            let mut select = db.prepare_cached(sql)?;
            for key in select.query_map((project, program, prefix.max(after)), |row| row.get::<_, String>(0))? {
                let key = key?;
                if key == after {
                    continue;
                }
                let place = (project, program, &key);
                let run = db.prepare_cached(BY_KEY)?.query_row(place, program_run).optional()?;
                let note = db.prepare_cached(NOTE)?.query_row(place, |row| row.get::<_, Json<_>>(0)).optional()?;
                if !key.starts_with(prefix) || !visit(UsedKey { key, run, note: note.map(|note| note.0) }) {
                    break;
                }
            }
            Ok(())
        })
    }
}
