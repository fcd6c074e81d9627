//! Replaces the values of one occasion with the input that they stand for.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::inputs::{Given, given_in, identifier, text_of, unused_name};
use super::{Control, Entry, RecordedAction};
use crate::condition::Variables;
use crate::interpolation::{self, OPEN};
use crate::secret;
use crate::sites::origin_of;

/// A shorter value is recognised only where it is all there is.
const MIN_PART_CHARS: usize = 3;

/// The roles whose names usually come from the site's data.
const NAMED_BY_DATA: &str = "link option checkbox radio row cell gridcell heading treeitem tab generic";

#[derive(Default)]
pub struct Parameterizer {
    program: String,
    /// Each expression with its value, the longest value first.
    values: Vec<(String, Value)>,
    /// The inputs that it made up, each under its final name.
    inputs: Vec<Given>,
    /// The expressions of the names that were signed in with.
    users: Vec<String>,
    /// The name and origin of the secret for each password field's label.
    secrets: BTreeMap<String, (String, String)>,
    /// The paths that the task was at before it had entered anything. They are the site's, whatever they read like.
    own_paths: Vec<String>,
}

impl Parameterizer {
    /// For a new program, which gets an input for each value that [`Parameterizer::learn`] meets.
    pub fn for_new_program(program: &str) -> Self {
        Self { program: program.to_owned(), ..Self::default() }
    }

    /// For a run, whose variables are known.
    pub fn for_run(program: &str, variables: &Variables) -> Self {
        let mut parameterizer = Self::for_new_program(program);
        for (name, value) in variables.iter().filter(|(name, _)| *name != "index") {
            let fields =
                value.as_object().into_iter().flatten().map(|(field, value)| (format!("{name}.{field}"), value));
            for (expression, value) in fields.chain([(name.clone(), value)]) {
                parameterizer.know(expression, value);
            }
        }
        parameterizer
    }

    fn know(&mut self, expression: String, value: &Value) {
        if text_of(value).is_some() && self.expression_for(value).is_none() {
            self.values.push((expression, value.clone()));
            self.values.sort_by_key(|(_, value)| std::cmp::Reverse(text_of(value).map(|text| text.len())));
        }
    }

    fn expression_for(&self, value: &Value) -> Option<&str> {
        let wanted = text_of(value)?;
        self.values.iter().find(|(_, known)| text_of(known).as_ref() == Some(&wanted)).map(|(name, _)| name.as_str())
    }

    pub fn learn(&mut self, action: &RecordedAction) {
        let arguments = Value::from(action.arguments.clone());
        if self.values.len() == self.users.len() {
            let pages = [arguments["url"].as_str().unwrap_or_default(), &action.from];
            self.own_paths.extend(pages.into_iter().filter_map(|page| Some(url::Url::parse(page).ok()?.path().into())));
        }
        for given in given_in(action) {
            let is_read = self.expression_for(&given.value).is_some_and(|known| known.starts_with("steps."));
            if is_read || self.input_for(&given).is_some() {
                continue;
            }
            let name = unused_name(&given.name, |name| self.inputs.iter().any(|input| input.name == name));
            self.know(format!("input.{name}"), &given.value);
            self.users.extend(action.if_shown.is_some().then(|| format!("input.{name}")));
            self.inputs.push(Given { name, ..given });
        }
    }

    /// What the agent read and then typed is read anew in each run.
    pub fn learn_read(&mut self, id: &str, text: &str) {
        if text.chars().count() >= MIN_PART_CHARS {
            self.know(format!("steps.{id}"), &text.into());
        }
    }

    /// For the pass that writes the steps, in which a read is known only once it has been made.
    pub fn forget_reads(&mut self) {
        self.values.retain(|(expression, _)| !expression.starts_with("steps."));
    }

    fn input_for(&self, given: &Given) -> Option<&Given> {
        let is_same = |input: &&Given| input.value == given.value && (input.place == given.place || given.is_telling());
        self.inputs.iter().find(is_same)
    }

    /// An input whose new name is `None` is dropped, so its value stays in the steps.
    pub fn rename(&mut self, names: &BTreeMap<String, Option<String>>) {
        let apply = |text: &mut String, prefix: &str| match text.strip_prefix(prefix).and_then(|name| names.get(name)) {
            Some(new) => new.as_ref().map(|new| *text = format!("{prefix}{new}")).is_some(),
            None => true,
        };
        // A person has said that these vary, so the value of this once must not stand in for an empty cell.
        let is_user = |input: &Given| self.users.contains(&format!("input.{}", input.name));
        for input in self.inputs.iter_mut().filter(|input| names.contains_key(&input.name) && !is_user(input)) {
            if input.value.is_boolean() {
                input.schema["default"] = false.into();
            } else if let Some(schema) = input.schema.as_object_mut() {
                schema.shift_remove("default");
            }
        }
        self.inputs.retain_mut(|input| apply(&mut input.name, ""));
        self.values.retain_mut(|(expression, _)| apply(expression, "input."));
        self.users.retain_mut(|expression| apply(expression, "input."));
    }

