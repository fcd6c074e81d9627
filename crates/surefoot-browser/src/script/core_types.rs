//! The types of `surefoot-core` that pass to or from the page scripts, described for the TypeScript generator.
//!
//! Each is a serde "remote" definition, which compiles only while its fields and variants are those of the real type.
#![allow(dead_code)]

use serde::{Deserialize, Serialize};
use surefoot_core::evidence::{control, feedback};
use surefoot_core::operation::{input, see, storage};
use surefoot_core::{survey, target, view};
use ts_rs::TS;

/// One line of a snapshot, with those under it. What is empty or false is left out, to keep a snapshot small.
#[derive(Deserialize, TS)]
#[serde(remote = "view::Node")]
#[serde(rename_all = "camelCase")]
pub struct Line {
    role: String,
    id: u64,
    /// The ref is shown. Other lines have an id only so that a fold can start at them.
    #[ts(as = "Option<_>", optional)]
    has_ref: bool,
    #[ts(as = "Option<_>", optional)]
    name: String,
    #[ts(as = "Option<_>", optional)]
    states: Vec<String>,
    #[ts(as = "Option<_>", optional)]
    url: String,
    #[ts(as = "Option<_>", optional)]
    placeholder: String,
    #[ts(as = "Option<_>", optional)]
    text: String,
    #[ts(as = "Option<Vec<Line>>", optional)]
    children: Vec<view::Node>,
    #[ts(as = "Option<_>", optional)]
    in_view: bool,
    /// It was there before, in a part of a long page that had not been walked.
    #[ts(as = "Option<_>", optional)]
    revealed: bool,
    /// An iframe's frame id.
    #[ts(optional)]
    frame: Option<String>,
    /// For the role `more`: how many elements were not walked.
    #[ts(as = "Option<_>", optional)]
    skipped: usize,
    #[serde(skip)]
    document: u64,
    #[serde(skip)]
    wrapper: Option<u64>,
    #[serde(skip)]
    note: Option<&'static str>,
    #[serde(skip)]
    mark: Option<char>,
}

/// Where a fold ends.
#[derive(Deserialize, TS)]
#[serde(remote = "view::Extent")]
pub struct Extent {
    within: Option<u64>,
    until: Option<u64>,
}

#[derive(Deserialize, TS)]
#[serde(remote = "control::Submitter")]
#[serde(rename_all = "camelCase")]
pub struct Submitter {
    label: String,
    is_forms_button: bool,
    is_field: bool,
    is_in_search: bool,
    is_in_sign_in_form: bool,
}

#[derive(Deserialize, TS)]
#[serde(remote = "feedback::Feedback")]
#[serde(rename_all = "camelCase")]
pub struct Feedback {
    #[ts(as = "Vec<FeedbackMessage>")]
    messages: Vec<feedback::Message>,
    #[ts(as = "Vec<MarkedField>")]
    marked: Vec<feedback::MarkedField>,
    values: Vec<String>,
    has_empty_password: bool,
}

#[derive(Deserialize, TS)]
#[serde(remote = "feedback::Message")]
#[serde(rename_all = "camelCase")]
pub struct FeedbackMessage {
    text: String,
    #[ts(as = "Tone")]
    tone: feedback::Tone,
    is_announced: bool,
    is_in_form: bool,
    is_fresh: bool,
}

#[derive(Deserialize, TS)]
#[serde(remote = "feedback::Tone")]
#[serde(rename_all = "lowercase")]
pub enum Tone {
    Error,
    Warning,
    Success,
}

#[derive(Deserialize, TS)]
#[serde(remote = "feedback::MarkedField")]
pub struct MarkedField {
    label: String,
    reason: String,
}

#[derive(Serialize, TS)]
#[serde(remote = "target::Locator")]
#[serde(tag = "by", rename_all = "lowercase")]
pub enum Locator {
    Role {
        role: String,
        name: String,
    },
    Text {
        text: String,
    },
    Css {
        selector: String,
    },
    /// Its steps go to other methods.
    #[ts(skip)]
    Chain {
        steps: Vec<target::Step>,
    },
}

