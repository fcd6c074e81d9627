//! The workflows. Temporal replays them, so they decide from their history alone: no clock, IO or tokio.

mod batch;
mod batch_state;
mod errands;
mod page;
mod row;
mod row_state;

use std::time::{Duration, SystemTime};

pub use self::batch::BatchWorkflow;
pub use self::batch_state::{BatchState, Question};
pub use self::errands::Errands;
pub use self::page::{Page, PageWorkflow};
pub use self::row::{Assignment, RowWorkflow};
pub use self::row_state::{Answer, Request};

/// How long a worker that has died can hold up a workflow, and with it a claim.
pub const TASK_TIMEOUT: Duration = Duration::from_secs(5);
/// A workflow goes on as a new run at about this many events, which keeps a replay short.
const LONG_HISTORY: u32 = 2500;

fn since_epoch(time: Option<SystemTime>) -> Duration {
    time.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok()).unwrap_or_default()
}
