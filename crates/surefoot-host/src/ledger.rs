//! The host's hold on the journal: opened when it can be, used off the runtime's thread, and pruned.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use surefoot_core::evidence::code::CodeVersion;
use surefoot_core::fault::{Code, Fault};
use surefoot_journal::{Journal, JournalError, PRUNE_BATCH};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

const PRUNE_EVERY_MS: i64 = 60 * 60 * 1000;
const MAX_CODE_VERSIONS: usize = 50;

pub struct Ledger {
    folder: PathBuf,
    state: Mutex<State>,
    /// Rings whenever an action stops being in flight.
    pub finished: Notify,
    /// Actions whose replies are on their way to a client that is still connected.
    pub travelling: Mutex<HashSet<u64>>,
    /// Actions whose rows this host may yet change, each with its call's cancellation.
    pub followed: Mutex<HashMap<u64, CancellationToken>>,
    /// The code of the pages on which the latest submits were made. After a restart, a repeat is held whatever its code.
    code: Mutex<VecDeque<(u64, CodeVersion)>>,
}

#[derive(Default)]
struct State {
    journal: Option<Arc<Journal>>,
    last_id: u64,
    pruned_at: i64,
    notices: Vec<String>,
}

/// Unix milliseconds.
pub fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// The number in an id such as `a41` or `r7`.
pub fn number_in(id: &str, prefix: char) -> Option<u64> {
    id.trim().strip_prefix(prefix)?.parse().ok()
}

impl Ledger {
    pub fn new(folder: PathBuf) -> Arc<Self> {
        Arc::new(Self {
            folder,
            state: Mutex::default(),
            finished: Notify::new(),
            travelling: Mutex::default(),
            followed: Mutex::default(),
            code: Mutex::default(),
        })
    }

    pub async fn with<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Journal) -> Result<T, JournalError> + Send + 'static,
    ) -> Result<T, Fault> {
        let ledger = Arc::clone(self);
        let done = tokio::task::spawn_blocking(move || {
            let result = work(&*ledger.journal()?);
            if matches!(result, Err(JournalError::Damaged { .. })) {
                // Opening it again sets it aside.
                ledger.state.lock().journal = None;
            }
            result
        });
        let unavailable =
            |cause: String| Fault::refused(Code::JournalUnavailable, format!("{cause}. Reading pages still works."));
        done.await.map_err(|error| unavailable(error.to_string()))?.map_err(|error| unavailable(error.to_string()))
    }

    /// Fails while there is no journal to say which ids are taken.
    pub async fn next_id(self: &Arc<Self>) -> Result<u64, Fault> {
        if self.state.lock().journal.is_none() {
            self.with(|_| Ok(())).await?;
        }
        let mut state = self.state.lock();
        state.last_id += 1;
        if now() - state.pruned_at > PRUNE_EVERY_MS {
            state.pruned_at = now();
            let ledger = Arc::clone(self);
            tokio::spawn(async move {
                while ledger.with(|journal| journal.prune(now())).await.is_ok_and(|count| count >= PRUNE_BATCH) {}
            });
        }
        Ok(state.last_id)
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

    /// What the user must be told about the journal, once.
    pub fn take_notices(&self) -> Vec<String> {
        self.state.try_lock().map(|mut state| std::mem::take(&mut state.notices)).unwrap_or_default()
    }

    pub fn close(&self) {
        self.state.lock().journal = None;
    }

    fn journal(&self) -> Result<Arc<Journal>, JournalError> {
        let mut state = self.state.lock();
        if let Some(journal) = &state.journal {
            return Ok(Arc::clone(journal));
        }
        let opened = Journal::open(&self.folder, now())?;
        state.notices.extend(opened.notices);
        state.last_id = state.last_id.max(opened.journal.last_action_id()?);
        Ok(Arc::clone(state.journal.insert(Arc::new(opened.journal))))
    }
}
