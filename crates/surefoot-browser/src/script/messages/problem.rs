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
        why: Option<Box<Concealment>>,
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
        why: Option<Box<Concealment>>,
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

/// An element that a target would name if it were shown.
#[derive(Debug, Clone, Deserialize, TS)]
pub struct HiddenMatch {
    #[ts(type = "Line")]
    pub line: Node,
    pub why: Concealment,
}

/// Why an element cannot be seen, or reached by the pointer.
#[derive(Debug, Clone, Deserialize, TS)]
pub struct Concealment {
    pub cause: Cause,
    /// Such as `div.menu`, if the cause is in an element around it.
    pub ancestor: Option<String>,
    /// The control that says that it opens what is hidden.
    #[ts(type = "Line | null")]
    pub opener: Option<Node>,
}

/// What one element does to another, or to itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Cause {
    Display,
    HiddenAttribute,
    Visibility,
    ContentVisibility,
    Closed,
    Unslotted,
    Transparent,
    NoSize,
    OffScreen,
    Clips,
    ClipsPart,
    ClipsText,
    PointerEvents,
    Inert,
    Covers,
}

impl Cause {
    /// The properties whose declarations explain it.
    pub fn properties(self) -> &'static [&'static str] {
        match self {
            Self::Display => &["display"],
            Self::Visibility => &["visibility"],
            Self::ContentVisibility => &["content-visibility"],
            Self::Transparent => &["opacity"],
            Self::NoSize => &["width", "height", "max-width", "max-height", "transform", "scale", "font-size"],
            Self::OffScreen => &["position", "left", "right", "top", "bottom", "margin-left", "transform", "translate"],
            Self::Clips | Self::ClipsPart | Self::ClipsText => {
                &["overflow-x", "overflow-y", "width", "height", "max-width", "max-height", "clip", "clip-path"]
            }
            Self::PointerEvents => &["pointer-events"],
            Self::Covers => &["position", "z-index", "left", "right", "top", "bottom", "width", "height", "margin-top"],
            Self::HiddenAttribute | Self::Closed | Self::Unslotted | Self::Inert => &[],
        }
    }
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
            Self::Hidden { line, why } | Self::OutOfReach { line, why } => {
                for node in why.iter_mut().flat_map(|why| &mut why.opener).chain([line]) {
                    node.document = document;
                }
            }
            Self::Stale { now: Some(Candidate { line, .. }), .. }
            | Self::Disabled { line }
            | Self::ReadOnly { line }
            | Self::Moving { line }
            | Self::NoFocus { line }
            | Self::Unfit { line, .. }
            | Self::NoOption { line, .. } => line.document = document,
        }
        self
    }
}
