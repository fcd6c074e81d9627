//! Prints lines within a budget. What matters most is kept, and each run of the rest becomes one `more` line.

use std::fmt::Write;

use super::{CHROME, LANDMARKS, Node};
use crate::encode::{Encoder, clip};
use crate::target::Ref;

/// A row or list item this small is shown whole or not at all.
const ATOMIC_LINES: usize = 14;
const FIELD_ROLES: &[&str] = &["textbox", "searchbox", "combobox"];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Order {
    /// Dialogs, what is in view and the page's outline come before the rest.
    Importance,
    /// From the top, so that opening one fold after another reads everything once.
    #[default]
    Document,
}

#[derive(Debug, Clone, Copy)]
pub struct Fit {
    pub max_bytes: usize,
    pub max_depth: usize,
    pub order: Order,
}

#[derive(Debug, Default)]
pub struct Rendered {
    pub text: String,
    /// The refs on `more` lines. Each stands for its element and what follows it.
    pub folds: Vec<Ref>,
}

/// A node with the place in the queue at which it gets printed.
struct Ranked<'a> {
    node: &'a Node,
    rank: usize,
    children: Vec<Ranked<'a>>,
}

impl Fit {
    pub fn new(max_bytes: usize, order: Order) -> Self {
        Self { max_bytes, max_depth: usize::MAX, order }
    }

    pub fn render(self, nodes: &[Node], encoder: &Encoder) -> Rendered {
        let mut ranker = Ranker { order: self.order, ..Ranker::default() };
        let ranked = ranker.rank(nodes, Region::Content, None);
        ranker.ranks.sort_unstable();
        let print = |last_rank: usize, max_bytes: usize| {
            let mut printer = Printer { fit: Fit { max_bytes, ..self }, last_rank, encoder, out: Rendered::default() };
            printer.list(&ranked, 0);
            printer.out.text.pop();
            printer.out
        };
        let whole = print(usize::MAX, self.max_bytes);
        if whole.text.len() < self.max_bytes {
            return whole;
        }
        let fitting = ranker.ranks.partition_point(|&rank| print(rank, self.max_bytes).text.len() < self.max_bytes);
        // The first line is printed even if it is too long, so that opening a fold always gets further.
        print(ranker.ranks.get(fitting.saturating_sub(1)).copied().unwrap_or_default(), usize::MAX)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Region {
    Content,
    Chrome,
    Dialog,
}

#[derive(Default)]
struct Ranker {
    order: Order,
    ranks: Vec<usize>,
    has_reached_view: bool,
    chrome_lines: usize,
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
            role if outer == Region::Content && CHROME.contains(&role) => {
                self.chrome_lines = 0;
                Region::Chrome
            }
            _ => outer,
        };
        let is_atomic = node.walk().nth(ATOMIC_LINES).is_none();
        let own = shared.unwrap_or_else(|| {
            let tier = if self.order == Order::Document { 0 } else { self.tier(node, region, is_atomic) };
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
        self.chrome_lines += usize::from(region == Region::Chrome);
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
            Region::Chrome if is_in_view && self.chrome_lines <= 8 => 2,
            Region::Content if is_in_view => 3,
            _ if is_outline && self.outline_lines <= 24 => 4,
            Region::Chrome if is_in_view && self.chrome_lines <= 30 => 5,
            Region::Dialog => 5,
            Region::Content if self.has_reached_view => 6,
            Region::Content => 7,
            Region::Chrome => 8,
        }
    }
}

struct Printer<'a> {
    fit: Fit,
    last_rank: usize,
    encoder: &'a Encoder,
    out: Rendered,
}

