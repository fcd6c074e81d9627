//! A run that is one attempt at a fleet's row. It stops at each possible commit until its worker brings a grant, and it
//! is never picked up here: another machine may have gone on with the row.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::program::fleet::{Attempt, Checkpoint, Claim, WorkerMessage};
use surefoot_core::program::recovery::StepResult;
use surefoot_journal::{RunSpec, RunStart};
use tokio::sync::{Notify, oneshot, watch};

use super::run_state::RunState;
use super::runner::Runner;
use super::start::{self, NewRun};
use super::step_log::StepLog;
use super::{Run, report};
use crate::result::ToolResult;
use crate::state::caller::{Caller, run_stopped};
use crate::support::clock;

/// Starts such a run's `input_hash`, which a digest never does.
pub const ATTEMPT_HASH_PREFIX: &str = "fleet:";
/// How long a commit waits for its grant. The rest of the call's time is for sending it and reading the result.
const GRANT_WAIT: Duration = Duration::from_secs(20);
/// A worker asks about its run at least once in a call's time. After this, it is gone.
const WORKER_TIMEOUT: Duration = Duration::from_secs(90);

pub const ADVICE: &str = "It was one attempt at a fleet's row. The fleet's results say how that row stands.";

/// A run's requests to send a commit, which its worker carries to the fleet.
#[derive(Default)]
pub struct Claims {
    open: watch::Sender<Option<Claim>>,
    answer: Mutex<Option<oneshot::Sender<Result<(), String>>>>,
    /// How many of the run's step results the fleet has in their final form.
    shared: Mutex<usize>,
    worker_asked: Notify,
}

pub fn is_attempt(spec: &RunSpec) -> bool {
    spec.input_hash.starts_with(ATTEMPT_HASH_PREFIX)
}

pub fn refuse_attempt(spec: &RunSpec, id: u64) -> Result<(), ToolError> {
    match is_attempt(spec) {
        true => Err(ToolError::refused(Code::NotAllowed, format!("r{id} cannot be resumed or settled here. {ADVICE}"))),
        false => Ok(()),
    }
}

pub async fn begin(runner: &Arc<Runner>, caller: &Caller<'_>, attempt: Attempt) -> Result<ToolResult, ToolError> {
    runner.services.halt.check()?;
    let Attempt { id: attempt, program: name, hash, input, is_dry, checkpoint } = attempt;
    let loaded = runner.store.enabled(caller.settings, &name).await?;
    let Checkpoint { progress, results } = checkpoint;
    if loaded.hash != hash {
        return Err(ToolError::refused(
            Code::NotEnabled,
            format!(
                "this worker has another version of program {name} enabled. Give it the same file, and enable that."
            ),
        ));
    }
    if results.len() != progress.results_kept() {
        return Err(ToolError::refused(
            Code::RestNotDone,
            "steps are missing from the fleet's record of the row. Check on the site, and run `surefoot settle`.",
        ));
    }
    let input = start::accepted(&loaded.program, input)?;
    let stored_input = loaded.program.redact_input(&input).0.into();
    let input_hash = format!("{ATTEMPT_HASH_PREFIX}{attempt}");
    let spec = RunSpec { program: name, key: None, input: stored_input, input_hash, is_dry };
    let profile =
        runner.state.profiles.get(loaded.program.profile.as_deref(), caller.settings, caller.session)?.name.clone();

    let turn = runner.starting.lock().await;
    caller.check_cancelled()?;
    start::check_room(runner, caller.settings, &spec)?;
    let project = caller.settings.project_key();
    let new = spec.clone();
    let named = profile.clone();
    let begun = runner
        .state
        .journal
        .with(move |journal| journal.begin_program_run(&project, &named, &new, &hash, clock::now()));
    let RunStart::New(id) = begun.await? else {
        return Err(ToolError::refused(
            Code::JournalUnavailable,
            "the journal did not store the new run. Run `surefoot doctor` on the worker.",
        ));
    };
    let claims = Some(Claims { shared: results.len().into(), ..Claims::default() });
    let new = NewRun {
        id,
        profile,
        loaded,
        spec,
        input,
        progress,
        log: StepLog::new(results, 0),
        may_lose_reply: false,
        claims,
    };
    tokio::spawn(stop_if_left(start::launch(runner, caller, new)?));
    drop(turn);
    report::status(runner, caller, id).await
}

/// Without this, a run that waits for approval would keep its tab for a day after its worker died.
async fn stop_if_left(run: Arc<Run>) {
    let Some(claims) = &run.claims else { return };
    let silence = async { while tokio::time::timeout(WORKER_TIMEOUT, claims.worker_asked.notified()).await.is_ok() {} };
    tokio::select! {
        () = silence => run.cancel.cancel(),
        () = run.state.until(RunState::is_over) => {}
    }
}

