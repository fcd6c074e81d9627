//! A batch from outside: handing a file's rows over, and finding, reading and stopping batches.

use std::io;
use std::time::SystemTime;

use futures::{StreamExt, TryStreamExt};
use serde_json::json;
use sha2::{Digest, Sha256};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::standing::RunStatus;
use temporalio_client::errors::WorkflowInteractionError;
use temporalio_client::{WorkflowExecutionStatus, WorkflowIdConflictPolicy, WorkflowListOptions, WorkflowStartOptions};
use temporalio_common::MemoValues;
use temporalio_common::protos::temporal::api::workflow::v1::WorkflowExecutionInfo;

use crate::format::{BatchMemo, MEMO, PAGE_QUEUE, WORKFLOW_QUEUE, batch_id, page_id};
use crate::server::Described;
use crate::workflows::{BatchState, BatchWorkflow, Page, PageWorkflow, TASK_TIMEOUT};
use crate::{Brake, Offer, Plan, Row, Server, Tally};

/// A page is one payload, and one run of the batch's workflow. A batch's id assumes these two.
const PAGE_ROWS: usize = 250;
const PAGE_BYTES: usize = 256 << 10;
const UPLOADS: usize = 8;

#[derive(Debug, Clone)]
pub struct Batch {
    pub id: String,
    pub plan: Plan,
    pub tally: Tally,
    pub is_open: bool,
    /// Of its latest page.
    pub active: Option<jiff::Timestamp>,
    pub(crate) round: String,
}

/// Makes a batch's id from what it is to do, so that the same command finds it again.
pub struct Fingerprint(Sha256);

impl Fingerprint {
    pub fn new(offer: &Offer, is_dry: bool) -> Self {
        Self(Sha256::new_with_prefix(json!([offer, is_dry, PAGE_ROWS, PAGE_BYTES]).to_string()))
    }

    pub fn add(&mut self, row: &Row) {
        self.0.update(json!(row).to_string());
    }

    pub fn id(self) -> String {
        batch_id(&self.0.finalize()[..8])
    }
}

impl From<BatchMemo> for MemoValues {
    fn from(memo: BatchMemo) -> Self {
        let mut values = Self::new();
        values.insert(MEMO, memo);
        values
    }
}

impl Batch {
    pub fn has_succeeded(&self) -> bool {
        !self.is_open && self.tally.counts.get(RunStatus::Succeeded.as_str()) == Some(&self.plan.total)
    }

    fn of(id: &str, info: &WorkflowExecutionInfo, status: WorkflowExecutionStatus, memo: BatchMemo) -> Self {
        use WorkflowExecutionStatus::{ContinuedAsNew, Paused, Running};
        let active = info.start_time.and_then(|time| SystemTime::try_from(time).ok()?.try_into().ok());
        let BatchMemo { plan, tally } = memo;
        let is_open = matches!(status, Running | Paused | ContinuedAsNew);
        Self { id: id.into(), plan, tally, is_open, active, round: info.first_run_id.clone() }
    }
}

impl Server {
    /// No row starts until all are with the server. If another command got there first, this joins its batch.
    pub async fn submit(
        &self,
        id: &str,
        plan: Plan,
        rows: impl Iterator<Item = io::Result<Row>>,
    ) -> Result<Batch, Fault> {
        let options = |queue: &str, id: String| {
            WorkflowStartOptions::new(queue, id)
                .id_conflict_policy(WorkflowIdConflictPolicy::UseExisting)
                .task_timeout(TASK_TIMEOUT)
        };
        let upload = async |(rows, number): (io::Result<Vec<Row>>, u64)| {
            let unread = |error| Fault::failed(Code::FileError, format!("cannot read the checked rows: {error}."));
            let page = Page { batch: id.into(), rows: rows.map_err(unread)? };
            let options = options(PAGE_QUEUE, page_id(id, number)).build();
            let start = self.client.start_workflow(PageWorkflow::run, page, options);
            self.in_time(start).await?.map(drop).map_err(|error| self.trouble(&error))
        };
        futures::stream::iter(pages(rows).zip(0..)).map(upload).buffer_unordered(UPLOADS).try_collect::<()>().await?;

        let state = BatchState::new(plan);
        let options = options(WORKFLOW_QUEUE, id.into()).memo(state.memo().into()).build();
        let start = self.client.start_workflow(BatchWorkflow::run, state, options);
        self.in_time(start).await?.map_err(|error| self.trouble(&error))?;
        self.batch(id).await
    }

    pub async fn batch(&self, id: &str) -> Result<Batch, Fault> {
        let Some(Described { status, memo: Some(memo), whole }) = self.describe(id).await? else {
            return Err(self.no_such(id));
        };
        let info = whole.into_raw().workflow_execution_info.unwrap_or_default();
        Ok(Batch::of(id, &info, status, memo))
    }

    /// The open ones first, then the latest. The server's list may be a few seconds behind.
    pub async fn batches(&self, limit: usize) -> Result<Vec<Batch>, Fault> {
        let query = "WorkflowType = 'surefoot.batch.v1' AND ExecutionStatus != 'ContinuedAsNew'";
        let listed = self.client.list_workflows(query, WorkflowListOptions::builder().limit(limit).build());
        let listed: Vec<_> = self.in_time(listed.try_collect()).await?.map_err(|error| self.trouble(&error))?;
        let mut batches: Vec<Batch> = Vec::new();
        for run in listed {
            if let Ok(Some(memo)) = run.memo().get(MEMO)
                && batches.iter().all(|batch| batch.id != run.id())
            {
                batches.push(Batch::of(run.id(), run.raw(), run.status(), memo));
            }
        }
        Ok(batches)
    }

    /// A batch that has ended needs none.
    pub async fn brake(&self, id: &str, brake: Brake) -> Result<(), Fault> {
        let handle = self.client.get_workflow_handle::<BatchWorkflow>(id);
        match self.in_time(handle.signal(BatchWorkflow::brake, brake, Default::default())).await? {
            Ok(()) | Err(WorkflowInteractionError::NotFound(_)) => Ok(()),
            Err(error) => Err(self.trouble(&error)),
        }
    }
}

/// A page ends with the row that fills it.
fn pages(mut rows: impl Iterator<Item = io::Result<Row>>) -> impl Iterator<Item = io::Result<Vec<Row>>> {
    std::iter::from_fn(move || {
        let mut page = Vec::new();
        let mut bytes = 0;
        while page.len() < PAGE_ROWS && bytes < PAGE_BYTES {
            match rows.next() {
                Some(Ok(row)) => {
                    bytes += json!(row).to_string().len();
                    page.push(row);
                }
                Some(Err(error)) => return Some(Err(error)),
                None => break,
            }
        }
        (!page.is_empty()).then_some(Ok(page))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_bounded_in_rows_and_in_bytes() {
        let lengths = |count: u64, bytes: usize| {
            let input = serde_json::Map::from_iter([("text".into(), "x".repeat(bytes).into())]);
            let rows = (0..count).map(|number| Ok(Row { number, key: String::new(), input: input.clone() }));
            pages(rows).map(|page| page.map_or(0, |rows| rows.len())).collect::<Vec<_>>()
        };
        assert_eq!(lengths(501, 1), [250, 250, 1]);
        assert_eq!(lengths(5, 200 << 10), [2, 2, 1]);
    }
}
