//! The steps of a chained target. Each takes the elements that the one before it found. Mirrors `Step` in the page script.

use serde::Serialize;
use ts_rs::TS;

use super::TargetError;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(tag = "by", rename_all = "camelCase")]
pub enum Step {
    Ref {
        document: u64,
        element: u64,
    },
    /// With Playwright's additions, such as `:has-text()`.
    Css {
        selector: String,
    },
    Xpath {
        path: String,
    },
    Role(RoleQuery),
    Text {
        text: TextPattern,
    },
    Label {
        text: TextPattern,
    },
    Attribute {
        name: String,
        text: TextPattern,
    },
    TestId {
        text: TextPattern,
    },
    /// From the end if it is negative.
    Nth {
        index: i64,
    },
    Visible {
        wanted: bool,
    },
    HasText {
        text: TextPattern,
        wanted: bool,
    },
    Has {
        steps: Vec<Step>,
        wanted: bool,
    },
    And {
        steps: Vec<Step>,
    },
    Or {
        steps: Vec<Step>,
    },
    /// Goes on in the document of the one iframe that was found.
    #[ts(skip)]
    EnterFrame,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct RoleQuery {
    pub role: String,
    pub name: Option<TextPattern>,
    /// Such as `("checked", "true")` and `("level", "2")`.
    pub states: Vec<(String, String)>,
    pub include_hidden: bool,
}

/// How a text is matched. Runs of white space always count as one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
#[serde(tag = "match", rename_all = "camelCase")]
pub enum TextPattern {
    /// Anywhere in it, in any case.
    Part {
        text: String,
    },
    /// All of it, in any case.
    Whole {
        text: String,
    },
    Exact {
        text: String,
    },
    Pattern {
        source: String,
        flags: String,
    },
}

impl TextPattern {
    pub fn of(text: impl Into<String>, is_exact: bool) -> Self {
        let text = text.into();
        if is_exact { Self::Exact { text } } else { Self::Part { text } }
    }
}

impl RoleQuery {
    pub fn new(role: &str) -> Self {
        Self { role: role.trim().to_lowercase(), ..Self::default() }
    }

    /// `option` is in lower case, without dashes or underscores.
    pub(super) fn set(&mut self, option: &str, value: String) -> Result<(), TargetError> {
        match option {
            "includehidden" => self.include_hidden = value == "true",
            "checked" | "disabled" | "expanded" | "level" | "pressed" | "selected" => {
                self.states.push((option.to_owned(), value))
            }
            _ => return Err(TargetError::unknown("option of a role", option)),
        }
        Ok(())
    }
}

/// A frame or a ref changes the document, which one search inside another cannot do.
pub(super) fn check_inner(steps: Vec<Step>) -> Result<Vec<Step>, TargetError> {
    if steps.iter().any(|step| matches!(step, Step::EnterFrame | Step::Ref { .. })) {
        return Err(TargetError::Syntax("a locator inside another cannot enter a frame or hold a ref".into()));
    }
    Ok(steps)
}
