//! One tab, as a composition of parts that each own their state.
//!
//! A part is given the parts that it needs, and never the [`Page`]. `events.rs` hands each event to the parts that it
//! concerns.
//!
//! Locks: all parts change on the one runtime thread, and no lock is kept across an `await`, so a change to several
//! parts is seen whole. While a part has its own lock, it may use only the frame tree and an action's `Traffic`, neither
//! of which calls anything.

mod capture;
mod check;
mod code_version;
mod connections;
mod console;
mod content;
mod cookies;
mod dialogs;
mod downloads;
mod elements;
mod emulation;
mod errors;
mod evaluate;
mod events;
mod frames;
mod held_writes;
mod http_cache;
mod inspect;
mod interception;
mod lists;
mod liveness;
mod locator;
mod mouse;
mod network;
mod overrides;
mod paused_requests;
mod person;
mod popups;
mod request_log;
mod resource;
mod screen;
mod scripts;
mod setup;
mod snapshots;
mod source_maps;
mod submits;
mod survey;
mod tools;
mod video;
mod watched;
mod world;

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;

pub use self::capture::Capture;
pub use self::check::Check;
use self::code_version::CodeVersions;
pub(crate) use self::connections::{Connections, HELPER_URL};
pub use self::console::{Console, ConsoleMessage};
pub use self::content::Content;
pub use self::cookies::{Cookies, TabCookie};
pub use self::dialogs::Dialogs;
pub use self::downloads::Downloads;
pub use self::elements::Elements;
pub(crate) use self::emulation::EmulatedDevice;
use self::emulation::Emulation;
pub use self::errors::Errors;
pub(crate) use self::evaluate::acting_function;
pub use self::frames::Frames;
pub use self::held_writes::{HeldWrite, HeldWrites, WriteApprover};
use self::http_cache::HttpCache;
pub use self::inspect::{Component, Inspection, Inspector, Origin, StyleNote, Styled};
pub use self::interception::{Blocked, Interception, ProjectFile, ProjectFiles};
pub(crate) use self::interception::{refused_socket, socket_filter};
pub use self::lists::{List, Lists};
use self::liveness::Liveness;
pub use self::locator::Locators;
use self::mouse::Mouse;
pub use self::mouse::Position;
pub use self::network::Network;
pub use self::overrides::{ClientOverrides, Overrides};
use self::paused_requests::PausedRequests;
pub use self::person::Person;
use self::popups::Popups;
pub use self::request_log::{LoggedRequest, RequestDetails, RequestLog};
pub use self::screen::{Screen, Screencast, ScreencastFrame};
pub use self::scripts::Numbers;
use self::scripts::Scripts;
pub(crate) use self::setup::{IsolatedContext, PageOptions};
pub use self::snapshots::{Snapshot, Snapshots};
pub use self::source_maps::{Source, SourceMaps};
pub use self::submits::{BeforeSubmit, Submits};
pub use self::survey::Survey;
pub use self::tools::{FrameFailure, Invocation, PageTool, ToolAnswer, ToolCalls, Tools};
pub use self::video::{
    MAX_VIDEO_BYTES, MAX_VIDEO_TIME, Video, VideoCut, VideoError, VideoFormat, VideoRecording, VideoState,
};
use self::watched::Changes;
pub(crate) use self::world::World;
use crate::cdp::Session;
use crate::model::requests::CutOff;
use crate::{Dialog, Download, Error, NetError, Result};

const MAX_EVENTS: usize = 20;
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Page {
    /// The 3 in `t3`.
    pub number: u64,

    pub frames: Arc<Frames>,
    pub dialogs: Arc<Dialogs>,
    pub downloads: Arc<Downloads>,
    pub screen: Arc<Screen>,
    pub video: Video,
    pub console: Arc<Console>,
    pub errors: Errors,
    pub source_maps: SourceMaps,
    pub overrides: Arc<Overrides>,
    pub cookies: Cookies,

    pub network: Arc<Network>,
    pub request_log: Arc<RequestLog>,
    pub interception: Arc<Interception>,
    pub held_writes: Arc<HeldWrites>,

    pub snapshots: Snapshots,
    pub content: Content,
    pub locators: Locators,
    pub elements: Elements,
    pub inspector: Inspector,
    pub lists: Lists,
    pub person: Person,
    pub submits: Submits,
    pub survey: Survey,
    pub tools: Arc<Tools>,
    pub tool_calls: Arc<ToolCalls>,

    pub(crate) liveness: Arc<Liveness>,
    pub(crate) scripts: Arc<Scripts>,
    pub(crate) emulation: Emulation,
    pub(crate) http_cache: HttpCache,
    pub(crate) mouse: Mouse,
    pub(crate) popups: Popups,
    paused_requests: Arc<PausedRequests>,
    code_versions: Arc<CodeVersions>,

    /// The tab's id, which is also its top frame's.
    pub(crate) target: String,
    pub(crate) session: Session,
    pub(crate) root: Session,
    pub(crate) input: Arc<tokio::sync::Mutex<()>>,
    pub(crate) changes: Changes,
    events: Arc<TabEvents>,
    opener: Weak<Page>,
    isolated_context: Option<String>,
    is_connected: bool,
}

