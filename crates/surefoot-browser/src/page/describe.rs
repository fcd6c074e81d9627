//! A control in words that outlast its page: for a person who approves a step, and for a saved program.

use serde::Deserialize;
use serde_json::json;
use surefoot_core::target::Ref;

use super::Page;
use crate::Result;

/// Mirrors `Bearings` in the page script.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Bearings {
    pub role: String,
    pub name: String,
    pub is_field: bool,
    pub is_password: bool,
    pub is_box: bool,
    /// Set for a box that a click turns over.
    pub is_checked: Option<bool>,
    pub is_date: bool,
    pub is_open: bool,
    /// Set for a field that has no name of its own, so that `name` is only a guess.
    pub unnamed: Option<Unnamed>,
    /// What holds it, nearest first.
    pub holders: Vec<Holder>,
    pub selectors: Vec<String>,
}

/// What a person would know a field by. Each text may be empty.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Unnamed {
    /// The words just before it.
    pub caption: String,
    /// CSS for what holds both it and its caption.
    pub wrapper: String,
    /// The words on a list that the page draws.
    pub shows: String,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Holder {
    /// Its role, or CSS for a card that has none.
    pub kind: String,
    pub has_role: bool,
    pub name: String,
    /// Set for one of many like it: the texts that may tell it from the others.
    pub texts: Vec<String>,
}

impl Page {
    /// The label and value of each field that is sent along with `target`, or with the focused element.
    pub async fn fields_around(&self, target: Option<Ref>) -> Result<Vec<(String, String)>> {
        let world = match target {
            Some(target) => self.world_of(target.document).await?,
            None => self.main_world().await?,
        };
        self.ask(&world, "fieldsAround", json!([target.map(|target| target.element)])).await
    }

    pub async fn bearings(&self, target: Ref) -> Result<Bearings> {
        self.ask(&self.world_of(target.document).await?, "bearings", json!([target.element])).await
    }

    /// The origins from which the top document took code and data.
    pub async fn sources(&self) -> Result<Vec<String>> {
        self.ask(&self.main_world().await?, "sources", json!([])).await
    }
}
