//! What surefoot decides, as pure functions and plain data: no IO and no runtime.
//!
//! Internal to surefoot: this API may change in any release.

pub mod operation;
pub mod receipt;
pub mod settings;
pub mod suggest;
