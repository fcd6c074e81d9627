//! Feeds a tab's network events to its [`RequestTracker`], and fetches the answers that the tracker wants to read.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use surefoot_core::evidence::answer::MAX_BODY_BYTES;
use surefoot_core::evidence::request::Request;
use tokio::time::{Instant, timeout, timeout_at};

use super::connections::Connections;
use super::frames::Frames;
use super::watched::{Changes, Watched};
use crate::cdp::network::GetResponseBody;
use crate::cdp::{self, Session};
use crate::model::frame_event::FrameEvent;
use crate::model::network::NetworkEvent;
use crate::model::requests::{EventContext, RequestTracker};
use crate::model::traffic::Entry;
use crate::{Entered, Traffic};

/// A short answer's body comes with its headers. One that takes longer than this is judged by its status until it ends.
const BODY_WAIT: Duration = Duration::from_millis(150);
/// The browser has the body at hand, unless it is too busy to say so.
const FETCH_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Network {
    frames: Arc<Frames>,
    connections: Arc<Connections>,
    requests: Watched<RequestTracker>,
    is_private: AtomicBool,
}

impl Network {
    pub(super) fn new(frames: &Arc<Frames>, connections: &Arc<Connections>, is_local: bool, changes: &Changes) -> Self {
        Self {
            frames: Arc::clone(frames),
            connections: Arc::clone(connections),
            requests: Watched::new(RequestTracker::new(is_local), changes),
            is_private: AtomicBool::new(false),
        }
    }

    /// While a person has the tab, what it sends is no action's, and is neither held nor logged.
    pub fn set_private(&self, is_private: bool) {
        self.is_private.store(is_private, Ordering::Relaxed);
        self.update(|requests| requests.attribution.current = None);
    }

    pub fn entered(&self) -> Entered {
        self.read(|requests| requests.attribution.entered.clone())
    }

    /// Whether the page still waits for code or data that its last action asked for.
    pub fn has_unanswered_read(&self) -> bool {
        self.current_traffic().is_some_and(|traffic| traffic.has_unanswered_read())
    }

    /// Makes the texts of a page tool's input what is entered.
    pub fn set_entered<'a>(&self, texts: impl IntoIterator<Item = &'a str>) {
        let mut entered = Entered::default();
        for text in texts {
            entered.add(None, text);
        }
        self.change_entered(|earlier| *earlier = entered);
    }

    /// For what goes into no text field, such as the names of files.
    pub fn add_entered(&self, text: &str) {
        self.change_entered(|entered| entered.add(None, text));
    }

    pub fn forget_entered(&self) {
        self.set_entered([]);
    }

    /// The cookies that the page has refreshed of its own accord since this was last asked.
    pub fn take_refreshed_cookies(&self) -> Vec<String> {
        self.update(|requests| requests.attribution.refreshed_cookies.drain().collect())
    }

    pub(crate) fn change_entered(&self, change: impl FnOnce(&mut Entered)) {
        self.update(|requests| change(&mut requests.attribution.entered));
    }

    /// From here on, what the tab sends may be this action's.
    pub(crate) fn begin_action(&self, traffic: &Arc<Traffic>) {
        self.update(|requests| requests.attribution.current = Some(Arc::clone(traffic)));
    }

    /// The fingerprints of the submits that may have posted the present page, newest first.
    pub(crate) fn submits_that_led_here(&self) -> Vec<String> {
        let url = self.frames.main(|top| top.fetch.url.clone());
        self.read(|requests| requests.attribution.submits_to(&url))
    }

    pub(super) fn read<R>(&self, read: impl FnOnce(&RequestTracker) -> R) -> R {
        self.requests.read(read)
    }

    pub(super) fn update<R>(&self, change: impl FnOnce(&mut RequestTracker) -> R) -> R {
        self.requests.update(change)
    }

    pub(super) fn is_private(&self) -> bool {
        self.is_private.load(Ordering::Relaxed)
    }

    pub(super) fn current_traffic(&self) -> Option<Arc<Traffic>> {
        self.read(|requests| requests.attribution.current.clone())
    }

    pub(super) fn must_not_be_resent(&self, request: &Request) -> bool {
        self.read(|requests| self.frames.main(|top| requests.attribution.must_not_be_resent(request, &top.url)))
    }

    /// Resolves when the request has its connection, or has ended.
    pub(super) async fn until_left(&self, request: &str) {
        self.requests.changes.until_true(|| self.read(|requests| requests.has_left(request))).await
    }

    /// A form may post straight into a new tab, so a popup goes on with its opener's action.
    pub(super) fn inherit(&self, opener: &Self) {
        self.set_private(opener.is_private());
        let traffic = opener.current_traffic();
        let entered = opener.entered();
        self.update(|requests| {
            requests.attribution.current = traffic;
            requests.attribution.entered = entered;
        });
    }

    pub(super) fn service_workers(&self) -> Vec<Session> {
        self.read(|requests| {
            requests.service_workers.iter().map(|id| self.frames.session.sibling(id.clone())).collect()
        })
    }

    pub(super) fn add_service_worker(&self, session: &Session) {
        self.update(|requests| requests.service_workers.push(session.id.clone()));
        cdp::network::watch(session);
    }

    pub(super) fn lose_session(&self, session: &str) {
        self.update(|requests| {
            requests.service_workers.retain(|worker| **worker != *session);
            requests.cut_off_source(session);
        });
    }

    /// Gives what the event means for a frame, if it is about a frame's document.
    pub(super) fn apply(
        self: &Arc<Self>,
        event: &NetworkEvent,
        session: &Session,
        is_offline: bool,
    ) -> Option<FrameEvent> {
        self.connections.note_network_event(event);
        let follow_up = self.update(|requests| {
            self.frames.read(|frames| requests.apply(event, &EventContext { frames, session: &session.id, is_offline }))
        });
        if let Some(entry) = follow_up.answer_to_read {
            tokio::spawn(Arc::clone(self).read_answer(event.request.clone(), entry, session.clone()));
        }
        follow_up.frame_event
    }

    /// Settling waits until this has concluded the write.
    async fn read_answer(self: Arc<Self>, request: String, entry: Entry, session: Session) {
        let body = self.fetch_body(&request, &session).await;
        let text = body.as_deref().map(String::from_utf8_lossy);
        self.update(|requests| requests.finish_reading(&request, &entry, text.as_deref()));
    }

    /// The browser gives a body only once all of it has arrived, so it is asked again as more comes.
    async fn fetch_body(&self, request: &str, session: &Session) -> Option<Vec<u8>> {
        let received = || self.read(|requests| requests.received_bytes(request));
        let deadline = Instant::now() + BODY_WAIT;
        loop {
            let so_far = received();
            let is_last_try = so_far.is_none() || Instant::now() >= deadline;
            if so_far.is_some_and(|bytes| bytes > MAX_BODY_BYTES) {
                return None;
            }
            match timeout(FETCH_TIMEOUT, session.call(GetResponseBody { request_id: request.to_owned() })).await {
                Ok(Ok(body)) => return Some(body.into_bytes()).filter(|body| body.len() <= MAX_BODY_BYTES),
                _ if is_last_try => return None,
                _ => _ = timeout_at(deadline, self.requests.changes.until_true(|| received() != so_far)).await,
            }
        }
    }
}
