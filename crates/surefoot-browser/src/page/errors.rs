//! What has broken in a tab: errors that its scripts left uncaught, and requests that failed.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use parking_lot::Mutex;
use surefoot_core::origin::is_local;
use surefoot_core::receipt::Write;
use tokio::time::{Instant, timeout};

use super::scripts::Scripts;
use crate::NotedError;
use crate::cdp::json;
use crate::model::errors::{ErrorLog, Top};
use crate::model::network::NetworkEvent;

const MAX_FRAMES: usize = 30;
/// Each document is asked only once, so a stuck one costs this once.
const FRAME_TIMEOUT: Duration = Duration::from_millis(500);

pub struct Errors {
    scripts: Arc<Scripts>,
    log: Mutex<ErrorLog>,
}

impl Errors {
    pub(super) fn new(scripts: &Arc<Scripts>) -> Self {
        Self { scripts: Arc::clone(scripts), log: Mutex::default() }
    }

    /// Whether the page is served by this machine, and so is most likely being worked on.
    pub fn is_page_local(&self) -> bool {
        is_local(&self.scripts.frames.url())
    }

    /// A document keeps its errors until our script is first called in it, which a hidden frame's never is otherwise.
    pub async fn hear_from_all_frames(&self) {
        let scripts = &self.scripts;
        let unheard = scripts.frames.read(|tree| {
            tree.ids_where(|_, frame| frame.document.is_none() && !frame.is_error_page && frame.loading.is_none())
        });
        join_all(unheard.iter().take(MAX_FRAMES).map(|frame| timeout(FRAME_TIMEOUT, scripts.world(frame)))).await;
    }

    /// What the action that began then has caused, and whatever else is news. Each is given only once, and none
    /// that is about the `writes` which the reply tells of anyway.
    pub fn take_untold(&self, began: Instant, writes: &[Write]) -> Vec<NotedError> {
        let generation = self.scripts.frames.generation();
        let mut log = self.log.lock();
        log.note_told_writes(writes);
        let mut untold = log.take_untold(began, generation);
        untold.retain(|error| !writes.iter().any(|write| error.is_about(write)));
        untold
    }

    /// The site's own, oldest first, whichever of its pages they came in.
    pub fn uncaught_since(&self, began: Instant) -> Vec<NotedError> {
        self.log.lock().own_since(began).filter(|error| error.is_uncaught()).cloned().collect()
    }

    /// The site's own in the present page, oldest first.
    pub fn of_page(&self) -> Vec<NotedError> {
        let generation = self.scripts.frames.generation();
        self.log.lock().own_of_page(generation).cloned().collect()
    }

    /// Whether the present page's own code has thrown, or one of its scripts has not loaded.
    pub fn has_code_stopped(&self) -> bool {
        let generation = self.scripts.frames.generation();
        self.log.lock().own_of_page(generation).any(|error| error.stops_code)
    }

    pub(crate) fn begin_action(&self) {
        self.log.lock().begin_period();
    }

    pub(super) fn note_new_page(&self) {
        self.log.lock().note_new_page();
    }

    /// The page can send anything here, so what does not fit is ignored.
    pub(super) fn note_thrown(&self, text: &str) {
        if let Ok(thrown) = json::decode(text) {
            self.change(|log, top| log.note_thrown(thrown, top));
        }
    }

    pub(super) fn note_network_event(&self, event: &NetworkEvent) {
        self.change(|log, top| log.note_network_event(event, top));
    }

    fn change(&self, change: impl FnOnce(&mut ErrorLog, &Top)) {
        let frames = &self.scripts.frames;
        let mut log = self.log.lock();
        frames.main(|top| change(&mut log, &Top { frame: &frames.top, url: &top.url, generation: top.generation }));
    }
}
