//! Finds the component and the rules behind a check's first findings.

use std::collections::{BTreeMap, HashMap};

use surefoot_browser::{Cause, Error, Findings, LayoutFault, Origin, Subject};
use surefoot_core::target::Ref;

use crate::state::tab::Tab;

/// For each kind of finding in a document. `browser_inspect` tells of the others.
const MAX_OF_KIND: usize = 5;
/// What can make a box wider than its room.
const WIDENING: &[&str] =
    &["width", "min-width", "flex-basis", "flex-shrink", "grid-template-columns", "text-wrap-mode", "left", "right"];

/// By the element, and by the width at which its rules were read, if they were.
#[derive(Default)]
pub struct Blame(HashMap<(Ref, Option<u32>), Origin>);

/// Elements, each with the properties to ask about.
type Questions = Vec<(u64, &'static [&'static str])>;

impl Blame {
    /// A finding stands without its origin, so a failure here costs only that.
    pub async fn find(tab: &Tab, documents: &[(u64, Findings)]) -> Self {
        let mut blame = Self::default();
        for ((width, document), elements) in questions(documents) {
            let origins = origins_at(tab, width, document, &elements).await.unwrap_or_default();
            let keys = elements.iter().map(|(element, _)| (Ref { document, element: *element }, width));
            blame.0.extend(keys.zip(origins));
        }
        blame
    }

    pub fn of(&self, document: u64, subject: &Subject, width: Option<u32>) -> Option<&Origin> {
        self.0.get(&(Ref { document, element: subject.element? }, width))
    }
}

/// By width and document.
fn questions(documents: &[(u64, Findings)]) -> BTreeMap<(Option<u32>, u64), Questions> {
    let mut all: BTreeMap<_, Questions> = BTreeMap::new();
    for (document, findings) in documents {
        let mut ask = |subject: &Subject, width, properties| {
            if let Some(element) = subject.element {
                all.entry((width, *document)).or_default().push((element, properties));
            }
        };
        for finding in findings.layout.iter().take(MAX_OF_KIND) {
            let properties = match finding.fault {
                LayoutFault::Overflow => WIDENING,
                LayoutFault::CutText => Cause::ClipsText.properties(),
                LayoutFault::Overlap => Cause::Covers.properties(),
            };
            ask(finding.culprit(), finding.widths.first().copied(), properties);
        }
        let images = findings.broken_images.iter().map(|(subject, _)| subject);
        let violations = findings.violations.iter().flatten().filter_map(|violation| violation.subjects.first());
        for subject in images.take(MAX_OF_KIND).chain(violations.take(MAX_OF_KIND)) {
            ask(subject, None, &[]);
        }
    }
    all
}

/// Which rules win depends on the width.
async fn origins_at(tab: &Tab, width: Option<u32>, document: u64, elements: &Questions) -> Result<Vec<Origin>, Error> {
    let origins = tab.page.inspector.origins(document, elements, &tab.page.source_maps);
    let Some(width) = width else { return origins.await };
    let mut check = tab.page.begin_check().await?;
    check.lay_out_at(width).await?;
    let origins = origins.await;
    check.end().await?;
    origins
}