#[derive(Serialize, TS)]
#[serde(remote = "target::Step")]
#[serde(tag = "by", rename_all = "camelCase")]
pub enum Step {
    Ref {
        document: u64,
        element: u64,
    },
    Css {
        selector: String,
    },
    Xpath {
        path: String,
    },
    Role(#[ts(as = "RoleQuery")] target::RoleQuery),
    Text {
        #[ts(as = "Words")]
        text: target::Words,
    },
    Label {
        #[ts(as = "Words")]
        text: target::Words,
    },
    Attribute {
        name: String,
        #[ts(as = "Words")]
        text: target::Words,
    },
    TestId {
        #[ts(as = "Words")]
        text: target::Words,
    },
    Nth {
        index: i64,
    },
    Visible {
        wanted: bool,
    },
    HasText {
        #[ts(as = "Words")]
        text: target::Words,
        wanted: bool,
    },
    Has {
        #[ts(as = "Vec<Step>")]
        steps: Vec<target::Step>,
        wanted: bool,
    },
    And {
        #[ts(as = "Vec<Step>")]
        steps: Vec<target::Step>,
    },
    Or {
        #[ts(as = "Vec<Step>")]
        steps: Vec<target::Step>,
    },
    /// The host enters frames itself.
    #[ts(skip)]
    EnterFrame,
}

#[derive(Serialize, TS)]
#[serde(remote = "target::RoleQuery")]
#[serde(rename_all = "camelCase")]
pub struct RoleQuery {
    role: String,
    #[ts(as = "Option<Words>")]
    name: Option<target::Words>,
    states: Vec<(String, String)>,
    include_hidden: bool,
}

#[derive(Serialize, TS)]
#[serde(remote = "target::Words")]
#[serde(tag = "match", rename_all = "camelCase")]
pub enum Words {
    Part { text: String },
    Whole { text: String },
    Exact { text: String },
    Pattern { source: String, flags: String },
}

#[derive(Serialize, TS)]
#[serde(remote = "input::Direction")]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Down,
    Up,
    Left,
    Right,
    Top,
    Bottom,
}

#[derive(Serialize, TS)]
#[serde(remote = "see::Format")]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Text,
    Markdown,
    Table,
    Html,
}

#[derive(Serialize, TS)]
#[serde(remote = "storage::Area")]
pub enum StorageArea {
    #[serde(rename = "localStorage")]
    Local,
    #[serde(rename = "sessionStorage")]
    Session,
}

#[derive(Deserialize, TS)]
#[serde(remote = "survey::Document")]
pub struct SurveyedDocument {
    url: String,
    #[ts(as = "Option<Barrier>")]
    barrier: Option<survey::Barrier>,
    #[ts(as = "Vec<SurveyedForm>")]
    forms: Vec<survey::Form>,
}

#[derive(Deserialize, TS)]
#[serde(remote = "survey::Barrier")]
#[serde(rename_all = "camelCase")]
pub enum Barrier {
    InsecureContext,
    PermissionsPolicy,
    OriginAgentCluster,
}

#[derive(Deserialize, TS)]
#[serde(remote = "survey::Form")]
#[serde(rename_all = "camelCase")]
pub struct SurveyedForm {
    selector: String,
    #[ts(skip)]
    line: Option<u32>,
    name: Option<String>,
    description: String,
    can_submit: bool,
    #[ts(as = "Vec<SurveyedControl>")]
    controls: Vec<survey::Control>,
}

#[derive(Deserialize, TS)]
#[serde(remote = "survey::Control")]
#[serde(rename_all = "camelCase")]
pub struct SurveyedControl {
    selector: String,
    name: String,
    #[serde(rename = "type")]
    kind: String,
    is_disabled: bool,
    is_read_only: bool,
}
