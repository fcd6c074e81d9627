//! A run from its first step to its row in the journal.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use futures_util::FutureExt;
use serde_json::Value;

use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::Body;
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::status::RunStatus;
use surefoot_core::tool_schema::Violation;
use surefoot_journal::Release;

use super::{Run, evaluate, fleet, gate, interpret, repair, success, testing, with_step_label};
use crate::services::approvals::held_writes::stop_writes;
use crate::services::videos;
use crate::support::clock;

const MAX_RESULT_BYTES: usize = 1 << 20;

const CONFIRM_HELD_BEFORE: &str = "- confirm was true before the commit, so the site may have had this already.";

const ONLY_DELIVERED: &str =
    "it is only delivered: the site accepted its write, but success was true before too, so it proves nothing";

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
            Err(ToolError::failed(
                Code::BrowserError,
                "a bug in surefoot ended it. Please report it, with host.log from surefoot's home.",
            ))
        };
        let explained = async {
            match work(&run, begin).await {
                Err(error) => Err(success::with_sites_words(&run, error).await),
                done => done,
            }
        };
        let ending = AssertUnwindSafe(Box::pin(explained)).catch_unwind().await.unwrap_or_else(bug);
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
            ToolError::uncertain(
                Code::WriteUnknown,
                "its confirm condition does not hold yet, so the site may not have it.",
            ),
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
    testing::with_page_errors(run, success::check(run).await).await?;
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
    let has_committed = !progress.commits.is_empty();
    let has_drifted = status == RunStatus::Failed && ending.as_ref().is_err_and(|error| error.code == Code::Drift);
    let mut receipt = receipt(run, status, ending);
    for (path, state) in videos::finish(&run.session).await {
        receipt.evidence.details.get_or_insert_default().push(videos::line(&path, &state, &run.settings));
    }

    // A run with a key, or a fleet's, cannot be repeated by accident. Any other's submits stay unsettled until its end has been read.
    let is_attempt = fleet::is_attempt(&run.spec);
    let is_test = testing::is_test(&run.spec);
    let release = match run.spec.key.is_some() || is_attempt {
        _ if is_test => Release::All,
        true => Release::Answered,
        false => Release::None,
    };
    let pending = std::mem::take(&mut *run.pending_acks.lock());
    for ack in &pending {
        ack.has_arrived.store(release != Release::None, Ordering::Relaxed);
    }
    let id = run.id;
    let stored = run
        .journal()
        .with_retries(move |journal| journal.end_program_run(id, status, &progress, &receipt, release, clock::now()));
    if let Err(error) = stored.await {
        tracing::warn!(run = id, %error, "its end was not stored");
    }
    run.runner.state.submits.awaiting_ack.lock().retain(|action| pending.iter().all(|ack| ack.id != *action));

    // A page may save a half-filled form by itself, long after its run has ended.
    if let Some(tab) =
        run.tabs.current().filter(|_| matches!(status, RunStatus::Failed | RunStatus::Stopped) && !has_committed)
    {
        stop_writes(&tab);
    }
    match (has_drifted && !is_attempt && !is_test).then(|| repair::prepare(run)).flatten() {
        Some(gate) => run.runner.park(run, gate),
        None => run.runner.release(run, status == RunStatus::Succeeded),
    }
    if is_test {
        run.runner.state.profiles.discard(&run.tabs.profile.folder).await;
    }
}

fn receipt(run: &Run, status: RunStatus, ending: Result<Value, ToolError>) -> Receipt {
    let mut evidence = std::mem::take(&mut *run.evidence.lock());
    let mut receipt = match ending {
        Ok(value) => {
            let is_only_delivered = run.commits.lock().is_only_delivered;
            let warning = (run.commits.lock().has_confirm_held_before && !is_only_delivered)
                .then(|| CONFIRM_HELD_BEFORE.to_owned());
            evidence.details.get_or_insert_default().extend(warning.into_iter().chain(repair::propose(run)));
            evidence.step = None;
            evidence.result = Some(value);
            match run.loaded.program.success {
                Some(_) if is_only_delivered => {
                    Receipt { code: Some(Code::HeldBefore), ..Receipt::new("run", Outcome::Delivered, ONLY_DELIVERED) }
                }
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
