//! One tab: what its events have told us, and waiting on that.

mod answers;
mod capture;
mod chain;
mod code;
pub(crate) mod connections;
mod console;
mod describe;
mod entered;
mod evaluate;
mod events;
mod extras;
mod feedback;
pub(crate) mod frames;
mod hold;
mod in_flight;
pub(crate) mod intercept;
mod jar;
mod look;
mod network;
mod overrides;
mod pdf;
mod read;
mod requests;
mod screen;
mod script;
mod script_events;
mod survey;
mod tools;
mod traffic;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use serde_json::json;
use tokio::sync::Notify;
use tokio::time::Instant;

pub use self::capture::Capture;
use self::connections::Connections;
pub use self::console::ConsoleMessage;
pub use self::describe::{Bearings, Holder};
pub use self::entered::Entered;
pub(crate) use self::extras::Rectangle;
pub use self::feedback::BeforeSubmit;
use self::frames::Frames;
pub use self::hold::{HeldWrite, Keeper};
pub use self::jar::JarCookie;
pub(crate) use self::look::Look;
pub use self::look::Sight;
pub(crate) use self::network::watch_network;
pub use self::overrides::Wishes;
pub use self::read::{Hit, Matches, Passages};
pub use self::requests::{Details, LoggedRequest};
pub use self::screen::{Frame, Screen};
pub(crate) use self::script::{Evaluated, World, classify};
pub use self::tools::{
    FormCheck, FormState, Invocation, PageTool, Submit, ToolAnswer, ToolForm, ToolHints, ToolSource, ToolTrouble,
};
pub use self::traffic::{Shown, Traffic};
use crate::cdp::Session;
use crate::download::{self, Download, DownloadState};
use crate::{Error, Numbers, Result};

const MAX_EVENTS: usize = 20;

pub struct Page {
    /// The 3 in `t3`.
    pub number: u64,
    pub(crate) target: String,
    pub(crate) session: Session,
    pub(crate) root: Session,
    pub(crate) state: Mutex<State>,
    pub(crate) hands: tokio::sync::Mutex<()>,
    connections: Arc<Connections>,
    numbers: Arc<dyn Numbers>,
    opener: Weak<Page>,
    changed: Arc<Notify>,
}

#[derive(Default)]
pub(crate) struct State {
    pub frames: Frames,
    pub network: network::Network,
    pub scripts: code::Scripts,
    /// The sessions of those that serve its pages.
    pub service_workers: Vec<Session>,
    pub tools: tools::Tools,
    pub interception: intercept::Interception,
    pub holding: hold::Holding,
    /// There is one while somebody watches.
    pub screen: Option<screen::Feed>,
    /// A person has the tab, and what it sends is not logged.
    pub is_private: bool,
    pub console: console::Console,
    pub requests: requests::Requests,
    pub overrides: overrides::Overrides,
    pub mouse: crate::act::Mouse,
    /// The documents that have the extra part of our script.
    pub extended: Vec<u64>,
    /// Its name, and the browser's id for it.
    pub isolated_context: Option<(String, String)>,
    pub held_look: Option<look::Held>,
    pub title: String,
    pub dialog: Option<Dialog>,
    /// The frame and node of an open file chooser.
    pub chooser: Option<(String, u64)>,
    pub has_crashed: bool,
    pub ended: Option<Error>,
    pub popup_due: Option<Instant>,
    pub popups: Vec<Weak<Page>>,
    pub downloads: HashMap<String, (String, Instant)>,
    pub download_folder: Option<PathBuf>,
    pub events: Vec<Event>,
    /// The last leave-page prompt was dismissed.
    pub has_stayed: bool,
    /// Nobody wants this document any more, so its leave-page prompt is accepted.
    pub is_given_up: bool,
}

#[derive(Debug, Clone, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Dialog {
    /// alert, confirm, prompt or beforeunload.
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    pub message: String,
    /// Of the frame that raised it.
    #[serde(default)]
    pub url: String,
}

/// News for the next reply about this tab.
#[derive(Debug, Clone)]
pub enum Event {
    PopupOpened(u64),
    PopupClosed(u64),
    Download(Download),
}

#[derive(Debug, Clone)]
pub struct PageStatus {
    pub url: String,
    pub title: String,
    pub http_status: Option<u16>,
    /// The browser's name for why it shows an error page.
    pub load_error: Option<String>,
    pub is_loading: bool,
    pub dialog: Option<Dialog>,
    pub has_chooser: bool,
    pub has_crashed: bool,
    pub ended: Option<Error>,
}

