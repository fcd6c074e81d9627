//! Page tools: what a document offers, what our polyfill of WebMCP answers, and the state of a tool's form.

use serde::Deserialize;
use serde_json::{Map, Value};
use surefoot_core::snapshot::Node;
use surefoot_core::target::Ref;
use ts_rs::TS;

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ToolOffer {
    pub origin: String,
    /// Whether the browser has WebMCP. A page that is not secure cannot tell.
    pub is_native: Option<bool>,
    /// A `ToolListing` in JSON. It comes from the page's own world, and may be anything.
    pub listing: Option<String>,
    /// The calls that ended meanwhile, by their numbers.
    pub ended: Vec<(u64, PolyfillAnswer)>,
}

#[derive(Default, Deserialize, TS)]
#[ts(optional_fields)]
pub struct ToolListing {
    pub version: Option<u64>,
    /// Left out if they are as they were at the version that was asked about.
    pub tools: Option<Vec<ListedTool>>,
    pub rejections: Vec<ToolRejection>,
}

/// Where the browser has WebMCP, this has only what the browser's events leave out.
#[derive(Deserialize, TS)]
#[ts(optional_fields)]
#[serde(rename_all = "camelCase")]
pub struct ListedTool {
    pub name: String,
    pub description: Option<String>,
    pub schema: Option<String>,
    pub hints: Option<ToolHints>,
    pub form: Option<ToolForm>,
    pub source: Option<ToolSource>,
    pub is_legacy: Option<bool>,
}

/// What the page claims of a tool. A hint is left out where the page says nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, TS)]
#[ts(optional_fields)]
#[serde(rename_all = "camelCase")]
pub struct ToolHints {
    pub read_only: Option<bool>,
    pub untrusted_content: Option<bool>,
    pub consequential: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, TS)]
pub struct ToolForm {
    pub autosubmits: bool,
}

/// A place in a script. Lines and columns count from 1.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, TS)]
pub struct ToolSource {
    pub url: String,
    pub line: u32,
    pub column: u32,
}

/// A registration that was rejected. The texts are the page's.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, TS)]
#[ts(optional_fields)]
pub struct ToolRejection {
    pub tool: String,
    /// Such as `InvalidStateError`.
    pub error: String,
    pub message: String,
    pub source: Option<ToolSource>,
    #[serde(skip)]
    pub origin: String,
}

/// What a tool of the polyfill did at once.
#[derive(Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ToolStart {
    pub answer: Option<PolyfillAnswer>,
    pub is_leaving: bool,
}

#[derive(Deserialize, TS)]
pub struct PolyfillAnswer {
    pub status: PolyfillStatus,
    /// For a completed call its output, as JSON or else as plain text. For the others a reason.
    pub text: String,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum PolyfillStatus {
    Completed,
    Submitted,
    Unfit,
    Invalid,
    Cancelled,
    /// Also any status that a page makes up.
    #[serde(other)]
    Threw,
}

/// What a form shows of some input before it is filled.
#[derive(Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FormCheck {
    /// The form's number in a ref.
    element: u64,
    #[serde(skip)]
    pub form: Option<Ref>,
    /// The values that are meant for password fields.
    pub passwords: Vec<String>,
    /// The parameters for which a disabled option was chosen.
    pub disabled_choices: Vec<String>,
}

impl FormCheck {
    pub(crate) fn in_document(self, document: u64) -> Self {
        Self { form: Some(Ref { document, element: self.element }), ..self }
    }
}

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FormState {
    pub submit: FormSubmission,
    /// The values of the fields that were given input.
    #[ts(type = "Record<string, unknown>")]
    pub values: Map<String, Value>,
    /// The names of its password fields.
    pub secret_names: Vec<String>,
    /// The fields that would stop a submit, each with the reason as its text.
    #[ts(type = "Array<Line>")]
    pub invalid: Vec<Node>,
    #[ts(type = "Line | null")]
    pub button: Option<Node>,
}

/// What has become of a form's submit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum FormSubmission {
    None,
    /// The page's script took it over.
    Handled,
    /// The browser is sending it.
    Sent,
}
