//! From the facts of an action to its verdict. Agents, tasks, programs, the recorder and approvals all ask here.
//!
//! In order: [`request`] says which requests are writes, [`roles`] which of those decide the outcome, [`answer`] and
//! [`feedback`] what became of each, and [`verdict`] what the action comes to.

pub mod answer;
pub mod code;
pub mod control;
mod envelope;
pub mod feedback;
pub mod pattern;
pub mod request;
pub mod roles;
pub mod routine;
pub mod verdict;
pub mod words;
pub mod write;
