//! The tools that a tab's documents offer through WebMCP.
//!
//! A browser with WebMCP announces them in events. In one without, our polyfill in the page has them, and each snapshot
//! asks for them.

mod answer;
mod calls;
mod listing;
mod policy;
mod registry;

use serde_json::Value;

pub use self::answer::ToolAnswer;
pub use self::calls::{FrameFailure, Invocation, ToolCalls};
pub use self::listing::Tools;
use crate::{ToolForm, ToolHints, ToolSource};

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
    node: Option<u64>,
    is_polyfilled: bool,
}

impl PageTool {
    /// Whether calling either would mean the same to the agent.
    pub fn is_defined_as(&self, other: &Self) -> bool {
        self.name == other.name
            && self.description == other.description
            && self.schema == other.schema
            && self.origin == other.origin
            && self.form == other.form
            && claims(self.hints) == claims(other.hints)
    }

    pub fn is_in_frame(&self) -> bool {
        self.name != self.full_name
    }
}

/// A hint that is false means the same as none.
fn claims(hints: ToolHints) -> [bool; 3] {
    [hints.read_only, hints.untrusted_content, hints.consequential].map(|hint| hint == Some(true))
}
