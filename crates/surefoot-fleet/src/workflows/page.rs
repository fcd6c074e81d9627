//! Holds some of a file's rows for its batch, which reads them from its history. It stays open for as long as the
//! batch does, or retention would remove them first.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{WorkflowContext, WorkflowResult};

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
pub struct PageWorkflow;

#[workflow_methods]
impl PageWorkflow {
    #[run(name = "surefoot.page.v1")]
    pub async fn run(ctx: &mut WorkflowContext<Self>, page: Page) -> WorkflowResult<()> {
        let batch = page.batch;
        loop {
            ctx.timer(DAY).await;
            if !ctx.execute_local_activity(Errands::is_open, batch.clone(), errands::options()).await? {
                return Ok(());
            }
        }
    }
}
