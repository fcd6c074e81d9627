//! One attempt at a row: a run on the worker's own host, whose claims are relayed to the row's workflow.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use surefoot_core::admin::AdminCommand;
use surefoot_core::encode::clip;
use surefoot_core::error::Code;
use surefoot_core::program::fleet::{Attempt, Claim, WorkerMessage};
use surefoot_core::program::recovery::Progress;
use surefoot_core::receipt::{Outcome, Receipt, RunSummary};
use surefoot_core::status::RunStatus;
use temporalio_client::errors::{AsyncActivityError, WorkflowInteractionError, WorkflowUpdateError};
use temporalio_client::{ActivityIdentifier, WorkflowExecuteUpdateOptions};
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio::time::{Instant, sleep, timeout};

use super::{HEARTBEAT, Worker};
use crate::format::{AttemptResult, Job, row_id};
use crate::workflows::{ApprovalNotice, Assignment, BatchWorkflow, ClaimAnswer, ClaimRequest, RowWorkflow};

const RETRY_INTERVAL: Duration = Duration::from_millis(250);
/// A little longer than the host waits for a grant.
const CLAIM_TIMEOUT: Duration = Duration::from_secs(21);
const MAX_CLAIM_BYTES: usize = 1 << 20;
/// How long the worker keeps trying to report a result to an unreachable server.
const DELIVERY_TIMEOUT: Duration = Duration::from_secs(15 * 60);
/// Without this pause, a broken machine that fails each row at once would take all rows from the healthy ones.
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(10);
const MAX_MESSAGE_BYTES: usize = 1500;

pub struct AttemptActivity(pub Arc<Worker>);

#[activities]
impl AttemptActivity {
    #[activity(name = "surefoot.attempt.v1")]
    pub async fn attempt(
        self: Arc<Self>,
        ctx: ActivityContext,
        assignment: Assignment,
    ) -> Result<AttemptResult, ActivityError> {
        let Assignment { attempt: id, job, checkpoint } = assignment;
        let program = job.plan.offer.program.clone();
        let hash = job.plan.offer.hash.clone();
        let attempt = Attempt {
            id: id.clone(),
            program,
            hash,
            input: job.row.input.clone(),
            is_dry: job.plan.is_dry,
            checkpoint,
        };
        let row = row_id(&job.plan, &job.position.batch_run, &job.row.key);
        let runner = AttemptRunner { worker: &self.0, ctx: &ctx, id, row, job };
        let heartbeats = async {
            loop {
                _ = ctx.record_heartbeat(()).await;
                sleep(HEARTBEAT / 2).await;
            }
        };
        let work = async {
            let outcome = runner.work(attempt).await;
            let is_broken = outcome.code.is_some_and(is_lasting_error);
            runner.deliver(outcome).await;
            is_broken
        };
        let is_broken = tokio::select! {
            is_broken = Box::pin(work) => is_broken,
            () = heartbeats => false,
        };
        if is_broken {
            self.0.drain.run_until_cancelled(sleep(PAUSE_AFTER_ERROR)).await;
        }
        // `deliver` completed the activity explicitly, since only that call says whether Temporal had timed it out.
        Err(ActivityError::WillCompleteAsync)
    }
}

/// Follows one run on the host, and relays between it and the row's workflow.
struct AttemptRunner<'a> {
    worker: &'a Worker,
    ctx: &'a ActivityContext,
    id: String,
    row: String,
    job: Job,
}

