//! One key's workflow. It completes when the row has succeeded, and fails if the row ended with nothing committed,
//! which lets a later batch start it anew. Otherwise it stays open, so retention never removes an uncertain commit.

use std::collections::VecDeque;
use std::error::Error;
use std::pin::pin;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use surefoot_core::error::Code;
use surefoot_core::program::fleet::Checkpoint;
use surefoot_core::status::RunStatus;
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::workflows::select;
use temporalio_sdk::{
    ActivityCancellationType, ActivityOptions, ApplicationFailure, CancellableFuture, MemoValue, SyncWorkflowContext,
    WorkflowContext, WorkflowContextView, WorkflowResult,
};

use super::row_state::RowState;
use super::{BatchWorkflow, ClaimAnswer, ClaimRequest, MAX_HISTORY_EVENTS, since_epoch};
use crate::format::{AttemptResult, Job, MEMO, RowSummary};
use crate::worker::AttemptActivity;

const MAX_ATTEMPTS: u32 = 10;
/// Long, because a run may wait a day for each approval.
const ATTEMPT_TIMEOUT: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// The input of an attempt.
#[derive(Serialize, Deserialize)]
pub struct Assignment {
    pub attempt: String,
    pub job: Job,
    pub checkpoint: Checkpoint,
}

#[workflow]
pub struct RowWorkflow {
    state: RowState,
    /// The first job is the current one. The flag says whether the job's batch has stopped it.
    jobs: VecDeque<(Job, bool)>,
    is_settled: bool,
}

#[workflow_methods]
impl RowWorkflow {
    #[init]
    fn new(_ctx: &WorkflowContextView, state: RowState) -> Self {
        Self { state, jobs: VecDeque::new(), is_settled: false }
    }

    #[run(name = "surefoot.row.v1")]
    pub async fn run(ctx: &mut WorkflowContext<Self>) -> WorkflowResult<RowSummary> {
        run_row(ctx).await
    }

    #[signal(name = "offer")]
    pub fn dispatch(&mut self, _ctx: &mut SyncWorkflowContext<Self>, job: Job) {
        self.jobs.push_back((job, false));
    }

    #[signal(name = "stop")]
    pub fn stop(&mut self, _ctx: &mut SyncWorkflowContext<Self>, batch_run: String) {
        for (job, is_stopped) in &mut self.jobs {
            *is_stopped |= job.position.batch_run == batch_run;
        }
        if self.is_stopped() {
            self.state.revoke();
        }
    }

    /// The result of an attempt that had already timed out.
    #[signal(name = "late")]
    pub fn late_result(&mut self, _ctx: &mut SyncWorkflowContext<Self>, attempt_result: AttemptResult) {
        self.state.add_late_result(attempt_result);
    }

    /// Temporal stores an update's answer before it returns it, so no grant can be forgotten.
    #[update(name = "claim")]
    pub fn claim(&mut self, ctx: &mut SyncWorkflowContext<Self>, request: ClaimRequest) -> ClaimAnswer {
        self.state.claim(request, since_epoch(ctx.workflow_time()))
    }

    #[update(name = "settle")]
    pub fn settle(
        &mut self,
        ctx: &mut SyncWorkflowContext<Self>,
        is_done: bool,
    ) -> Result<RowSummary, Box<dyn Error + Send + Sync>> {
        if !self.jobs.is_empty() {
            return Err("is still going on. Stop its batch first".into());
        }
        let summary = self.state.settle(is_done, since_epoch(ctx.workflow_time()))?;
        self.is_settled = true;
        Ok(summary)
    }
}

impl RowWorkflow {
    fn is_stopped(&self) -> bool {
        self.jobs.front().is_some_and(|(_, is_stopped)| *is_stopped)
    }
}

type Context = WorkflowContext<RowWorkflow>;

