//! The forms of text that `timestamp` and `duration` take.
//!
//! The `cel` crate ignores whatever follows the start of a duration, and would read `1h 30m` as one hour.

use std::sync::LazyLock;

use regex::Regex;

static TIMESTAMP: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?i-u)^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$").ok());
static DURATION: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?-u)^-?((\d+\.?\d*|\.\d+)(h|m|s|ms|us|ns))+$").ok());

/// An example of the right form, if `function` makes a time and `text` lacks that form.
pub fn example_if_malformed(function: &str, text: &str) -> Option<&'static str> {
    let (form, example) = match function {
        "timestamp" => (&TIMESTAMP, "2024-01-31T14:30:00Z"),
        "duration" => (&DURATION, "1h30m"),
        _ => return None,
    };
    (!form.as_ref()?.is_match(text)).then_some(example)
}
