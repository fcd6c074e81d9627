//! Where a person comes in: approving, taking a tab over, settling, and stopping everything.

pub mod allowed;
pub mod answering;
pub mod asking;
pub mod holding;
pub mod questions;
pub mod settling;
pub mod takeover;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU16, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::receipt::Receipt;
use surefoot_core::settings::Settings;
use surefoot_journal::Entry;
use tokio::time::Instant;
use url::Url;

use crate::call::{Call, Caller};
use crate::host::Shared;
use crate::ledger;
use crate::tabs::Place;

/// A console that is in view asks for news far more often than this.
const PRESENCE: Duration = Duration::from_secs(3);
/// It leaves the call time to act once the answer has come.
const AGENT_PATIENCE: Duration = Duration::from_secs(25);
const ACTING_TIME: Duration = Duration::from_secs(10);
const MAX_PROJECTS: usize = 64;

/// The host's part.
pub struct Desk {
    pub questions: questions::Questions,
    pub allowed: allowed::Allowed,
    is_halted: AtomicBool,
    /// It exists during a halt, so that the next host keeps to it.
    halt_file: PathBuf,
    /// Zero while no console is served.
    console_port: AtomicU16,
    seen_at: Mutex<Option<Instant>>,
    /// The settings that each project's latest client came with.
    projects: Mutex<HashMap<String, Settings>>,
}

impl Desk {
    pub fn open(home: &Path) -> Self {
        let halt_file = home.join("halted");
        Self {
            questions: Default::default(),
            allowed: allowed::Allowed::open(home),
            is_halted: AtomicBool::new(halt_file.exists()),
            halt_file,
            console_port: AtomicU16::new(0),
            seen_at: Mutex::default(),
            projects: Mutex::default(),
        }
    }

    pub fn is_halted(&self) -> bool {
        self.is_halted.load(Ordering::Relaxed)
    }

    pub fn check_halt(&self) -> Result<(), Fault> {
        let message = "a person has stopped everything. Only they can let work go on, in `surefoot console`.";
        if self.is_halted() { Err(Fault::refused(Code::Halted, message)) } else { Ok(()) }
    }

    /// A halt is in force even if it could not be stored.
    pub fn set_halted(&self, is_halted: bool) -> Result<(), Fault> {
        if self.is_halted.swap(is_halted, Ordering::Relaxed) == is_halted {
            return Ok(());
        }
        let file = &self.halt_file;
        let stored = if is_halted { std::fs::write(file, "") } else { std::fs::remove_file(file) };
        stored.map_err(|error| {
            let message =
                format!("this holds only until the host restarts: cannot change {} ({error}).", file.display());
            Fault::failed(Code::FileError, message)
        })
    }

    pub fn set_console_port(&self, port: u16) {
        self.console_port.store(port, Ordering::Relaxed);
    }

    /// The console answers only to the loopback's own names.
    pub fn is_console(&self, address: &str) -> bool {
        let port = self.console_port.load(Ordering::Relaxed);
        let is_ours =
            |url: Url| url.port() == Some(port) && matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"));
        port != 0 && Url::parse(address).is_ok_and(is_ours)
    }

    pub fn check_address(&self, address: &str) -> Result<(), Fault> {
        let message = "that is surefoot's console, which is for a person alone. Ask the user to do it there.";
        if self.is_console(address) { Err(Fault::refused(Code::NotAllowed, message)) } else { Ok(()) }
    }

    pub fn note_presence(&self) {
        *self.seen_at.lock() = Some(Instant::now());
    }

    /// Until when a client's call waits for a person. With nobody in sight, the agent first has to fetch one.
    pub fn patience(&self, caller: &Caller, is_asking_again: bool) -> Instant {
        let is_present = self.seen_at.lock().is_some_and(|at| at.elapsed() < PRESENCE);
        let wait = if is_present || is_asking_again { AGENT_PATIENCE } else { Duration::ZERO };
        (Instant::now() + wait).min(caller.deadline() - ACTING_TIME)
    }

    pub fn remember_project(&self, settings: &Settings) {
        let (mut projects, key) = (self.projects.lock(), settings.project_key());
        if projects.len() >= MAX_PROJECTS && !projects.contains_key(&key) {
            projects.clear();
        }
        projects.insert(key, settings.clone());
    }

    pub fn projects(&self) -> Vec<String> {
        self.projects.lock().keys().cloned().collect()
    }

    /// For a project that only the journal knows, they just say which it is.
    pub fn settings_of(&self, project: &str) -> Settings {
        self.projects.lock().get(project).cloned().unwrap_or_else(|| Settings {
            workspace: if Path::new(project).is_absolute() { project.into() } else { self.halt_file.clone() },
            project: Some(project.to_owned()),
            ..Settings::default()
        })
    }
}

/// Comes before a call reads or uses a tab.
pub async fn admit(call: &Call<'_>, place: &Place) -> Result<(), Fault> {
    if !call.session.is_person() {
        takeover::await_return(call, place).await?;
    }
    if !crate::policy::is_way_out(call) {
        Box::pin(holding::await_page(call, &place.tab)).await?;
    }
    Ok(())
}

/// Puts what a person did in the history. If that fails, it was done all the same.
pub async fn record(host: &Shared, project: &str, run: Option<u64>, mut receipt: Receipt) {
    let Ok(id) = host.ledger.next_id().await else { return };
    (receipt.id, receipt.task) = (Some(format!("a{id}")), run.map(|run| format!("r{run}")));
    let (project, profile) = (project.to_owned(), receipt.profile.clone().unwrap_or_default());
    let entry = Entry { id, project, profile, run, arguments: serde_json::json!({}), receipt };
    _ = host.ledger.with(move |journal| journal.record(&entry, ledger::now())).await;
}
