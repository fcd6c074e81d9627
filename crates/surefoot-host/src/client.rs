//! A client: its connection, and what it keeps between calls.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use serde_json::{Map, Value};
use surefoot_core::receipt::Reply;
use surefoot_core::settings::Settings;
use tokio_util::sync::CancellationToken;

use crate::arrival::{Arrivals, Streak};
use crate::call::Caller;
use crate::host::Shared;
use crate::secrets;
use crate::show::View;
use crate::tabs::Tab;

const MAX_NOTICES: usize = 10;
/// The name under which the Python package connects.
const PYTHON_CLIENT: &str = "surefoot-python";

/// One connection's standing with the host.
pub struct Client(Connection);

pub struct Connection {
    pub host: Arc<Shared>,
    pub settings: Settings,
    pub session: Arc<Session>,
    arrivals: Arc<Arrivals>,
}

/// What a client keeps between calls, and a named one between connections too.
pub struct Session {
    pub id: u64,
    /// What a person knows it by.
    pub label: OnceLock<String>,
    pub isolated: OnceLock<PathBuf>,
    pub current: Mutex<Option<Arc<Tab>>>,
    /// What it last saw of each tab.
    pub views: Mutex<HashMap<u64, View>>,
    /// The open tasks that it began or has worked in.
    pub tasks: Mutex<Vec<u64>>,
    /// A task of its own that someone else has stopped, until it says that it knows.
    pub stopped_task: Mutex<Option<u64>>,
    /// Its routes, and whether it is offline.
    pub wishes: Mutex<surefoot_browser::ClientOverrides>,
    pub streak: Mutex<Streak>,
    pub log: crate::outputs::SessionLog,
    pub is_greeted: AtomicBool,
    /// It was using an earlier host.
    pub is_returning: AtomicBool,
    /// The tasks that it had there, until they have been looked up.
    pub former_tasks: Mutex<Vec<String>>,
    is_lasting: bool,
    is_person: bool,
    is_gone: AtomicBool,
    notices: Mutex<Vec<String>>,
}

impl Session {
    pub fn new(is_lasting: bool) -> Arc<Self> {
        Self::of_kind(is_lasting, false)
    }

    /// For what a person does in the console. It needs neither a lease nor an approval.
    pub fn of_person() -> Arc<Self> {
        Self::of_kind(true, true)
    }

    fn of_kind(is_lasting: bool, is_person: bool) -> Arc<Self> {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self {
            id: LAST_ID.fetch_add(1, Ordering::Relaxed),
            label: OnceLock::new(),
            isolated: OnceLock::new(),
            current: Mutex::default(),
            views: Mutex::default(),
            tasks: Mutex::default(),
            stopped_task: Mutex::default(),
            wishes: Mutex::default(),
            streak: Mutex::default(),
            log: Default::default(),
            is_greeted: AtomicBool::new(false),
            is_returning: AtomicBool::new(false),
            former_tasks: Mutex::default(),
            is_lasting,
            is_person,
            is_gone: AtomicBool::new(false),
            notices: Mutex::default(),
        })
    }

    /// The command line says when it has printed a reply. MCP has no way to.
    pub fn confirms_replies(&self) -> bool {
        self.is_lasting
    }

    /// A script says by a clean end that it has every reply, so what it enters again is no retry.
    pub fn is_script(&self) -> bool {
        self.label.get().is_some_and(|label| label.starts_with(PYTHON_CLIENT))
    }

    pub fn is_person(&self) -> bool {
        self.is_person
    }

    pub fn is_connected(&self) -> bool {
        !self.is_gone.load(Ordering::Relaxed)
    }

    /// Adds a line to its next reply.
    pub fn tell(&self, notice: String) {
        let mut notices = self.notices.lock();
        if notices.len() < MAX_NOTICES && !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    /// What that reply would have told is told again.
    pub fn missed_a_reply(&self) {
        self.is_greeted.store(false, Ordering::Relaxed);
        *self.streak.lock() = Streak::default();
        self.views.lock().values_mut().for_each(|view| view.sight = None);
    }

    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut self.notices.lock())
    }
}

