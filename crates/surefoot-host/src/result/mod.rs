//! What a tool gives back. `reply` turns it into text; no code reads that text.

pub mod explain;
mod parts;
#[cfg(test)]
mod tests;
pub mod wording;

use serde_json::Value;
use surefoot_core::encode::clip;
use surefoot_core::error::ToolError;
use surefoot_core::evidence::verdict::Effect;
use surefoot_core::receipt::{Image, Outcome, Receipt};

pub use self::parts::{Event, Line, Modal, PageFact, Tree};

/// A reply's size, unless more is asked for.
pub const BUDGET_BYTES: usize = 10_000;
/// Kept free for headings and for notices that come after the content was fitted.
const RESERVE_BYTES: usize = 400;
const MAX_HEADLINE_BYTES: usize = 1500;

/// Every text in it has passed the encoder.
#[derive(Debug)]
pub struct ToolResult {
    pub receipt: Receipt,
    /// Why the call did not succeed. The receipt's summary also says what was being done.
    pub error: Option<ToolError>,
    /// The label of the control that the receipt's summary ends with.
    pub last_named: Option<String>,
    /// What the action did to the site.
    pub effect: Effect,
    /// The action's control is one that a person would expect to send something, other than a search or a sign-in.
    pub is_meant_to_send: bool,
    /// What the page showed during the action and may show no longer. These have not passed the encoder.
    pub gone_texts: Vec<String>,
    /// A read that succeeds just gives what it read.
    pub has_headline: bool,
    /// What the tool itself has to say.
    pub output: Vec<Line>,
    pub open_tabs: Vec<Line>,
    /// Filled when the client arrives at a page.
    pub page: Vec<PageFact>,
    pub modals: Vec<Modal>,
    pub page_tools: Vec<Line>,
    pub changes: Vec<Tree>,
    pub snapshots: Vec<Tree>,
    pub events: Vec<Event>,
    /// What a person has pointed at, with their notes.
    pub pointed: Vec<String>,
    pub images: Vec<Image>,
}

impl ToolResult {
    pub fn of(receipt: Receipt) -> Self {
        Self {
            receipt,
            error: None,
            last_named: None,
            effect: Effect::Refused,
            is_meant_to_send: false,
            gone_texts: Vec::new(),
            has_headline: true,
            output: Vec::new(),
            open_tabs: Vec::new(),
            page: Vec::new(),
            modals: Vec::new(),
            page_tools: Vec::new(),
            changes: Vec::new(),
            snapshots: Vec::new(),
            events: Vec::new(),
            pointed: Vec::new(),
            images: Vec::new(),
        }
    }

    pub fn read(tool: &str, summary: impl Into<String>) -> Self {
        Self { has_headline: false, ..Self::of(Receipt::new(tool, Outcome::Verified, summary)) }
    }

    /// A read whose summary is also its first line.
    pub fn saying(tool: &str, summary: impl Into<String>) -> Self {
        let mut result = Self::read(tool, summary);
        result.print(result.receipt.summary.clone());
        result
    }

    pub fn of_error(tool: &str, error: ToolError) -> Self {
        let mut result = Self::read(tool, "");
        result.fail(error);
        result
    }

    /// Makes the error the verdict, after what was being done.
    pub fn fail(&mut self, error: ToolError) {
        let receipt = &mut self.receipt;
        let summary = match error.subject.as_ref().filter(|subject| Some(&subject.label) == self.last_named.as_ref()) {
            Some(subject) => format!("{}: it {}", receipt.summary, subject.predicate),
            None if receipt.summary.is_empty() => error.message.clone(),
            None => format!("{}: {}", receipt.summary, error.message),
        };
        receipt.summary = clip(&summary, MAX_HEADLINE_BYTES).into_owned();
        receipt.outcome = error.outcome;
        receipt.code = Some(error.code);
        self.has_headline = true;
        self.output.splice(..0, error.details.iter().cloned().map(Line::Text));
        self.error = Some(error);
    }

    pub fn print(&mut self, text: impl Into<String>) {
        self.output.push(Line::Text(text.into()));
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.output.push(Line::Note(text.into()));
    }

    /// A value for the caller, under the name of what was read.
    pub fn add_evidence(&mut self, what: impl Into<String>, value: impl Into<Value>) {
        self.receipt.evidence.values.insert(what.into(), value.into());
    }

    /// Takes in the result of a call in a batch.
    pub fn append(&mut self, next: Self) {
        if next.has_headline {
            self.print(next.receipt.headline());
        }
        self.output.extend(next.output);
        self.page_tools.extend(next.page_tools);
        self.changes.extend(next.changes);
        self.snapshots.extend(next.snapshots);
        self.events.extend(next.events);
        self.images.extend(next.images);
        // Only the last state of the page is still true.
        replace_if_any(&mut self.page, next.page);
        replace_if_any(&mut self.modals, next.modals);
        replace_if_any(&mut self.open_tabs, next.open_tabs);
    }

    /// How many bytes of `budget` are still free.
    pub fn room(&self, budget: usize) -> usize {
        let lines = self.output.iter().chain(&self.open_tabs).chain(&self.page_tools).map(Line::size);
        let trees = self.changes.iter().chain(&self.snapshots).map(Tree::size);
        let news = self.modals.iter().map(Modal::size).chain(self.events.iter().map(Event::size));
        let used: usize = lines.chain(trees).chain(news).chain(self.page.iter().map(PageFact::size)).sum();
        budget.saturating_sub(self.receipt.summary.len() + used + RESERVE_BYTES).max(RESERVE_BYTES)
    }

    /// Whether it tells of a new page, or of a change to the page or its tools.
    pub fn shows_page(&self) -> bool {
        !(self.page.is_empty() && self.changes.is_empty() && self.snapshots.is_empty() && self.page_tools.is_empty())
    }

    /// Whether it tells of a dialog, a popup, a download or the like.
    pub fn shows_surroundings(&self) -> bool {
        !(self.modals.is_empty() && self.events.is_empty())
    }
}

fn replace_if_any<T>(earlier: &mut Vec<T>, later: Vec<T>) {
    if !later.is_empty() {
        *earlier = later;
    }
}
