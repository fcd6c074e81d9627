//! Stores some of a file's rows in its history, where the batch reads them. The workflow stays open as long as the
//! batch does, or retention could remove the rows first.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{WorkflowContext, WorkflowResult};

use super::activities::{self, Activities};
use crate::Row;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Serialize, Deserialize)]
pub struct Page {
    pub batch: String,
    pub rows: Vec<Row>,
}

#[workflow]
#[derive(Default)]
pub struct PageWorkflow;

#[workflow_methods]
impl PageWorkflow {
    #[run(name = "surefoot.page.v1")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, page: Page) -> WorkflowResult<()> {
        let batch = page.batch;
        loop {
            ctx.timer(DAY).await;
            if !ctx.execute_local_activity(Activities::is_open, batch.clone(), activities::options()).await? {
                return Ok(());
            }
        }
    }
}
