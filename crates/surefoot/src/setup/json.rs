//! JSON with comments, edited in place.

use anyhow::{Context, Result, anyhow};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::{Map, Value};

use super::Document;

pub fn parse(text: &str) -> Result<CstRootNode> {
    // What no client reads is not made to look sound by an edit.
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    CstRootNode::parse(text, &options)
        .map_err(|error| anyhow!("line {}, column {}: {}", error.line_display(), error.column_display(), error.kind()))
}

impl Document for CstRootNode {
    fn data(&self) -> Value {
        self.to_serde_value().unwrap_or_default()
    }

    fn set(&mut self, path: &[&str], fields: &Map<String, Value>) -> Result<()> {
        let mut object = self.object_value_or_create().context("the file holds no JSON object")?;
        for key in path {
            object = object.object_value_or_create(key).with_context(|| format!("{key:?} is not an object"))?;
        }
        for (name, value) in fields {
            match object.get(name) {
                Some(property) => property.set_value(input(value)),
                None => drop(object.append(name, input(value))),
            }
        }
        Ok(())
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(on) => CstInputValue::Bool(*on),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(name, value)| (name.clone(), input(value))).collect())
        }
    }
}
