//! The host: it owns the browsers and the journal, and every action passes its broker.
//!
//! Internal to surefoot: this API may change in any release.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use surefoot_core::receipt::{Outcome, Reply};
use surefoot_core::settings::Settings;
use tokio_util::sync::CancellationToken;

/// A handle to the one host of this process.
#[derive(Clone)]
pub struct Host {}

/// One connection's standing with the host. Dropping it is hanging up.
pub struct Client {}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Status {
    pub clients: usize,
    pub running_calls: usize,
    pub browsers: Vec<BrowserStatus>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BrowserStatus {
    pub profile: String,
    pub pid: Option<u32>,
    pub headless: bool,
    pub tabs: usize,
}

/// What starting a browser once showed.
#[derive(Debug, Clone, Serialize)]
pub struct BrowserReport {
    pub executable: PathBuf,
    pub version: String,
    pub headless: bool,
    pub sandbox: bool,
    pub webmcp: bool,
}

impl Host {
    /// Never fails: trouble with the journal is told to clients, and reads go on.
    pub fn open(_home: &Path) -> Self {
        Self {}
    }

    /// A client with a `name` lasts between connections, as the command line does.
    pub fn connect(&self, _settings: Settings, _name: Option<String>) -> Client {
        Client {}
    }

    pub fn status(&self) -> Status {
        Status { clients: 0, running_calls: 0, browsers: Vec::new() }
    }

    /// How long nothing has been running, or `None` while a call runs or a write is in flight.
    pub fn idle_for(&self) -> Option<Duration> {
        None
    }

    /// Closes the browsers and the journal, within a few seconds whatever the pages do.
    pub async fn shutdown(&self) {}
}

impl Client {
    /// Answers within 45 s. Spawn it and never drop it: `cancel` is how a call is called off.
    ///
    /// Cancelling also counts after the reply was made, since it shows that the reply did not arrive.
    pub async fn call(&self, tool: &str, _arguments: Map<String, Value>, _cancel: CancellationToken) -> Reply {
        Reply::error(tool, Outcome::Refused, "no_broker", "the broker is not connected yet")
    }

    /// Says that every reply so far has reached its reader.
    pub fn acknowledge(&self) {}
}

/// Starts a throwaway browser as a call would. The error says how to fix what went wrong.
pub async fn check_browser(_settings: &Settings) -> Result<BrowserReport, String> {
    Err("the broker is not connected yet".into())
}
