//! Origin policy for the requests that no tab's session pauses: those of shared and service workers, and those that
//! outlive their tab, such as a beacon sent as it closes.
//!
//! It sends nothing to the browser until a tab has a policy.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use surefoot_core::origin::{Policy, origin_of};

use super::tabs::Tabs;
use crate::Page;
use crate::cdp::fetch::{self, ContinueRequest, FailReason, FailRequest, PausedRequest};
use crate::cdp::runtime::{Evaluate, RunIfWaiting};
use crate::cdp::target::{SetAutoAttach, TargetEvent, TargetKind};
use crate::cdp::{self, Event, Session};
use crate::model::SessionId;
use crate::model::frame_event::FrameEvent;
use crate::page::{refused_socket, socket_filter};

const MAX_REMEMBERED: usize = 2000;

pub struct WorkerInterceptor {
    root: Session,
    tabs: Arc<Tabs>,
    /// In a browser that we did not start, nothing is changed for the tabs that are not ours.
    is_own_browser: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    is_on: bool,
    /// One worker may have several sessions.
    workers: HashMap<SessionId, Worker>,
    /// The last policy of each frame and origin that had one, oldest first.
    remembered: VecDeque<(String, Arc<Policy>)>,
}

struct Worker {
    target: String,
    origin: String,
    /// The policies whose socket filters it has. A filter cannot be taken out again.
    filtered_by: Vec<Policy>,
}

impl WorkerInterceptor {
    pub fn new(root: &Session, tabs: &Arc<Tabs>, is_own_browser: bool) -> Self {
        Self { root: root.clone(), tabs: Arc::clone(tabs), is_own_browser, state: Mutex::default() }
    }

    /// For a tab whose policy has just changed.
    pub fn note_policy_of(&self, page: &Page) {
        let keys: Vec<String> =
            page.frames.read(|tree| tree.iter().flat_map(|(id, frame)| [id.clone(), frame.origin.clone()]).collect());
        let was_on = std::mem::replace(&mut self.state.lock().is_on, true);
        if !was_on && self.is_own_browser {
            let kinds = [TargetKind::Page, TargetKind::SharedWorker, TargetKind::ServiceWorker];
            page.interception.also_await(self.root.run(fetch::Enable::default()));
            page.interception.also_await(self.root.run(SetAutoAttach::to(&kinds)));
        }
        self.remember(page, &keys);
    }

    /// `page` is the tab that the session belongs to.
    pub fn observe(&self, event: &Event, session: &Session, page: Option<&Page>) {
        match (event, page) {
            (Event::Target(TargetEvent::Attached { session, info }), _)
                if matches!(info.kind, TargetKind::SharedWorker | TargetKind::ServiceWorker) =>
            {
                let worker =
                    Worker { target: info.target_id.clone(), origin: origin_of(&info.url), filtered_by: Vec::new() };
                self.state.lock().workers.insert(session.as_str().into(), worker);
                self.bind_workers();
            }
            (Event::Target(TargetEvent::Detached { session, .. }), _) => {
                _ = self.state.lock().workers.remove(session.as_str())
            }
            (Event::WorkerRestarted, _) => self.worker_restarted(session),
            (Event::Frame(FrameEvent::Attached { frame, .. }), Some(page)) if self.is_on() => {
                self.remember(page, [frame])
            }
            (Event::Frame(FrameEvent::Navigated { info, .. }), Some(page)) if self.is_on() => {
                self.remember(page, [&info.id, &info.origin])
            }
            (Event::SocketCreated { url }, _) if self.is_on() => {
                if let (Some(origin), Some(address)) = (self.origin_of_session(session), refused_socket(url)) {
                    self.note_blocked(&origin, address);
                }
            }
            _ => {}
        }
    }

    /// Whether the requests that this session pauses go to [`WorkerInterceptor::filter_request`].
    pub fn is_responsible_for(&self, session: &Session) -> bool {
        self.is_on() && (session.is_root() || self.origin_of_session(session).is_some())
    }

