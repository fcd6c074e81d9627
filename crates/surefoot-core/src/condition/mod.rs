//! Conditions in CEL, for `expect`, `guard` and `success`.
//!
//! A page is read asynchronously and this crate does no IO, so evaluation goes by rounds: each one either decides, or
//! names the one reading that it needs next.

mod check;
mod evaluate;
mod expression;
mod placeholders;
#[cfg(test)]
mod tests;
mod time;

use std::fmt;
use std::sync::Arc;

use cel::IdedExpr;
use serde_json::Value;

pub use self::expression::{Computed, Expression, Names, Variables};
pub(crate) use self::placeholders::syntax_of;

pub const MAX_CHARS: usize = 2000;
/// Brackets, calls and operators inside one another.
pub const MAX_DEPTH: usize = 32;
/// How many different readings one evaluation may ask for.
pub const MAX_READINGS: usize = 64;

/// A condition that has passed every check that needs no page.
#[derive(Debug, Clone)]
pub struct Condition(Arc<Parsed>, Arc<Variables>);

#[derive(Debug)]
struct Parsed {
    source: String,
    tree: IdedExpr,
    literal_targets: Vec<String>,
    asks_site: bool,
}

/// Something that a condition asks of the page.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Reading {
    Url,
    Title,
    Shows(String),
    Text(String),
    Value(String),
    /// A target and an attribute's name.
    Attr(String, String),
    Count(String),
    StatusOf(String),
    Get(String),
    Errors,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Evaluation {
    Holds(bool),
    /// Read this, add it to what is known, and evaluate again.
    Needs(Reading),
    /// One line. It names readings and never quotes their values.
    Error(String),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{cause} at {line}:{column}. {advice}")]
pub struct ConditionError {
    pub cause: String,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    pub advice: String,
}

impl Condition {
    pub fn parse(source: &str) -> Result<Self, ConditionError> {
        check::parse(source, None, true).map(|parsed| Self(Arc::new(parsed), Arc::default()))
    }

    pub fn source(&self) -> &str {
        &self.0.source
    }

    /// The targets that appear as literals, so that a malformed one can be refused before anything is sent.
    pub fn literal_targets(&self) -> Vec<String> {
        self.0.literal_targets.clone()
    }

    /// Whether it calls `get`.
    pub fn asks_site(&self) -> bool {
        self.0.asks_site
    }

    /// Evaluates from left to right, as far as `known` allows. What is absent from the page is known as null.
    pub fn evaluate(&self, known: &[(Reading, Value)]) -> Evaluation {
        evaluate::evaluate(&self.0.tree, &self.1, known)
    }
}

impl Reading {
    fn from_call(function: &str, arguments: &[&str]) -> Option<Self> {
        Some(match (function, arguments) {
            ("shows", &[text]) => Self::Shows(text.into()),
            ("text", &[target]) => Self::Text(target.into()),
            ("value", &[target]) => Self::Value(target.into()),
            ("attr", &[target, name]) => Self::Attr(target.into(), name.into()),
            ("count", &[target]) => Self::Count(target.into()),
            ("statusOf", &[request]) => Self::StatusOf(request.into()),
            ("get", &[path]) => Self::Get(path.into()),
            ("errors", &[]) => Self::Errors,
            _ => return None,
        })
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A JSON string is a CEL string too.
        let quoted = |text: &str| Value::from(text);
        match self {
            Self::Url => f.write_str("url"),
            Self::Title => f.write_str("title"),
            Self::Shows(text) => write!(f, "shows({})", quoted(text)),
            Self::Text(target) => write!(f, "text({})", quoted(target)),
            Self::Value(target) => write!(f, "value({})", quoted(target)),
            Self::Attr(target, name) => write!(f, "attr({}, {})", quoted(target), quoted(name)),
            Self::Count(target) => write!(f, "count({})", quoted(target)),
            Self::StatusOf(request) => write!(f, "statusOf({})", quoted(request)),
            Self::Get(path) => write!(f, "get({})", quoted(path)),
            Self::Errors => f.write_str("errors()"),
        }
    }
}

/// `==` for the parser's `_==_`.
fn spelled(function: &str) -> &str {
    function.trim_matches(['_', '@'])
}
