//! Sends each write on a new connection.
//!
//! When a connection that was used before breaks with no answer, Chromium sends the request again, even a POST that the
//! site has stored. On a new connection it does not. So a write is paused while the browser closes its idle connections,
//! which leaves streams and other requests under way alone.
//!
//! A request that ends just then would leave its connection to the write. So the write first waits for the requests that
//! any tab has just made to its origin, and later ones wait for the write.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use surefoot_core::evidence::request::Request;
use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};

use super::in_flight::{InFlight, origin_of};
use super::intercept::{Paused, Ruling};
use super::script::Evaluated;
use super::{Page, State, World};
use crate::cdp::Session;
use crate::{Error, Result};

/// The only way to close idle connections is this page of the browser's own, which is kept open unseen.
pub(crate) const HELPER_URL: &str = "chrome://net-internals/";
/// The query passes through the network process after the order to close, so its answer says that the order is done.
const CLOSE_IDLE: &str = "import('chrome://net-internals/browser_bridge.js').then(({ BrowserBridge }) => {
    const bridge = BrowserBridge.getInstance();
    bridge.sendCloseIdleSockets();
    return bridge.sendHSTSQuery('surefoot.invalid');
})";
const HELPER_DEADLINE: Duration = Duration::from_secs(5);
const HELPER_RECHECK: Duration = Duration::from_millis(10);
/// A write goes after this long, however busy its origin is.
const MAX_DELAY: Duration = Duration::from_millis(600);
/// For the browser to say that a write has its connection.
const LEAVING_WAIT: Duration = Duration::from_millis(100);

/// The connections of one profile, or of one isolated context.
pub(crate) struct Connections {
    root: Session,
    context: Option<String>,
    /// Whoever holds it is about to send. The lock is fair, so requests keep their order.
    helper: tokio::sync::Mutex<Helper>,
    in_flight: watch::Sender<InFlight>,
}

enum Helper {
    NotStarted,
    Running(Session),
    /// A policy forbids the page, or this browser has none. A resend is then noticed, and not prevented.
    Unavailable,
}

impl Connections {
    pub fn new(root: Session, context: Option<String>) -> Arc<Self> {
        Arc::new(Self {
            root,
            context,
            helper: tokio::sync::Mutex::new(Helper::NotStarted),
            in_flight: watch::Sender::default(),
        })
    }

    pub(super) fn note_request(&self, id: &str, url: &str) {
        self.in_flight.send_modify(|all| all.begin(id, origin_of(url)));
    }

    pub(super) fn note_end(&self, id: &str) {
        self.in_flight.send_modify(|all| all.end(id));
    }

    /// Images and the like are not paused, so one may begin while the connections are being closed.
    async fn make_way(&self, origin: &str, helper: &mut Helper, deadline: Instant) {
        loop {
            self.wait_for_neighbours(origin, deadline).await;
            let began = Instant::now();
            self.close_idle(helper).await;
            if !self.in_flight.borrow().has_changed_since(origin, began) || Instant::now() >= deadline {
                return;
            }
        }
    }

    async fn wait_for_neighbours(&self, origin: &str, deadline: Instant) {
        let mut in_flight = self.in_flight.subscribe();
        loop {
            let until = in_flight.borrow_and_update().busy_until(origin).map(|until| until.min(deadline));
            let Some(until) = until.filter(|until| *until > Instant::now()) else { return };
            _ = timeout_at(until, in_flight.changed()).await;
        }
    }

    async fn close_idle(&self, helper: &mut Helper) {
        if let Helper::Running(session) = helper
            && let Ok(Ok(())) = timeout(HELPER_DEADLINE, close_idle(session)).await
        {
            return;
        }
        if !matches!(helper, Helper::Unavailable) {
            *helper = match self.start_helper().await {
                Ok(session) => Helper::Running(session),
                // A busy machine may do better next time.
                Err(Error::Unresponsive) if matches!(helper, Helper::Running(_)) => Helper::NotStarted,
                Err(error) => {
                    tracing::warn!(%error, "idle connections cannot be closed before a write");
                    Helper::Unavailable
                }
            };
        }
    }