    /// Blocks or sends a request. But if it is allowed and its worker serves `page`, that tab has rules of its own for it.
    /// Then the request stays paused, and the tab is returned.
    pub fn filter_request(
        &self,
        paused: &PausedRequest,
        session: &Session,
        page: Option<Arc<Page>>,
    ) -> Option<Arc<Page>> {
        if !self.allows(paused, session) {
            session.send(FailRequest::new(&paused.id, FailReason::BlockedByClient));
            return None;
        }
        if page.is_none() {
            session.send(ContinueRequest::new(&paused.id, None));
        }
        page
    }

    fn allows(&self, paused: &PausedRequest, session: &Session) -> bool {
        let PausedRequest { request, frame, .. } = paused;
        if let Some(origin) = self.origin_of_session(session).or_else(|| self.origin_of_target(frame)) {
            let is_allowed = self.policy_of_workers(&origin).allows(&request.url);
            if !is_allowed {
                self.note_blocked(&origin, &request.url);
            }
            return is_allowed;
        }
        match self.tabs.by_frame(frame) {
            Some(page) => page.interception.check_policy(paused),
            None => self.recall(frame).is_none_or(|policy| policy.allows(&request.url)),
        }
    }

    fn is_on(&self) -> bool {
        self.state.lock().is_on
    }

    fn origin_of_session(&self, session: &Session) -> Option<String> {
        self.state.lock().workers.get(&session.id).map(|worker| worker.origin.clone())
    }

    fn origin_of_target(&self, target: &str) -> Option<String> {
        self.state.lock().workers.values().find(|worker| worker.target == target).map(|worker| worker.origin.clone())
    }

    /// Keeps a tab's policy under each of these frames and origins, for when the tab has left them.
    fn remember<'a>(&self, page: &Page, keys: impl IntoIterator<Item = &'a String>) {
        let policy = page.interception.policy();
        for key in keys {
            let remembered = &mut self.state.lock().remembered;
            remembered.retain(|(other, _)| other != key);
            if !policy.is_empty() {
                remembered.drain(..remembered.len().saturating_sub(MAX_REMEMBERED));
                remembered.push_back((key.clone(), Arc::clone(&policy)));
            }
        }
        self.bind_workers();
    }

    fn recall(&self, key: &str) -> Option<Arc<Policy>> {
        self.state.lock().remembered.iter().find(|(other, _)| other == key).map(|(_, policy)| Arc::clone(policy))
    }

    fn tabs_on(&self, origin: &str) -> impl Iterator<Item = Arc<Page>> {
        self.tabs.all().into_iter().filter(move |page| page.frames.is_on(origin))
    }

    /// A worker serves every tab of its origin, so it is bound by the policies of them all, and of the last to leave.
    fn policy_of_workers(&self, origin: &str) -> Policy {
        let last = self.recall(origin).map(Arc::unwrap_or_clone).unwrap_or_default();
        self.tabs_on(origin).fold(last, |all, page| all.and(&page.interception.policy()))
    }

    /// Gives each worker the policy of its origin, unless it has it.
    fn bind_workers(&self) {
        let origins: Vec<_> =
            self.state.lock().workers.iter().map(|(id, worker)| (id.clone(), worker.origin.clone())).collect();
        for (id, origin) in origins {
            let policy = self.policy_of_workers(&origin);
            let mut state = self.state.lock();
            let Some(worker) = state.workers.get_mut(&id) else { continue };
            if !policy.is_empty() && !worker.filtered_by.contains(&policy) {
                let session = self.root.sibling(id);
                session.send(fetch::Enable::default());
                cdp::network::watch(&session);
                session.send(Evaluate::new(socket_filter(&policy)));
                worker.filtered_by.push(policy);
            }
        }
    }

    fn worker_restarted(&self, session: &Session) {
        match self.state.lock().workers.get_mut(&session.id) {
            Some(worker) => worker.filtered_by.clear(),
            None => return,
        }
        self.bind_workers();
        session.send(RunIfWaiting {});
    }

    fn note_blocked(&self, worker_origin: &str, address: &str) {
        for page in self.tabs_on(worker_origin) {
            page.interception.note_blocked(address, false);
        }
    }
}
