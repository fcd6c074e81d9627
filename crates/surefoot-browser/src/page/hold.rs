//! Keeps a tab's writes in the browser until a person has approved them.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use surefoot_core::evidence::request::{Background, Request};
use surefoot_core::evidence::routine::Routine;
use surefoot_core::evidence::write::{AWAITING_APPROVAL, NOT_APPROVED};

use super::intercept::{HeldRequest, Paused, Ruling};
use super::{Page, State, Traffic, World};
use crate::cdp::Session;

/// The page announces a request, and so whose it is, by another way than the browser's pause of it.
const ANNOUNCEMENT_WAIT: Duration = Duration::from_secs(2);
/// Further writes fail until some have been answered.
const MAX_HELD: usize = 20;
const MAX_REMEMBERED: usize = 500;

/// It is called on the reader's task, so it must not wait.
pub trait Keeper: Send + Sync {
    /// `page` is the address of the tab that makes it.
    fn needs_approval(&self, page: &str, request: &Request) -> bool;

    /// For a write that is neither an approved action's nor the page's own routine.
    fn keep(&self, write: HeldWrite);
}

/// A write that has not left. Dropping it fails the request.
pub struct HeldWrite {
    /// As the page made it.
    pub raw: HeldRequest,
    pub request: Box<Request>,
    pub page: Arc<Page>,
    /// It is a form's, and would load a page.
    pub is_page: bool,
    /// Of the action that caused it, if one is known to have.
    pub traffic: Option<Arc<Traffic>>,
    id: String,
    network_id: String,
    /// The frame that made it, and which of its documents.
    source: (String, Option<u64>),
}

#[derive(Default)]
pub(crate) struct Holding {
    /// The last top document that was given input.
    pub input_in: Option<u64>,
    /// A popup does its opener's bidding, until it is acted on itself.
    pub is_servant: bool,
    /// Where a write was kept back. A page may send it again as it loads.
    asked: HashSet<String>,
    waiting: HashMap<String, Waiting>,
    /// A redirect pauses the same request again.
    released: VecDeque<String>,
    /// A top document, and what it sends by itself.
    routine: (u64, Routine),
}

enum Waiting {
    Request {
        paused: Box<Paused>,
        ruling: Ruling,
        session: Session,
    },
    /// The probe keeps it from its WebSocket.
    Message {
        world: World,
        gate: u64,
        id: String,
    },
}

/// A service worker would answer the page's writes itself, and might send them later.
pub(super) fn bypass_service_workers(session: &Session, bypass: bool) {
    session.send("Network.setBypassServiceWorker", json!({ "bypass": bypass }));
}

fn place_of(request: &Request) -> &str {
    &request.url[..url::Position::AfterPath]
}

impl Waiting {
    fn fail(self, state: &mut State) {
        match self {
            Self::Request { paused, session, .. } => {
                state.network.change_write(&paused.network_id, |write| write.fail(NOT_APPROVED, false));
                // Any other reason would put an error page in the place of a form.
                let reason = if paused.resource_type == "Document" { "Aborted" } else { "BlockedByClient" };
                session.send("Fetch.failRequest", json!({ "requestId": paused.request_id, "errorReason": reason }));
            }
            Self::Message { world, gate, id } => {
                state.network.change_write(&id, |write| write.fail(NOT_APPROVED, false));
                state.network.end_message(&id, false);
                world.open_gate(gate, false);
            }
        }
    }
}

impl State {
    /// Whether the page makes this write by itself, as it does while it loads or polls.
    fn is_routine(&mut self, request: &Request) -> bool {
        let generation = self.frames.main().generation;
        let Holding { routine, input_in, is_servant, asked, .. } = &mut self.holding;
        // A `data:` page is the agent's own writing.
        if !self.frames.main().url.starts_with("http") || *is_servant {
            return false;
        }
        if routine.0 != generation {
            *routine = (generation, Routine::default());
        }
        if *input_in == Some(generation) {
            return routine.1.includes(request, self.network.entered.texts());
        }
        let is_new = !asked.contains(place_of(request)) || request.background(false) == Some(Background::Poll);
        if is_new {
            routine.1.learn(request);
        }
        is_new
    }

    fn generation_of(&self, frame: &str) -> Option<u64> {
        self.frames.get(frame).map(|frame| frame.generation)
    }
}

impl Page {
    /// In effect once [`Page::confirm_interception`] returns. Without a keeper, what was held fails.
    pub fn set_keeper(&self, keeper: Option<Arc<dyn Keeper>>) {
        let (was_on, is_on) = (self.has_keeper(), keeper.is_some());
        if was_on != is_on {
            // The browser sends whatever is paused when interception ends.
            self.fail_held_writes();
            self.frame_sessions().iter().for_each(|session| bypass_service_workers(session, is_on));
            self.known_worlds().iter().for_each(|world| world.tell("holdSockets", json!([is_on])));
        }
        if was_on || is_on {
            self.change_rules(|rules| rules.keeper = keeper);
        }
    }

    pub(super) fn has_keeper(&self) -> bool {
        self.state.lock().interception.rules.keeper.is_some()
    }

    /// The keeper, if it wants this request held.
    pub(super) fn keeper_for(&self, request: &Request) -> Option<Arc<dyn Keeper>> {
        let (keeper, url) = {
            let state = self.state.lock();
            (state.interception.rules.keeper.clone().filter(|_| !state.is_private)?, state.frames.main().url.clone())
        };
        keeper.needs_approval(&url, request).then_some(keeper)
    }

