//! Holds a tab's writes in the browser until a person has approved them. `model::holding` decides which.

use std::sync::{Arc, Weak};
use std::time::Duration;

use surefoot_core::evidence::request::{Body, Request};
use surefoot_core::receipt::Write;
use surefoot_core::receipt::WriteError;

use super::World;
use super::interception::Interception;
use super::network::Network;
use super::paused_requests::{Paused, PausedRequests};
use super::request_log::RequestLog;
use super::scripts::Scripts;
use super::watched::Watched;
use crate::cdp::network::SetBypassServiceWorker;
use crate::model::holding::{self, Decision, Holding};
use crate::model::network::Resource;
use crate::script::methods;
use crate::{RawRequest, Traffic};

/// The event that says whose a request is comes from the page, and may come after the browser's pause of it.
const START_EVENT_WAIT: Duration = Duration::from_secs(2);

/// It is called on the reader's task, so it must not wait.
pub trait WriteApprover: Send + Sync {
    /// `page` is the address of the tab that makes it.
    fn needs_approval(&self, page: &str, request: &Request) -> bool;

    /// For a write that is neither an approved action's nor the page's own routine.
    fn hold(&self, write: HeldWrite);
}

pub struct HeldWrites {
    tab: u64,
    scripts: Arc<Scripts>,
    network: Arc<Network>,
    request_log: Arc<RequestLog>,
    interception: Arc<Interception>,
    paused_requests: Arc<PausedRequests>,
    holding: Watched<Holding<Unsent>>,
}

/// A write that has not left. Dropping it fails the request.
pub struct HeldWrite {
    /// As the page made it.
    pub raw: RawRequest,
    pub request: Box<Request>,
    /// The number of the tab that made it.
    pub tab: u64,
    /// It is a form's, and would load a page.
    pub is_page: bool,
    /// Of the action that caused it, if one is known to have.
    pub traffic: Option<Arc<Traffic>>,
    owner: Arc<HeldWrites>,
    key: Key,
}

/// What finds a held write again, and the document that made it.
#[derive(Clone)]
struct Key {
    id: String,
    network_id: String,
    frame: String,
    generation: Option<u64>,
}

enum Unsent {
    Request(Box<Paused>),
    /// The probe keeps it from its WebSocket.
    Message {
        world: World,
        send: u64,
        id: String,
    },
}

impl HeldWrites {
    pub(super) fn new(
        tab: u64,
        is_popup: bool,
        scripts: &Arc<Scripts>,
        network: &Arc<Network>,
        request_log: &Arc<RequestLog>,
        interception: &Arc<Interception>,
        paused_requests: &Arc<PausedRequests>,
    ) -> Self {
        Self {
            tab,
            scripts: Arc::clone(scripts),
            network: Arc::clone(network),
            request_log: Arc::clone(request_log),
            interception: Arc::clone(interception),
            paused_requests: Arc::clone(paused_requests),
            holding: Watched::new(Holding::new(is_popup), scripts.liveness.changes()),
        }
    }

    /// In effect once [`Interception::confirm`] returns. Without a gate, what was held fails.
    pub fn set_approver(&self, approver: Option<Arc<dyn WriteApprover>>) {
        self.switch(approver.is_some() || self.interception.refuser().is_some());
        self.interception.set_approver(approver);
    }

    /// As [`HeldWrites::set_approver`], for one that is asked first and lasts only for a call.
    pub fn set_refuser(&self, refuser: Option<Weak<dyn WriteApprover>>) {
        self.switch(refuser.is_some() || self.interception.approver().is_some());
        self.interception.set_refuser(refuser);
    }

    fn switch(&self, is_on: bool) {
        if self.interception.holds_writes() != is_on {
            // The browser sends whatever is paused when interception ends.
            self.fail_all();
            // A service worker would answer the page's writes itself, and might send them later.
            for session in self.scripts.frames.sessions() {
                session.send(SetBypassServiceWorker { bypass: is_on });
            }
            self.scripts.hold_sockets(is_on);
        }
    }

    pub(crate) fn begin_action(&self) {
        self.holding.update(Holding::note_action);
    }

    /// `generation` is that of the top document which was given input.
    pub(crate) fn note_input(&self, generation: u64) {
        self.holding.update(|holding| holding.note_input(generation));
    }

    pub(crate) fn fail_all(&self) {
        for unsent in self.holding.update(Holding::take_all) {
            self.fail(unsent);
        }
    }

    /// For when the browser may have sent them by itself. Each ends as any write does whose answer is never seen.
    pub(super) fn lose_all(&self) {
        for unsent in self.holding.update(Holding::take_all) {
            match unsent {
                Unsent::Request(paused) => _ = self.change_write(&paused.network_id, |write| write.error = None),
                message => self.fail(message),
            }
        }
    }

    pub(super) fn hold_or_send(self: &Arc<Self>, paused: Paused, raw: RawRequest) {
        let Some(request) = raw.parse().filter(|_| paused.resource != Resource::Report) else {
            return self.paused_requests.send(paused, None);
        };
        let approver = if paused.goes_to_site() { self.approver_for(&request) } else { None };
        match approver.filter(|_| !self.holding.read(|holding| holding.was_released(&paused.network_id))) {
            Some(approver) => self.hold(Unsent::Request(Box::new(paused)), raw, request, approver),
            None => self.paused_requests.send(paused, Some(&request)),
        }
    }

