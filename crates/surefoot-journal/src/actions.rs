//! Stores an action's writes and receipt, and looks actions up.

use rusqlite::{Connection, OptionalExtension, Row, params};
use serde_json::Value;
use surefoot_core::error::Code;
use surefoot_core::receipt::{Outcome, Receipt, Write};

use crate::admission::assign_hold;
use crate::columns::{Json, Name, sql_id, sql_limit};
use crate::{Durability, HOLD_MS, Journal, Result, SubmitState};

#[derive(Debug, Clone, PartialEq)]
pub struct NewAction {
    /// The host numbers actions, starting after `last_action_id`.
    pub id: u64,
    pub project: String,
    pub profile: String,
    pub run: Option<u64>,
    /// The caller has already redacted these.
    pub arguments: Value,
    pub receipt: Receipt,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ActionRow {
    pub id: u64,
    /// When the action was first stored.
    pub at: i64,
    pub submit_state: SubmitState,
    pub arguments: Value,
    pub receipt: Receipt,
}

/// A query whose rows `action_row` can read.
macro_rules! select_actions {
    ($rest:literal) => {
        concat!(
            "SELECT id, at, iif(unsettled, standing, 'settled'), arguments, receipt, arguments_hash FROM actions ",
            $rest
        )
    };
}
pub(crate) use select_actions;

pub fn action_row(row: &Row) -> rusqlite::Result<ActionRow> {
    Ok(ActionRow {
        id: row.get::<_, i64>(0)?.cast_unsigned(),
        at: row.get(1)?,
        submit_state: row.get::<_, Name<_>>(2)?.0,
        arguments: row.get::<_, Json<_>>(3)?.0,
        receipt: row.get::<_, Json<_>>(4)?.0,
    })
}

impl Journal {
    /// The highest id ever stored, even if it has since been withdrawn or pruned; 0 at first.
    pub fn last_action_id(&self) -> Result<u64> {
        let sql = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'actions'";
        self.read(|db| db.query_row(sql, [], |row| row.get(0)).map(i64::cast_unsigned))
    }

    /// Stores an action that is no submit, or that was refused, as settled.
    pub fn insert_action(&self, action: &NewAction, now: i64) -> Result<()> {
        let NewAction { id, project, profile, run, arguments, receipt } = action;
        // This row blocks no submit, so losing it loses only history.
        self.write(Durability::Unsynced, |db| {
            db.prepare_cached(
                "INSERT INTO actions (id, project, profile, run, at, arguments, receipt, standing, holds)
                 VALUES (?, ?, ?, ?, ?, ?, ?, 'settled', 0)",
            )?
            .execute(params![sql_id(*id), project, profile, run.map(sql_id), now, Json(arguments), Json(receipt)])
            .map(drop)
        })
    }

    /// Replaces the writes of an action in flight with `writes`: all of them so far.
    pub fn set_writes(&self, id: u64, writes: &[Write]) -> Result<()> {
        // Without this update, recovery still marks the action as uncertain.
        self.write(Durability::Unsynced, |db| {
            db.prepare_cached(
                "UPDATE actions SET receipt = json_set(receipt, '$.writes', json(?)) WHERE id = ? AND standing = 'in_flight'",
            )?
            .execute((Json(writes), sql_id(id)))
            .map(drop)
        })
    }

    /// Stores how an action ended. Call it again if a late answer changes that. A resent action stays settled.
    pub fn finish(&self, id: u64, receipt: &Receipt, submit_state: SubmitState) -> Result<()> {
        self.with_state(|state| {
            let was_settled = state
                .connection
                .prepare_cached("SELECT 1 FROM actions WHERE id = ? AND standing = 'settled'")?
                .exists([sql_id(id)])?;
            // Losing an update that unsettles an action would let an equal submit through, so that one is synced.
            let durability =
                if was_settled && !submit_state.is_settled() { Durability::Synced } else { Durability::Unsynced };
            state.write(durability, |db| {
                let fingerprint: Option<Option<String>> = db
                    .prepare_cached("UPDATE actions SET receipt = ?, standing = ? WHERE id = ? RETURNING fingerprint")?
                    .query_row((Json(receipt), submit_state.as_str(), sql_id(id)), |row| row.get(0))
                    .optional()?;
                assign_hold(db, fingerprint.flatten().as_deref())
            })
        })
    }

