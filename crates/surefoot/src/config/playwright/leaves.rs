//! Flattens a config file, JSON or INI, into dotted keys that each know their line.

use jsonc_parser::ast;
use surefoot_core::text;

#[derive(Debug, PartialEq, Eq)]
pub struct Leaf {
    /// Such as `browser.launchOptions.headless`.
    pub path: String,
    pub line: usize,
    pub value: Value,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Value {
    Null,
    EmptyObject,
    Text(String),
    List(Vec<String>),
    /// A list of objects or lists.
    Nested,
}

/// The error is a line and its cause.
pub fn read(text: &str) -> Result<Vec<Leaf>, (usize, String)> {
    let is_json = text.trim_start().starts_with(['{', '/']);
    let read = if is_json { json(text) } else { ini(text) };
    read.map_err(|(line, cause)| (line, text::lookalike_in(text, line).unwrap_or(cause)))
}

fn json(text: &str) -> Result<Vec<Leaf>, (usize, String)> {
    let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
    let mut leaves = Vec::new();
    match parsed.map_err(|error| (error.line_display(), error.kind().to_string()))?.value {
        Some(ast::Value::Object(object)) => flatten(text, &object, "", &mut leaves),
        Some(_) => return Err((1, "it must be an object, such as {\"browser\": {}}".into())),
        None => {}
    }
    // An editor's pointer to a schema is no setting.
    leaves.retain(|leaf| leaf.path != "$schema");
    Ok(leaves)
}

fn flatten(text: &str, object: &ast::Object<'_>, prefix: &str, leaves: &mut Vec<Leaf>) {
    for property in &object.properties {
        let path = format!("{prefix}{}", property.name.as_str());
        let value = match &property.value {
            ast::Value::Object(inner) if !inner.properties.is_empty() => {
                flatten(text, inner, &format!("{path}."), leaves);
                continue;
            }
            ast::Value::Object(_) => Value::EmptyObject,
            ast::Value::Array(list) => {
                list.elements.iter().map(scalar).collect::<Option<_>>().map_or(Value::Nested, Value::List)
            }
            value => scalar(value).map_or(Value::Null, Value::Text),
        };
        leaves.push(Leaf { path, line: text::line_at(text, property.range.start), value });
    }
}

fn scalar(value: &ast::Value<'_>) -> Option<String> {
    match value {
        ast::Value::StringLit(text) => Some(text.value.to_string()),
        ast::Value::NumberLit(number) => Some(number.value.to_owned()),
        ast::Value::BooleanLit(switch) => Some(switch.value.to_string()),
        _ => None,
    }
}

/// The dialect of Node's `ini`: dotted keys, sections, and `key[] = item` for each item of a list.
fn ini(text: &str) -> Result<Vec<Leaf>, (usize, String)> {
    let mut leaves = Vec::<Leaf>::new();
    let mut section = String::new();
    for (line, content) in (1..).zip(text.lines().map(str::trim)) {
        if content.is_empty() || content.starts_with([';', '#']) {
            continue;
        }
        if let Some(name) = without_comment(content).strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            section = format!("{}.", name.trim());
            continue;
        }
        let shape = "a line reads like browser.isolated = true, unless the file is JSON and starts with {";
        let (key, value) = content.split_once('=').ok_or((line, shape.to_owned()))?;
        let comment = value[without_comment(value).len()..].trim_start().strip_prefix(';');
        let is_list_cut =
            |comment: &str| comment.split_whitespace().next().is_some_and(|word| word.contains(['.', ':']));
        if key.trim().ends_with("Origins") && !value.contains(['"', '\'']) && comment.is_some_and(is_list_cut) {
            return Err((line, "a ; after a space starts a comment. Put commas between origins".into()));
        }
        let value = unquoted(value.trim()).map_err(|cause| (line, cause.to_owned()))?;
        let path = format!("{section}{}", key.trim().trim_end_matches("[]"));
        let list = leaves.iter_mut().find(|leaf| leaf.path == path).map(|leaf| &mut leaf.value);
        match (key.trim().ends_with("[]"), list) {
            (true, Some(Value::List(items))) => items.push(value),
            (true, _) => leaves.push(Leaf { path, line, value: Value::List(vec![value]) }),
            (false, _) if value == "null" => leaves.push(Leaf { path, line, value: Value::Null }),
            (false, _) => leaves.push(Leaf { path, line, value: Value::Text(value) }),
        }
    }
    Ok(leaves)
}

fn unquoted(value: &str) -> Result<String, &'static str> {
    let quote = match value.chars().next() {
        Some(quote @ ('"' | '\'')) => quote,
        Some('“' | '‘') => return Err("its quotes are curly"),
        _ => return Ok(without_comment(value).to_owned()),
    };
    let is_end = |(at, _): &(usize, &str)| {
        *at > 0 && matches!(value[at + 1..].trim_start().chars().next(), None | Some(';' | '#'))
    };
    let (end, _) = value.match_indices(quote).find(is_end).ok_or("its quote is not closed at the end of the value")?;
    // A Windows path in double quotes is no JSON string.
    Ok(serde_json::from_str(&value[..=end]).unwrap_or_else(|_| value[1..end].to_owned()))
}

/// A comment follows a space, so that a password or a user agent may hold `;` and `#`.
fn without_comment(text: &str) -> &str {
    let is_start = |(at, _): &(usize, &str)| *at == 0 || text[..*at].ends_with([' ', '\t']);
    text.match_indices([';', '#']).find(is_start).map_or(text, |(at, _)| text[..at].trim_end())
}
