//! A row's key. It is kept in journals, so how it is made can never change.

use std::collections::HashMap;

use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use surefoot_core::program::rows::Layout;

use crate::cell::normalize_name;
use crate::columns::Columns;
use crate::{Duplicates, Error};

/// The keys seen so far, which are the only thing in memory that grows with the file.
pub struct Keys {
    duplicates: Option<Duplicates>,
    seen: HashMap<[u8; 16], FirstOccurrence>,
}

struct FirstOccurrence {
    row: u32,
    copies: u32,
    input: [u8; 8],
}

impl Keys {
    pub fn new(duplicates: Option<Duplicates>) -> Self {
        Self { duplicates, seen: HashMap::new() }
    }

    /// `identity` holds the values of the key columns, if there are any. Returns `None` for a duplicate that is
    /// skipped.
    pub fn next(&mut self, row: u64, input: Map<String, Value>, identity: &[String]) -> Result<Option<String>, Error> {
        let content = content(input);
        let hash: [u8; 16] =
            if identity.is_empty() { digest(&content) } else { digest(&Value::from(identity).to_string()) };
        let first =
            self.seen.entry(hash).or_insert(FirstOccurrence { row: row as u32, copies: 0, input: digest(&content) });
        first.copies += 1;
        let key = hex(hash);
        let same = |what: &str, advice: &str| {
            Err(Error::at(row, format!("it has the same {what} as row {}{advice}", first.row)))
        };
        match (first.copies, self.duplicates) {
            (1, _) => Ok(Some(key)),
            _ if first.input != digest(&content) => {
                same("key", ", with other values. Correct one of them, or add a --key-column that tells them apart.")
            }
            (_, Some(Duplicates::Skip)) => Ok(None),
            (copy, Some(Duplicates::Run)) => Ok(Some(format!("{key}-{copy}"))),
            (_, None) => same("input", ". Pass --duplicates skip to run it once, or --duplicates run to run each."),
        }
    }
}

pub fn layout(columns: &Columns) -> Layout {
    let mut layout = Layout::default();
    layout.fields.extend(columns.fields.iter().map(|(field, _)| field.name.clone()));
    for index in &columns.keys {
        match columns.fields.iter().find(|(_, used)| used == index) {
            Some((field, _)) => layout.key_fields.push(field.name.clone()),
            None => layout.other_keys.push(normalize_name(&columns.name(*index))),
        }
    }
    layout
}

/// The key of a row that has no key columns.
pub fn of_input(input: Map<String, Value>) -> String {
    hex(digest(&content(input)))
}

/// A row's key, if `key` is one, without the version that a run adds after a dot when the row has been mended.
pub fn without_version(key: &str) -> Option<&str> {
    let is_row = key.get(..32)?.bytes().all(|byte| byte.is_ascii_hexdigit()) && !key.contains(':');
    key.split('.').next().filter(|_| is_row)
}

fn content(input: Map<String, Value>) -> String {
    let mut sorted = Value::Object(input);
    sorted.sort_all_objects();
    sorted.to_string()
}

fn hex(hash: [u8; 16]) -> String {
    hash.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn digest<const N: usize>(text: &str) -> [u8; N] {
    let digest = Sha256::digest(text);
    std::array::from_fn(|index| digest[index])
}
