//! Gives each write a new connection.
//!
//! When a connection that was used before breaks with no answer, Chromium sends the request again, even a POST that the
//! site has stored. On a new connection it does not. So a write is paused while the browser closes its idle connections,
//! which leaves streams and other requests under way alone.
//!
//! A request that ends just then would leave its connection to the write. So the write first waits for the requests that
//! any tab has just made to its origin, and later ones wait for the write.

use std::time::Duration;

use tokio::sync::{Mutex, MutexGuard, watch};
use tokio::time::{Instant, timeout, timeout_at};

use crate::cdp::Session;
use crate::cdp::runtime::Evaluate;
use crate::cdp::target::{AttachToTarget, CloseTarget, CreateTarget};
use crate::model::in_flight::{InFlight, origin_of};
use crate::model::network::{NetworkEvent, Progress, Resource};
use crate::{Error, Result};

/// The only way to close idle connections is this page of the browser's own, which is kept open unseen.
pub const HELPER_URL: &str = "chrome://net-internals/";
/// The query passes through the network process after the order to close, so its answer says that the order is done.
const CLOSE_IDLE: &str = "import('chrome://net-internals/browser_bridge.js').then(({ BrowserBridge }) => {
    const bridge = BrowserBridge.getInstance();
    bridge.sendCloseIdleSockets();
    return bridge.sendHSTSQuery('surefoot.invalid');
})";
const HELPER_TIMEOUT: Duration = Duration::from_secs(5);
const HELPER_RECHECK: Duration = Duration::from_millis(10);

/// The connections of one profile, or of one isolated context, which all its tabs share.
pub struct Connections {
    root: Session,
    context: Option<String>,
    helper: Mutex<Helper>,
    in_flight: watch::Sender<InFlight>,
}

/// The right to send the next queued request. Turns are given in order, so requests keep theirs.
pub(super) struct Turn<'a> {
    connections: &'a Connections,
    helper: MutexGuard<'a, Helper>,
}

enum Helper {
    NotStarted,
    Running(Session),
    /// A policy forbids the page, or this browser has none. A resend is then noticed, and not prevented.
    Unavailable,
}

impl Connections {
    pub fn new(root: Session, context: Option<String>) -> Self {
        Self { root, context, helper: Mutex::new(Helper::NotStarted), in_flight: watch::Sender::default() }
    }

    pub(super) async fn turn(&self) -> Turn<'_> {
        Turn { connections: self, helper: self.helper.lock().await }
    }

    pub(super) fn update(&self, change: impl FnOnce(&mut InFlight)) {
        self.in_flight.send_modify(change);
    }

    pub(super) fn has_queued_write(&self, origin: &str) -> bool {
        self.in_flight.borrow().has_queued_write(origin)
    }

    pub(super) fn note_network_event(&self, NetworkEvent { request, progress, .. }: &NetworkEvent) {
        match progress {
            Progress::Started(start) => self.update(|all| all.begin(request, origin_of(&start.request.url))),
            // The end of an answer that the page does not read is reported 50 ms late, so its start stands in for it.
            Progress::Answered { resource: Resource::Data, .. } | Progress::Finished | Progress::Failed(_) => {
                self.update(|all| all.end(request))
            }
            _ => {}
        }
    }

    async fn wait_for_recent_requests(&self, origin: &str, deadline: Instant) {
        let mut in_flight = self.in_flight.subscribe();
        loop {
            let until = in_flight.borrow_and_update().busy_until(origin).map(|until| until.min(deadline));
            let Some(until) = until.filter(|until| *until > Instant::now()) else { return };
            _ = timeout_at(until, in_flight.changed()).await;
        }
    }

    /// The helper has closed the idle connections once when this returns.
    async fn start_helper(&self) -> Result<Session> {
        let browser_context_id = self.context.clone();
        let page =
            CreateTarget { url: HELPER_URL, hidden: true, background: true, browser_context_id, ..Default::default() };
        let target_id = self.root.call(page).await?.target_id;
        let session = self.root.sibling(self.root.call(AttachToTarget::new(&target_id)).await?.session_id);
        // Until the page has loaded, the call fails.
        let once_loaded = async {
            while close_idle_through(&session).await.is_err() {
                tokio::time::sleep(HELPER_RECHECK).await;
            }
        };
        if timeout(HELPER_TIMEOUT, once_loaded).await.is_err() {
            self.root.send(CloseTarget { target_id });
            return Err(Error::Unresponsive);
        }
        Ok(session)
    }
}

impl Turn<'_> {
    /// Leaves `origin` with no idle connection, unless it stays busy until the deadline.
    pub async fn clear(&mut self, origin: &str, deadline: Instant) {
        loop {
            self.connections.wait_for_recent_requests(origin, deadline).await;
            let began = Instant::now();
            self.close_idle().await;
            // Images and the like are not paused, so one may have begun while the connections were being closed.
            if !self.connections.in_flight.borrow().has_changed_since(origin, began) || Instant::now() >= deadline {
                return;
            }
        }
    }

    pub async fn close_idle(&mut self) {
        let was_running = match &*self.helper {
            Helper::Unavailable => return,
            Helper::NotStarted => false,
            Helper::Running(session) => match timeout(HELPER_TIMEOUT, close_idle_through(session)).await {
                Ok(Ok(())) => return,
                _ => true,
            },
        };
        *self.helper = match self.connections.start_helper().await {
            Ok(session) => Helper::Running(session),
            // A busy machine may do better next time.
            Err(Error::Unresponsive) if was_running => Helper::NotStarted,
            Err(error) => {
                tracing::warn!(%error, "idle connections cannot be closed before a write");
                Helper::Unavailable
            }
        };
    }
}

async fn close_idle_through(helper: &Session) -> Result<()> {
    let done = helper.call(Evaluate { await_promise: true, ..Evaluate::new(CLOSE_IDLE) }).await?;
    done.exception_details.map_or(Ok(()), |thrown| Err(Error::Threw(thrown.message())))
}
