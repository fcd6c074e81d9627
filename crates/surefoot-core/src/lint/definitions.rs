//! What a tool's name, description, hints and schema tell a model. The rules for wording know only English.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{Linter, Rule, rules};
use crate::declared_tools::{DeclaredTool, DeclaredToolKind};
use crate::sensitive::{self, Sensitivity};
use crate::tool_schema;

const MAX_DESCRIPTION_CHARS: usize = 500;
const MAX_PARAMETER_DESCRIPTION_CHARS: usize = 150;

/// A name made only of these could be any tool's.
const EMPTY_WORDS: &str = "a action api button call click command data default do execute fn foo form func function get \
    go handle handler helper info invoke it item main my new perform process run set stuff submit task test the thing \
    tool untitled util";
const READING_VERBS: &str = "count describe find get list lookup read search";
const IRREVERSIBLE_VERBS: &str = "buy delete pay publish purchase refund transfer";
const IRREVERSIBLE_NAMES: &str = "checkout placeorder submitorder cancelorder confirmorder";

/// Matches a prohibition such as "never call this twice", and not a statement such as "does not charge the card".
static PROHIBITION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let verbs = "use|call|invoke|pass|send|include|set|run|ask|guess|provide|enter|select|choose|be (used|called)";
    let order = r"(^|[.!?;:]\s+)(do not|don['’]t|never|avoid) \w+";
    let within = format!(r"\b(do not|don['’]t|never|must not|should not|shouldn['’]t) ({verbs})\b");
    Regex::new(&format!("(?i){order}|{within}")).ok()
});

impl Linter<'_> {
    pub(super) fn check_definitions(&mut self) {
        let mut names: HashMap<String, &DeclaredTool> = HashMap::new();
        for tool in &self.inventory.tools {
            let words = words_of(&tool.name);
            if let Some(other) = names.insert(words.concat(), tool) {
                self.add_tool_finding(
                    rules::NAME_CLASH,
                    tool,
                    format!("is easily taken for the tool {}", self.quote(&other.name)),
                );
            }
            if tool.name.len() < 3
                || words.iter().all(|word| is_among(word, EMPTY_WORDS) || word.parse::<u64>().is_ok())
            {
                self.add_tool_finding(rules::VAGUE_NAME, tool, "has a name that says nothing".into());
            }
            if tool.is_legacy {
                self.add_tool_finding(rules::LEGACY_API, tool, "was registered through navigator.modelContext".into());
            }
            self.check_description(tool, &words);
            self.check_hints(tool, &words);
            self.check_schema(tool);
        }
    }

    fn add_tool_finding(&mut self, rule: &Rule, tool: &DeclaredTool, cause: String) {
        let message = format!("Tool {} {cause}.", self.quote(&tool.name));
        let form = || {
            let mut forms =
                self.inventory.documents.iter().flat_map(|own| own.forms.iter().map(move |form| (own, form)));
            let (document, form) = forms.find(|(_, form)| form.name.as_ref() == Some(&tool.name))?;
            Some(document.locate(form, &form.selector))
        };
        let location = if tool.kind == DeclaredToolKind::Script { tool.source.clone() } else { form() };
        self.add_finding(rule, Some(&tool.name), location.as_ref(), message);
    }

    fn check_description(&mut self, tool: &DeclaredTool, name: &[String]) {
        let words = words_of(&tool.description);
        if words.is_empty() {
            self.add_tool_finding(rules::MISSING_DESCRIPTION, tool, "has a blank description".into());
        } else if words.concat() == name.concat() {
            self.add_tool_finding(rules::MISSING_DESCRIPTION, tool, "has only its name for a description".into());
        }
        if tool.description.chars().count() > MAX_DESCRIPTION_CHARS {
            let cause = format!("has a description of over {MAX_DESCRIPTION_CHARS} characters");
            self.add_tool_finding(rules::LONG_DESCRIPTION, tool, cause);
        }
        if let Some(prohibition) = prohibition_in(&tool.description) {
            self.add_tool_finding(
                rules::NEGATIVE_PHRASING,
                tool,
                format!("says {} in its description", self.quote(prohibition)),
            );
        }
    }

    /// A form has no way to give hints.
    fn check_hints(&mut self, tool: &DeclaredTool, name: &[String]) {
        let verb = name.first().map_or("", String::as_str);
        let is_irreversible = is_among(verb, IRREVERSIBLE_VERBS) || is_among(&name.concat(), IRREVERSIBLE_NAMES);
        let is_reading = is_among(verb, READING_VERBS) && !name.iter().any(|word| is_among(word, "and or"));
        let cause = match tool.annotations {
            _ if tool.kind != DeclaredToolKind::Script => return,
            None => "gives no hints",
            Some(hints) if is_reading && !hints.read_only_hint => {
                "is named as if it only reads, but lacks readOnlyHint"
            }
            Some(hints) if is_irreversible && !hints.consequential_hint && !hints.read_only_hint => {
                "is named as if it cannot be taken back, but lacks consequentialHint"
            }
            Some(_) => return,
        };
        self.add_tool_finding(rules::MISSING_HINTS, tool, cause.into());
    }

    fn check_schema(&mut self, tool: &DeclaredTool) {
        let schema = &tool.input_schema;
        if tool.has_lost_schema {
            self.add_tool_finding(rules::INVALID_SCHEMA, tool, "has a schema that is too large or deep to use".into());
        }
        if schema.is_null() {
            return;
        }
        match tool_schema::why_unusable(schema).or_else(|| why_not_an_input(schema)) {
            Some(why) => self.add_tool_finding(
                rules::INVALID_SCHEMA,
                tool,
                format!("has an unusable schema: {}", self.quote(&why)),
            ),
            // A usable schema is of bounded size and depth.
            None => self.check_parameters(tool, schema, ""),
        }
    }

    fn check_parameters(&mut self, tool: &DeclaredTool, schema: &Value, prefix: &str) {
        for (name, written) in schema["properties"].as_object().into_iter().flatten() {
            let path = format!("{prefix}{name}");
            let parameter = followed(written, &tool.input_schema);
            let shown = self.quote(&path);
            let description = written["description"].as_str().or(parameter["description"].as_str()).unwrap_or_default();
            // The fields of a described object often speak for themselves.
            if prefix.is_empty() && description.trim().is_empty() {
                self.add_tool_finding(rules::MISSING_PARAMETER_DESCRIPTION, tool, format!("does not describe {shown}"));
            }
            let length = description.chars().count();
            if length > MAX_PARAMETER_DESCRIPTION_CHARS {
                let cause = format!("takes {length} characters to describe {shown}");
                self.add_tool_finding(rules::LONG_PARAMETER_DESCRIPTION, tool, cause);
            }
            if let Some(prohibition) = prohibition_in(description) {
                self.add_tool_finding(
                    rules::NEGATIVE_PHRASING,
                    tool,
                    format!("says {} of {shown}", self.quote(prohibition)),
                );
            }
            let is_named_so = sensitive::of_name(name) == Some(Sensitivity::Certain);
            let is_password = parameter["format"] == "password" || (is_named_so && parameter["type"] == "string");
            if is_password && tool.kind == DeclaredToolKind::Script {
                self.add_tool_finding(
                    rules::PASSWORD_EXPOSED,
                    tool,
                    format!("asks the agent for the password {shown}"),
                );
            }
            self.check_parameters(tool, parameter, &format!("{path}."));
            self.check_parameters(tool, followed(&parameter["items"], &tool.input_schema), &format!("{path}[]."));
        }
    }
}

