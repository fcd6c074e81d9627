//! The record of a call, which every reply carries. These names are public: programs match on them.

mod evidence;
mod page_error;
mod summaries;
mod write_error;

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::evidence::{Download, Evidence, VideoMoment};
pub use self::page_error::{PageError, PageErrorKind};
pub use self::summaries::{
    ConsoleLinks, KnownTool, ListedPageTool, ProfileState, ProgramDetails, ProgramState, ProgramSummary, RunOrTask,
    RunSummary, TaskSummary, ToolEntry,
};
pub use self::write_error::WriteError;
use crate::error::{Code, ToolError};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub mime_type: String,
    pub base64: String,
}

/// The record of one call: what was asked, what was read back, what was sent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Receipt {
    /// Such as `a41`. Only actions have one; reads are not journalled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub outcome: Outcome,
    /// Why it is not a success, or ended early.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    pub tool: String,
    /// The verdict in one line.
    pub summary: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tab: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    #[serde(default)]
    #[ts(as = "serde_json::Map<String, serde_json::Value>")]
    pub evidence: Box<Evidence>,
    #[serde(default)]
    pub writes: Vec<Write>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// Read back as asked, or `expect` held.
    Verified,
    /// The input reached its target.
    Delivered,
    /// Nothing was sent.
    Refused,
    /// It was sent, and the result is wrong.
    Failed,
    /// It may have taken effect.
    Uncertain,
}

/// A request or WebSocket message that an action caused and that may change something.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Write {
    /// An HTTP method, or `WS`.
    pub method: String,
    pub url: String,
    /// What tells it from other calls on its endpoint, such as a JSON-RPC method.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    pub state: WriteState,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// Why the site has not answered, or may have it twice.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(as = "Option<String>")]
    pub error: Option<WriteError>,
    /// The site's words for what went wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// It is analytics, a poll or the like, and does not decide the outcome.
    #[serde(default, rename = "side", skip_serializing_if = "std::ops::Not::not")]
    #[ts(as = "Option<bool>")]
    pub is_side: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum WriteState {
    /// It left, and no answer has come yet.
    #[default]
    Pending,
    /// The site answered with no sign of an error, or a WebSocket took the message.
    Accepted,
    /// The site turned it down, or it never left the browser.
    Rejected,
    /// The site or the connection broke, or the answer has errors beside a result: the site may have acted.
    Unknown,
}

impl Outcome {
    pub fn is_error(self) -> bool {
        !matches!(self, Self::Verified | Self::Delivered)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Verified => "verified",
            Self::Delivered => "delivered",
            Self::Refused => "refused",
            Self::Failed => "failed",
            Self::Uncertain => "uncertain",
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl Receipt {
    pub fn new(tool: &str, outcome: Outcome, summary: impl Into<String>) -> Self {
        Self {
            id: None,
            outcome,
            code: None,
            tool: tool.to_owned(),
            summary: summary.into(),
            tab: None,
            url: None,
            profile: None,
            task: None,
            evidence: Box::default(),
            writes: Vec::new(),
        }
    }

    pub fn of_error(tool: &str, error: &ToolError) -> Self {
        Self { code: Some(error.code), ..Self::new(tool, error.outcome, &error.message) }
    }

    /// `delivered a41: click button "Publish" [ref=e9]`
    pub fn headline(&self) -> String {
        match &self.id {
            Some(id) => format!("{} {id}: {}", self.outcome, self.summary),
            None => format!("{}: {}", self.outcome, self.summary),
        }
    }
}
