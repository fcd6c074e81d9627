//! One step: a tool with its arguments, checked against that tool's own schema, and the terms around it.

use serde_json::Value;

use super::ProgramError;
use super::read::unknown_key;
use super::schema::TERMS;
use super::template::{self, Template};
use super::yaml::{Content, Node};
use crate::condition::{Condition, Names};
use crate::interpolation::{self, Syntax};
use crate::suggest;
use crate::tool::{Definition, Tools};

#[derive(Debug, Clone)]
pub struct Step {
    pub line: usize,
    /// `None` for a step that only has `expect` or `approve`.
    pub tool: Option<&'static Definition>,
    pub arguments: Template,
    pub id: Option<String>,
    pub only_if: Option<Condition>,
    /// A target.
    pub if_shown: Option<Template>,
    pub for_each: Option<Template>,
    pub commit: Option<bool>,
    pub confirm: Option<Condition>,
    pub expect: Option<Condition>,
    /// What to tell the person who is asked. It may be empty.
    pub approve: Option<Template>,
}

pub fn step_tool(tools: Tools, name: &str) -> Option<&'static Definition> {
    tools.iter().copied().find(|tool| tool.step_name() == Some(name))
}

impl Step {
    /// `ids` are those of the steps before it.
    pub(super) fn read(node: &Node, outer: &Names, ids: &[String], tools: Tools) -> Result<Self, ProgramError> {
        let id = node.get("id").map(|id| read_id(id, ids)).transpose()?;
        let with_steps = |ids: Vec<String>| Names([outer.0.clone(), vec![("steps", Some(ids))]].concat());
        let mut names = with_steps(ids.to_vec());
        let for_each = node.get("for_each").map(|list| read_list(list, &names)).transpose()?;
        let mut afterwards = with_steps(ids.iter().cloned().chain(id.clone()).collect());
        for names in [&mut names, &mut afterwards].into_iter().filter(|_| for_each.is_some()) {
            names.0.extend([("item", None), ("index", None)]);
        }
        let condition = |key: &str, names| node.get(key).map(|node| template::condition(node, names)).transpose();
        let (tool, arguments) = match action(node, tools)? {
            Some((tool, given)) => (Some(tool), arguments(tool, &given, &names)?),
            None => (None, Template::Fixed(Value::Null)),
        };
        let step = Self {
            line: node.line,
            only_if: condition("if", &names)?,
            confirm: condition("confirm", &names)?,
            expect: condition("expect", &afterwards)?,
            if_shown: node.get("if_shown").map(|node| Template::text(node, Syntax::Target, &names)).transpose()?,
            commit: node.get("commit").map(boolean).transpose()?.or(node.get("if_shown").map(|_| false)),
            approve: match node.get("approve").map(|node| (node, node.to_json())) {
                None | Some((_, Value::Bool(false))) => None,
                Some((_, Value::Bool(true))) => Some(Template::Fixed("".into())),
                Some((word, _)) if ["yes", "no", "on", "off"].contains(&&*word.name().to_lowercase()) => {
                    return Err(word.mistake("approve must be true, false or a question."));
                }
                Some((text, _)) => Some(Template::text(text, Syntax::Plain, &names)?),
            },
            tool,
            arguments,
            id,
            for_each,
        };
        step.check_options(node).map(|()| step)
    }

    fn check_options(&self, node: &Node) -> Result<(), ProgramError> {
        let acts = self.tool.is_some_and(|tool| !tool.is_read_only());
        let needs_every_run =
            self.commit == Some(true) || ["id", "for_each", "approve"].iter().any(|term| node.get(term).is_some());
        if let Some(term) = node.get("if_shown").filter(|_| needs_every_run || self.tool.is_none()) {
            return Err(term.mistake(
                "if_shown needs a tool, and cannot go with commit, id, for_each or approve. For those, use if.",
            ));
        }
        match (node.get("commit"), node.get("confirm")) {
            _ if self.tool.is_none() && self.expect.is_none() && self.approve.is_none() => {
                Err(node.mistake("this step names no tool. Start it with one, such as click:."))
            }
            (Some(term), _) | (_, Some(term)) if !acts && (self.commit == Some(true) || self.confirm.is_some()) => {
                Err(term.mistake("this step sends nothing, so it cannot commit. Leave commit and confirm out."))
            }
            (_, Some(confirm)) if self.commit == Some(false) => Err(confirm.mistake(
                "confirm asks whether a commit happened, but this step says commit: false. Remove one of them.",
            )),
            (_, Some(confirm)) if !self.confirm.as_ref().is_some_and(Condition::asks_site) => {
                Err(confirm.mistake("after a crash the page is gone, so confirm has to ask the site with get(path)."))
            }
            _ => Ok(()),
        }
    }
}

