//! Keeps a tab's writes in the browser until a person has approved them.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use surefoot_core::write::{AWAITING_APPROVAL, NOT_APPROVED};

use super::intercept::{HeldRequest, Paused, Ruling};
use super::{Page, State, Traffic};
use crate::cdp::Session;

/// The page announces a request, and so whose it is, by another way than the browser's pause of it.
const ANNOUNCEMENT_WAIT: Duration = Duration::from_secs(2);
/// Further writes fail until some have been answered.
const MAX_HELD: usize = 20;
const MAX_REMEMBERED: usize = 500;

/// It is called on the reader's task, so it must not wait.
pub trait Keeper: Send + Sync {
    /// `page` is the address of the tab that makes it.
    fn is_write(&self, page: &str, request: &HeldRequest) -> bool;

    /// For a write that is neither an approved action's nor the page's own routine.
    fn keep(&self, write: HeldWrite);
}

/// A write that has not left. Dropping it fails the request.
pub struct HeldWrite {
    pub request: HeldRequest,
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
    /// A top document, and where it wrote before it was given any input.
    routine: (u64, HashSet<String>),
}

struct Waiting {
    paused: Paused,
    ruling: Ruling,
    session: Session,
}

/// A service worker would send the page's writes as its own, which no tab's session holds.
pub(super) fn bypass_service_workers(session: &Session, bypass: bool) {
    session.send("Network.setBypassServiceWorker", json!({ "bypass": bypass }));
}

fn place_of(url: &str) -> &str {
    url.split('?').next().unwrap_or_default()
}

impl Paused {
    pub(super) fn is_for(&self, keeper: &dyn Keeper, page: &Page) -> bool {
        let is_private = page.state.lock().is_private;
        !is_private
            && !matches!(self.resource_type.as_str(), "Ping" | "CSPViolationReport")
            && keeper.is_write(&page.status().url, &self.request)
    }
}

impl Waiting {
    fn fail(self, state: &State) {
        state.network.change_write(&self.paused.network_id, |write| write.fail(NOT_APPROVED));
        // Any other reason would put an error page in the place of a form.
        let reason = if self.paused.resource_type == "Document" { "Aborted" } else { "BlockedByClient" };
        self.session.send("Fetch.failRequest", json!({ "requestId": self.paused.request_id, "errorReason": reason }));
    }
}

impl State {
    /// Whether the page writes to this place by itself, as it does while it loads or polls.
    fn is_routine(&mut self, url: &str) -> bool {
        let (generation, place) = (self.frames.main().generation, place_of(url));
        // A `data:` page is the agent's own writing.
        if !self.frames.main().url.starts_with("http") || self.holding.is_servant || self.holding.asked.contains(place)
        {
            return false;
        }
        let Holding { routine, input_in, .. } = &mut self.holding;
        if routine.0 != generation {
            *routine = (generation, HashSet::new());
        }
        let is_untouched = *input_in != Some(generation);
        if is_untouched && routine.1.len() < MAX_REMEMBERED {
            routine.1.insert(place.to_owned());
        }
        is_untouched || routine.1.contains(place)
    }

    fn generation_of(&self, frame: &str) -> Option<u64> {
        self.frames.get(frame).map(|frame| frame.generation)
    }
}

impl Page {
    /// In effect once [`Page::confirm_interception`] returns. Without a keeper, what was held fails.
    pub fn set_keeper(&self, keeper: Option<Arc<dyn Keeper>>) {
        let (was_on, is_on) = (self.state.lock().interception.rules.keeper.is_some(), keeper.is_some());
        if was_on != is_on {
            // The browser sends whatever is paused when interception ends.
            self.fail_held_writes();
            self.frame_sessions().iter().for_each(|session| bypass_service_workers(session, is_on));
        }
        if was_on || is_on {
            self.change_rules(|rules| rules.keeper = keeper);
        }
    }

    pub(crate) fn fail_held_writes(&self) {
        self.update(|state| std::mem::take(&mut state.holding.waiting).into_values().for_each(|each| each.fail(state)));
    }

    pub(super) fn hold(
        self: &Arc<Self>,
        mut paused: Paused,
        ruling: Ruling,
        session: &Session,
        keeper: Arc<dyn Keeper>,
    ) {
        let (id, network_id) = (paused.request_id.clone(), paused.network_id.clone());
        let (request, is_page) = (std::mem::take(&mut paused.request), paused.resource_type == "Document");
        let mut state = self.state.lock();
        if state.holding.released.contains(&network_id) {
            return paused.rule(session, ruling);
        }
        let source = (paused.frame_id.clone(), state.generation_of(&paused.frame_id));
        let waiting = Waiting { paused, ruling, session: session.clone() };
        if state.holding.waiting.len() >= MAX_HELD {
            return waiting.fail(&state);
        }
        state.holding.waiting.insert(id.clone(), waiting);
        let is_routine = !is_page && state.is_routine(&request.url);
        let mut write = HeldWrite { request, page: Arc::clone(self), is_page, traffic: None, id, network_id, source };
        tokio::spawn(async move {
            let (page, id) = (&write.page, &write.network_id);
            _ = tokio::time::timeout(ANNOUNCEMENT_WAIT, page.until(|state| state.requests.has_failed(id))).await;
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
        holding.asked.extend((holding.asked.len() < MAX_REMEMBERED).then(|| place_of(&self.request.url).to_owned()));
        network.change_write(&self.network_id, |write| write.error = Some(AWAITING_APPROVAL.into()));
    }

    /// False if it was too late for that.
    pub fn release(self) -> bool {
        let mut state = self.page.state.lock();
        let is_wanted = !self.is_given_up(&state);
        let Some(waiting) = is_wanted.then(|| state.holding.waiting.remove(&self.id)).flatten() else { return false };
        state.network.change_write(&self.network_id, |write| write.error = None);
        let released = &mut state.holding.released;
        released.drain(..released.len().saturating_sub(MAX_REMEMBERED));
        released.extend((!self.network_id.is_empty()).then(|| self.network_id.clone()));
        waiting.paused.rule(&waiting.session, waiting.ruling);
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