    /// A number loses its spelling, so one that a condition has as `12.50` stays a text.
    pub fn keep_spellings_in(&mut self, condition: &str) {
        for input in &mut self.inputs {
            if input.schema["type"] == "number"
                && let Some(text) = input.value.as_str()
                && text.contains('.')
                && text.ends_with('0')
                && condition.contains(text)
            {
                input.schema["type"] = "string".into();
            }
        }
    }

    pub fn schema(&self, optional: &[&String]) -> Value {
        if self.inputs.is_empty() {
            return Value::Null;
        }
        let required = self
            .inputs
            .iter()
            .filter(|input| input.schema.get("default").is_none() && !optional.contains(&&input.name))
            .map(|input| &input.name);
        let properties: Map<String, Value> =
            self.inputs.iter().map(|input| (input.name.clone(), input.schema.clone())).collect();
        json!({ "type": "object", "required": required.collect::<Vec<_>>(), "properties": properties })
    }

    pub fn input(&self) -> Map<String, Value> {
        let typed = |input: &Given| match input.value.as_str().filter(|_| input.schema["type"] == "number") {
            Some(text) => text.parse().map_or(Value::Null, Value::Number),
            None => input.value.clone(),
        };
        self.inputs.iter().map(|input| (input.name.clone(), typed(input))).collect()
    }

    pub fn secrets(&self) -> Vec<(String, String)> {
        self.secrets.values().cloned().collect()
    }

    /// The action as a step, marked as a commit or not by what it sent.
    pub fn step(&mut self, action: &RecordedAction) -> Value {
        let action = &action.clone().into_state();
        let mut arguments = Value::from(action.arguments.clone());
        let original = arguments.clone();
        each_text(&mut arguments, &|text| literal(text));
        let mut set = |pointer: &str, value: String| {
            if let Some(slot) = arguments.pointer_mut(pointer) {
                *slot = value.into();
            }
        };
        for given in given_in(action) {
            let own = self.input_for(&given).map(|input| format!("input.{}", input.name));
            let expression = own.as_deref().or_else(|| self.expression_for(&given.value));
            if let Some((pointer, expression)) = given.pointer.as_ref().zip(expression) {
                set(pointer, placeholder(expression));
            }
        }
        let texts = action.text_pointers();
        for (index, (pointer, control)) in action.target_pointers().iter().zip(&action.controls).enumerate() {
            if !action.is_preset {
                set(
                    pointer,
                    self.target(original.pointer(pointer).and_then(Value::as_str).unwrap_or_default(), control),
                );
            }
            if control.entry == Entry::Password {
                let name = format!("{}_{}", identifier(&self.program), identifier(&control.name)).to_uppercase();
                let origin = origin_of(&action.from).unwrap_or_else(|| "ORIGIN".into());
                let (name, _) = self.secrets.entry(control.name.clone()).or_insert((name, origin));
                if let Some(text) = texts.get(index) {
                    set(text, secret::marker(name));
                }
            }
        }
        if let Some(url) = original["url"].as_str() {
            set("/url", self.address(url));
        }
        for pointer in ["/text", "/textGone"].into_iter().filter(|_| action.step.name == "wait_for") {
            if let Some(text) = original.pointer(pointer).and_then(Value::as_str) {
                set(pointer, self.within(text, &|value| vec![value.into()], &placeholder, &literal));
            }
        }
        let mut step = json!({ action.step.name: arguments });
        if let Some(target) = &action.if_shown {
            step["if_shown"] = literal(target).into();
        } else if action.is_submit
            || action.has_written
            || action.controls.iter().any(|control| control.entry == Entry::Toggle)
        {
            step["commit"] = action.has_written.into();
        }
        if let Some(expect) = &action.expect {
            step["expect"] = self.condition(expect).into();
        }
        step
    }

    /// A field's label and a button's whole name belong to the page, even where a value reads the same.
    fn target(&self, target: &str, control: &Control) -> String {
        let is_record = NAMED_BY_DATA.split(' ').any(|role| role == control.role);
        let is_pages =
            !is_record && (control.role != "button" || self.expression_for(&control.name.as_str().into()).is_some());
        let own_name = interpolation::escaped(&control.name, '"');
        each_string(target, &|text, quote| match text {
            text if is_pages && text == own_name => format!("{quote}{}{quote}", literal(text)),
            text if text == control.role => format!("{quote}{text}{quote}"),
            text => format!(
                "{quote}{}{quote}",
                self.within(text, &|value| vec![interpolation::escaped(value, quote)], &placeholder, &literal)
            ),
        })
    }

    fn address(&self, url: &str) -> String {
        let (own, rest) = self.split_address(url);
        format!("{own}{}", self.within(rest, &in_address, &placeholder, &literal))
    }