impl AttemptRunner<'_> {
    fn name(&self) -> &str {
        self.worker.server.name()
    }

    async fn work(&self, attempt: Attempt) -> AttemptResult {
        let ready = async {
            let slot = self.worker.slots.acquire().await;
            self.await_turn().await;
            slot
        };
        let _slot = tokio::select! {
            biased;
            () = self.cancelled(true) => {
                return AttemptResult::cut_short(&self.id, Code::Cancelled, "its worker stopped before it began.");
            }
            slot = ready => slot,
        };
        let began = Instant::now();
        let first = self.worker.host.admin(AdminCommand::BeginAttempt(attempt.into())).await;
        let mut outcome = match first.evidence.program_run() {
            Some(run) => {
                AttemptResult { worker: Some(format!("{} {}", self.name(), run.id)), ..self.follow(&run.id).await }
            }
            None => AttemptResult { worker: Some(self.name().into()), ..self.failed_to_start(&first) },
        };
        outcome.message = clip(&outcome.message, MAX_MESSAGE_BYTES).into_owned();
        let status = if outcome.is_cut_short { "cut_short" } else { outcome.status.as_str() };
        self.worker.metrics.attempts.observe(&self.job.plan.offer.program, status, began.elapsed());
        if outcome.status != RunStatus::Succeeded {
            tracing::warn!(row = self.row, status, code = outcome.code.map(Code::as_str), "{}", outcome.message);
        }
        outcome
    }

    /// Resolves when the attempt has to stop. A draining worker stops only idle attempts: those that have not begun, or
    /// that wait for a person.
    async fn cancelled(&self, is_idle: bool) {
        tokio::select! {
            () = self.ctx.cancelled() => {}
            () = self.worker.halt.cancelled() => {}
            () = self.worker.drain.cancelled(), if is_idle => {}
        }
    }

    /// Waits for the start time that the batch assigns, so that `--rate` holds across the whole fleet.
    async fn await_turn(&self) {
        let server = &self.worker.server;
        let position = &self.job.position;
        let batch = server.client.get_workflow_handle::<BatchWorkflow>(&position.batch);
        if self.job.plan.pace.interval_us == 0 {
            return;
        }
        loop {
            let options = WorkflowExecuteUpdateOptions::builder().update_id(self.id.clone()).build();
            match server.with_timeout(batch.execute_update(BatchWorkflow::turn, position.index, options)).await {
                Ok(Ok(wait)) => return sleep(wait).await,
                Ok(Err(WorkflowUpdateError::NotFound(_))) => return,
                _ => sleep(RETRY_INTERVAL).await,
            }
        }
    }

    async fn follow(&self, run: &str) -> AttemptResult {
        let mut message = WorkerMessage::Nothing;
        let mut is_stopping = false;
        let mut is_asking = false;
        let mut is_too_large = false;
        loop {
            let next = if is_stopping { WorkerMessage::Stop } else { message };
            let command = AdminCommand::FollowAttempt { run: run.into(), attempt: self.id.clone(), message: next };
            let mut asking = pin!(self.worker.host.admin(command));
            let receipt = tokio::select! {
                            biased;
                            receipt = &mut asking => receipt,
                            () = self.cancelled(is_asking), if !is_stopping => {
            message = WorkerMessage::Stop;
            is_stopping = true;
                                continue;
                            }
                        };
            if let Some(claim) = receipt.evidence.claim.clone() {
                let position = claim.progress.results_kept().saturating_sub(1);
                message = match self.claim(claim).await {
                    Some(ClaimAnswer::Granted) => WorkerMessage::Grant(position),
                    Some(ClaimAnswer::Superseded) => {
                        WorkerMessage::Refuse("its row was stopped, or has gone to another worker".into())
                    }
                    Some(ClaimAnswer::TooLarge) => {
                        is_too_large = true;
                        WorkerMessage::Refuse(
                            "a fleet's row may have at most 500 commits, and 1 MiB of step values before them".into(),
                        )
                    }
                    None => WorkerMessage::Refuse("Temporal did not answer when asked to allow it".into()),
                };
                continue;
            }
            let (Some(run), Some(progress)) =
                (receipt.evidence.program_run().cloned(), receipt.evidence.progress.clone())
            else {
                return AttemptResult::cut_short(&self.id, Code::HostLost, "its worker's host died during the row.");
            };
            if !run.status.is_open() {
                let mut outcome = self.outcome(run, progress, &receipt);
                outcome.is_cut_short &= !is_too_large;
                outcome.is_cut_short |= is_stopping && outcome.status == RunStatus::Stopped;
                return outcome;
            }
            let was_asking = std::mem::replace(&mut is_asking, run.status == RunStatus::Waiting);
            if is_asking != was_asking {
                self.send_approval_notice(is_asking.then_some(&run.id)).await;
            }
            message = if is_asking { WorkerMessage::AwaitApproval } else { WorkerMessage::Nothing };
        }
    }

    /// `None` if no answer came. The claim may still have been granted; the attempt's result then withdraws it.
    async fn claim(&self, claim: Claim) -> Option<ClaimAnswer> {
        if serde_json::json!(claim).to_string().len() > MAX_CLAIM_BYTES {
            return Some(ClaimAnswer::TooLarge);
        }
        let began = Instant::now();
        let update = format!("{}/{}", self.id, claim.progress.results_kept());
        let row = self.worker.server.client.get_workflow_handle::<RowWorkflow>(&self.row);
        let request = ClaimRequest { attempt: self.id.clone(), claim };
        let asking = async {
            loop {
                // Temporal repeats its answer for a known update id, so a retry cannot be granted twice.
                let options = WorkflowExecuteUpdateOptions::builder().update_id(update.clone()).build();
                match row.execute_update(RowWorkflow::claim, request.clone(), options).await {
                    Ok(answer) => return answer,
                    Err(WorkflowUpdateError::NotFound(_) | WorkflowUpdateError::Failed(_)) => {
                        return ClaimAnswer::Superseded;
                    }
                    Err(_) => sleep(RETRY_INTERVAL).await,
                }
            }
        };
        let answer = timeout(CLAIM_TIMEOUT, Box::pin(asking)).await.ok();
        let label =
            answer.map_or("unanswered", |answer| if answer == ClaimAnswer::Granted { "granted" } else { "refused" });
        self.worker.metrics.claims.observe(&self.job.plan.offer.program, label, began.elapsed());
        answer
    }

    async fn send_approval_notice(&self, run: Option<&String>) {
        let server = &self.worker.server;
        let position = self.job.position.clone();
        let number = self.job.row.number;
        let text = run.map(|run| {
            format!(
                "row {number} waits for a person on {}. There, `surefoot approve` shows what {run} asks.",
                self.name()
            )
        });
        if let Some(text) = &text {
            tracing::info!("{text}");
        }
        let batch = server.client.get_workflow_handle::<BatchWorkflow>(&position.batch);
        _ = server
            .with_timeout(batch.signal(
                BatchWorkflow::approval_notice,
                ApprovalNotice { position, text },
                Default::default(),
            ))
            .await;
    }

    fn outcome(
        &self,
        RunSummary { status, result, code, message, .. }: RunSummary,
        progress: Progress,
        receipt: &Receipt,
    ) -> AttemptResult {
        let (status, result) = match code {
            Some(Code::DryRun) => (RunStatus::Succeeded, receipt.evidence.preview.clone().unwrap_or_default()),
            _ => (status, result),
        };
        // The journal of a host that died may be behind.
        let progress = Some(progress).filter(|_| code != Some(Code::HostLost));
        // A machine that shuts down stops its host and its worker together.
        let is_shutdown = code == Some(Code::Cancelled) && self.worker.drain.is_cancelled();
        let is_cut_short = is_shutdown || code.is_some_and(is_machine_error);
        AttemptResult { attempt: self.id.clone(), worker: None, status, code, message, result, progress, is_cut_short }
    }

    fn failed_to_start(&self, receipt: &Receipt) -> AttemptResult {
        let code = receipt.code.unwrap_or(Code::HostLost);
        let is_row_error =
            receipt.outcome == Outcome::Refused && matches!(code, Code::InvalidInput | Code::RestNotDone);
        let outcome = AttemptResult::cut_short(&self.id, code, &receipt.summary);
        if is_row_error { AttemptResult { status: RunStatus::Failed, is_cut_short: false, ..outcome } } else { outcome }
    }

    async fn deliver(&self, outcome: AttemptResult) {
        let client = &self.worker.server.client;
        let token = ActivityIdentifier::from_task_token(self.ctx.info().task_token.clone().into());
        let activity = client.get_async_activity_handle(token);
        let row = client.get_workflow_handle::<RowWorkflow>(&self.row);
        let delivery = async {
            loop {
                match activity.complete(Some(outcome.clone()), Default::default()).await {
                    Ok(()) => return,
                    Err(AsyncActivityError::NotFound(_)) => break,
                    Err(_) => sleep(RETRY_INTERVAL).await,
                }
            }
            tracing::warn!(row = self.row, "the attempt had been given up, since its heartbeats did not arrive");
            loop {
                match row.signal(RowWorkflow::late_result, outcome.clone(), Default::default()).await {
                    Ok(()) | Err(WorkflowInteractionError::NotFound(_)) => return,
                    Err(_) => sleep(RETRY_INTERVAL).await,
                }
            }
        };
        if timeout(DELIVERY_TIMEOUT, delivery).await.is_err() {
            tracing::warn!(row = self.row, status = %outcome.status, "its outcome did not reach Temporal");
        }
    }
}

/// Whether a run that ends so might have gone well on another machine, or a moment later.
fn is_machine_error(code: Code) -> bool {
    is_lasting_error(code) || matches!(code, Code::Unclaimed | Code::HostLost | Code::Crashed)
}

fn is_lasting_error(code: Code) -> bool {
    matches!(code, Code::NoBrowser | Code::JournalUnavailable | Code::HostUnavailable | Code::Halted)
}
