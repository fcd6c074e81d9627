//! Whether a new schema accepts every input that the old one described. What cannot be shown safe counts as breaking.
//!
//! A call is taken to pass only the arguments that the old schema names, so a new optional one is harmless.

use serde_json::{Map, Value, json};

use super::{ChangeCollector, Changes};
use crate::encode::{Encoder, clip};
use crate::tool_schema::check_input;

/// Comparing alternatives is quadratic at each level.
const MAX_ALTERNATIVES: usize = 50;
const MAX_VALUES: usize = 1000;
const ANNOTATIONS: &str =
    "title description default examples deprecated readOnly writeOnly $comment $schema $id $defs definitions";
/// Any change to one of these keywords may refuse input that used to pass.
const OPAQUE: &str = "pattern format allOf not if then else contains minContains maxContains prefixItems additionalItems \
    patternProperties propertyNames dependencies dependentRequired dependentSchemas unevaluatedProperties unevaluatedItems \
    $ref $dynamicRef";
const LOWER_BOUNDS: &str = "minimum exclusiveMinimum minLength minItems minProperties";
const UPPER_BOUNDS: &str = "maximum exclusiveMaximum maxLength maxItems maxProperties";

impl ChangeCollector<'_> {
    /// Both schemas are usable, which bounds their size with references expanded.
    pub(super) fn compare_input(&mut self, old: &Value, new: &Value) {
        let [old, new] = [old, new].map(|schema| {
            let mut schema = if schema.is_object() { simplified(schema, schema) } else { json!({}) };
            if let Some(keywords) = schema.as_object_mut() {
                keywords.entry("type").or_insert("object".into());
                keywords.entry("properties").or_insert(json!({}));
            }
            schema
        });
        self.compare_at("", &old, &new);
    }

    fn compare_at(&mut self, path: &str, old: &Value, new: &Value) {
        let subject = if path.is_empty() { "the input".to_owned() } else { quote(path) };
        if old == new || old == false || new == true {
            return;
        }
        if new == false {
            return self.breaking("argument_removed", format!("{subject} is no longer allowed"));
        }
        if let Some(values) = values_of(old).filter(|values| values.len() <= MAX_VALUES) {
            let kept = values_of(new);
            let is_accepted =
                |value: &Value| kept.as_ref().is_none_or(|kept| kept.contains(&value)) && accepts(new, value);
            for value in values.into_iter().filter(|value| !is_accepted(value) && accepts(old, value)) {
                let value = Encoder::default().json(value);
                self.breaking("value_removed", format!("{subject} no longer takes {}", clip(&value, 100)));
            }
            return;
        }
        if ["anyOf", "oneOf"].iter().any(|keyword| old.get(keyword) != new.get(keyword)) {
            return self.compare_alternatives(path, &subject, old, new);
        }
        if let Some(cause) = narrowing(old, new) {
            self.breaking("argument_narrowed", format!("{subject} {cause}"));
        }
        self.compare_properties(path, old, new);
        if let Some(items) = new.get("items").filter(|_| may_be(old, "array")) {
            self.compare_at(&format!("{path}[]"), old.get("items").unwrap_or(&json!({})), items);
        }
    }

    /// The new keywords beside the alternatives must hold too, of all of the old schema or of each alternative.
    fn compare_alternatives(&mut self, path: &str, subject: &str, old: &Value, new: &Value) {
        let [old_rest, new_rest] = [old, new].map(|schema| {
            let mut rest = schema.clone();
            if let Some(keywords) = rest.as_object_mut() {
                keywords.retain(|key, _| key != "anyOf" && key != "oneOf");
            }
            rest
        });
        let was = alternatives(old).unwrap_or(std::slice::from_ref(old));
        if alternatives(new).is_some() && !alternatives_hold(was, new) {
            self.breaking("argument_narrowed", format!("{subject} no longer takes every form that it did"));
        } else if new_rest != json!({}) && !was.iter().all(|old| fits(old, &new_rest)) {
            self.compare_at(path, &old_rest, &new_rest);
        }
    }

    fn compare_properties(&mut self, path: &str, old: &Value, new: &Value) {
        if !may_be(old, "object") {
            return;
        }
        let within = |name: &str| if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") };
        let none = Map::new();
        let [before, after] = [old, new].map(|schema| schema["properties"].as_object().unwrap_or(&none));
        let [was_required, required] =
            [old, new].map(|schema| schema["required"].as_array().map_or(&[][..], Vec::as_slice));
        for (name, was) in before {
            match after.get(name) {
                Some(now) => self.compare_at(&within(name), was, now),
                None => self.breaking("argument_removed", format!("{} is gone", quote(&within(name)))),
            }
        }
        for name in required.iter().filter(|name| !was_required.contains(name)).filter_map(Value::as_str) {
            self.breaking("argument_required", format!("{} is now required", quote(&within(name))));
        }
        // An object that names no fields, or gives a schema for the rest, may have been called with any name.
        let is_open = old.get("properties").is_none() || old["additionalProperties"].is_object();
        let rest = is_open.then(|| old.get("additionalProperties").cloned().unwrap_or(json!({})));
        for (name, now) in after.iter().filter(|(name, _)| !before.contains_key(*name)) {
            if let Some(rest) = &rest {
                self.compare_at(&within(name), rest, now);
            }
            if !required.iter().any(|other| other == name) {
                self.harmless("argument_added", format!("{} is new and optional", quote(&within(name))));
            }
        }
        if let Some((rest, now)) = rest.zip(new.get("additionalProperties")) {
            self.compare_at(&within("*"), &rest, now);
        }
    }
}

