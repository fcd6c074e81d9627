//! From what an agent did by hand to a program, or to a change to one.

mod action;
mod choices;
mod commits;
mod conditional;
mod inputs;
mod parameterize;
mod prune;
mod reads;
mod repair;
mod success;
mod write;

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::FORMAT;
use crate::interpolation::OPEN;
use crate::sites::origin_of;

pub use self::action::{Control, Entry, Purpose, RecordedAction, WriteKind};
pub use self::inputs::identifier;
pub use self::parameterize::Parameterizer;
pub use self::prune::without_dead_ends;
pub use self::repair::{propose, replacement};
pub use self::success::{lasting_words, suggest_success};

/// What a task was begun with.
#[derive(Default)]
pub struct Header<'a> {
    pub name: &'a str,
    pub goal: &'a str,
    /// Those of the pages are added.
    pub origins: Vec<String>,
    /// The patterns of requests that only read. Those that the recording shows are added.
    pub reads: Vec<String>,
    pub guard: Option<&'a str>,
    pub success: &'a str,
    /// A person's names for the inputs. One that has `None` is no input: its value is the same in every run.
    pub input_names: BTreeMap<String, Option<String>>,
    /// The inputs, by those names, that a run may leave out.
    pub optional_inputs: Vec<String>,
}

pub struct Recorded {
    pub source: String,
    /// The input with which it does what the task did.
    pub input: Map<String, Value>,
    /// The secrets that a person has to set, since passwords were typed in their place. Each comes with its origin.
    pub secrets: Vec<(String, String)>,
    pub steps: usize,
    /// The numbers of the steps that commit, from 1.
    pub commits: Vec<usize>,
    /// The patterns in its `reads` that are only a guess.
    pub guessed_reads: Vec<String>,
    /// It commits an input, and its `success` is the same whatever that is.
    pub is_success_general: bool,
}

/// `None` if nothing is left once the dead ends are gone.
pub fn program(header: Header, actions: Vec<RecordedAction>) -> Option<Recorded> {
    let (actions, guessed_reads) = as_meant(actions)?;
    let mut parameterizer = Parameterizer::for_new_program(header.name);
    let mut ids: Vec<Option<String>> = Vec::new();
    for action in &actions {
        parameterizer.learn(action);
        let id = action.read.as_ref().map(|text| {
            let id = inputs::unused_name(&result_name(action), |name| ids.iter().flatten().any(|id| id == name));
            parameterizer.learn_read(&id, text);
            id
        });
        ids.push(id);
    }
    parameterizer.rename(&header.input_names);
    parameterizer.keep_spellings_in(header.success);
    let with_all_reads = parameterizer.condition(header.success);
    parameterizer.forget_reads();
    let guard = header.guard.map(|guard| parameterizer.condition(guard));
    let description = parameterizer.prose(&header.goal.split_whitespace().collect::<Vec<_>>().join(" "));
    let last_commit = actions.iter().rposition(|action| action.has_written);
    // A page shows whatever was just read from it. So only the site can be asked about a read that follows the commit.
    let mut success = parameterizer.condition(header.success);
    let (mut steps, mut returns) = (Vec::new(), Map::new());
    for (at, (action, id)) in actions.iter().zip(ids).enumerate() {
        let mut step = parameterizer.step(action);
        if let Some((id, text)) = id.zip(action.read.as_ref()) {
            parameterizer.learn_read(&id, text);
            returns.insert(id.clone(), format!("{OPEN} steps.{id} }}}}").into());
            step["id"] = id.into();
        }
        if Some(at) == last_commit {
            success = parameterizer.condition(header.success);
        }
        steps.push(step);
    }
    if success.contains("get(") && !success.contains("input.") {
        success = with_all_reads;
    }
    if let Some(last) = last_commit.filter(|_| success.contains("get(") && !success.contains("steps.")) {
        steps[last]["confirm"] = success.clone().into();
    }
    let optional: Vec<&String> =
        header.optional_inputs.iter().filter(|name| skip_without(name, &mut steps, &success)).collect();
    let steps = with_tab_changes(&actions, steps);

    let origins = distinct(actions.iter().filter_map(|action| origin_of(&action.to)).chain(header.origins));
    let reads = distinct(header.reads.into_iter().chain(guessed_reads.clone()));
    let program = json!({
        "surefoot": FORMAT, "name": header.name, "description": description, "origins": origins,
        "reads": (!reads.is_empty()).then_some(reads), "input": parameterizer.schema(&optional),
        "guard": guard, "steps": steps, "success": success, "returns": (!returns.is_empty()).then_some(returns),
    });
    Some(Recorded {
        source: write::program(&program),
        input: parameterizer.input(),
        secrets: parameterizer.secrets(),
        steps: steps.len(),
        commits: (1..).zip(&steps).filter(|(_, step)| step["commit"] == true).map(|(number, _)| number).collect(),
        is_success_general: last_commit.is_some()
            && actions.iter().any(RecordedAction::has_input)
            && !success.contains("input."),
        guessed_reads,
    })
}

/// The steps that do what the actions were for, and the patterns of the calls that were taken for reads.
fn as_meant(actions: Vec<RecordedAction>) -> Option<(Vec<RecordedAction>, Vec<String>)> {
    let mut actions: Vec<_> =
        reads::without_looks(prune::without_refused(actions)).into_iter().map(RecordedAction::into_state).collect();
    conditional::mark(&mut actions);
    let guessed_reads = commits::mark(&mut actions);
    let actions = without_dead_ends(choices::with_lists_as_choices(actions));
    let mut actions = choices::without_needless_presets(actions);
    reads::drop_checking(&mut actions);
    let first = actions.first()?;
    if first.step.name != "navigate" {
        actions.insert(0, RecordedAction::navigation(&first.from, first.tab));
    }
    Some((actions, guessed_reads))
}

/// Makes the steps that use an input depend on its being given. False if the job cannot be done or checked without it.
fn skip_without(input: &str, steps: &mut [Value], success: &str) -> bool {
    let expression = format!("input.{input}");
    let is_in = |text: &str| {
        let goes_on = |rest: &str| rest.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        text.split(&expression).skip(1).any(|rest| !goes_on(rest))
    };
    let using: Vec<&mut Value> = steps.iter_mut().filter(|step| is_in(&step.to_string())).collect();
    let is_needed =
        |step: &Value| step["commit"] == true || ["if", "if_shown"].iter().any(|key| step.get(key).is_some());
    if is_in(success) || using.iter().any(|step| is_needed(step)) {
        return false;
    }
    for step in using {
        step["if"] = format!("{expression} != null").into();
    }
    true
}

/// After the attribute or the field that was read. Other content is called by its kind, since its words are the value.
fn result_name(read: &RecordedAction) -> String {
    let attribute = read.arguments.get("attribute").and_then(Value::as_str);
    let control =
        read.controls.first().filter(|_| read.step.name == "read").map(|control| match control.role.as_str() {
            _ if !control.name.is_empty() => control.name.as_str(),
            "generic" | "paragraph" | "" => "text",
            role => role,
        });
    inputs::identifier(attribute.or(control).unwrap_or(if read.step.name == "read" { "text" } else { read.step.name }))
}

fn distinct(all: impl Iterator<Item = String>) -> Vec<String> {
    let mut kept = Vec::new();
    for each in all {
        if !kept.contains(&each) {
            kept.push(each);
        }
    }
    kept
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
