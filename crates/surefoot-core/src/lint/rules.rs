//! The table of findings. Their codes are public: CI settings and dashboards name them.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// An agent cannot use the tool, or should not.
    Error,
    /// An agent may choose or fill it wrongly.
    Warning,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Rule {
    pub code: &'static str,
    pub severity: Severity,
    pub meaning: &'static str,
    pub fix: &'static str,
}

macro_rules! rules {
    ($($name:ident = $code:literal, $severity:ident: $meaning:literal, $fix:literal;)*) => {
        $(pub(super) const $name: &Rule =
            &Rule { code: $code, severity: Severity::$severity, meaning: $meaning, fix: $fix };)*
        pub const RULES: &[&Rule] = &[$($name),*];
    };
}

rules! {
    NO_TOOLS = "no_tools", Error: "The page has no tools, and nothing stands in their way.",
        "Call `document.modelContext.registerTool`, or give a form `toolname` and `tooldescription`. If tools come late, pass `--wait`.";
    INSECURE_CONTEXT = "insecure_context", Error: "The document is no secure context, so it has no WebMCP.",
        "Serve it, and every page that frames it, over HTTPS or from localhost.";
    PERMISSIONS_POLICY = "permissions_policy", Error: "The `tools` permissions policy is off in the document.",
        "Allow `tools` in the `Permissions-Policy` header, and give a frame of another origin `allow=\"tools\"`.";
    ORIGIN_AGENT_CLUSTER = "origin_agent_cluster", Error: "The document is not keyed by its origin, so it may have no tools.",
        "Stop sending `Origin-Agent-Cluster: ?0`.";
    REGISTRATION_REJECTED = "registration_rejected", Error: "A script's registration was rejected.",
        "Give `registerTool` a name of its own, a description and `execute`, and handle the promise that it returns.";
    INVALID_NAME = "invalid_name", Error: "A tool's name is missing or not allowed.",
        "Use 1 to 128 characters from `A-Z a-z 0-9 _ - .` for the name.";
    FORM_WITHOUT_DESCRIPTION = "form_without_description", Error: "A form has `toolname` but no description, so it gives no tool.",
        "Add `tooldescription` to the form.";
    FORM_WITHOUT_SUBMIT = "form_without_submit", Error: "A form tool has no way to be submitted, so every call fails.",
        "Add a submit button, or `toolautosubmit`.";
    INVALID_SCHEMA = "invalid_schema", Error: "No input can be checked against a tool's schema.",
        "Write a JSON Schema of type `object`, with no remote or circular `$ref`, that declares all that it requires.";
    MISSING_DESCRIPTION = "missing_description", Error: "A tool's description is blank, or only repeats its name.",
        "Say what the tool does and when to use it.";
    PASSWORD_EXPOSED = "password_exposed", Error: "A tool takes a password, which would pass through the model.",
        "Let the person sign in, and offer tools that work within that session.";
    NAME_CLASH = "name_clash", Error: "Two tools have the same name, or names that differ only in case or punctuation.",
        "Give each tool a name of its own.";
    VAGUE_NAME = "vague_name", Warning: "A tool's name does not say what it does.",
        "Use a verb and its object, such as `search_flights`.";
    LONG_DESCRIPTION = "long_description", Warning: "A tool's description is over 500 characters.",
        "Keep what the tool does and when to use it. Put rules for the input in the schema.";
    MISSING_PARAMETER_DESCRIPTION = "missing_parameter_description", Warning: "A parameter has no description.",
        "Add `description` in the schema. In a form, add a label or `toolparamdescription`.";
    LONG_PARAMETER_DESCRIPTION = "long_parameter_description", Warning: "A parameter's description is over 150 characters.",
        "Shorten it. Put choices in `enum`, and limits in keywords such as `maximum`.";
    NEGATIVE_PHRASING = "negative_phrasing", Warning: "A description tells the agent what not to do.",
        "Say what the tool or parameter is for, and enforce limits in code.";
    MISSING_HINTS = "missing_hints", Warning: "A script tool gives no hints, or its name suggests a hint that it lacks.",
        "Pass `annotations` with `readOnlyHint` true or false, and `consequentialHint` for what cannot be taken back.";
    CONTROL_LEFT_OUT = "control_left_out", Warning: "The browser leaves a form's control out of the tool's schema.",
        "Give the control a name of its own and let it be edited, or offer a script tool.";
    LEGACY_API = "legacy_api", Warning: "A tool was registered through `navigator.modelContext`, which browsers have dropped.",
        "Call `document.modelContext.registerTool`, and remove a tool by aborting its `signal`.";
}
