//! Numbers that no later host gives out again, so that an old ref presses nothing and an old answer approves nothing.

use std::path::PathBuf;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::support::{clock, disk};

/// Documents are numbered as they are read, so their numbers are reserved ahead to keep the disk out of reads.
const DOCUMENTS_AHEAD: u64 = 32;

pub struct Numbers {
    path: PathBuf,
    state: Mutex<Counters>,
}

#[derive(Default)]
struct Counters {
    next: Next,
    reserved_documents: u64,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Next {
    tab: u64,
    document: u64,
    #[serde(default)]
    question: u64,
}

impl Numbers {
    pub fn open(path: PathBuf) -> Self {
        let stored = match std::fs::read(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Some(Next::default()),
            read => read.ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()),
        };
        Self { path, state: Mutex::new(Counters { next: stored.unwrap_or_else(from_clock), reserved_documents: 0 }) }
    }

    /// Such as `q3`.
    pub fn question(&self) -> String {
        let mut state = self.state.lock();
        state.next.question += 1;
        self.reserve(&mut state);
        format!("q{}", state.next.question)
    }

    fn reserve(&self, state: &mut Counters) {
        state.reserved_documents = state.next.document + DOCUMENTS_AHEAD;
        let stored = Next { tab: state.next.tab + 1, document: state.reserved_documents, ..state.next };
        let bytes = serde_json::to_vec(&stored).unwrap_or_default();
        if disk::replace(&self.path, &bytes).is_err() {
            let Next { tab, document, question } = state.next;
            let floor = from_clock().tab;
            state.next = Next { tab: tab.max(floor), document: document.max(floor), question: question.max(floor) };
        }
    }
}

/// For when the file cannot be used: the clock is ahead of any count.
fn from_clock() -> Next {
    let tenths = u64::try_from(clock::now()).unwrap_or_default() / 100;
    Next { tab: tenths, document: tenths, question: tenths }
}

impl surefoot_browser::Numbers for Numbers {
    fn tab(&self) -> u64 {
        let mut state = self.state.lock();
        self.reserve(&mut state);
        state.next.tab += 1;
        state.next.tab
    }

    fn document(&self) -> u64 {
        let mut state = self.state.lock();
        if state.next.document >= state.reserved_documents {
            self.reserve(&mut state);
        }
        state.next.document += 1;
        state.next.document - 1
    }
}
