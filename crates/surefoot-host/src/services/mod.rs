//! What the broker and the tools consult: approvals, takeovers, leases, origins, secrets, logins, conditions and files.

pub mod approvals;
pub mod attached;
pub mod conditions;
pub mod console;
pub mod cookie_values;
pub mod files;
pub mod halt;
pub mod leases;
pub mod logins;
pub mod origins;
pub mod page_errors;
pub mod project_pages;
pub mod recording;
pub mod secrets;
pub mod sites;
pub mod takeover;
pub mod targets;
pub mod uploads;
pub mod videos;

use std::sync::Arc;

use self::approvals::Approvals;
use self::console::ConsoleState;
use self::halt::Halt;
use self::leases::Leases;
use self::secrets::Secrets;
use self::sites::known::KnownSites;
use self::sites::scanners::Scanners;
use self::takeover::Takeovers;
use crate::state::State;

/// A handle to each service that keeps something. The others are plain functions.
#[derive(Clone)]
pub struct Services {
    pub approvals: Arc<Approvals>,
    pub console: Arc<ConsoleState>,
    pub halt: Arc<Halt>,
    pub leases: Arc<Leases>,
    pub secrets: Arc<Secrets>,
    pub sites: Arc<KnownSites>,
    pub scanners: Arc<Scanners>,
    pub takeovers: Arc<Takeovers>,
}

impl Services {
    pub fn open(state: &State) -> Self {
        let console = Arc::new(ConsoleState::default());
        let halt = Arc::new(Halt::open(&state.home));
        let approvals = Arc::new(Approvals::new(state, &console));
        Self {
            leases: Arc::new(Leases::new(state, &approvals, &console, &halt)),
            secrets: Arc::new(Secrets::new(&state.home, state.tabs.secrets.clone())),
            sites: Arc::new(KnownSites::new(state)),
            scanners: Arc::new(Scanners::new(state)),
            takeovers: Arc::new(Takeovers::new(state, &approvals)),
            approvals,
            console,
            halt,
        }
    }
}
