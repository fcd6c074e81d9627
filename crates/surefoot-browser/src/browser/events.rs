//! Routes each of a browser's events to the part or the tab that it concerns, and makes a [`Page`] of each new tab.

use std::sync::{Arc, Weak};

use surefoot_core::origin::Policy;

use super::hidden_tab::HIDDEN_TAB_URL;
use super::{Browser, staging_folder};
use crate::cdp::fetch::{ContinueRequest, FailReason, FailRequest};
use crate::cdp::runtime::RunIfWaiting;
use crate::cdp::target::{CloseTarget, DetachFromTarget, TargetEvent, TargetInfo, TargetKind};
use crate::cdp::{Command, Event, Listener, Session};
use crate::download::Downloaded;
use crate::model::frame_event::FrameEvent;
use crate::page::{HELPER_URL, PageOptions};
use crate::{Disconnect, Error, Page, ProtocolErrorKind};

impl Listener for Weak<Browser> {
    fn event(&self, session: &str, event: Event) {
        if let Some(browser) = self.upgrade() {
            browser.handle(event, &browser.root.sibling(session));
        }
    }

    fn closed(&self) -> Error {
        let Some(browser) = self.upgrade() else { return Error::BrowserGone };
        let why =
            if browser.is_through_extension() { Error::Disconnected(Disconnect::Lost) } else { Error::BrowserGone };
        browser.tabs.end_with_browser(&why);
        tokio::spawn(async move { browser.close().await });
        why
    }
}

/// A page that we opened for a task of our own is no tab.
pub(super) fn is_tab(info: &TargetInfo) -> bool {
    info.is_ordinary_page() && info.url != HIDDEN_TAB_URL && !info.url.starts_with(HELPER_URL)
}

/// The browser would ask whether to open the app, in a dialog that blocks the tab and that no protocol shows.
fn opens_app(location: &str) -> bool {
    url::Url::parse(location)
        .is_ok_and(|url| !matches!(url.scheme(), "http" | "https" | "data" | "blob" | "file" | "about"))
}

impl Browser {
    fn handle(&self, event: Event, session: &Session) {
        let page = self.tabs.by_session(&session.id);
        self.observe(&event, session, page.as_deref());
        match event {
            Event::Target(event) => self.target_event(event, session, page),
            Event::DownloadBegan { id, frame, suggested_name } => self.download_began(id, &frame, &suggested_name),
            Event::DownloadEnded { id, is_complete, path } => {
                if let Some(page) = self.tabs.take_download(&id) {
                    let file = match path.filter(|_| self.is_through_extension()) {
                        Some(path) => Downloaded::InUsersFolder(path),
                        None => Downloaded::Staged(staging_folder(&self.options).join(&id)),
                    };
                    page.downloads.ended(id, is_complete.then_some(file));
                }
            }
            Event::ResponsePaused { pause, location } if location.as_deref().is_some_and(opens_app) => {
                session.send(FailRequest::new(&pause, FailReason::Aborted));
                if let Some(page) = page {
                    page.note_app_stopped();
                }
            }
            Event::ResponsePaused { pause, .. } => session.send(ContinueRequest::new(&pause, None)),
            Event::RequestPaused(paused) if self.hidden_tabs.has(session) => self.hidden_tabs.answer(&paused, session),
            Event::RequestPaused(paused) if self.workers.is_responsible_for(session) => {
                if let Some(page) = self.workers.filter_request(&paused, session, page) {
                    page.handle(Event::RequestPaused(paused), session);
                }
            }
            event => {
                if let Some(page) = page {
                    page.handle(event, session);
                }
            }
        }
    }

    /// For the parts that take note of an event which is not theirs to handle.
    fn observe(&self, event: &Event, session: &Session, page: Option<&Page>) {
        match event {
            Event::Frame(FrameEvent::Navigated { info, .. }) => {
                if info.parent.is_none() && page.is_none_or(|page| page.isolated_context().is_none()) {
                    self.visits.record(&info.origin);
                }
                self.storage.note_visit(&info.origin);
                let is_by_action = |page: &&Page| page.opener().is_some_and(|opener| opener.is_busy());
                if let Some(popup) =
                    page.filter(|page| info.parent.is_none() && page.frames.is_blank()).filter(is_by_action)
                {
                    self.front_tabs.cover_popup(&self.root, popup.isolated_context());
                }
            }
            Event::Crashed if page.is_none() => self.isolated_contexts.note_crash(session),
            Event::FrameBeganDownload { suggested_name, .. } if self.is_attached() => {
                if let Some(page) = page {
                    page.downloads.began_in_users_browser(suggested_name);
                }
            }
            _ => {}
        }
        self.workers.observe(event, session, page);
    }