/// How `new` is stricter than `old`, leaving aside fields and items.
fn narrowing(old: &Value, new: &Value) -> Option<String> {
    let shown = |keyword: &str| format!("{keyword} {}", clip(&Encoder::default().json(&new[keyword]), 100));
    let is_changed = |keyword: &&str| new.get(keyword).is_some_and(|now| old.get(keyword) != Some(now));
    let is_stricter = |keyword: &&str| {
        let was = old[keyword].as_f64();
        let now = new[keyword].as_f64();
        match *keyword {
            "type" => types(old).is_none_or(|kinds| !kinds.iter().all(|kind| allows_type(new, kind))),
            "enum" => !old["enum"]
                .as_array()
                .zip(new["enum"].as_array())
                .is_some_and(|(was, now)| was.iter().all(|value| now.contains(value))),
            "uniqueItems" => new[keyword] == true,
            "multipleOf" => was.zip(now).is_none_or(|(was, now)| ((was / now).round() - was / now).abs() > 1e-9),
            lower if is_among(lower, LOWER_BOUNDS) => {
                let was = was.or((lower.starts_with("min") && lower != "minimum").then_some(0.0));
                was.zip(now).is_none_or(|(was, now)| now > was)
            }
            upper if is_among(upper, UPPER_BOUNDS) => was.zip(now).is_none_or(|(was, now)| now < was),
            other => other == "const" || is_among(other, OPAQUE),
        }
    };
    let keyword = new.as_object()?.keys().map(String::as_str).filter(is_changed).find(is_stricter)?;
    Some(format!("now has {}", shown(keyword)))
}

/// Whether each of the old alternatives fits one of the new.
fn alternatives_hold(was: &[Value], new: &Value) -> bool {
    let now = alternatives(new).unwrap_or_default();
    // A `oneOf` refuses what two of its alternatives accept, so they have to be told apart.
    let overlap = |index: usize| now[..index].iter().any(|other| !are_disjoint(other, &now[index]));
    was.len().max(now.len()) <= MAX_ALTERNATIVES
        && !(new.get("oneOf").is_some() && (new.get("anyOf").is_some() || (0..now.len()).any(overlap)))
        && was.iter().all(|old| now.iter().any(|new| fits(old, new)))
}

fn fits(old: &Value, new: &Value) -> bool {
    let mut changes = Changes::default();
    ChangeCollector { tool: "", changes: &mut changes }.compare_at("*", old, new);
    changes.breaking.is_empty()
}

