//! The host: it owns the browsers and the journal, and every action passes its broker.
//!
//! The modules are layers, listed from the top. Each imports only from those below it, which `tests/layers.rs` checks.
//!
//! Internal to surefoot: this API may change in any release.

mod api;

mod programs;

mod reply;

mod tools;

mod action;

mod services;

mod state;

mod result;

mod support;

pub use api::console::{Console, ConsoleRequest};
pub use api::{BrowserReport, BrowserStatus, Client, Host, Status, catalog, check_browser};
pub use reply::{Reply, Section};
pub use services::secrets::{SecretStore, StoredSecret};
pub use services::uploads::check_upload;
pub use state::profile::launch::read_init_script;
pub use state::profiles::list_profiles;
pub use support::disk::{read_bounded, read_storage_state};
pub use surefoot_browser::{Screencast, create_output_folder};
