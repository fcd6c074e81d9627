//! A run from its first step to its row in the journal.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures_util::FutureExt;
use serde_json::Value;
use surefoot_core::condition::Variables;
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::program::Body;
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::standing::RunStatus;
use surefoot_journal::Release;

use super::{Phase, Run, Runs, at, fleet, interpret};
use crate::ledger;

const MAX_RESULT_BYTES: usize = 1 << 20;
const IDLE_CONFIRM: &str = "- confirm held before the commit: the site may have had this already.";
/// How long runs get to record what they had sent when the host stops.
const STOPPING_TIME: Duration = Duration::from_secs(3);

/// It goes on whatever becomes of its client, and keeps the host from idling out.
pub fn launch(run: Arc<Run>, was_parked: bool) {
    run.phase.send_replace(Phase::Running);
    run.host.tasks.lock().insert(run.id, Arc::clone(&run.task));
    run.host.runs.live.lock().insert(run.id, Arc::clone(&run));
    let working = run.host.working();
    tokio::spawn(async move {
        let bug =
            |_| Err(Fault::failed(Code::BrowserError, "a bug in surefoot ended it (host.log in its home says where)."));
        let result = AssertUnwindSafe(Box::pin(work(&run, was_parked))).catch_unwind().await.unwrap_or_else(bug);
        end(&run, result).await;
        drop(working);
    });
}

impl Runs {
    pub async fn stop_all(&self) {
        let live: Vec<Arc<Run>> = self.live.lock().values().cloned().collect();
        live.iter().for_each(|run| run.cancel.cancel());
        let ends = futures_util::future::join_all(live.iter().map(|run| run.until(|phase| *phase == Phase::Ended)));
        _ = tokio::time::timeout(STOPPING_TIME, ends).await;
    }
}

impl Run {
    pub(super) fn let_go(&self, has_succeeded: bool) {
        self.state.lock().current = None;
        self.leave_tabs(has_succeeded);
        self.host.tasks.lock().remove(&self.id);
    }

    pub(super) async fn until(&self, has_come: impl Fn(&Phase) -> bool) {
        _ = self.phase.subscribe().wait_for(has_come).await;
    }
}

async fn work(run: &Run, was_parked: bool) -> Result<Value, Fault> {
    if was_parked {
        let (id, hash) = (run.id, run.loaded.hash.clone());
        run.host.ledger.with(move |journal| journal.reopen_run(id, &hash, 0)).await?;
    }
    let is_finished_by_hand = run.state.lock().is_finished_by_hand;
    let (program, doubt) = (&run.loaded.program, run.state.lock().progress.doubt.clone());
    if let Some(doubt) = doubt
        && !run.ask_confirm().await
    {
        return Err(at(&doubt.commit.step, Fault::uncertain(Code::WriteUnknown, "confirm does not hold yet.")));
    }
    let mut result = match &program.body {
        _ if is_finished_by_hand => Ok(Value::Null),
        Body::Steps { steps, .. } => interpret::steps(run, steps).await.map(|()| Value::Null),
        Body::Python(_) => super::python::drive(run).await,
    }?;
    if let Some(halt) = run.state.lock().halt.clone() {
        return Err(halt);
    }
    check_success(run).await?;
    if let Body::Steps { returns: Some(returns), .. } = &program.body {
        result = run.fill_result(returns).await.map_err(|fault| at("returns", fault))?;
    }
    let unfit = |problems: Vec<String>| {
        let lines = problems.iter().map(|problem| format!("- {}", run.encoder().inline(problem)));
        Fault::failed(Code::InvalidResult, "its steps were done, but its result does not fit its schema.")
            .with_details(lines)
    };
    if result.to_string().len() > MAX_RESULT_BYTES {
        return Err(unfit(vec![format!("it is over {} MiB", MAX_RESULT_BYTES >> 20)]));
    }
    program.check_result(&result).map_err(unfit)?;
    Ok(run.redacted(&result))
}