/// Takes the worker's message, and answers once the run has something for the worker, or the call's time is over.
pub async fn answer_worker(
    runner: &Runner,
    caller: &Caller<'_>,
    id: &str,
    attempt: &str,
    message: WorkerMessage,
) -> Result<ToolResult, ToolError> {
    let known = report::find(runner, caller, id).await?;
    // A journal that was replaced gives its numbers out again.
    if known.spec.input_hash.strip_prefix(ATTEMPT_HASH_PREFIX) != Some(attempt) {
        return Err(ToolError::refused(
            Code::NotFound,
            format!("run {id} is now another run, since the worker's journal was replaced."),
        ));
    }
    if let Some(run) = runner.live(known.row.id)
        && let Some(claims) = &run.claims
    {
        let is_news = |state: &RunState| match state {
            RunState::Running => message == WorkerMessage::AwaitApproval,
            RunState::Waiting(_) => !matches!(message, WorkerMessage::AwaitApproval | WorkerMessage::Stop),
            RunState::Parked | RunState::Ended => true,
        };
        claims.receive(&run, &message);
        let mut open = claims.open.subscribe();
        let news = async {
            tokio::select! {
                () = run.state.until(is_news) => None,
                claim = open.wait_for(Option::is_some), if message != WorkerMessage::Stop => claim.ok()?.clone(),
            }
        };
        if let Ok(Ok(Some(claim))) = caller.cancellable(tokio::time::timeout_at(caller.deadline(), news)).await {
            let mut result = ToolResult::read("run", format!("{id} claims a commit"));
            result.receipt.evidence.claim = Some(claim);
            return Ok(result);
        }
    }
    let is_live = runner.live(known.row.id).is_some();
    let mut result = report::status(runner, caller, known.row.id).await?;
    // Read after the status, so that it is final if that says the run has ended.
    let stored = report::find(runner, caller, id).await?;
    if !is_live && stored.row.status.is_open() {
        return Err(ToolError::uncertain(
            Code::JournalUnavailable,
            format!("the journal did not store how {id} ended. Run `surefoot doctor` on the worker."),
        ));
    }
    result.receipt.evidence.progress = Some(stored.progress);
    Ok(result)
}

impl Claims {
    fn receive(&self, run: &Run, message: &WorkerMessage) {
        self.worker_asked.notify_one();
        let is_open =
            |position: usize| self.open.borrow().as_ref().is_some_and(|it| it.progress.results_kept() == position + 1);
        match message {
            WorkerMessage::Grant(position) if is_open(*position) => self.close(Ok(())),
            WorkerMessage::Refuse(reason) => self.close(Err(reason.clone())),
            WorkerMessage::Stop => run.cancel.cancel(),
            WorkerMessage::Grant(_) | WorkerMessage::Nothing | WorkerMessage::AwaitApproval => {}
        }
    }

    fn close(&self, answer: Result<(), String>) {
        self.open.send_replace(None);
        if let Some(waiting) = self.answer.lock().take() {
            _ = waiting.send(answer);
        }
    }
}

/// Waits for the fleet to grant the commit that is about to be sent, whose step is `next`. A run that is no fleet's needs
/// no claim.
pub(super) async fn claim(run: &Run, next: &StepResult) -> Result<(), ToolError> {
    let Some(claims) = &run.claims else { return Ok(()) };
    let first = *claims.shared.lock();
    let progress = run.commits.lock().progress.clone();
    let mut results = run.log.lock().results().get(first..).unwrap_or_default().to_vec();
    for position in &mut results {
        position.value = run.redacted(&position.value);
        if let Some(failure) = &mut position.failure {
            failure.message = run.redact(&failure.message);
        }
    }
    let shared = first + results.len();
    results.push(next.clone());
    let (answer, answered) = oneshot::channel();
    *claims.answer.lock() = Some(answer);
    claims.open.send_replace(Some(Claim { progress, first, results }));
    let unclaimed = |why: &str| ToolError::refused(Code::Unclaimed, format!("its commit was not sent: {why}."));
    let granted = tokio::select! {
        biased;
        () = run.cancel.cancelled() => Err(run_stopped()),
        // Before the answer, so that a host that wakes from a pause does not act on an old grant.
        () = tokio::time::sleep(GRANT_WAIT) => Err(unclaimed("the fleet did not allow it in time")),
        answer = answered => answer.unwrap_or_else(|_| Err("the worker stopped waiting for the fleet to allow it".into())).map_err(|why| unclaimed(&why)),
    };
    claims.open.send_replace(None);
    granted.map(|()| *claims.shared.lock() = shared).map_err(|error| run.log.lock().abort(error))
}
