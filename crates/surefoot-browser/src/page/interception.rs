//! Which of a tab's requests are paused before they leave, and why: its origin policy, its routes, approvals, and its
//! answers to authentication. A tab that has none of these pauses only those that may be writes.

use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use parking_lot::Mutex;
use surefoot_core::origin::{PROJECT_ORIGIN, Policy, origin_of};

use super::WriteApprover;
use super::frames::Frames;
use super::network::Network;
use crate::cdp::Session;
use crate::cdp::fetch::{AuthAnswer, Challenge, ContinueWithAuth, PausedRequest, Pausing};
use crate::cdp::network::SetBypassServiceWorker;
use crate::cdp::page::{AddScript, RemoveScript};
use crate::cdp::runtime::Evaluate;
use crate::cdp::target::SetAutoAttach;
use crate::model::SessionId;
use crate::model::frames::Frame;
use crate::model::network::{RawRequest, Resource};
use crate::script::SOCKET_FILTER;

/// Where the socket filter sends a socket that it refuses. Browsers never open port 1.
const NOWHERE: &str = "blocked.invalid:1";
/// A page whose script is stuck confirms nothing. The browser pauses its navigations all the same.
const CONFIRM_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_BLOCKED: usize = 20;
const MAX_CHALLENGES: usize = 100;

/// Decides on each request that the policy allows. It runs on the reader's task, so it must not wait.
pub type Router = Arc<dyn Fn(&RawRequest) -> Routing + Send + Sync>;
/// Gives a user name and a password. It is asked once for each request and challenger, and must not wait.
pub type Authenticator = Arc<dyn Fn(&Challenge) -> Option<(String, String)> + Send + Sync>;

/// Gives the file that an address on [`PROJECT_ORIGIN`] stands for. It runs on the reader's task, so it must not wait.
pub type ProjectFiles = Arc<dyn Fn(&str) -> ProjectFile + Send + Sync>;

pub struct ProjectFile {
    pub status: u16,
    pub media_type: String,
    pub body: Vec<u8>,
}

/// A change of its rules is in effect once [`Interception::confirm`] returns.
pub struct Interception {
    frames: Arc<Frames>,
    network: Arc<Network>,
    opener: Weak<Interception>,
    state: Mutex<State>,
}

pub enum Routing {
    Send,
    /// In place of all of the request's own headers.
    SendWith(Vec<(String, String)>),
    /// The site hears nothing.
    Answer {
        status: u16,
        headers: Vec<(String, String)>,
        body: Vec<u8>,
    },
}

/// A request that the policy stopped.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Blocked {
    pub origin: String,
    /// It was for the tab's own next page.
    pub is_page: bool,
}

#[derive(Default)]
struct State {
    rules: Rules,
    blocked: Vec<Blocked>,
    /// Each takes the socket filter out of one session's future documents.
    filter_removals: Vec<(SessionId, BoxFuture<'static, ()>)>,
    unconfirmed: Vec<BoxFuture<'static, ()>>,
    /// Each request whose challenge was answered, and whether that was a proxy's.
    answered: Vec<(String, bool)>,
}

#[derive(Clone, Default)]
struct Rules {
    policy: Arc<Policy>,
    router: Option<Router>,
    project_files: Option<ProjectFiles>,
    authenticator: Option<Authenticator>,
    approver: Option<Arc<dyn WriteApprover>>,
    /// It is asked before the approver. A popup starts with these rules, and must not keep it alive.
    refuser: Option<Weak<dyn WriteApprover>>,
    /// Until the next action, no request is paused just to give it a new connection.
    lets_writes_pass: bool,
}

impl Rules {
    fn holds_writes(&self) -> bool {
        self.approver.is_some() || self.refuser.as_ref().is_some_and(|refuser| refuser.strong_count() > 0)
    }

    fn pausing(&self) -> Pausing {
        let answers = self.router.is_some() || self.project_files.is_some();
        if self.authenticator.is_some() || !self.policy.is_empty() || self.holds_writes() || answers {
            Pausing::Everything
        } else if self.lets_writes_pass {
            Pausing::Nothing
        } else {
            Pausing::PossibleWrites
        }
    }
}

/// A script that applies the policy to WebSockets and the like, which the protocol cannot pause.
pub fn socket_filter(policy: &Policy) -> String {
    format!("((rules, nowhere) => {{{SOCKET_FILTER}}})({}, \"{NOWHERE}\")", policy.rules())
}

/// The address that the socket filter refused, if that is what a new socket's address stands for.
pub fn refused_socket(url: &str) -> Option<&str> {
    url.split_once("://")?.1.strip_prefix(NOWHERE)?.strip_prefix('/')
}

impl Interception {
    /// A popup starts with its opener's rules, and is bound by `policy` as well.
    pub(super) fn new(
        frames: &Arc<Frames>,
        network: &Arc<Network>,
        policy: Policy,
        opener: Option<&Arc<Self>>,
    ) -> Self {
        let mut rules = opener.map(|opener| opener.rules()).unwrap_or_default();
        rules.policy = Arc::new(policy.and(&rules.policy));
        Self {
            frames: Arc::clone(frames),
            network: Arc::clone(network),
            opener: opener.map_or_else(Weak::new, Arc::downgrade),
            state: Mutex::new(State { rules, ..State::default() }),
        }
    }

