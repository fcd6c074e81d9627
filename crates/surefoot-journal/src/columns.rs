//! How Rust values go into columns and come back.

use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use serde::Serialize;
use serde::de::{DeserializeOwned, IntoDeserializer, value};
use serde_json::Value;

/// Deeper values are stored as `"…"`. The parser stops at 128, and a row that it cannot read back counts as damage.
const MAX_JSON_DEPTH: usize = 100;

pub struct Json<T>(pub T);

/// An enum without fields, read from its serde name.
pub struct Name<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, parameter: Assign<'_>) -> rusqlite::Result<()> {
        let mut json =
            serde_json::to_value(&self.0).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
        cut_below(&mut json, MAX_JSON_DEPTH);
        json.to_string().to_sql(parameter)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_slice(value.as_bytes()?).map(Self).map_err(FromSqlError::other)
    }
}

impl<T: DeserializeOwned> FromSql for Name<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        T::deserialize(value.as_str()?.into_deserializer()).map(Self).map_err(FromSqlError::other::<value::Error>)
    }
}

fn cut_below(json: &mut Value, levels: usize) {
    match json {
        Value::Array(_) | Value::Object(_) if levels == 0 => *json = "…".into(),
        Value::Array(items) => {
            for item in items {
                cut_below(item, levels - 1);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                cut_below(field, levels - 1);
            }
        }
        _ => {}
    }
}

/// SQLite's integers are signed. An id too large for one, which a client can type, becomes one that no row has.
pub fn sql_id(id: u64) -> i64 {
    id.cast_signed()
}

pub fn sql_limit(limit: usize) -> i64 {
    i64::try_from(limit).unwrap_or(i64::MAX)
}
