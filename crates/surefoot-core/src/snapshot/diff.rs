//! What changed between two snapshots of a document, as lines marked `+`, `~` and `-`.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use super::Node;
use crate::encode::clip;
use crate::target::Ref;

/// A record this small is shown whole when a part of it changes, since the part alone says little.
const RECORD_LINES: usize = 12;
const MAX_REMOVALS_LISTED: usize = 6;

/// `is_gone` says whether a line that is missing has left the page, as against being out of the walk's reach.
pub fn diff(before: &[Node], after: &[Node], is_gone: &dyn Fn(&Node) -> bool, shows_revealed: bool) -> Vec<Node> {
    let mut differ = Differ { changes: Vec::new(), removed: Vec::new(), is_gone, shows_revealed };
    differ.lists(before, after);
    let Differ { mut changes, removed, .. } = differ;
    changes.extend(removed.iter().take(MAX_REMOVALS_LISTED).map(|node| removal(node)));
    if let Some(unlisted @ 1..) = removed.len().checked_sub(MAX_REMOVALS_LISTED) {
        changes.push(Node { role: format!("and {unlisted} more"), mark: Some('-'), ..Node::default() });
    }
    changes
}

/// The line for a removed node. It has no ref, which could no longer be used.
fn removal(node: &Node) -> Node {
    let text = if node.name.is_empty() { clip(&node.words(80), 80).into_owned() } else { String::new() };
    Node { role: node.role.clone(), name: node.name.clone(), text, mark: Some('-'), ..Node::default() }
}

struct Differ<'a> {
    changes: Vec<Node>,
    removed: Vec<&'a Node>,
    is_gone: &'a dyn Fn(&Node) -> bool,
    shows_revealed: bool,
}

impl<'a> Differ<'a> {
    fn lists(&mut self, before: &'a [Node], after: &[Node]) {
        let before: Vec<&Node> = before.iter().filter(|node| node.role != "more").collect();
        let after: Vec<&Node> = after.iter().filter(|node| node.role != "more").collect();
        let mut pairs = Pairs { partners: vec![None; after.len()], is_taken: vec![false; before.len()], before, after };
        pairs.match_by(|node| node.has_ref.then(|| node.reference()));
        pairs.match_by(|node| Some(node.digest()));
        pairs.match_by(first_ref);
        let has_moved = !pairs.partners.iter().flatten().is_sorted();
        pairs.match_by(|node| (node.id != 0).then(|| (node.reference(), node.role.clone())));
        // An unpaired leaf counts as the same line with new text only if the old one has really left the page.
        pairs.match_by(|node| {
            let is_leaf = node.children.is_empty() && !node.revealed && (self.is_gone)(node);
            is_leaf.then(|| (node.role.clone(), node.name.clone()))
        });

        for (node, partner) in pairs.after.iter().zip(&pairs.partners) {
            match partner {
                // When items have changed their order, all of them are shown.
                Some(_) if has_moved && is_item(node) => self.changes.push(marked('~', node)),
                Some(index) => self.pair(pairs.before[*index], node),
                None => self.addition(node),
            }
        }
        let missing = pairs.before.iter().zip(&pairs.is_taken).filter(|(_, is_taken)| !**is_taken);
        self.removed.extend(missing.map(|(node, _)| *node).filter(|node| (self.is_gone)(node)));
    }

    fn addition(&mut self, node: &Node) {
        if self.shows_revealed || !node.revealed {
            self.changes.push(marked('+', node));
        } else {
            for child in node.children.iter().filter(|child| child.role != "more") {
                self.addition(child);
            }
        }
    }

