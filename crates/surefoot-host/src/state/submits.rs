//! What only this host knows of the submits that are not over yet. The journal has the rest.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use parking_lot::Mutex;
use surefoot_core::evidence::code::CodeVersion;
use tokio::sync::Notify;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

const MAX_CODE_VERSIONS: usize = 50;

/// Only a script calls again this soon. A model thinks first, and a client that lost a reply has waited for it.
const MAX_SCRIPT_GAP: Duration = Duration::from_millis(500);
const MAX_RECENT_SUBMITS: usize = 100;

#[derive(Default)]
pub struct OpenSubmits {
    /// Notified whenever an action stops being in flight.
    pub finished: Notify,
    /// Actions whose replies are on their way to a client that is still connected.
    pub awaiting_ack: Mutex<HashSet<u64>>,
    /// Actions whose rows this host may yet change, each with its call's cancellation.
    pub followed: Mutex<HashMap<u64, CancellationToken>>,
    /// Those of them that a person has settled meanwhile.
    pub settled_by_person: Mutex<HashSet<u64>>,
    /// The code of the pages on which the latest submits were made. After a restart, a repeat is refused whatever its code.
    code: Mutex<VecDeque<(u64, CodeVersion)>>,
}

/// A submit whose receipt is in a reply that may not have reached its reader.
pub struct PendingAck {
    pub id: u64,
    pub has_arrived: AtomicBool,
    /// The journal has the submit as unsettled until the reply has arrived.
    pub is_unsettled: AtomicBool,
}

/// The accepted submits of a client that has gone straight on after each of their replies, as a script does.
#[derive(Default)]
pub struct RecentSubmits {
    ids: VecDeque<u64>,
    last_at: Option<Instant>,
    /// A document, and the writes that carried content from it, however slowly they came.
    in_document: (u64, VecDeque<u64>),
}

impl OpenSubmits {
    pub fn is_followed(&self, id: u64) -> bool {
        self.followed.lock().contains_key(&id)
    }

    pub fn remember_code(&self, id: u64, version: CodeVersion) {
        let mut code = self.code.lock();
        code.truncate(MAX_CODE_VERSIONS - 1);
        code.push_front((id, version));
    }

    /// Whether that submit was made on a page whose code has been edited since.
    pub fn has_other_code(&self, id: u64, now: &CodeVersion) -> bool {
        self.code.lock().iter().any(|(other, version)| *other == id && version.differs_from(now))
    }
}

impl PendingAck {
    pub fn new(id: u64, is_unsettled: bool) -> Arc<Self> {
        Arc::new(Self { id, has_arrived: AtomicBool::new(false), is_unsettled: AtomicBool::new(is_unsettled) })
    }
}

impl RecentSubmits {
    pub fn add(&mut self, id: u64, document: Option<u64>) {
        if let Some(document) = document {
            let (known, ids) = &mut self.in_document;
            let kept = if std::mem::replace(known, document) == document { MAX_RECENT_SUBMITS } else { 0 };
            ids.drain(..ids.len().saturating_sub(kept));
            ids.push_back(id);
        }
        self.ids.drain(..self.ids.len().saturating_sub(MAX_RECENT_SUBMITS));
        self.ids.push_back(id);
        self.last_at = Some(Instant::now());
    }

    pub fn note_call(&mut self) {
        if self.last_at.take().is_some_and(|at| at.elapsed() > MAX_SCRIPT_GAP) {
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