impl Client {
    pub(crate) fn new(host: Arc<Shared>, settings: Settings, session: Arc<Session>) -> Self {
        host.activity.lock().clients += 1;
        session.wishes.lock().is_offline |= settings.context.offline;
        let arrivals = Arrivals::new(Arc::clone(&host), Arc::clone(&session));
        Self(Connection { host, settings, session, arrivals })
    }

    /// For a client whose last host has gone: it is told what was lost, and stays under its tasks' guards.
    pub fn resume(&self, tasks: Vec<String>) {
        self.0.session.is_returning.store(true, Ordering::Relaxed);
        *self.0.session.former_tasks.lock() = tasks;
    }

    /// Answers within 45 s. Spawn it and never drop it: `cancel` is how a call is called off.
    ///
    /// Cancelling also counts after the reply was made, since it shows that the reply did not arrive.
    pub async fn call(&self, tool: &str, arguments: Map<String, Value>, cancel: CancellationToken) -> Reply {
        let _working = self.0.host.working();
        self.0.session.streak.lock().note_call();
        self.0.arrivals.confirm();
        self.0.arrivals.store().await;
        secrets::load_once(&self.0.host, &self.0.settings).await;
        let caller = Caller::new(&self.0, cancel.clone());
        let began = std::time::SystemTime::now();
        let reply = secrets::seal(&self.0.host, &self.0.settings, caller.answer(tool, arguments).await);
        crate::outputs::after_call(&self.0, &reply, began).await;
        self.0.arrivals.watch(caller.parcels.into_inner(), cancel);
        reply
    }

    /// For the command line alone. Spawn it, as a call.
    pub async fn order(&self, order: surefoot_core::program::order::Order, cancel: CancellationToken) -> Reply {
        let _working = self.0.host.working();
        secrets::load_once(&self.0.host, &self.0.settings).await;
        let caller = Caller::new(&self.0, cancel.clone());
        let reply = crate::orders::obey(&caller, order).await.finish();
        self.0.arrivals.watch(caller.parcels.into_inner(), cancel);
        secrets::seal(&self.0.host, &self.0.settings, reply)
    }

    /// How a run or a receipt stands, for a program that polls. It confirms no reply and uses up no notice.
    pub async fn poll(&self, id: &str) -> Reply {
        let _working = self.0.host.working();
        let reply = Caller::new(&self.0, CancellationToken::new()).poll(id).await;
        secrets::seal(&self.0.host, &self.0.settings, reply)
    }

    /// Answers within 45 s.
    pub async fn chore(&self, chore: crate::Chore) -> Reply {
        let _working = self.0.host.working();
        crate::chores::run(&self.0, chore).await
    }

    /// Says that every reply so far has reached its reader.
    pub fn acknowledge(&self) {
        self.0.arrivals.confirm();
        self.store_soon();
    }

    fn store_soon(&self) {
        let (arrivals, working) = (Arc::clone(&self.0.arrivals), self.0.host.working());
        tokio::spawn(async move {
            arrivals.store().await;
            drop(working);
        });
    }

    /// Replies that were not yet known to have arrived now never will be.
    pub fn hang_up(&self) {
        let Connection { host, session, arrivals, .. } = &self.0;
        if !arrivals.hang_up() {
            return;
        }
        self.store_soon();
        host.activity.lock().clients -= 1;
        if session.is_lasting {
            return;
        }
        session.is_gone.store(true, Ordering::Relaxed);
        crate::profile::attaching::leave_tabs(host, &self.0.settings, session);
        if let Some(folder) = session.isolated.get().cloned() {
            let (host, working) = (Arc::clone(host), host.working());
            tokio::spawn(async move {
                host.discard_profile(&folder).await;
                drop(working);
            });
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.hang_up();
    }
}
