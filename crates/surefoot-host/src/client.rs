//! A client: its connection, what it has seen, and whether its replies have arrived.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Map, Value};
use surefoot_core::receipt::Reply;
use surefoot_core::settings::Settings;
use tokio_util::sync::CancellationToken;

use crate::call::Caller;
use crate::host::Shared;
use crate::show::View;
use crate::tabs::Tab;

/// MCP has no acknowledgement. A client that is still there this long after a reply is taken to have it.
const ARRIVAL_AFTER: Duration = Duration::from_secs(5);
const MAX_NOTICES: usize = 10;

/// One connection's standing with the host.
pub struct Client(Arc<Connection>);

pub struct Connection {
    pub host: Arc<Shared>,
    pub settings: Settings,
    pub session: Arc<Session>,
    /// `None` once it has hung up.
    travelling: Mutex<Option<Vec<Travelling>>>,
}

/// What a client keeps between calls, and a named one between connections too.
pub struct Session {
    pub id: u64,
    pub isolated: OnceLock<PathBuf>,
    pub current: Mutex<Option<Arc<Tab>>>,
    /// What it last saw of each tab.
    pub views: Mutex<HashMap<u64, View>>,
    /// The open tasks that it began or has worked in.
    pub tasks: Mutex<Vec<u64>>,
    pub is_greeted: AtomicBool,
    is_lasting: bool,
    is_gone: AtomicBool,
    notices: Mutex<Vec<String>>,
}

/// A submit's receipt, in a reply that is not yet known to have arrived.
pub struct Parcel {
    pub id: u64,
    pub has_arrived: Arc<AtomicBool>,
    /// The journal holds it as unsettled until then.
    pub is_held: bool,
}

struct Travelling {
    parcel: Parcel,
    cancel: CancellationToken,
}

impl Session {
    pub fn new(is_lasting: bool) -> Arc<Self> {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        Arc::new(Self {
            id: LAST_ID.fetch_add(1, Ordering::Relaxed),
            isolated: OnceLock::new(),
            current: Mutex::default(),
            views: Mutex::default(),
            tasks: Mutex::default(),
            is_greeted: AtomicBool::new(false),
            is_lasting,
            is_gone: AtomicBool::new(false),
            notices: Mutex::default(),
        })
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

    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut self.notices.lock())
    }
}

impl Client {
    pub(crate) fn new(host: Arc<Shared>, settings: Settings, session: Arc<Session>) -> Self {
        host.activity.lock().clients += 1;
        Self(Arc::new(Connection { host, settings, session, travelling: Mutex::new(Some(Vec::new())) }))
    }

    /// Answers within 45 s. Spawn it and never drop it: `cancel` is how a call is called off.
    ///
    /// Cancelling also counts after the reply was made, since it shows that the reply did not arrive.
    pub async fn call(&self, tool: &str, arguments: Map<String, Value>, cancel: CancellationToken) -> Reply {
        let _working = self.0.host.working();
        self.0.confirm(|_| true).await;
        let caller = Caller::new(&self.0, cancel.clone());
        let reply = caller.answer(tool, arguments).await;

        let parcels = caller.parcels.into_inner();
        let ids: Vec<u64> = parcels.iter().map(|parcel| parcel.id).collect();
        if let Some(travelling) = self.0.travelling.lock().as_mut().filter(|_| !ids.is_empty()) {
            self.0.host.ledger.travelling.lock().extend(&ids);
            travelling.extend(parcels.into_iter().map(|parcel| Travelling { parcel, cancel: cancel.clone() }));
            let connection = Arc::downgrade(&self.0);
            tokio::spawn(async move {
                tokio::time::sleep(ARRIVAL_AFTER).await;
                if let Some(connection) = connection.upgrade() {
                    connection.confirm(|id| ids.contains(&id)).await;
                }
            });
        }
        reply
    }

    /// Says that every reply so far has reached its reader.
    pub fn acknowledge(&self) {
        tokio::spawn(self.0.confirm(|_| true));
    }

    /// Replies that were not yet known to have arrived now never will be.
    pub fn hang_up(&self) {
        let Connection { host, session, travelling, .. } = &*self.0;
        let Some(lost) = travelling.lock().take() else { return };
        host.ledger.travelling.lock().retain(|id| !lost.iter().any(|each| each.parcel.id == *id));
        host.activity.lock().clients -= 1;
        if session.is_lasting {
            return;
        }
        session.is_gone.store(true, Ordering::Relaxed);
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

impl Connection {
    /// Takes the chosen replies to have arrived, unless their calls were cancelled.
    fn confirm<F: Fn(u64) -> bool>(&self, is_chosen: F) -> impl Future<Output = ()> + use<F> {
        let ledger = Arc::clone(&self.host.ledger);
        let mut held = Vec::new();
        for Travelling { parcel, cancel } in
            self.travelling.lock().iter_mut().flat_map(|all| all.extract_if(.., |each| is_chosen(each.parcel.id)))
        {
            ledger.travelling.lock().remove(&parcel.id);
            if cancel.is_cancelled() {
                self.session.is_greeted.fetch_and(!parcel.is_held, Ordering::Relaxed);
            } else {
                parcel.has_arrived.store(true, Ordering::Relaxed);
                held.extend(parcel.is_held.then_some(parcel.id));
            }
        }
        let working = self.host.working();
        async move {
            if !held.is_empty() {
                // If this fails they stay unsettled, which is the safe side.
                _ = ledger.with(move |journal| journal.acknowledge(&held)).await;
            }
            drop(working);
        }
    }
}
