//! Prints lines within a budget. What matters most is kept, and each run of the rest becomes one `more` line.

use ts_rs::TS;

use std::fmt::Write;

use super::Node;
use super::priority::{self, LineOrder, Ranked};
use crate::encode::{Encoder, clip};
use crate::target::Ref;

/// The page script cuts a text at 2,000 characters.
const CUT_TEXT_BYTES: usize = 1990;
/// A line that is no longer than this costs no more than its fold would.
const FOLD_BYTES: usize = 60;

#[derive(Debug, Clone, Copy)]
pub struct Renderer {
    pub max_bytes: usize,
    pub max_depth: usize,
    pub order: LineOrder,
    /// Where the outermost lines end.
    pub extent: Extent,
}

/// Where a fold ends, so that opening it repeats nothing. Both are ids in the fold's document.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, TS)]
pub struct Extent {
    /// At the end of this element, or else of the document.
    pub within: Option<u64>,
    /// Or before this line, if that comes first.
    pub until: Option<u64>,
}

#[derive(Debug, Default)]
pub struct Rendered {
    pub text: String,
    /// The refs on `more` lines. Each stands for its element and what follows it.
    pub folds: Vec<(Ref, Extent)>,
    pub has_cut_text: bool,
}

impl Renderer {
    pub fn new(max_bytes: usize, order: LineOrder) -> Self {
        Self { max_bytes, max_depth: usize::MAX, order, extent: Extent::default() }
    }

    pub fn render(self, nodes: &[Node], encoder: &Encoder) -> Rendered {
        let (ranked, ranks) = priority::rank(nodes, self.order, self.max_bytes / 3);
        let print = |last_rank: usize, stop_at: usize| {
            let mut printer = Printer { renderer: self, last_rank, stop_at, encoder, out: Rendered::default() };
            printer.list(&ranked, 0, self.extent);
            printer.out.text.pop();
            printer.out
        };
        let whole = print(usize::MAX, self.max_bytes);
        if whole.text.len() < self.max_bytes {
            return whole;
        }
        match ranks.partition_point(|&rank| print(rank, self.max_bytes).text.len() < self.max_bytes) {
            // The lines above the most important one are too long by themselves.
            0 if self.order == LineOrder::Importance => {
                Self { order: LineOrder::Document, ..self }.render(nodes, encoder)
            }
            // The first line is printed even if it is too long, so that opening a fold always gets further.
            fitting => print(ranks.get(fitting.saturating_sub(1)).copied().unwrap_or_default(), usize::MAX),
        }
    }
}

struct Printer<'a> {
    renderer: Renderer,
    last_rank: usize,
    /// Past this many bytes, the attempt has failed.
    stop_at: usize,
    encoder: &'a Encoder,
    out: Rendered,
}

