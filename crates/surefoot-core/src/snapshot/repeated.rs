//! Folds the parts of a new page that the agent has just read on the previous one.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::{LAYOUT_ROLES, Node};

/// Fewer lines than this cost no more than the note would.
const MIN_LINES: usize = 4;

/// Folds the headers, menus and footers of `now` that `before` had too.
pub fn fold_repeated(now: &mut Vec<Node>, before: &[Node]) {
    let mut repeated = HashSet::new();
    collect(before, &mut repeated);
    fold(now, &repeated);
}

fn is_layout(node: &Node) -> bool {
    let is_link_list = node.role == "list" && node.children.iter().all(|child| child.role == "link");
    (LAYOUT_ROLES.contains(&node.role.as_str()) || is_link_list) && node.walk().nth(MIN_LINES - 1).is_some()
}

/// A digest without what differs on every page of a site: relative addresses, and which link is the current one.
fn content_digest(region: &Node) -> u64 {
    let mut hasher = DefaultHasher::new();
    for node in region.walk() {
        (&node.role, &node.name, &node.text, node.children.len()).hash(&mut hasher);
        // Outside a menu, the same words may well lead elsewhere.
        (region.role == "list").then_some(&node.url).hash(&mut hasher);
        for state in node.stable_states().filter(|state| *state != "current") {
            state.hash(&mut hasher);
        }
    }
    hasher.finish()
}

fn collect(nodes: &[Node], repeated: &mut HashSet<u64>) {
    for node in nodes {
        if is_layout(node) {
            repeated.insert(content_digest(node));
        }
        collect(&node.children, repeated);
    }
}

fn fold(nodes: &mut Vec<Node>, repeated: &HashSet<u64>) {
    for mut node in std::mem::take(nodes) {
        let mut search = None;
        if is_layout(&node) && repeated.contains(&content_digest(&node)) {
            search = search_box(&node).cloned();
            node.children.clear();
            node.note = Some("as before");
        }
        fold(&mut node.children, repeated);
        nodes.push(node);
        nodes.extend(search);
    }
}

/// A folded region's search box stays visible, since agents use it often and its old ref is no longer valid.
fn search_box(region: &Node) -> Option<&Node> {
    let is_field = |node: &&Node| matches!(node.role.as_str(), "textbox" | "combobox") && node.children.is_empty();
    let in_search = || region.walk().filter(|node| node.role == "search").flat_map(Node::walk).find(is_field);
    region.walk().find(|node| node.role == "searchbox").or_else(in_search)
}
