//! Where the console is served, and whether a person is looking at it.

use std::sync::atomic::{AtomicU16, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use surefoot_core::error::{Code, ToolError};
use tokio::time::Instant;
use url::Url;

use crate::state::caller::Caller;

/// A console that is in view asks for news far more often than this.
const PRESENCE: Duration = Duration::from_secs(3);

/// How long a client's call waits for a person.
const CLIENT_WAIT: Duration = Duration::from_secs(25);
/// Left of a call's time, to act once the answer has come.
const ACTING_TIME: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct ConsoleState {
    /// Zero while no console is served.
    port: AtomicU16,
    seen_at: Mutex<Option<Instant>>,
}

impl ConsoleState {
    pub fn set_port(&self, port: u16) {
        self.port.store(port, Ordering::Relaxed);
    }

    /// The console answers only to the loopback's own names.
    pub fn is_console(&self, address: &str) -> bool {
        let port = self.port.load(Ordering::Relaxed);
        let is_ours =
            |url: Url| url.port() == Some(port) && matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"));
        port != 0 && Url::parse(address).is_ok_and(is_ours)
    }

    pub fn check_address(&self, address: &str) -> Result<(), ToolError> {
        let message = "that is surefoot's console, which is for a person alone. Ask the user to do it there.";
        if self.is_console(address) { Err(ToolError::refused(Code::NotAllowed, message)) } else { Ok(()) }
    }

    pub fn note_presence(&self) {
        *self.seen_at.lock() = Some(Instant::now());
    }

    /// Until when a client's call waits for a person. With nobody in sight, the agent first has to fetch one.
    pub fn wait_deadline(&self, caller: &Caller, is_asking_again: bool) -> Instant {
        let is_present = self.seen_at.lock().is_some_and(|at| at.elapsed() < PRESENCE);
        let wait = if is_present || is_asking_again { CLIENT_WAIT } else { Duration::ZERO };
        (Instant::now() + wait).min(caller.deadline() - ACTING_TIME)
    }
}
