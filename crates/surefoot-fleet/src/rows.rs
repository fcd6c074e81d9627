//! The client's side of a row's workflow: dispatching a job to it, reading its status, and settling it.

use serde_json::Value;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::status::RunStatus;
use temporalio_client::errors::{WorkflowStartError, WorkflowUpdateError};
use temporalio_client::{WorkflowExecutionStatus, WorkflowIdReusePolicy, WorkflowStartOptions};

use crate::format::{Job, RowEnd, RowSummary, WORKFLOW_QUEUE, real_row_id, row_id};
use crate::server::Described;
use crate::workflows::{RowWorkflow, TASK_TIMEOUT};
use crate::{Batch, Row, Server};

/// What became of a row, for people and for the results file.
#[derive(Debug, Clone)]
pub struct RowReport {
    pub id: String,
    pub status: RunStatus,
    pub code: Option<Code>,
    pub message: String,
    pub result: Value,
    pub commits: usize,
    pub worker: Option<String>,
    /// The row had already ended like this before the batch began.
    pub is_earlier: bool,
}

/// What can be known of a row without a worker.
pub(crate) enum RowLookup {
    Unknown,
    /// The workflow has started, and no worker has run it yet.
    New,
    Open(RowSummary),
    Closed(RowSummary),
    /// Someone ended the workflow in Temporal during an attempt, so its claims cannot be read.
    Terminated,
}

impl Server {
    pub(crate) async fn look_up_row(&self, id: &str) -> Result<RowLookup, ToolError> {
        use WorkflowExecutionStatus::{ContinuedAsNew, Paused, Running};
        Ok(match self.describe::<RowSummary>(id).await? {
            None => RowLookup::Unknown,
            Some(Described { status: Running | Paused | ContinuedAsNew, memo, .. }) => {
                memo.map_or(RowLookup::New, RowLookup::Open)
            }
            Some(Described { memo: Some(summary), .. }) if !summary.status.is_open() => RowLookup::Closed(summary),
            Some(_) => RowLookup::Terminated,
        })
    }

    /// `None` if the row's workflow took the job, and will signal the batch itself. It is safe to repeat for a job.
    pub(crate) async fn dispatch(&self, job: &Job) -> Result<Option<RowEnd>, ToolError> {
        let id = row_id(&job.plan, &job.position.batch_run, &job.row.key);
        let position = &job.position;
        if self.signal_with_start(&id, job, WorkflowIdReusePolicy::RejectDuplicate).await? {
            return Ok(None);
        }
        let changed = || {
            ToolError::refused(
                Code::FleetUnavailable,
                format!("{id} changed while it was read. Run the command again."),
            )
        };
        match self.look_up_row(&id).await? {
            // Only a row that committed nothing fails its workflow, so this policy cannot restart one that another
            // batch has committed meanwhile.
            RowLookup::Closed(summary) if summary.starts_over() && summary.batch_run != position.batch_run => {
                let policy = WorkflowIdReusePolicy::AllowDuplicateFailedOnly;
                self.signal_with_start(&id, job, policy).await?.then_some(None).ok_or_else(changed)
            }
            RowLookup::Closed(summary) => Ok(Some(summary.row_end(position, &job.row.digest()))),
            RowLookup::Terminated => {
                Ok(Some(RowEnd { position: position.clone(), status: RunStatus::Uncertain, is_exempt: true }))
            }
            RowLookup::Unknown | RowLookup::New | RowLookup::Open(_) => Err(changed()),
        }
    }

    /// False if the workflow has closed and `policy` forbids starting it again.
    async fn signal_with_start(&self, id: &str, job: &Job, policy: WorkflowIdReusePolicy) -> Result<bool, ToolError> {
        let options =
            WorkflowStartOptions::new(WORKFLOW_QUEUE, id).id_reuse_policy(policy).task_timeout(TASK_TIMEOUT).build();
        let run = RowWorkflow::run;
        let signal = RowWorkflow::dispatch;
        let start = self.client.signal_with_start_workflow(run, Default::default(), signal, job.clone(), options);
        match self.with_timeout(start).await? {
            Ok(_) => Ok(true),
            Err(WorkflowStartError::AlreadyStarted { .. }) => Ok(false),
            Err(WorkflowStartError::Rpc(status)) if status.code() == temporalio_client::tonic::Code::AlreadyExists => {
                Ok(false)
            }
            Err(error) => Err(self.temporal_error(&error)),
        }
    }

    /// Reports the row at `index` of a batch. `None` if the row has yet to be run.
    pub async fn row_in_batch(&self, batch: &Batch, index: u64, row: &Row) -> Result<Option<RowReport>, ToolError> {
        let id = row_id(&batch.plan, &batch.batch_run, &row.key);
        let was_dispatched = index < batch.progress.dispatched;
        let lookup = self.look_up_row(&id).await?;
        let summary = match &lookup {
            RowLookup::Open(summary) | RowLookup::Closed(summary) => Some(summary),
            RowLookup::Unknown if !was_dispatched => return Ok(None),
            RowLookup::Unknown | RowLookup::New | RowLookup::Terminated => None,
        };
        let is_earlier = summary.is_some_and(|summary| summary.batch_run != batch.batch_run);
        match summary {
            Some(summary) if summary.starts_over() && !was_dispatched => Ok(None),
            _ => Ok(Some(RowReport { is_earlier, ..self.report_for(row, &id, lookup).await? })),
        }
    }

