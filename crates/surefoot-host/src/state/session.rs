//! What a client keeps between calls, and a named one between connections too.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use surefoot_browser::{ClientOverrides, PageTool, Snapshot};
use surefoot_core::snapshot::Extent;
use surefoot_core::target::Ref;

use super::profile::Profile;
use super::submits::RecentSubmits;
use super::tab::Tab;
use super::videos::Videos;

const MAX_NOTICES: usize = 10;

pub struct Session {
    pub id: u64,
    kind: SessionKind,
    /// What a person knows the client by.
    pub label: OnceLock<String>,
    /// The folder of its throwaway profile.
    pub isolated: OnceLock<PathBuf>,
    pub current: Mutex<Option<Arc<Tab>>>,
    /// What it last saw of each tab.
    pub views: Mutex<HashMap<u64, View>>,
    pub tasks: Mutex<SessionTasks>,
    /// Its routes, and whether it is offline.
    pub overrides: Mutex<ClientOverrides>,
    pub videos: Mutex<Videos>,
    pub recent_submits: Mutex<RecentSubmits>,
    /// When its log in the output folder began, which names that log.
    pub log_began: OnceLock<i64>,
    /// How far its long call has come, in words.
    pub progress: Mutex<Option<String>>,
    inbox: Mutex<Inbox>,
    is_gone: AtomicBool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SessionKind {
    /// It ends with its connection.
    Connection,
    /// The Python package's connection.
    Script,
    /// It lasts between connections, as the command line's does.
    Named,
    /// A person in the console, who needs neither a lease nor an approval.
    Person,
}

#[derive(Default)]
pub struct SessionTasks {
    /// The open tasks that the client began or has worked in.
    pub open: Vec<u64>,
    /// A task of its own that someone else has stopped, until the client says that it knows.
    pub stopped: Option<u64>,
    /// The tasks that it had with the last host, until they have been looked up.
    pub former: Vec<String>,
}

/// What the client has yet to be told.
#[derive(Default)]
struct Inbox {
    notices: Vec<String>,
    is_greeted: bool,
    had_earlier_host: bool,
}

/// What one client knows of one tab.
#[derive(Default)]
pub struct View {
    pub snapshot: Option<Snapshot>,
    pub folds: HashMap<Ref, Extent>,
    /// The client has been told how to open a fold.
    pub knows_folds: bool,
    pub tools: Vec<PageTool>,
}

impl Session {
    pub fn new(kind: SessionKind) -> Arc<Self> {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self {
            id: LAST_ID.fetch_add(1, Ordering::Relaxed),
            kind,
            label: OnceLock::new(),
            isolated: OnceLock::new(),
            current: Mutex::default(),
            views: Mutex::default(),
            tasks: Mutex::default(),
            overrides: Mutex::default(),
            videos: Mutex::default(),
            recent_submits: Mutex::default(),
            log_began: OnceLock::new(),
            progress: Mutex::default(),
            inbox: Mutex::default(),
            is_gone: AtomicBool::new(false),
        })
    }

    /// A client with no tab and no task, which the host itself acts as. It shares a throwaway `profile`.
    pub fn in_profile(profile: &Profile) -> Arc<Self> {
        let session = Self::new(SessionKind::Connection);
        if profile.is_isolated() {
            _ = session.isolated.set(profile.folder.clone());
        }
        session
    }

    pub fn outlasts_connection(&self) -> bool {
        matches!(self.kind, SessionKind::Named | SessionKind::Person)
    }

    /// The command line says when it has printed a reply. MCP has no way to.
    pub fn confirms_replies(&self) -> bool {
        self.outlasts_connection()
    }

    /// Whether the client is the Python package. It confirms its replies when it closes, so its equal submits are no
    /// retries.
    pub fn is_script(&self) -> bool {
        self.kind == SessionKind::Script
    }

    pub fn is_connected(&self) -> bool {
        !self.is_gone.load(Ordering::Relaxed)
    }

    pub fn is_command_line(&self) -> bool {
        self.kind == SessionKind::Named
    }

    pub fn is_person(&self) -> bool {
        self.kind == SessionKind::Person
    }

    pub fn disconnect(&self) {
        self.is_gone.store(true, Ordering::Relaxed);
    }

    /// For a client whose last host has gone: it is told what was lost, and stays under its tasks' guards.
    pub fn resume(&self, tasks: Vec<String>) {
        self.inbox.lock().had_earlier_host = true;
        self.tasks.lock().former = tasks;
    }

    /// Adds a line to the client's next reply.
    pub fn tell(&self, notice: String) {
        let notices = &mut self.inbox.lock().notices;
        if notices.len() < MAX_NOTICES && !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut self.inbox.lock().notices)
    }

    /// True for the client's first reply, and for the one after a reply that it missed.
    pub fn take_greeting(&self) -> bool {
        !std::mem::replace(&mut self.inbox.lock().is_greeted, true)
    }

    pub fn take_had_earlier_host(&self) -> bool {
        std::mem::take(&mut self.inbox.lock().had_earlier_host)
    }

    /// What that reply would have told is told again.
    pub fn missed_a_reply(&self) {
        self.inbox.lock().is_greeted = false;
        *self.recent_submits.lock() = RecentSubmits::default();
        for view in self.views.lock().values_mut() {
            view.snapshot = None;
        }
    }
}
