//! Runs and receipts as the journal has them, which is already without passwords and secrets.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use surefoot_core::credentials::hide_fields;
use surefoot_core::fault::{Code, Fault};
use surefoot_journal::{Filed, Filter, Journal, JournalError, Page, ProgramRun, RunRecord};

use super::messages::{ActionInfo, RunHistory, RunInfo, SearchPage};
use crate::result::explain::invalid;
use crate::state::journal::JournalHandle;

const PAGE_SIZE: usize = 50;
/// After this a search gives what it has, and says where to go on.
const SEARCH_TIME: Duration = Duration::from_millis(500);
const MAX_ACTIONS_OF_RUN: usize = 5000;
const MAX_SEARCH_BYTES: usize = 500;

type Search<T> = fn(&Journal, &Filter, Option<u64>, usize) -> Result<Page<T>, JournalError>;

pub async fn receipts(
    journal: &Arc<JournalHandle>,
    filter: Filter,
    before: Option<u64>,
) -> Result<SearchPage<ActionInfo>, Fault> {
    search(journal, filter, before, Journal::search_actions, action).await
}

pub async fn runs(
    journal: &Arc<JournalHandle>,
    filter: Filter,
    before: Option<u64>,
) -> Result<SearchPage<RunInfo>, Fault> {
    search(journal, filter, before, Journal::search_runs, |(run, key)| record(run, key)).await
}

async fn search<T: Send + 'static, Shown>(
    handle: &Arc<JournalHandle>,
    filter: Filter,
    mut before: Option<u64>,
    search: Search<T>,
    show: fn(T) -> Shown,
) -> Result<SearchPage<Shown>, Fault> {
    if filter.text.len() > MAX_SEARCH_BYTES {
        return Err(invalid(format!("a search is at most {MAX_SEARCH_BYTES} bytes long.")));
    }
    let mut found = Vec::new();
    let until = Instant::now() + SEARCH_TIME;
    loop {
        let filter = filter.clone();
        let room = PAGE_SIZE - found.len();
        let page = handle.with(move |journal| search(journal, &filter, before, room)).await?;
        found.extend(page.found.into_iter().map(show));
        before = page.before;
        if before.is_none() || found.len() >= PAGE_SIZE || Instant::now() >= until {
            return Ok(SearchPage { found, before });
        }
    }
}

pub async fn run(handle: &Arc<JournalHandle>, project: String, id: u64) -> Result<RunHistory, Fault> {
    let found = handle.with(move |journal| {
        let Some(known) = journal.run(&project, id)? else { return Ok(None) };
        let run = journal.program_run(&project, id)?.map_or_else(|| record(known, None), program_run);
        let actions = journal.actions_of(id, MAX_ACTIONS_OF_RUN)?.into_iter();
        let actions: Vec<_> =
            actions.map(|stored| action(Filed { project: project.clone(), action: stored })).collect();
        Ok(Some(RunHistory { run, is_cut: actions.len() == MAX_ACTIONS_OF_RUN, actions }))
    });
    found
        .await?
        .ok_or_else(|| Fault::refused(Code::NotFound, format!("there is no run r{id}. History is kept for 30 days.")))
}

pub fn action(Filed { project, action }: Filed) -> ActionInfo {
    ActionInfo {
        project,
        at: action.at,
        is_settled: action.standing.is_settled(),
        arguments: action.arguments,
        receipt: action.receipt,
    }
}

fn record(run: RunRecord, key: Option<String>) -> RunInfo {
    let RunRecord { id, is_program, project, profile, goal, guard, success, status, began, ended, receipt, .. } = run;
    RunInfo {
        id,
        is_program,
        project,
        profile,
        goal,
        guard,
        success,
        status,
        began,
        ended,
        receipt,
        key,
        input: None,
        uncertain_step: None,
    }
}

pub fn program_run(run: ProgramRun) -> RunInfo {
    RunInfo {
        input: Some(run.work.input),
        uncertain_step: run.progress.doubt.map(|doubt| doubt.commit.step),
        ..record(run.record, run.work.key)
    }
}

/// A run may be exported and passed on, so tokens in its addresses go too.
pub fn without_credentials(value: Value) -> Value {
    match value {
        Value::String(text) => hide_fields(&text).into(),
        Value::Array(items) => items.into_iter().map(without_credentials).collect(),
        Value::Object(fields) => fields.into_iter().map(|(name, field)| (name, without_credentials(field))).collect(),
        other => other,
    }
}
