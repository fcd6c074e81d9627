//! From what an agent did by hand to a program, or to a change to one.

mod parameterize;
mod prune;
mod repair;

mod write;

use serde_json::{Map, Value, json};

use super::FORMAT;
use crate::interpolation;
use crate::sites::origin_of;
use crate::tool::{StepRole, StepType, paths};

pub use self::parameterize::Parameterizer;
pub use self::prune::without_dead_ends;
pub use self::repair::{propose, replacement};

/// One action, with targets that outlast the page.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct RecordedAction {
    pub step: StepType,
    /// It holds no password.
    pub arguments: Map<String, Value>,
    /// One for each target, in order.
    pub controls: Vec<Control>,
    pub expect: Option<String>,
    pub tab: u64,
    /// The address before it.
    pub from: String,
    pub to: String,
    pub is_submit: bool,
    pub has_written: bool,
    pub has_navigated: bool,
    pub has_set_cookie: bool,
    /// Its post was answered with the same form, as when a site finds fault with a field.
    pub got_form_back: bool,
    pub had_no_effect: bool,
}

impl RecordedAction {
    /// A step that the recorder adds, to reach a page that the task began on or came back to.
    fn navigation(url: &str, tab: u64) -> Self {
        let step = StepType { name: "navigate", role: StepRole::Navigates, ..StepType::default() };
        Self {
            step,
            arguments: Map::from_iter([("url".into(), url.into())]),
            tab,
            to: url.to_owned(),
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

    /// The state in which it left a box, if it was a plain click on one.
    fn tick(&self) -> Option<bool> {
        let is_plain = |(name, value): (&String, &Value)| match name.as_str() {
            "button" => value == "left",
            "modifiers" => value.as_array().is_none_or(Vec::is_empty),
            other => other != "doubleClick",
        };
        let was_checked = self.controls.first()?.was_checked?;
        (self.step.name == "click" && self.arguments.iter().all(is_plain)).then_some(!was_checked)
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Control {
    pub role: String,
    pub name: String,
    pub entry: Entry,
    /// It takes YYYY-MM-DD.
    pub is_date: bool,
    /// Its list was already on show.
    pub was_open: bool,
    /// Set for a box that a click turns over.
    pub was_checked: Option<bool>,
    /// Its target names others too.
    pub is_ambiguous: bool,
}

/// What the text that was put into a control is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Entry {
    #[default]
    Plain,
    /// true or false, for a box.
    Tick,
    /// A secret's name.
    Secret,
    /// A password, which was not kept.
    Password,
}

/// What a task was begun with.
pub struct Header<'a> {
    pub name: &'a str,
    pub goal: &'a str,
    pub profile: Option<&'a str>,
    /// Those of the pages are added.
    pub origins: Vec<String>,
    pub guard: Option<&'a str>,
    pub success: &'a str,
}

pub struct Recorded {
    pub source: String,
    /// The input with which it does what the task did.
    pub input: Map<String, Value>,
    /// The secrets that a person has to set, since passwords were typed in their place. Each comes with its origin.
    pub secrets: Vec<(String, String)>,
    pub steps: usize,
}

/// `None` if nothing is left once the dead ends are gone.
pub fn program(header: Header, actions: Vec<RecordedAction>) -> Option<Recorded> {
    let mut actions = without_dead_ends(actions);
    let first = actions.first()?;
    if first.step.name != "navigate" {
        actions.insert(0, RecordedAction::navigation(&first.from, first.tab));
    }
    let mut parameterizer = Parameterizer::for_new_program(header.name);
    for action in actions.iter() {
        parameterizer.learn(action);
    }
    let success = parameterizer.condition(header.success);
    let steps = steps(&actions, &mut parameterizer, &success);

    let pages = actions.iter().filter_map(|action| origin_of(&action.to));
    let mut origins: Vec<String> = Vec::new();
    for origin in pages.chain(header.origins) {
        if !origins.contains(&origin) {
            origins.push(origin);
        }
    }
    let goal = header.goal.split_whitespace().collect::<Vec<_>>().join(" ");
    let program = json!({
        "surefoot": FORMAT, "name": header.name, "description": parameterizer.prose(&goal), "origins": origins,
        "profile": header.profile, "input": parameterizer.schema(), "guard": header.guard.map(|guard| parameterizer.condition(guard)),
        "steps": steps, "success": success,
    });
    Some(Recorded {
        source: write::program(&program),
        input: parameterizer.input(),
        secrets: parameterizer.secrets(),
        steps: steps.len(),
    })
}

fn steps(actions: &[RecordedAction], parameterizer: &mut Parameterizer, success: &str) -> Vec<Value> {
    let last_write = actions.iter().rposition(|action| action.has_written && action.is_submit);
    let mut steps: Vec<Value> = actions.iter().map(|action| parameterizer.step(action)).collect();
    if let Some(last) = last_write.filter(|_| success.contains("get(")) {
        steps[last]["confirm"] = success.into();
    }
    for at in (0..last_write.unwrap_or_default()).filter(|at| actions[*at].has_written && actions[*at].has_set_cookie) {
        let precedes_form =
            |action: &RecordedAction| action.step.name == "navigate" || action.has_navigated || action.has_written;
        let form = actions[..at].iter().rposition(precedes_form).map_or(0, |before| before + 1);
        if let Some(password) = only_password(&actions[form..=at]) {
            // Signing in can be done again, and is not needed by a profile that is still signed in.
            steps[at]["commit"] = false.into();
            let shows = |target: &str| Value::from(format!("count('{}') > 0", interpolation::escaped(target, '\'')));
            for step in steps[form..=at].iter_mut() {
                step["if"] = shows(password);
            }
            // The link to the form is usually gone too.
            let way_in =
                form.checked_sub(1).filter(|at| actions[*at].step.name == "click" && !actions[*at].has_written);
            if let Some(before) = way_in
                && let Some(target) =
                    steps[before]["click"]["target"].as_str().filter(|target| !target.contains(interpolation::OPEN))
            {
                steps[before]["if"] = shows(target);
            }
        }
    }
    with_tab_changes(actions, steps)
}

/// The target of a form's one password. A form that sets a password asks for it twice.
fn only_password(form: &[RecordedAction]) -> Option<&str> {
    let fields = form.iter().flat_map(|action| action.targets().into_iter().zip(&action.controls));
    let mut passwords = fields.filter(|(_, control)| matches!(control.entry, Entry::Password | Entry::Secret));
    passwords.next().filter(|_| passwords.next().is_none()).map(|(target, _)| target)
}

/// A run counts only its own tabs, in the order in which they opened.
fn with_tab_changes(actions: &[RecordedAction], steps: Vec<Value>) -> Vec<Value> {
    let mut open = Vec::new();
    let mut current = None;
    let mut all = Vec::new();
    for (action, step) in actions.iter().zip(steps) {
        let is_new = !open.contains(&action.tab);
        open.extend(is_new.then_some(action.tab));
        let index = open.iter().position(|tab| *tab == action.tab);
        match action.step.name {
            _ if current.is_none_or(|current| current == action.tab) => {}
            "tabs" if action.arguments.get("action").is_some_and(|action| action == "new") => {}
            "navigate" if is_new => all.push(json!({ "tabs": { "action": "new" } })),
            _ => all.push(json!({ "tabs": { "action": "select", "index": index } })),
        }
        all.push(step);
        current = Some(action.tab);
        if action.to.is_empty() {
            open.retain(|tab| *tab != action.tab);
            current = open.last().copied();
        }
    }
    all
}
