//! One key's workflow. It completes when the row has succeeded, and fails if the row ended with nothing committed,
//! which lets a later batch start it anew. Otherwise it stays open, so retention never forgets a doubt.

use std::collections::VecDeque;
use std::error::Error;
use std::pin::pin;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use surefoot_core::fault::Code;
use surefoot_core::program::fleet::Checkpoint;
use surefoot_core::standing::RunStatus;
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::workflows::select;
use temporalio_sdk::{
    ActivityCancellationType, ActivityOptions, ApplicationFailure, CancellableFuture, MemoValue, SyncWorkflowContext,
    WorkflowContext, WorkflowContextView, WorkflowResult,
};

use super::row_state::RowState;
use super::{Answer, BatchWorkflow, LONG_HISTORY, Request, since_epoch};
use crate::format::{Job, MEMO, Outcome, Record};
use crate::worker::Attempts;

const MAX_ATTEMPTS: u32 = 10;
/// A run waits a day for each approval.
const ATTEMPT_TIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// What a worker gets.
#[derive(Serialize, Deserialize)]
pub struct Assignment {
    pub attempt: String,
    pub job: Job,
    pub checkpoint: Checkpoint,
}

#[workflow]
pub struct RowWorkflow {
    state: RowState,
    /// The first is being worked on. Each says whether its batch has stopped it.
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
    pub async fn run(ctx: &mut WorkflowContext<Self>) -> WorkflowResult<Record> {
        serve(ctx).await
    }

    #[signal(name = "offer")]
    pub fn offer(&mut self, _ctx: &mut SyncWorkflowContext<Self>, job: Job) {
        self.jobs.push_back((job, false));
    }

    #[signal(name = "stop")]
    pub fn stop(&mut self, _ctx: &mut SyncWorkflowContext<Self>, round: String) {
        for (job, is_stopped) in &mut self.jobs {
            *is_stopped |= job.ticket.round == round;
        }
        if self.is_stopped() {
            self.state.revoke();
        }
    }

    /// From a worker whose attempt had been given up.
    #[signal(name = "late")]
    pub fn late(&mut self, _ctx: &mut SyncWorkflowContext<Self>, outcome: Outcome) {
        self.state.hear_late(outcome);
    }

    /// Its answer leaves only once the server has stored it.
    #[update(name = "claim")]
    pub fn claim(&mut self, ctx: &mut SyncWorkflowContext<Self>, request: Request) -> Answer {
        self.state.claim(request, since_epoch(ctx.workflow_time()))
    }

    #[update(name = "settle")]
    pub fn settle(
        &mut self,
        ctx: &mut SyncWorkflowContext<Self>,
        is_done: bool,
    ) -> Result<Record, Box<dyn Error + Send + Sync>> {
        if !self.jobs.is_empty() {
            return Err("is still going on. Stop its batch first".into());
        }
        let record = self.state.settle(is_done, since_epoch(ctx.workflow_time()))?;
        self.is_settled = true;
        Ok(record)
    }
}

impl RowWorkflow {
    fn is_stopped(&self) -> bool {
        self.jobs.front().is_some_and(|(_, is_stopped)| *is_stopped)
    }
}

type Context = WorkflowContext<RowWorkflow>;

async fn serve(ctx: &Context) -> WorkflowResult<Record> {
    loop {
        ctx.wait_condition(|row| !row.jobs.is_empty() || row.is_settled || row.state.has_late_word()).await?;
        let job = ctx.state_mut(|row| {
            row.is_settled = false;
            row.state.take_late_word();
            row.jobs.front().map(|(job, _)| job.clone())
        });
        if let Some(job) = job.as_ref().filter(|job| ctx.state(|row| row.state.wants(job))) {
            work(ctx, job).await?;
        }
        let record = publish(ctx)?;
        if let (Some(job), Some(record)) = (job, record) {
            let batch = ctx.external_workflow(&job.ticket.batch, None);
            let verdict = record.verdict(&job.ticket, &job.row.digest());
            // The batch may have been ended in Temporal.
            _ = batch.signal(BatchWorkflow::ended, verdict, Default::default()).await;
            ctx.state_mut(|row| row.jobs.pop_front());
        }
        match ctx.state(|row| row.state.record.clone().filter(|_| row.jobs.is_empty())) {
            Some(record) if record.status == RunStatus::Succeeded => return Ok(record),
            Some(record) if record.starts_over() => {
                return Err(ApplicationFailure::non_retryable(record.message).into());
            }
            Some(_) if ctx.history_length() > LONG_HISTORY || ctx.continue_as_new_suggested() => {
                match ctx.continue_as_new(ctx.state(|row| row.state.clone()), Default::default())? {}
            }
            _ => {}
        }
    }
}

/// Attempts are counted here, not by a retry policy, since each starts from the claims of those before it.
async fn work(ctx: &Context, job: &Job) -> WorkflowResult<()> {
    ctx.state_mut(|row| row.state.take_up(job));
    publish(ctx)?;
    let timeout = Duration::from_secs(job.plan.pace.worker_timeout_s);
    let mut silent = Vec::new();
    for number in 0..MAX_ATTEMPTS {
        if number > 1 {
            wait(ctx, Duration::from_secs(number.into()), RowWorkflow::is_stopped).await?;
        }
        if ctx.state(RowWorkflow::is_stopped) {
            // What it had come to before stands.
            ctx.state_mut(|row| row.state.end(Outcome::cut_short("", Code::Cancelled, "the batch was stopped.")));
            break;
        }
        let id = ctx.uuid4();
        let outcome = attempt(ctx, job, &id, timeout).await?.unwrap_or_else(|| {
            silent.push(id.clone());
            Outcome::cut_short(&id, Code::WorkerLost, "its worker died or fell silent.")
        });
        let mut is_cut_short = ctx.state_mut(|row| row.state.end(outcome));
        // If it was the server that was away, the worker is about to say what it saw.
        if ctx.state(|row| row.state.hopes_for(&silent) && !(is_cut_short && row.state.can_go_on())) {
            wait(ctx, timeout, |row| row.state.has_late_word() || row.is_stopped()).await?;
        }
        is_cut_short = ctx.state_mut(|row| row.state.take_late_word()).unwrap_or(is_cut_short);
        if !is_cut_short || !ctx.state(|row| row.state.can_go_on()) {
            return Ok(());
        }
    }
    ctx.state_mut(|row| row.state.give_up(row.is_stopped()));
    Ok(())
}

/// `None` if no worker said how it ended.
async fn attempt(ctx: &Context, job: &Job, id: &str, timeout: Duration) -> WorkflowResult<Option<Outcome>> {
    let options = ActivityOptions::with_start_to_close_timeout(ATTEMPT_TIME)
        .task_queue(job.plan.offer.queue())
        .heartbeat_timeout(timeout)
        .retry_policy(RetryPolicy::builder().maximum_attempts(1).build())
        .cancellation_type(ActivityCancellationType::WaitCancellationCompleted)
        .build();
    let assignment =
        Assignment { attempt: id.into(), job: job.clone(), checkpoint: ctx.state_mut(|row| row.state.begin(id)) };
    let mut activity = pin!(ctx.execute_activity(Attempts::attempt, assignment, options));
    select! {
        outcome = activity => return Ok(outcome.ok()),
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

fn publish(ctx: &Context) -> WorkflowResult<Option<Record>> {
    let record = ctx.state(|row| row.state.record.clone()).map(|record| Record { result: Value::Null, ..record });
    ctx.upsert_memo([(MEMO, record.clone().map(MemoValue::new))])?;
    Ok(record)
}
