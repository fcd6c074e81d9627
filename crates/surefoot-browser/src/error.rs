//! What can go wrong between us and a page. The host turns these into words.

use serde::Deserialize;
use surefoot_core::view::Node;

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
    #[error("the script may have a side effect")]
    SideEffect,
    /// The text is the page's.
    #[error("{0}")]
    Threw(String),
    #[error("{method}: {message}")]
    Protocol { method: &'static str, message: String },
}

/// Why the page script refused. Mirrors `Problem` there.
#[derive(Debug, Clone, Deserialize)]
#[serde(tag = "problem", rename_all = "snake_case")]
pub enum Problem {
    Unknown,
    Stale { was: Option<Description>, now: Option<Candidate> },
    Hidden { line: Node },
    Disabled { line: Node },
    ReadOnly { line: Node },
    Moving { line: Node },
    OutOfReach { line: Node },
    NoFocus { line: Node },
    Covered { line: Node, cover: Node },
    Unfit { line: Node, reason: String },
    NoOption { line: Node, wanted: String, options: Vec<String> },
}

/// What a ref named when the agent saw it.
#[derive(Debug, Clone, Deserialize)]
pub struct Description {
    pub role: String,
    pub name: String,
    pub record: Option<String>,
}

/// An element, with the words of its record to tell it from others like it.
#[derive(Debug, Clone, Deserialize)]
pub struct Candidate {
    pub line: Node,
    pub record: Option<String>,
}

impl Problem {
    /// Whether the page may yet put it right by itself.
    pub fn may_pass(&self) -> bool {
        matches!(
            self,
            Self::Hidden { .. }
                | Self::Disabled { .. }
                | Self::Moving { .. }
                | Self::OutOfReach { .. }
                | Self::Covered { .. }
        )
    }

    pub(crate) fn in_document(mut self, document: u64) -> Self {
        match &mut self {
            Self::Unknown | Self::Stale { now: None, .. } => {}
            Self::Covered { line, cover } => (line.document, cover.document) = (document, document),
            Self::Stale { now: Some(Candidate { line, .. }), .. }
            | Self::Hidden { line }
            | Self::Disabled { line }
            | Self::ReadOnly { line }
            | Self::Moving { line }
            | Self::OutOfReach { line }
            | Self::NoFocus { line }
            | Self::Unfit { line, .. }
            | Self::NoOption { line, .. } => line.document = document,
        }
        self
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Problem(Box::new(problem))
    }
}
