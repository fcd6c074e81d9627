//! Folds the parts of a new page that the agent has just read on the previous one.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::{LAYOUT_ROLES, Node, Reveal, diff};

/// Fewer lines than this cost no more than the note would.
const MIN_LINES: usize = 4;
const AS_BEFORE: &str = "as before";

/// Folds the headers, menus and footers of `now` that `before` had too. Of one that is still the same element, only what
/// changed in it is left, since its refs still hold.
pub fn fold_repeated(now: &mut Vec<Node>, before: &[Node]) {
    let mut repeated = HashSet::new();
    collect(before, &mut repeated);
    keep_only_changes(now, before);
    fold(now, &repeated);
}

fn keep_only_changes(nodes: &mut Vec<Node>, before: &[Node]) {
    nodes.retain_mut(|node| {
        let is_same = |old: &&Node| old.reference() == node.reference();
        let is_region = LAYOUT_ROLES.contains(&node.role.as_str());
        let Some(old) = is_region.then(|| before.iter().flat_map(Node::walk).find(is_same)).flatten() else {
            keep_only_changes(&mut node.children, before);
            return true;
        };
        let refs = |region: &Node| region.walk().filter(|part| part.has_ref).map(Node::reference).collect::<Vec<_>>();
        if content_digest(old) == content_digest(node) && refs(old) == refs(node) {
            return false;
        }
        node.children = diff(&old.children, &node.children, &|_| true, Reveal::Nothing);
        // A menu that was redrawn, as with a new count, is not worth showing twice.
        if node.children.iter().any(|line| line.mark == Some('+')) {
            node.children.retain(|line| line.mark != Some('-'));
        }
        !node.children.is_empty()
    });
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
        for state in node.stable_states().filter(|state| !matches!(state.as_str(), "current" | "selected")) {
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
            node.note = Some(AS_BEFORE);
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
