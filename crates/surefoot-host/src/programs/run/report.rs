//! How a run stands, for the agent and for scripts.

use surefoot_core::admin::MAX_KEYS;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::recovery::Reached;
use surefoot_core::receipt::{Outcome, Receipt, RunOrTask, RunSummary};
use surefoot_core::status::{RunStatus, SubmitState};
use surefoot_journal::ProgramRun;

use super::run_state::RunState;
use super::runner::Runner;
use super::{fleet, repair, testing};
use crate::result::explain::invalid;
use crate::result::{BUDGET_BYTES, ToolResult, wording};
use crate::services::approvals;
use crate::state::caller::{Caller, Wait};
use crate::state::submits::PendingAck;
use crate::support::clock;
use crate::support::ids::number_in;

const MAX_ACTIONS_READ: usize = 1000;
const MAX_WRITES_LISTED: usize = 8;

pub async fn find(runner: &Runner, caller: &Caller<'_>, id: &str) -> Result<ProgramRun, ToolError> {
    let project = caller.settings.project_key();
    let number = number_in(id, 'r');
    let found = runner
        .state
        .journal
        .with(move |journal| number.map_or(Ok(None), |number| journal.program_run(&project, number)));
    found.await?.ok_or_else(|| {
        let id = Encoder::default().quote(&clip(id, 40));
        let advice =
            "run with action \"list\" lists the runs. To go on with a task, pass its id as task with your next action.";
        ToolError::refused(Code::NotFound, format!("this project has no run {id} of a program. {advice}"))
    })
}

/// Its outcome is the run's. It gives up waiting when the call's time is over, and the run goes on.
pub async fn when_ended(
    runner: &Runner,
    caller: &Caller<'_>,
    id: u64,
    past_approval: bool,
) -> Result<ToolResult, ToolError> {
    if let Some(run) = runner.live(id) {
        let has_come = |state: &RunState| state.is_over() || (*state != RunState::Running && !past_approval);
        _ = caller.cancellable(tokio::time::timeout_at(caller.deadline(), run.state.until(has_come))).await;
    }
    let is_live = runner.live(id).is_some();
    let result = describe(runner, caller, id).await?;
    // Nothing will end such a run, so whoever waited for it would wait for ever.
    if !is_live
        && runner.live(id).is_none()
        && result.receipt.evidence.program_run().is_some_and(|run| run.status.is_open())
    {
        let advice =
            format!("Check that its disk has room. Then resume r{id}, or start the program with the same key.");
        return Err(ToolError::uncertain(
            Code::JournalUnavailable,
            format!("the journal did not store how r{id} ended. {advice}"),
        ));
    }
    Ok(result)
}

/// Reading succeeds however the run stands.
pub async fn status(runner: &Runner, caller: &Caller<'_>, id: u64) -> Result<ToolResult, ToolError> {
    let mut result = describe(runner, caller, id).await?;
    result.receipt.outcome = Outcome::Verified;
    result.receipt.code = None;
    Ok(result)
}

pub async fn by_key(
    runner: &Runner,
    caller: &Caller<'_>,
    program: String,
    keys: Vec<String>,
) -> Result<ToolResult, ToolError> {
    if keys.len() > MAX_KEYS {
        return Err(invalid(format!("at most {MAX_KEYS} keys can be looked up at once.")));
    }
    let project = caller.settings.project_key();
    let runs = runner.state.journal.with(move |journal| journal.runs_by_key(&project, &program, &keys)).await?;
    let entry = |run: &ProgramRun| (run.spec.key.clone().unwrap_or_default(), summary(run, &ending(run)));
    let mut result = ToolResult::read("run", format!("{} runs", runs.len()));
    result.receipt.evidence.runs_by_key = Some(runs.iter().map(entry).collect());
    Ok(result)
}

pub(in crate::programs) fn ending(run: &ProgramRun) -> Receipt {
    let (outcome, code, summary) = match (run.row.status, &run.row.receipt) {
        (RunStatus::Running, _) => (Outcome::Uncertain, Code::NotFinished, "it has not finished yet"),
        (RunStatus::Waiting, _) => (Outcome::Uncertain, Code::NotFinished, "it waits for a person"),
        (_, Some(receipt)) => return receipt.clone(),
        (RunStatus::Uncertain, None) => (Outcome::Uncertain, Code::HostLost, "the host stopped during its commit"),
        (_, None) => (Outcome::Failed, Code::HostLost, "the host stopped during the run"),
    };
    Receipt { code: Some(code), ..Receipt::new("run", outcome, summary) }
}

pub(super) fn summary(run: &ProgramRun, ending: &Receipt) -> RunSummary {
    let ProgramRun { row, spec, progress, .. } = run;
    RunSummary {
        id: format!("r{}", row.id),
        status: row.status,
        program: spec.program.clone(),
        key: spec.key.clone(),
        result: ending.evidence.result.clone().unwrap_or_default(),
        code: ending.code,
        message: ending.summary.clone(),
        step: ending.evidence.step.clone(),
        commits: progress.commits.len(),
        dry_run: spec.is_dry,
        profile: row.profile.clone(),
        began: clock::format(row.began),
        ended: row.ended.and_then(clock::format),
        input: None,
    }
}

