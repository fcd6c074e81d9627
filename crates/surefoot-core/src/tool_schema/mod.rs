//! The input schemas of page tools. The browser checks neither them nor the input, and any page can supply one.

mod prepare;
mod signature;
#[cfg(test)]
mod tests;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, PatternOptions, ValidationError, Validator};
use serde_json::{Map, Value};

pub use signature::signature;

const MAX_ERRORS: usize = 5;
const MAX_ERROR_CHARS: usize = 200;
const MAX_INPUT_DEPTH: usize = 64;
/// The schema's cost times the input's size. Beyond this the input goes to the page unchecked.
const MAX_WORK: usize = 200_000;
/// Patterns times the input's size. A long input is matched against fewer of them, and the rest is still checked.
const MAX_PATTERN_WORK: usize = 512;
const MAX_PATTERNS: usize = 32;
const MAX_COMPILED_PATTERN_BYTES: usize = 128 << 10;

#[derive(Debug, Clone, PartialEq)]
pub struct InputError {
    pub errors: Vec<Violation>,
    /// The schemas of the arguments at fault, by name; or the whole, if the fault is in no one of them.
    pub schema_part: Value,
}

/// One way in which a value breaks a schema.
#[derive(Debug, Clone, PartialEq)]
pub struct Violation {
    /// The top-level field at fault, if it is one.
    pub field: Option<String>,
    /// It never quotes the value, which may be a password.
    pub message: String,
}

impl Violation {
    pub fn of_whole(message: String) -> Self {
        Self { field: None, message }
    }
}

/// Refuses only input that is known to be wrong: what cannot be checked safely is left to the page.
pub fn check_input(schema: &Value, input: &Value) -> Result<(), InputError> {
    if schema.is_null() {
        return Ok(());
    }
    let Some(size) = size(input, MAX_INPUT_DEPTH) else { return Ok(()) };
    let Ok(prepared) = prepare::prepare(schema, MAX_PATTERNS.min(MAX_PATTERN_WORK / size)) else { return Ok(()) };
    if size.saturating_mul(prepared.cost) > MAX_WORK {
        return Ok(());
    }
    check_prepared(schema, &prepared, input, "input")
}

/// For a schema that a person wrote: applies all of it, whatever that costs. Messages call the value `name`.
pub fn check_strictly(schema: &Value, value: &Value, name: &str) -> Result<(), Vec<Violation>> {
    if schema.is_null() {
        return Ok(());
    }
    size(value, MAX_INPUT_DEPTH)
        .ok_or_else(|| vec![Violation::of_whole(format!("{name} nests more than {MAX_INPUT_DEPTH} deep"))])?;
    let prepared = prepare::prepare(schema, usize::MAX).map_err(|why| vec![Violation::of_whole(why)])?;
    check_prepared(schema, &prepared, value, name).map_err(|error| error.errors)
}

/// A pointer to the part of the schema that [`check_strictly`] cannot apply, and the cause.
pub fn find_schema_error(schema: &Value) -> Option<(String, String)> {
    if let Err(why) = prepare::prepare(schema, 0) {
        return Some((String::new(), why));
    }
    let error = options().build(schema).err()?;
    Some((error.instance_path().to_string(), clip(&error.to_string(), MAX_ERROR_CHARS)))
}

fn check_prepared(schema: &Value, prepared: &prepare::Prepared, input: &Value, name: &str) -> Result<(), InputError> {
    let Ok(validator) = compile(&prepared.schema) else { return Ok(()) };
    if validator.is_valid(input) {
        return Ok(());
    }
    let mut errors = Vec::new();
    let mut parts = Map::new();
    let mut needs_whole = false;
    let mut named = Vec::new();
    for error in validator.iter_errors(input) {
        let (argument, path) = place(&error, name);
        // One wrong value often breaks several keywords, such as a form's `anyOf` and `enum`.
        let is_vague = matches!(error.kind(), ValidationErrorKind::AnyOf { .. });
        let has_enum = || prepared.schema.pointer(&error.schema_path().as_str().replace("/anyOf", "/enum")).is_some();
        if (is_vague && has_enum()) || (argument.is_some() && named.contains(&path)) {
            continue;
        }
        let message = clip(&describe(&error, &path, &prepared.schema), MAX_ERROR_CHARS);
        errors.push(Violation { field: argument.clone(), message });
        named.push(path);
        match argument.and_then(|name| Some((prepared.schema["properties"].get(&name)?, name))) {
            Some((inlined, name)) => {
                let written = schema["properties"].get(&name).filter(|part| part.get("$ref").is_none());
                parts.insert(name, written.unwrap_or(inlined).clone());
            }
            None => needs_whole = true,
        }
        if errors.len() == MAX_ERRORS {
            break;
        }
    }
    Err(InputError { errors, schema_part: if needs_whole { schema.clone() } else { parts.into() } })
}