impl Printer<'_> {
    fn list(&mut self, siblings: &[Ranked], depth: usize) {
        let (last_rank, is_too_deep) = (self.last_rank, depth >= self.fit.max_depth);
        let is_folded = |each: &Ranked| is_too_deep || each.rank > last_rank || each.node.role == "more";
        for run in siblings.chunk_by(|a, b| is_folded(a) && is_folded(b)) {
            if self.out.text.len() > self.fit.max_bytes {
                return;
            }
            if is_folded(&run[0]) {
                self.fold(run, depth);
            } else {
                self.line(run[0].node, depth);
                self.list(&run[0].children, depth + 1);
            }
        }
    }

    fn line(&mut self, node: &Node, depth: usize) {
        let (encoder, text) = (self.encoder, &mut self.out.text);
        let indent = "  ".repeat(depth);
        _ = write!(text, "{indent}{} {}", node.mark.unwrap_or('-'), node.role);
        if !node.name.is_empty() {
            _ = write!(text, " {}", encoder.quote(&node.name));
        }
        let (pointer, states): (Vec<_>, Vec<_>) = node.states.iter().partition(|state| state.starts_with("cursor="));
        states.iter().for_each(|state| _ = write!(text, " [{state}]"));
        if node.has_ref {
            _ = write!(text, " [ref={}]", node.reference());
        }
        pointer.iter().for_each(|state| _ = write!(text, " [{state}]"));
        if let Some(note) = node.note {
            _ = writeln!(text, " ({note})");
            return;
        }

        let properties = [("/url", &node.url), ("/placeholder", &node.placeholder)];
        let has_lines = !node.children.is_empty() || properties.iter().any(|(_, value)| !value.is_empty());
        if !has_lines && !node.text.is_empty() {
            _ = writeln!(text, ": {}", encoder.inline(&node.text));
            return;
        }
        text.push_str(if has_lines { ":\n" } else { "\n" });
        for (key, value) in properties.into_iter().chain([("text", &node.text)]).filter(|(_, value)| !value.is_empty())
        {
            _ = writeln!(text, "{indent}  - {key}: {}", encoder.inline(value));
        }
    }

    fn fold(&mut self, run: &[Ranked], depth: usize) {
        let nodes = || run.iter().map(|each| each.node);
        let count: usize = nodes().map(|node| node.skipped.max(1)).sum();
        let indent = "  ".repeat(depth);
        let first = run[0].node;
        if first.mark.is_some() {
            _ = writeln!(self.out.text, "{indent}… {count} more changes; browser_snapshot shows the page");
            return;
        }
        let headings = nodes().take(200).flat_map(Node::walk).filter(|node| node.role == "heading");
        let mut preview: Vec<&str> = headings.take(5).map(|heading| heading.name.as_str()).collect();
        let words = first.words(40);
        if preview.is_empty() {
            preview.push(&words);
        }
        preview.extend(
            nodes()
                .skip(1)
                .filter(|node| node.role == "more" && node.text.contains(", "))
                .map(|node| node.text.as_str()),
        );
        let preview = self.encoder.quote(&clip(&self.encoder.redact(&preview.join(", ")), 160));
        _ = write!(self.out.text, "{indent}- more");
        if let Some(node) = nodes().find(|node| node.id != 0) {
            let start = Ref { document: node.document, element: node.wrapper.unwrap_or(node.id) };
            self.out.folds.push(start);
            _ = write!(self.out.text, " [ref={start}]");
        }
        _ = writeln!(self.out.text, ": {count} folded, from {preview}");
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::view::nodes;

    fn long_page() -> Vec<Node> {
        let rows: Vec<_> = (1..=500).map(|n| json!({"role": "paragraph", "id": n, "text": format!("Entry {n}"), "inView": (200..203).contains(&n)})).collect();
        nodes(json!([
            {"role": "main", "id": 600, "hasRef": true, "children": rows},
            {"role": "dialog", "id": 601, "hasRef": true, "inView": true, "text": "Sure?"},
        ]))
    }

    #[test]
    fn the_view_and_dialogs_outlast_the_rest() {
        let rendered = Fit::new(250, Order::Importance).render(&long_page(), &Encoder::default());
        insta::assert_snapshot!(rendered.text, @r#"
        - main [ref=e600]:
          - more [ref=e1]: 199 folded, from "Entry 1"
          - paragraph: Entry 200
          - paragraph: Entry 201
          - paragraph: Entry 202
          - paragraph: Entry 203
          - more [ref=e204]: 297 folded, from "Entry 204"
        - dialog [ref=e601]: Sure?
        "#);
        assert_eq!(rendered.folds.len(), 2);
    }

    #[test]
    fn every_budget_is_kept() {
        for max_bytes in (200..9000).step_by(613) {
            for order in [Order::Importance, Order::Document] {
                let text = Fit::new(max_bytes, order).render(&long_page(), &Encoder::default()).text;
                assert!((max_bytes - 80..=max_bytes).contains(&text.len()), "{} of {max_bytes}", text.len());
            }
        }
    }
}
