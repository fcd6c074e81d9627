//! Inside the crate, because staging a fault takes the journal's own connection.

mod faults;
mod fixture;
mod model;
mod programs;
mod rules;

use std::path::Path;

use serde_json::json;
use surefoot_core::receipt::{Outcome, Receipt, Write};
use tempfile::TempDir;

use crate::*;

fn open(folder: &Path) -> Journal {
    let opened = Journal::open(folder, 0).unwrap();
    assert_eq!(opened.notices, [""; 0]);
    opened.journal
}

fn fresh() -> (TempDir, Journal) {
    let folder = tempfile::tempdir().unwrap();
    let journal = open(folder.path());
    (folder, journal)
}

fn receipt(id: u64) -> Receipt {
    Receipt { id: Some(format!("a{id}")), ..Receipt::new("browser_click", Outcome::Delivered, "click Publish") }
}

fn new_action(id: u64) -> NewAction {
    let arguments = json!({"target": "e9"});
    NewAction { id, project: "blog".into(), profile: "work".into(), run: None, arguments, receipt: receipt(id) }
}

fn intent(id: u64, fingerprint: &str) -> Intent {
    Intent { action: new_action(id), fingerprint: Some(fingerprint.into()), content: None, key: None, resend: None }
}

fn key(key: &str, arguments_hash: &str) -> IdempotencyKey {
    IdempotencyKey { key: key.into(), arguments_hash: arguments_hash.into() }
}

fn task() -> NewTask {
    let guard = Some("shows('Signed in')".into());
    let success = Some("shows('Published')".into());
    NewTask {
        project: "blog".into(),
        profile: "work".into(),
        goal: "Publish".into(),
        origins: Vec::new(),
        guard,
        success,
    }
}

fn post() -> Write {
    Write { method: "POST".into(), url: "https://blog.test/posts".into(), ..Write::default() }
}

/// An admission's kind, and the id that it names.
fn brief(admission: Admission) -> (&'static str, u64) {
    match admission {
        Admission::Admitted => ("admitted", 0),
        Admission::Equal(stored) => ("equal", stored.id),
        Admission::SameContent(stored) => ("same content", stored.id),
        Admission::SameKey(stored) => ("same key", stored.id),
        Admission::KeyConflict(stored) => ("key conflict", stored.id),
        Admission::BadResend => ("bad resend", 0),
    }
}

fn admit(journal: &Journal, intent: &Intent) -> (&'static str, u64) {
    brief(journal.admit(intent, 0).unwrap())
}

fn sql(journal: &Journal, sql: &str) {
    journal.read(|db| db.execute_batch(sql)).unwrap();
}

fn used_keys(journal: &Journal, project: &str, program: &str, prefix: &str, after: &str) -> Vec<UsedKey> {
    let mut keys = Vec::new();
    let visit = |key| {
        keys.push(key);
        true
    };
    journal.visit_keys(project, program, prefix, after, visit).unwrap();
    keys
}
