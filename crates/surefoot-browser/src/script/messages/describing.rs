//! How an element can be named again on another day, and what a recording needs to know around it.

use serde::Deserialize;
use ts_rs::TS;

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
    pub is_open: bool,
    pub has_popup: bool,
    /// Set for a disclosure, a tab or a button that stays pressed.
    pub is_on: Option<bool>,
    pub takes_number: bool,
    pub takes_long_text: bool,
    /// The name under which its form sends it.
    pub field_name: String,
    /// Set for one of several boxes that answer one question, to that question's name. The name may be empty.
    pub choice: Option<String>,
    pub overlay: Overlay,
    /// For a button, the heading that it stands under. It may be empty.
    pub heading: String,
    /// For an option, the combobox whose list it is in.
    pub list: Option<u64>,
    /// The tabs and disclosures without which it would be hidden, the outermost first.
    pub openers: Vec<u64>,
    /// Set for a field that has no name of its own, so that `name` is only a guess.
    pub unnamed: Option<UnnamedField>,
    /// Nearest first.
    pub containers: Vec<Container>,
    pub selectors: Vec<String>,
    /// Selectors by its tag and what is around it. They may name another record's, so they serve only for reading.
    pub places: Vec<String>,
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

/// What lies over the page around an element.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Overlay {
    #[default]
    None,
    Dialog,
    /// A banner, or a part of the application's own frame.
    Fixed,
}

/// A field that had its value before a recording came to its form.
#[derive(Debug, Clone, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PresetField {
    pub element: u64,
    /// As `browser_fill_form` takes it.
    pub value: String,
    /// The agent typed it, as against the page setting it.
    pub is_text: bool,
}
