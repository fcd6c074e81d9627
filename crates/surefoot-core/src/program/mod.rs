//! Saved programs: their format, and every decision about a run that needs no page.

pub mod fleet;
pub mod playwright;
pub mod proof;

mod read;
pub mod record;
pub mod recovery;
pub mod rows;
pub mod schema;
mod step;
mod template;
mod testing;

pub mod yaml;

use std::fmt;

use serde_json::{Map, Value};

use crate::condition::Condition;
use crate::encode::{Encoder, clip};
use crate::sensitive::{self, HIDDEN};
use crate::tool::Tools;
use crate::tool_schema::Violation;
use crate::{suggest, tool_schema};

pub use self::step::{Step, step_tool};
pub use self::template::Template;

pub const FORMAT: u64 = 1;
pub const MAX_FILE_BYTES: usize = 256 << 10;
pub const MAX_INPUT_BYTES: usize = 1 << 20;
pub const NAME_RULE: &str = "a program's name must be 1 to 64 letters, digits, dashes or underscores";

/// A program that has passed every check that needs no page.
#[derive(Debug, Clone)]
pub struct Program {
    pub name: String,
    pub description: String,
    /// As written. There is at least one.
    pub origins: Vec<String>,
    pub profile: Option<String>,
    /// Patterns of requests that change nothing.
    pub reads: Vec<String>,
    /// A JSON Schema, or null.
    pub input: Value,
    /// A JSON Schema, or null.
    pub result: Value,
    pub guard: Option<Condition>,
    pub success: Option<Condition>,
    pub body: Body,
}

#[derive(Debug, Clone)]
pub enum Body {
    Steps {
        steps: Vec<Step>,
        returns: Option<Template>,
    },
    /// A path from the program's own folder.
    Python(String),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ProgramError {
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    pub message: String,
}

impl fmt::Display for ProgramError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.line, self.column, Encoder::default().inline(&clip(&self.message, 600)))
    }
}

pub fn is_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "-_".contains(c);
    (1..=64).contains(&name.chars().count()) && !name.starts_with('-') && name.chars().all(is_plain)
}

impl Program {
    /// `name` is its file's. There is at least one mistake in an error.
    pub fn parse(name: &str, source: &str, tools: Tools) -> Result<Self, Vec<ProgramError>> {
        read::program(name, source, tools)
    }

    /// Where a path leads while the run has no page.
    pub fn first_origin(&self) -> String {
        let first = self.origins.iter().find(|origin| !origin.contains('*')).cloned().unwrap_or_default();
        if first.contains("://") { first } else { format!("https://{first}") }
    }

    /// The input with its defaults, or what is wrong with it.
    pub fn accept(&self, input: Map<String, Value>) -> Result<Map<String, Value>, Vec<Violation>> {
        accept(&self.input, input)
    }

    pub fn check_result(&self, result: &Value) -> Result<(), Vec<Violation>> {
        tool_schema::check_strictly(&self.result, result, "it")
    }

    /// The variable `input`, in which a field that was left out is null.
    pub fn input_variable(&self, input: &Map<String, Value>) -> Value {
        let absent = fields(&self.input).map(|(name, _)| (name.clone(), Value::Null));
        absent.chain(input.clone()).collect()
    }

    /// The input as it may be stored and shown, and the sensitive values that were taken out of it.
    pub fn redact_input(&self, input: &Map<String, Value>) -> (Map<String, Value>, Vec<String>) {
        self.redacted_copy(input, Redact::Sensitive)
    }

    /// What a key is made of. A new password must not make the work new, while another card or token may.
    pub fn without_passwords(&self, input: &Map<String, Value>) -> Map<String, Value> {
        self.redacted_copy(input, Redact::Passwords).0
    }

