//! What fields and lists show.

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
