//! A case is a file, a schema, and the inputs or the message that come of them.

mod any_bytes;
mod files;
mod values;
mod workbooks;

use serde_json::{Map, Value, json};
use surefoot_core::tool_schema::check_input;

use crate::{InputContract, Options, Row, check};

fn schema() -> Value {
    json!({
        "type": "object",
        "required": ["title"],
        "properties": {
            "title": { "type": "string" },
            "zip": { "type": "string" },
            "price": { "type": "number" },
            "count": { "type": "integer", "minimum": 0 },
            "due_date": { "type": "string", "format": "date" },
            "at": { "type": "string", "format": "date-time" },
            "urgent": { "type": "boolean" },
            "paid": { "type": "boolean", "default": true },
            "size": { "$ref": "#/$defs/size" },
            "tags": { "type": "array" },
        },
        "$defs": { "size": { "enum": ["Small", "Large"] } },
    })
}

/// The rows with the notes, or the message without the file's folder.
fn read_as(name: &str, bytes: &[u8], options: &Options) -> Result<(Vec<Row>, String), String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    let schema = schema();
    std::fs::write(&path, bytes).unwrap();
    let validate = |input: &Value| check_input(&schema, input).err().map(|wrong| wrong.errors).unwrap_or_default();
    match check(
        &path,
        options,
        &InputContract { schema: &schema, shared: &Map::new(), validate: &validate, redact: &Map::clone },
    ) {
        Ok(rows) => {
            let notes = rows.notes.join("\n");
            Ok((rows.map(Result::unwrap).collect(), notes))
        }
        Err(invalid) => Err(invalid.to_string().replace(&*path.to_string_lossy(), name)),
    }
}

#[track_caller]
fn rows(bytes: impl AsRef<[u8]>, options: &Options) -> Vec<Row> {
    read_as("f.csv", bytes.as_ref(), options).unwrap().0
}

#[track_caller]
fn inputs_with(bytes: impl AsRef<[u8]>, options: &Options) -> Value {
    rows(bytes, options).into_iter().map(|row| Value::Object(row.input)).collect()
}

#[track_caller]
fn inputs(bytes: impl AsRef<[u8]>) -> Value {
    inputs_with(bytes, &Options::default())
}

#[track_caller]
fn refused_with(bytes: impl AsRef<[u8]>, options: &Options, words: &[&str]) {
    let message = read_as("f.csv", bytes.as_ref(), options).unwrap_err();
    for word in words {
        assert!(message.contains(word), "no {word:?} in:\n{message}");
    }
}

#[track_caller]
fn refused(bytes: impl AsRef<[u8]>, words: &[&str]) {
    refused_with(bytes, &Options::default(), words);
}
