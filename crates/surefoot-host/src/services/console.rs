//! Where the console is served, whether a person is looking at it, and what they have pointed at.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::settings::ImageResponses;
use tokio::time::Instant;
use url::Url;

use crate::result::ToolResult;
use crate::state::caller::Caller;
use crate::state::tab::Tab;

/// A console that is in view asks for news far more often than this.
const PRESENCE: Duration = Duration::from_secs(3);

/// How long a client's call waits for a person.
const CLIENT_WAIT: Duration = Duration::from_secs(25);
/// Left of a call's time, to act once the answer has come.
const ACTING_TIME: Duration = Duration::from_secs(10);

const MAX_POINTED: usize = 20;

#[derive(Default)]
pub struct ConsoleState {
    /// Zero while no console is served.
    port: AtomicU16,
    seen_at: Mutex<Option<Instant>>,
    /// What no agent has been told yet, oldest first.
    pointed: Mutex<Vec<(Arc<Tab>, ToolResult)>>,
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

    pub fn keep_pointed(&self, tab: &Arc<Tab>, told: ToolResult) {
        let mut pointed = self.pointed.lock();
        if pointed.len() >= MAX_POINTED {
            pointed.remove(0);
        }
        pointed.push((Arc::clone(tab), told));
    }

    pub fn pointed_in(&self, tab: &Tab) -> usize {
        self.pointed.lock().iter().filter(|(own, _)| own.page.number == tab.page.number).count()
    }

    /// Adds what was pointed at in the client's own tabs, and in the result's tab if no client has that.
    pub fn tell_pointed(&self, caller: &Caller, result: &mut ToolResult) {
        let is_for_caller = |(tab, _): &mut (Arc<Tab>, ToolResult)| match tab.client() {
            Some(client) => client.id == caller.session.id,
            None => result.receipt.tab == Some(tab.name()),
        };
        let all: Vec<_> = self.pointed.lock().extract_if(.., is_for_caller).map(|(_, told)| told).collect();
        let evidence: Vec<Value> = all.iter().map(|told| told.receipt.evidence.values.clone().into()).collect();
        if !evidence.is_empty() {
            result.add_evidence("pointed", evidence);
        }
        for told in all {
            let lines = told.output.iter().map(ToString::to_string).collect::<Vec<_>>();
            result.pointed.extend(lines);
            if caller.settings.image_responses == ImageResponses::Allow {
                result.images.extend(told.images);
            }
        }
    }

    /// Until when a client's call waits for a person. With nobody in sight, the agent first has to fetch one.
    pub fn wait_deadline(&self, caller: &Caller, is_asking_again: bool) -> Instant {
        let is_present = self.seen_at.lock().is_some_and(|at| at.elapsed() < PRESENCE);
        let wait = if is_present || is_asking_again { CLIENT_WAIT } else { Duration::ZERO };
        (Instant::now() + wait).min(caller.deadline() - ACTING_TIME)
    }
}
