//! What the recorder keeps of one action. An open task's actions are stored, so fields are only ever added.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::evidence::roles::WriteSource;
use crate::evidence::words;
use crate::tool::{InputName, StepRole, StepType, paths};

const CONSENT_WORDS: &str = "consent consents cookie cookies dismiss dismissed onboarding tour welcome";

/// The steps that the recorder writes of its own accord.
const NAVIGATE: StepType =
    StepType { name: "navigate", role: StepRole::Navigates, targets: &[], texts: &[], inputs: None };
const FILL_FORM: StepType = StepType {
    name: "fill_form",
    role: StepRole::Fills,
    targets: &["fields/*/target"],
    texts: &["fields/*/value"],
    inputs: None,
};
pub(super) const SELECT_OPTION: StepType = StepType {
    name: "select_option",
    role: StepRole::Fills,
    targets: &["target"],
    texts: &[],
    inputs: Some((&["values/*"], InputName::Control)),
};

/// One action, with targets that outlast the page.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RecordedAction {
    #[serde(skip)]
    pub step: StepType,
    /// It holds no password.
    pub arguments: Map<String, Value>,
    /// One for each target, in order.
    pub controls: Vec<Control>,
    pub expect: Option<String>,
    /// The step is done only if this target is on the page.
    pub if_shown: Option<String>,
    /// For a click on an option, the target and control of the field that it chooses for.
    pub list: Option<(String, Control)>,
    pub tab: u64,
    /// The address before it.
    pub from: String,
    pub to: String,
    pub is_submit: bool,
    pub purpose: Purpose,
    /// It becomes a commit.
    pub has_written: bool,
    /// One for each of its main writes.
    pub writes: Vec<WriteKind>,
    pub has_navigated: bool,
    pub has_set_cookie: bool,
    /// The site answered it with the same form, or with an error.
    pub was_sent_back: bool,
    /// It is a submit that the page or the site turned down, so it is no step.
    pub was_refused: bool,
    pub had_no_effect: bool,
    /// The task's `success` held before it.
    pub had_success: bool,
    /// The agent did not do it. It keeps a control as the agent found it.
    pub is_preset: bool,
    /// Set for a read, to what it gave if that is a short text.
    pub read: Option<String>,
}

/// What a submit's control is for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Purpose {
    #[default]
    Other,
    Sending,
    SignIn,
}

/// What a write shows by itself. Whether it makes a commit also depends on the steps around it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum WriteKind {
    Change,
    /// A JSON-RPC call with no sign of changing anything, as a pattern for `reads`.
    Call(String),
    /// A WebSocket message that is not named as a change. Some applications send one for every click and field.
    Message,
    /// It keeps a banner or a tour from coming again.
    Consent,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Control {
    pub role: String,
    pub name: String,
    /// The name under which its form sends it.
    pub field_name: String,
    pub entry: Entry,
    pub takes_number: bool,
    pub takes_long_text: bool,
    /// Its list was already on show.
    pub was_open: bool,
    /// A click on it opens a list or a menu.
    pub opens_popup: bool,
    /// Where a click left a box, a disclosure, a tab or a button that stays pressed.
    pub state: Option<bool>,
    /// Set for one of several answers to one question, to that question's name. The name may be empty.
    pub choice: Option<String>,
    /// Set in a dialog or a banner, to a target that matches only there.
    pub in_overlay: Option<String>,
    pub is_in_dialog: bool,
    /// Set if a click took away the heading that its control stood under, to that heading's target.
    pub closed_heading: Option<String>,
    /// No control had its name once the action was over.
    pub has_gone: bool,
    /// Its target names others too.
    pub is_ambiguous: bool,
}

/// What the text that was put into a control is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Entry {
    #[default]
    Plain,
    /// The name under which the agent signed in.
    User,
    /// true or false, for a box.
    Tick,
    /// true or false, for a disclosure, a tab or a button that stays pressed.
    Toggle,
    /// A secret's name.
    Secret,
    /// A password, which was not kept.
    Password,
}

