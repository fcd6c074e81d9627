//! Passes plainly valid input under a plain schema, which is nearly every call, without building a validator.
//!
//! The validator's first use takes longer than a whole call, and keeps megabytes resident.

use serde_json::{Map, Value};

/// Bounds the work, whatever the schema and the input.
const MAX_STEPS: usize = 20_000;
const MAX_DEPTH: usize = 16;
/// Up to here a float holds every integer.
const MAX_EXACT: f64 = 9e15;

/// `false` says only that the validator has to decide.
pub fn accepts(schema: &Value, input: &Value) -> bool {
    let mut steps = MAX_STEPS;
    fits(schema, input, MAX_DEPTH, &mut steps)
}

fn fits(schema: &Value, value: &Value, levels: usize, steps: &mut usize) -> bool {
    let (Value::Object(keywords), Some(levels)) = (schema, levels.checked_sub(1)) else { return *schema == true };
    let Some(left) = steps.checked_sub(1 + keywords.values().map(breadth).sum::<usize>() + breadth(value)) else {
        return false;
    };
    *steps = left;
    keywords.iter().all(|(keyword, wanted)| {
        holds(keyword, wanted, keywords, value, &mut |schema, value| fits(schema, value, levels, steps))
    })
}

fn breadth(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.len(),
        Value::Object(fields) => fields.len(),
        Value::String(text) => text.len() / 256,
        _ => 0,
    }
}

fn holds(
    keyword: &str,
    wanted: &Value,
    siblings: &Map<String, Value>,
    value: &Value,
    fits: &mut dyn FnMut(&Value, &Value) -> bool,
) -> bool {
    let exact = |number: &Value| number.as_f64().filter(|number| number.abs() < MAX_EXACT);
    let compared = |test: fn(f64, f64) -> bool| {
        !value.is_number() || exact(value).zip(exact(wanted)).is_some_and(|(a, b)| test(a, b))
    };
    let counted = |count: Option<usize>, test: fn(&u64, &u64) -> bool| {
        wanted.as_u64().is_some_and(|limit| count.is_none_or(|count| test(&(count as u64), &limit)))
    };
    let mut fields = value.as_object().into_iter().flatten();
    match (keyword, wanted) {
        ("title" | "description" | "default" | "examples" | "format" | "$schema" | "$comment", _) => true,
        ("type", Value::Array(names)) => names.iter().any(|name| is_of_type(name, value)),
        ("type", name) => is_of_type(name, value),
        ("const", _) => value == wanted,
        ("enum", Value::Array(values)) => values.contains(value),
        ("anyOf", Value::Array(options)) => options.iter().any(|option| fits(option, value)),
        ("required", Value::Array(names)) => {
            names.iter().all(|name| name.as_str().is_some_and(|name| !value.is_object() || value.get(name).is_some()))
        }
        ("properties", Value::Object(schemas)) => {
            fields.all(|(name, field)| schemas.get(name).is_none_or(|schema| fits(schema, field)))
        }
        ("additionalProperties", _) => fields.all(|(name, field)| {
            siblings.get("properties").is_some_and(|known| known.get(name).is_some()) || fits(wanted, field)
        }),
        ("items", Value::Object(_)) => value.as_array().into_iter().flatten().all(|item| fits(wanted, item)),
        ("minimum", _) => compared(|number, bound| number >= bound),
        ("maximum", _) => compared(|number, bound| number <= bound),
        ("exclusiveMinimum", _) => compared(|number, bound| number > bound),
        ("exclusiveMaximum", _) => compared(|number, bound| number < bound),
        ("minLength", _) => counted(value.as_str().map(|text| text.chars().count()), u64::ge),
        ("maxLength", _) => counted(value.as_str().map(|text| text.chars().count()), u64::le),
        ("minItems", _) => counted(value.as_array().map(Vec::len), u64::ge),
        ("maxItems", _) => counted(value.as_array().map(Vec::len), u64::le),
        _ => false,
    }
}

fn is_of_type(name: &Value, value: &Value) -> bool {
    match (name.as_str(), value) {
        (Some("integer"), Value::Number(number)) => !number.is_f64(),
        (Some("number"), Value::Number(_))
        | (Some("string"), Value::String(_))
        | (Some("boolean"), Value::Bool(_))
        | (Some("object"), Value::Object(_))
        | (Some("array"), Value::Array(_))
        | (Some("null"), Value::Null) => true,
        _ => false,
    }
}
