//! A run from its first step to its row in the journal.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures_util::FutureExt;
use serde_json::Value;
use surefoot_browser::DialogKind;
use surefoot_core::condition::Variables;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::Body;
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::status::RunStatus;
use surefoot_core::tool_schema::Violation;
use surefoot_journal::Release;

use super::{Run, evaluate, fleet, gate, interpret, repair, with_step_label};
use crate::support::clock;

const MAX_RESULT_BYTES: usize = 1 << 20;

const CONFIRM_HELD_BEFORE: &str = "- confirm held before the commit: the site may have had this already.";

/// Where a driver begins.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Begin {
    /// With the first step. The journal has the run as open.
    New,
    /// With the first step, after an agent has repaired a parked run.
    AfterRepair,
    /// With `success`, since an agent has done all the rest by hand.
    AtSuccess,
}

/// The run goes on whatever becomes of its client, and keeps the host from idling out.
pub fn launch(run: Arc<Run>, begin: Begin) {
    run.runner.add_live(&run);
    let work_guard = run.runner.state.activity.begin_work();
    tokio::spawn(async move {
        let bug = |_| {
            Err(ToolError::failed(Code::BrowserError, "a bug in surefoot ended it (host.log in its home says where)."))
        };
        let ending = AssertUnwindSafe(Box::pin(work(&run, begin))).catch_unwind().await.unwrap_or_else(bug);
        end(&run, ending).await;
        drop(work_guard);
    });
}

async fn work(run: &Arc<Run>, begin: Begin) -> Result<Value, ToolError> {
    if begin != Begin::New {
        let id = run.id;
        let hash = run.loaded.hash.clone();
        run.journal().with(move |journal| journal.reopen_run(id, &hash, 0)).await?;
    }

    let program = &run.loaded.program;
    let uncertain = run.commits.lock().progress.uncertain.clone();
    if let Some(uncertain) = uncertain
        && !gate::ask_confirm(run).await
    {
        return Err(with_step_label(
            &uncertain.commit.step,
            ToolError::uncertain(Code::WriteUnknown, "confirm does not hold yet."),
        ));
    }
    let mut result = match &program.body {
        _ if begin == Begin::AtSuccess => Ok(Value::Null),
        Body::Steps { steps, .. } => interpret::steps(run, steps).await.map(|()| Value::Null),
        Body::Python(_) => super::python::drive(run).await,
    }?;
    if let Some(error) = run.log.lock().aborted_by() {
        return Err(error);
    }
    check_success(run).await?;
    if let Body::Steps { returns: Some(returns), .. } = &program.body {
        result = evaluate::fill_result(run, returns).await.map_err(|error| with_step_label("returns", error))?;
    }
    let unfit = |problems: Vec<Violation>| {
        let lines = problems.iter().map(|problem| format!("- {}", run.encoder().inline(&problem.message)));
        ToolError::failed(Code::InvalidResult, "its steps were done, but its result does not fit its schema.")
            .with_details(lines)
    };
    if result.to_string().len() > MAX_RESULT_BYTES {
        return Err(unfit(vec![Violation::of_whole(format!("it is over {} MiB", MAX_RESULT_BYTES >> 20))]));
    }
    program.check_result(&result).map_err(unfit)?;
    Ok(run.redacted(&result))
}

pub async fn check_success(run: &Run) -> Result<(), ToolError> {
    let program = &run.loaded.program;
    let Some(success) = &program.success else { return check_without_success(run).await };
    let found = evaluate::await_holding(run, success, &run.variables(&Variables::new()), &program.first_origin()).await;
    // If the page is gone, `success` counts only if it holds and has asked the site.
    if found.has_missed_page && !(found.holds() && found.has_asked_site()) {
        return Err(with_step_label("success", evaluate::lost_page(run)));
    }
    found.require(Code::ExpectFailed, "success", &run.encoder())?;
    run.evidence.lock().details = Some(found.lines(&Encoder::default()));
    Ok(())
}

