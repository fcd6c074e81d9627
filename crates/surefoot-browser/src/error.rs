//! What can go wrong between us and a page. The host turns these into words.

use crate::{Problem, ProtocolError, ProtocolErrorKind};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("the browser has gone")]
    BrowserGone,
    #[error("the tab has closed")]
    Closed,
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
    /// With the call that was stopped, such as `click()` or `setting value`, if that is known.
    #[error("the script may have a side effect")]
    SideEffect(Option<String>),
    /// The text is the page's.
    #[error("{0}")]
    Threw(String),
    #[error(transparent)]
    Protocol(#[from] ProtocolError),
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
