//! The way from a call to a page and back: choosing the tab, the broker's checks, at most once, and the verdict.

pub mod acks;
mod approval;
pub mod at_most_once;
mod broken;
pub mod broker;
pub mod call;
pub mod context;
mod facts;
pub mod handlers;
mod journal_row;
pub mod page_tools;
mod row_updater;
pub mod search;
pub mod show;
pub mod submit;
pub mod tab_choice;
mod verdict;