    fn pair(&mut self, before: &'a Node, after: &Node) {
        let is_same_line = (&before.role, &before.name, &before.text, &before.url)
            == (&after.role, &after.name, &after.text, &after.url)
            && before.stable_states().eq(after.stable_states())
            && (!after.has_ref || before.reference() == after.reference());
        let is_record = is_item(after) && after.walk().nth(RECORD_LINES).is_none();
        if is_record {
            if before.digest() != after.digest() {
                self.changes.push(marked('~', after));
            }
        } else if after.role == "combobox" && after.children.iter().any(|option| option.id == 0) {
            // The agent has seen a select's options already, so only the chosen ones are shown.
            if !is_same_line || before.children.len() != after.children.len() || !names(before).eq(names(after)) {
                self.changes.push(marked('~', after));
            } else if before.children != after.children {
                let chosen = after.children.iter().filter(|option| option.has_state("selected"));
                let text = chosen.map(|option| option.name.as_str()).collect::<Vec<_>>().join(", ");
                self.changes.push(Node { text, ..own_line(after) });
            }
        } else {
            if !is_same_line {
                self.changes.push(own_line(after));
            }
            self.lists(&before.children, &after.children);
        }
    }
}

fn names(node: &Node) -> impl Iterator<Item = &String> {
    node.children.iter().map(|child| &child.name)
}

fn is_item(node: &Node) -> bool {
    node.wrapper.is_some() || matches!(node.role.as_str(), "row" | "listitem" | "generic" | "article" | "option")
}

fn first_ref(node: &Node) -> Option<(String, Ref)> {
    node.walk().skip(1).find(|part| part.has_ref).map(|part| (node.role.clone(), part.reference()))
}

fn marked(mark: char, node: &Node) -> Node {
    Node { mark: Some(mark), ..node.clone() }
}

fn own_line(node: &Node) -> Node {
    let states = node.stable_states().cloned().collect();
    Node { children: Vec::new(), placeholder: String::new(), states, ..marked('~', node) }
}

struct Pairs<'a, 'b> {
    before: Vec<&'a Node>,
    after: Vec<&'b Node>,
    /// For each of `after`, its index in `before`.
    partners: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl Pairs<'_, '_> {
    /// Pairs the unpaired nodes that have equal keys, in order.
    fn match_by<K: Hash + Eq>(&mut self, key: impl Fn(&Node) -> Option<K>) {
        let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (index, node) in self.before.iter().enumerate().filter(|(index, _)| !self.is_taken[*index]) {
            if let Some(key) = key(node) {
                waiting.entry(key).or_default().push_back(index);
            }
        }
        for (node, partner) in self.after.iter().zip(&mut self.partners).filter(|(_, partner)| partner.is_none()) {
            *partner = key(node).and_then(|key| waiting.get_mut(&key)?.pop_front());
            if let Some(index) = *partner {
                self.is_taken[index] = true;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::encode::Encoder;
    use crate::snapshot::{LineOrder, Renderer, nodes};

    fn changes(before: Value, after: Value) -> String {
        let changes = super::diff(&nodes(before), &nodes(after), &|_| true, false);
        Renderer::new(9000, LineOrder::Document).render(&changes, &Encoder::default()).text
    }

    fn item(id: u64, text: &str, button: u64) -> Value {
        json!({"role": "listitem", "id": id, "children": [
            {"role": "text", "id": id + 1, "text": text}, {"role": "button", "name": "Delete", "id": button, "hasRef": true}]})
    }

    #[test]
    fn a_redraw_with_equal_content_is_no_change() {
        assert_eq!(
            changes(json!([item(10, "A", 1), item(20, "B", 2)]), json!([item(30, "A", 1), item(40, "B", 2)])),
            ""
        );
    }

    #[test]
    fn a_removed_row_is_one_line_without_a_ref() {
        assert_eq!(
            changes(json!([item(10, "A", 1), item(20, "B", 2)]), json!([item(10, "B", 2)])),
            "- listitem: A Delete"
        );
    }

    #[test]
    fn a_new_order_is_a_change() {
        let row = |id, text| json!({"role": "row", "id": id, "text": text});
        assert_eq!(changes(json!([row(1, "A"), row(2, "B")]), json!([row(2, "B"), row(1, "A")])), "~ row: B\n~ row: A");
    }

    #[test]
    fn focus_is_no_change() {
        let button = |states: Value| json!([{"role": "button", "id": 1, "hasRef": true, "states": states}]);
        assert_eq!(changes(button(json!([])), button(json!(["active"]))), "");
        assert_eq!(changes(button(json!([])), button(json!(["disabled", "active"]))), "~ button [disabled] [ref=e1]");
    }
}
