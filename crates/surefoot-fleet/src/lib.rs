//! Programs run across machines, on Temporal.
//!
//! A file of rows is a *batch* workflow, which reads its rows from *pages* and dispatches each to the *row* workflow of
//! its key. The row workflow is the only record of what has been committed. It gives a worker an *attempt*, and grants
//! or refuses each commit that the attempt claims.

mod batches;
mod format;
mod presence;
mod rows;
mod server;
pub mod worker;
mod workflows;

pub use self::batches::{Batch, BatchIdHasher};
pub use self::format::{BatchProgress, MAX_INPUT_BYTES, Offer, Pace, Plan, Row, StopMode, StopReason, is_batch_id};
pub use self::rows::RowReport;
pub use self::server::Server;