    pub(crate) fn fail_held_writes(&self) {
        self.update(|state| std::mem::take(&mut state.holding.waiting).into_values().for_each(|each| each.fail(state)));
    }

    pub(super) fn hold_request(
        self: &Arc<Self>,
        mut paused: Paused,
        request: Request,
        ruling: Ruling,
        session: &Session,
        keeper: Arc<dyn Keeper>,
    ) {
        if self.state.lock().holding.released.contains(&paused.network_id) {
            return self.send_paused(paused, Some(&request), ruling, session);
        }
        let write = HeldWrite {
            raw: std::mem::replace(
                &mut paused.request,
                HeldRequest { url: request.url.to_string(), ..HeldRequest::default() },
            ),
            request: Box::new(request),
            page: Arc::clone(self),
            is_page: paused.resource_type == "Document",
            traffic: None,
            id: paused.request_id.clone(),
            network_id: paused.network_id.clone(),
            source: (paused.frame_id.clone(), self.state.lock().generation_of(&paused.frame_id)),
        };
        self.hold(write, Waiting::Request { paused: Box::new(paused), ruling, session: session.clone() }, keeper);
    }

    pub(super) fn hold_message(
        self: &Arc<Self>,
        world: &World,
        gate: u64,
        id: String,
        raw: HeldRequest,
        message: &Request,
        keeper: Arc<dyn Keeper>,
    ) {
        let write = HeldWrite {
            raw,
            request: Box::new(message.clone()),
            page: Arc::clone(self),
            is_page: false,
            traffic: None,
            id: id.clone(),
            network_id: id.clone(),
            source: (world.frame.clone(), self.state.lock().generation_of(&world.frame)),
        };
        self.hold(write, Waiting::Message { world: world.clone(), gate, id }, keeper);
    }

    fn hold(&self, mut write: HeldWrite, waiting: Waiting, keeper: Arc<dyn Keeper>) {
        let is_announced = matches!(waiting, Waiting::Message { .. });
        let is_routine = {
            let mut state = self.state.lock();
            if state.holding.waiting.len() >= MAX_HELD {
                return waiting.fail(&mut state);
            }
            state.holding.waiting.insert(write.id.clone(), waiting);
            !write.is_page && state.is_routine(&write.request)
        };
        tokio::spawn(async move {
            let (page, id) = (&write.page, &write.network_id);
            if !is_announced {
                _ = tokio::time::timeout(ANNOUNCEMENT_WAIT, page.until(|state| state.requests.has_failed(id))).await;
            }
            write.traffic = page.state.lock().network.change_write(id, |_| {});
            if write.traffic.as_ref().map_or(is_routine, |traffic| traffic.is_approved()) {
                write.release();
            } else if !write.is_given_up(&page.state.lock()) {
                keeper.keep(write);
            }
        });
    }
}

impl HeldWrite {
    /// Notes that a person is asked, and says in its action's receipt that it has not left.
    pub fn mark(&self) {
        let State { network, holding, .. } = &mut *self.page.state.lock();
        holding.asked.extend((holding.asked.len() < MAX_REMEMBERED).then(|| place_of(&self.request).to_owned()));
        network.change_write(&self.network_id, |write| write.error = Some(AWAITING_APPROVAL.into()));
    }

    /// False if it was too late for that.
    pub fn release(self) -> bool {
        let waiting = self.page.update(|state| {
            let waiting = (!self.is_given_up(state)).then(|| state.holding.waiting.remove(&self.id))??;
            state.network.change_write(&self.network_id, |write| write.error = None);
            let released = &mut state.holding.released;
            released.drain(..released.len().saturating_sub(MAX_REMEMBERED));
            released.extend((!self.network_id.is_empty()).then(|| self.network_id.clone()));
            Some(waiting)
        });
        match waiting {
            Some(Waiting::Request { paused, ruling, session }) => {
                self.page.send_paused(*paused, Some(&self.request), ruling, &session);
            }
            Some(Waiting::Message { world, gate, id }) => {
                self.page.update(|state| state.network.end_message(&id, true));
                world.open_gate(gate, true);
            }
            None => return false,
        }
        true
    }

    /// Resolves when the page has aborted it, or has gone.
    pub fn given_up(&self) -> impl Future<Output = ()> + use<> {
        let (page, ids, source) =
            (Arc::clone(&self.page), [self.id.clone(), self.network_id.clone()], self.source.clone());
        async move { page.until(|state| is_given_up(state, &ids[0], &ids[1], &source).then_some(())).await }
    }

    fn is_given_up(&self, state: &State) -> bool {
        is_given_up(state, &self.id, &self.network_id, &self.source)
    }
}

fn is_given_up(state: &State, id: &str, network_id: &str, (frame, generation): &(String, Option<u64>)) -> bool {
    state.ended.is_some()
        || state.has_crashed
        || !state.holding.waiting.contains_key(id)
        || state.requests.has_failed(network_id) == Some(true)
        || state.generation_of(frame) != *generation
}

impl Drop for HeldWrite {
    fn drop(&mut self) {
        self.page.update(|state| state.holding.waiting.remove(&self.id).map(|waiting| waiting.fail(state)));
    }
}
