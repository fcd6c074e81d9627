//! The host's handle to the journal, which is opened when it can be, used off the runtime's thread, and pruned.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::Value;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::receipt::Receipt;
use surefoot_journal::{Journal, JournalError, NewAction, PRUNE_BATCH};

use crate::support::clock;

/// The key under which a stored action's arguments have the fields that went with it.
pub const SENT_FIELDS: &str = "sentFields";

const PRUNE_EVERY_MS: i64 = 60 * 60 * 1000;
/// How long a change that must not be lost waits for a disk that is full.
const RETRY_TIME: Duration = Duration::from_secs(15);
const RETRY_PAUSE: Duration = Duration::from_millis(250);

pub struct JournalHandle {
    folder: PathBuf,
    state: Mutex<Inner>,
}

#[derive(Default)]
struct Inner {
    journal: Option<Arc<Journal>>,
    last_id: u64,
    pruned_at: i64,
    notices: Vec<String>,
}

impl JournalHandle {
    pub fn new(folder: PathBuf) -> Arc<Self> {
        Arc::new(Self { folder, state: Mutex::default() })
    }

    pub async fn with<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Journal) -> Result<T, JournalError> + Send + 'static,
    ) -> Result<T, ToolError> {
        let handle = Arc::clone(self);
        let done = tokio::task::spawn_blocking(move || {
            let result = work(&*handle.journal()?);
            if matches!(result, Err(JournalError::Damaged { .. })) {
                // Opening it again sets it aside.
                handle.state.lock().journal = None;
            }
            result
        });
        let unavailable = |cause: String| {
            ToolError::refused(Code::JournalUnavailable, format!("{cause}. Reading pages still works."))
        };
        done.await.map_err(|error| unavailable(error.to_string()))?.map_err(|error| unavailable(error.to_string()))
    }

    /// As [`Self::with`], but it outlasts a disk that is full for a moment.
    pub async fn with_retries(
        self: &Arc<Self>,
        change: impl Fn(&Journal) -> Result<(), JournalError> + Send + 'static,
    ) -> Result<(), ToolError> {
        let until = Instant::now() + RETRY_TIME;
        self.with(move |journal| {
            loop {
                match change(journal) {
                    Err(JournalError::Full { .. } | JournalError::Unavailable { .. }) if Instant::now() < until => {
                        std::thread::sleep(RETRY_PAUSE);
                    }
                    done => return done,
                }
            }
        })
        .await
    }

    /// Fails while there is no journal to say which ids are taken.
    pub async fn next_id(self: &Arc<Self>) -> Result<u64, ToolError> {
        if self.state.lock().journal.is_none() {
            self.with(|_| Ok(())).await?;
        }
        let mut state = self.state.lock();
        state.last_id += 1;
        if clock::now() - state.pruned_at > PRUNE_EVERY_MS {
            state.pruned_at = clock::now();
            let handle = Arc::clone(self);
            tokio::spawn(async move {
                while handle.with(|journal| journal.prune(clock::now())).await.is_ok_and(|count| count >= PRUNE_BATCH) {
                }
            });
        }
        Ok(state.last_id)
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
        let opened = Journal::open(&self.folder, clock::now())?;
        state.notices.extend(opened.notices);
        state.last_id = state.last_id.max(opened.journal.last_action_id()?);
        Ok(Arc::clone(state.journal.insert(Arc::new(opened.journal))))
    }

    /// Puts what a person did in the history. If that fails, it was done all the same.
    pub async fn insert_person_action(
        self: &Arc<Self>,
        project: &str,
        run: Option<u64>,
        mut receipt: Receipt,
        arguments: Value,
    ) {
        let Ok(id) = self.next_id().await else { return };
        receipt.id = Some(format!("a{id}"));
        receipt.task = run.map(|run| format!("r{run}"));
        let profile = receipt.profile.clone().unwrap_or_default();
        let action = NewAction { id, project: project.to_owned(), profile, run, arguments, receipt };
        let at = clock::now();
        _ = self.with(move |journal| journal.insert_action(&action, at)).await;
    }
}
