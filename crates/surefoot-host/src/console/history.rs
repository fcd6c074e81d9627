//! Runs and receipts as the journal has them, which is already without passwords and secrets.

use std::time::Duration;

use serde_json::{Value, json};
use surefoot_core::credentials::hide_fields;
use surefoot_core::encode::Encoder;
use surefoot_core::fault::{Code, Fault};
use surefoot_journal::{Filed, Filter, Journal, JournalError, Page, ProgramRun, RunRecord};
use tokio::time::Instant;

use crate::host::Shared;

const PAGE_SIZE: usize = 50;
/// After this a search gives what it has, and says where to go on.
const SEARCH_TIME: Duration = Duration::from_millis(500);
const MAX_ACTIONS_OF_RUN: usize = 5000;
const MAX_SEARCH_BYTES: usize = 500;

type Search<T> = fn(&Journal, &Filter, Option<u64>, usize) -> Result<Page<T>, JournalError>;

pub async fn receipts(host: &Shared, filter: Filter, before: Option<u64>) -> Result<Value, Fault> {
    search(host, filter, before, Journal::search_actions, action).await
}

pub async fn runs(host: &Shared, filter: Filter, before: Option<u64>) -> Result<Value, Fault> {
    search(host, filter, before, Journal::search_runs, |(run, key)| record(run, key.as_deref())).await
}

async fn search<T: Send + 'static>(
    host: &Shared,
    filter: Filter,
    mut before: Option<u64>,
    search: Search<T>,
    show: fn(&T) -> Value,
) -> Result<Value, Fault> {
    if filter.text.len() > MAX_SEARCH_BYTES {
        return Err(crate::ops::invalid(format!("a search is at most {MAX_SEARCH_BYTES} bytes long.")));
    }
    let (mut found, until) = (Vec::new(), Instant::now() + SEARCH_TIME);
    loop {
        let (filter, room) = (filter.clone(), PAGE_SIZE - found.len());
        let page = host.ledger.with(move |journal| search(journal, &filter, before, room)).await?;
        found.extend(page.found.iter().map(show));
        before = page.before;
        if before.is_none() || found.len() >= PAGE_SIZE || Instant::now() >= until {
            return Ok(veiled(host, &json!({ "found": found, "before": before })));
        }
    }
}

pub async fn run(host: &Shared, project: String, id: u64) -> Result<Value, Fault> {
    let found = host.ledger.with(move |journal| {
        let Some(known) = journal.run(&project, id)? else { return Ok(None) };
        let run = journal.program_run(&project, id)?.map_or_else(|| record(&known, None), |run| program_run(&run));
        let actions = journal.actions_of(id, MAX_ACTIONS_OF_RUN)?.into_iter();
        let actions: Vec<_> =
            actions.map(|stored| action(&Filed { project: project.clone(), action: stored })).collect();
        Ok(Some(json!({ "run": run, "isCut": actions.len() == MAX_ACTIONS_OF_RUN, "actions": actions })))
    });
    let missing = || Fault::refused(Code::NotFound, format!("there is no run r{id}. History is kept for 30 days."));
    Ok(veiled(host, &found.await?.ok_or_else(missing)?))
}

/// A secret may have been stored after a receipt that holds it.
fn veiled(host: &Shared, value: &Value) -> Value {
    let mut encoder = Encoder::default();
    encoder.draw(host.tabs.veil.now());
    encoder.redact_all(value)
}

pub fn action(Filed { project, action }: &Filed) -> Value {
    let is_settled = action.standing.is_settled();
    let (arguments, receipt) = (&action.arguments, &action.receipt);
    without_credentials(json!({
        "project": project, "at": action.at, "isSettled": is_settled, "arguments": arguments, "receipt": receipt,
    }))
}

fn record(run: &RunRecord, key: Option<&str>) -> Value {
    without_credentials(json!({
        "id": run.id, "isProgram": run.is_program, "project": run.project, "profile": run.profile, "goal": run.goal,
        "guard": run.guard, "success": run.success, "status": run.status, "began": run.began, "ended": run.ended,
        "receipt": run.receipt, "key": key,
    }))
}

pub fn program_run(run: &ProgramRun) -> Value {
    let mut shown = record(&run.record, run.work.key.as_deref());
    shown["input"] = without_credentials(run.work.input.clone());
    shown["doubt"] = json!(run.progress.doubt.as_ref().map(|doubt| &doubt.commit.step));
    shown
}

/// A run may be exported and passed on, so tokens in its addresses go too.
fn without_credentials(value: Value) -> Value {
    match value {
        Value::String(text) => hide_fields(&text).into(),
        Value::Array(items) => items.into_iter().map(without_credentials).collect(),
        Value::Object(fields) => fields.into_iter().map(|(name, field)| (name, without_credentials(field))).collect(),
        other => other,
    }
}
