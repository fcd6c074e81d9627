//! Tabs that are never listed, for what only a document can do. Their requests are answered here, and reach no site.

use std::collections::HashSet;

use parking_lot::Mutex;

use crate::Result;
use crate::cdp::fetch::{self, FulfillRequest, PausedRequest};
use crate::cdp::network::{self, SetBypassServiceWorker};
use crate::cdp::page::Navigate;
use crate::cdp::target::{AttachToTarget, CloseTarget, CreateTarget};
use crate::cdp::{Command, ProtocolError, Session};
use crate::model::SessionId;

pub const HIDDEN_TAB_URL: &str = "about:blank#surefoot-hidden";
/// It names an icon, or the browser would ask the site for one.
const EMPTY_PAGE: &str = r#"<link rel="icon" href="data:,">"#;

pub struct HiddenTabs {
    root: Session,
    sessions: Mutex<HashSet<SessionId>>,
}

/// Closes when it is dropped.
pub struct HiddenTab<'a> {
    owner: &'a HiddenTabs,
    target: String,
    pub session: Session,
}

/// Opens a blank tab in the background, where `place` says. Gives its target, and a session in it.
pub async fn open_unlisted(root: &Session, place: CreateTarget) -> Result<(String, Session)> {
    let target = root.call(CreateTarget { url: HIDDEN_TAB_URL, background: true, ..place }).await?.target_id;
    let session = root.sibling(root.call(AttachToTarget::new(&target)).await?.session_id);
    Ok((target, session))
}

impl HiddenTabs {
    pub fn new(root: &Session) -> Self {
        Self { root: root.clone(), sessions: Mutex::default() }
    }

    pub async fn open(&self) -> Result<HiddenTab<'_>> {
        let tab = self.open_for_browser_page().await?;
        // A service worker would answer in our place, with the site's own page.
        tab.session.send(network::Enable::default());
        tab.session.send(SetBypassServiceWorker { bypass: true });
        tab.session.run(fetch::Enable::default()).await?;
        Ok(tab)
    }

    /// For a page of the browser's own, whose requests are left alone.
    pub async fn open_for_browser_page(&self) -> Result<HiddenTab<'_>> {
        let (target, session) = open_unlisted(&self.root, CreateTarget::default()).await?;
        self.sessions.lock().insert(session.id.clone());
        Ok(HiddenTab { owner: self, target, session })
    }

    pub fn has(&self, session: &Session) -> bool {
        self.sessions.lock().contains(&session.id)
    }

    pub fn answer(&self, paused: &PausedRequest, session: &Session) {
        let headers = vec![("Content-Type".into(), "text/html".into())];
        session.send(FulfillRequest::new(&paused.id, 200, headers, EMPTY_PAGE.as_bytes()));
    }
}

impl HiddenTab<'_> {
    /// Gives the tab an empty document of the origin. The inner error is for one that the browser never opens.
    pub async fn visit(&self, origin: &str) -> Result<Result<(), ProtocolError>> {
        let navigate = Navigate { url: format!("{origin}/") };
        let method = navigate.method();
        Ok(match self.session.call(navigate).await?.error() {
            None => Ok(()),
            Some(_) => Err(ProtocolError::other(method, format!("{origin} cannot be opened"))),
        })
    }
}

impl Drop for HiddenTab<'_> {
    fn drop(&mut self) {
        self.owner.sessions.lock().remove(&self.session.id);
        self.owner.root.send(CloseTarget { target_id: self.target.clone() });
    }
}
