//! What changed between two snapshots of a document, as lines marked `+`, `~` and `-`.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use super::{Context, Node};
use crate::encode::clip;
use crate::target::Ref;

/// More removals than this are only counted.
const MAX_REMOVALS_LISTED: usize = 3;
/// With more removals than this the view has changed, and equal words are no sign of a move.
const MAX_MOVES: usize = 20;
/// A text up to this long may be a label, or a value that needs one.
const LABEL_BYTES: usize = 40;

/// Which lines count as added though they were on the page before.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reveal {
    Nothing,
    /// Those that the last walk of a long page did not reach.
    Reached,
    /// Those, and the ones that have come into view.
    InView,
}

/// `is_gone` says whether a line that is missing has left the page, as against being out of the walk's reach.
pub fn diff(before: &[Node], after: &[Node], is_gone: &dyn Fn(&Node) -> bool, reveal: Reveal) -> Vec<Node> {
    let mut differ = Differ { changes: Vec::new(), removed: Vec::new(), is_gone, reveal };
    differ.lists(before, after, &Place::default());
    differ.find_moves();
    let mut changes: Vec<Node> = differ.changes.into_iter().map(|(node, _)| node).collect();
    match &differ.removed[..] {
        few if few.len() <= MAX_REMOVALS_LISTED => changes.extend(few.iter().map(|(node, _)| removal(node))),
        many => changes.push(Node { role: format!("{} lines went", many.len()), mark: Some('-'), ..Node::default() }),
    }
    changes
}

/// The messages and dialogs among `changes`, and a count of the rest. Changes under `max_bytes` stay whole.
pub fn only_notices(changes: Vec<Node>, max_bytes: usize) -> Vec<Node> {
    fn gather(nodes: &[Node], notices: &mut Vec<Node>, others: &mut usize) {
        for node in nodes {
            if node.is_notice() && node.mark != Some('-') {
                notices.push(marked(node.mark.unwrap_or('+'), node));
            } else if node.is_one_line() {
                *others += 1;
            } else {
                gather(&node.children, notices, others);
            }
        }
    }
    if changes.iter().map(Node::printed_bytes).sum::<usize>() <= max_bytes {
        return changes;
    }
    let (mut notices, mut others) = (Vec::new(), 0);
    gather(&changes, &mut notices, &mut others);
    notices.extend((others > 0).then(|| Node {
        role: format!("other lines: {others}"),
        mark: Some('~'),
        ..Node::default()
    }));
    notices
}

/// The line for a removed node. It has no ref, which could no longer be used.
fn removal(node: &Node) -> Node {
    let text = if node.name.is_empty() { first_words(node) } else { String::new() };
    Node { role: node.role.clone(), name: node.name.clone(), text, mark: Some('-'), ..Node::default() }
}

fn first_words(node: &Node) -> String {
    clip(&node.words(LABEL_BYTES), LABEL_BYTES + 10).into_owned()
}

/// What is around a list of lines. Each text may be empty.
#[derive(Clone, Default)]
struct Place {
    /// The name of the list, or the heading above it.
    list: String,
    /// The first words of the row or card.
    record: String,
}

impl Place {
    fn inside(&self, node: &Node) -> Self {
        let title = node.children.first().filter(|first| node.role == "generic" && first.role == "text");
        let name = Some(&node.name).filter(|name| !name.is_empty()).or(title.map(|title| &title.text));
        // A count after a list's name changes with each move.
        let name = name.map(|name| name.trim_end_matches(|c: char| !c.is_alphabetic()));
        Self {
            list: name.map_or_else(|| self.list.clone(), |name| clip(name, LABEL_BYTES).into_owned()),
            record: if is_item(node) && !node.has_ref { first_words(node) } else { self.record.clone() },
        }
    }

    /// The place of each of these siblings.
    fn of_each(&self, nodes: &[&Node]) -> Vec<Self> {
        let mut place = self.clone();
        let next = |node: &&Node| {
            if node.role == "heading" {
                place.list = clip(&node.name, LABEL_BYTES).into_owned();
            }
            place.clone()
        };
        nodes.iter().map(next).collect()
    }
}

