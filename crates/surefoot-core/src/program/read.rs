//! From a program's file to a [`Program`], or to all its mistakes.

use serde_json::Value;

use super::schema::HEADER;
use super::template::{self, Template};
use super::yaml::{self, Node};
use super::{Body, FORMAT, MAX_FILE_BYTES, NAME_RULE, Program, ProgramError, Step, closed_fields, is_name};
use crate::condition::Names;
use crate::origin::Pattern;
use crate::tool::Tools;
use crate::{suggest, tool_schema};

const MAX_MISTAKES: usize = 20;
const MAX_STEPS: usize = 500;
const MAX_ORIGINS: usize = 50;

pub fn program(name: &str, source: &str, tools: Tools) -> Result<Program, Vec<ProgramError>> {
    if source.len() > MAX_FILE_BYTES {
        return Err(vec![ProgramError {
            line: 1,
            column: 1,
            message: format!("it is over {} KiB.", MAX_FILE_BYTES >> 10),
        }]);
    }
    let root = yaml::parse(source).and_then(check_format).map_err(|mistake| vec![mistake])?;
    let mut syntax = Syntax { root: &root, tools, mistakes: Vec::new() };
    let program = syntax.program(name);
    syntax.mistakes.sort_by_key(|mistake| (mistake.line, mistake.column));
    syntax.mistakes.truncate(MAX_MISTAKES);
    if syntax.mistakes.is_empty() { Ok(program) } else { Err(syntax.mistakes) }
}

fn check_format(root: Node) -> Result<Node, ProgramError> {
    match root.get("surefoot").map(|format| (format, format.name().parse::<u64>())) {
        Some((_, Ok(FORMAT))) => Ok(root),
        Some((format, Ok(newer @ 2..))) => {
            Err(format.mistake(format!("format {newer} needs a newer surefoot. Upgrade to run it.")))
        }
        Some((format, _)) => Err(format.mistake(format!("this must be surefoot: {FORMAT}."))),
        None => Err(root.mistake(format!("a program must start with the line surefoot: {FORMAT}."))),
    }
}

pub fn unknown_key(key: &Node, holder: &str, known: &[&str]) -> ProgramError {
    let name = key.name();
    let hint = suggest::hint(key.name(), known.iter().copied());
    let takes = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
    key.mistake(format!("{holder} has no {name}.{hint} It takes: {takes}."))
}

struct Syntax<'a> {
    root: &'a Node,
    tools: Tools<'a>,
    mistakes: Vec<ProgramError>,
}

impl<'a> Syntax<'a> {
    fn program(&mut self, name: &str) -> Program {
        let known: Vec<&str> = HEADER.iter().map(|(key, _)| *key).collect();
        let unknown = self.root.entries().into_iter().flatten().filter(|(key, _)| !known.contains(&key.name()));
        self.mistakes.extend(unknown.map(|(key, _)| unknown_key(key, "a program", &known)));
        self.part("name", |node| match node.name() {
            given if !is_name(given) => Err(node.mistake(format!("{NAME_RULE}."))),
            given if given != name => Err(node.mistake(format!("the name must be that of the file, {name}."))),
            _ => Ok(()),
        });
        if self.root.get("origins").is_none() {
            self.mistakes.push(self.root.mistake("origins is missing. List the sites, as in [https://example.com]."));
        }
        let input = self.part("input", |node| schema(node, true));
        let fields = if self.root.get("input").is_some() { input.as_ref() } else { Some(&Value::Null) };
        let mut names = Names(vec![("input", fields.and_then(closed_fields))]);
        let guard = self.part("guard", |node| template::condition(node, &names));
        let body = self.body(&mut names);
        Program {
            name: name.to_owned(),
            description: self.part("description", text).unwrap_or_default(),
            origins: self.part("origins", origins).unwrap_or_default(),
            profile: self.part("profile", text),
            reads: self
                .part("reads", |node| node.items().unwrap_or(std::slice::from_ref(node)).iter().map(text).collect())
                .unwrap_or_default(),
            input: input.unwrap_or_default(),
            result: self.part("result", |node| schema(node, false)).unwrap_or_default(),
            success: self.part("success", |node| template::condition(node, &names)),
            guard,
            body,
        }
    }

