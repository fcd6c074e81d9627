//! The JSON Schema of a program's file, for editors. Its steps derive from the table of tools.

use serde_json::{Map, Value, json};

use super::FORMAT;
use crate::tool::{Definition, Tools};

pub const HEADER: &[(&str, &str)] = &[
    ("surefoot", "The version of this format."),
    ("name", "The file's name without .yaml."),
    ("description", "One line, by which agents choose the program."),
    ("origins", "The sites that a run may visit, such as https://example.com."),
    ("profile", "The profile to run in. Default: the caller's."),
    ("reads", "Requests that change nothing, beside those of --reads, such as POST /rpc *.load."),
    ("input", "A JSON Schema for the input, which is an object."),
    ("result", "A JSON Schema for the result."),
    ("guard", "A CEL condition that must hold before every possible commit."),
    ("steps", "What to do, in order."),
    ("python", "A Python file to run in place of steps, from the program's folder."),
    ("success", "A CEL condition that must hold at the end."),
    ("returns", "The result. Its texts may hold ${{ }}."),
];

pub const TERMS: &[(&str, &str)] = &[
    ("id", "Names the step's value as steps.ID."),
    ("if", "A CEL condition. The step is skipped unless it holds."),
    ("if_shown", "A target. The step is done only if that shows before the next step can be done. It never commits."),
    ("for_each", "A list. The step is done for each item, with the variables item and index."),
    ("commit", "true: it cannot be taken back. false: it is safe to do again. Default: a submit may commit."),
    ("confirm", "A CEL condition that asks the site whether the commit happened."),
    ("expect", "A CEL condition that must hold afterwards."),
    ("approve", "true, or a question: the run waits for `surefoot approve` first."),
];

pub fn json_schema(tools: Tools) -> Value {
    let mut step = described(TERMS, |key| match key {
        "id" => json!({ "type": "string", "pattern": "^[A-Za-z_][A-Za-z0-9_]*$" }),
        "for_each" => json!({ "type": ["string", "array"] }),
        "commit" => json!({ "type": "boolean" }),
        "if_shown" => json!({ "type": "string" }),
        _ => json!({ "type": ["string", "boolean"] }),
    });
    step.extend(tools.iter().filter_map(|tool| Some((tool.step_name()?.to_owned(), of_tool(tool)))));
    let names: Vec<&str> = tools.iter().filter_map(|tool| tool.step_name()).collect();
    let header = described(HEADER, |key| match key {
        "surefoot" => json!({ "const": FORMAT }),
        "origins" => json!({ "type": ["array", "string"], "items": { "type": "string" }, "minItems": 1 }),
        "reads" => json!({ "type": ["array", "string"], "items": { "type": "string" } }),
        "input" | "result" => json!({ "type": "object" }),
        "guard" | "success" => json!({ "type": ["string", "boolean"] }),
        "steps" => json!({ "type": "array", "minItems": 1, "items": { "$ref": "#/$defs/step" } }),
        "returns" => json!({}),
        _ => json!({ "type": "string" }),
    });
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A surefoot program",
        "type": "object",
        "required": ["surefoot", "origins"],
        "oneOf": [{ "required": ["steps"] }, { "required": ["python"] }],
        "properties": header,
        "additionalProperties": false,
        "$defs": {
            "step": { "anyOf": [{ "type": "object", "properties": step, "additionalProperties": false }, { "enum": names }] },
        },
    })
}

fn described(keys: &[(&str, &str)], schema_of: impl Fn(&str) -> Value) -> Map<String, Value> {
    let property = |(key, description): &(&str, &str)| {
        let mut schema = schema_of(key);
        schema["description"] = (*description).into();
        ((*key).to_owned(), schema)
    };
    keys.iter().map(property).collect()
}

fn of_tool(tool: &Definition) -> Value {
    let mut schema = Value::from(tool.own_schema());
    loosen(&mut schema);
    // Anything but an object is the first argument alone.
    schema["type"] = match tool.positionals {
        [] => json!(["object", "null"]),
        _ => json!(["object", "null", "string", "number", "boolean", "array"]),
    };
    schema["description"] = tool.summary.into();
    schema
}

/// Any value may be written as `${{ }}`, and text need not be in quotes.
fn loosen(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else { return };
    if let Some(choices) = keywords.shift_remove("enum") {
        keywords.insert("anyOf".into(), json!([{ "enum": choices }, { "pattern": "\\$\\{\\{" }]));
    }
    match keywords.get("type").and_then(Value::as_str) {
        Some("string") => keywords.insert("type".into(), json!(["string", "number", "boolean"])),
        Some(other) => keywords.insert("type".into(), json!([other, "string"])),
        None => None,
    };
    if let Some(Value::Object(properties)) = keywords.get_mut("properties") {
        for property in properties.values_mut() {
            loosen(property);
        }
        keywords.insert("additionalProperties".into(), false.into());
    }
    if let Some(items) = keywords.get_mut("items") {
        loosen(items);
    }
}
