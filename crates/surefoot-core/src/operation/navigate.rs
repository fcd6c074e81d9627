//! Operations that choose what a tab shows.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Definition, Kind, MOVE};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Navigate {
    /// The address. Without a scheme: http for loopback, else https.
    pub url: String,
}

impl Navigate {
    pub const DEFINITION: Definition = Definition {
        name: "browser_navigate",
        summary: "Open a URL and show the page.",
        kind: Kind::Act,
        bundle: None,
        command: Some("open"),
        positionals: &["url"],
        examples: &["open example.com", "open localhost:3000/login"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Tabs {
    /// What to do. close and select take tab or index; close defaults to the current tab.
    pub action: TabsAction,
    /// A tab's position in the list, from 0.
    pub index: Option<usize>,
    /// The address for a new tab.
    pub url: Option<String>,
    /// With new: a name. Tabs of one name share cookies and storage that no other tab has, and that are never saved.
    #[serde(rename = "isolatedContext")]
    pub isolated_context: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum TabsAction {
    List,
    New,
    Close,
    Select,
}

impl Tabs {
    pub const DEFINITION: Definition = Definition {
        name: "browser_tabs",
        summary: "List, open, close or select tabs.",
        kind: Kind::Act,
        bundle: None,
        command: Some("tabs"),
        positionals: &["action"],
        examples: &["tabs list", "tabs new --url example.com", "tabs select --tab t2"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Back {}

impl Back {
    pub const DEFINITION: Definition = Definition {
        name: "browser_navigate_back",
        summary: "Go back one page.",
        kind: Kind::Act,
        bundle: Some(&MOVE),
        command: Some("back"),
        positionals: &[],
        examples: &["back"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Forward {}

impl Forward {
    pub const DEFINITION: Definition = Definition {
        name: "browser_navigate_forward",
        summary: "Go forward one page.",
        kind: Kind::Act,
        bundle: Some(&MOVE),
        command: Some("forward"),
        positionals: &[],
        examples: &["forward"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Reload {}

impl Reload {
    pub const DEFINITION: Definition = Definition {
        name: "browser_reload",
        summary: "Reload the page. If it came from a form's POST, this posts again.",
        kind: Kind::Input,
        bundle: Some(&MOVE),
        command: Some("reload"),
        positionals: &[],
        examples: &["reload"],
    };
}
