//! Holds some of a file's rows until the batch comes to them. It stays open, or retention would remove them first.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::workflows::select;
use temporalio_sdk::{SyncWorkflowContext, WorkflowContext, WorkflowResult};

use super::errands::{self, Errands};
use crate::Row;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Serialize, Deserialize)]
pub struct Page {
    pub batch: String,
    pub rows: Vec<Row>,
}

#[workflow]
#[derive(Default)]
pub struct PageWorkflow {
    is_used: bool,
}

#[workflow_methods]
impl PageWorkflow {
    #[run(name = "surefoot.page.v1")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, page: Page) -> WorkflowResult<()> {
        let batch = page.batch;
        loop {
            select! {
                used = ctx.wait_condition(|page| page.is_used) => return Ok(used?),
                _ = ctx.timer(DAY) => {}
            }
            // Its batch may have been stopped, or never started.
            if !ctx.execute_local_activity(Errands::is_open, batch.clone(), errands::options()).await? {
                return Ok(());
            }
        }
    }

    #[signal(name = "used")]
    pub fn used(&mut self, _ctx: &mut SyncWorkflowContext<Self>) {
        self.is_used = true;
    }
}
