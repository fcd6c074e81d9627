//! The tools that a tab's documents offer through WebMCP.
//!
//! A browser with WebMCP announces them in events. In one without, our own implementation in the page holds them, and
//! each look asks for them.

mod answer;
mod invocation;
mod listing;
mod policy;
mod registry;

use serde::Deserialize;
use serde_json::Value;

pub use self::answer::ToolAnswer;
pub use self::invocation::{FormCheck, FormState, Invocation, Submit};
pub use self::registry::Tools;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct PageTool {
    /// As the page spells it. Two frames may use the same.
    pub name: String,
    /// Unique in the tab: the name, and for a frame's tool `@` and the frame's label, as in `pay@shop.example`.
    pub full_name: String,
    pub description: String,
    /// `Null` if it has none, or one that is too large or deep to use.
    pub schema: Value,
    /// Its schema was too large or deep to use.
    pub has_lost_schema: bool,
    /// `null` for a sandboxed frame.
    pub origin: String,
    /// It belongs to a frame of another origin than the top document's.
    pub is_third_party: bool,
    pub hints: ToolHints,
    /// `None` for a script tool.
    pub form: Option<ToolForm>,
    pub source: Option<ToolSource>,
    /// It was registered through `navigator.modelContext`.
    pub is_legacy: bool,
    pub(crate) frame: String,
    /// The form, where the browser names it.
    pub(crate) node: Option<u64>,
    /// By our own implementation.
    pub(crate) is_served: bool,
}

/// What the page claims of a tool. `None` where it says nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolHints {
    pub read_only: Option<bool>,
    pub untrusted_content: Option<bool>,
    pub consequential: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub struct ToolForm {
    pub autosubmits: bool,
}

/// A place in a script. Lines and columns count from 1.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct ToolSource {
    pub url: String,
    pub line: u32,
    pub column: u32,
}

/// A registration that was rejected. The texts are the page's.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct ToolTrouble {
    pub tool: String,
    /// Such as `InvalidStateError`.
    pub error: String,
    pub message: String,
    pub source: Option<ToolSource>,
    #[serde(skip)]
    pub origin: String,
}

impl PageTool {
    /// Whether calling either would mean the same to the agent.
    pub fn is_defined_as(&self, other: &Self) -> bool {
        (&self.name, &self.description, &self.schema) == (&other.name, &other.description, &other.schema)
            && (&self.origin, self.form, self.hints.claims()) == (&other.origin, other.form, other.hints.claims())
    }

    pub fn is_in_frame(&self) -> bool {
        self.name != self.full_name
    }
}

impl ToolHints {
    fn claims(self) -> [bool; 3] {
        [self.read_only, self.untrusted_content, self.consequential].map(|hint| hint == Some(true))
    }
}