impl WriteKind {
    /// `label` is that of the action's control.
    pub fn of(source: &WriteSource, label: &str) -> Self {
        let request = &source.request;
        let name = format!("{} {}", request.url.path(), request.operation().unwrap_or_default());
        let says_change = request.is_named_as_write() || request.is_named_by(label);
        match () {
            () if request.is_socket_message() && !says_change => Self::Message,
            () if source.carries_entered => Self::Change,
            () if words::has_any(CONSENT_WORDS, &words::split(&name)) => Self::Consent,
            () if request.is_json_rpc() && !says_change && !name.contains(['*', ',']) => {
                Self::Call(format!("{} {}", request.method, name.trim_end()))
            }
            () => Self::Change,
        }
    }
}

impl RecordedAction {
    /// A step that the recorder adds, to reach a page that the task began on or came back to.
    pub(super) fn navigation(url: &str, tab: u64) -> Self {
        let arguments = Map::from_iter([("url".into(), url.into())]);
        Self { step: NAVIGATE, arguments, tab, to: url.to_owned(), ..Self::default() }
    }

    /// A step that gives `value` to a control on the page where `self` is about to be done.
    pub fn filling_before(&self, target: &str, control: Control, value: &str) -> Self {
        Self {
            step: FILL_FORM,
            arguments: one_field(target, value),
            controls: vec![control],
            tab: self.tab,
            from: self.from.clone(),
            to: self.from.clone(),
            had_success: self.had_success,
            ..Self::default()
        }
    }

    /// The JSON pointer to the target of each of `controls`.
    pub fn target_pointers(&self) -> Vec<String> {
        paths::pointers(self.step.targets, &self.arguments)
    }

    /// The JSON pointer to the text that went into each of `controls`.
    pub fn text_pointers(&self) -> Vec<String> {
        paths::pointers(self.step.texts, &self.arguments)
    }

    pub fn targets(&self) -> Vec<&str> {
        paths::texts(self.step.targets, &self.arguments)
    }

    /// The text that went into each of `controls`.
    pub fn texts(&self) -> Vec<&str> {
        paths::texts(self.step.texts, &self.arguments)
    }

    /// Keeps those of a form's fields that pass, which is given each one's place.
    pub fn retain_fields(&mut self, stays: impl Fn(usize) -> bool) {
        let mut places = (0.., 0..);
        self.controls.retain(|_| places.0.next().is_some_and(&stays));
        if let Some(fields) = self.arguments.get_mut("fields").and_then(Value::as_array_mut) {
            fields.retain(|_| places.1.next().is_some_and(&stays));
        }
    }

    /// Its control, if it is a click with the left button alone.
    pub(super) fn clicked(&self) -> Option<&Control> {
        let is_plain = |(name, value): (&String, &Value)| match name.as_str() {
            "button" => value == "left",
            "modifiers" => value.as_array().is_none_or(Vec::is_empty),
            other => other != "doubleClick",
        };
        self.controls.first().filter(|_| self.step.name == "click" && self.arguments.iter().all(is_plain))
    }

    /// A click that turned a control over becomes the state that it left: another day, the control may come that way.
    pub(super) fn into_state(self) -> Self {
        let Some(state) = self.clicked().and_then(|control| control.state) else { return self };
        let arguments = one_field(self.targets().first().unwrap_or(&""), &state.to_string());
        Self { step: FILL_FORM, arguments, ..self }
    }

    /// Whether it does more than read or wait.
    pub fn is_work(&self) -> bool {
        self.read.is_none() && self.step.role != StepRole::Views
    }

    /// Whether it only puts values into fields.
    pub(super) fn is_filling(&self) -> bool {
        let goes_on =
            ["submit", "slowly"].iter().any(|option| self.arguments.get(*option).is_some_and(|is_on| is_on == true));
        self.step.role == StepRole::Fills && !goes_on && !self.has_written && !self.has_navigated
    }

    /// Whether the agent gave it a value that belongs to the job.
    pub(super) fn has_input(&self) -> bool {
        let is_typed = !self.texts().is_empty() && self.controls.iter().any(|control| control.entry == Entry::Plain);
        !self.is_preset && (is_typed || self.step.inputs.is_some())
    }
}

fn one_field(target: &str, value: &str) -> Map<String, Value> {
    Map::from_iter([("fields".into(), json!([{ "target": target, "value": value }]))])
}
