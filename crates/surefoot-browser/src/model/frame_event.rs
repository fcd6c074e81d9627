//! What happens to a frame, as the browser reports it.

use std::time::Duration;

use crate::NetError;

pub enum FrameEvent {
    Attached {
        frame: String,
        parent: Option<String>,
    },
    Detached {
        frame: String,
    },
    NavigationRequested {
        frame: String,
    },
    NavigationStarted {
        frame: String,
        kind: NavigationKind,
    },
    DocumentRequested {
        frame: String,
        method: String,
        url: String,
    },
    DocumentAnswered {
        frame: String,
        status: u16,
    },
    DocumentFailed {
        frame: String,
        error: NetError,
    },
    /// What the frame asked for is a download, and no page.
    BecameDownload {
        frame: String,
    },
    /// The frame has a new document. A restored one comes from the back/forward cache, already loaded.
    Navigated {
        info: FrameInfo,
        is_restored: bool,
    },
    NavigatedWithinDocument {
        frame: String,
        url: String,
    },
    /// Of the outermost frame of the session that says so.
    Parsed,
    StoppedLoading {
        frame: String,
    },
    RefreshScheduled {
        frame: String,
        url: String,
        delay: Duration,
    },
    RefreshCleared {
        frame: String,
    },
    LeavePromptAnswered {
        is_leaving: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NavigationKind {
    WithinDocument,
    /// To another document in the history.
    History,
    NewDocument,
}

#[derive(Default)]
pub struct FrameInfo {
    pub id: String,
    pub parent: Option<String>,
    /// Names the navigation that brought its document.
    pub load: String,
    /// For an error page, the address that could not be reached.
    pub url: String,
    pub origin: String,
    pub is_error_page: bool,
}
