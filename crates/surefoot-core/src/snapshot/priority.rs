//! Which lines are printed first when not all of them fit.

use super::{LANDMARKS, LAYOUT_ROLES, Node};

/// A row or list item this small is shown whole or not at all.
const ATOMIC_LINES: usize = 14;
/// How many of a run of like lines show what the run is about.
const RUN_HEAD_RECORDS: usize = 2;
const RUN_HEAD_SHORT_LINES: usize = 6;
const RUN_HEAD_IN_LAYOUT: usize = 5;
const MIN_SHORT_LINES_FOLDED: usize = 4;
const SHORT_LINE_BYTES: usize = 70;
const MAX_OUTLINE_LINES: usize = 30;
const FIRST_LAYOUT_LINES: usize = 8;
const MAX_LAYOUT_LINES: usize = 30;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum LineOrder {
    /// Dialogs, what is in view and the page's outline come before the rest.
    Importance,
    /// From the top, so that opening one fold after another reads everything once.
    #[default]
    Document,
}

/// The most important first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// Messages, the main heading, the regions, and what went.
    Notice,
    FocusOrChange,
    DialogOrOutlineInView,
    FirstOfLayout,
    InView,
    Outline,
    LayoutOrDialog,
    /// In view, but one of many like it.
    RestOfRun,
    Below,
    Above,
    /// A fold says enough of these: the rest of a menu, and what is behind a dialog.
    Aside,
}

impl Tier {
    const RANKS: usize = 1 << 24;

    pub fn last_rank(self) -> usize {
        (self as usize + 1) * Self::RANKS - 1
    }
}

/// A node with the place in the queue at which it gets printed.
pub struct Ranked<'a> {
    pub node: &'a Node,
    pub rank: usize,
    /// Empty if they are printed on the node's own line.
    pub children: Vec<Ranked<'a>>,
}

