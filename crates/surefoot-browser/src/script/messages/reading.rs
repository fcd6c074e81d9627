//! What a document shows, and where.

use serde::{Deserialize, Serialize};
use surefoot_core::snapshot::{Extent, Node};
use ts_rs::TS;

use super::Candidate;

/// One document's part of a snapshot.
#[derive(Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct DocumentSnapshot {
    pub url: String,
    pub title: String,
    #[ts(type = "Array<Line>")]
    pub lines: Vec<Node>,
    /// Some of the page was not walked, so a line that is missing may still be there.
    pub is_partial: bool,
    /// Of a partial snapshot: the lines that really went.
    pub gone: Vec<u64>,
    /// Such as `scrollable=down`, for the document itself.
    pub scroll: Option<String>,
    pub may_have_closed_roots: bool,
    /// Where its outermost lines end, if it is of a fold or a section.
    #[ts(type = "Extent | null")]
    pub extent: Option<Extent>,
    /// For the host to keep out of replies, should the page echo them.
    pub passwords: Vec<String>,
    /// Set if a later snapshot may say that it is the same as this one.
    pub serial: Option<u64>,
    /// Its lines are left out, since the host has cached those of that serial.
    pub is_cached: bool,
}

#[derive(Debug, Default, Deserialize, TS)]
pub struct Matches {
    pub count: usize,
    /// The first few.
    pub matches: Vec<Candidate>,
    /// When nothing matches: elements that nearly do.
    pub near: Vec<Candidate>,
}

impl Matches {
    pub(crate) fn in_document(mut self, document: u64) -> Self {
        for candidate in self.matches.iter_mut().chain(&mut self.near) {
            candidate.line.document = document;
        }
        self
    }
}

/// One document, cut up for ranking.
#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Passages {
    pub texts: Vec<String>,
    /// For each passage, the index of its heading.
    pub sections: Vec<usize>,
    /// The passages that are one control, in order.
    pub controls: Vec<usize>,
    pub headings: Vec<String>,
    pub is_cut: bool,
    /// How many frames it shows.
    pub frames: usize,
}

/// A passage that a search picked.
#[derive(Debug, Deserialize, TS)]
pub struct Hit {
    #[ts(type = "Line | null")]
    pub heading: Option<Node>,
    #[ts(type = "Array<Line>")]
    pub lines: Vec<Node>,
}

/// In CSS pixels.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct Rectangle {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Measures {
    /// The viewport, within the page.
    pub view: Rectangle,
    /// The element that was asked about, within the viewport.
    pub element: Option<Rectangle>,
    pub page_width: f64,
    pub page_height: f64,
    pub density: f64,
    /// How much of its height the pane that scrolls inside the page keeps out of sight.
    pub hidden_height: f64,
}
