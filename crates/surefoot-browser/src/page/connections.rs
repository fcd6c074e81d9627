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

use crate::Error;
use crate::cdp::runtime::Evaluate;
use crate::cdp::target::{AttachToTarget, CloseTarget, CreateTarget, DetachFromTarget};
use crate::cdp::{ProtocolErrorKind, Session};
use crate::model::in_flight::{InFlight, origin_of};
use crate::model::network::{NetworkEvent, Progress, Resource};

/// The only way to close idle connections is this page of the browser's own, which is kept open unseen.
pub const HELPER_URL: &str = "chrome://net-internals/";
/// The query passes through the network process after the order to close, so its answer says that the order is done.
/// It gives nothing while the page is still blank, and false if the page that came is not the one that we need.
const CLOSE_IDLE: &str = "location.href === 'about:blank' ? null : import('chrome://net-internals/browser_bridge.js')
    .then(({ BrowserBridge }) => {
        const bridge = BrowserBridge.getInstance();
        bridge.sendCloseIdleSockets();
        return bridge.sendHSTSQuery('surefoot.invalid');
    })
    .then(() => true, () => false)";
const HELPER_TIMEOUT: Duration = Duration::from_secs(5);
const HELPER_RECHECK: Duration = Duration::from_millis(10);
/// A write goes after this long, however busy its origin is.
const MAX_DELAY: Duration = Duration::from_millis(600);
/// For one write. A helper may crash or hang as any page may, which says nothing of the next one.
const MAX_HELPER_STARTS: usize = 3;

/// The connections of one profile, or of one isolated context, which all its tabs share.
pub struct Connections {
    root: Session,
    context: Option<String>,
    helper: Mutex<Helper>,
    /// The session of the latest helper, and when that was ready.
    started: parking_lot::Mutex<Option<(Session, Instant)>>,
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

#[derive(PartialEq, Eq)]
enum HelperAnswer {
    Closed,
    Loading,
    Unable,
    Dead,
}

impl Connections {
    pub fn new(root: Session, context: Option<String>) -> Self {
        let helper = Mutex::new(Helper::NotStarted);
        Self { root, context, helper, started: parking_lot::Mutex::default(), in_flight: watch::Sender::default() }
    }

    /// The browser never answers for a page that has crashed, so the next write would wait for it in vain.
    pub fn note_crash(&self, session: &Session) {
        if self.started.lock().take_if(|(helper, _)| helper.id == session.id).is_some() {
            self.root.send(DetachFromTarget { session_id: session.id.to_string() });
            session.abandon(&Error::Crashed);
        }
    }

    /// The time that a helper took to start does not count, since the requests that were queued meanwhile leave only then.
    fn deadline_of_write(&self, paused_at: Instant) -> Instant {
        self.started.lock().as_ref().map_or(paused_at, |(_, ready_at)| paused_at.max(*ready_at)) + MAX_DELAY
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

    /// A helper that is running has closed the idle connections once when this returns.
    async fn start_helper(&self) -> Helper {
        let browser_context_id = self.context.clone();
        let page =
            CreateTarget { url: HELPER_URL, hidden: true, background: true, browser_context_id, ..Default::default() };
        let Ok(created) = self.root.call(page).await else { return Helper::Unavailable };
        let once_loaded = async {
            let Ok(attached) = self.root.call(AttachToTarget::new(&created.target_id)).await else {
                return Helper::NotStarted;
            };
            let session = self.root.sibling(attached.session_id);
            loop {
                match close_idle_through(&session).await {
                    HelperAnswer::Closed => {
                        *self.started.lock() = Some((session.clone(), Instant::now()));
                        return Helper::Running(session);
                    }
                    HelperAnswer::Unable => return Helper::Unavailable,
                    HelperAnswer::Dead => return Helper::NotStarted,
                    HelperAnswer::Loading => tokio::time::sleep(HELPER_RECHECK).await,
                }
            }
        };
        let helper = timeout(HELPER_TIMEOUT, once_loaded).await.unwrap_or(Helper::NotStarted);
        if !matches!(helper, Helper::Running(_)) {
            self.root.send(CloseTarget { target_id: created.target_id });
        }
        helper
    }
}

impl Turn<'_> {
    /// Leaves `origin` with no idle connection, unless it stays busy for long after `paused_at`.
    pub async fn clear(&mut self, origin: &str, paused_at: Instant) {
        let connections = self.connections;
        let deadline = || connections.deadline_of_write(paused_at);
        loop {
            self.connections.wait_for_recent_requests(origin, deadline()).await;
            let began = Instant::now();
            self.close_idle().await;
            // Images and the like are not paused, so one may have begun while the connections were being closed.
            if !self.connections.in_flight.borrow().has_changed_since(origin, began) || Instant::now() >= deadline() {
                return;
            }
        }
    }

    pub async fn close_idle(&mut self) {
        match &*self.helper {
            Helper::Unavailable => return,
            Helper::NotStarted => {}
            Helper::Running(session) => {
                if timeout(HELPER_TIMEOUT, close_idle_through(session)).await == Ok(HelperAnswer::Closed) {
                    return;
                }
            }
        }
        for _ in 0..MAX_HELPER_STARTS {
            *self.helper = self.connections.start_helper().await;
            if !matches!(*self.helper, Helper::NotStarted) {
                break;
            }
        }
        if !matches!(*self.helper, Helper::Running(_)) {
            tracing::warn!("idle connections cannot be closed before a write");
        }
    }
}

async fn close_idle_through(helper: &Session) -> HelperAnswer {
    match helper.call(Evaluate { await_promise: true, ..Evaluate::new(CLOSE_IDLE) }).await {
        Ok(done) => match done.result.value.and_then(|value| value.as_bool()) {
            Some(true) => HelperAnswer::Closed,
            Some(false) => HelperAnswer::Unable,
            None => HelperAnswer::Loading,
        },
        // The blank page went while it was asked.
        Err(Error::Protocol(error)) if error.kind == ProtocolErrorKind::TargetGone => HelperAnswer::Loading,
        Err(_) => HelperAnswer::Dead,
    }
}
