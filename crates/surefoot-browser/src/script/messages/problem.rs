//! Why the page script refused a call.

use serde::Deserialize;
use surefoot_core::view::Node;

#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "problem", rename_all = "snake_case")]
pub enum Problem {
    Unknown,
    Stale {
        #[cfg_attr(test, ts(optional))]
        was: Option<RefDescription>,
        #[cfg_attr(test, ts(optional))]
        now: Option<Candidate>,
    },
    Hidden {
        #[cfg_attr(test, ts(type = "Line"))]
        line: Node,
    },
    Disabled {
        #[cfg_attr(test, ts(type = "Line"))]
        line: Node,
    },
    ReadOnly {
        #[cfg_attr(test, ts(type = "Line"))]
        line: Node,
    },
    Moving {
        #[cfg_attr(test, ts(type = "Line"))]
        line: Node,
    },
    OutOfReach {
        #[cfg_attr(test, ts(type = "Line"))]
        line: Node,
    },
    NoFocus {
        #[cfg_attr(test, ts(type = "Line"))]
        line: Node,
    },
    Covered {
        #[cfg_attr(test, ts(type = "Line"))]
        line: Node,
        #[cfg_attr(test, ts(type = "Line"))]
        cover: Node,
    },
    Unfit {
        #[cfg_attr(test, ts(type = "Line"))]
        line: Node,
        reason: UnfitReason,
    },
    NoOption {
        #[cfg_attr(test, ts(type = "Line"))]
        line: Node,
        wanted: String,
        options: Vec<String>,
    },
}

/// Why a control cannot take the value that it was given.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub enum UnfitReason {
    /// The format that it takes, such as `YYYY-MM-DD`.
    Format(String),
    TakesOneValue,
    DisabledOption,
    AmbiguousOption,
}

/// What a ref named when the agent saw it.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RefDescription {
    pub role: String,
    pub name: String,
    pub record: Option<String>,
}

/// An element, with the words of its record to tell it from others like it.
#[derive(Debug, Clone, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Candidate {
    #[cfg_attr(test, ts(type = "Line"))]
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
            Self::Covered { line, cover } => {
                line.document = document;
                cover.document = document;
            }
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
