//! Pauses a tab's requests before they leave, for its origin policy, its routes, approvals and its answers to
//! authentication. A tab that has none of these pauses only those that may be writes. A popup starts with its opener's.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use serde::Deserialize;
use serde_json::{Value, json};
use surefoot_core::evidence::request::{Body, Request};
use surefoot_core::origin::{Policy, origin_of};

use super::{Keeper, Page};
use crate::cdp::{Event, Session};

const SOCKET_GUARD: &str = include_str!("../../page/dist/sockets.js");
/// Where the guard sends a socket that it refuses. Browsers never open port 1.
const NOWHERE: &str = "blocked.invalid:1";
/// A page whose script is stuck confirms nothing. The browser holds its navigations all the same.
const CONFIRM_DEADLINE: Duration = Duration::from_secs(3);
const MAX_BLOCKED: usize = 20;
const MAX_CHALLENGES: usize = 100;

/// Decides on each request that the policy allows. It runs on the reader's task, so it must not wait.
pub type Router = Arc<dyn Fn(&HeldRequest) -> Ruling + Send + Sync>;
/// Gives a user name and a password. It is asked once for each request and challenger, and must not wait.
pub type Authenticator = Arc<dyn Fn(&Challenge) -> Option<(String, String)> + Send + Sync>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HeldRequest {
    pub url: String,
    pub method: String,
    pub headers: BTreeMap<String, String>,
    pub has_post_data: bool,
    /// `None` also for a body that the browser does not pass on, such as a large one.
    pub post_data: Option<String>,
}