    fn part<T>(&mut self, key: &str, read: impl FnOnce(&'a Node) -> Result<T, ProgramError>) -> Option<T> {
        read(self.root.get(key)?).map_err(|mistake| self.mistakes.push(mistake)).ok()
    }

    /// Adds the steps' ids to `names`.
    fn body(&mut self, names: &mut Names) -> Body {
        if let Some(file) = self.part("python", text) {
            for key in ["steps", "returns"] {
                self.part(key, |node| {
                    Err::<(), _>(node.mistake(format!("a program with python cannot have {key}. Remove one of them.")))
                });
            }
            names.0.push(("steps", None));
            return Body::Python(file);
        }
        if self.root.get("steps").is_none() {
            self.mistakes.push(self.root.mistake("steps is missing. A program needs steps, or python."));
        }
        let listed = self.part("steps", |node| {
            let items = node.items().filter(|items| (1..=MAX_STEPS).contains(&items.len()));
            items.ok_or_else(|| {
                node.mistake(format!("steps must be a list of 1 to {MAX_STEPS} steps, each after a dash."))
            })
        });
        let mut steps = Vec::new();
        let mut ids = Vec::new();
        for node in listed.unwrap_or_default() {
            match Step::read(node, names, &ids, self.tools) {
                Ok(step) => steps.push(step),
                Err(mistake) => self.mistakes.push(mistake),
            }
            ids.extend(node.get("id").and_then(Node::text).map(str::to_owned));
        }
        names.0.push(("steps", Some(ids)));
        if self.root.get("returns").is_none() {
            self.part("result", |node| {
                Err::<(), _>(node.mistake("result is only the schema. Add returns, which gives the value."))
            });
        }
        Body::Steps { steps, returns: self.part("returns", |node| Template::of(node, names)) }
    }
}

fn text(node: &Node) -> Result<String, ProgramError> {
    node.text().map(|text| text.trim().to_owned()).ok_or_else(|| node.mistake("this must be text."))
}

fn schema(node: &Node, is_input: bool) -> Result<Value, ProgramError> {
    let schema = node.to_json();
    let example = "as in { type: object, properties: { title: { type: string } } }";
    let describes = ["type", "properties", "$ref", "allOf", "anyOf", "oneOf", "enum", "const"];
    if schema.as_object().is_none_or(|all| !all.is_empty() && !describes.iter().any(|word| all.contains_key(*word))) {
        return Err(node.mistake(format!("this must be a JSON Schema, {example}.")));
    }
    if let Some(kind) = node.get("type").filter(|kind| is_input && kind.name() != "object") {
        return Err(kind.mistake(format!("input must be an object, {example}.")));
    }
    match tool_schema::find_schema_error(&schema) {
        None => Ok(schema),
        Some((pointer, why)) => {
            let step = |node: &'_ Node, step: &str| -> Option<Node> {
                node.get(step).or_else(|| node.items()?.get(step.parse::<usize>().ok()?)).cloned()
            };
            let place = pointer.split('/').skip(1).fold(node.clone(), |node, name| step(&node, name).unwrap_or(node));
            Err(place.mistake(format!("this is not a valid JSON Schema: {why}.")))
        }
    }
}

fn origins(node: &Node) -> Result<Vec<String>, ProgramError> {
    let items = node.items().unwrap_or(std::slice::from_ref(node));
    if !(1..=MAX_ORIGINS).contains(&items.len()) {
        return Err(node.mistake(format!("origins must list 1 to {MAX_ORIGINS} sites.")));
    }
    let origin = |item: &Node| match Pattern::parse(item.name()) {
        Ok(_) => Ok(item.name().trim_end_matches('/').to_owned()),
        Err(cause) => Err(item.mistake(format!("origins {cause}."))),
    };
    items.iter().map(origin).collect()
}
