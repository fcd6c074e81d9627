//! Turns a tool's result into the text that a model reads. Code that needs a fact takes it from the receipt or from
//! `sections`, never from the text.

mod render;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use surefoot_core::error::ToolError;
use surefoot_core::receipt::{Image, Receipt};
use surefoot_core::secret::Redactor;

use crate::result::ToolResult;

/// The answer to one call.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    text: String,
    #[serde(default)]
    sections: Sections,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    pub receipt: Receipt,
}

/// The lines under each heading. No section is empty.
type Sections = BTreeMap<Section, Vec<String>>;

/// In the order of the reply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Section {
    /// The verdict, and what the tool has to say.
    Result,
    OpenTabs,
    Page,
    Modal,
    PageTools,
    Changes,
    Snapshot,
    Events,
    /// What happened after the reply was made, while a person was asked.
    SinceThen,
}

impl Reply {
    pub(crate) fn of(result: ToolResult) -> Self {
        Self::assemble(render::sections(&result), result.images, result.receipt)
    }

    /// A reply that a front end makes itself.
    pub fn new(receipt: Receipt, lines: Vec<String>) -> Self {
        Self::assemble(Sections::from([(Section::Result, lines)]), Vec::new(), receipt)
    }

    /// For an error that no page had a part in, such as a host that went away.
    pub fn of_error(tool: &str, error: &ToolError) -> Self {
        let receipt = Receipt::of_error(tool, error);
        let headline = receipt.headline();
        Self::new(receipt, vec![headline])
    }

    fn assemble(mut sections: Sections, images: Vec<Image>, receipt: Receipt) -> Self {
        sections.retain(|_, lines| !lines.is_empty());
        Self { text: render::text(&sections, receipt.outcome, true), sections, images, receipt }
    }

    /// What the model reads, the verdict first.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// For a person, who needs no heading above the verdict.
    pub fn body(&self) -> String {
        render::text(&self.sections, self.receipt.outcome, false)
    }

    pub fn lines(&self, section: Section) -> &[String] {
        self.sections.get(&section).map_or(&[], Vec::as_slice)
    }

    /// What follows the verdict, in a reply that has one.
    pub fn after_headline(&self) -> &[String] {
        self.lines(Section::Result).get(1..).unwrap_or_default()
    }

    pub fn edit_lines(self, section: Section, edit: impl FnOnce(&mut Vec<String>)) -> Self {
        let Self { mut sections, images, receipt, .. } = self;
        edit(sections.entry(section).or_default());
        Self::assemble(sections, images, receipt)
    }

    /// The same lines, under the heading of that receipt's outcome.
    pub fn with_receipt(self, receipt: Receipt) -> Self {
        Self::assemble(self.sections, self.images, receipt)
    }

    /// The last exit for whatever did not pass a tab's encoder.
    pub(crate) fn redacted(self, redactors: &[Arc<Redactor>]) -> Self {
        if redactors.is_empty() {
            return self;
        }
        let Self { mut sections, images, mut receipt, .. } = self;
        for redactor in redactors {
            redactor.redact_receipt(&mut receipt);
            for line in sections.values_mut().flatten() {
                redactor.redact_reply_text(line);
            }
        }
        Self::assemble(sections, images, receipt)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::result::{Event, Modal, PageFact, Tree};
    use surefoot_core::error::Code;
    use surefoot_core::receipt::Outcome;

    #[test]
    fn sections_come_in_a_fixed_order_with_the_verdict_first() {
        let label = r#"button "Go" [ref=e2]"#;
        let mut result = ToolResult::of(Receipt::new("browser_click", Outcome::Delivered, format!("click {label}")));
        result.events.push(Event::TabClosed(3));
        result.snapshots.push(Tree { text: "- main".into(), explains_folds: false, has_cut_text: false });
        result.modals.push(Modal::FileChooser);
        result.page.push(PageFact::Url("https://a.test/".into()));
        result.note("a note");
        result.last_named = Some(label.into());
        result.fail(ToolError::refused(Code::Disabled, "is disabled.").about(label).with_details(["why".into()]));
        let wanted = [
            "### Error",
            r#"refused: click button "Go" [ref=e2]: it is disabled."#,
            "why",
            "- a note",
            "### Page",
            "- Page URL: https://a.test/",
            "### Modal state",
            "- [File chooser]: can be handled by browser_file_upload",
            "### Snapshot",
            "```yaml",
            "- main",
            "```",
            "### Events",
            "- Tab t3 has closed.",
        ];
        let reply = Reply::of(result);
        assert_eq!(reply.text(), wanted.join("\n"));
        assert_eq!(reply.body(), wanted[1..].join("\n"));
    }
}
