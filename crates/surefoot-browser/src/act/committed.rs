//! What a field holds once the page has taken it in.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use surefoot_core::target::Ref;

use super::Action;
use crate::{Page, Result};

/// Mirrors `Committed` in the page script.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Committed {
    /// Text that became chips counts as held.
    pub value: String,
    pub checked: Checked,
    pub chips: Chips,
    /// The page changed the value as the field was left, and not later.
    pub changed_on_leaving: bool,
    /// Set if the page marks it as invalid.
    pub complaint: Option<Complaint>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Checked {
    #[default]
    False,
    True,
    Mixed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Chips {
    None,
    Same,
    /// It has a new chip, in other words than were typed.
    Renamed,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Complaint {
    pub reason: String,
    /// It was not there before the field was filled.
    pub is_new: bool,
}

impl From<bool> for Checked {
    fn from(is_checked: bool) -> Self {
        if is_checked { Self::True } else { Self::False }
    }
}

impl Page {
    pub async fn committed(&self, field: Ref) -> Result<Committed> {
        self.ask(&self.world_of(field.document).await?, "committed", json!([field.element])).await
    }
}

impl Action<'_> {
    /// Takes the focus out of the field. A key that is pressed next brings it back.
    pub async fn leave(&mut self) -> Result<()> {
        self.start();
        self.page.ask::<IgnoredAny>(self.world()?, "leave", json!([])).await.map(drop)
    }
}