async fn run_row(ctx: &Context) -> WorkflowResult<RowSummary> {
    loop {
        ctx.wait_condition(|row| !row.jobs.is_empty() || row.is_settled || row.state.has_late_result()).await?;
        let job = ctx.state_mut(|row| {
            row.is_settled = false;
            row.state.apply_late_result();
            row.jobs.front().map(|(job, _)| job.clone())
        });
        if let Some(job) = job.as_ref().filter(|job| ctx.state(|row| row.state.should_run(job))) {
            run_job(ctx, job).await?;
        }
        let summary = publish(ctx)?;
        if let (Some(job), Some(summary)) = (job, summary) {
            let batch = ctx.external_workflow(&job.position.batch, None);
            let row_end = summary.row_end(&job.position, &job.row.digest());
            // The batch may have been ended in Temporal.
            _ = batch.signal(BatchWorkflow::ended, row_end, Default::default()).await;
            ctx.state_mut(|row| row.jobs.pop_front());
        }
        match ctx.state(|row| row.state.summary.clone().filter(|_| row.jobs.is_empty())) {
            Some(summary) if summary.status == RunStatus::Succeeded => return Ok(summary),
            Some(summary) if summary.starts_over() => {
                return Err(ApplicationFailure::non_retryable(summary.message).into());
            }
            Some(_) if ctx.history_length() > MAX_HISTORY_EVENTS || ctx.continue_as_new_suggested() => {
                match ctx.continue_as_new(ctx.state(|row| row.state.clone()), Default::default())? {}
            }
            _ => {}
        }
    }
}

/// Attempts are counted here, not by a retry policy, since each starts from the claims of those before it.
async fn run_job(ctx: &Context, job: &Job) -> WorkflowResult<()> {
    ctx.state_mut(|row| row.state.start_job(job));
    publish(ctx)?;
    let timeout = Duration::from_secs(job.plan.pace.worker_timeout_s);
    let mut lost_attempts = Vec::new();
    for number in 0..MAX_ATTEMPTS {
        if number > 1 {
            wait(ctx, Duration::from_secs(number.into()), RowWorkflow::is_stopped).await?;
        }
        if ctx.state(RowWorkflow::is_stopped) {
            // This result has no progress, so the row keeps that of earlier attempts.
            ctx.state_mut(|row| row.state.end(AttemptResult::cut_short("", Code::Cancelled, "the batch was stopped.")));
            break;
        }
        let id = ctx.uuid4();
        let attempt_result = attempt(ctx, job, &id, timeout).await?.unwrap_or_else(|| {
            lost_attempts.push(id.clone());
            AttemptResult::cut_short(&id, Code::WorkerLost, "its worker died or fell silent.")
        });
        let mut is_cut_short = ctx.state_mut(|row| row.state.end(attempt_result));
        // If the server was down and not the worker, the worker's result is about to arrive.
        if ctx.state(|row| row.state.awaits_result_of(&lost_attempts) && !(is_cut_short && row.state.can_continue())) {
            wait(ctx, timeout, |row| row.state.has_late_result() || row.is_stopped()).await?;
        }
        is_cut_short = ctx.state_mut(|row| row.state.apply_late_result()).unwrap_or(is_cut_short);
        if !is_cut_short || !ctx.state(|row| row.state.can_continue()) {
            return Ok(());
        }
    }
    ctx.state_mut(|row| row.state.give_up(row.is_stopped()));
    Ok(())
}

/// `None` if no worker reported a result.
async fn attempt(ctx: &Context, job: &Job, id: &str, timeout: Duration) -> WorkflowResult<Option<AttemptResult>> {
    let options = ActivityOptions::with_start_to_close_timeout(ATTEMPT_TIMEOUT)
        .task_queue(job.plan.offer.queue())
        .heartbeat_timeout(timeout)
        .retry_policy(RetryPolicy::builder().maximum_attempts(1).build())
        .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
        .build();
    let assignment =
        Assignment { attempt: id.into(), job: job.clone(), checkpoint: ctx.state_mut(|row| row.state.begin(id)) };
    let mut activity = pin!(ctx.execute_activity(AttemptActivity::attempt, assignment, options));
    select! {
        attempt_result = activity => return Ok(attempt_result.ok()),
        stopped = ctx.wait_condition(RowWorkflow::is_stopped) => stopped?,
    }
    activity.cancel();
    Ok(activity.await.ok())
}

async fn wait(ctx: &Context, longest: Duration, is_over: fn(&RowWorkflow) -> bool) -> WorkflowResult<()> {
    select! {
        over = ctx.wait_condition(is_over) => Ok(over?),
        _ = ctx.timer(longest) => Ok(()),
    }
}

fn publish(ctx: &Context) -> WorkflowResult<Option<RowSummary>> {
    let summary =
        ctx.state(|row| row.state.summary.clone()).map(|summary| RowSummary { result: Value::Null, ..summary });
    ctx.upsert_memo([(MEMO, summary.clone().map(MemoValue::new))])?;
    Ok(summary)
}