    /// What is the site's own at the start of an address or path, such as `/admin/` for a user named admin, and the rest.
    fn split_address<'a>(&self, text: &'a str) -> (&'a str, &'a str) {
        let host = ["http://", "https://"].iter().find_map(|scheme| text.strip_prefix(scheme));
        let path = host.map_or(text, |host| &host[host.find('/').unwrap_or(host.len())..]);
        let folders = self.own_paths.iter().flat_map(|own| own.match_indices('/').map(|(at, _)| &own[..=at]));
        let own = folders.filter(|folder| folder.len() > 1 && path.starts_with(folder)).map(str::len).max();
        text.split_at(text.len() - path.len() + own.unwrap_or_default())
    }

    pub fn condition(&self, source: &str) -> String {
        each_string(source, &|text, quote| {
            let spellings = |value: &str| {
                let escaped = [
                    interpolation::escaped(value, quote),
                    interpolation::escaped(&interpolation::escaped(value, '"'), quote),
                ];
                escaped.into_iter().chain(in_address(value)).collect()
            };
            let is_number = |expression: &str| {
                self.inputs
                    .iter()
                    .any(|input| expression == format!("input.{}", input.name) && input.schema["type"] == "number")
            };
            let is_whole = |(expression, value): &&(String, Value)| {
                !is_number(expression)
                    && value.as_str().is_some_and(|value| interpolation::escaped(value, quote) == text)
            };
            match self.values.iter().find(is_whole) {
                Some((expression, _)) => expression.clone(),
                None => {
                    let (own, rest) = self.split_address(text);
                    format!("{quote}{own}{}{quote}", self.within(rest, &spellings, &placeholder, &str::to_owned))
                }
            }
        })
    }

    /// For a description, which is of every run.
    pub fn prose(&self, text: &str) -> String {
        let named = |expression: &str| format!("<{}>", expression.trim_start_matches("input."));
        self.within(text, &|value| vec![value.into()], &named, &str::to_owned)
    }

    /// Replaces each value that stands in `text` as whole words.
    fn within(
        &self,
        text: &str,
        spellings: &dyn Fn(&str) -> Vec<String>,
        replacement: &dyn Fn(&str) -> String,
        rest: &dyn Fn(&str) -> String,
    ) -> String {
        let is_word = |c: Option<char>| c.is_some_and(char::is_alphanumeric);
        // A user's name, such as "admin", is also a word of the site's own.
        let is_user = |expression: &str| self.users.iter().any(|user| user == expression);
        for (expression, value) in self.values.iter().filter(|(expression, _)| !is_user(expression)) {
            for spelling in spellings(&text_of(value).unwrap_or_default()) {
                let stands_alone = |at: &usize| {
                    !is_word(text[..*at].chars().next_back()) && !is_word(text[at + spelling.len()..].chars().next())
                };
                let is_telling = spelling == text || spelling.chars().count() >= MIN_PART_CHARS;
                if let Some(at) =
                    text.match_indices(&spelling).map(|(at, _)| at).find(stands_alone).filter(|_| is_telling)
                {
                    let [before, after] =
                        [&text[..at], &text[at + spelling.len()..]].map(|part| match part.chars().count() {
                            ..MIN_PART_CHARS => rest(part),
                            _ => self.within(part, spellings, replacement, rest),
                        });
                    return format!("{before}{}{after}", replacement(expression));
                }
            }
        }
        rest(text)
    }
}

fn placeholder(expression: &str) -> String {
    format!("{OPEN} {expression} }}}}")
}

/// A page's own words never become an expression.
fn literal(text: &str) -> String {
    text.replace(OPEN, &placeholder("'${{'"))
}

fn in_address(value: &str) -> Vec<String> {
    vec![
        interpolation::percent_encoded(value),
        url::form_urlencoded::byte_serialize(value.as_bytes()).collect(),
        value.to_owned(),
    ]
}

fn each_text(value: &mut Value, change: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = change(text),
        Value::Array(items) => {
            for item in items {
                each_text(item, change);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                each_text(field, change);
            }
        }
        _ => {}
    }
}

/// Replaces each quoted string, given its inside and its quote. Raw and triple-quoted ones stay.
fn each_string(source: &str, change: &dyn Fn(&str, char) -> String) -> String {
    let mut changed = String::new();
    let mut rest = source;
    while let Some((before, quote)) =
        rest.find(['"', '\'']).and_then(|at| Some((&rest[..at], rest[at..].chars().next()?)))
    {
        let inside = &rest[before.len() + 1..];
        let mut is_escaped = false;
        let is_raw = before.ends_with(['r', 'R', 'b', 'B']);
        let end = inside.find(|c| {
            let closes = c == quote && !is_escaped;
            is_escaped = c == '\\' && !is_escaped && !is_raw;
            closes
        });
        let Some(end) = end.filter(|end| *end > 0 || !inside[1..].starts_with(quote)) else { break };
        changed += before;
        changed += &if is_raw { format!("{quote}{}{quote}", &inside[..end]) } else { change(&inside[..end], quote) };
        rest = &inside[end + 1..];
    }
    changed + rest
}
