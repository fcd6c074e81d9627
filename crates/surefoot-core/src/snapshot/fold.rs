//! Prints lines within a budget. What matters most is kept, and each run of the rest becomes one `more` line.

use ts_rs::TS;

use std::fmt::Write;

use super::Node;
use super::line::{self, SEPARATOR};
use super::priority::{self, LineOrder, Ranked, Tier};
use crate::encode::{Encoder, clip};
use crate::target::Ref;

/// The page script cuts a text at 2,000 characters.
const CUT_TEXT_BYTES: usize = 1990;
/// A line that is no longer than this costs no more than its fold would.
const FOLD_BYTES: usize = 60;
/// A lone line in sight that is no longer than this costs less than the call that would open its fold.
const LONE_LINE_BYTES: usize = 300;
/// Texts up to this long share a line with their like, until that line is `MAX_JOINED_BYTES` long.
const SHORT_TEXT_BYTES: usize = 80;
const MAX_JOINED_BYTES: usize = 300;
const MAX_PREVIEW_BYTES: usize = 160;
/// For a run of like controls, whose names are all that there is to know of them.
const MAX_NAMES_BYTES: usize = 500;
/// A fold of lines this short, such as a menu's, names each of them.
const SHORT_NAME_BYTES: usize = 45;

#[derive(Debug, Clone, Copy)]
pub struct Renderer {
    pub max_bytes: usize,
    /// What is neither in sight nor part of the outline is printed only while all is shorter than this.
    pub brief_bytes: usize,
    /// Unless all fits `brief_bytes`, only messages, dialogs and the like are printed.
    pub is_only_notices: bool,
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
        Self {
            max_bytes,
            brief_bytes: usize::MAX,
            is_only_notices: false,
            max_depth: usize::MAX,
            order,
            extent: Extent::default(),
        }
    }

    pub fn render(self, nodes: &[Node], encoder: &Encoder) -> Rendered {
        let (ranked, ranks) = priority::rank(nodes, self.order, self.max_bytes / 3);
        let print = |last_rank: usize, stop_at: usize| {
            let mut printer =
                Printer { renderer: self, last_rank, stop_at, encoder, out: Rendered::default(), open_text: None };
            printer.list(&ranked, 0, self.extent);
            printer.out.text.pop();
            printer.out
        };
        let brief_bytes = self.brief_bytes.min(self.max_bytes);
        let whole = print(usize::MAX, brief_bytes);
        if whole.text.len() < brief_bytes {
            return whole;
        }
        let needed = if self.is_only_notices { Tier::Notice } else { Tier::LayoutOrDialog }.last_rank();
        let last_filler = match (self.is_only_notices, self.brief_bytes < self.max_bytes) {
            (true, _) => 0,
            (false, true) => Tier::Above.last_rank(),
            (false, false) => usize::MAX,
        };
        let fits = |&rank: &usize| {
            let limit = if rank <= needed { self.max_bytes } else { brief_bytes };
            (rank <= needed.max(last_filler)) && print(rank, limit).text.len() < limit
        };
        match ranks.partition_point(fits) {
            // The lines above the most important one are too long by themselves.
            0 if self.is_only_notices => print(needed, usize::MAX),
            0 if self.order == LineOrder::Importance => {
                Self { order: LineOrder::Document, max_bytes: brief_bytes, ..self }.render(nodes, encoder)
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
    /// The last line, while it is short text that more can join: its depth, its mark and its length.
    open_text: Option<(usize, Option<char>, usize)>,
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
            let is_in_sight =
                run[0].rank <= Tier::RestOfRun.last_rank() && run[0].rank > Tier::LayoutOrDialog.last_rank();
            let is_tiny = run.len() == 1
                && children.is_empty()
                && node.role != "more"
                && node.printed_bytes() <= if is_in_sight { LONE_LINE_BYTES } else { FOLD_BYTES };
            if is_folded(&run[0]) && (is_too_deep || !is_tiny) {
                let until = rest.iter().find_map(|next| next.node.start()).map(|next| next.element);
                self.fold(run, depth, Extent { until: until.or(extent.until), ..extent });
            } else {
                self.line(node, depth, children.is_empty());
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

    fn line(&mut self, node: &Node, depth: usize, joins: bool) {
        let content = self.text(&node.text);
        let is_short_text = node.role == "text" && node.context.is_none() && content.len() <= SHORT_TEXT_BYTES;
        let open = self.open_text.take().filter(|&(own_depth, mark, length)| {
            is_short_text && (own_depth, mark) == (depth, node.mark) && length <= MAX_JOINED_BYTES
        });
        let text = &mut self.out.text;
        if open.is_some() {
            text.pop();
            _ = writeln!(text, "{SEPARATOR}{content}");
        } else {
            let line = line::line(node, &content, joins, self.encoder);
            _ = writeln!(text, "{}{} {line}", "  ".repeat(depth), node.mark.unwrap_or('-'));
        }
        let length = open.map_or(0, |(.., length)| length) + content.len();
        self.open_text = is_short_text.then_some((depth, node.mark, length));
    }

    fn fold(&mut self, run: &[Ranked], depth: usize, extent: Extent) {
        self.open_text = None;
        let nodes: Vec<&Node> = run.iter().map(|each| each.node).collect();
        let count: usize = nodes.iter().map(|node| node.skipped.max(1)).sum();
        let is_like_first = |node: &&Node| node.has_ref && node.is_leaf() && node.role == nodes[0].role;
        let max_bytes = if nodes.iter().all(is_like_first) {
            MAX_NAMES_BYTES.min(self.renderer.max_bytes / 3)
        } else {
            MAX_PREVIEW_BYTES
        };
        let preview = self.encoder.quote(&clip(&self.encoder.redact(&preview(&nodes)), max_bytes));
        // Among changes, a dash would say that the lines have gone.
        _ = write!(self.out.text, "{}{} more", "  ".repeat(depth), run[0].node.mark.unwrap_or('-'));
        if let Some(start) = nodes.iter().find_map(|node| node.start()) {
            self.out.folds.push((start, extent));
            _ = write!(self.out.text, " [ref={start}]");
        }
        _ = writeln!(self.out.text, ": {count} folded, from {preview}");
    }
}

/// The headings in a fold, or else the names of its controls if those are short, or else its first words.
fn preview(nodes: &[&Node]) -> String {
    let Some(first) = nodes.first() else { return String::new() };
    let headings = nodes.iter().take(200).flat_map(|node| node.walk()).filter(|node| node.role == "heading");
    let mut parts: Vec<String> = headings.take(8).map(|heading| heading.name.clone()).collect();
    if parts.is_empty() {
        // The controls of a record do not say which record it is.
        let is_record = |node: &&Node| {
            let words = node.children.iter().filter(|part| !part.has_ref).count();
            node.role == "row"
                || (node.is_one_line() && !node.is_leaf() && (node.has_ref || words * 2 >= node.children.len()))
        };
        let lines = nodes.iter().take(40).flat_map(|node| node.walk()).take_while(|node| !is_record(node));
        let names = lines.filter(|node| node.is_leaf()).map(|node| (node.has_ref, node.words(SHORT_NAME_BYTES)));
        let short = names.take_while(|(_, name)| name.len() <= SHORT_NAME_BYTES);
        parts = short.filter(|(has_ref, name)| *has_ref && !name.is_empty()).map(|(_, name)| name).collect();
    }
    if parts.is_empty() {
        let words = first.words(40);
        parts.push(if first.role == "more" { words } else { clip(&words, 50).into_owned() });
    }
    let with_headings = nodes.iter().skip(1).filter(|node| node.role == "more" && node.text.contains(", "));
    parts.extend(with_headings.map(|node| node.text.clone()));
    parts.join(", ")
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