    /// `parent` is the tab whose session reported it.
    fn target_event(&self, event: TargetEvent, reporter: &Session, parent: Option<Arc<Page>>) {
        match event {
            TargetEvent::Created(info) if self.is_attached() => self.discovered(info),
            TargetEvent::Created(_) => {}
            TargetEvent::Attached { session, info } => {
                if !(reporter.is_root() && self.drop_duplicate_session(&session, &info)) {
                    self.attached(parent, self.root.sibling(session), info);
                }
            }
            TargetEvent::Detached { session, cause } => self.detached(&self.root.sibling(session), cause),
            TargetEvent::Changed(info) => {
                let Some(page) = self.tabs.by_target(&info.target_id) else { return };
                page.frames.set_title(&info.title);
                if !page.is_connected() {
                    page.frames.update(|tree| tree.get_mut(&page.target).map(|top| top.url = info.url));
                }
            }
            // A tab that we are connected to ends with its session.
            TargetEvent::Destroyed { target } => {
                if let Some(page) = self.tabs.by_target(&target).filter(|page| !page.is_connected()) {
                    self.tabs.remove(&page);
                }
            }
        }
    }

    fn attached(&self, parent: Option<Arc<Page>>, session: Session, info: TargetInfo) {
        let kind = info.kind;
        let page = match (parent, kind) {
            (None, TargetKind::Page) if is_tab(&info) => Some(self.open_page(&session, info)),
            (Some(page), TargetKind::Iframe) => {
                page.attach_frame(&session, &info.target_id);
                Some(page)
            }
            (Some(page), TargetKind::Worker) => {
                page.attach_worker(&session);
                Some(page)
            }
            (Some(page), TargetKind::ServiceWorker) => {
                page.attach_service_worker(&session);
                Some(page)
            }
            _ => None,
        };
        if page.is_some() || matches!(kind, TargetKind::Worker | TargetKind::SharedWorker | TargetKind::ServiceWorker) {
            self.context_options.set_up_session(&session, kind);
        }
        if let Some(page) = &page {
            page.emulation.set_up_device(&session);
        }
        // Every new target waits for this, also one that we have no use for.
        session.send(RunIfWaiting {});
        if let Some(page) = page {
            if kind == TargetKind::Page {
                self.drop_if_set_up_is_lost(&page);
            }
            self.tabs.add_session(session.id, page);
        }
    }

    /// A renderer that dies takes its unanswered commands with it. A tab whose set-up went that way would report no
    /// navigation and lack our scripts for good, and setting it up again would come too late for its next document.
    fn drop_if_set_up_is_lost(&self, page: &Arc<Page>) {
        let set_up = page.await_set_up();
        let end = if self.is_attached() {
            DetachFromTarget { session_id: page.session.id.to_string() }.into_any()
        } else {
            CloseTarget { target_id: page.target.clone() }.into_any()
        };
        let (root, tabs, page) = (self.root.clone(), Arc::clone(&self.tabs), Arc::clone(page));
        tokio::spawn(async move {
            let is_lost = match set_up.await {
                Err(Error::Protocol(error)) => error.kind == ProtocolErrorKind::Crashed,
                answer => matches!(answer, Err(Error::Crashed)),
            };
            if is_lost {
                root.send(end);
                tabs.remove(&page);
                page.session.abandon(&Error::Closed);
            }
        });
    }

    fn open_page(&self, session: &Session, info: TargetInfo) -> Arc<Page> {
        let listed_number = self.tabs.by_target(&info.target_id).map(|listed| listed.number);
        let named_opener = info.opener_id.and_then(|opener| self.tabs.by_target(&opener));
        // A tab that is opened with a modifier key names no opener.
        let policy = if named_opener.is_some() { Policy::default() } else { self.policy_of_possible_openers() };
        let opener = named_opener.or_else(|| self.tabs.find(|page| page.popups.is_expecting()));
        let isolated_context = info.browser_context_id.and_then(|id| self.isolated_contexts.by_id(&id));
        let page = Page::open(PageOptions {
            number: listed_number.unwrap_or_else(|| self.numbers.tab()),
            target: info.target_id,
            url: info.url,
            session: Some(session.clone()),
            root: self.root.clone(),
            opener: opener.filter(|_| listed_number.is_none()),
            policy,
            viewport: self.options.viewport,
            connections: self.isolated_contexts.connections(isolated_context.as_ref()),
            isolated_context,
            numbers: Arc::clone(&self.numbers),
            is_local: self.pid.is_some(),
        });
        self.context_options.set_up_tab(&page);
        if !self.options.headless {
            page.screen.keep_drawing();
        }
        self.tabs.add(&page);
        page
    }

    /// A new tab that names no opener may be the work of any action that is under way.
    fn policy_of_possible_openers(&self) -> Policy {
        let possible = self.pages().into_iter().filter(|page| page.is_busy() || page.popups.is_expecting());
        possible.fold(Policy::default(), |all, page| all.and(&page.interception.policy()))
    }

    fn detached(&self, session: &Session, cause: Option<Disconnect>) {
        let Some(page) = self.tabs.take_session(&session.id) else { return };
        if let Some(cause) = cause {
            self.lose_tab(&page, cause);
        } else if page.session.id == session.id {
            self.tabs.remove(&page);
            session.abandon(&Error::Closed);
        } else {
            page.detach(&session.id);
            session.abandon(&Error::Replaced);
        }
    }

    fn download_began(&self, id: String, frame: &str, suggested_name: &str) {
        let Some(page) = self.tabs.by_frame(frame) else { return };
        // A popup that only downloads closes itself, so the download is that of the tab which opened it.
        let page = page.opener().filter(|_| page.frames.is_blank()).unwrap_or(page);
        page.downloads.began(&id, suggested_name);
        self.tabs.add_download(id, page);
    }
}