    pub fn policy(&self) -> Arc<Policy> {
        Arc::clone(&self.state.lock().rules.policy)
    }

    /// Comes before each action. It returns at once if the rules are as they were.
    pub async fn await_applied(&self) {
        self.change_rules(|rules| rules.lets_writes_pass = false);
        self.await_confirmations().await;
    }

    /// What the policy has stopped since [`Interception::take_blocked`], each origin once.
    pub fn blocked(&self) -> Vec<Blocked> {
        self.state.lock().blocked.clone()
    }

    pub fn take_blocked(&self) -> Vec<Blocked> {
        std::mem::take(&mut self.state.lock().blocked)
    }

    pub(crate) fn set_policy(&self, policy: Arc<Policy>) {
        self.change_rules(|rules| rules.policy = policy);
        let removals = std::mem::take(&mut self.state.lock().filter_removals);
        for (_, removal) in removals {
            self.also_await(removal);
        }
        for session in self.frames.sessions() {
            self.filter_sockets(&session);
            self.also_await(session.run(Evaluate::ping()));
        }
    }

    pub(crate) fn set_authenticator(&self, authenticator: Authenticator) {
        self.change_rules(|rules| rules.authenticator = Some(authenticator));
    }

    /// Has [`Interception::confirm`] wait for this reply too.
    pub(crate) fn also_await(&self, reply: impl Future + Send + 'static) {
        self.state.lock().unconfirmed.push(reply.map(drop).boxed());
    }

    /// Whether the policy allows a request. One that it does not is noted as blocked.
    pub(crate) fn check_policy(&self, paused: &PausedRequest) -> bool {
        let url = &paused.request.url;
        if self.policy().allows(url) {
            return true;
        }
        let is_page = paused.resource == Resource::Document && paused.frame == self.frames.top;
        self.note_blocked(url, is_page);
        // A popup that never got a page has no reply of its own, so its opener's mentions it.
        if let Some(opener) = self.opener.upgrade().filter(|_| is_page && self.frames.is_blank()) {
            opener.note_blocked(url, false);
        }
        false
    }

    pub(crate) fn note_blocked(&self, address: &str, is_page: bool) {
        let blocked = Blocked { origin: origin_of(address), is_page };
        let mut state = self.state.lock();
        // A page can imitate the socket filter's report, so the address is checked again.
        if !state.blocked.contains(&blocked) && !state.rules.policy.allows(address) {
            if state.blocked.len() >= MAX_BLOCKED {
                state.blocked.remove(0);
            }
            state.blocked.push(blocked);
        }
    }

    /// `None` if the policy blocks it.
    pub(super) fn route(&self, paused: &PausedRequest) -> Option<Routing> {
        let routing = self
            .check_policy(paused)
            .then(|| self.rules().router.map_or(Routing::Send, |router| router(&paused.request)))?;
        let is_routed = matches!(routing, Routing::Answer { .. });
        match self.project_files_at(&paused.request.url).filter(|_| !is_routed) {
            Some(files) => self.answer_with_file(paused, &files),
            None => Some(routing),
        }
    }

    /// From now on the tab's requests to [`PROJECT_ORIGIN`] are answered with these, and never leave the browser.
    pub async fn set_project_files(&self, files: Option<ProjectFiles>) {
        self.change_rules(|rules| rules.project_files = files);
        self.await_confirmations().await;
    }

    /// `None` for an address that is not the project's.
    pub(super) fn project_file(&self, url: &str) -> Option<ProjectFile> {
        self.project_files_at(url).map(|files| files(url))
    }

    fn project_files_at(&self, url: &str) -> Option<ProjectFiles> {
        self.state.lock().rules.project_files.clone().filter(|_| origin_of(url) == PROJECT_ORIGIN)
    }

