//! What was done by hand in a task, so that it can become a program, and the form in which the journal keeps that.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use surefoot_core::program::record::RecordedAction;
use surefoot_core::program::step_tool;
use surefoot_core::sensitive::{HIDDEN, is_card_number, is_sensitive, redact_cards};
use surefoot_core::tool::{Tools, paths};

const MAX_ACTIONS: usize = 500;
const MAX_ORIGINS: usize = 50;
const MAX_WARNINGS: usize = 5;

/// The journal has the actions as parts of their own, after this one.
#[derive(Default, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Recording {
    #[serde(skip)]
    pub actions: Vec<RecordedAction>,
    /// The origins that its pages took code from or wrote to.
    pub origins: Vec<String>,
    /// What a person should look at in the program.
    pub warnings: Vec<String>,
    /// What the page said after the last write, the most telling first.
    pub said: Vec<String>,
    /// It has been kept since the task began, and nothing was left out for lack of room.
    pub is_whole: bool,
    /// What a person who teaches has called the inputs.
    #[serde(skip)]
    pub input_names: BTreeMap<String, Option<String>>,
    /// Those of them that may be left out.
    #[serde(skip)]
    pub optional_inputs: Vec<String>,
    /// The document whose sources are among the origins.
    #[serde(skip)]
    pub sources_read_from: Option<u64>,
    /// How many of the actions the journal has as they are.
    #[serde(skip)]
    stored: usize,
    /// Read from the journal, and not yet made into `actions`, which takes the list of tools.
    #[serde(skip)]
    unread: Vec<Value>,
}

impl Recording {
    pub fn new() -> Self {
        Self { is_whole: true, ..Self::default() }
    }

    pub fn of_parts(parts: Vec<Value>) -> Self {
        let mut parts = parts.into_iter();
        let own: Self = parts.next().and_then(|part| serde_json::from_value(part).ok()).unwrap_or_default();
        Self { unread: parts.collect(), ..own }
    }

    /// With those of earlier hosts. `None` if any is missing.
    pub fn all_actions(&self, tools: Tools) -> Option<Vec<RecordedAction>> {
        let read = |part: &Value| {
            let step = step_tool(tools, part["tool"].as_str()?)?.step_type()?;
            Some(RecordedAction { step, ..serde_json::from_value(part["action"].clone()).ok()? })
        };
        let earlier = self.unread.iter().map(read);
        earlier.chain(self.actions.iter().cloned().map(Some)).collect::<Option<_>>().filter(|_| self.is_whole)
    }

    /// The parts that have changed since this was last asked, each with its number.
    pub fn take_changed_parts(&mut self) -> Vec<(usize, Value)> {
        let first = std::mem::replace(&mut self.stored, self.actions.len());
        let actions = self.actions.iter().enumerate().skip(first);
        let parts = actions.map(|(index, action)| (1 + self.unread.len() + index, stored_form(action)));
        std::iter::once((0, without_cards(&json!(self)))).chain(parts).collect()
    }

    pub fn warn(&mut self, warning: String) {
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn add(&mut self, action: RecordedAction) {
        self.is_whole &= self.unread.len() + self.actions.len() < MAX_ACTIONS;
        if self.is_whole {
            self.actions.push(action);
        }
    }

    pub fn add_origins(&mut self, addresses: &[String]) {
        for origin in addresses.iter().filter_map(|address| surefoot_core::sites::origin_of(address)) {
            if self.origins.len() < MAX_ORIGINS && !self.origins.contains(&origin) {
                self.origins.push(origin);
            }
        }
    }

    /// The site has answered the last action with an error after all.
    pub fn mark_last_as_sent_back(&mut self) {
        if let Some(at) = self.actions.iter().rposition(|action| action.has_written) {
            self.actions[at].was_sent_back = true;
            self.stored = self.stored.min(at);
        }
    }
}

/// Without what the journal never keeps. A draft makes an input of such a value, so it needs only a stand-in.
fn stored_form(action: &RecordedAction) -> Value {
    let names = action.controls.iter().map(|control| control.name.clone());
    let inputs = action.step.inputs.map(|(inputs, _)| paths::pointers(inputs, &action.arguments)).unwrap_or_default();
    let named = action
        .text_pointers()
        .into_iter()
        .zip(names)
        .chain(inputs.into_iter().map(|at| (at.clone(), paths::last_key(&at))));
    let mut stored = json!(RecordedAction { read: action.read.as_ref().map(|_| String::new()), ..action.clone() });
    for (pointer, name) in named {
        if let Some(Value::String(text)) = stored["arguments"].pointer_mut(&pointer)
            && (is_sensitive(&name) || is_card_number(text))
            && !text.is_empty()
            && surefoot_core::secret::in_marker(text).is_none()
        {
            *text = format!("{HIDDEN} {name}");
        }
    }
    json!({ "tool": action.step.name, "action": without_cards(&stored) })
}

fn without_cards(value: &Value) -> Value {
    serde_json::from_str(&redact_cards(&value.to_string())).unwrap_or_default()
}
