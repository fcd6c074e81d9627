//! What can go wrong between us and a page. The host turns these into words.

use crate::{Problem, ProtocolError, ProtocolErrorKind};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("the browser has gone")]
    BrowserGone,
    #[error("the tab has closed")]
    Closed,
    #[error("the extension has left the tab")]
    Disconnected(Disconnect),
    #[error("the tab has crashed")]
    Crashed,
    #[error("a dialog is open")]
    Dialog,
    #[error("the document was replaced")]
    Replaced,
    #[error("the page does not answer")]
    Unresponsive,
    #[error("the control cannot be used")]
    Problem(Box<Problem>),
    /// With the call that was stopped, such as `click()`, if that is known.
    #[error("the script may have a side effect")]
    SideEffect(Option<String>),
    /// The text is the page's.
    #[error("{0}")]
    Threw(String),
    #[error(transparent)]
    Protocol(#[from] ProtocolError),
}

/// Why the extension's debugger has left a tab that may still be open. Mirrors `Disconnect` in the extension.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Disconnect {
    Cancelled,
    Unshared,
    /// The tab went to one of the browser's own pages.
    ForbiddenPage,
    /// The page got a frame of another extension's.
    OtherExtension,
    /// The connection to the extension ended.
    #[serde(other)]
    Lost,
}

impl Disconnect {
    /// The extension fails a tab's paused writes before it leaves. If the browser drops it instead, they are sent.
    pub fn may_send_held_writes(self) -> bool {
        self != Self::Unshared
    }
}

impl Error {
    /// For a command that was sent to one document: if its target has gone, that document was replaced.
    pub(crate) fn gone_as_replaced(self) -> Self {
        match self {
            Self::Protocol(ProtocolError { kind: ProtocolErrorKind::TargetGone, .. }) => Self::Replaced,
            error => error,
        }
    }

    /// For an answer of our own script that has the wrong shape.
    pub(crate) fn unreadable_answer(cause: serde_json::Error) -> Self {
        ProtocolError::other("page script", cause).into()
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Problem(Box::new(problem))
    }
}