pub(crate) struct Birth {
    pub target: String,
    pub url: String,
    /// For a tab that may have another opener than it was given, or none.
    pub policy: surefoot_core::origin::Policy,
    pub viewport: Option<(u32, u32)>,
    /// For a tab that has been listed before.
    pub number: Option<u64>,
    pub connections: Arc<Connections>,
}

impl Page {
    pub(crate) fn attach(
        birth: Birth,
        session: Session,
        root: Session,
        numbers: Arc<dyn Numbers>,
        opener: Option<Arc<Page>>,
    ) -> Arc<Self> {
        let page = Arc::new(Self {
            number: birth.number.unwrap_or_else(|| numbers.tab()),
            state: Mutex::new(State { frames: Frames::new(&birth.target, &session, &birth.url), ..State::default() }),
            target: birth.target,
            session,
            root,
            hands: tokio::sync::Mutex::default(),
            connections: birth.connections,
            numbers,
            opener: opener.as_ref().map_or_else(Weak::new, Arc::downgrade),
            // An action waits for its popups too, so they ring the same bell.
            changed: opener.as_ref().map_or_else(Arc::default, |opener| Arc::clone(&opener.changed)),
        });
        let mut rules = opener.as_ref().map(|own| own.state.lock().interception.rules.clone()).unwrap_or_default();
        rules.policy = Arc::new(birth.policy.and(&rules.policy));
        page.state.lock().interception = intercept::Interception::new(rules);
        if let Some(opener) = opener {
            let (traffic, entered, folder, is_private) = opener.update(|state| {
                state.popup_due = None;
                state.popups.retain(|popup| popup.strong_count() > 0);
                state.popups.push(Arc::downgrade(&page));
                state.tell(Event::PopupOpened(page.number));
                (
                    state.network.current.clone(),
                    state.network.entered.clone(),
                    state.download_folder.clone(),
                    state.is_private,
                )
            });
            page.update(|state| {
                // A form may post straight into the new tab.
                (state.network.current, state.network.entered) = (traffic, entered);
                state.holding.is_servant = true;
                (state.download_folder, state.is_private) = (folder, is_private);
                state.frames.expect_navigation(&page.target);
            });
        }
        if !page.is_entered() {
            return page;
        }
        page.set_up(&page.session);
        // A tab that is not in front then still draws, and has the focus.
        page.session.send("Emulation.setFocusEmulationEnabled", json!({ "enabled": true }));
        if let Some((width, height)) = birth.viewport {
            let metrics = json!({ "width": width, "height": height, "deviceScaleFactor": 0, "mobile": false });
            page.session.send("Emulation.setDeviceMetricsOverride", metrics);
        }
        page
    }

    /// A frame from another site has a process and a session of its own.
    pub(crate) fn attach_frame(self: &Arc<Self>, session: &Session, frame: &str) {
        self.update(|state| state.frames.move_to(frame, session));
        self.state.lock().tools.forget_document(frame);
        self.set_up(session);
    }

    /// What a service worker sends for the tab is the tab's.
    pub(crate) fn attach_service_worker(&self, session: &Session) {
        self.state.lock().service_workers.push(session.clone());
        watch_network(session);
        self.pause_requests_of(session);
    }

    fn set_up(self: &Arc<Self>, session: &Session) {
        session.send("Page.enable", json!({}));
        watch_network(session);
        script::install(session);
        self.intercept(session);
        session.send("WebMCP.enable", json!({}));
        session.send("Page.setInterceptFileChooserDialog", json!({ "enabled": true }));
        session.send(
            "Target.setAutoAttach",
            json!({ "autoAttach": true, "waitForDebuggerOnStart": true, "flatten": true }),
        );
        self.learn_frames(session);
        self.carry_overrides(session);
    }

    pub fn status(&self) -> PageStatus {
        let state = self.state.lock();
        let main = state.frames.main();
        PageStatus {
            url: main.url.clone(),
            title: state.title.clone(),
            http_status: main.arrival.status,
            load_error: main.arrival.error.clone().filter(|_| main.is_error_page),
            is_loading: main.is_between_documents(),
            dialog: state.dialog.clone(),
            has_chooser: state.chooser.is_some(),
            has_crashed: state.has_crashed,
            ended: state.ended.clone(),
        }
    }

    pub fn opener(&self) -> Option<Arc<Page>> {
        self.opener.upgrade()
    }

    /// Whether a ref's document is, or lately was, in this tab.
    pub fn has_had_document(&self, document: u64) -> bool {
        self.state.lock().frames.has_had_document(document)
    }

