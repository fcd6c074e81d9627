//! Whether a submit's reply has reached its reader, which is what settles a submit that went well.
//!
//! MCP has no acknowledgement, so arrival is inferred, and a cancel that comes soon after takes the inference back.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::client::Session;
use crate::host::Shared;

/// A client that is still there this long after a reply is taken to have it.
const ARRIVAL_AFTER: Duration = Duration::from_secs(5);
/// For this long after a reply, a cancel shows that it was not read. On a connection that several agents share, the
/// call that seemed to confirm it may have been another's.
const LATE_CANCEL_WINDOW: Duration = Duration::from_secs(10);
/// A client that has lost a reply waits for it first, and a model thinks. Neither calls again this soon.
const STRAIGHT_ON: Duration = Duration::from_millis(500);
const MAX_STREAK: usize = 100;

/// A submit's receipt, in a reply.
pub struct Parcel {
    pub id: u64,
    pub has_arrived: AtomicBool,
    /// The journal holds the submit as unsettled until the reply has arrived.
    pub is_held: AtomicBool,
}

/// The accepted submits of a client that has gone straight on after each of their replies, as a script does.
#[derive(Default)]
pub struct Streak {
    ids: VecDeque<u64>,
    last_at: Option<Instant>,
    /// A document, and the writes that carried content from it, however slowly they came.
    in_document: (u64, VecDeque<u64>),
}

/// A receipt, with the token of the call whose reply carried it.
type Sent = (Arc<Parcel>, CancellationToken);

/// The recent replies of one connection.
pub struct Arrivals {
    host: Arc<Shared>,
    session: Arc<Session>,
    /// `None` once it has hung up.
    recent: Mutex<Option<Vec<Sent>>>,
    /// What the journal has yet to hear, in order: an action, and whether its reply arrived.
    unstored: Mutex<Vec<(u64, bool)>>,
    storing: tokio::sync::Mutex<()>,
}

impl Parcel {
    pub fn new(id: u64, is_held: bool) -> Arc<Self> {
        Arc::new(Self { id, has_arrived: AtomicBool::new(false), is_held: AtomicBool::new(is_held) })
    }
}

impl Streak {
    pub fn add(&mut self, id: u64, document: Option<u64>) {
        if let Some(document) = document {
            let (known, ids) = &mut self.in_document;
            let kept = if std::mem::replace(known, document) == document { MAX_STREAK } else { 0 };
            ids.drain(..ids.len().saturating_sub(kept));
            ids.push_back(id);
        }
        self.ids.drain(..self.ids.len().saturating_sub(MAX_STREAK));
        self.ids.push_back(id);
        self.last_at = Some(Instant::now());
    }

    pub fn note_call(&mut self) {
        if self.last_at.take().is_some_and(|at| at.elapsed() > STRAIGHT_ON) {
            self.ids.clear();
        }
    }

    /// Whether the client has gone on to other content in the same page, as in a chat, and so had this one's reply.
    pub fn has_gone_on(&self, id: u64, document: u64) -> bool {
        let (known, ids) = &self.in_document;
        *known == document && ids.contains(&id) && ids.back() != Some(&id)
    }

    /// How many came after this one, if it is among them.
    pub fn accepted_after(&self, id: u64) -> Option<usize> {
        self.ids.iter().rev().position(|other| *other == id)
    }
}

impl Arrivals {
    pub fn new(host: Arc<Shared>, session: Arc<Session>) -> Arc<Self> {
        let recent = Mutex::new(Some(Vec::new()));
        Arc::new(Self { host, session, recent, unstored: Mutex::default(), storing: tokio::sync::Mutex::default() })
    }

    /// Watches a reply that is about to leave.
    pub fn watch(self: &Arc<Self>, parcels: Vec<Arc<Parcel>>, cancel: CancellationToken) {
        let mut recent = self.recent.lock();
        let Some(recent) = recent.as_mut().filter(|_| !parcels.is_empty()) else { return };
        self.host.ledger.travelling.lock().extend(parcels.iter().map(|parcel| parcel.id));
        recent.extend(parcels.iter().map(|parcel| (Arc::clone(parcel), cancel.clone())));
        let arrivals = Arc::clone(self);
        tokio::spawn(async move {
            let is_ours = |other: &Arc<Parcel>| parcels.iter().any(|parcel| Arc::ptr_eq(parcel, other));
            for wait in [ARRIVAL_AFTER, LATE_CANCEL_WINDOW - ARRIVAL_AFTER] {
                _ = tokio::time::timeout(wait, cancel.cancelled()).await;
                arrivals.review(is_ours);
                arrivals.store().await;
            }
            arrivals.recent.lock().iter_mut().for_each(|recent| recent.retain(|(parcel, _)| !is_ours(parcel)));
        });
    }

    /// Takes every reply so far to have arrived, unless its call was cancelled.
    pub fn confirm(&self) {
        self.review(|_| true);
    }

    /// Replies that were not yet known to have arrived now never will be. False if it had hung up before.
    pub fn hang_up(&self) -> bool {
        self.review(|_| false);
        let Some(recent) = self.recent.lock().take() else { return false };
        recent
            .iter()
            .filter(|(parcel, _)| !parcel.has_arrived.load(Ordering::Relaxed))
            .for_each(|(parcel, _)| self.lose(parcel));
        true
    }

    /// Resolves once the journal has heard of all that is known so far.
    pub async fn store(&self) {
        let _turn = self.storing.lock().await;
        let news = std::mem::take(&mut *self.unstored.lock());
        if news.is_empty() {
            return;
        }
        let _working = self.host.working();
        let stored = self.host.ledger.with(move |journal| {
            news.iter().try_for_each(
                |&(id, has_arrived)| if has_arrived { journal.acknowledge(&[id]) } else { journal.unacknowledge(id) },
            )
        });
        // A journal that cannot be written admits no submit either.
        _ = stored.await;
    }

    fn review(&self, has_arrived: impl Fn(&Arc<Parcel>) -> bool) {
        let mut recent = self.recent.lock();
        let Some(recent) = recent.as_mut() else { return };
        recent.retain(|(parcel, cancel)| {
            let is_read = !cancel.is_cancelled();
            if is_read && !has_arrived(parcel) {
                return true;
            }
            self.host.ledger.travelling.lock().remove(&parcel.id);
            if parcel.has_arrived.swap(is_read, Ordering::Relaxed) != is_read && parcel.is_held.load(Ordering::Relaxed)
            {
                self.unstored.lock().push((parcel.id, is_read));
            }
            if !is_read {
                self.lose(parcel);
            }
            is_read
        });
    }

    fn lose(&self, parcel: &Parcel) {
        self.host.ledger.travelling.lock().remove(&parcel.id);
        self.session.missed_a_reply();
    }
}
