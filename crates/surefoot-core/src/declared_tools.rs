//! A page's declared tools and whatever prevented others, as plain data for the author's checks.
//!
//! Every string here is the page's own, and has not passed the encoder.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::encode::Encoder;
use crate::tool_schema;

#[derive(Debug, Clone, Default)]
pub struct ToolInventory {
    pub url: String,
    pub tools: Vec<DeclaredTool>,
    pub rejections: Vec<RejectedRegistration>,
    /// The top document comes first.
    pub documents: Vec<Document>,
}

/// One tool. These names are public: commands print them, and saved files hold them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct DeclaredTool {
    pub name: String,
    /// Only for a tool of another origin's frame, so that a site's list is the same wherever the site is served.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<String>,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub kind: DeclaredToolKind,
    /// `None` if the page gave none at all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub annotations: Option<Annotations>,
    pub input_schema: Value,
    #[serde(skip)]
    pub source: Option<Location>,
    #[serde(skip)]
    pub is_legacy: bool,
    /// Its schema was too large or deep to keep.
    #[serde(skip)]
    pub has_lost_schema: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum DeclaredToolKind {
    #[default]
    Script,
    /// A form that is filled, and then waits to be submitted.
    Form,
    AutosubmitForm,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct Annotations {
    pub read_only_hint: bool,
    pub consequential_hint: bool,
    pub untrusted_content_hint: bool,
}

/// Lines and columns count from 1.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Location {
    pub url: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
}

/// A script's registration that gave no tool.
#[derive(Debug, Clone, Default)]
pub struct RejectedRegistration {
    pub name: String,
    pub reason: String,
    pub source: Option<Location>,
}

/// What the page script reports of one document.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(rename = "SurveyedDocument")]
pub struct Document {
    pub url: String,
    pub barrier: Option<Barrier>,
    /// Those with a `toolname` or a `tooldescription`, whether or not they gave a tool.
    pub forms: Vec<Form>,
}

/// Why a document can have no tools at all.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Barrier {
    InsecureContext,
    PermissionsPolicy,
    OriginAgentCluster,
}

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(rename = "SurveyedForm")]
pub struct Form {
    pub selector: String,
    #[ts(skip)]
    pub line: Option<u32>,
    pub name: Option<String>,
    pub description: String,
    pub can_submit: bool,
    pub controls: Vec<Control>,
}

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(rename = "SurveyedControl")]
pub struct Control {
    pub selector: String,
    pub name: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub is_disabled: bool,
    pub is_read_only: bool,
}

impl DeclaredTool {
    /// Its signature and marks, and its description below them.
    pub fn describe(&self) -> String {
        let encoder = Encoder::default();
        let hints = self.annotations.unwrap_or_default();
        let marks = [
            (self.kind == DeclaredToolKind::Form, " [form, waits for submit]"),
            (self.kind == DeclaredToolKind::AutosubmitForm, " [form]"),
            (hints.read_only_hint, " [readOnlyHint]"),
            (hints.consequential_hint, " [consequentialHint]"),
            (hints.untrusted_content_hint, " [untrustedContentHint]"),
        ];
        let mut line = encoder.inline(&format!("{}{}", self.name, tool_schema::signature(&self.input_schema, 400)));
        line.extend(marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)));
        line.extend(self.origin.iter().map(|origin| format!(" [third party: {}]", encoder.inline(origin))));
        format!("- {line}\n  {}", encoder.quote(&self.description))
    }
}

impl Document {
    /// Finds each form's line in the HTML that was served. A form that a script made has none.
    pub fn number_forms(&mut self, html: &str) {
        let pattern = r#"(?i)<form\s(?:[^>"']|"[^"]*"|'[^']*')*?\btoolname\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))"#;
        let Ok(pattern) = regex::Regex::new(pattern) else { return };
        let mut line = 1;
        let mut counted = 0;
        for found in pattern.captures_iter(html) {
            let start = found.get_match().start();
            line += html[counted..start].matches('\n').count() as u32;
            counted = start;
            let name = found.iter().skip(1).flatten().next().map(|name| name.as_str());
            if let Some(form) = self.forms.iter_mut().find(|form| form.line.is_none() && form.name.as_deref() == name) {
                form.line = Some(line);
            }
        }
    }

    pub fn locate(&self, form: &Form, selector: &str) -> Location {
        Location { url: self.url.clone(), line: form.line, column: None, selector: Some(selector.to_owned()) }
    }
}
