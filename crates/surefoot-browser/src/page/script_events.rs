//! What our script tells us unasked, since the page may be gone before it could be asked, or is waiting for leave.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use surefoot_core::evidence::request::{Body, Request};
use tokio::time::Instant;

use super::intercept::HeldRequest;
use super::traffic::Shown;
use super::{Page, World};
use crate::cdp::{Event, Session, json};

/// The function through which our script speaks.
pub(super) const BINDING: &str = "surefootTell";
/// The browser announces a link's download only once the site has answered.
const DOWNLOAD_WAIT: Duration = Duration::from_secs(120);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Called {
    execution_context_id: i64,
    payload: String,
}

/// Mirrors `ScriptEvent` in the page script. One with a `gate` waits until that is opened.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum ScriptEvent {
    Leaving { shown: Vec<Shown> },
    Download,
    SocketMessage { gate: Option<u64>, url: String, text: String, is_caused: bool },
    LargeBody { gate: u64 },
}

impl World {
    /// Lets the page go on with what it was about to send, or has it drop that.
    pub(super) fn open_gate(&self, gate: u64, is_allowed: bool) {
        self.tell("openGate", json!([gate, is_allowed]));
    }
}

impl Page {
    pub(super) fn script_event(self: &Arc<Self>, event: &Event, session: &Session) -> Option<()> {
        let Called { execution_context_id, payload } = event.params()?;
        let frame = self.state.lock().frames.frame_of_context(session, execution_context_id)?.clone();
        let (world, traffic) = (self.known_world(&frame)?, self.state.lock().network.current.clone());
        match json::decode(&payload).ok()? {
            ScriptEvent::Leaving { shown } => traffic?.note_shown(shown),
            ScriptEvent::Download => {
                self.update(|state| state.frames.download_asked = Some(Instant::now() + DOWNLOAD_WAIT))
            }
            ScriptEvent::SocketMessage { gate, url, text, is_caused } => {
                let held = HeldRequest { url, method: "WS".into(), post_data: Some(text), ..HeldRequest::default() };
                self.socket_message(&world, gate, held, is_caused);
            }
            ScriptEvent::LargeBody { gate } => self.make_way_for_large_body(world, gate),
        }
        Some(())
    }

    fn socket_message(self: &Arc<Self>, world: &World, gate: Option<u64>, held: HeldRequest, is_caused: bool) {
        let id = format!("socket {} {}", world.document, gate.unwrap_or_default());
        let message = Request::new(&held.method, &held.url, Body::new(true, held.post_data.as_deref()));
        let keeper = message.as_ref().and_then(|message| self.keeper_for(message));
        let page_url = self.status().url;
        if let Some(message) = message.clone() {
            self.update(|state| state.network.add_message(&id, message, &world.frame, is_caused, &page_url));
        }
        match (gate, keeper.zip(message)) {
            (Some(gate), Some((keeper, message))) => self.hold_message(world, gate, id, held, &message, keeper),
            (gate, _) => {
                self.update(|state| state.network.end_message(&id, true));
                gate.inspect(|gate| world.open_gate(*gate, true));
            }
        }
    }
}