    /// Lets the present document be left or closed, whatever it asks.
    pub fn give_up_document(&self) {
        self.state.lock().is_given_up = true;
    }

    /// Undoes `give_up_document`, for a document that was not left after all.
    pub fn keep_document(&self) {
        self.state.lock().is_given_up = false;
    }

    pub fn take_events(&self) -> Vec<Event> {
        std::mem::take(&mut self.state.lock().events)
    }

    /// The cookies that the page has refreshed of its own accord since this was last asked.
    pub fn take_refreshed_cookies(&self) -> Vec<String> {
        self.state.lock().network.refreshed_cookies.drain().collect()
    }

    /// The number of the top document, once it has been looked at.
    pub fn document(&self) -> Option<u64> {
        self.state.lock().frames.main().document
    }

    /// Whether an action is under way.
    pub fn is_busy(&self) -> bool {
        self.hands.try_lock().is_err()
    }

    pub fn save_downloads_in(&self, folder: PathBuf) {
        self.state.lock().download_folder = Some(folder);
    }

    pub(crate) fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.lock());
        self.changed.notify_waiters();
        result
    }

    /// Resolves when `check` gives something. It runs again after every event.
    pub(crate) async fn until<T>(&self, mut check: impl FnMut(&mut State) -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            let found = check(&mut self.state.lock());
            match found {
                Some(found) => return found,
                None => changed.await,
            }
        }
    }

    /// A dialog freezes the page and a dead one never answers, so every call to it races those.
    pub(crate) async fn race<T>(&self, deadline: Instant, call: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            result = call => result,
            error = self.until(|state| state.obstacle()) => Err(error),
            () = tokio::time::sleep_until(deadline) => Err(Error::Unresponsive),
        }
    }

    /// Fails if the page can answer nothing now.
    pub fn check(&self) -> Result<()> {
        self.state.lock().obstacle().map_or(Ok(()), Err)
    }

    pub(crate) fn end(&self, why: Error) {
        self.update(|state| {
            state.network.abandon_all("the tab went away");
            state.ended = Some(why);
        });
        if let Some(opener) = self.opener() {
            opener.update(|state| state.tell(Event::PopupClosed(self.number)));
        }
    }

    pub(crate) fn retitle(&self, title: &str) {
        self.state.lock().title = surefoot_core::encode::clip(title, 300).into_owned();
    }

    pub(crate) fn detach_frames(&self, session: &str) {
        self.update(|state| {
            state.frames.lose_session(session);
            state.service_workers.retain(|worker| worker.id.as_deref() != Some(session));
            state.network.document_replaced(session, false, &[]);
        });
    }

    pub(crate) fn has_frame(&self, frame: &str) -> bool {
        self.state.lock().frames.get(frame).is_some()
    }

    pub fn is_blank(&self) -> bool {
        matches!(self.state.lock().frames.main().url.as_str(), "" | "about:blank")
    }

    pub(crate) fn awaits_popup(&self) -> bool {
        self.state.lock().popup_due.is_some_and(|due| due > Instant::now())
    }

    pub(crate) fn download_began(&self, guid: &str, suggested: &str) {
        self.update(|state| {
            state.frames.note_download();
            state.downloads.insert(guid.to_owned(), (download::safe_name(suggested), Instant::now()));
        });
    }

    /// Blocks while it copies the file.
    pub(crate) fn download_ended(&self, guid: &str, staged: Option<PathBuf>) {
        let (name, folder) = self.update(|state| (state.downloads.get(guid).cloned(), state.download_folder.clone()));
        let Some((name, _)) = name else { return };
        let saved = match (staged, folder) {
            (None, _) => DownloadState::CutShort,
            (Some(_), None) => DownloadState::NotSaved("no client has used this tab".into()),
            (Some(staged), Some(folder)) => download::save(&staged, &folder, &name)
                .unwrap_or_else(|error| DownloadState::NotSaved(error.to_string())),
        };
        self.update(|state| {
            state.downloads.remove(guid);
            state.tell(Event::Download(Download { name, state: saved }));
        });
    }
}

impl State {
    pub fn obstacle(&self) -> Option<Error> {
        let crash = || self.has_crashed.then_some(Error::Crashed);
        self.ended.clone().or_else(crash).or_else(|| self.dialog.as_ref().map(|_| Error::Dialog))
    }

    pub fn tell(&mut self, event: Event) {
        if self.events.len() < MAX_EVENTS {
            self.events.push(event);
        }
    }
}
