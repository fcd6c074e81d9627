//! JSON Schemas in the plain form that every MCP client accepts: inlined, one type each, string enums.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

pub fn of<T: JsonSchema>() -> Map<String, Value> {
    let generator = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true).into_generator();
    let Value::Object(mut schema) = generator.into_root_schema_for::<T>().to_value() else { return Map::new() };
    schema.shift_remove("description");
    schema.entry("properties").or_insert_with(|| Map::new().into());
    each_schema(&mut schema, &simplify);
    schema
}

/// Adds the properties of `T`, all of which are optional.
pub fn extend<T: JsonSchema>(schema: &mut Map<String, Value>) {
    if let (Some(Value::Object(own)), Some(Value::Object(more))) =
        (schema.get_mut("properties"), of::<T>().shift_remove("properties"))
    {
        own.extend(more);
    }
}

pub fn drop_descriptions(schema: &mut Map<String, Value>) {
    each_schema(schema, &|schema| {
        schema.shift_remove("description");
    });
}

fn simplify(schema: &mut Map<String, Value>) {
    schema.retain(|key, _| ["type", "description", "properties", "items", "required", "enum"].contains(&key.as_str()));
    if let Some(Value::Array(types)) = schema.get("type") {
        let only = types.iter().find(|name| *name != "null").cloned().unwrap_or_default();
        schema.insert("type".into(), only);
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
}

fn each_schema(schema: &mut Map<String, Value>, change: &dyn Fn(&mut Map<String, Value>)) {
    change(schema);
    if let Some(Value::Object(items)) = schema.get_mut("items") {
        each_schema(items, change);
    }
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        for property in properties.values_mut().filter_map(Value::as_object_mut) {
            each_schema(property, change);
        }
    }
}
