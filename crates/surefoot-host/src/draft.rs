//! A reply in the making. Sections come out in a fixed order, the verdict first.

use serde_json::Value;
use surefoot_core::encode::clip;
use surefoot_core::evidence::verdict::Effect;
use surefoot_core::fault::Fault;
use surefoot_core::receipt::{Image, Outcome, Receipt, Reply};

/// A reply's size, unless more is asked for.
pub const BUDGET_BYTES: usize = 10_000;
/// Kept free for headings and for notices that come after the content was fitted.
const RESERVE_BYTES: usize = 400;
const MAX_VERDICT_BYTES: usize = 1500;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Result,
    OpenTabs,
    Page,
    Modal,
    PageTools,
    Changes,
    Snapshot,
    Events,
}

/// Every text in it has passed the encoder.
#[derive(Debug)]
pub struct Draft {
    pub receipt: Receipt,
    pub images: Vec<Image>,
    /// What the action did to the site.
    pub effect: Effect,
    /// A read that succeeds just gives what it read.
    pub has_verdict: bool,
    lines: Vec<(Section, String)>,
}

impl Draft {
    pub fn read(tool: &str, summary: impl Into<String>) -> Self {
        Self { has_verdict: false, ..Self::of(Receipt::new(tool, Outcome::Verified, summary)) }
    }

    pub fn of(receipt: Receipt) -> Self {
        Self { receipt, images: Vec::new(), effect: Effect::Refused, has_verdict: true, lines: Vec::new() }
    }

    pub fn fault(tool: &str, fault: Fault) -> Self {
        let mut draft = Self::read(tool, "");
        draft.fail(fault);
        draft
    }

    /// Makes the fault the verdict, after what was being done.
    pub fn fail(&mut self, fault: Fault) {
        let receipt = &mut self.receipt;
        // The control that was just named is not named again.
        let subject = fault.message.find("[ref=").and_then(|at| Some(at + fault.message[at..].find(']')? + 1));
        let summary = match subject.map(|end| fault.message.split_at(end)) {
            Some((subject, rest)) if receipt.summary.ends_with(subject) => format!("{}: it{rest}", receipt.summary),
            _ if receipt.summary.is_empty() => fault.message,
            _ => format!("{}: {}", receipt.summary, fault.message),
        };
        receipt.summary = clip(&summary, MAX_VERDICT_BYTES).into_owned();
        (receipt.outcome, receipt.code) = (fault.outcome, Some(fault.code.as_str().to_owned()));
        self.has_verdict = true;
        self.lines.splice(..0, fault.details.into_iter().map(|line| (Section::Result, line)));
    }

    pub fn add(&mut self, section: Section, text: impl Into<String>) {
        self.lines.push((section, text.into()));
    }

    pub fn note(&mut self, text: impl AsRef<str>) {
        self.add(Section::Result, format!("- {}", text.as_ref()));
    }

    pub fn witness(&mut self, what: impl Into<String>, value: impl Into<Value>) {
        self.receipt.evidence.insert(what.into(), value.into());
    }

    /// Removes a section's lines, and gives them.
    pub fn take(&mut self, section: Section) -> Vec<String> {
        self.lines.extract_if(.., |(other, _)| *other == section).map(|(_, text)| text).collect()
    }

    /// Takes in a step of a batch.
    pub fn absorb(&mut self, step: Self) {
        if step.has_verdict {
            self.add(Section::Result, step.receipt.verdict());
        }
        // Only the last state of the page is still true.
        let is_superseded = |section: &Section| {
            matches!(section, Section::Page | Section::Modal | Section::OpenTabs)
                && step.lines.iter().any(|(other, _)| other == section)
        };
        self.lines.retain(|(section, _)| !is_superseded(section));
        self.lines.extend(step.lines);
        self.images.extend(step.images);
    }

    /// How many bytes of `budget` are still free.
    pub fn room(&self, budget: usize) -> usize {
        let used = self.receipt.summary.len() + self.lines.iter().map(|(_, text)| text.len() + 1).sum::<usize>();
        budget.saturating_sub(used + RESERVE_BYTES).max(RESERVE_BYTES)
    }

    pub fn has(&self, section: Section) -> bool {
        self.lines.iter().any(|(other, _)| *other == section)
    }

    pub fn finish(mut self) -> Reply {
        if self.has_verdict {
            self.lines.insert(0, (Section::Result, self.receipt.verdict()));
        }
        self.lines.sort_by_key(|(section, _)| *section);
        let mut parts: Vec<&str> = Vec::new();
        for lines in self.lines.chunk_by(|a, b| a.0 == b.0) {
            parts.push(match lines[0].0 {
                Section::Result if self.receipt.outcome.is_error() => "### Error",
                Section::Result => "### Result",
                Section::OpenTabs => "### Open tabs",
                Section::Page => "### Page",
                Section::Modal => "### Modal state",
                Section::PageTools => "### Page tools",
                Section::Changes => "### Changes",
                Section::Snapshot => "### Snapshot",
                Section::Events => "### Events",
            });
            parts.extend(lines.iter().map(|(_, text)| text.as_str()));
        }
        Reply { text: parts.join("\n"), images: self.images, receipt: self.receipt }
    }
}
