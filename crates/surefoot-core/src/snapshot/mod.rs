//! A snapshot is a page as the agent reads it: a tree of lines. This module folds one to a budget, and diffs two.

mod diff;
mod fold;
mod line;
mod priority;
mod repeated;

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Deserialize;
use ts_rs::TS;

pub use self::diff::{Reveal, diff, only_notices};
pub use self::fold::{Extent, Rendered, Renderer};
use self::line::{MAX_ROW_BYTES, SEPARATOR};
pub use self::priority::LineOrder;
pub use self::repeated::fold_repeated;
use crate::encode::{Encoder, clip};
use crate::target::Ref;

/// One line of a snapshot, with those under it.  The page script leaves out what is empty or false.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
#[ts(rename = "Line")]
pub struct Node {
    pub role: String,
    pub id: u64,
    #[ts(as = "Option<_>", optional)]
    pub has_ref: bool,
    #[ts(as = "Option<_>", optional)]
    pub name: String,
    /// The name is not the page's own, but taken from the words beside it, its column, its icon or its colour.
    #[ts(as = "Option<_>", optional)]
    pub is_name_guessed: bool,
    #[ts(as = "Option<_>", optional)]
    pub states: Vec<String>,
    #[ts(as = "Option<_>", optional)]
    pub url: String,
    #[ts(as = "Option<_>", optional)]
    pub placeholder: String,
    #[ts(as = "Option<_>", optional)]
    pub text: String,
    #[ts(as = "Option<_>", optional)]
    pub children: Vec<Node>,
    #[ts(as = "Option<_>", optional)]
    pub in_view: bool,
    #[ts(as = "Option<_>", optional)]
    pub revealed: bool,
    /// It is a dialog that keeps the pointer from the rest of the page.
    #[ts(as = "Option<_>", optional)]
    pub is_modal: bool,
    #[ts(optional)]
    pub frame: Option<String>,
    #[ts(as = "Option<_>", optional)]
    pub skipped: usize,
    #[serde(skip)]
    pub document: u64,
    /// Where a fold that begins at this line starts, if that is a wrapper that was left out.
    #[serde(skip)]
    pub wrapper: Option<u64>,
    /// A note of ours that is printed in place of the content.
    #[serde(skip)]
    pub note: Option<&'static str>,
    /// How a change is marked, in place of the list's dash.
    #[serde(skip)]
    pub mark: Option<char>,
    #[serde(skip)]
    pub context: Option<Context>,
}

/// Where a changed line is, for one that says too little by itself.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Context {
    /// In the record that starts with these words.
    In(String),
    /// After the line with these words.
    After(String),
    First,
    /// From one list to another.
    Moved {
        from: String,
        to: String,
    },
}

/// States that follow the pointer, the focus and the scrolling, and so are no change to the page.
const TRANSIENT_STATES: &[&str] = &["active", "covered", "scrollable"];
const LANDMARKS: &[&str] = &["banner", "navigation", "main", "complementary", "contentinfo", "search", "form"];
/// The roles of what a site repeats around every page.
const LAYOUT_ROLES: &[&str] = &["banner", "navigation", "complementary", "contentinfo"];

const FIELD_ROLES: &[&str] = &["textbox", "searchbox", "combobox", "spinbutton", "slider", "listbox"];

impl Node {
    pub fn reference(&self) -> Ref {
        Ref { document: self.document, element: self.id }
    }

    /// Prepares the page script's lines: sets their document, joins plain rows, and drops wrappers that add nothing.
    pub fn normalize(nodes: &mut [Node], document: u64) {
        for node in nodes {
            node.document = document;
            let is_plain_cell = |cell: &Node| cell.is_cell() && !cell.has_ref && cell.children.is_empty();
            let is_plain_row =
                node.role == "row" && !node.children.is_empty() && node.children.iter().all(is_plain_cell);
            if is_plain_row && node.printed_bytes() <= MAX_ROW_BYTES {
                let cell_text = |cell: Node| if cell.text.is_empty() { cell.name } else { cell.text };
                node.text = node.children.drain(..).map(cell_text).collect::<Vec<_>>().join(SEPARATOR);
            }
            Self::normalize(&mut node.children, document);
            let is_wrapper = node.is_cell() || matches!(node.role.as_str(), "listitem" | "paragraph" | "generic");
            if is_wrapper && node.is_bare() && node.children.len() == 1 && node.children[0].role != "more" {
                *node = Node { wrapper: Some(node.id), ..node.children.remove(0) };
            }
        }
    }

