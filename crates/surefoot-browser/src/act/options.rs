//! Lists that the page draws itself: where an option is, and what the list shows as chosen.

use serde::Deserialize;
use serde_json::json;
use surefoot_core::target::Ref;
use surefoot_core::view::Node;

use crate::{Page, Result};

/// Mirrors `Choice` in the page script.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Choice {
    pub shown: String,
    pub holds: Holds,
    /// What it shows is the text of its own field, which may only have been typed.
    pub is_typed: bool,
    pub is_open: bool,
    pub in_dialog: bool,
    /// It is a listbox that says so.
    pub takes_several: bool,
}

/// One choice of a list that takes several. Mirrors `Chosen` in the page script.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Chosen {
    pub name: String,
    /// A click on it takes the choice back.
    pub line: Node,
    pub is_chip: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Holds {
    Wanted,
    Other,
    /// It shows no option, as a menu of commands does.
    Unclear,
}

impl Page {
    pub async fn find_option(&self, list: Ref, wanted: &str) -> Result<Node> {
        let world = self.world_of(list.document).await?;
        Ok(Node { document: list.document, ..self.ask(&world, "findOption", json!([list.element, wanted])).await? })
    }

    pub async fn chosen_besides(&self, list: Ref, names: &[String]) -> Result<Vec<Chosen>> {
        let world = self.world_of(list.document).await?;
        let mut chosen: Vec<Chosen> = self.ask(&world, "chosenBesides", json!([list.element, names])).await?;
        chosen.iter_mut().for_each(|each| each.line.document = list.document);
        Ok(chosen)
    }

    pub async fn choice_of(&self, list: Ref, names: &[String]) -> Result<Choice> {
        self.ask(&self.world_of(list.document).await?, "choiceOf", json!([list.element, names])).await
    }
}