/// Something for the next reply about this tab to mention.
#[derive(Debug, Clone)]
pub enum TabEvent {
    PopupOpened(u64),
    PopupClosed(u64),
    /// A redirect to an app outside the browser was stopped.
    AppStopped,
    Download(Download),
}

#[derive(Default)]
struct TabEvents(Mutex<Vec<TabEvent>>);

#[derive(Debug, Clone)]
pub struct PageStatus {
    pub url: String,
    pub title: String,
    pub http_status: Option<u16>,
    /// Why it shows an error page.
    pub load_error: Option<NetError>,
    pub is_loading: bool,
    pub dialog: Option<Dialog>,
    pub has_chooser: bool,
    pub has_crashed: bool,
    pub ended: Option<Error>,
}

impl TabEvents {
    fn push(&self, event: TabEvent) {
        let mut events = self.0.lock();
        if events.len() < MAX_EVENTS {
            events.push(event);
        }
    }
}

impl Page {
    /// For the session of a frame or a worker.
    pub(crate) fn detach(&self, session: &str) {
        self.frames.update(|tree| tree.lose_session(session));
        self.network.lose_session(session);
    }

    pub(crate) fn note_app_stopped(&self) {
        self.events.push(TabEvent::AppStopped);
    }

    pub(crate) fn end(&self, why: Error) {
        let mut cut_off = CutOff::TabClosed;
        if let Error::Disconnected(cause) = why {
            cut_off = CutOff::ExtensionLeft;
            if cause.may_send_held_writes() {
                self.held_writes.lose_all();
            }
        }
        self.network.update(|requests| requests.cut_off_all(cut_off));
        self.liveness.end(why);
        if let Some(opener) = self.opener() {
            opener.events.push(TabEvent::PopupClosed(self.number));
        }
    }

    pub fn status(&self) -> PageStatus {
        let dialog = self.dialogs.dialog();
        let has_chooser = self.dialogs.chooser().is_some();
        let has_crashed = self.liveness.has_crashed();
        let ended = self.liveness.ended();
        let title = self.frames.title();
        self.frames.main(|top| PageStatus {
            url: top.url.clone(),
            title,
            http_status: top.fetch.status,
            load_error: top.load_error(),
            is_loading: top.is_between_documents(),
            dialog,
            has_chooser,
            has_crashed,
            ended,
        })
    }

    /// Fails if the page can answer nothing now.
    pub fn check(&self) -> Result<()> {
        self.liveness.check()
    }

    pub fn opener(&self) -> Option<Arc<Page>> {
        self.opener.upgrade()
    }

    /// `None` for a tab that has the profile's own cookies.
    pub fn isolated_context(&self) -> Option<String> {
        self.isolated_context.clone()
    }

    /// False for a tab of somebody else's browser that is only listed.
    pub fn is_connected(&self) -> bool {
        self.is_connected
    }

    pub fn take_events(&self) -> Vec<TabEvent> {
        std::mem::take(&mut self.events.0.lock())
    }

    /// Whether an action is under way.
    pub fn is_busy(&self) -> bool {
        self.input.try_lock().is_err()
    }

    /// Returns once no action is under way, and the last one's writes have been answered.
    pub async fn wait_until_idle(&self) {
        let idle = async {
            let _input = self.input.lock().await;
            let has_write = || self.network.current_traffic().is_some_and(|traffic| traffic.has_pending_write());
            self.changes.until_true(|| !has_write()).await;
        };
        _ = tokio::time::timeout(IDLE_TIMEOUT, idle).await;
    }
}