    /// It has closed the idle connections once when this returns.
    async fn start_helper(&self) -> Result<Session> {
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Ids {
            target_id: String,
            session_id: String,
        }
        let mut page = json!({ "url": HELPER_URL, "hidden": true, "background": true });
        if let Some(context) = &self.context {
            page["browserContextId"] = context.as_str().into();
        }
        let Ids { target_id, .. } = self.root.call("Target.createTarget", page).await?;
        let attach = json!({ "targetId": target_id, "flatten": true });
        let session = self.root.sibling(&self.root.call::<Ids>("Target.attachToTarget", attach).await?.session_id);
        // Until the page has loaded, the call fails.
        let once_loaded = async {
            while close_idle(&session).await.is_err() {
                tokio::time::sleep(HELPER_RECHECK).await;
            }
        };
        if timeout(HELPER_DEADLINE, once_loaded).await.is_err() {
            self.root.send("Target.closeTarget", json!({ "targetId": target_id }));
            return Err(Error::Unresponsive);
        }
        Ok(session)
    }
}

async fn close_idle(helper: &Session) -> Result<()> {
    let done: Evaluated =
        helper.call("Runtime.evaluate", json!({ "expression": CLOSE_IDLE, "awaitPromise": true })).await?;
    done.exception_details.map_or(Ok(()), |exception| Err(Error::Threw(exception.text)))
}

impl State {
    /// Analytics and polls are left their connections, since sending one twice does no harm.
    fn needs_new_connection(&self, request: &Request) -> bool {
        let Some(traffic) = &self.network.current else { return false };
        let is_background = request.background(false).is_some() && !self.network.entered.is_carried_by(request);
        request.is_write(&self.frames.main().url, &traffic.reads) && !is_background && !self.network.is_polled(request)
    }
}

impl Page {
    /// Lets a paused request go.
    pub(super) fn send_paused(
        self: &Arc<Self>,
        paused: Paused,
        request: Option<&Request>,
        ruling: Ruling,
        session: &Session,
    ) {
        let mut state = self.state.lock();
        let is_write =
            !matches!(ruling, Ruling::Answer { .. }) && request.is_some_and(|own| state.needs_new_connection(own));
        let (id, origin) = (paused.network_id.clone(), origin_of(&paused.request.url).to_owned());
        // A page that loaded first would end the writes that were made before it.
        let is_behind_write = (state.interception.queued_writes > 0 && paused.resource_type == "Document")
            || self.connections.in_flight.borrow().has_queued_write(&origin);
        if !is_write && !is_behind_write {
            // The page may announce it only after it has left.
            self.connections.note_request(&id, &paused.request.url);
            return paused.rule(session, ruling);
        }
        state.interception.queued_writes += 1;
        self.connections.in_flight.send_modify(|all| all.queue(&id, &origin, is_write));
        let (page, session, deadline) = (Arc::clone(self), session.clone(), Instant::now() + MAX_DELAY);
        tokio::spawn(async move {
            let connections = &page.connections;
            let mut helper = connections.helper.lock().await;
            if is_write {
                connections.make_way(&origin, &mut helper, deadline).await;
            }
            connections.in_flight.send_modify(|all| all.release(&id, &origin));
            paused.rule(&session, ruling);
            if is_write {
                let has_left = |state: &mut State| {
                    state.network.open.get(&id).is_none_or(|open| open.left_at.is_some()).then_some(())
                };
                _ = timeout(LEAVING_WAIT, page.until(has_left)).await;
                connections.in_flight.send_modify(|all| all.note_write_left(&origin));
            }
            page.state.lock().interception.queued_writes -= 1;
        });
    }

    /// The browser would copy all of the body to us to pause its request, at a tenth of a second for each megabyte.
    pub(super) fn make_way_for_large_body(self: &Arc<Self>, world: World, gate: u64) {
        self.change_rules(|rules| rules.lets_writes_pass = true);
        let page = Arc::clone(self);
        tokio::spawn(async move {
            page.await_rules().await;
            let mut helper = page.connections.helper.lock().await;
            page.connections.close_idle(&mut helper).await;
            world.open_gate(gate, true);
        });
    }
}
