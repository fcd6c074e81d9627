//! From what an agent did by hand to a program, or to a change to one.

mod lift;
mod mend;
mod prune;
#[cfg(test)]
mod tests;
mod write;

use serde_json::{Map, Value, json};

pub use self::lift::Lifter;
pub use self::mend::{propose, stand_in};
pub use self::prune::without_dead_ends;
use super::FORMAT;
use crate::sites::origin_of;
use crate::splice;

/// One action, with targets that outlast the page.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Deed {
    /// Its tool's name as a step.
    pub step: &'static str,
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
    pub is_bounced: bool,
    pub had_no_effect: bool,
}

impl Deed {
    /// The state in which it left a box, if it was a plain click on one.
    fn tick(&self) -> Option<bool> {
        let is_plain = |(name, value): (&String, &Value)| match name.as_str() {
            "button" => value == "left",
            "modifiers" => value.as_array().is_none_or(Vec::is_empty),
            other => other != "doubleClick",
        };
        let was_checked = self.controls.first()?.was_checked?;
        (self.step == "click" && self.arguments.iter().all(is_plain)).then_some(!was_checked)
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
pub struct Terms<'a> {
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

/// The pointers to the targets in a step's arguments.
pub fn target_pointers(arguments: &Map<String, Value>) -> Vec<String> {
    let own = arguments.keys().filter(|name| name.to_lowercase().ends_with("target")).map(|name| format!("/{name}"));
    let fields = arguments.get("fields").and_then(Value::as_array).map_or(0, Vec::len);
    own.chain((0..fields).map(|index| format!("/fields/{index}/target"))).collect()
}

/// The pointer to the text that goes into the control whose target is at `target`.
pub fn entry_pointer(target: &str) -> String {
    target
        .strip_suffix("/target")
        .filter(|field| !field.is_empty())
        .map_or("/text".into(), |field| format!("{field}/value"))
}

/// `None` if nothing is left once the dead ends are gone.
pub fn draft(terms: Terms, deeds: Vec<Deed>) -> Option<Recorded> {
    let mut deeds = without_dead_ends(deeds);
    let first = deeds.first()?;
    if first.step != "navigate" {
        let arguments = Map::from_iter([("url".into(), first.from.as_str().into())]);
        deeds
            .insert(0, Deed { step: "navigate", arguments, tab: first.tab, to: first.from.clone(), ..Deed::default() });
    }
    let mut lifter = Lifter::inventing(terms.name);
    deeds.iter().for_each(|deed| lifter.learn(deed));
    let success = lifter.condition(terms.success);
    let steps = steps(&deeds, &mut lifter, &success);

    let pages = deeds.iter().filter_map(|deed| origin_of(&deed.to));
    let mut origins: Vec<String> = Vec::new();
    pages.chain(terms.origins).for_each(|origin| origins.extend((!origins.contains(&origin)).then_some(origin)));
    let goal = terms.goal.split_whitespace().collect::<Vec<_>>().join(" ");
    let program = json!({
        "surefoot": FORMAT, "name": terms.name, "description": lifter.prose(&goal), "origins": origins,
        "profile": terms.profile, "input": lifter.schema(), "guard": terms.guard.map(|guard| lifter.condition(guard)),
        "steps": steps, "success": success,
    });
    Some(Recorded {
        source: write::program(&program),
        input: lifter.input(),
        secrets: lifter.secrets(),
        steps: steps.len(),
    })
}

fn steps(deeds: &[Deed], lifter: &mut Lifter, success: &str) -> Vec<Value> {
    let last_write = deeds.iter().rposition(|deed| deed.has_written && deed.is_submit);
    let mut steps: Vec<Value> = deeds.iter().map(|deed| lifter.step(deed)).collect();
    if let Some(last) = last_write.filter(|_| success.contains("get(")) {
        steps[last]["confirm"] = success.into();
    }
    for at in (0..last_write.unwrap_or_default()).filter(|at| deeds[*at].has_written && deeds[*at].has_set_cookie) {
        let precedes_form = |deed: &Deed| deed.step == "navigate" || deed.has_navigated || deed.has_written;
        let form = deeds[..at].iter().rposition(precedes_form).map_or(0, |before| before + 1);
        if let Some(password) = only_password(&deeds[form..=at]) {
            // Signing in can be done again, and is not needed by a profile that is still signed in.
            steps[at]["commit"] = false.into();
            let shows = |target: &str| Value::from(format!("count('{}') > 0", splice::escaped(target, '\'')));
            steps[form..=at].iter_mut().for_each(|step| step["if"] = shows(password));
            // The link to the form is usually gone too.
            let way_in = form.checked_sub(1).filter(|at| deeds[*at].step == "click" && !deeds[*at].has_written);
            if let Some(before) = way_in
                && let Some(target) =
                    steps[before]["click"]["target"].as_str().filter(|target| !target.contains(splice::OPEN))
            {
                steps[before]["if"] = shows(target);
            }
        }
    }
    with_tab_changes(deeds, steps)
}

/// The target of a form's one password. A form that sets a password asks for it twice.
fn only_password(form: &[Deed]) -> Option<&str> {
    let mut passwords = form.iter().flat_map(|deed| {
        let is_password = |(_, control): &(String, &Control)| matches!(control.entry, Entry::Password | Entry::Secret);
        let targets = target_pointers(&deed.arguments).into_iter().zip(&deed.controls).filter(is_password);
        targets.filter_map(|(pointer, _)| {
            let (name, rest) = pointer[1..].split_at(pointer[1..].find('/').unwrap_or(pointer.len() - 1));
            deed.arguments.get(name)?.pointer(rest)?.as_str()
        })
    });
    passwords.next().filter(|_| passwords.next().is_none())
}

/// A run counts only its own tabs, in the order in which they opened.
fn with_tab_changes(deeds: &[Deed], steps: Vec<Value>) -> Vec<Value> {
    let (mut open, mut current, mut all) = (Vec::new(), None, Vec::new());
    for (deed, step) in deeds.iter().zip(steps) {
        let is_new = !open.contains(&deed.tab);
        open.extend(is_new.then_some(deed.tab));
        let index = open.iter().position(|tab| *tab == deed.tab);
        match deed.step {
            _ if current.is_none_or(|current| current == deed.tab) => {}
            "tabs" if deed.arguments.get("action").is_some_and(|action| action == "new") => {}
            "navigate" if is_new => all.push(json!({ "tabs": { "action": "new" } })),
            _ => all.push(json!({ "tabs": { "action": "select", "index": index } })),
        }
        all.push(step);
        current = Some(deed.tab);
        if deed.to.is_empty() {
            open.retain(|tab| *tab != deed.tab);
            current = open.last().copied();
        }
    }
    all
}