    fn redacted_copy(&self, input: &Map<String, Value>, which: Redact) -> (Map<String, Value>, Vec<String>) {
        let mut redacted = Value::from(input.clone());
        let mut taken = Vec::new();
        redact_value(&mut redacted, &self.input, which, false, &mut taken);
        (redacted.as_object().cloned().unwrap_or_default(), taken)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Redact {
    Passwords,
    Sensitive,
}

/// Whether stored input lacks a sensitive value that it was given.
pub fn is_redacted(input: &Value) -> bool {
    holds_text(input, HIDDEN)
}

pub fn holds_text(value: &Value, text: &str) -> bool {
    match value {
        Value::Array(items) => items.iter().any(|item| holds_text(item, text)),
        Value::Object(fields) => fields.values().any(|field| holds_text(field, text)),
        other => other == text,
    }
}

fn redact_value(value: &mut Value, schema: &Value, which: Redact, is_hidden: bool, taken: &mut Vec<String>) {
    let is_hidden = is_hidden || schema["writeOnly"] == true || schema["format"] == "password";
    // `writeOnly: false` is the author's word that a value only looks sensitive.
    let goes_by_looks = |schema: &Value| which == Redact::Sensitive && schema["writeOnly"] != false;
    match value {
        Value::String(text) if is_hidden || (goes_by_looks(schema) && sensitive::is_card_number(text)) => {
            taken.push(std::mem::replace(text, HIDDEN.into()));
        }
        Value::Number(number)
            if goes_by_looks(schema) && (is_hidden || sensitive::is_card_number(&number.to_string())) =>
        {
            taken.push(std::mem::replace(value, HIDDEN.into()).to_string());
        }
        Value::Array(items) => {
            for item in items {
                redact_value(item, &schema["items"], which, is_hidden, taken);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                let schema = &schema["properties"][name];
                let is_named_so =
                    sensitive::is_password(name) || (goes_by_looks(schema) && sensitive::is_sensitive(name));
                redact_value(field, schema, which, is_hidden || is_named_so, taken);
            }
        }
        _ => {}
    }
}

/// Checks input against a program's `input` schema. A null counts as left out, and the problems never quote a value.
pub fn accept(schema: &Value, mut input: Map<String, Value>) -> Result<Map<String, Value>, Vec<Violation>> {
    input.retain(|_, value| !value.is_null());
    for (name, default) in fields(schema).filter_map(|(name, field)| Some((name, field.get("default")?))) {
        input.entry(name).or_insert_with(|| default.clone());
    }
    // A shell or a form gives every value as text.
    for (name, _) in fields(schema).filter(|(_, field)| field["type"] == "number") {
        if let Some(value) = input.get_mut(name)
            && let Some(Ok(number)) = value.as_str().map(str::parse)
        {
            *value = Value::Number(number);
        }
    }
    // A misspelled optional field would otherwise be ignored, and the run would commit without it.
    let known = closed_fields(schema);
    let unknown = input.keys().filter(|name| known.as_ref().is_some_and(|known| !known.contains(name)));
    let problem = |name: &String| {
        format!("input takes no {}.{}", clip(name, 60), suggest::hint(name, known.iter().flatten().map(String::as_str)))
    };
    let mut errors: Vec<Violation> = unknown.take(5).map(problem).map(Violation::of_whole).collect();
    let whole = Value::from(input.clone());
    if whole.to_string().len() > MAX_INPUT_BYTES {
        return Err(vec![Violation::of_whole(format!("input is over {} MiB", MAX_INPUT_BYTES >> 20))]);
    }
    errors.extend(tool_schema::check_strictly(schema, &whole, "input").err().unwrap_or_default());
    if errors.is_empty() { Ok(input) } else { Err(errors) }
}

fn fields(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

/// The names that input may have, unless the schema lets in others.
fn closed_fields(schema: &Value) -> Option<Vec<String>> {
    let opens = ["additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref", "if"];
    let is_closed = schema["properties"].is_object() && opens.iter().all(|keyword| schema.get(keyword).is_none());
    (is_closed || schema.is_null()).then(|| fields(schema).map(|(name, _)| name.clone()).collect())
}