struct Differ<'a> {
    /// Each with the name of its list, as in `removed`.
    changes: Vec<(Node, String)>,
    removed: Vec<(&'a Node, String)>,
    is_gone: &'a dyn Fn(&Node) -> bool,
    reveal: Reveal,
}

impl<'a> Differ<'a> {
    fn lists(&mut self, before: &'a [Node], after: &[Node], outer: &Place) {
        let before: Vec<&Node> = before.iter().filter(|node| node.role != "more").collect();
        let after: Vec<&Node> = after.iter().filter(|node| node.role != "more").collect();
        let mut pairs = Pairs { partners: vec![None; after.len()], is_taken: vec![false; before.len()], before, after };
        pairs.match_by(|node| node.has_ref.then(|| node.reference()));
        pairs.match_by(|node| Some(node.digest()));
        pairs.match_by(first_ref);
        let moved = pairs.moved();
        pairs.match_by(|node| (node.id != 0).then(|| (node.reference(), node.role.clone())));
        // A leaf that was redrawn is the same line only if the old one has really left the page, and reads alike.
        pairs.match_by(|node| {
            let is_leaf = node.children.is_empty()
                && !matches!(node.role.as_str(), "row" | "listitem")
                && !node.revealed
                && (self.is_gone)(node);
            is_leaf.then(|| (node.role.clone(), node.name.clone(), label_of(&node.text)))
        });
        pairs.match_by(|node| {
            let is_container = !node.is_one_line() && !node.revealed && node.has_ref && (self.is_gone)(node);
            is_container.then(|| (node.role.clone(), node.name.clone()))
        });
        let places = outer.of_each(&pairs.after);
        for (index, ((node, partner), place)) in pairs.after.iter().zip(&pairs.partners).zip(&places).enumerate() {
            let previous = index.checked_sub(1).map(|index| pairs.after[index]);
            match partner {
                Some(_) if moved == Moved::One(index) && is_item(node) => {
                    let context = previous.map_or(Context::First, |previous| Context::After(first_words(previous)));
                    self.push(Node { context: Some(context), ..marked('~', node) }, place);
                }
                Some(_) if moved == Moved::Many && is_item(node) && node.is_one_line() => {
                    self.push(marked('~', node), place)
                }
                Some(partner) => self.pair(pairs.before[*partner], node, previous, place),
                None => self.addition(node, place),
            }
        }
        let places = outer.of_each(&pairs.before);
        for ((node, is_taken), place) in pairs.before.iter().zip(&pairs.is_taken).zip(places) {
            if !is_taken && (self.is_gone)(node) {
                self.removed.push((node, place.list));
            }
        }
    }

    fn push(&mut self, node: Node, place: &Place) {
        self.changes.push((node, place.list.clone()));
    }

    fn addition(&mut self, node: &Node, place: &Place) {
        if self.reveal != Reveal::Nothing || !node.revealed {
            self.push(marked('+', node), place);
        } else {
            for child in node.children.iter().filter(|child| child.role != "more") {
                self.addition(child, place);
            }
        }
    }

    fn pair(&mut self, before: &'a Node, after: &Node, previous: Option<&Node>, place: &Place) {
        let is_same_line = (&before.role, &before.name, &before.text, &before.url)
            == (&after.role, &after.name, &after.text, &after.url)
            && before.stable_states().eq(after.stable_states());
        let has_new_ref = after.has_ref && after.is_leaf() && before.reference() != after.reference();
        let has_come_into_view =
            self.reveal == Reveal::InView && after.in_view && !before.in_view && after.is_one_line();
        if has_come_into_view || (has_new_ref && is_same_line) {
            self.push(marked('+', after), place);
        } else if after.is_select() {
            // The agent has seen a select's options already, so only the chosen ones are shown.
            if !is_same_line || !names(before).eq(names(after)) {
                self.push(marked('~', after), place);
            } else if before.children != after.children {
                self.push(Node { text: after.chosen_options(), ..own_line(after) }, place);
            }
        } else if is_item(after)
            && !after.is_leaf()
            && after.is_one_line()
            && (after.has_ref || after.role == "row" || after.children.iter().any(|part| !part.has_ref))
        {
            // A part alone would say too little.
            if before.digest() != after.digest() {
                self.push(marked('~', after), place);
            }
        } else {
            if !is_same_line {
                self.push(Node { context: context_of(after, previous, place), ..own_line(after) }, place);
            }
            self.lists(&before.children, &after.children, &place.inside(after));
        }
    }

