//! At most once: decides which submits may be sent, by two unique indexes, one on keys and one on holds.

use rusqlite::{Connection, OptionalExtension, params};

use crate::actions::{self, ActionRow, NewAction, select_actions};
use crate::columns::{Json, sql_id};
use crate::{Durability, Journal, Result};

/// How long an unsettled action refuses an equal one. An uncertain one does so until it is settled.
pub const HOLD_MS: i64 = 24 * 60 * 60 * 1000;
/// How long an accepted submit refuses one with the same content.
pub const CONTENT_HOLD_MS: i64 = 10 * 60 * 1000;

/// A submit that is about to be sent.
#[derive(Debug, Clone, PartialEq)]
pub struct Intent {
    /// After a crash only this receipt is left, so its summary should say what was asked.
    pub action: NewAction,
    /// The same for equal submits, across projects. It includes the profile.
    pub fingerprint: Option<String>,
    /// A digest of the entered content, if a repeat of that content is to be refused.
    pub content: Option<String>,
    pub key: Option<IdempotencyKey>,
    /// The equal action that this one knowingly repeats.
    pub resend: Option<u64>,
}

/// A key belongs to one project, for as long as its action is retained.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IdempotencyKey {
    pub key: String,
    pub arguments_hash: String,
}

/// Only `Admitted` stores anything. A key is considered first, then `resend`, then equality, then content.
#[derive(Debug, Clone, PartialEq)]
pub enum Admission {
    Admitted,
    /// This equal action is unsettled, and `resend` does not name it.
    Equal(ActionRow),
    /// The site accepted this action a short while ago, with the same content.
    SameContent(ActionRow),
    SameKey(ActionRow),
    /// This action used the key with other arguments.
    KeyConflict(ActionRow),
    /// `resend` names an unknown or unequal action.
    BadResend,
}

impl Journal {
    /// Stores the intent as in flight, durably, or says why the submit must not be sent.
    pub fn admit(&self, intent: &Intent, now: i64) -> Result<Admission> {
        self.write(Durability::Synced, |db| {
            assign_hold_since(db, intent.fingerprint.as_deref(), now.saturating_sub(HOLD_MS))?;
            db.execute_batch("SAVEPOINT admission")?;
            admit(db, intent, now)
        })
    }

    /// `SameKey` or `KeyConflict`, if the key has been used.
    pub fn by_key(&self, project: &str, key: &IdempotencyKey) -> Result<Option<Admission>> {
        self.read(|db| by_key(db, project, key))
    }

    /// The action that would now block a submit with this fingerprint. It is only a hint: `admit` decides.
    pub fn blocking_action(&self, fingerprint: &str, now: i64) -> Result<Option<ActionRow>> {
        let sql = select_actions!("WHERE fingerprint = ? AND holds AND (at > ? OR standing = 'doubtful')");
        let oldest = now.saturating_sub(HOLD_MS);
        self.read(|db| db.prepare_cached(sql)?.query_row((fingerprint, oldest), actions::action_row).optional())
    }

    /// Stores the content of an action that the site accepted, so that a repeat of it is refused for a while.
    pub fn set_content(&self, id: u64, content: &str) -> Result<()> {
        // This precedes the acknowledgement, so a power cut that loses it also leaves the action unsettled.
        self.write(Durability::Unsynced, |db| {
            db.prepare_cached("UPDATE actions SET content = ? WHERE id = ?")?.execute((content, sql_id(id))).map(drop)
        })
    }

    /// Removes an action in flight of which nothing was sent after all, and undoes its `resend`.
    pub fn withdraw(&self, id: u64) -> Result<()> {
        // Without this update, recovery marks the action as uncertain.
        self.write(Durability::Unsynced, |db| {
            let removed: Option<(Option<String>, Option<i64>)> = db
                .prepare_cached(
                    "DELETE FROM actions WHERE id = ? AND standing = 'in_flight' RETURNING fingerprint, resent_as",
                )?
                .query_row([sql_id(id)], |row| row.try_into())
                .optional()?;
            let Some((fingerprint, resent_as)) = removed else { return Ok(()) };
            // If the removed action was itself resent, that later action takes its place.
            db.prepare_cached("UPDATE actions SET resent_as = ? WHERE resent_as = ?")?
                .execute((resent_as, sql_id(id)))?;
            assign_hold(db, fingerprint.as_deref())
        })
    }
}

