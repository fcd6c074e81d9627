//! At most once: which submits may be sent. Two unique indexes decide, one on keys and one on holds.

use rusqlite::{Connection, OptionalExtension, params};

use crate::actions::{self, Entry, Stored, select_stored};
use crate::columns::{Json, sql_id};
use crate::{Durability, Journal, Result};

/// How long an unsettled action refuses an equal one.
pub const HOLD_MS: i64 = 24 * 60 * 60 * 1000;
/// How long an accepted submit refuses one with the same content.
pub const CONTENT_HOLD_MS: i64 = 10 * 60 * 1000;

/// A submit that is about to be sent.
#[derive(Debug, Clone, PartialEq)]
pub struct Intent {
    /// Its receipt is what a crash leaves behind, so the summary should say what was asked.
    pub entry: Entry,
    /// The same for equal submits, across projects. It includes the profile.
    pub fingerprint: Option<String>,
    /// A digest of what was entered for it, if the same again is to be refused.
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
    Equal(Stored),
    /// The site accepted this action a short while ago, with the same content.
    SameContent(Stored),
    SameKey(Stored),
    /// This action used the key with other arguments.
    KeyConflict(Stored),
    /// `resend` names an unknown or unequal action.
    BadResend,
}

impl Journal {
    /// Records the intent as in flight, on disk before this returns, or says why it must not be sent.
    pub fn admit(&self, intent: &Intent, now: i64) -> Result<Admission> {
        self.write(Durability::Synced, |db| {
            db.execute_batch("SAVEPOINT admission")?;
            admit(db, intent, now)
        })
    }

    /// `SameKey` or `KeyConflict`, if the key has been used.
    pub fn by_key(&self, project: &str, key: &IdempotencyKey) -> Result<Option<Admission>> {
        self.read(|db| by_key(db, project, key))
    }

    /// The action with which a submit of this fingerprint would now be refused. Only `admit` decides.
    pub fn holder(&self, fingerprint: &str, now: i64) -> Result<Option<Stored>> {
        let sql = select_stored!("WHERE fingerprint = ? AND holds AND at > ?");
        let oldest = now.saturating_sub(HOLD_MS);
        self.read(|db| db.prepare_cached(sql)?.query_row((fingerprint, oldest), actions::stored).optional())
    }

    /// The site has accepted this action, so one with the same content is refused for a while.
    pub fn record_content(&self, id: u64, content: &str) -> Result<()> {
        // It is written before the action is acknowledged, so losing it loses that too.
        self.write(Durability::Unsynced, |db| {
            db.prepare_cached("UPDATE actions SET content = ? WHERE id = ?")?.execute((content, sql_id(id))).map(drop)
        })
    }

    /// Removes an action in flight of which nothing was sent after all, and undoes its `resend`.
    pub fn withdraw(&self, id: u64) -> Result<()> {
        // If this is lost, the action is recovered as uncertain.
        self.write(Durability::Unsynced, |db| {
            let removed: Option<(Option<String>, Option<i64>)> = db
                .prepare_cached(
                    "DELETE FROM actions WHERE id = ? AND standing = 'in_flight' RETURNING fingerprint, resent_as",
                )?
                .query_row([sql_id(id)], |row| row.try_into())
                .optional()?;
            let Some((fingerprint, resent_as)) = removed else { return Ok(()) };
            // If it had been resent in turn, that later action stands in for it.
            db.prepare_cached("UPDATE actions SET resent_as = ? WHERE resent_as = ?")?
                .execute((resent_as, sql_id(id)))?;
            assign_hold(db, fingerprint.as_deref())
        })
    }
}

fn admit(db: &Connection, intent: &Intent, now: i64) -> rusqlite::Result<Admission> {
    let Intent { entry, fingerprint, content, key, resend } = intent;
    let used_key = || key.as_ref().map_or(Ok(None), |key| by_key(db, &entry.project, key));
    if let Some(resend) = resend {
        let resent = db
            .prepare_cached(
                "UPDATE actions SET resent_as = coalesce(resent_as, ?), holds = 0 WHERE id = ? AND fingerprint = ?",
            )?
            .execute((sql_id(entry.id), sql_id(*resend), fingerprint))?;
        if resent == 0 {
            return Ok(used_key()?.unwrap_or(Admission::BadResend));
        }
    }
    db.prepare_cached("UPDATE actions SET holds = 0 WHERE fingerprint = ? AND holds AND at <= ?")?
        .execute((fingerprint, now.saturating_sub(HOLD_MS)))?;
    let inserted = db
        .prepare_cached(
            "INSERT INTO actions (id, project, profile, run, at, fingerprint, key, arguments_hash, arguments, receipt,
                                  standing, holds)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, 'in_flight', ?6 IS NOT NULL)
             ON CONFLICT (project, key) WHERE key IS NOT NULL DO NOTHING
             ON CONFLICT (fingerprint) WHERE holds DO NOTHING",
        )?
        .execute(params![
            sql_id(entry.id),
            entry.project,
            entry.profile,
            entry.run.map(sql_id),
            now,
            fingerprint,
            key.as_ref().map(|key| &key.key),
            key.as_ref().map(|key| &key.arguments_hash),
            Json(&entry.arguments),
            Json(&entry.receipt),
        ])?;
    // A `resend` of a later action vouches for those before it too.
    let earlier = db
        .prepare_cached(select_stored!(
            "WHERE content = ? AND at > ? AND id > ? AND resent_as IS NULL ORDER BY id DESC"
        ))?
        .query_row((content, now.saturating_sub(CONTENT_HOLD_MS), resend.map_or(0, sql_id)), actions::stored)
        .optional()?;
    if inserted == 1 && earlier.is_none() {
        return Ok(Admission::Admitted);
    }
    // A refused intent changes nothing, so its `resend` is not spent.
    db.execute_batch("ROLLBACK TO admission")?;
    match used_key()?.or(earlier.filter(|_| inserted == 1).map(Admission::SameContent)) {
        Some(admission) => Ok(admission),
        None => db
            .prepare_cached(select_stored!("WHERE fingerprint = ? AND holds"))?
            .query_row([fingerprint], actions::stored)
            .map(Admission::Equal),
    }
}

fn by_key(db: &Connection, project: &str, key: &IdempotencyKey) -> rusqlite::Result<Option<Admission>> {
    db.prepare_cached(select_stored!("WHERE project = ? AND key = ?"))?
        .query_row((project, &key.key), |row| {
            let is_same = row.get::<_, String>("arguments_hash")? == key.arguments_hash;
            actions::stored(row).map(if is_same { Admission::SameKey } else { Admission::KeyConflict })
        })
        .optional()
}

/// Gives the hold to the newest unsettled action with this fingerprint, after one of them changed its standing.
pub fn assign_hold(db: &Connection, fingerprint: Option<&str>) -> rusqlite::Result<()> {
    let Some(fingerprint) = fingerprint else { return Ok(()) };
    let newest: Option<i64> = db
        .prepare_cached("SELECT id FROM actions WHERE fingerprint = ? AND unsettled ORDER BY at DESC, id DESC LIMIT 1")?
        .query_row([fingerprint], |row| row.get(0))
        .optional()?;
    db.prepare_cached("UPDATE actions SET holds = 0 WHERE fingerprint = ? AND holds AND id IS NOT ?")?
        .execute((fingerprint, newest))?;
    db.prepare_cached("UPDATE actions SET holds = 1 WHERE id = ? AND NOT holds")?.execute([newest]).map(drop)
}