/// The step's tool, with what was written after its name.
fn action(node: &Node, tools: Tools) -> Result<Option<(&'static Definition, Node)>, ProgramError> {
    let nothing = Node { content: Content::Map(Vec::new()), ..*node };
    let entries = match &node.content {
        Content::Map(entries) => entries.clone(),
        Content::Scalar { .. } => vec![(node.clone(), nothing.clone())],
        Content::List(_) => return Err(node.mistake(r#"a step must name a tool, as in - click: button "Go"."#)),
    };
    let mut found: Option<(&'static Definition, Node)> = None;
    for (key, value) in entries.into_iter().filter(|(key, _)| TERMS.iter().all(|(term, _)| *term != key.name())) {
        let name = key.name();
        match (step_tool(tools, name), &found) {
            (Some(tool), None) => found = Some((tool, if value.is_null() { nothing.clone() } else { value })),
            (Some(_), Some(_)) => return Err(key.mistake(format!("a step has one tool. Put a dash before {name}."))),
            (None, Some((tool, _))) if tool.own_schema()["properties"].get(name).is_some() => {
                return Err(key.mistake(format!("{name} is an argument of the tool. Indent it under the tool's name.")));
            }
            (None, _) => {
                let known = tools.iter().filter_map(|tool| tool.step_name()).chain(TERMS.iter().map(|(term, _)| *term));
                let hint = suggest::hint(name.trim_start_matches("browser_"), known);
                let advice = "A step is a tool's name without browser_.";
                return Err(key.mistake(format!("there is no step or option {name}.{hint} {advice}")));
            }
        }
    }
    Ok(found)
}

/// A lone value stands for the argument that the tool's command takes first.
fn arguments(tool: &Definition, given: &Node, names: &Names) -> Result<Template, ProgramError> {
    let schema = Value::from(tool.own_schema());
    let holder = tool.step_name().unwrap_or_default();
    match tool.positionals.first().filter(|_| given.entries().is_none()) {
        Some(first) => {
            let key = Node { content: Content::Scalar { text: (*first).into(), is_plain: true }, ..*given };
            object(&Node { content: Content::Map(vec![(key, given.clone())]), ..*given }, holder, &schema, names)
        }
        None => object(given, holder, &schema, names),
    }
}

fn object(node: &Node, holder: &str, schema: &Value, names: &Names) -> Result<Template, ProgramError> {
    let entries = node.entries().ok_or_else(|| node.mistake(format!("{holder} takes names with values, in {{ }}.")))?;
    let Some(properties) = schema["properties"].as_object() else { return Template::of(node, names) };
    let known: Vec<&str> = properties.keys().map(String::as_str).collect();
    let entry = |(key, value): &(Node, Node)| match (properties.get(key.name()), key.name()) {
        (Some(property), name) => Ok((name.to_owned(), argument(value, name, property, names)?)),
        (None, name) if TERMS.iter().any(|(term, _)| *term == name) => {
            Err(key.mistake(format!("{name} goes beside the tool's name, not among its arguments.")))
        }
        (None, _) => Err(unknown_key(key, holder, &known)),
    };
    let read = entries.iter().map(entry).collect::<Result<_, _>>()?;
    let mut required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    match required.find(|name| node.get(name).is_none()) {
        Some(missing) => Err(node.mistake(format!("{holder} needs {missing}."))),
        None => Ok(Template::Map(read)),
    }
}

fn argument(node: &Node, name: &str, schema: &Value, names: &Names) -> Result<Template, ProgramError> {
    let placeholder = node.text().and_then(template::whole_hole);
    let has_holes = node.text().is_some_and(|text| text.contains(interpolation::OPEN));
    let syntax = match name {
        "url" => Syntax::Address,
        name if name.to_lowercase().ends_with("target") => Syntax::Target,
        _ => Syntax::Plain,
    };
    match (schema["type"].as_str().unwrap_or_default(), placeholder) {
        ("string", _) if has_holes && matches!(name, "function" | "code") => {
            Err(node.mistake("a script cannot hold ${{ }}, since the value could run as code. Give the step an id, and use its result in a later one."))
        }
        ("string", _) => match schema["enum"].as_array().filter(|all| !has_holes && !all.contains(&node.name().into()))
        {
            Some(all) => {
                let all: Vec<&str> = all.iter().filter_map(Value::as_str).collect();
                Err(node.mistake(format!("{name} must be one of {}.", all.join(", "))))
            }
            None => Template::text(node, syntax, names),
        },
        ("array", Some((at, source))) if schema["items"]["type"] == "string" => {
            template::expression(node, at, source, names).map(Template::Listed)
        }
        ("array", _) => {
            let items = node.items().unwrap_or(std::slice::from_ref(node)).iter();
            items
                .map(|item| argument(item, name, &schema["items"], names))
                .collect::<Result<_, _>>()
                .map(Template::List)
        }
        ("object", placeholder) if placeholder.is_none() || schema.get("properties").is_some() => {
            object(node, name, schema, names)
        }
        ("boolean", None) => boolean(node).map(|value| Template::Fixed(value.into())),
        ("integer", None) if !node.to_json().is_i64() => Err(node.mistake(format!("{name} must be a whole number."))),
        ("number", None) if !node.to_json().is_number() => Err(node.mistake(format!("{name} must be a number."))),
        _ => Template::of(node, names),
    }
}

fn boolean(node: &Node) -> Result<bool, ProgramError> {
    node.to_json().as_bool().ok_or_else(|| node.mistake("this must be true or false."))
}

fn read_id(node: &Node, ids: &[String]) -> Result<String, ProgramError> {
    let id = node.name().to_owned();
    if id.starts_with(|c: char| c.is_ascii_digit()) || !id.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return Err(node.mistake("an id may have only letters, digits and underscores, so that steps.ID can name it."));
    }
    if ids.contains(&id) {
        Err(node.mistake(format!("an earlier step has the id {id}. Choose another.")))
    } else {
        Ok(id)
    }
}

fn read_list(node: &Node, names: &Names) -> Result<Template, ProgramError> {
    if node.items().is_some() {
        return Template::of(node, names);
    }
    let (at, source) = template::bare(node)?;
    template::expression(node, at, source, names).map(Template::Whole)
}
