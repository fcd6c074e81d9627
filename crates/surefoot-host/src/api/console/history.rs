//! Runs and receipts as the journal has them, which is already without passwords and secrets.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::Value;
use surefoot_core::credentials::redact_fields;
use surefoot_core::encode::Encoder;
use surefoot_core::error::{Code, ToolError};
use surefoot_journal::{Filter, FoundRun, Journal, JournalError, ProgramRun, ProjectAction, RunRow};

use super::messages::{ActionInfo, Redacted, RunHistory, RunInfo, SearchPage};
use crate::result::explain::invalid;
use crate::services::secrets::Secrets;
use crate::state::journal::{JournalHandle, SENT_FIELDS};

const PAGE_SIZE: usize = 50;
/// After this a search gives what it has, and says where to go on.
const SEARCH_TIME: Duration = Duration::from_millis(500);
const MAX_ACTIONS_OF_RUN: usize = 5000;
const MAX_SEARCH_BYTES: usize = 500;

type Search<T> = fn(&Journal, &Filter, Option<u64>, usize) -> Result<surefoot_journal::SearchPage<T>, JournalError>;

pub async fn receipts(
    journal: &Arc<JournalHandle>,
    filter: Filter,
    before: Option<u64>,
) -> Result<SearchPage<ActionInfo>, ToolError> {
    search(journal, filter, before, Journal::search_actions, action).await
}

pub async fn runs(
    journal: &Arc<JournalHandle>,
    filter: Filter,
    before: Option<u64>,
) -> Result<SearchPage<RunInfo>, ToolError> {
    search(journal, filter, before, Journal::search_runs, |FoundRun { row, key, input }| RunInfo {
        input,
        ..run_info(row, key)
    })
    .await
}

async fn search<T: Send + 'static, Shown>(
    handle: &Arc<JournalHandle>,
    filter: Filter,
    mut before: Option<u64>,
    search: Search<T>,
    show: fn(T) -> Shown,
) -> Result<SearchPage<Shown>, ToolError> {
    if filter.text.len() > MAX_SEARCH_BYTES {
        return Err(invalid(format!("a search must be at most {MAX_SEARCH_BYTES} bytes long.")));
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

pub async fn run(handle: &Arc<JournalHandle>, project: String, id: u64) -> Result<RunHistory, ToolError> {
    let found = handle.with(move |journal| {
        let Some(known) = journal.run(&project, id)? else { return Ok(None) };
        let run = journal.program_run(&project, id)?.map_or_else(|| run_info(known, None), program_run);
        let actions = journal.actions_of(id, MAX_ACTIONS_OF_RUN)?.into_iter();
        let actions: Vec<_> =
            actions.map(|stored| action(ProjectAction { project: project.clone(), action: stored })).collect();
        Ok(Some(RunHistory { run, is_cut: actions.len() == MAX_ACTIONS_OF_RUN, actions }))
    });
    found.await?.ok_or_else(|| {
        ToolError::refused(Code::NotFound, format!("there is no run r{id}. History is kept for 30 days."))
    })
}

pub fn action(ProjectAction { project, mut action }: ProjectAction) -> ActionInfo {
    let fields = action.arguments.as_object_mut().and_then(|arguments| arguments.shift_remove(SENT_FIELDS));
    ActionInfo {
        fields: fields.and_then(|fields| serde_json::from_value(fields).ok()).unwrap_or_default(),
        project,
        at: action.at,
        is_settled: action.submit_state.is_settled(),
        arguments: action.arguments,
        receipt: action.receipt,
    }
}

fn run_info(run: RunRow, key: Option<String>) -> RunInfo {
    let RunRow { id, is_program, project, profile, goal, guard, success, status, began, ended, receipt, .. } = run;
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
        input: Some(run.spec.input),
        uncertain_step: run.progress.uncertain.map(|uncertain| uncertain.commit.step),
        ..run_info(run.row, run.spec.key)
    }
}

/// A secret may have been stored after a receipt that holds it. And a run may be exported and passed on, so the tokens in
/// its addresses go too.
pub fn redacted<T: Serialize>(secrets: &Secrets, history: &T) -> Redacted<T> {
    let mut encoder = Encoder::default();
    encoder.add_redactor(secrets.redactor.now());
    Redacted::new(history, |json| encoder.redact_all(&without_credentials(json)))
}

fn without_credentials(value: Value) -> Value {
    match value {
        Value::String(text) => redact_fields(&text).into(),
        Value::Array(items) => items.into_iter().map(without_credentials).collect(),
        Value::Object(fields) => fields.into_iter().map(|(name, field)| (name, without_credentials(field))).collect(),
        other => other,
    }
}
