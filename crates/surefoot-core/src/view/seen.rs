//! On a new page, what the agent has just read on the last one is worth only a line.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::{CHROME, Node};

/// Fewer lines than this cost no more than the note would.
const MIN_LINES: usize = 4;

/// Folds the headers, menus and footers of `now` that `before` had too.
pub fn fold_familiar(now: &mut Vec<Node>, before: &[Node]) {
    let mut familiar = HashSet::new();
    collect(before, &mut familiar);
    fold(now, &familiar);
}

fn is_chrome(node: &Node) -> bool {
    let is_link_list = node.role == "list" && node.children.iter().all(|child| child.role == "link");
    (CHROME.contains(&node.role.as_str()) || is_link_list) && node.walk().nth(MIN_LINES - 1).is_some()
}

/// Leaves out what differs on every page of a site: relative addresses, and which link is the current one.
fn wording(region: &Node) -> u64 {
    let mut hasher = DefaultHasher::new();
    for node in region.walk() {
        (&node.role, &node.name, &node.text, node.children.len()).hash(&mut hasher);
        // Outside a menu, the same words may well lead elsewhere.
        (region.role == "list").then_some(&node.url).hash(&mut hasher);
        for state in node.lasting_states().filter(|state| *state != "current") {
            state.hash(&mut hasher);
        }
    }
    hasher.finish()
}

fn collect(nodes: &[Node], familiar: &mut HashSet<u64>) {
    for node in nodes {
        if is_chrome(node) {
            familiar.insert(wording(node));
        }
        collect(&node.children, familiar);
    }
}

fn fold(nodes: &mut Vec<Node>, familiar: &HashSet<u64>) {
    for mut node in std::mem::take(nodes) {
        let mut search = None;
        if is_chrome(&node) && familiar.contains(&wording(&node)) {
            search = search_box(&node).cloned();
            node.children.clear();
            node.note = Some("as before");
        }
        fold(&mut node.children, familiar);
        nodes.push(node);
        nodes.extend(search);
    }
}

/// It is used again and again, and its last ref went with the last page.
fn search_box(region: &Node) -> Option<&Node> {
    let is_field = |node: &&Node| matches!(node.role.as_str(), "textbox" | "combobox") && node.children.is_empty();
    let in_search = || region.walk().filter(|node| node.role == "search").flat_map(Node::walk).find(is_field);
    region.walk().find(|node| node.role == "searchbox").or_else(in_search)
}
