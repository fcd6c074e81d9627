//! A row's workflow from outside: offering it a job, reading how it stands, and settling it.

use serde_json::Value;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::standing::RunStatus;
use temporalio_client::errors::{WorkflowStartError, WorkflowUpdateError};
use temporalio_client::{WorkflowExecutionStatus, WorkflowIdReusePolicy, WorkflowStartOptions};

use crate::format::{Job, Record, Verdict, WORKFLOW_QUEUE, row_id};
use crate::server::Described;
use crate::workflows::{RowWorkflow, TASK_TIMEOUT};
use crate::{Batch, Row, Server};

/// What became of a row, for people and for the results file.
#[derive(Debug, Clone)]
pub struct Ending {
    pub id: String,
    pub status: RunStatus,
    pub code: Option<String>,
    pub message: String,
    pub result: Value,
    pub commits: usize,
    pub worker: Option<String>,
    /// It had ended so before this batch.
    pub is_earlier: bool,
}

/// What can be known of a row without a worker.
pub(crate) enum Sighting {
    Unknown,
    /// No worker has looked at it yet.
    New,
    Open(Record),
    Closed(Record),
    /// Someone ended its workflow in Temporal during an attempt, so its claims cannot be read.
    Severed,
}

impl Server {
    pub(crate) async fn sight(&self, id: &str) -> Result<Sighting, Fault> {
        use WorkflowExecutionStatus::{ContinuedAsNew, Paused, Running};
        Ok(match self.describe::<Record>(id).await? {
            None => Sighting::Unknown,
            Some(Described { status: Running | Paused | ContinuedAsNew, memo, .. }) => {
                memo.map_or(Sighting::New, Sighting::Open)
            }
            Some(Described { memo: Some(record), .. }) if !record.status.is_open() => Sighting::Closed(record),
            Some(_) => Sighting::Severed,
        })
    }

    /// `None` if the row's workflow has the job, and will tell the batch itself. It may be called twice for a job.
    pub(crate) async fn offer(&self, job: &Job) -> Result<Option<Verdict>, Fault> {
        let id = row_id(&job.plan, &job.ticket.round, &job.row.key);
        let ticket = &job.ticket;
        if self.signal_with_start(&id, job, WorkflowIdReusePolicy::RejectDuplicate).await? {
            return Ok(None);
        }
        let changed = || Fault::refused(Code::FleetUnavailable, format!("{id} changed while it was read."));
        match self.sight(&id).await? {
            // Only a row that committed nothing fails its workflow. If another batch has run it since, this is refused.
            Sighting::Closed(record) if record.starts_over() && record.round != ticket.round => {
                let policy = WorkflowIdReusePolicy::AllowDuplicateFailedOnly;
                self.signal_with_start(&id, job, policy).await?.then_some(None).ok_or_else(changed)
            }
            Sighting::Closed(record) => Ok(Some(record.verdict(ticket, &job.row.digest()))),
            Sighting::Severed => {
                Ok(Some(Verdict { ticket: ticket.clone(), status: RunStatus::Uncertain, is_excused: true }))
            }
            Sighting::Unknown | Sighting::New | Sighting::Open(_) => Err(changed()),
        }
    }

    /// False if the workflow has closed, and the policy keeps it so.
    async fn signal_with_start(&self, id: &str, job: &Job, policy: WorkflowIdReusePolicy) -> Result<bool, Fault> {
        let options =
            WorkflowStartOptions::new(WORKFLOW_QUEUE, id).id_reuse_policy(policy).task_timeout(TASK_TIMEOUT).build();
        let run = RowWorkflow::run;
        let offer = RowWorkflow::offer;
        let start = self.client.signal_with_start_workflow(run, Default::default(), offer, job.clone(), options);
        match self.in_time(start).await? {
            Ok(_) => Ok(true),
            Err(WorkflowStartError::AlreadyStarted { .. }) => Ok(false),
            Err(WorkflowStartError::Rpc(status)) if status.code() == temporalio_client::tonic::Code::AlreadyExists => {
                Ok(false)
            }
            Err(error) => Err(self.trouble(&error)),
        }
    }

