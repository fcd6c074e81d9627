//! Programs run across machines, on Temporal.
//!
//! A file of rows is a *batch* workflow, which reads its rows from *pages* and offers each to that key's own *row*
//! workflow. The row workflow is the one record of what has been committed. It gives a worker an *attempt*, and grants
//! or refuses each commit that the attempt claims.

mod batches;
mod format;
mod presence;
mod rows;
mod server;
pub mod worker;
mod workflows;

pub use self::batches::{Batch, Fingerprint};
pub use self::format::{Brake, Cut, MAX_INPUT_BYTES, Offer, Pace, Plan, Row, Tally, is_batch_id};
pub use self::rows::Ending;
pub use self::server::Server;
