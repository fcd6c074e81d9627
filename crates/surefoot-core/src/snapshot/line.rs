//! The text of one line: an element, or a whole row or card with its parts.

use std::fmt::Write;

use super::{Context, Node};
use crate::encode::Encoder;

/// A longer row or paragraph keeps a line for each part, so that it can be folded.
pub const MAX_ROW_BYTES: usize = 2000;
const MAX_CARD_BYTES: usize = 700;
const MAX_CARD_PARTS: usize = 12;
/// Up to this length, an element with no role is shown as its words in quotes.
const MAX_QUOTED_BYTES: usize = 400;
pub const SEPARATOR: &str = " | ";

const CARD_ROLES: &[&str] = &[
    "generic",
    "listitem",
    "article",
    "heading",
    "link",
    "button",
    "option",
    "tab",
    "combobox",
    "term",
    "definition",
    "caption",
    "status",
    "alert",
];

impl Node {
    /// It is a select. Its options have no elements of their own.
    pub(super) fn is_select(&self) -> bool {
        !self.children.is_empty()
            && matches!(self.role.as_str(), "combobox" | "listbox")
            && self.children.iter().all(|option| option.id == 0)
    }

    pub(super) fn is_leaf(&self) -> bool {
        self.children.is_empty() || self.is_select()
    }

    /// Whether it is printed on one line, with all that is in it.
    pub(super) fn is_one_line(&self) -> bool {
        if self.is_leaf() {
            return true;
        }
        let is_row = matches!(self.role.as_str(), "row" | "paragraph");
        let is_card = self.is_cell() || CARD_ROLES.contains(&self.role.as_str());
        if !(is_row || is_card) || (is_card && self.walk().filter(|part| part.id != 0).nth(MAX_CARD_PARTS).is_some()) {
            return false;
        }
        let inner = || self.walk().skip(1);
        let is_part = |part: &Node| {
            let can_join = part.is_leaf() || part.is_cell() || matches!(part.role.as_str(), "paragraph" | "list");
            let stands_alone = part.role == "more" || part.role == "iframe" || part.note.is_some();
            !stands_alone && (can_join || CARD_ROLES.contains(&part.role.as_str()))
        };
        let is_inner_card = |part: &&Node| !part.is_cell() && !part.is_leaf() && part.children.len() > 1;
        !self.states.iter().any(|state| state.starts_with("scrollable"))
            && inner().all(is_part)
            && (is_row || inner().filter(is_inner_card).nth(1).is_none())
            && self.printed_bytes() <= if is_row { MAX_ROW_BYTES } else { MAX_CARD_BYTES }
    }

    /// It has nothing to say but its content.
    pub(super) fn is_bare(&self) -> bool {
        !self.has_ref && self.name.is_empty() && self.states.is_empty()
    }
}

/// Without its mark. `content` is the node's own text, encoded. With `joins`, its children are on the line too.
pub fn line(node: &Node, content: &str, joins: bool, encoder: &Encoder) -> String {
    let mut text = match node.note {
        Some(note) => format!("{} ({note})", head(node, encoder)),
        None if node.is_leaf() => leaf(node, content, node.role == "generic", encoder),
        None if joins => joined(node, content, encoder),
        None if !node.text.is_empty() => format!("{}: {content}", head(node, encoder)),
        None => format!("{}:", head(node, encoder)),
    };
    _ = match &node.context {
        None => Ok(()),
        Some(Context::In(record)) => write!(text, " (in {})", encoder.quote(record)),
        Some(Context::After(words)) => write!(text, " (after {})", encoder.quote(words)),
        Some(Context::First) => write!(text, " (now first)"),
        Some(Context::Moved { from, to }) => {
            write!(text, " (moved from {} to {})", encoder.quote(from), encoder.quote(to))
        }
    };
    text
}

fn head(node: &Node, encoder: &Encoder) -> String {
    let name = match (node.name.is_empty(), node.is_name_guessed) {
        (true, _) => String::new(),
        (false, is_guessed) => format!(" {}{}", encoder.quote(&node.name), if is_guessed { "?" } else { "" }),
    };
    format!("{}{name}{}", node.role, properties(node, encoder))
}

fn properties(node: &Node, encoder: &Encoder) -> String {
    let mut text = String::new();
    let (boxes, states): (Vec<_>, Vec<_>) = node.states.iter().partition(|state| state.starts_with("box="));
    let reference = node.has_ref.then(|| format!("ref={}", node.reference()));
    let placeholder =
        (!node.placeholder.is_empty()).then(|| format!("placeholder={}", encoder.quote(&node.placeholder)));
    for property in states.into_iter().chain(&reference).chain(boxes).chain(&placeholder) {
        _ = write!(text, " [{property}]");
    }
    if !node.url.is_empty() {
        _ = write!(text, " → {}", encoder.inline(&node.url));
    }
    text
}

fn leaf(node: &Node, content: &str, is_role_implied: bool, encoder: &Encoder) -> String {
    if node.is_select() {
        return select(node, encoder);
    }
    if node.text.is_empty() {
        head(node, encoder)
    } else if is_role_implied && node.has_ref && node.name.is_empty() && node.text.len() <= MAX_QUOTED_BYTES {
        format!("{}{}", encoder.quote(&node.text), properties(node, encoder))
    } else {
        format!("{}: {content}", head(node, encoder))
    }
}

/// `combobox "Size" [ref=e3]: M (options: "S", "M", "L" [disabled])`
fn select(node: &Node, encoder: &Encoder) -> String {
    let option = |option: &Node| match () {
        () if option.role != "option" => encoder.inline(&option.text),
        () if option.has_state("disabled") => format!("{} [disabled]", encoder.quote(&option.name)),
        () => encoder.quote(&option.name),
    };
    let options: Vec<String> = node.children.iter().map(option).collect();
    let chosen = node.chosen_options();
    let value = if chosen.is_empty() { String::new() } else { format!(": {}", encoder.inline(&chosen)) };
    format!("{}{value} (options: {})", head(node, encoder), options.join(", "))
}

fn joined(node: &Node, content: &str, encoder: &Encoder) -> String {
    let mut parts = Vec::from_iter((!node.text.is_empty()).then(|| content.to_owned()));
    add_parts(&node.children, &mut parts, encoder);
    let parts = parts.join(SEPARATOR);
    let starts_with_ref =
        node.walk().skip(1).find(|part| !part.is_bare() || part.is_leaf()).is_some_and(|part| part.has_ref);
    if node.is_bare() && node.text.is_empty() && starts_with_ref {
        parts
    } else if node.has_ref && node.walk().skip(1).any(|part| part.has_ref) {
        // Each ref stands in a part of its own, so that none is taken for another control's.
        format!("{}{SEPARATOR}{parts}", head(node, encoder))
    } else {
        format!("{}: {parts}", head(node, encoder))
    }
}

fn add_parts(nodes: &[Node], parts: &mut Vec<String>, encoder: &Encoder) {
    for node in nodes {
        let content = if node.text.is_empty() { String::new() } else { encoder.inline(&node.text) };
        if !node.is_leaf() {
            parts.extend((!node.is_bare()).then(|| head(node, encoder)));
            add_parts(&node.children, parts, encoder);
        } else if node.is_bare() {
            parts.push(content);
        } else {
            parts.push(leaf(node, &content, node.is_cell() || node.role == "generic", encoder));
        }
    }
}
