//! The workflows. Temporal replays them, so they decide from their history alone: no clock, IO or tokio.

mod activities;
mod batch;
mod batch_state;
mod page;
mod row;
mod row_state;
#[cfg(test)]
mod stored_names;

use std::time::{Duration, SystemTime};

pub use self::activities::Activities;
pub use self::batch::BatchWorkflow;
pub use self::batch_state::{ApprovalNotice, BatchState};
pub use self::page::{Page, PageWorkflow};
pub use self::row::{Assignment, RowWorkflow};
pub use self::row_state::{ClaimAnswer, ClaimRequest};

/// How long a dead worker can delay a workflow, and with it a claim.
pub const TASK_TIMEOUT: Duration = Duration::from_secs(5);
/// A workflow goes on as a new run at about this many events, which keeps a replay short.
const MAX_HISTORY_EVENTS: u32 = 2500;

fn since_epoch(time: Option<SystemTime>) -> Duration {
    time.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok()).unwrap_or_default()
}