    /// For the row at `index` of a batch. `None` if it is among what is left to do.
    pub async fn ending(&self, batch: &Batch, index: u64, row: &Row) -> Result<Option<Ending>, Fault> {
        let id = row_id(&batch.plan, &batch.round, &row.key);
        let was_offered = index < batch.tally.offered;
        let sighting = self.sight(&id).await?;
        let record = match &sighting {
            Sighting::Open(record) | Sighting::Closed(record) => Some(record),
            Sighting::Unknown if !was_offered => return Ok(None),
            Sighting::Unknown | Sighting::New | Sighting::Severed => None,
        };
        let is_earlier = record.is_some_and(|record| record.round != batch.round);
        match record {
            Some(record) if record.starts_over() && !was_offered => Ok(None),
            Some(record) if record.conflicts_with(&row.digest()) => {
                let message = "this row was run with other values, so it was not run again.";
                Ok(Some(Ending { is_earlier, ..Ending::of(&id, RunStatus::Failed, Code::KeyConflict, message) }))
            }
            _ => Ok(Some(Ending { is_earlier, ..self.told(&id, sighting).await? })),
        }
    }

    pub async fn row(&self, id: &str) -> Result<Ending, Fault> {
        match self.sight(id).await? {
            Sighting::Unknown => Err(self.no_such(id)),
            sighting => self.told(id, sighting).await,
        }
    }

    async fn told(&self, id: &str, sighting: Sighting) -> Result<Ending, Fault> {
        let plain = |status, code, message| Ok(Ending::of(id, status, code, message));
        match sighting {
            Sighting::Unknown => {
                let message = "it ended longer ago than the namespace's retention, so Temporal no longer knows how.";
                plain(RunStatus::Uncertain, Code::NotFound, message)
            }
            Sighting::New => plain(RunStatus::Running, Code::NotFinished, "it waits for a worker"),
            Sighting::Severed => {
                let message = "its workflow was ended in Temporal during an attempt. Deleting that workflow lets the row be sent again.";
                plain(RunStatus::Uncertain, Code::Cancelled, message)
            }
            Sighting::Open(record) | Sighting::Closed(record) if record.status == RunStatus::Succeeded => {
                let handle = self.client.get_workflow_handle::<RowWorkflow>(id);
                match self.in_time(handle.get_result(Default::default())).await? {
                    Ok(whole) => Ok(Ending::from(id, whole)),
                    Err(error) if error.is_workflow_outcome() => Ok(Ending::from(id, record)),
                    Err(error) => Err(self.trouble(&error)),
                }
            }
            Sighting::Open(record) | Sighting::Closed(record) => Ok(Ending::from(id, record)),
        }
    }

    /// A person has looked on the site.
    pub async fn settle(&self, id: &str, is_done: bool) -> Result<Ending, Fault> {
        let refuse = |hindrance: &str| Fault::refused(Code::NotAllowed, format!("{id} {hindrance}."));
        match self.sight(id).await? {
            Sighting::Unknown => return Err(self.no_such(id)),
            Sighting::Closed(record) if record.starts_over() => {
                return Err(refuse("reached no commit, so running its file again starts it over"));
            }
            Sighting::Closed(_) | Sighting::Severed => return Err(refuse("has ended, so there is nothing to settle")),
            Sighting::New | Sighting::Open(_) => {}
        }
        let handle = self.client.get_workflow_handle::<RowWorkflow>(id);
        let answer = self.in_time(handle.execute_update(RowWorkflow::settle, is_done, Default::default())).await;
        let unheard =
            |_| Fault::uncertain(Code::NoWorker, "no worker took the finding in time. Start one, and settle again.");
        match answer.map_err(unheard)? {
            Ok(record) => Ok(Ending::from(id, record)),
            Err(WorkflowUpdateError::Failed(failure)) => Err(refuse(&failure.message)),
            Err(error) => Err(self.trouble(&error)),
        }
    }

    pub(crate) fn no_such(&self, id: &str) -> Fault {
        let namespace = &self.namespace;
        let id = Encoder::default().quote(&clip(id, 300));
        Fault::refused(
            Code::NotFound,
            format!("namespace {namespace} has no {id}. `surefoot runs --fleet` lists its batches."),
        )
    }
}

impl Ending {
    fn of(id: &str, status: RunStatus, code: Code, message: &str) -> Self {
        Self {
            id: id.into(),
            status,
            code: Some(code.as_str().into()),
            message: message.into(),
            result: Value::Null,
            commits: 0,
            worker: None,
            is_earlier: false,
        }
    }

    fn from(id: &str, Record { status, code, message, result, commits, worker, .. }: Record) -> Self {
        // Anyone with the namespace's key can write a record, and a terminal may be reading.
        let encoder = Encoder::default();
        let is_plain = |text: &str| !text.chars().any(char::is_control);
        let message = if is_plain(&message) { message } else { encoder.inline(&message) };
        let worker = worker.map(|worker| encoder.inline(&worker));
        Self { id: id.into(), status, code, message, result, commits, worker, is_earlier: false }
    }
}
