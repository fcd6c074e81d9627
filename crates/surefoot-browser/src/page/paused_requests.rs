//! Lets a tab's paused requests go: a write on a new connection, and the others at once unless a write is ahead of them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use surefoot_core::evidence::request::Request;
use tokio::time::{Instant, timeout};

use super::World;
use super::connections::Connections;
use super::interception::{Interception, Routing};
use super::network::Network;
use crate::cdp::Session;
use crate::cdp::fetch::{ContinueRequest, FailReason, FailRequest, FulfillRequest, PausedRequest};
use crate::model::in_flight::origin_of;
use crate::model::network::Resource;
use crate::script::methods;

/// For the browser to say that a write has its connection.
const LEAVING_WAIT: Duration = Duration::from_millis(100);

pub struct PausedRequests {
    network: Arc<Network>,
    interception: Arc<Interception>,
    connections: Arc<Connections>,
    /// How many of the tab's requests wait their turn.
    queued: AtomicUsize,
}

/// A paused request that the origin policy allows, with what is to be done with it.
pub struct Paused {
    /// Of this pause.
    pub id: String,
    pub network_id: String,
    pub frame: String,
    pub resource: Resource,
    origin: String,
    routing: Routing,
    session: Session,
}

impl Paused {
    pub fn new(paused: &PausedRequest, routing: Routing, session: &Session) -> Self {
        Self {
            id: paused.id.clone(),
            network_id: paused.network_id.clone(),
            frame: paused.frame.clone(),
            resource: paused.resource,
            origin: origin_of(&paused.request.url).to_owned(),
            routing,
            session: session.clone(),
        }
    }

    /// False if a route answers it in the site's place.
    pub fn goes_to_site(&self) -> bool {
        !matches!(self.routing, Routing::Answer { .. })
    }

    pub fn fail(self) {
        // Any other reason would put an error page in the place of a form.
        let reason =
            if self.resource == Resource::Document { FailReason::Aborted } else { FailReason::BlockedByClient };
        self.session.send(FailRequest::new(&self.id, reason));
    }

    fn resume(self) {
        let Self { id, session, routing, .. } = self;
        match routing {
            Routing::Send => session.send(ContinueRequest::new(&id, None)),
            Routing::SendWith(headers) => session.send(ContinueRequest::new(&id, Some(headers))),
            Routing::Answer { status, headers, body } => session.send(FulfillRequest::new(&id, status, headers, &body)),
        }
    }
}

impl PausedRequests {
    pub fn new(network: &Arc<Network>, interception: &Arc<Interception>, connections: Arc<Connections>) -> Self {
        let network = Arc::clone(network);
        let interception = Arc::clone(interception);
        Self { network, interception, connections, queued: AtomicUsize::new(0) }
    }

    /// `request` is `None` for one that cannot be a write.
    pub fn send(self: &Arc<Self>, paused: Paused, request: Option<&Request>) {
        let is_write = paused.goes_to_site() && request.is_some_and(|request| self.network.must_not_be_resent(request));
        // A page that loaded first would end the writes that were made before it.
        let is_behind_write = (paused.resource == Resource::Document && self.queued.load(Ordering::Relaxed) > 0)
            || self.connections.has_queued_write(&paused.origin);
        if is_write || is_behind_write {
            self.queued.fetch_add(1, Ordering::Relaxed);
            self.connections.update(|all| all.queue(&paused.network_id, &paused.origin, is_write));
            tokio::spawn(Arc::clone(self).send_in_turn(paused, is_write, Instant::now()));
        } else {
            // Its own event may come only after it has left.
            self.connections.update(|all| all.begin(&paused.network_id, &paused.origin));
            paused.resume();
        }
    }

    /// To pause a request, the browser copies all of its body to us, at a tenth of a second for each megabyte. So the
    /// probe pauses one with a large body in the page, and it then leaves with no pause in the browser.
    pub fn send_large_body(self: &Arc<Self>, world: World, send: u64) {
        self.interception.let_writes_pass();
        let paused_requests = Arc::clone(self);
        tokio::spawn(async move {
            paused_requests.interception.await_confirmations().await;
            let mut turn = paused_requests.connections.turn().await;
            turn.close_idle().await;
            world.tell(methods::resume_send(send, true));
        });
    }

    async fn send_in_turn(self: Arc<Self>, paused: Paused, is_write: bool, paused_at: Instant) {
        let id = paused.network_id.clone();
        let origin = paused.origin.clone();
        let mut turn = self.connections.turn().await;
        if is_write {
            turn.clear(&origin, paused_at).await;
        }
        self.connections.update(|all| all.release(&id, &origin));
        paused.resume();
        if is_write {
            _ = timeout(LEAVING_WAIT, self.network.until_left(&id)).await;
            self.connections.update(|all| all.note_write_left(&origin));
        }
        self.queued.fetch_sub(1, Ordering::Relaxed);
    }
}