    /// Records that the replies to these actions reached the client, which settles those that waited only for that.
    pub fn acknowledge(&self, ids: &[u64]) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        // Losing this update only leaves the actions unsettled.
        self.write(Durability::Unsynced, |db| {
            let mut settle = db.prepare_cached(
                "UPDATE actions SET standing = 'settled' WHERE id = ? AND standing = 'unacknowledged' RETURNING fingerprint",
            )?;
            for id in ids {
                let fingerprint: Option<Option<String>> = settle.query_row([sql_id(*id)], |row| row.get(0)).optional()?;
                assign_hold(db, fingerprint.flatten().as_deref())?;
            }
            Ok(())
        })
    }

    /// Takes back `acknowledge`: the reply did not arrive after all.
    pub fn unacknowledge(&self, id: u64) -> Result<()> {
        self.write(Durability::Synced, |db| {
            let fingerprint: Option<Option<String>> = db
                .prepare_cached(
                    "UPDATE actions SET standing = 'unacknowledged' WHERE id = ? AND standing = 'settled' RETURNING fingerprint",
                )?
                .query_row([sql_id(id)], |row| row.get(0))
                .optional()?;
            assign_hold(db, fingerprint.flatten().as_deref())
        })
    }

    pub fn action(&self, project: &str, id: u64) -> Result<Option<ActionRow>> {
        let sql = select_actions!("WHERE id = ? AND project = ?");
        self.read(|db| db.prepare_cached(sql)?.query_row((sql_id(id), project), action_row).optional())
    }

    /// Unsettled actions younger than `HOLD_MS` that are no longer in flight, newest first.
    pub fn unsettled(&self, project: &str, now: i64, limit: usize) -> Result<Vec<ActionRow>> {
        let sql = select_actions!(
            "WHERE project = ? AND unsettled AND at > ? AND standing != 'in_flight' ORDER BY at DESC, id DESC LIMIT ?"
        );
        let oldest = now.saturating_sub(HOLD_MS);
        self.read(|db| db.prepare_cached(sql)?.query_map((project, oldest, sql_limit(limit)), action_row)?.collect())
    }

    /// A run's last `limit` actions, oldest first.
    pub fn actions_of(&self, run: u64, limit: usize) -> Result<Vec<ActionRow>> {
        let sql = select_actions!("WHERE run = ? ORDER BY id DESC LIMIT ?");
        let mut actions: Vec<ActionRow> =
            self.read(|db| db.prepare_cached(sql)?.query_map((sql_id(run), sql_limit(limit)), action_row)?.collect())?;
        actions.reverse();
        Ok(actions)
    }
}

/// Marks the actions that a dead host left in flight as uncertain, since they may have been sent.
pub fn recover(db: &Connection) -> rusqlite::Result<()> {
    let lost: Vec<ActionRow> = db
        .prepare(select_actions!("WHERE standing = 'in_flight'"))?
        .query_map([], action_row)?
        .collect::<Result<_, _>>()?;
    for ActionRow { id, receipt, .. } in lost {
        let receipt = Receipt {
            id: Some(format!("a{id}")),
            outcome: Outcome::Uncertain,
            code: Some(Code::HostLost),
            summary: format!(
                "{}: the host stopped before it saw the result, so it may have taken effect",
                receipt.summary
            ),
            ..receipt
        };
        db.execute("UPDATE actions SET standing = 'doubtful', receipt = ? WHERE id = ?", (Json(receipt), sql_id(id)))?;
    }
    Ok(())
}