/// The ranked tree, and every rank in it in rising order. Nothing over `atomic_bytes` is kept in one piece.
pub fn rank(nodes: &[Node], order: LineOrder, atomic_bytes: usize) -> (Vec<Ranked<'_>>, Vec<usize>) {
    let mut ranker = Ranker {
        order,
        atomic_bytes,
        has_modal: nodes.iter().flat_map(Node::walk).any(|node| node.is_modal),
        ..Ranker::default()
    };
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

/// Where a line stands in a run of its like.
#[derive(Clone, Copy, PartialEq, Eq)]
enum InRun {
    Head,
    Rest,
    /// It is a control with a short name, which its fold lists. That name is enough for a target.
    NamedByFold,
}

#[derive(Default)]
struct Ranker {
    order: LineOrder,
    atomic_bytes: usize,
    ranks: Vec<usize>,
    has_modal: bool,
    has_reached_view: bool,
    layout_lines: usize,
    outline_lines: usize,
}

impl Ranker {
    fn rank<'a>(&mut self, nodes: &'a [Node], region: Region, shared: Option<usize>) -> Vec<Ranked<'a>> {
        let mut ranked = Vec::new();
        for run in nodes.chunk_by(are_alike) {
            let is_short = run.iter().all(|node| node.printed_bytes() <= SHORT_LINE_BYTES);
            let first = run.iter().position(|node| node.in_view).unwrap_or_default();
            let head = first
                ..first
                    + match (is_short, region) {
                        (false, _) => RUN_HEAD_RECORDS,
                        (true, Region::Layout) => RUN_HEAD_IN_LAYOUT,
                        (true, _) => RUN_HEAD_SHORT_LINES,
                    };
            // A fold of so few lines saves nothing.
            let is_long = run.len() > head.len() + if is_short { MIN_SHORT_LINES_FOLDED } else { 1 };
            for (index, node) in run.iter().enumerate() {
                let is_chosen = node.has_state("checked") || node.has_state("selected");
                let place = match is_long && !head.contains(&index) && !(is_short && is_chosen) {
                    false => InRun::Head,
                    true if is_short && node.has_ref && node.is_leaf() => InRun::NamedByFold,
                    true => InRun::Rest,
                };
                ranked.push(self.rank_one(node, region, shared, place));
            }
        }
        ranked
    }

    fn rank_one<'a>(&mut self, node: &'a Node, outer: Region, shared: Option<usize>, place: InRun) -> Ranked<'a> {
        let region = match node.role.as_str() {
            "dialog" | "alertdialog" | "menu" => Region::Dialog,
            role if outer == Region::Content && LAYOUT_ROLES.contains(&role) => {
                self.layout_lines = 0;
                Region::Layout
            }
            _ => outer,
        };
        let is_small = || node.printed_bytes() <= self.atomic_bytes;
        let is_one_line = node.is_leaf() || (node.is_one_line() && is_small());
        let is_region = LANDMARKS.contains(&node.role.as_str()) || node.is_modal;
        let is_atomic = is_one_line || (!is_region && node.walk().nth(ATOMIC_LINES).is_none() && is_small());
        let own = shared.unwrap_or_else(|| {
            let tier = match self.order {
                LineOrder::Document => Tier::Notice,
                LineOrder::Importance => self.tier(node, region, is_atomic, place),
            };
            let rank = tier as usize * Tier::RANKS + self.ranks.len();
            self.ranks.push(rank);
            rank
        });
        let children =
            if is_one_line { Vec::new() } else { self.rank(&node.children, region, is_atomic.then_some(own)) };
        let rank = children.iter().map(|child| child.rank).fold(own, usize::min);
        Ranked { node, rank, children }
    }

    fn tier(&mut self, node: &Node, region: Region, is_atomic: bool, place: InRun) -> Tier {
        let is_rest_of_run = place != InRun::Head;
        let any = |test: &dyn Fn(&Node) -> bool| if is_atomic { node.walk().any(test) } else { test(node) };
        let is_in_view = node.in_view && is_atomic && !node.has_state("covered");
        self.has_reached_view |= is_in_view && region == Region::Content;
        let is_notice = |part: &Node| part.has_state("level=1") || part.is_notice();
        if any(&is_notice) || node.mark == Some('-') || LANDMARKS.contains(&node.role.as_str()) {
            return Tier::Notice;
        }
        if self.has_modal && region != Region::Dialog && !matches!(node.role.as_str(), "listbox" | "option") {
            return Tier::Aside;
        }
        if any(&|part| part.has_state("active")) || (node.mark == Some('~') && !is_rest_of_run) {
            return Tier::FocusOrChange;
        }
        self.layout_lines += usize::from(region == Region::Layout);
        let is_outline = !is_rest_of_run
            && (any(&|part| is_outline(part, region)) || (region == Region::Content && node.role == "button"));
        self.outline_lines += usize::from(is_outline && !is_in_view);
        match region {
            Region::Layout if is_rest_of_run => Tier::Aside,
            _ if place == InRun::NamedByFold => Tier::Aside,
            _ if is_rest_of_run && is_in_view => Tier::RestOfRun,
            Region::Dialog if is_rest_of_run => Tier::Below,
            Region::Dialog if node.in_view => Tier::DialogOrOutlineInView,
            _ if is_outline && is_in_view => Tier::DialogOrOutlineInView,
            Region::Layout if is_in_view && self.layout_lines <= FIRST_LAYOUT_LINES => Tier::FirstOfLayout,
            Region::Content if is_in_view => Tier::InView,
            _ if is_outline && self.outline_lines <= MAX_OUTLINE_LINES => Tier::Outline,
            Region::Layout if is_in_view && self.layout_lines <= MAX_LAYOUT_LINES => Tier::LayoutOrDialog,
            Region::Dialog => Tier::LayoutOrDialog,
            Region::Content if self.has_reached_view => Tier::Below,
            Region::Content => Tier::Above,
            Region::Layout => Tier::Aside,
        }
    }
}

/// What a page is made of and what can be done on it: its main headings and its fields.
fn is_outline(node: &Node, region: Region) -> bool {
    let is_named_control = matches!(node.role.as_str(), "checkbox" | "switch" | "radio") && !node.name.is_empty();
    node.is_field() || node.has_state("level=2") || (region == Region::Content && is_named_control)
}

/// Whether two neighbours belong to one run, as the rows of a list do. The fields of a form are each their own.
fn are_alike(one: &Node, other: &Node) -> bool {
    let is_own_field = |part: &Node| (part.is_field() || part.role == "switch") && !part.name.is_empty();
    let can_repeat = |node: &Node| {
        node.is_one_line() && node.role != "heading" && (node.role == "row" || !node.walk().any(is_own_field))
    };
    (&one.role, one.has_ref, one.mark) == (&other.role, other.has_ref, other.mark)
        && can_repeat(one)
        && can_repeat(other)
}