/// Why nothing can be checked against this schema. `None` if it is usable, or is null because the tool has none.
pub fn why_unusable(schema: &Value) -> Option<String> {
    if schema.is_null() {
        return None;
    }
    prepare::prepare(schema, 0).and_then(|prepared| compile(&prepared.schema)).err()
}

/// A form's schema as the form itself applies it: it takes no other names, and its steps count from its minimum.
pub fn for_form(schema: &Value) -> Value {
    let mut schema = schema.clone();
    if let Some(keywords) = schema.as_object_mut() {
        keywords.insert("additionalProperties".into(), false.into());
        let properties =
            keywords.get_mut("properties").and_then(Value::as_object_mut).into_iter().flat_map(Map::values_mut);
        for property in properties.filter_map(Value::as_object_mut) {
            property.shift_remove("multipleOf");
        }
    }
    schema
}

fn options() -> jsonschema::ValidationOptions<'static> {
    jsonschema::options()
        .offline()
        .with_draft(Draft::Draft202012)
        .should_validate_formats(false)
        .with_pattern_options(PatternOptions::regex().size_limit(MAX_COMPILED_PATTERN_BYTES))
}

fn compile(schema: &Value) -> Result<Validator, String> {
    options().build(schema).map_err(|error| {
        clip(&format!("it is invalid at #{}: {}", error.instance_path(), error.masked()), MAX_ERROR_CHARS)
    })
}

/// The top-level argument that an error is about, and the path to the value, such as `legs[0].from`.
fn place(error: &ValidationError, whole: &str) -> (Option<String>, String) {
    let pointer = error.instance_path().as_str();
    let mut steps: Vec<String> =
        pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")).collect();
    if let ValidationErrorKind::Required { property: Value::String(name) } = error.kind() {
        steps.push(name.clone());
    }
    let mut path = steps.first().map_or(whole.to_owned(), |name| clip(name, 60));
    for step in steps.iter().skip(1) {
        path += &if step.parse::<usize>().is_ok() { format!("[{step}]") } else { format!(".{}", clip(step, 60)) };
    }
    (steps.into_iter().next(), path)
}

fn describe(error: &ValidationError, path: &str, schema: &Value) -> String {
    let parent = || schema.pointer(error.schema_path().as_str().rsplit_once('/')?.0);
    match error.kind() {
        ValidationErrorKind::Required { .. } => format!("{path} is required"),
        ValidationErrorKind::AdditionalProperties { unexpected }
        | ValidationErrorKind::UnevaluatedProperties { unexpected } => {
            let known = parent().and_then(|parent| parent["properties"].as_object()).into_iter().flat_map(Map::keys);
            let hint = unexpected.first().map(|name| crate::suggest::hint(name, known.map(String::as_str)));
            format!("{path} takes no {}.{}", clip(&unexpected.join(", "), 80), hint.unwrap_or_default())
        }
        ValidationErrorKind::Constant { expected_value } => format!("{path} must be {expected_value}"),
        ValidationErrorKind::Enum { .. }
        | ValidationErrorKind::Type { .. }
        | ValidationErrorKind::AnyOf { .. }
        | ValidationErrorKind::OneOfNotValid { .. } => {
            let wanted = parent().map(|parent| signature::type_of(parent, schema)).unwrap_or_default();
            format!("{path} must be {wanted}")
        }
        ValidationErrorKind::FalseSchema => format!("{path} is not allowed"),
        _ => error.masked_with(path).to_string(),
    }
}

/// About how many small values this is worth, or nothing if it nests deeper than `levels`.
fn size(value: &Value, levels: usize) -> Option<usize> {
    let inner = |value| size(value, levels.checked_sub(1)?);
    let inside = match value {
        Value::Array(items) => items.iter().map(inner).sum::<Option<usize>>()?,
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| Some(name.len() / 64 + inner(value)?)).sum::<Option<_>>()?
        }
        Value::String(text) => text.len() / 64,
        _ => 0,
    };
    Some(1 + inside)
}

/// One line of at most `max_chars` characters.
fn clip(text: &str, max_chars: usize) -> String {
    let chars = text.chars().map(|c| if c.is_control() || c.is_whitespace() { ' ' } else { c });
    if text.chars().nth(max_chars).is_none() {
        return chars.collect();
    }
    chars.take(max_chars.saturating_sub(1)).chain(['…']).take(max_chars).collect()
}

/// What a `$ref` within the same schema points to.
pub(crate) fn resolve<'a>(reference: &str, root: &'a Value) -> Option<&'a Value> {
    let fragment = reference.strip_prefix('#')?;
    let escaped = format!("={}", fragment.replace('+', "%2B").replace('&', "%26"));
    root.pointer(&url::form_urlencoded::parse(escaped.as_bytes()).next()?.1)
}
