//! A row's key. It is kept in journals, so how it is made can never change.

use std::collections::HashMap;

use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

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
        let mut sorted = Value::Object(input);
        sorted.sort_all_objects();
        let content = sorted.to_string();
        let hash: [u8; 16] =
            if identity.is_empty() { digest(&content) } else { digest(&Value::from(identity).to_string()) };
        let first =
            self.seen.entry(hash).or_insert(FirstOccurrence { row: row as u32, copies: 0, input: digest(&content) });
        first.copies += 1;
        let key: String = hash.iter().map(|byte| format!("{byte:02x}")).collect();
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

fn digest<const N: usize>(text: &str) -> [u8; N] {
    let digest = Sha256::digest(text);
    std::array::from_fn(|index| digest[index])
}
