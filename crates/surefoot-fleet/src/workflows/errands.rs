//! What a workflow cannot ask the server itself. Each is a local activity, and safe to do twice.

use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt};
use serde::{Deserialize, Serialize};
use surefoot_core::standing::RunStatus;
use temporalio_client::UntypedWorkflow;
use temporalio_common::RetryPolicy;
use temporalio_common::protos::temporal::api::history::v1::history_event::Attributes;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::{ApplicationFailure, LocalActivityOptions};

use super::Page;
use crate::format::{BatchMemo, Job, Ticket, Verdict};
use crate::rows::Sighting;
use crate::{Row, Server};

const LOOKS: usize = 16;

pub struct Errands(pub Server);

/// A row that has been handed out and has not ended.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outstanding {
    pub id: String,
    pub ticket: Ticket,
    pub digest: String,
}

/// They are tried until they work.
pub fn options() -> LocalActivityOptions {
    let retries = RetryPolicy::builder()
        .initial_interval(Duration::from_millis(200))
        .maximum_interval(Duration::from_secs(5))
        .build();
    LocalActivityOptions::builder().retry_policy(retries).start_to_close_timeout(Duration::from_secs(60)).build()
}

#[activities]
impl Errands {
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

    /// Gives the verdicts of those that had ended before.
    #[activity(name = "surefoot.offer.v1")]
    pub async fn offer(self: Arc<Self>, _ctx: ActivityContext, jobs: Vec<Job>) -> Result<Vec<Verdict>, ActivityError> {
        Ok(try_join_all(jobs.iter().map(|job| self.0.offer(job))).await?.into_iter().flatten().collect())
    }

    /// Gives the verdicts of those that will never tell the batch, as when someone has terminated their workflow.
    #[activity(name = "surefoot.look-for.v1")]
    pub async fn look_for(
        self: Arc<Self>,
        _ctx: ActivityContext,
        rows: Vec<Outstanding>,
    ) -> Result<Vec<Verdict>, ActivityError> {
        let look = |Outstanding { id, ticket, digest }| {
            let server = self.0.clone();
            async move {
                server.sight(&id).await.map(|sighting| match sighting {
                    Sighting::New | Sighting::Open(_) => None,
                    Sighting::Closed(record) => Some(record.verdict(&ticket, &digest)),
                    Sighting::Unknown | Sighting::Severed => {
                        Some(Verdict { ticket, status: RunStatus::Uncertain, is_excused: true })
                    }
                })
            }
        };
        let verdicts: Vec<_> = futures::stream::iter(rows).map(look).buffered(LOOKS).try_collect().await?;
        Ok(verdicts.into_iter().flatten().collect())
    }

    #[activity(name = "surefoot.is-open.v1")]
    pub async fn is_open(self: Arc<Self>, _ctx: ActivityContext, batch: String) -> Result<bool, ActivityError> {
        Ok(self.0.describe::<BatchMemo>(&batch).await?.is_some_and(|batch| batch.whole.close_time().is_none()))
    }
}