fn are_disjoint(one: &Value, other: &Value) -> bool {
    let differ = |one: &Value, other: &Value| {
        values_of(one).zip(values_of(other)).is_some_and(|(one, other)| !one.iter().any(|value| other.contains(value)))
    };
    let mut tags = one["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    types(one).is_some_and(|kinds| !kinds.iter().any(|kind| may_be(other, kind)))
        || differ(one, other)
        || (one["type"] == "object" && tags.any(|tag| differ(&one["properties"][tag], &other["properties"][tag])))
}

fn alternatives(schema: &Value) -> Option<&[Value]> {
    schema["anyOf"].as_array().or(schema["oneOf"].as_array()).map(Vec::as_slice)
}

/// Every value that it may accept, if it lists them.
fn values_of(schema: &Value) -> Option<Vec<&Value>> {
    match (schema.get("const"), &schema["enum"]) {
        (Some(value), _) => Some(vec![value]),
        (_, Value::Array(values)) => Some(values.iter().collect()),
        _ => Some(alternatives(schema)?.iter().map(values_of).collect::<Option<Vec<_>>>()?.concat()),
    }
}

/// `value` must be among the schema's listed values, if it has any. That spares compiling a long list for each value.
fn accepts(schema: &Value, value: &Value) -> bool {
    let mut rest = schema.clone();
    if let Some(keywords) = rest.as_object_mut() {
        keywords.shift_remove("enum");
        let is_constant = |option: &Value| option.get("const").is_some();
        if let Some(Value::Array(options)) = keywords.get_mut("anyOf") {
            options.retain(|option| !is_constant(option) || option["const"] == *value);
            options.push(false.into());
        }
    }
    check_input(&rest, value).is_ok()
}

fn types(schema: &Value) -> Option<Vec<&str>> {
    match &schema["type"] {
        Value::String(kind) => Some(vec![kind]),
        Value::Array(kinds) => Some(kinds.iter().filter_map(Value::as_str).collect()),
        _ => None,
    }
}

/// Whether its `type` allows every value of that kind.
fn allows_type(schema: &Value, kind: &str) -> bool {
    types(schema).is_none_or(|kinds| kinds.contains(&kind) || (kind == "integer" && kinds.contains(&"number")))
}

/// Whether its `type` allows some value of that kind.
fn may_be(schema: &Value, kind: &str) -> bool {
    allows_type(schema, kind) || (kind == "number" && allows_type(schema, "integer"))
}

/// The schema without its annotations, and with references expanded.
fn simplified(schema: &Value, root: &Value) -> Value {
    let Value::Object(keywords) = schema else { return schema.clone() };
    let mut kept = Map::new();
    for (keyword, value) in keywords.iter().filter(|(keyword, _)| !is_among(keyword, ANNOTATIONS)) {
        let value = match (keyword.as_str(), value) {
            ("properties" | "patternProperties" | "dependentSchemas", Value::Object(schemas)) => {
                schemas.iter().map(|(name, schema)| (name.clone(), simplified(schema, root))).collect()
            }
            ("allOf" | "anyOf" | "oneOf" | "prefixItems" | "items", Value::Array(schemas)) => {
                let name = if keyword == "items" { "prefixItems" } else { keyword };
                kept.insert(name.into(), schemas.iter().map(|schema| simplified(schema, root)).collect());
                continue;
            }
            ("$ref", Value::String(reference)) => {
                crate::tool_schema::resolve(reference, root).map_or(value.clone(), |target| simplified(target, root))
            }
            ("items" | "additionalProperties" | "propertyNames" | "contains" | "not" | "if" | "then" | "else", _) => {
                simplified(value, root)
            }
            _ => value.clone(),
        };
        kept.insert(keyword.clone(), value);
    }
    match kept.get("$ref") {
        Some(target) if kept.len() == 1 && !target.is_string() => target.clone(),
        _ => kept.into(),
    }
}

fn is_among(keyword: &str, list: &str) -> bool {
    list.split(' ').any(|known| known == keyword)
}

fn quote(path: &str) -> String {
    Encoder::default().quote(&clip(path, 200))
}