    /// A WebSocket message. With a `send` the probe has paused it, and without one it has left.
    pub(super) fn hold_or_send_message(
        self: &Arc<Self>,
        world: World,
        send: Option<u64>,
        raw: RawRequest,
        is_caused: bool,
    ) {
        let id = format!("socket {} {}", world.document, send.unwrap_or_default());
        let message = Request::new(&raw.method, &raw.url, Body::new(true, raw.post_data.as_deref()));
        let approver = message.as_ref().and_then(|message| self.approver_for(message));
        if let Some(message) = message.clone() {
            let page_url = self.scripts.frames.url();
            self.network.update(|requests| requests.start_message(&id, message, &world.frame, is_caused, &page_url));
        }
        match (send, message, approver) {
            (Some(send), Some(message), Some(approver)) => {
                self.hold(Unsent::Message { world, send, id }, raw, message, approver)
            }
            (Some(send), ..) => self.end_message(&world, send, &id, true),
            (None, ..) => self.network.update(|requests| requests.end_message(&id, true)),
        }
    }

    /// The gate, if it wants this request held.
    fn approver_for(&self, request: &Request) -> Option<Arc<dyn WriteApprover>> {
        let approver = self.interception.approver().filter(|_| !self.network.is_private());
        let mut all = self.interception.refuser().into_iter().chain(approver);
        all.find(|each| each.needs_approval(&self.scripts.frames.url(), request))
    }

    fn hold(self: &Arc<Self>, unsent: Unsent, raw: RawRequest, request: Request, approver: Arc<dyn WriteApprover>) {
        let key = self.key_of(&unsent);
        let is_message = matches!(unsent, Unsent::Message { .. });
        let is_page = matches!(&unsent, Unsent::Request(paused) if paused.resource == Resource::Document);
        if let Err(unsent) = self.holding.update(|holding| holding.hold(&key.id, unsent)) {
            return self.fail(unsent);
        }
        let is_routine = !is_page && self.check_routine(&request);
        let owner = Arc::clone(self);
        tokio::spawn(async move {
            if !is_message {
                let started = owner.holding.changes.until_true(|| owner.request_log.has_started(&key.network_id));
                _ = tokio::time::timeout(START_EVENT_WAIT, started).await;
            }
            let traffic = owner.change_write(&key.network_id, |_| {});
            let write = HeldWrite { raw, request: Box::new(request), tab: owner.tab, is_page, traffic, owner, key };
            match holding::decide(write.traffic.as_deref(), is_routine) {
                Decision::Release => _ = write.release(),
                Decision::Ask if write.owner.is_abandoned(&write.key) => drop(write),
                Decision::Ask => approver.hold(write),
            }
        });
    }

    fn key_of(&self, unsent: &Unsent) -> Key {
        let (id, network_id, frame) = match unsent {
            Unsent::Request(paused) => (&paused.id, &paused.network_id, &paused.frame),
            Unsent::Message { world, id, .. } => (id, id, &world.frame),
        };
        Key {
            id: id.clone(),
            network_id: network_id.clone(),
            frame: frame.clone(),
            generation: self.generation_of(frame),
        }
    }

    fn generation_of(&self, frame: &str) -> Option<u64> {
        self.scripts.frames.read(|tree| tree.get(frame).map(|frame| frame.generation))
    }

    fn check_routine(&self, request: &Request) -> bool {
        let entered = self.network.entered();
        self.holding
            .update(|holding| self.scripts.frames.main(|top| holding.check_routine(request, top, entered.texts())))
    }

    /// Whether the page has aborted the write, or has gone.
    fn is_abandoned(&self, key: &Key) -> bool {
        self.scripts.liveness.is_dead()
            || !self.holding.read(|holding| holding.is_held(&key.id))
            || self.request_log.has_failed(&key.network_id)
            || self.generation_of(&key.frame) != key.generation
    }

    fn change_write(&self, network_id: &str, change: impl FnOnce(&mut Write)) -> Option<Arc<Traffic>> {
        self.network.update(|requests| requests.change_write(network_id, change))
    }

    fn fail(&self, unsent: Unsent) {
        let fail = |write: &mut Write| write.fail(WriteError::NotApproved, false);
        match unsent {
            Unsent::Request(paused) => {
                self.change_write(&paused.network_id, fail);
                paused.fail();
            }
            Unsent::Message { world, send, id } => {
                self.change_write(&id, fail);
                self.end_message(&world, send, &id, false);
            }
        }
    }

    fn end_message(&self, world: &World, send: u64, id: &str, is_sent: bool) {
        self.network.update(|requests| requests.end_message(id, is_sent));
        world.tell(methods::resume_send(send, is_sent));
    }
}

impl HeldWrite {
    /// Notes that a person is asked, and says in its action's receipt that it has not left.
    pub fn mark_as_asked(&self) {
        self.owner.holding.update(|holding| holding.note_asked(&self.request));
        self.owner.change_write(&self.key.network_id, |write| write.error = Some(WriteError::AwaitingApproval));
    }

    /// Sends it. False if it was too late for that.
    pub fn release(self) -> bool {
        let Self { owner, key, request, .. } = &self;
        if owner.is_abandoned(key) {
            return false;
        }
        let Some(unsent) = owner.holding.update(|holding| holding.release(&key.id, &key.network_id)) else {
            return false;
        };
        owner.change_write(&key.network_id, |write| write.error = None);
        match unsent {
            Unsent::Request(paused) => owner.paused_requests.send(*paused, Some(request)),
            Unsent::Message { world, send, id } => owner.end_message(&world, send, &id, true),
        }
        true
    }

    /// Resolves when the page has aborted it, or has gone.
    pub fn abandoned(&self) -> impl Future<Output = ()> + use<> {
        let owner = Arc::clone(&self.owner);
        let key = self.key.clone();
        async move { owner.holding.changes.until_true(|| owner.is_abandoned(&key)).await }
    }
}

impl Drop for HeldWrite {
    fn drop(&mut self) {
        if let Some(unsent) = self.owner.holding.update(|holding| holding.take(&self.key.id)) {
            self.owner.fail(unsent);
        }
    }
}