impl Printer<'_> {
    fn list(&mut self, siblings: &[Ranked], depth: usize, extent: Extent) {
        let last_rank = self.last_rank;
        let is_too_deep = depth >= self.renderer.max_depth;
        let is_folded = |each: &Ranked| is_too_deep || each.rank > last_rank || each.node.role == "more";
        let mut rest = siblings;
        for run in siblings.chunk_by(|a, b| is_folded(a) && is_folded(b)) {
            rest = &rest[run.len()..];
            if self.out.text.len() > self.stop_at {
                return;
            }
            let Ranked { node, children, .. } = &run[0];
            let is_tiny =
                run.len() == 1 && children.is_empty() && node.role != "more" && node.printed_bytes() <= FOLD_BYTES;
            if is_folded(&run[0]) && (is_too_deep || !is_tiny) {
                let until = rest.iter().find_map(|next| next.node.start()).map(|next| next.element);
                self.fold(run, depth, Extent { until: until.or(extent.until), ..extent });
            } else {
                self.line(node, depth);
                let inner = Extent { within: Some(node.id), ..extent };
                self.list(children, depth + 1, if node.frame.is_some() { Extent::default() } else { inner });
            }
        }
    }

    /// Encoded, and cut so that one line cannot fill a reply.
    fn text(&mut self, text: &str) -> String {
        let mut encoded = self.encoder.inline(text);
        let mut keep = text.len();
        while encoded.len() > self.renderer.max_bytes * 2 / 3 && keep > 100 {
            keep = keep * 3 / 4;
            encoded = self.encoder.inline(&clip(text, keep));
        }
        self.out.has_cut_text |= keep < text.len() || (text.len() >= CUT_TEXT_BYTES && text.ends_with('…'));
        encoded
    }

    fn line(&mut self, node: &Node, depth: usize) {
        let content = self.text(&node.text);
        let encoder = self.encoder;
        let text = &mut self.out.text;
        let indent = "  ".repeat(depth);
        _ = write!(text, "{indent}{} {}", node.mark.unwrap_or('-'), node.role);
        if !node.name.is_empty() {
            _ = write!(text, " {}", encoder.quote(&node.name));
        }
        let follows_ref = |state: &&String| state.starts_with("cursor=") || state.starts_with("box=");
        let (pointer, states): (Vec<_>, Vec<_>) = node.states.iter().partition(follows_ref);
        for state in states {
            _ = write!(text, " [{state}]");
        }
        if node.has_ref {
            _ = write!(text, " [ref={}]", node.reference());
        }
        for state in pointer {
            _ = write!(text, " [{state}]");
        }
        if let Some(note) = node.note {
            _ = writeln!(text, " ({note})");
            return;
        }

        let properties = [("/url", &node.url), ("/placeholder", &node.placeholder)];
        let has_lines = !node.children.is_empty() || properties.iter().any(|(_, value)| !value.is_empty());
        if !has_lines && !node.text.is_empty() {
            _ = writeln!(text, ": {content}");
            return;
        }
        text.push_str(if has_lines { ":\n" } else { "\n" });
        for (key, value) in properties.into_iter().filter(|(_, value)| !value.is_empty()) {
            _ = writeln!(text, "{indent}  - {key}: {}", encoder.inline(value));
        }
        if !node.text.is_empty() {
            _ = writeln!(text, "{indent}  - text: {content}");
        }
    }

    fn fold(&mut self, run: &[Ranked], depth: usize, extent: Extent) {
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
        let words = if first.role == "more" { words.as_str().into() } else { clip(&words, 50) };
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
        if let Some(start) = nodes().find_map(Node::start) {
            self.out.folds.push((start, extent));
            _ = write!(self.out.text, " [ref={start}]");
        }
        _ = writeln!(self.out.text, ": {count} folded, from {preview}");
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::snapshot::nodes;

    fn long_page() -> Vec<Node> {
        let rows: Vec<_> = (1..=500).map(|n| json!({"role": "paragraph", "id": n, "text": format!("Entry {n}"), "inView": (200..203).contains(&n)})).collect();
        nodes(json!([
            {"role": "main", "id": 600, "hasRef": true, "children": rows},
            {"role": "dialog", "id": 601, "hasRef": true, "inView": true, "text": "Sure?"},
        ]))
    }

    #[test]
    fn the_view_and_dialogs_outlast_the_rest() {
        let rendered = Renderer::new(250, LineOrder::Importance).render(&long_page(), &Encoder::default());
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
        let ends: Vec<_> = rendered.folds.iter().map(|(_, extent)| (extent.within, extent.until)).collect();
        assert_eq!(ends, [(Some(600), Some(200)), (Some(600), None)]);
    }

    #[test]
    fn every_budget_is_kept() {
        for max_bytes in (200..9000).step_by(613) {
            for order in [LineOrder::Importance, LineOrder::Document] {
                let text = Renderer::new(max_bytes, order).render(&long_page(), &Encoder::default()).text;
                assert!((max_bytes - 80..=max_bytes).contains(&text.len()), "{} of {max_bytes}", text.len());
            }
        }
    }
}
