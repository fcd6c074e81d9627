//! Origin policy for the requests that no tab's session holds: those of shared and service workers, and those that
//! outlive their tab, such as a beacon sent as it closes.
//!
//! It sends nothing to the browser until a tab has a policy.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use serde_json::{Value, json};
use surefoot_core::origin::{Policy, origin_of};

use super::{Browser, TargetEvent};
use crate::cdp::{Event, Session};
use crate::page::intercept::{Paused, Ruling, refused_socket, socket_guard};
use crate::page::{self, Page};

const MAX_REMEMBERED: usize = 2000;

#[derive(Default)]
pub(super) struct Warden {
    is_on: bool,
    /// By session. One worker may have several.
    workers: HashMap<String, Worker>,
    /// The last policy of each frame and origin that had one, oldest first.
    remembered: VecDeque<(String, Arc<Policy>)>,
}

struct Worker {
    session: Session,
    target: String,
    origin: String,
    /// What its sockets are held to. A guard cannot be taken out again.
    guards: Vec<Policy>,
}

impl Warden {
    fn remember(&mut self, key: &str, policy: &Arc<Policy>) {
        self.remembered.retain(|(other, _)| other != key);
        if !policy.is_empty() {
            self.remembered.drain(..self.remembered.len().saturating_sub(MAX_REMEMBERED));
            self.remembered.push_back((key.to_owned(), Arc::clone(policy)));
        }
    }

    fn recall(&self, key: &str) -> Option<Arc<Policy>> {
        self.remembered.iter().find(|(other, _)| other == key).map(|(_, policy)| Arc::clone(policy))
    }
}

impl Browser {
    /// Binds a tab, and the popups and workers that it starts. In effect once [`Page::confirm_interception`] returns.
    pub fn set_policy(&self, page: &Page, policy: Policy) {
        if *page.policy() == policy {
            return;
        }
        let policy = Arc::new(policy);
        page.set_policy(Arc::clone(&policy));
        let keys: Vec<_> =
            page.state.lock().frames.iter().flat_map(|(id, own)| [id.clone(), own.origin.clone()]).collect();
        let was_on = {
            let mut warden = self.warden.lock();
            keys.iter().for_each(|key| warden.remember(key, &policy));
            std::mem::replace(&mut warden.is_on, true)
        };
        // In a browser that we did not start, nothing is changed for the tabs that are not ours.
        if !was_on && self.pid.is_some() {
            page.await_confirmation(self.root.command("Fetch.enable", json!({})));
            let filter = ["page", "shared_worker", "service_worker"].map(|kind| json!({ "type": kind }));
            let attach =
                json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true, "filter": filter });
            page.await_confirmation(self.root.command("Target.setAutoAttach", attach));
        }
        self.guard_workers();
    }

    /// For a new tab that names no opener. It may be the work of any action that is under way.
    pub(super) fn policy_for_stray(&self) -> Policy {
        let suspects = self.pages().into_iter().filter(|page| page.is_busy() || page.awaits_popup());
        suspects.fold(Policy::default(), |all, page| all.and(&page.policy()))
    }

    /// A worker serves every tab of its origin, so it is held to the policies of them all, and of the last to leave.
    fn policy_of_workers(&self, origin: &str) -> Policy {
        let last = self.warden.lock().recall(origin).map(Arc::unwrap_or_clone).unwrap_or_default();
        self.pages().iter().filter(|page| page.is_on(origin)).fold(last, |all, page| all.and(&page.policy()))
    }

    fn guard_workers(&self) {
        let origins: Vec<_> =
            self.warden.lock().workers.iter().map(|(id, own)| (id.clone(), own.origin.clone())).collect();
        for (id, origin) in origins {
            let (policy, mut warden) = (self.policy_of_workers(&origin), self.warden.lock());
            let Some(worker) = warden.workers.get_mut(&id) else { continue };
            if !policy.is_empty() && !worker.guards.contains(&policy) {
                worker.session.send("Fetch.enable", json!({}));
                page::watch_network(&worker.session);
                worker.session.send("Runtime.evaluate", json!({ "expression": socket_guard(&policy) }));
                worker.guards.push(policy);
            }
        }
    }

    /// Sees each event first. `Some` if nothing else has a use for it.
    pub(super) fn warden_event(&self, event: &Event) -> Option<()> {
        let is_on = self.warden.lock().is_on;
        let worker_origin = || Some(self.warden.lock().workers.get(event.session?)?.origin.clone());
        match event.method {
            "Target.attachedToTarget" => {
                let TargetEvent { session_id, target_info } = event.params()?;
                let info = target_info.filter(|info| matches!(&*info.kind, "shared_worker" | "service_worker"))?;
                let session = self.connection.session(Some(&session_id));
                let worker =
                    Worker { session, target: info.target_id, origin: origin_of(&info.url), guards: Vec::new() };
                self.warden.lock().workers.insert(session_id, worker);
                self.guard_workers();
            }
            "Target.detachedFromTarget" => {
                _ = self.warden.lock().workers.remove(&event.params::<TargetEvent>()?.session_id)
            }
            // A worker that was stopped starts afresh in the same session.
            "Inspector.targetReloadedAfterCrash" => {
                self.warden.lock().workers.get_mut(event.session?)?.guards.clear();
                self.guard_workers();
                self.connection.session(event.session).send("Runtime.runIfWaitingForDebugger", json!({}));
            }
            "Page.frameAttached" | "Page.frameNavigated" if is_on => {
                let policy = self.targets.lock().sessions.get(event.session?).cloned()?.policy();
                let params: Value = event.params()?;
                let keys = [&params["frameId"], &params["frame"]["id"], &params["frame"]["securityOrigin"]];
                keys.into_iter().filter_map(Value::as_str).for_each(|key| self.warden.lock().remember(key, &policy));
                self.guard_workers();
            }
            "Network.webSocketCreated" | "Network.webTransportCreated" if is_on => {
                self.note_blocked_in_worker(&worker_origin()?, &refused_socket(event)?);
            }
            "Fetch.requestPaused" if is_on && (event.session.is_none() || worker_origin().is_some()) => {
                let (paused, session): (Paused, _) = (event.params()?, self.connection.session(event.session));
                if !self.admits(&paused, worker_origin()) {
                    paused.block(&session);
                } else if event.session.is_some_and(|own| self.targets.lock().sessions.contains_key(own)) {
                    // The tab that the worker serves has rules of its own.
                    return None;
                } else {
                    paused.rule(&session, Ruling::Send);
                }
                return Some(());
            }
            _ => {}
        }
        None
    }

    fn admits(&self, paused: &Paused, worker_origin: Option<String>) -> bool {
        let (url, frame) = (&paused.request.url, &paused.frame_id);
        // A worker's requests have its id in place of a frame's.
        let by_id =
            || self.warden.lock().workers.values().find(|own| own.target == *frame).map(|own| own.origin.clone());
        if let Some(origin) = worker_origin.or_else(by_id) {
            let is_allowed = self.policy_of_workers(&origin).allows(url);
            if !is_allowed {
                self.note_blocked_in_worker(&origin, url);
            }
            return is_allowed;
        }
        match self.pages().into_iter().find(|page| page.has_frame(frame)) {
            Some(page) if page.policy().allows(url) => true,
            Some(page) => {
                page.note_blocked_request(paused);
                false
            }
            None => self.warden.lock().recall(frame).is_none_or(|policy| policy.allows(url)),
        }
    }

    fn note_blocked_in_worker(&self, origin: &str, address: &str) {
        self.pages().iter().filter(|page| page.is_on(origin)).for_each(|page| page.note_blocked(address, false));
    }
}
