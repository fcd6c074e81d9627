//! What fields and lists show, and how an element can be named again on another day.

use serde::Deserialize;
use surefoot_core::snapshot::Node;
use ts_rs::TS;

/// A field once the page has taken its input in. Many pages do that only when the field is left.
#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FieldState {
    /// Text that became chips counts as the value.
    pub value: String,
    pub checked: Checked,
    pub chips: Chips,
    /// The page changed the value as the field was left, and not later.
    pub changed_on_leaving: bool,
    /// Set if the page marks it as invalid.
    pub error: Option<FieldError>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Checked {
    #[default]
    False,
    True,
    Mixed,
}

impl From<bool> for Checked {
    fn from(is_checked: bool) -> Self {
        if is_checked { Self::True } else { Self::False }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Chips {
    None,
    Same,
    /// It has a new chip, in other words than were typed.
    Renamed,
}

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FieldError {
    pub reason: String,
    /// It was not there before the field was filled.
    pub is_new: bool,
}

/// What a list that the page draws itself shows as chosen.
#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Choice {
    /// The list's box as it is now. Its ref changes if its name does.
    #[ts(type = "Line")]
    pub line: Node,
    /// The field that narrows the list down.
    pub search_field: Option<u64>,
    pub shown: String,
    pub selection: Selection,
    /// What it shows is the text of its own field, which may only have been typed.
    pub is_typed: bool,
    pub is_open: bool,
    /// Its options are always on show, so it is neither opened nor closed.
    pub is_inline: bool,
    pub in_dialog: bool,
    /// It is a listbox that says so.
    pub takes_several: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Selection {
    Wanted,
    Other,
    /// It shows no option, as a menu of commands does.
    Unclear,
}

/// An option of a list that the page draws itself.
#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ListOption {
    pub name: String,
    #[ts(type = "Line")]
    pub line: Node,
    /// A click on it may take the choice back.
    pub is_chosen: bool,
}

/// The next click on the way to a day in a calendar.
#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CalendarClick {
    pub element: u64,
    /// It chooses the day, as against turning to another month.
    pub is_day: bool,
}

/// One choice of a list that takes several.
#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Chosen {
    pub name: String,
    /// A click on it takes the choice back.
    #[ts(type = "Line")]
    pub line: Node,
    pub is_chip: bool,
}

/// A control in words that outlast its page: for a person who approves a step, and for a saved program.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ElementDescription {
    pub role: String,
    pub name: String,
    pub is_field: bool,
    pub is_password: bool,
    pub is_box: bool,
    /// Set for a box that a click toggles.
    pub is_checked: Option<bool>,
    pub is_date: bool,
    pub is_open: bool,
    /// Set for a field that has no name of its own, so that `name` is only a guess.
    pub unnamed: Option<UnnamedField>,
    /// Nearest first.
    pub containers: Vec<Container>,
    pub selectors: Vec<String>,
}

/// What a person would know a field by. Each text may be empty.
#[derive(Debug, Clone, Default, Deserialize, TS)]
pub struct UnnamedField {
    /// The words just before it.
    pub caption: String,
    /// CSS for the element around both it and its caption.
    pub wrapper: String,
    /// The words on a list that the page draws.
    pub shows: String,
}

/// A record or an area around a control.
#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Container {
    /// Its role, or CSS for a card that has none.
    pub kind: String,
    pub has_role: bool,
    pub name: String,
    /// Set for one of many like it: the texts that may tell it from the others.
    pub texts: Vec<String>,
}
