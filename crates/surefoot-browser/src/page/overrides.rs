//! What the client that works in a tab has asked of it, which each of its frames and popups must get too.

use std::sync::Arc;

use parking_lot::Mutex;
use surefoot_core::route::Route;

use super::console::Console;
use super::frames::Frames;
use super::interception::{Interception, Router, Routing};
use crate::cdp::Session;
use crate::cdp::network::EmulateConditions;
use crate::model::network::{RawRequest, header};

pub struct Overrides {
    frames: Arc<Frames>,
    console: Arc<Console>,
    interception: Arc<Interception>,
    current: Mutex<ClientOverrides>,
}

/// They go with the client: whoever takes a tab over brings their own.
#[derive(Debug, Clone, Default)]
pub struct ClientOverrides {
    pub is_offline: bool,
    /// Oldest first. The newest that matches decides.
    pub routes: Vec<Arc<Route>>,
    pub keeps_console: bool,
    pub test_id_attribute: Option<String>,
}

impl Overrides {
    pub(super) fn new(frames: &Arc<Frames>, console: &Arc<Console>, interception: &Arc<Interception>) -> Self {
        Self {
            frames: Arc::clone(frames),
            console: Arc::clone(console),
            interception: Arc::clone(interception),
            current: Mutex::default(),
        }
    }

    /// Sends only what has changed, ahead of whatever is sent next.
    pub fn set(&self, wanted: ClientOverrides) {
        let before = std::mem::replace(&mut *self.current.lock(), wanted.clone());
        if !before.routes.iter().map(Arc::as_ptr).eq(wanted.routes.iter().map(Arc::as_ptr)) {
            self.interception.set_router(router_for(wanted.routes));
        }
        if wanted.is_offline != before.is_offline {
            for session in self.frames.sessions() {
                session.send(EmulateConditions::offline(wanted.is_offline));
            }
        }
        if wanted.keeps_console != before.keeps_console {
            self.console.set_kept(wanted.keeps_console);
        }
    }

    pub fn has_routes(&self) -> bool {
        !self.current.lock().routes.is_empty()
    }

    pub(super) fn get(&self) -> ClientOverrides {
        self.current.lock().clone()
    }

    pub(super) fn is_offline(&self) -> bool {
        self.current.lock().is_offline
    }

    pub(super) fn test_id_attributes(&self) -> Vec<String> {
        let current = self.current.lock();
        let names = current.test_id_attribute.as_deref().unwrap_or("data-testid");
        names.split(',').map(|name| name.trim().to_owned()).collect()
    }

    pub(super) fn set_up_frame(&self, session: &Session) {
        if self.is_offline() {
            session.send(EmulateConditions::offline(true));
        }
    }
}

fn router_for(routes: Vec<Arc<Route>>) -> Option<Router> {
    if routes.is_empty() {
        return None;
    }
    Some(Arc::new(move |request: &RawRequest| {
        routes
            .iter()
            .rfind(|route| route.matches(&request.url))
            .map_or(Routing::Send, |route| apply_route(route, request))
    }))
}

fn apply_route(route: &Route, request: &RawRequest) -> Routing {
    let Some((status, body)) = &route.answer else {
        return Routing::SendWith(route.edit(request.headers.clone().into_iter().collect()));
    };
    // A mock of another origin is meant to be read by the page, so it allows what the request asks for.
    let asked = |name: &str| header(&request.headers, name);
    let granted = [
        ("origin", "origin"),
        ("access-control-request-method", "methods"),
        ("access-control-request-headers", "headers"),
    ];
    let mut headers: Vec<(String, String)> = granted
        .iter()
        .filter_map(|(name, what)| Some((format!("access-control-allow-{what}"), asked(name)?.to_owned())))
        .collect();
    if asked("origin").is_some() {
        headers.push(("access-control-allow-credentials".into(), "true".into()));
    }
    let is_preflight = asked("access-control-request-method").is_some();
    if is_preflight {
        return Routing::Answer { status: 204, headers, body: Vec::new() };
    }
    Routing::Answer { status: *status, headers: route.edit(headers), body: body.clone().into_bytes() }
}
