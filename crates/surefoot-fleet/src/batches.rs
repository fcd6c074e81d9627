//! The client's side of batches: submitting a file's rows, and finding, reading and stopping batches.

use std::io;
use std::time::SystemTime;

use futures::{StreamExt, TryStreamExt};
use serde_json::json;
use sha2::{Digest, Sha256};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::status::RunStatus;
use temporalio_client::errors::WorkflowInteractionError;
use temporalio_client::{WorkflowExecutionStatus, WorkflowIdConflictPolicy, WorkflowListOptions, WorkflowStartOptions};
use temporalio_common::MemoValues;
use temporalio_common::protos::temporal::api::workflow::v1::WorkflowExecutionInfo;

use crate::format::{BatchMemo, MEMO, PAGE_QUEUE, WORKFLOW_QUEUE, batch_id, page_id};
use crate::server::Described;
use crate::workflows::{BatchState, BatchWorkflow, Page, PageWorkflow, TASK_TIMEOUT};
use crate::{BatchProgress, Offer, Plan, Row, Server, StopMode};

/// A page is one payload, and one run of the batch's workflow. Both limits are part of a batch's id.
const PAGE_ROWS: usize = 250;
const PAGE_BYTES: usize = 256 << 10;
const UPLOADS_AT_ONCE: usize = 8;

#[derive(Debug, Clone)]
pub struct Batch {
    pub id: String,
    pub plan: Plan,
    pub progress: BatchProgress,
    pub is_open: bool,
    /// When the batch began its latest page.
    pub active: Option<jiff::Timestamp>,
    pub(crate) batch_run: String,
}

/// Makes a batch's id from its program and rows, so that the same command finds the batch again.
pub struct BatchIdHasher(Sha256);

impl BatchIdHasher {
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
        !self.is_open && self.progress.counts.get(RunStatus::Succeeded.as_str()) == Some(&self.plan.total)
    }

    fn of(id: &str, info: &WorkflowExecutionInfo, status: WorkflowExecutionStatus, memo: BatchMemo) -> Self {
        use WorkflowExecutionStatus::{ContinuedAsNew, Paused, Running};
        let active = info.start_time.and_then(|time| SystemTime::try_from(time).ok()?.try_into().ok());
        let BatchMemo { plan, progress } = memo;
        let is_open = matches!(status, Running | Paused | ContinuedAsNew);
        Self { id: id.into(), plan, progress, is_open, active, batch_run: info.first_run_id.clone() }
    }
}

impl Server {
    /// No row starts until every page is uploaded and `before_start` has succeeded. If another command has started the
    /// same batch, this joins it.
    pub async fn submit(
        &self,
        id: &str,
        plan: Plan,
        rows: impl Iterator<Item = io::Result<Row>>,
        before_start: impl Future<Output = Result<(), ToolError>>,
    ) -> Result<Batch, ToolError> {
        let options = |queue: &str, id: String| {
            WorkflowStartOptions::new(queue, id)
                .id_conflict_policy(WorkflowIdConflictPolicy::UseExisting)
                .task_timeout(TASK_TIMEOUT)
        };
        let upload = async |(rows, number): (io::Result<Vec<Row>>, u64)| {
            let unread = |error| ToolError::failed(Code::FileError, format!("cannot read the checked rows: {error}."));
            let page = Page { batch: id.into(), rows: rows.map_err(unread)? };
            let options = options(PAGE_QUEUE, page_id(id, number)).build();
            let start = self.client.start_workflow(PageWorkflow::run, page, options);
            self.with_timeout(start).await?.map(drop).map_err(|error| self.temporal_error(&error))
        };
        futures::stream::iter(pages(rows).zip(0..))
            .map(upload)
            .buffer_unordered(UPLOADS_AT_ONCE)
            .try_collect::<()>()
            .await?;
        before_start.await?;

        let state = BatchState::new(plan);
        let options = options(WORKFLOW_QUEUE, id.into()).memo(state.memo().into()).build();
        let start = self.client.start_workflow(BatchWorkflow::run, state, options);
        self.with_timeout(start).await?.map_err(|error| self.temporal_error(&error))?;
        self.batch(id).await
    }

    pub async fn batch(&self, id: &str) -> Result<Batch, ToolError> {
        let Some(Described { status, memo: Some(memo), description }) = self.describe(id).await? else {
            return Err(self.not_found(id));
        };
        let info = description.into_raw().workflow_execution_info.unwrap_or_default();
        Ok(Batch::of(id, &info, status, memo))
    }

    /// Open batches first, then the latest. The server's list may be a few seconds behind.
    pub async fn batches(&self, limit: usize) -> Result<Vec<Batch>, ToolError> {
        let query = "WorkflowType = 'surefoot.batch.v1' AND ExecutionStatus != 'ContinuedAsNew'";
        let listed = self.client.list_workflows(query, WorkflowListOptions::builder().limit(limit).build());
        let listed: Vec<_> =
            self.with_timeout(listed.try_collect()).await?.map_err(|error| self.temporal_error(&error))?;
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

    /// Does nothing to a batch that has ended.
    pub async fn stop_batch(&self, id: &str, stop_mode: StopMode) -> Result<(), ToolError> {
        let handle = self.client.get_workflow_handle::<BatchWorkflow>(id);
        match self.with_timeout(handle.signal(BatchWorkflow::stop, stop_mode, Default::default())).await? {
            Ok(()) | Err(WorkflowInteractionError::NotFound(_)) => Ok(()),
            Err(error) => Err(self.temporal_error(&error)),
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