fn admit(db: &Connection, intent: &Intent, now: i64) -> rusqlite::Result<Admission> {
    let Intent { action, fingerprint, content, key, resend } = intent;
    let used_key = || key.as_ref().map_or(Ok(None), |key| by_key(db, &action.project, key));
    if let Some(resend) = resend {
        let resent = db
            .prepare_cached(
                "UPDATE actions SET resent_as = coalesce(resent_as, ?), holds = 0 WHERE id = ? AND fingerprint = ?",
            )?
            .execute((sql_id(action.id), sql_id(*resend), fingerprint))?;
        if resent == 0 {
            return Ok(used_key()?.unwrap_or(Admission::BadResend));
        }
    }

    let inserted = db
        .prepare_cached(
            "INSERT INTO actions (id, project, profile, run, at, fingerprint, key, arguments_hash, arguments, receipt,
                                  standing, holds)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, 'in_flight', ?6 IS NOT NULL)
             ON CONFLICT (project, key) WHERE key IS NOT NULL DO NOTHING
             ON CONFLICT (fingerprint) WHERE holds DO NOTHING",
        )?
        .execute(params![
            sql_id(action.id),
            action.project,
            action.profile,
            action.run.map(sql_id),
            now,
            fingerprint,
            key.as_ref().map(|key| &key.key),
            key.as_ref().map(|key| &key.arguments_hash),
            Json(&action.arguments),
            Json(&action.receipt),
        ])?;
    // A `resend` that names an action also overrides the earlier ones with the same content.
    let earlier = db
        .prepare_cached(select_actions!(
            "WHERE content = ? AND at > ? AND id > ? AND resent_as IS NULL ORDER BY id DESC"
        ))?
        .query_row((content, now.saturating_sub(CONTENT_HOLD_MS), resend.map_or(0, sql_id)), actions::action_row)
        .optional()?;
    if inserted == 1 && earlier.is_none() {
        return Ok(Admission::Admitted);
    }
    // A refused intent must change nothing, so that its `resend` can be used again.
    db.execute_batch("ROLLBACK TO admission")?;
    match used_key()?.or(earlier.filter(|_| inserted == 1).map(Admission::SameContent)) {
        Some(admission) => Ok(admission),
        None => db
            .prepare_cached(select_actions!("WHERE fingerprint = ? AND holds"))?
            .query_row([fingerprint], actions::action_row)
            .map(Admission::Equal),
    }
}

fn by_key(db: &Connection, project: &str, key: &IdempotencyKey) -> rusqlite::Result<Option<Admission>> {
    db.prepare_cached(select_actions!("WHERE project = ? AND key = ?"))?
        .query_row((project, &key.key), |row| {
            let is_same = row.get::<_, String>("arguments_hash")? == key.arguments_hash;
            actions::action_row(row).map(if is_same { Admission::SameKey } else { Admission::KeyConflict })
        })
        .optional()
}

/// Gives the hold to the newest unsettled action with this fingerprint, after one of them changed its standing.
pub fn assign_hold(db: &Connection, fingerprint: Option<&str>) -> rusqlite::Result<()> {
    assign_hold_since(db, fingerprint, i64::MIN)
}

/// An action from `oldest` or before gets the hold only if it is uncertain.
fn assign_hold_since(db: &Connection, fingerprint: Option<&str>, oldest: i64) -> rusqlite::Result<()> {
    let Some(fingerprint) = fingerprint else { return Ok(()) };
    let newest: Option<i64> = db
        .prepare_cached(
            "SELECT id FROM actions WHERE fingerprint = ? AND unsettled AND (at > ? OR standing = 'doubtful')
             ORDER BY at DESC, id DESC LIMIT 1",
        )?
        .query_row((fingerprint, oldest), |row| row.get(0))
        .optional()?;
    db.prepare_cached("UPDATE actions SET holds = 0 WHERE fingerprint = ? AND holds AND id IS NOT ?")?
        .execute((fingerprint, newest))?;
    db.prepare_cached("UPDATE actions SET holds = 1 WHERE id = ? AND NOT holds")?.execute([newest]).map(drop)
}
