//! Operations that read a tab and send nothing to it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Definition, Kind};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Snapshot {
    /// Show only this element, or open the fold with this ref.
    pub target: Option<String>,
    /// Fold everything below this many levels.
    pub depth: Option<usize>,
    /// The reply's size in bytes: 10,000 by default, 200,000 at most.
    pub max_bytes: Option<usize>,
    /// Save to this file in the project, in place of the reply.
    pub filename: Option<String>,
    /// Give each ref its box in the viewport, as [box=x,y,width,height].
    pub boxes: Option<bool>,
}

impl Snapshot {
    pub const DEFINITION: Definition = Definition {
        name: "browser_snapshot",
        summary: "Show the page with refs. target opens a fold.",
        kind: Kind::Read,
        bundle: None,
        command: Some("snapshot"),
        positionals: &["target"],
        examples: &["snapshot", "snapshot main", "snapshot --max-bytes 50000"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Find {
    /// Words or a question. Hits are ranked, so the wording need not be the page's.
    pub text: Option<String>,
    /// A regular expression in place of text, bare or as /pattern/i.
    pub regex: Option<String>,
    /// How many hits: 8 by default, 50 at most.
    pub max_results: Option<usize>,
    /// Save to this file in the project, in place of the reply.
    pub filename: Option<String>,
}

impl Find {
    pub const DEFINITION: Definition = Definition {
        name: "browser_find",
        summary: "Ranked search of the whole page; gives passages with refs.",
        kind: Kind::Read,
        bundle: None,
        command: Some("find"),
        positionals: &["text"],
        examples: &["find 'cancel my subscription'", "find --regex '/order \\d+/i'"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Read {
    /// What to read. Default: the page's main content.
    pub target: Option<String>,
    /// Read this attribute in place of the content.
    pub attribute: Option<String>,
    /// Default: text.
    pub format: Option<Format>,
    /// Start at this character, to go on where a long reply ended.
    pub offset: Option<usize>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Text,
    Markdown,
    Table,
    Html,
}

impl Read {
    pub const DEFINITION: Definition = Definition {
        name: "browser_read",
        summary: "Read content or an attribute; says absent if missing.",
        kind: Kind::Read,
        bundle: None,
        command: Some("read"),
        positionals: &["target"],
        examples: &["read --format markdown", "read main --attribute data-turn", "read table --format table"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WaitFor {
    /// Wait until the page shows this.
    pub text: Option<String>,
    /// Wait until the page no longer shows this.
    pub text_gone: Option<String>,
    /// Seconds, 30 at most: how long to wait, or with a text, how long at most.
    pub time: Option<f64>,
}

impl WaitFor {
    pub const DEFINITION: Definition = Definition {
        name: "browser_wait_for",
        summary: "Wait for text, or time seconds.",
        kind: Kind::Read,
        bundle: None,
        command: Some("wait"),
        positionals: &["text"],
        examples: &["wait 'Export ready' --time 20", "wait --text-gone Loading"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Evaluate {
    /// A function, which is given the target, or an expression. A side effect is refused, unless --evaluate is full.
    pub function: String,
    /// The element to pass to the function.
    pub target: Option<String>,
    /// Save to this file in the project, in place of the reply.
    pub filename: Option<String>,
}

impl Evaluate {
    pub const DEFINITION: Definition = Definition {
        name: "browser_evaluate",
        summary: "Run read-only JavaScript.",
        kind: Kind::Read,
        bundle: None,
        command: Some("evaluate"),
        positionals: &["function", "target"],
        examples: &["evaluate 'document.links.length'", "evaluate 'el => el.dataset.id' e12"],
    };
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Screenshot {
    /// Only this element.
    pub target: Option<String>,
    /// The whole page, not only what is in view.
    #[serde(default)]
    pub full_page: bool,
    /// Default: from the file name, else png.
    #[serde(rename = "type")]
    pub image_type: Option<ImageType>,
    /// Save to this file in the project, and leave the picture out of the reply.
    pub filename: Option<String>,
    /// The file's pixels: css, the default, or the device's own.
    pub scale: Option<Scale>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Scale {
    #[default]
    Css,
    Device,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ImageType {
    Png,
    Jpeg,
    Webp,
}

impl ImageType {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpeg",
            Self::Webp => "webp",
        }
    }
}

impl Screenshot {
    pub const DEFINITION: Definition = Definition {
        name: "browser_take_screenshot",
        summary: "Take a picture.",
        kind: Kind::Read,
        bundle: None,
        command: Some("screenshot"),
        positionals: &["target"],
        examples: &["screenshot", "screenshot --full-page --filename page.png"],
    };
}