async fn describe(runner: &Runner, caller: &Caller<'_>, id: u64) -> Result<ToolResult, ToolError> {
    let run = find(runner, caller, &format!("r{id}")).await?;
    let actions = runner.state.journal.with(move |journal| journal.actions_of(id, MAX_ACTIONS_READ)).await?;
    let mut receipt = ending(&run);
    let summary = summary(&run, &receipt);
    let cause = if receipt.summary.is_empty() { String::new() } else { format!(": {}", receipt.summary) };
    let is_test = testing::is_test(&run.spec);
    let kind = if is_test { "test" } else { "program" };
    receipt.summary = format!("{} r{id}: {kind} {}{cause}", run.row.status, run.spec.program);
    receipt.profile = Some(run.row.profile.clone());
    receipt.writes = actions.iter().flat_map(|action| action.receipt.writes.clone()).collect();
    // The summary has these two.
    receipt.evidence.result = None;
    receipt.evidence.step = None;
    let details = receipt.evidence.details.take().unwrap_or_default();

    let mut result = ToolResult { has_headline: false, ..ToolResult::of(receipt) };
    result.print(result.receipt.summary.clone());
    for line in details {
        result.print(line);
    }
    if let Some(asked) = caller.settings.profile.as_ref().filter(|asked| **asked != run.row.profile && !is_test) {
        let [asked, own] = [asked, &run.row.profile].map(|name| Encoder::default().quote(name));
        result.note(format!("its profile is {own}, not {asked}. A program's own profile overrides --profile"));
    }
    if let Some(RunState::Waiting(wait)) = runner.live(id).map(|live| live.state.now()) {
        describe_wait(wait, &mut result);
    }
    let wrote: Vec<_> = actions.iter().filter(|action| !action.receipt.writes.is_empty()).collect();
    for action in &wrote[wrote.len().saturating_sub(MAX_WRITES_LISTED)..] {
        result.note(wording::action_line(action));
    }
    if !summary.result.is_null() {
        let shown = Encoder::default().json(&summary.result);
        let room = result.room(BUDGET_BYTES);
        result.note(format!("result: {}", clip(&shown, room)));
        if shown.len() > room {
            result.note(format!("the result was cut; `surefoot runs status r{id} --json` has all of it"));
        }
    }
    if let Some(next) = runner.parked(id).and_then(|parked| repair::instructions(&parked)).or_else(|| advice(&run)) {
        for line in next.lines() {
            result.print(line);
        }
    }
    if !run.row.status.is_open() {
        let answered = actions.iter().filter(|action| action.submit_state == SubmitState::Unacknowledged);
        caller.pending_acks.lock().extend(answered.map(|action| PendingAck::new(action.id, true)));
    }
    result.receipt.evidence.run = Some(RunOrTask::Run(RunSummary { input: Some(run.spec.input), ..summary }));
    Ok(result)
}

fn describe_wait(wait: Wait, result: &mut ToolResult) {
    match wait {
        Wait::Approval(question) => {
            for line in question.lines() {
                result.print(line);
            }
            result.print(approvals::how_to_answer(&question.id));
            result.receipt.evidence.question = Some(*question);
        }
        Wait::HandBack(tab) => result.print(format!("A person has {tab}, and has yet to hand it back.")),
    }
}

fn advice(run: &ProgramRun) -> Option<String> {
    let id = run.row.id;
    let settle = format!("A person can check on the site, and run `surefoot settle r{id} done` or `not-done`.");
    let last = run.progress.commits.last().map_or("", |commit| &commit.step);
    Some(match (run.row.status, run.progress.reached()) {
        (RunStatus::Succeeded, _) => return None,
        (RunStatus::Running, _) => format!(
            "It goes on by itself. Do not start it again: run with action \"status\" and id \"r{id}\" says how it ends."
        ),
        (RunStatus::Waiting, _) => "It goes on by itself after that. Do not start it again.".into(),
        _ if run.spec.is_dry => "This was a dry run: nothing was committed.".into(),
        _ if testing::is_test(&run.spec) => testing::ADVICE.into(),
        _ if fleet::is_attempt(&run.spec) => fleet::ADVICE.into(),
        (_, Reached::UncertainWithConfirm) => format!(
            "Its commit may have taken effect, and is never sent again. Resuming it asks the site once more. {settle}"
        ),
        (_, Reached::Uncertain) => {
            format!(
                "Its commit may have taken effect, and is never sent again. It has no confirm condition that could tell. {settle}"
            )
        }
        (_, Reached::NoCommit) => "Nothing was committed. To start over, resume it or use the same key again.".into(),
        (RunStatus::Stopped, Reached::Committed) => {
            format!("It had committed at {last}. Resuming it goes on from there.")
        }
        (_, Reached::Committed) => format!("It had committed at {last}, which is never repeated. {settle}"),
    })
}
