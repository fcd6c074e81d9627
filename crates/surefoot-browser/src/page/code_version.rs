//! Follows the version of the top document's scripts, where the page is one that a developer is working on.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use surefoot_core::evidence::code::{self, CodeVersion};
use url::Url;

use super::frames::Frames;
use crate::cdp::Session;
use crate::cdp::network::GetResponseBody;
use crate::model::network::{NetworkEvent, Progress, Resource, Response, header};

/// How many scripts of one page are read, for want of an ETag.
const MAX_READ: usize = 20;

pub struct CodeVersions {
    frames: Arc<Frames>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    version: CodeVersion,
    /// The scripts that are to be read once they have arrived, by request.
    arriving: HashMap<String, Url>,
    read_count: usize,
}

impl CodeVersions {
    pub fn new(frames: &Arc<Frames>) -> Self {
        Self { frames: Arc::clone(frames), state: Mutex::default() }
    }

    pub fn current(&self) -> CodeVersion {
        self.state.lock().version.clone()
    }

    pub fn reset(&self) {
        *self.state.lock() = State::default();
    }

    pub fn note_network_event(self: &Arc<Self>, event: &NetworkEvent, session: &Session) {
        match &event.progress {
            Progress::Answered { resource: Resource::Script, response, .. } => {
                self.note_script(&event.request, response)
            }
            Progress::Finished | Progress::Failed(_) => self.read_script(&event.request, session),
            _ => {}
        }
    }

    fn note_script(&self, request: &str, response: &Response) {
        let Some(url) = Url::parse(&response.url).ok().filter(code::is_under_development) else { return };
        let mut state = self.state.lock();
        if let Some(etag) = header(&response.headers, "etag") {
            state.version.add_script(&url, Some(etag));
        } else if state.read_count < MAX_READ {
            state.read_count += 1;
            state.arriving.insert(request.to_owned(), url);
        }
    }

    fn read_script(self: &Arc<Self>, request: &str, session: &Session) {
        let Some(url) = self.state.lock().arriving.remove(request) else { return };
        let body = session.call(GetResponseBody { request_id: request.to_owned() });
        let versions = Arc::clone(self);
        let generation = self.frames.generation();
        tokio::spawn(async move {
            let Ok(body) = body.await else { return };
            if versions.frames.generation() == generation {
                let digest = code::digest_of(&String::from_utf8_lossy(&body.into_bytes()));
                versions.state.lock().version.add_script(&url, digest);
            }
        });
    }
}
