//! Checks a page's tools for its author: why there are none, and what would mislead an agent.

mod definitions;
mod documents;
mod rules;
pub mod sarif;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::rules::{RULES, Rule, Severity};
use crate::declared_tools::{Location, ToolInventory};
use crate::encode::{Encoder, clip};

pub const MAX_FINDINGS: usize = 1000;

/// These names are public. The message has passed the encoder; the rest is redacted, and encoded when printed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Finding {
    pub code: String,
    pub severity: Severity,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    pub message: String,
    pub location: Location,
    pub fix: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, TS)]
#[ts(rename = "LintReport")]
pub struct Report {
    pub errors: usize,
    pub warnings: usize,
    /// Errors first, and at most [`MAX_FINDINGS`]. The counts include the rest.
    pub findings: Vec<Finding>,
}

struct Linter<'a> {
    inventory: &'a ToolInventory,
    encoder: &'a Encoder,
    ignored: &'a [String],
    has_error: bool,
    report: Report,
}

/// Findings with an `ignored` code are left out.
pub fn lint(inventory: &ToolInventory, ignored: &[String], encoder: &Encoder) -> Report {
    let mut linter = Linter { inventory, encoder, ignored, has_error: false, report: Report::default() };
    linter.check_documents();
    linter.check_definitions();
    if inventory.tools.is_empty() && !linter.has_error {
        linter.add_finding(
            rules::NO_TOOLS,
            None,
            None,
            "No script registered a tool, and no form declares one.".into(),
        );
    }
    let mut report = linter.report;
    report.findings.sort_by_key(|finding| finding.severity);
    report.findings.truncate(MAX_FINDINGS);
    report
}

impl Linter<'_> {
    /// A finding without a location is reported at the page.
    fn add_finding(&mut self, rule: &Rule, tool: Option<&str>, location: Option<&Location>, message: String) {
        self.has_error |= rule.severity == Severity::Error;
        if self.ignored.iter().any(|code| code == rule.code) {
            return;
        }
        let count = match rule.severity {
            Severity::Error => &mut self.report.errors,
            Severity::Warning => &mut self.report.warnings,
        };
        *count += 1;
        if *count > MAX_FINDINGS {
            return;
        }
        let known = location.filter(|location| !location.url.is_empty()).cloned();
        let mut location = known.unwrap_or_else(|| Location { url: self.inventory.url.clone(), ..Location::default() });
        let tidy = |text: &str, max_bytes| clip(&self.encoder.redact(text), max_bytes).into_owned();
        // Reports get uploaded, and a query may hold a token.
        location.url = tidy(location.url.split(['?', '#']).next().unwrap_or_default(), 500);
        location.selector = location.selector.map(|selector| tidy(&selector, 300));
        let code = rule.code.to_owned();
        let fix = rule.fix.to_owned();
        let tool = tool.map(|name| tidy(name, 130));
        self.report.findings.push(Finding { code, severity: rule.severity, tool, message, location, fix });
    }

    fn quote(&self, text: &str) -> String {
        self.encoder.quote(&clip(&self.encoder.redact(text), 200))
    }
}

impl Report {
    pub fn summary(&self) -> String {
        format!("{}, {}", counted(self.errors, "error"), counted(self.warnings, "warning"))
    }

    /// How many findings are counted but not listed.
    pub fn omitted(&self) -> usize {
        (self.errors + self.warnings).saturating_sub(self.findings.len())
    }
}

impl Finding {
    /// Three lines: what, where, and the fix.
    pub fn describe(&self) -> String {
        let encoder = Encoder::default();
        let Location { url, line, column, selector } = &self.location;
        let mut place = encoder.inline(url);
        place.extend([line, column].into_iter().flatten().map(|number| format!(":{number}")));
        place.extend(selector.iter().map(|selector| format!(" {}", encoder.inline(selector))));
        format!("- {} {}: {}\n  at {place}\n  fix: {}", self.severity.as_str(), self.code, self.message, self.fix)
    }
}

/// `1 tool`, `2 tools`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