pub enum Ruling {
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

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Challenge {
    /// `Server` or `Proxy`.
    pub source: String,
    pub origin: String,
}

/// A request that the policy stopped.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Blocked {
    pub origin: String,
    /// It was for the tab's own next page.
    pub is_page: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Rules {
    pub policy: Arc<Policy>,
    router: Option<Router>,
    authenticator: Option<Authenticator>,
    pub keeper: Option<Arc<dyn Keeper>>,
    /// Until the next action, no request is paused just to give it a new connection.
    pub lets_writes_pass: bool,
}

#[derive(Default)]
pub(crate) struct Interception {
    pub rules: Rules,
    blocked: Vec<Blocked>,
    /// Each takes the socket guard out of one session's future documents.
    guards: Vec<(Session, BoxFuture<'static, ()>)>,
    unconfirmed: Vec<BoxFuture<'static, ()>>,
    answered: Vec<String>,
    /// How many requests wait their turn for a new connection.
    pub queued_writes: usize,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Paused {
    pub request_id: String,
    /// Its id in the events of the `Network` domain.
    pub network_id: String,
    pub request: HeldRequest,
    pub frame_id: String,
    pub resource_type: String,
    auth_challenge: Challenge,
}

impl Rules {
    fn switch(&self) -> (&'static str, Value) {
        match (self.policy.is_empty() && self.keeper.is_none(), &self.router, &self.authenticator) {
            (true, None, None) if self.lets_writes_pass => ("Fetch.disable", json!({})),
            (true, None, None) => {
                // A page's icon is of the last kind, and is asked for at about the time of its first submit.
                let patterns = ["Document", "XHR", "Fetch", "Other"].map(|kind| json!({ "resourceType": kind }));
                ("Fetch.enable", json!({ "patterns": patterns }))
            }
            (.., authenticator) => ("Fetch.enable", json!({ "handleAuthRequests": authenticator.is_some() })),
        }
    }
}

impl Interception {
    pub fn new(rules: Rules) -> Self {
        Self { rules, ..Self::default() }
    }

    fn guard_sockets(&mut self, session: &Session) {
        if self.rules.policy.is_empty() {
            return;
        }
        let script = json!({ "source": socket_guard(&self.rules.policy), "runImmediately": true });
        let (added, own) = (session.call::<Value>("Page.addScriptToEvaluateOnNewDocument", script), session.clone());
        let removal = async move {
            if let Ok(identifier) = added.await {
                _ = own.command("Page.removeScriptToEvaluateOnNewDocument", identifier).await;
            }
        };
        self.guards.push((session.clone(), removal.boxed()));
    }
}

impl Paused {
    pub fn block(&self, session: &Session) {
        session.send("Fetch.failRequest", json!({ "requestId": self.request_id, "errorReason": "BlockedByClient" }));
    }

    pub fn rule(&self, session: &Session, ruling: Ruling) {
        let entries = |headers: Vec<(String, String)>| -> Value {
            headers.into_iter().map(|(name, value)| json!({ "name": name, "value": value })).collect()
        };
        let id = &self.request_id;
        match ruling {
            Ruling::Send => session.send("Fetch.continueRequest", json!({ "requestId": id })),
            Ruling::SendWith(headers) => {
                session.send("Fetch.continueRequest", json!({ "requestId": id, "headers": entries(headers) }))
            }
            Ruling::Answer { status, headers, body } => {
                let (headers, body) = (entries(headers), base64::engine::general_purpose::STANDARD.encode(body));
                let answer =
                    json!({ "requestId": id, "responseCode": status, "responseHeaders": headers, "body": body });
                session.send("Fetch.fulfillRequest", answer);
            }
        }
    }
}

pub(crate) fn socket_guard(policy: &Policy) -> String {
    format!("((rules, nowhere) => {{{SOCKET_GUARD}}})({}, \"{NOWHERE}\")", policy.rules())
}

/// The address that the guard refused, if that is what this new socket stands for.
pub(crate) fn refused_socket(event: &Event) -> Option<String> {
    let params: Value = event.params()?;
    Some(params["url"].as_str()?.split_once("://")?.1.strip_prefix(NOWHERE)?.strip_prefix('/')?.to_owned())
}

impl Page {
    pub fn policy(&self) -> Arc<Policy> {
        Arc::clone(&self.state.lock().interception.rules.policy)
    }

    /// In effect once [`Page::confirm_interception`] returns.
    pub fn set_router(&self, router: Option<Router>) {
        self.change_rules(|rules| rules.router = router);
    }

    /// In effect once [`Page::confirm_interception`] returns.
    pub fn set_authenticator(&self, authenticator: Option<Authenticator>) {
        self.change_rules(|rules| rules.authenticator = authenticator);
    }

    /// Comes before each action. It returns at once if the rules are as they were.
    pub async fn confirm_interception(&self) {
        self.change_rules(|rules| rules.lets_writes_pass = false);
        self.await_rules().await;
    }

    /// Waits until the page's processes have the latest changes.
    pub(super) async fn await_rules(&self) {
        let unconfirmed = std::mem::take(&mut self.state.lock().interception.unconfirmed);
        if !unconfirmed.is_empty() {
            _ = tokio::time::timeout(CONFIRM_DEADLINE, join_all(unconfirmed)).await;
        }
    }

    /// What the policy has stopped since [`Page::take_blocked`], each origin once.
    pub fn blocked(&self) -> Vec<Blocked> {
        self.state.lock().interception.blocked.clone()
    }

    pub fn take_blocked(&self) -> Vec<Blocked> {
        std::mem::take(&mut self.state.lock().interception.blocked)
    }

    pub(crate) fn set_policy(&self, policy: Arc<Policy>) {
        self.change_rules(|rules| rules.policy = policy);
        let sessions = self.frame_sessions();
        let interception = &mut self.state.lock().interception;
        interception.unconfirmed.extend(interception.guards.drain(..).map(|(_, removal)| removal));
        for session in &sessions {
            interception.guard_sockets(session);
            let answered = session.command("Runtime.evaluate", json!({ "expression": "0" }));
            interception.unconfirmed.push(answered.map(drop).boxed());
        }
    }

    pub(crate) fn await_confirmation(&self, answer: impl Future + Send + 'static) {
        self.state.lock().interception.unconfirmed.push(answer.map(drop).boxed());
    }

    pub(super) fn change_rules(&self, change: impl FnOnce(&mut Rules)) {
        let (before, after) = {
            let rules = &mut self.state.lock().interception.rules;
            let before = rules.switch();
            change(rules);
            (before, rules.switch())
        };
        if before != after {
            for session in self.frame_sessions() {
                self.await_confirmation(session.command(after.0, after.1.clone()));
            }
            // A worker that has stopped answers only when it starts again.
            self.state.lock().service_workers.iter().for_each(|worker| worker.send(after.0, after.1.clone()));
        }
    }

    pub(super) fn frame_sessions(&self) -> Vec<Session> {
        let mut sessions = vec![self.session.clone()];
        for session in self.state.lock().frames.iter().filter_map(|(_, frame)| frame.session.as_ref()) {
            if sessions.iter().all(|known| known.id != session.id) {
                sessions.push(session.clone());
            }
        }
        sessions
    }

    pub(super) fn pause_requests_of(&self, session: &Session) {
        let (method, params) = self.state.lock().interception.rules.switch();
        session.send(method, params);
    }

    /// For the session of a new tab or frame, which has yet to run.
    pub(super) fn intercept(&self, session: &Session) {
        self.pause_requests_of(session);
        if self.has_keeper() {
            super::hold::bypass_service_workers(session, true);
        }
        let live = self.frame_sessions();
        let interception = &mut self.state.lock().interception;
        interception.guards.retain(|(own, _)| live.iter().any(|other| other.id == own.id));
        interception.guard_sockets(session);
    }

    /// For a dedicated worker that has yet to run. Its requests are held by its frame's session.
    pub(crate) fn guard_worker(&self, session: &Session) {
        let policy = self.policy();
        if !policy.is_empty() {
            session.send("Runtime.evaluate", json!({ "expression": socket_guard(&policy) }));
            // A worker may start workers.
            let attach = json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true });
            session.send("Target.setAutoAttach", attach);
        }
    }