fn followed<'a>(schema: &'a Value, root: &'a Value) -> &'a Value {
    schema["$ref"].as_str().and_then(|reference| tool_schema::resolve(reference, root)).unwrap_or(schema)
}

/// Why a valid JSON Schema still cannot describe a tool's input.
fn why_not_an_input(schema: &Value) -> Option<String> {
    let kind = &schema["type"];
    if !(kind.is_null() || kind == "object" || kind.as_array().is_some_and(|kinds| kinds.contains(&"object".into()))) {
        return Some(format!("its type is {kind}, but input is always an object"));
    }
    if ["$ref", "allOf", "anyOf", "oneOf", "patternProperties"].iter().any(|keyword| schema.get(keyword).is_some()) {
        return None;
    }
    let is_bare_map = |value: &Value| value["type"].is_string();
    let keywords = ["properties", "additionalProperties", "propertyNames", "not"];
    if keywords.iter().all(|keyword| schema.get(keyword).is_none()) && schema.as_object()?.values().any(is_bare_map) {
        return Some("its parameters are not under properties".into());
    }
    let mut required = schema["required"].as_array()?.iter().filter_map(Value::as_str);
    let unknown = required.find(|name| schema["properties"].get(name).is_none())?;
    Some(format!("it requires {unknown}, which is not among its properties"))
}

fn prohibition_in(description: &str) -> Option<&str> {
    Some(PROHIBITION.as_ref()?.find(description.trim())?.as_str().trim_start_matches(|c: char| !c.is_alphabetic()))
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == word)
}

/// In lower case, split at punctuation, at capitals and before digits.
fn words_of(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut last = ' ';
    for c in text.chars() {
        if (c.is_uppercase() && last.is_lowercase()) || (c.is_numeric() && last.is_alphabetic()) {
            spaced.push(' ');
        }
        spaced.extend(c.to_lowercase());
        last = c;
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}
