//! The host: it owns the browsers and the journal, and every action passes its broker.
//!
//! Internal to surefoot: this API may change in any release.

mod arrival;
mod broker;
mod call;
mod chores;
mod client;
mod conditions;
mod console;
mod draft;
mod explain;
mod files;
mod greeting;
mod host;
mod ledger;
mod login;
mod numbers;
mod ops;
mod orders;
mod outputs;
mod person;
mod policy;
mod profile;
mod programs;
mod recorder;
mod runs;
mod secrets;
mod show;
mod sites;
mod state_file;
mod tabs;
mod tasks;
mod uploads;

pub use chores::{Chore, profiles};
pub use client::Client;
pub use console::{Ask, Console};
pub use host::{BrowserStatus, Host, Status};
pub use profile::starting::read_init_script;
pub use profile::{BrowserReport, check_browser};
pub use secrets::{Store, Stored};
pub use state_file::{read_bounded, read_storage_state};
pub use surefoot_browser::{Screencast, create_output_folder};
