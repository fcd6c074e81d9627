//! Why an element looks as it does, and what is wrong with a page.

use serde::Deserialize;
use ts_rs::TS;

use super::{Cause, Rectangle};

/// An element as its developer knows it.
#[derive(Debug, Clone, Deserialize, TS)]
pub struct Subject {
    /// The number in its ref. Nothing if it has left the page.
    pub element: Option<u64>,
    /// Such as `p#total.price`.
    pub selector: String,
    pub words: String,
}

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ElementFacts {
    pub subject: Subject,
    pub role: String,
    pub name: String,
    pub name_source: NameSource,
    /// Within its document's viewport. Nothing if it has no box.
    pub area: Option<Rectangle>,
    /// The computed values that say how it is laid out, without those that are as usual.
    pub layout: Vec<(String, String)>,
    pub obstacles: Vec<Obstacle>,
    /// Each property that can have no effect on it, with the declaration that is the reason.
    pub idle_properties: Vec<(String, String)>,
}

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum NameSource {
    None,
    Content,
    Attribute(String),
    /// Its label, its legend, or what `aria-labelledby` names.
    Element(Subject),
}

/// Something that hides, clips or covers an element.
#[derive(Debug, Deserialize, TS)]
pub struct Obstacle {
    pub cause: Cause,
    /// The element itself, one around it, or the one that covers it.
    pub by: Subject,
}

/// One of the components that made an element, as its framework tells it. All of it is the page's.
#[derive(Debug, Default, Deserialize, TS)]
#[serde(default)]
pub struct ComponentHint {
    pub name: String,
    /// A source file, or the address of a script if `column` is given.
    pub file: String,
    /// Both count from 1.
    pub line: Option<u32>,
    pub column: Option<u32>,
}

/// What a check found in one document.
#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Findings {
    pub layout: Vec<LayoutFinding>,
    /// The page has more text than was compared.
    pub is_layout_partial: bool,
    /// It does not ask phones to lay it out at their own width.
    pub lacks_viewport: bool,
    /// Each with its address.
    pub broken_images: Vec<(Subject, String)>,
    /// Nothing if axe-core did not finish.
    pub violations: Option<Vec<Violation>>,
    pub vitals: Vitals,
}

#[derive(Debug, Deserialize, TS)]
pub struct LayoutFinding {
    pub fault: LayoutFault,
    pub subject: Subject,
    /// What cuts it, or what it overlaps.
    pub other: Option<Subject>,
    pub widths: Vec<u32>,
    /// By how much, at the first of those widths.
    pub pixels: u32,
}

impl LayoutFinding {
    /// The element whose style makes the fault.
    pub fn culprit(&self) -> &Subject {
        self.other.as_ref().filter(|_| self.fault == LayoutFault::CutText).unwrap_or(&self.subject)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum LayoutFault {
    Overflow,
    CutText,
    Overlap,
}

/// One of axe-core's rules that the page breaks.
#[derive(Debug, Deserialize, TS)]
pub struct Violation {
    pub rule: String,
    pub impact: String,
    pub help: String,
    /// What axe-core says of the first subject, if that adds to `help`.
    pub detail: String,
    /// The first few of `count`.
    pub subjects: Vec<Subject>,
    pub count: usize,
}

/// Each is missing until the browser has measured it.
#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Vitals {
    pub largest_paint: Option<Vital>,
    pub layout_shift: Option<Vital>,
    pub interaction: Option<Vital>,
}

#[derive(Debug, Deserialize, TS)]
pub struct Vital {
    /// Milliseconds, or for layout shifts their score.
    pub value: f64,
    /// What was painted, moved or used.
    pub subject: Option<Subject>,
    /// For a shift, what is likely to have pushed the subject.
    pub pusher: Option<Subject>,
}

/// How a picture of the page differs from an earlier one.
#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Difference {
    pub size_before: (u32, u32),
    pub size: (u32, u32),
    /// The largest few of `count`.
    pub regions: Vec<ChangedRegion>,
    pub count: usize,
    /// A PNG in base64, if anything differs.
    pub picture: Option<String>,
}

#[derive(Debug, Deserialize, TS)]
pub struct ChangedRegion {
    /// Within the page.
    pub area: Rectangle,
    pub subject: Subject,
}
