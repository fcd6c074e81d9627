//! Operations for an agent that writes tests: checks of what is shown, and locators.

use schemars::JsonSchema;
use serde::Deserialize;

use super::bundles::TESTING;
use super::{Definition, Kind};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct GenerateLocator {
    /// The element.
    pub target: String,
}

impl GenerateLocator {
    pub const DEFINITION: Definition = Definition::bundled(
        &TESTING,
        Kind::Read,
        "browser_generate_locator",
        "Give a Playwright locator that finds only this element.",
    );
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct VerifyElement {
    /// Such as button.
    pub role: String,
    /// Its name, or a part of it.
    pub accessible_name: String,
}

impl VerifyElement {
    pub const DEFINITION: Definition =
        Definition::bundled(&TESTING, Kind::Read, "browser_verify_element_visible", "Check that an element is shown.");
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct VerifyText {
    /// The words, in any case.
    pub text: String,
}

impl VerifyText {
    pub const DEFINITION: Definition =
        Definition::bundled(&TESTING, Kind::Read, "browser_verify_text_visible", "Check that a text is shown.");
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct VerifyList {
    /// The list.
    pub target: String,
    /// Texts that must each be shown in it, 100 at most.
    pub items: Vec<String>,
}

impl VerifyList {
    pub const DEFINITION: Definition =
        Definition::bundled(&TESTING, Kind::Read, "browser_verify_list_visible", "Check that a list shows some items.");
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct VerifyValue {
    /// The field.
    pub target: String,
    /// Text, an option's label or value, or true or false for a box.
    pub value: String,
    /// Accepted for Playwright MCP's sake; the control's own kind is used.
    #[serde(rename = "type")]
    pub kind: Option<String>,
}

impl VerifyValue {
    pub const DEFINITION: Definition =
        Definition::bundled(&TESTING, Kind::Read, "browser_verify_value", "Check what a field holds.");
}