    /// A removed line whose words were added elsewhere has not left.
    fn find_moves(&mut self) {
        if self.removed.len() > MAX_MOVES {
            return;
        }
        let words = |node: &Node| (node.role.clone(), node.words(400));
        let mut added: Vec<_> =
            self.changes.iter_mut().filter(|(node, _)| node.mark == Some('+')).take(MAX_MOVES).collect();
        self.removed.retain(|(old, from)| {
            let old = words(old);
            let Some(index) = added.iter().position(|(new, _)| !old.1.is_empty() && words(new) == old) else {
                return true;
            };
            let (new, to) = added.swap_remove(index);
            // With `+` and no `-`, a row that was only redrawn would look like one more.
            if from == to && is_item(new) {
                new.mark = Some('~');
            } else if from != to && !from.is_empty() && !to.is_empty() {
                new.mark = Some('~');
                new.context = Some(Context::Moved { from: from.clone(), to: to.clone() });
            }
            false
        });
    }
}

/// For a changed line that has no name: the label before it, or else its record.
fn context_of(node: &Node, previous: Option<&Node>, place: &Place) -> Option<Context> {
    if !node.name.is_empty() || !node.is_leaf() || node.text.len() > LABEL_BYTES {
        return None;
    }
    let is_label = |line: &&Node| {
        matches!(line.role.as_str(), "text" | "term" | "rowheader" | "heading")
            && line.words(LABEL_BYTES).len() <= LABEL_BYTES
    };
    let is_value = matches!(node.role.as_str(), "text" | "definition" | "cell")
        && !node.text.contains([':', '|'])
        && !node.text.trim().contains(' ');
    let label = previous.filter(is_label).filter(|_| is_value).map(|label| Context::After(first_words(label)));
    label.or_else(|| (!place.record.is_empty()).then(|| Context::In(place.record.clone())))
}

/// What stays of a text when only its value changes: the words before a colon, or else those without a digit.
fn label_of(text: &str) -> String {
    match text.split_once([':', '|']) {
        Some((label, _)) if label.contains(char::is_alphabetic) => label.to_owned(),
        _ => text.split(' ').filter(|word| !word.contains(|c: char| c.is_ascii_digit())).collect(),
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

/// Which lines of a list have changed their order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Moved {
    None,
    /// That at this index, and the others not.
    One(usize),
    Many,
}

struct Pairs<'a, 'b> {
    before: Vec<&'a Node>,
    after: Vec<&'b Node>,
    /// For each of `after`, its index in `before`.
    partners: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl Pairs<'_, '_> {
    fn moved(&self) -> Moved {
        let paired: Vec<(usize, usize)> =
            self.partners.iter().enumerate().filter_map(|(index, partner)| Some((index, (*partner)?))).collect();
        let Some(step) = paired.windows(2).find(|step| step[0].1 > step[1].1) else { return Moved::None };
        let is_sorted_without =
            |index: &usize| paired.iter().filter(|(own, _)| own != index).is_sorted_by_key(|(_, partner)| partner);
        let mover = [step[0].0, step[1].0].into_iter().find(is_sorted_without);
        mover.filter(|_| paired.len() > 2).map_or(Moved::Many, Moved::One)
    }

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
        let changes = super::diff(&nodes(before), &nodes(after), &|_| true, super::Reveal::Nothing);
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
