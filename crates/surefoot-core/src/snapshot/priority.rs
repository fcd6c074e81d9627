//! Which lines are printed first when not all of them fit.

use super::{LANDMARKS, LAYOUT_ROLES, Node};

/// A row or list item this small is shown whole or not at all.
const ATOMIC_LINES: usize = 14;
const FIELD_ROLES: &[&str] = &["textbox", "searchbox", "combobox"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum LineOrder {
    /// Dialogs, what is in view and the page's outline come before the rest.
    Importance,
    /// From the top, so that opening one fold after another reads everything once.
    #[default]
    Document,
}

/// A node with the place in the queue at which it gets printed.
pub struct Ranked<'a> {
    pub node: &'a Node,
    pub rank: usize,
    pub children: Vec<Ranked<'a>>,
}

/// The ranked tree, and every rank in it in rising order. Nothing over `atomic_bytes` is kept in one piece.
pub fn rank(nodes: &[Node], order: LineOrder, atomic_bytes: usize) -> (Vec<Ranked<'_>>, Vec<usize>) {
    let mut ranker = Ranker { order, atomic_bytes, ..Ranker::default() };
    let ranked = ranker.rank(nodes, Region::Content, None);
    ranker.ranks.sort_unstable();
    (ranked, ranker.ranks)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Region {
    Content,
    Layout,
    Dialog,
}

#[derive(Default)]
struct Ranker {
    order: LineOrder,
    atomic_bytes: usize,
    ranks: Vec<usize>,
    has_reached_view: bool,
    layout_lines: usize,
    outline_lines: usize,
}

impl Ranker {
    const TIER: usize = 1 << 24;

    fn rank<'a>(&mut self, nodes: &'a [Node], region: Region, shared: Option<usize>) -> Vec<Ranked<'a>> {
        nodes.iter().map(|node| self.rank_one(node, region, shared)).collect()
    }

    fn rank_one<'a>(&mut self, node: &'a Node, outer: Region, shared: Option<usize>) -> Ranked<'a> {
        let region = match node.role.as_str() {
            "dialog" | "alertdialog" | "menu" => Region::Dialog,
            role if outer == Region::Content && LAYOUT_ROLES.contains(&role) => {
                self.layout_lines = 0;
                Region::Layout
            }
            _ => outer,
        };
        // The options of a select have no ids, so no fold could start at one.
        let is_short = node.walk().nth(ATOMIC_LINES).is_none() || node.children.iter().all(|child| child.id == 0);
        let is_atomic = node.children.is_empty() || (is_short && node.printed_bytes() <= self.atomic_bytes);
        let own = shared.unwrap_or_else(|| {
            let tier = if self.order == LineOrder::Document { 0 } else { self.tier(node, region, is_atomic) };
            self.ranks.push(tier * Self::TIER + self.ranks.len());
            self.ranks[self.ranks.len() - 1]
        });
        let children = self.rank(&node.children, region, is_atomic.then_some(own));
        let rank = children.iter().map(|child| child.rank).fold(own, usize::min);
        Ranked { node, rank, children }
    }

    fn tier(&mut self, node: &Node, region: Region, is_atomic: bool) -> usize {
        let any = |test: &dyn Fn(&Node) -> bool| if is_atomic { node.walk().any(test) } else { test(node) };
        let is_in_view = node.in_view && is_atomic;
        self.has_reached_view |= is_in_view && region == Region::Content;
        self.layout_lines += usize::from(region == Region::Layout);
        if any(&|part| {
            part.has_state("active") || matches!(part.role.as_str(), "alert" | "status") || part.has_state("level=1")
        }) || LANDMARKS.contains(&node.role.as_str())
            || matches!(node.mark, Some('~'))
        {
            return 0;
        }
        let is_outline = any(&|part| FIELD_ROLES.contains(&part.role.as_str()) || part.has_state("level=2"));
        self.outline_lines += usize::from(is_outline && !is_in_view);
        match region {
            Region::Dialog if node.in_view => 1,
            _ if is_outline && is_in_view => 1,
            Region::Layout if is_in_view && self.layout_lines <= 8 => 2,
            Region::Content if is_in_view => 3,
            _ if is_outline && self.outline_lines <= 24 => 4,
            Region::Layout if is_in_view && self.layout_lines <= 30 => 5,
            Region::Dialog => 5,
            Region::Content if self.has_reached_view => 6,
            Region::Content => 7,
            Region::Layout => 8,
        }
    }
}
