//! A table or a list whose rows are being collected.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// How to look at a list.
#[derive(Debug, Clone, Serialize, TS)]
pub struct ListLook {
    /// A document remembers its last look for the collection of this number.
    pub collection: u64,
    pub scrolls: bool,
    /// As on the list's earlier pages.
    pub cards: Option<CardShape>,
}

/// Where the cards of a list are, and what they have in common.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CardShape {
    /// Empty if they are marked as items or articles.
    tag: String,
    /// The wrappers between the list and its cards.
    depth: usize,
    class_name: String,
    /// Of a card's first child.
    first_tag: String,
}

/// The rows that a list shows, without their cells. The texts are the page's.
#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ListView {
    pub place: ListPlace,
    pub columns: Vec<String>,
    /// It is part of a form for signing in.
    pub asks_for_password: bool,
    /// Of each row's content.
    pub digests: Vec<u64>,
    /// For each row, whether it has a link, a code or the site's own id.
    pub identified: Vec<bool>,
    pub cards: Option<CardShape>,
    /// How many rows the list says that it has.
    pub total: Option<u64>,
    pub is_busy: bool,
    /// The words of the page's alerts, dialogs and forms for signing in.
    pub notice: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum ListPlace {
    /// The view has all the rows that are drawn.
    New,
    /// The view has only the rows after those of the last look.
    Follows,
    /// The list was scrolled, and the last row that was read is not drawn. The view has no rows.
    Lost,
}

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PagerState {
    pub name: String,
    pub is_off: bool,
    /// It is part of a row, and so is no pager.
    pub is_in_row: bool,
}