    pub(super) fn fetch_event(self: &Arc<Self>, name: &str, event: &Event, session: &Session) -> Option<()> {
        let (paused, rules): (Paused, _) = (event.params()?, self.state.lock().interception.rules.clone());
        if name == "authRequired" {
            self.authenticate(&paused, rules.authenticator, session);
        } else if rules.policy.allows(&paused.request.url) {
            let ruling = rules.router.map_or(Ruling::Send, |router| router(&paused.request));
            let HeldRequest { method, url, has_post_data, post_data, .. } = &paused.request;
            let is_report = matches!(paused.resource_type.as_str(), "Ping" | "CSPViolationReport");
            let request =
                Request::new(method, url, Body::new(*has_post_data, post_data.as_deref())).filter(|_| !is_report);
            let keeper = request
                .as_ref()
                .filter(|_| !matches!(ruling, Ruling::Answer { .. }))
                .and_then(|own| self.keeper_for(own));
            match (keeper, request) {
                (Some(keeper), Some(request)) => self.hold_request(paused, request, ruling, session, keeper),
                (_, request) => self.send_paused(paused, request.as_ref(), ruling, session),
            }
        } else {
            self.note_blocked_request(&paused);
            paused.block(session);
        }
        Some(())
    }

    fn authenticate(&self, paused: &Paused, authenticator: Option<Authenticator>, session: &Session) {
        let asked = format!("{} {}", paused.auth_challenge.source, paused.request_id);
        // To be asked again means that the answer was wrong.
        let is_first = !self.state.lock().interception.answered.contains(&asked);
        let response = match authenticator.filter(|_| is_first).and_then(|answer| answer(&paused.auth_challenge)) {
            Some((user, password)) => {
                json!({ "response": "ProvideCredentials", "username": user, "password": password })
            }
            None => json!({ "response": "CancelAuth" }),
        };
        let answered = &mut self.state.lock().interception.answered;
        answered.drain(..answered.len().saturating_sub(MAX_CHALLENGES));
        answered.push(asked);
        let answer = json!({ "requestId": paused.request_id, "authChallengeResponse": response });
        session.send("Fetch.continueWithAuth", answer);
    }

    pub(crate) fn note_blocked_request(&self, paused: &Paused) {
        let is_page = paused.resource_type == "Document" && paused.frame_id == self.target;
        self.note_blocked(&paused.request.url, is_page);
        // The news of a popup that never got a page is for the tab that opened it.
        if let Some(opener) = self.opener().filter(|_| is_page && self.is_blank()) {
            opener.note_blocked(&paused.request.url, false);
        }
    }

    pub(crate) fn note_blocked(&self, address: &str, is_page: bool) {
        let (news, interception) =
            (Blocked { origin: origin_of(address), is_page }, &mut self.state.lock().interception);
        // A page can imitate the socket guard's report.
        if !interception.blocked.contains(&news) && !interception.rules.policy.allows(address) {
            interception.blocked.drain(..interception.blocked.len().saturating_sub(MAX_BLOCKED - 1));
            interception.blocked.push(news);
        }
    }

    /// Whether one of its frames has a document of `origin`, or is about to.
    pub(crate) fn is_on(&self, origin: &str) -> bool {
        let state = self.state.lock();
        state.frames.iter().any(|(_, frame)| frame.origin == origin || origin_of(&frame.approach.url) == origin)
    }
}
