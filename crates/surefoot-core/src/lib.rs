//! What surefoot decides, as pure functions and plain data: no IO and no runtime.
//!
//! Internal to surefoot: this API may change in any release.

pub mod condition;
pub mod operation;
pub mod rank;
pub mod receipt;
pub mod settings;
pub mod standing;
pub mod suggest;
pub mod tool_schema;
