//! Why the page script refused a call.

use serde::Deserialize;
use surefoot_core::snapshot::Node;
use ts_rs::TS;

#[derive(Debug, Clone, Deserialize, TS)]
#[serde(tag = "problem", rename_all = "snake_case")]
pub enum Problem {
    Unknown,
    Stale {
        #[ts(optional)]
        was: Option<RefDescription>,
        #[ts(optional)]
        now: Option<Candidate>,
    },
    Hidden {
        #[ts(type = "Line")]
        line: Node,
    },
    Disabled {
        #[ts(type = "Line")]
        line: Node,
    },
    ReadOnly {
        #[ts(type = "Line")]
        line: Node,
    },
    Moving {
        #[ts(type = "Line")]
        line: Node,
    },
    OutOfReach {
        #[ts(type = "Line")]
        line: Node,
    },
    NoFocus {
        #[ts(type = "Line")]
        line: Node,
    },
    Covered {
        #[ts(type = "Line")]
        line: Node,
        #[ts(type = "Line")]
        cover: Box<Node>,
        /// The control that puts the cover away.
        #[ts(type = "Line | null")]
        closer: Option<Box<Node>>,
    },
    Unfit {
        #[ts(type = "Line")]
        line: Node,
        reason: UnfitReason,
    },
    NoOption {
        #[ts(type = "Line")]
        line: Node,
        wanted: String,
        options: Vec<String>,
        /// The list may have more than these.
        partial: bool,
    },
}

/// Why a control cannot take the value that it was given.
#[derive(Debug, Clone, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum UnfitReason {
    /// The format that it takes, such as `YYYY-MM-DD`.
    Format(String),
    Range {
        min: f64,
        max: f64,
    },
    NoSuchDay,
    NoCalendar,
    TakesOneValue,
    DisabledOption,
    AmbiguousOption,
}

/// What a ref named when the agent saw it.
#[derive(Debug, Clone, Deserialize, TS)]
pub struct RefDescription {
    pub role: String,
    pub name: String,
    pub record: Option<String>,
}

/// An element, with the words of its record to tell it from others like it.
#[derive(Debug, Clone, Deserialize, TS)]
pub struct Candidate {
    #[ts(type = "Line")]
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
            Self::Covered { line, cover, closer } => {
                for node in [line, &mut **cover].into_iter().chain(closer.as_deref_mut()) {
                    node.document = document;
                }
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