    /// `None` if another site asks for it.
    fn answer_with_file(&self, paused: &PausedRequest, files: &ProjectFiles) -> Option<Routing> {
        let is_page = paused.resource == Resource::Document && paused.frame == self.frames.top;
        let is_foreign = |frame: &Frame| {
            let is_ours = |url: &str| origin_of(url) == PROJECT_ORIGIN;
            frame.origin.starts_with("http") && !is_ours(&frame.url) && !is_ours(&frame.next_fetch.url)
        };
        let is_from_project = self.frames.is_on(PROJECT_ORIGIN)
            && self.frames.read(|tree| {
                let asker = tree.get(&paused.frame).filter(|_| paused.resource != Resource::Document);
                !is_foreign(tree.main()) && !asker.is_some_and(is_foreign)
            });
        if !is_page && !is_from_project {
            return None;
        }
        if !matches!(paused.request.method.as_str(), "GET" | "HEAD") {
            return Some(Routing::Answer { status: 405, headers: Vec::new(), body: Vec::new() });
        }
        let ProjectFile { status, media_type, body } = files(&paused.request.url);
        let headers =
            [("content-type", &*media_type), ("cache-control", "no-store"), ("x-frame-options", "SAMEORIGIN")];
        let headers = headers.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect();
        Some(Routing::Answer { status, headers, body })
    }

    pub(super) fn authenticate(&self, request_id: String, challenge: &Challenge, session: &Session) {
        let key = (request_id.clone(), challenge.is_from_proxy);
        let is_first = {
            let answered = &mut self.state.lock().answered;
            let is_first = !answered.contains(&key);
            answered.drain(..answered.len().saturating_sub(MAX_CHALLENGES));
            answered.push(key);
            is_first
        };
        // To be asked again means that the answer was wrong.
        let credentials = self.rules().authenticator.filter(|_| is_first).and_then(|answer| answer(challenge));
        let auth_challenge_response = match credentials {
            Some((username, password)) => AuthAnswer::ProvideCredentials { username, password },
            None => AuthAnswer::CancelAuth,
        };
        session.send(ContinueWithAuth { request_id, auth_challenge_response });
    }

    pub(super) fn approver(&self) -> Option<Arc<dyn WriteApprover>> {
        self.state.lock().rules.approver.clone()
    }

    pub(super) fn set_approver(&self, approver: Option<Arc<dyn WriteApprover>>) {
        self.change_rules(|rules| rules.approver = approver);
    }

    pub(super) fn refuser(&self) -> Option<Arc<dyn WriteApprover>> {
        self.state.lock().rules.refuser.as_ref()?.upgrade()
    }

    pub(super) fn set_refuser(&self, refuser: Option<Weak<dyn WriteApprover>>) {
        self.change_rules(|rules| rules.refuser = refuser);
    }

    pub(super) fn holds_writes(&self) -> bool {
        self.state.lock().rules.holds_writes()
    }

    pub(super) fn set_router(&self, router: Option<Router>) {
        self.change_rules(|rules| rules.router = router);
    }

    pub(super) fn let_writes_pass(&self) {
        self.change_rules(|rules| rules.lets_writes_pass = true);
    }

    /// Waits until the page's processes have the latest changes.
    pub(super) async fn await_confirmations(&self) {
        let unconfirmed = std::mem::take(&mut self.state.lock().unconfirmed);
        if !unconfirmed.is_empty() {
            _ = tokio::time::timeout(CONFIRM_TIMEOUT, join_all(unconfirmed)).await;
        }
    }

    pub(super) fn pause_requests_of(&self, session: &Session) {
        session.send(self.rules().pausing().command());
    }

    /// For the session of a new tab or frame, which has yet to run.
    pub(super) fn set_up(&self, session: &Session) {
        self.pause_requests_of(session);
        if self.holds_writes() {
            session.send(SetBypassServiceWorker { bypass: true });
        }
        let live = self.frames.sessions();
        self.state.lock().filter_removals.retain(|(id, _)| live.iter().any(|session| session.id == *id));
        self.filter_sockets(session);
    }

    /// For a dedicated worker that has yet to run. Its requests are paused by its frame's session.
    pub(super) fn set_up_worker(&self, session: &Session) {
        let policy = self.policy();
        if !policy.is_empty() {
            session.send(Evaluate::new(socket_filter(&policy)));
            // A worker may start workers.
            session.send(SetAutoAttach::to_children());
        }
    }

    fn rules(&self) -> Rules {
        self.state.lock().rules.clone()
    }

    fn change_rules(&self, change: impl FnOnce(&mut Rules)) {
        let (before, after) = {
            let rules = &mut self.state.lock().rules;
            let before = rules.pausing();
            change(rules);
            (before, rules.pausing())
        };
        if before == after {
            return;
        }
        for session in self.frames.sessions() {
            self.also_await(session.run(after.command()));
        }
        // A worker that has stopped answers only when it starts again, so it is not waited for.
        for worker in self.network.service_workers() {
            worker.send(after.command());
        }
    }

    fn filter_sockets(&self, session: &Session) {
        let policy = self.policy();
        if policy.is_empty() {
            return;
        }
        let added = session.call(AddScript { source: socket_filter(&policy), world_name: None, run_immediately: true });
        let own = session.clone();
        let removal = async move {
            if let Ok(added) = added.await {
                _ = own.run(RemoveScript { identifier: added.identifier }).await;
            }
        };
        self.state.lock().filter_removals.push((session.id.clone(), removal.boxed()));
    }
}
