//! What the client that works in a tab has asked of it, which each of its frames and popups must get too.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};
use surefoot_core::route::Route;

use super::Page;
use crate::cdp::Session;
use crate::{HeldRequest, Router, Ruling};

/// They go with the client: whoever takes a tab over brings their own.
#[derive(Debug, Clone, Default)]
pub struct Wishes {
    pub is_offline: bool,
    /// Oldest first. The newest that matches decides.
    pub routes: Vec<Arc<Route>>,
    pub keeps_console: bool,
    pub test_id_attribute: Option<String>,
}

#[derive(Default)]
pub(crate) struct Overrides {
    pub wishes: Wishes,
    /// By their names in CSS, and the type as `media`. They stay with the tab.
    pub media: BTreeMap<&'static str, String>,
    /// The parameters that gave it its size on an emulated device, which a new size keeps.
    pub device: Option<Value>,
}

impl Overrides {
    pub fn emulated_media(&self) -> Value {
        let features = self.media.iter().filter(|(name, _)| **name != "media");
        let features: Vec<Value> = features.map(|(name, value)| json!({ "name": name, "value": value })).collect();
        json!({ "media": self.media.get("media").map_or("", String::as_str), "features": features })
    }
}

fn set_offline(session: &Session, is_offline: bool) {
    let conditions = json!({ "offline": is_offline, "latency": 0, "downloadThroughput": -1, "uploadThroughput": -1 });
    session.send("Network.emulateNetworkConditions", conditions);
}

fn rule(routes: &[Arc<Route>], request: &HeldRequest) -> Ruling {
    let Some(route) = routes.iter().rfind(|route| route.matches(&request.url)) else { return Ruling::Send };
    let Some((status, body)) = &route.answer else {
        return Ruling::SendWith(route.edit(request.headers.clone().into_iter().collect()));
    };
    // A mock of another origin is meant to be read by the page, so it allows what the request asks for.
    let asked =
        |name: &str| request.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value);
    let granted = [
        ("origin", "origin"),
        ("access-control-request-method", "methods"),
        ("access-control-request-headers", "headers"),
    ];
    let mut headers: Vec<(String, String)> = granted
        .iter()
        .filter_map(|(name, what)| Some((format!("access-control-allow-{what}"), asked(name)?.clone())))
        .collect();
    headers.extend(asked("origin").map(|_| ("access-control-allow-credentials".into(), "true".into())));
    match asked("access-control-request-method") {
        Some(_) => Ruling::Answer { status: 204, headers, body: Vec::new() },
        None => Ruling::Answer { status: *status, headers: route.edit(headers), body: body.clone().into_bytes() },
    }
}

impl Page {
    pub fn has_routes(&self) -> bool {
        !self.state.lock().overrides.wishes.routes.is_empty()
    }

    /// Sends only what has changed, ahead of whatever is sent next.
    pub fn follow_wishes(&self, wishes: Wishes) {
        let had = self.state.lock().overrides.wishes.routes.clone();
        if !had.iter().map(Arc::as_ptr).eq(wishes.routes.iter().map(Arc::as_ptr)) {
            let routes = wishes.routes.clone();
            let is_routed = !routes.is_empty();
            let router: Router = Arc::new(move |request: &HeldRequest| rule(&routes, request));
            self.set_router(is_routed.then_some(router));
        }
        let mut state = self.state.lock();
        let before = std::mem::replace(&mut state.overrides.wishes, wishes);
        let Wishes { is_offline, keeps_console, .. } = state.overrides.wishes;
        if is_offline != before.is_offline {
            state.sessions().iter().for_each(|session| set_offline(session, is_offline));
        }
        if keeps_console != before.keeps_console {
            state.console.is_kept = keeps_console;
            if keeps_console { state.listen_to_console() } else { state.leave_console() }
        }
    }

    /// For a session that is being set up: a popup's first, or a frame's.
    pub(super) fn carry_overrides(&self, session: &Session) {
        if session.id == self.session.id {
            let inherited = self.opener().map(|opener| opener.state.lock().overrides.wishes.clone());
            return inherited.into_iter().for_each(|wishes| self.follow_wishes(wishes));
        }
        let state = self.state.lock();
        state.console.carry_to(session);
        if state.overrides.wishes.is_offline {
            set_offline(session, true);
        }
        if !state.overrides.media.is_empty() {
            session.send("Emulation.setEmulatedMedia", state.overrides.emulated_media());
        }
    }

    pub(super) fn test_id_attributes(&self) -> Vec<String> {
        let state = self.state.lock();
        let names = state.overrides.wishes.test_id_attribute.as_deref().unwrap_or("data-testid");
        names.split(',').map(|name| name.trim().to_owned()).collect()
    }
}