    /// `button "Publish" [ref=e9]`, for a verdict or a message.
    pub fn label(&self, encoder: &Encoder) -> String {
        let is_named_by_text =
            self.name.is_empty() && (self.is_cell() || matches!(self.role.as_str(), "generic" | "row" | "listitem"));
        match if is_named_by_text { &self.text } else { &self.name } {
            name if name.is_empty() => format!("{} [ref={}]", self.role, self.reference()),
            name => {
                format!(
                    "{} {} [ref={}]",
                    self.role,
                    encoder.quote(&clip(&encoder.redact(name), if is_named_by_text { 60 } else { 120 })),
                    self.reference()
                )
            }
        }
    }

    /// This node and all under it, in document order.
    pub fn walk(&self) -> Box<dyn Iterator<Item = &Node> + '_> {
        Box::new(std::iter::once(self).chain(self.children.iter().flat_map(Node::walk)))
    }

    /// Its first words, whatever lines they are in.
    pub fn words(&self, max_bytes: usize) -> String {
        let mut words = String::new();
        for part in self.walk().flat_map(|node| [&node.name, &node.text]).filter(|part| !part.is_empty()) {
            if words.len() > max_bytes {
                break;
            }
            words.push_str(if words.is_empty() { "" } else { " " });
            words.push_str(part);
        }
        words
    }

    /// Whether `other` is this element or one inside it, or has the same controls and words.
    pub fn shows_all_of(&self, other: &Self) -> bool {
        let inner_refs =
            |node: &Self| node.walk().skip(1).filter(|part| part.has_ref).map(Self::reference).collect::<Vec<_>>();
        let is_alike = !inner_refs(other).is_empty()
            && inner_refs(self) == inner_refs(other)
            && self.words(MAX_ROW_BYTES).contains(&other.words(MAX_ROW_BYTES));
        is_alike || self.walk().any(|part| part == other)
    }

    /// About how many bytes it takes to print, with all under it.
    pub fn printed_bytes(&self) -> usize {
        let own = |node: &Node| {
            node.role.len() + node.name.len() + node.text.len() + node.url.len() + if node.has_ref { 20 } else { 4 }
        };
        self.walk().map(own).sum()
    }

    /// Where a fold that begins at this line starts.
    fn start(&self) -> Option<Ref> {
        let element = self.wrapper.unwrap_or(self.id);
        (element != 0).then_some(Ref { document: self.document, element })
    }

    fn is_cell(&self) -> bool {
        matches!(self.role.as_str(), "cell" | "gridcell" | "columnheader" | "rowheader")
    }

    fn is_notice(&self) -> bool {
        matches!(self.role.as_str(), "alert" | "status" | "dialog" | "alertdialog")
    }

    fn is_field(&self) -> bool {
        FIELD_ROLES.contains(&self.role.as_str())
    }

    /// The labels of a select's chosen options.
    fn chosen_options(&self) -> String {
        let chosen = self.children.iter().filter(|option| option.has_state("selected"));
        chosen.map(|option| option.name.as_str()).collect::<Vec<_>>().join(", ")
    }

    fn has_state(&self, state: &str) -> bool {
        self.states.iter().any(|own| own == state)
    }

    fn stable_states(&self) -> impl Iterator<Item = &String> {
        self.states.iter().filter(|state| !TRANSIENT_STATES.contains(&state.split('=').next().unwrap_or_default()))
    }

    /// Equal for subtrees that read the same and have the same refs.
    fn digest(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for node in self.walk() {
            (&node.role, &node.name, &node.text, &node.url, node.children.len()).hash(&mut hasher);
            for state in node.stable_states() {
                state.hash(&mut hasher);
            }
            node.has_ref.then(|| node.reference()).hash(&mut hasher);
        }
        hasher.finish()
    }
}

#[cfg(test)]
pub(crate) fn nodes(json: serde_json::Value) -> Vec<Node> {
    let mut nodes: Vec<Node> = serde_json::from_value(json).unwrap();
    Node::normalize(&mut nodes, 0);
    nodes
}
