//! The SQLite journal: an intent is on disk before its submit is sent, so that no crash lets it be sent twice.
//!
//! Calls block, and times are passed in as Unix milliseconds. Only one host may open a folder at a time, since opening
//! marks every action in flight as uncertain. Internal to surefoot: no stable API.

mod actions;
mod admission;
mod columns;
mod error;
mod history;
mod keys;
mod open;
mod pins;
mod program_runs;
mod prune;
mod recordings;
mod runs;
mod sites;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, TransactionBehavior};

pub use actions::{ActionRow, NewAction};
pub use admission::{Admission, CONTENT_HOLD_MS, HOLD_MS, IdempotencyKey, Intent};
pub use error::{JournalError, Result};
pub use history::{Filter, FoundRun, ProjectAction, SearchPage};
pub use keys::UsedKey;
pub use open::Opened;
pub use pins::Pin;
pub use program_runs::{ProgramRun, Release, RunSpec, RunStart};
pub use prune::{PRUNE_BATCH, RETENTION_MS};
pub use runs::{NewTask, RunRow};
pub use surefoot_core::status::{RunStatus, SubmitState};

#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    state: Mutex<State>,
}

#[derive(Debug)]
struct State {
    connection: Connection,
    durability: Durability,
    /// After damage is seen no query can be trusted, least of all one that finds no equal submit.
    is_damaged: bool,
}

/// Either kind of commit survives the death of the process. They differ when the machine loses power.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Durability {
    /// Waits for the disk, and so makes all earlier commits durable too.
    Synced,
    /// May be lost, with all later unsynced commits. Use it only where that loss cannot let a submit through twice.
    Unsynced,
}

impl Journal {
    fn read<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.with_state(|state| query(&state.connection))
    }

    /// One transaction, rolled back if `change` fails.
    fn write<T>(&self, durability: Durability, change: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        self.with_state(|state| state.write(durability, change))
    }

    fn with_state<T>(&self, work: impl FnOnce(&mut State) -> rusqlite::Result<T>) -> Result<T> {
        let mut state = self.state.lock();
        if state.is_damaged {
            return Err(JournalError::Damaged { path: self.path.clone() });
        }
        let result = work(&mut state).map_err(|error| JournalError::from_sqlite(&error, &self.path));
        if let Err(JournalError::Damaged { .. }) = result {
            state.is_damaged = true;
            // If either call fails, the next host finds the damage for itself.
            let _ = state.connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
            let _ = open::mark_damaged(&self.path);
        }
        result
    }
}

impl State {
    fn write<T>(
        &mut self,
        durability: Durability,
        change: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<T> {
        if self.durability != durability {
            self.connection.execute_batch(match durability {
                Durability::Synced => "PRAGMA synchronous = FULL",
                Durability::Unsynced => "PRAGMA synchronous = NORMAL",
            })?;
            self.durability = durability;
        }
        let transaction = self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let value = change(&transaction)?;
        transaction.commit()?;
        Ok(value)
    }
}
