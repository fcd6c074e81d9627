//! Saved programs: their files, their runs, and turning a task into one.

mod check_draft;
pub mod discover;
pub mod manage;
pub mod run;
pub mod save;
pub mod store;
