//! TOML, edited in place.

use anyhow::{Context, Result, anyhow};
use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::Document;

pub fn parse(text: &str) -> Result<DocumentMut> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = text.bytes().take(error.span().map_or(0, |span| span.start));
        anyhow!("line {}: {}", 1 + before.filter(|byte| *byte == b'\n').count(), error.message().trim())
    })
}

impl Document for DocumentMut {
    fn data(&self) -> Value {
        toml::from_str(&self.to_string()).unwrap_or_default()
    }

    fn set(&mut self, path: &[&str], fields: &Map<String, Value>) -> Result<()> {
        let (mut table, mut is_inline): (&mut dyn TableLike, bool) = (self.as_table_mut(), false);
        for key in path {
            let mut new = Table::new();
            new.set_implicit(true);
            let new = if is_inline { toml_edit::value(new.into_inline_table()) } else { Item::Table(new) };
            let item = table.entry(key).or_insert(new);
            is_inline = item.is_inline_table();
            table = item.as_table_like_mut().with_context(|| format!("{key:?} is not a table"))?;
        }
        for (name, value) in fields {
            let mut value = input(value);
            // The comment after a value stays.
            if let Some(old) = table.get(name).and_then(Item::as_value) {
                *value.decor_mut() = old.decor().clone();
            }
            *table.entry(name).or_insert(Item::None) = Item::Value(value);
        }
        Ok(())
    }
}

fn input(value: &Value) -> toml_edit::Value {
    match value {
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().map(input).collect(),
        Value::Object(fields) => fields.iter().map(|(name, value)| (name.as_str(), input(value))).collect(),
        other => other.to_string().into(),
    }
}
