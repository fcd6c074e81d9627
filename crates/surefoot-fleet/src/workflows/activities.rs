//! The server calls that a workflow cannot make itself. Each is a local activity, and safe to repeat.

use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt};
use serde::{Deserialize, Serialize};
use surefoot_core::status::RunStatus;
use temporalio_client::UntypedWorkflow;
use temporalio_common::RetryPolicy;
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::{ApplicationFailure, LocalActivityOptions};

use super::Page;
use crate::format::{BatchMemo, BatchPosition, Job, RowEnd};
use crate::rows::RowLookup;
use crate::{Row, Server};

const CHECKS_AT_ONCE: usize = 16;

pub struct Activities(pub Server);

/// A row that has been dispatched and has not ended.
#[derive(Clone, Serialize, Deserialize)]
pub struct RowToCheck {
    pub id: String,
    #[serde(rename = "ticket")]
    pub position: BatchPosition,
    pub digest: String,
}

/// These activities are retried until they succeed.
pub fn options() -> LocalActivityOptions {
    let retries = RetryPolicy::builder()
        .initial_interval(Duration::from_millis(200))
        .maximum_interval(Duration::from_secs(5))
        .build();
    LocalActivityOptions::builder().retry_policy(retries).start_to_close_timeout(Duration::from_secs(60)).build()
}

#[activities]
impl Activities {
    #[activity(name = "surefoot.read-page.v1")]
    pub async fn read_page(self: Arc<Self>, _ctx: ActivityContext, id: String) -> Result<Vec<Row>, ActivityError> {
        let gone = || ApplicationFailure::non_retryable(format!("{id} is gone. Run the file again.")).into();
        let mut history = self.0.client.get_workflow_handle::<UntypedWorkflow>(&id).fetch_history(Default::default());
        let first = match history.next().await {
            None | Some(Err(temporalio_client::errors::WorkflowInteractionError::NotFound(_))) => return Err(gone()),
            Some(first) => first?.attributes,
        };
        let Some(Attributes::WorkflowExecutionStartedEventAttributes(started)) = first else { return Err(gone()) };
        let payload = started.input.and_then(|input| input.payloads.into_iter().next()).unwrap_or_default();
        serde_json::from_slice::<Page>(&payload.data).map(|page| page.rows).map_err(|_| gone())
    }

    /// Returns the rows that had already ended in an earlier batch.
    #[activity(name = "surefoot.offer.v1")]
    pub async fn dispatch(
        self: Arc<Self>,
        _ctx: ActivityContext,
        jobs: Vec<Job>,
    ) -> Result<Vec<RowEnd>, ActivityError> {
        Ok(try_join_all(jobs.iter().map(|job| self.0.dispatch(job))).await?.into_iter().flatten().collect())
    }

    /// Returns the rows that have ended without signalling the batch, as when someone terminated their workflow.
    #[activity(name = "surefoot.look-for.v1")]
    pub async fn find_ended(
        self: Arc<Self>,
        _ctx: ActivityContext,
        rows: Vec<RowToCheck>,
    ) -> Result<Vec<RowEnd>, ActivityError> {
        let check = |RowToCheck { id, position, digest }| {
            let server = self.0.clone();
            async move {
                server.look_up_row(&id).await.map(|lookup| match lookup {
                    RowLookup::New | RowLookup::Open(_) => None,
                    RowLookup::Closed(summary) => Some(summary.row_end(&position, &digest)),
                    RowLookup::Unknown | RowLookup::Terminated => {
                        Some(RowEnd { position, status: RunStatus::Uncertain, is_exempt: true })
                    }
                })
            }
        };
        let row_ends: Vec<_> = futures::stream::iter(rows).map(check).buffered(CHECKS_AT_ONCE).try_collect().await?;
        Ok(row_ends.into_iter().flatten().collect())
    }

    #[activity(name = "surefoot.is-open.v1")]
    pub async fn is_open(self: Arc<Self>, _ctx: ActivityContext, batch: String) -> Result<bool, ActivityError> {
        Ok(self.0.describe::<BatchMemo>(&batch).await?.is_some_and(|batch| batch.description.close_time().is_none()))
    }
}