    /// Reports a row in whatever batch it ran. `None` if Temporal does not know it, or no longer does.
    pub async fn row_with_key(&self, program: &str, row: &Row) -> Result<Option<RowReport>, ToolError> {
        let id = real_row_id(program, &row.key);
        match self.look_up_row(&id).await? {
            RowLookup::Unknown => Ok(None),
            lookup => self.report_for(row, &id, lookup).await.map(Some),
        }
    }

    async fn report_for(&self, row: &Row, id: &str, lookup: RowLookup) -> Result<RowReport, ToolError> {
        match &lookup {
            RowLookup::Open(summary) | RowLookup::Closed(summary) if summary.conflicts_with(&row.digest()) => {
                let message = "this row was run with other values, so it was not run again.";
                let conflict = RowReport::with_code(id, RunStatus::Failed, Code::KeyConflict, message);
                // With none, it would pass for a row that may start over.
                Ok(RowReport { commits: summary.commits.max(1), ..conflict })
            }
            _ => self.report(id, lookup).await,
        }
    }

    pub async fn row(&self, id: &str) -> Result<RowReport, ToolError> {
        match self.look_up_row(id).await? {
            RowLookup::Unknown => Err(self.not_found(id)),
            lookup => self.report(id, lookup).await,
        }
    }

    async fn report(&self, id: &str, lookup: RowLookup) -> Result<RowReport, ToolError> {
        let plain = |status, code, message| Ok(RowReport::with_code(id, status, code, message));
        match lookup {
            RowLookup::Unknown => {
                let message = "it ended longer ago than the namespace's retention, so Temporal no longer knows how. Check on the site.";
                plain(RunStatus::Uncertain, Code::NotFound, message)
            }
            RowLookup::New => plain(RunStatus::Running, Code::NotFinished, "it waits for a worker"),
            RowLookup::Terminated => {
                let message = "its workflow was ended in Temporal while the row ran. Check on the site. To send the row again, delete that workflow.";
                plain(RunStatus::Uncertain, Code::Cancelled, message)
            }
            RowLookup::Open(summary) | RowLookup::Closed(summary) if summary.status == RunStatus::Succeeded => {
                let handle = self.client.get_workflow_handle::<RowWorkflow>(id);
                match self.with_timeout(handle.get_result(Default::default())).await? {
                    Ok(with_result) => Ok(RowReport::from_summary(id, with_result)),
                    Err(error) if error.is_workflow_outcome() => Ok(RowReport::from_summary(id, summary)),
                    Err(error) => Err(self.temporal_error(&error)),
                }
            }
            RowLookup::Open(summary) | RowLookup::Closed(summary) => Ok(RowReport::from_summary(id, summary)),
        }
    }

    /// Records whether a person found the row's work on the site.
    pub async fn settle(&self, id: &str, is_done: bool) -> Result<RowReport, ToolError> {
        let refuse = |cause: &str| ToolError::refused(Code::NotAllowed, format!("{id} {cause}."));
        match self.look_up_row(id).await? {
            RowLookup::Unknown => return Err(self.not_found(id)),
            RowLookup::Closed(summary) if summary.starts_over() => {
                return Err(refuse(
                    "reached no commit, so there is nothing to settle. Run its file again to start it over",
                ));
            }
            RowLookup::Closed(_) | RowLookup::Terminated => {
                return Err(refuse("has ended, so there is nothing to settle"));
            }
            RowLookup::New | RowLookup::Open(_) => {}
        }
        let handle = self.client.get_workflow_handle::<RowWorkflow>(id);
        let answer = self.with_timeout(handle.execute_update(RowWorkflow::settle, is_done, Default::default())).await;
        let timed_out = |_| {
            ToolError::uncertain(
                Code::NoWorker,
                "no worker recorded your answer in time. Run `surefoot worker`, and settle again.",
            )
        };
        match answer.map_err(timed_out)? {
            Ok(summary) => Ok(RowReport::from_summary(id, summary)),
            Err(WorkflowUpdateError::Failed(failure)) => Err(refuse(&failure.message)),
            Err(error) => Err(self.temporal_error(&error)),
        }
    }

    pub(crate) fn not_found(&self, id: &str) -> ToolError {
        let namespace = &self.namespace;
        let id = Encoder::default().quote(&clip(id, 300));
        ToolError::refused(
            Code::NotFound,
            format!("namespace {namespace} has no {id}. `surefoot runs --fleet` lists its batches."),
        )
    }
}

impl RowReport {
    fn with_code(id: &str, status: RunStatus, code: Code, message: &str) -> Self {
        Self {
            id: id.into(),
            status,
            code: Some(code),
            message: message.into(),
            result: Value::Null,
            commits: 0,
            worker: None,
            is_earlier: false,
        }
    }

    fn from_summary(id: &str, RowSummary { status, code, message, result, commits, worker, .. }: RowSummary) -> Self {
        // Anyone with the namespace's key can write a summary, and its text may be printed to a terminal.
        let encoder = Encoder::default();
        let is_plain = |text: &str| !text.chars().any(char::is_control);
        let message = if is_plain(&message) { message } else { encoder.inline(&message) };
        let worker = worker.map(|worker| encoder.inline(&worker));
        Self { id: id.into(), status, code, message, result, commits, worker, is_earlier: false }
    }
}