pub async fn check_success(run: &Run) -> Result<(), Fault> {
    let program = &run.loaded.program;
    let Some(success) = &program.success else { return check_without_success(run).await };
    let found = run.await_holding(success, &run.variables(&Variables::new()), &program.first_origin()).await;
    // That no error is shown says nothing when no page is.
    if found.has_missed_page && !(found.holds() && found.has_asked_site()) {
        return Err(at("success", run.lost_page()));
    }
    found.require(Code::ExpectFailed, "success", &run.encoder())?;
    run.state.lock().evidence.insert("details".into(), found.lines(&Default::default()).into());
    Ok(())
}

/// With no condition, a run still must not end on a question, nor with the site denying its last commit.
async fn check_without_success(run: &Run) -> Result<(), Fault> {
    if let Some(dialog) = run.tab().and_then(|tab| tab.page.status().dialog).filter(|dialog| dialog.kind != "alert") {
        let question = run.encoder().quote(&clip(&dialog.message, 300));
        let message = format!("its steps ended with the dialog {question} unanswered. Add a handle_dialog step.");
        return Err(Fault::failed(Code::DialogOpen, message));
    }
    run.require_last_confirm().await
}

pub async fn end(run: &Arc<Run>, result: Result<Value, Fault>) {
    let (progress, evidence, parcels, warning) = {
        let mut state = run.state.lock();
        let warning = state.has_idle_confirm.then(|| IDLE_CONFIRM.to_owned());
        (state.progress.clone(), std::mem::take(&mut state.evidence), std::mem::take(&mut state.parcels), warning)
    };
    let status = progress.status(match &result {
        Ok(_) => RunStatus::Succeeded,
        Err(fault) if run.cancel.is_cancelled() || matches!(fault.code, Code::DryRun | Code::Denied) => {
            RunStatus::Stopped
        }
        Err(_) => RunStatus::Failed,
    });
    let has_drifted = status == RunStatus::Failed && result.as_ref().is_err_and(|fault| fault.code == Code::Drift);
    let mut receipt = Receipt { evidence, ..Receipt::new("run", Outcome::Verified, "") };
    match result {
        Ok(result) => {
            if run.loaded.program.success.is_none() {
                (receipt.outcome, receipt.summary) =
                    (Outcome::Delivered, "it has no success condition to check".into());
            }
            receipt.evidence.shift_remove("step");
            let details = receipt.evidence.entry("details").or_insert_with(|| Value::Array(Vec::new()));
            if let Some(details) = details.as_array_mut() {
                details.extend(warning.into_iter().chain(run.propose()).map(Value::from));
            }
            receipt.evidence.insert("result".into(), result);
        }
        Err(fault) => {
            (receipt.code, receipt.summary) = (Some(fault.code.as_str().into()), run.redact(&fault.message));
            receipt.outcome = match status {
                RunStatus::Uncertain => Outcome::Uncertain,
                _ if fault.code == Code::DryRun => Outcome::Delivered,
                _ => Outcome::Failed,
            };
            receipt.evidence.insert("details".into(), fault.details.into());
        }
    }
    receipt.evidence.values_mut().for_each(|value| *value = run.redacted(value));
    if let Some(tab) = run.tab() {
        (receipt.tab, receipt.url) =
            (Some(tab.name()), Some(clip(&run.redact(&tab.page.status().url), 2000).into_owned()));
    }

    // A run with a key, or a fleet's, cannot be repeated by accident. Any other is held back until its end has been read.
    let is_attempt = fleet::is_attempt(&run.work);
    let freed = if run.work.key.is_some() || is_attempt { Release::Answered } else { Release::None };
    parcels.iter().for_each(|parcel| parcel.has_arrived.store(freed == Release::Answered, Ordering::Relaxed));
    let (id, host) = (run.id, &run.host);
    let stored =
        host.ledger.with(move |journal| journal.end_program_run(id, status, &progress, &receipt, freed, ledger::now()));
    if let Err(fault) = stored.await {
        tracing::warn!(run = id, %fault, "its end was not stored");
    }
    host.ledger.travelling.lock().retain(|action| parcels.iter().all(|parcel| parcel.id != *action));
    if !(has_drifted && !is_attempt && run.park()) {
        run.let_go(status == RunStatus::Succeeded);
    }
    host.runs.live.lock().remove(&id);
    run.phase.send_replace(Phase::Ended);
}
