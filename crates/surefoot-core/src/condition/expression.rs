//! What a program adds to conditions: variables, and expressions that give any value.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::{Condition, ConditionError, Parsed, Reading, check, evaluate};

/// The values of `input`, `steps`, `item` and `index`.
pub type Variables = Map<String, Value>;

/// The variables that may be named at one place in a program, each with its fields where those are known.
#[derive(Debug, Clone, Default)]
pub struct Names(pub Vec<(&'static str, Option<Vec<String>>)>);

#[derive(Debug, Clone)]
pub struct Expression(Arc<Parsed>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Computed {
    Value(Value),
    Needs(Reading),
    /// One line. It names readings and never quotes their values.
    Error(String),
}

impl Names {
    /// For a condition that arrives during a run, and so cannot be checked against its program.
    pub fn any() -> Self {
        Self(["input", "steps", "item", "index"].map(|name| (name, None)).into())
    }
}

impl Expression {
    pub fn parse(source: &str, names: &Names) -> Result<Self, ConditionError> {
        check::parse(source, Some(names), false).map(|parsed| Self(Arc::new(parsed)))
    }

    pub fn source(&self) -> &str {
        &self.0.source
    }

    pub(crate) fn tree(&self) -> &cel::IdedExpr {
        &self.0.tree
    }

    pub fn compute(&self, variables: &Variables, known: &[(Reading, Value)]) -> Computed {
        evaluate::compute(&self.0.tree, variables, known)
    }
}

impl Condition {
    pub fn in_program(source: &str, names: &Names) -> Result<Self, ConditionError> {
        check::parse(source, Some(names), true).map(|parsed| Self(Arc::new(parsed), Arc::default()))
    }

    /// The same condition, with these values for its variables.
    pub fn with(&self, variables: Variables) -> Self {
        Self(Arc::clone(&self.0), Arc::new(variables))
    }

    pub fn expression(&self) -> Expression {
        Expression(Arc::clone(&self.0))
    }
}