/// With no condition, a run still must not end on a question, nor with the site denying its last commit.
async fn check_without_success(run: &Run) -> Result<(), ToolError> {
    if let Some(dialog) =
        run.tabs.current().and_then(|tab| tab.page.status().dialog).filter(|dialog| dialog.kind != DialogKind::Alert)
    {
        let question = run.encoder().quote(&clip(&dialog.message, 300));
        let message = format!("its steps ended with the dialog {question} unanswered. Add a handle_dialog step.");
        return Err(ToolError::failed(Code::DialogOpen, message));
    }
    gate::require_last_confirm(run).await
}

/// Stores how the run ended, and then parks or releases it.
pub async fn end(run: &Arc<Run>, ending: Result<Value, ToolError>) {
    let progress = run.commits.lock().progress.clone();
    let status = progress.status(match &ending {
        Ok(_) => RunStatus::Succeeded,
        Err(error) if run.cancel.is_cancelled() || matches!(error.code, Code::DryRun | Code::Denied) => {
            RunStatus::Stopped
        }
        Err(_) => RunStatus::Failed,
    });
    let has_drifted = status == RunStatus::Failed && ending.as_ref().is_err_and(|error| error.code == Code::Drift);
    let receipt = receipt(run, status, ending);

    // A run with a key, or a fleet's, cannot be repeated by accident. Any other's submits stay unsettled until its end has been read.
    let is_attempt = fleet::is_attempt(&run.spec);
    let release = if run.spec.key.is_some() || is_attempt { Release::Answered } else { Release::None };
    let pending = std::mem::take(&mut *run.pending_acks.lock());
    for ack in &pending {
        ack.has_arrived.store(release == Release::Answered, Ordering::Relaxed);
    }
    let id = run.id;
    let stored = run
        .journal()
        .with_retries(move |journal| journal.end_program_run(id, status, &progress, &receipt, release, clock::now()));
    if let Err(error) = stored.await {
        tracing::warn!(run = id, %error, "its end was not stored");
    }
    run.runner.state.submits.awaiting_ack.lock().retain(|action| pending.iter().all(|ack| ack.id != *action));

    match (has_drifted && !is_attempt).then(|| repair::prepare(run)).flatten() {
        Some(gate) => run.runner.park(run, gate),
        None => run.runner.release(run, status == RunStatus::Succeeded),
    }
}

fn receipt(run: &Run, status: RunStatus, ending: Result<Value, ToolError>) -> Receipt {
    let mut evidence = std::mem::take(&mut *run.evidence.lock());
    let mut receipt = match ending {
        Ok(value) => {
            let warning = run.commits.lock().has_confirm_held_before.then(|| CONFIRM_HELD_BEFORE.to_owned());
            evidence.details.get_or_insert_default().extend(warning.into_iter().chain(repair::propose(run)));
            evidence.step = None;
            evidence.result = Some(value);
            match run.loaded.program.success {
                Some(_) => Receipt::new("run", Outcome::Verified, ""),
                None => Receipt::new("run", Outcome::Delivered, "it has no success condition to check"),
            }
        }
        Err(error) => {
            let outcome = match status {
                RunStatus::Uncertain => Outcome::Uncertain,
                _ if error.code == Code::DryRun => Outcome::Delivered,
                _ => Outcome::Failed,
            };
            evidence.details = Some(error.details);
            Receipt { code: Some(error.code), ..Receipt::new("run", outcome, run.redact(&error.message)) }
        }
    };
    evidence.edit_as_json(|all| {
        for value in all.values_mut() {
            *value = run.redacted(value);
        }
    });
    *receipt.evidence = evidence;
    if let Some(tab) = run.tabs.current() {
        receipt.tab = Some(tab.name());
        receipt.url = Some(clip(&run.redact(&tab.page.status().url), 2000).into_owned());
    }
    receipt
}
