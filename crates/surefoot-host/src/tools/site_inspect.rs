//! site_tools and site_lint.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use surefoot_core::declared_tools::{DeclaredTool, ToolInventory};
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::lint::{self, Finding, RULES, counted};
use surefoot_core::receipt::ToolEntry;
use surefoot_core::suggest;
use surefoot_core::tool::{Definition, TabRequirement, Tool, ToolKind, bundles};

use super::Handler;
use super::common::output_file;
use super::common::visit::{self, Visit};
use crate::action::call::Call;
use crate::action::tab_choice;
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::services::files;
use crate::services::sites::survey;

const MAX_LISTING_BYTES: usize = 4 << 20;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct SiteTools {
    /// The page, which is opened in a tab of its own and closed again. Default: the current tab.
    pub url: Option<String>,
    /// Seconds to wait for late tools once the page has settled, up to 20.
    pub wait: Option<f64>,
}

impl Tool for SiteTools {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::SITES),
        command: Some("tools"),
        positionals: &["url"],
        examples: &["tools", "tools localhost:3000 --save tools.json", "tools localhost:3000 --against tools.json"],
        help: "To call one: surefoot open URL && surefoot page-tool NAME '{\"argument\":\"value\"}'\n",
        ..Definition::new::<Self>(
            "site_tools",
            ToolKind::HostAct,
            "List a page's WebMCP tools. page-tool calls one in the current tab.",
        )
    };
}

impl Handler for SiteTools {
    async fn run(&self, call: &Call<'_>) -> Result<ToolResult, ToolError> {
        let (survey, encoder) = survey(call, self.url.as_deref(), self.wait, false).await?;
        let listing = encoder.redact_all(&json!(survey.tools));
        if listing.to_string().len() > MAX_LISTING_BYTES {
            let message =
                format!("the page's tools take over {} MiB. page_tool can search them.", MAX_LISTING_BYTES >> 20);
            return Err(ToolError::failed(Code::NotAllowed, message));
        }
        let tools: Vec<DeclaredTool> = serde_json::from_value(listing).unwrap_or_default();
        let mut result = begin(call, &survey, &encoder, &counted(tools.len(), "tool"));
        output_file::list_within(
            call.budget,
            &mut result,
            tools.iter().map(DeclaredTool::describe),
            "page_tool can search them",
        );
        result.receipt.evidence.tools = Some(tools.into_iter().map(|tool| ToolEntry::Whole(Box::new(tool))).collect());
        Ok(result)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    Error,
    Warning,
    Never,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SiteLint {
    /// The page, which is opened in a tab of its own and closed again. Default: the current tab.
    pub url: Option<String>,
    /// Seconds to wait for late tools once the page has settled, up to 20.
    pub wait: Option<f64>,
    /// The mildest finding that fails the check. Default: error.
    pub fail_on: Option<FailOn>,
    /// Codes to leave out, such as missing_hints.
    pub ignore: Option<Vec<String>>,
}

impl Tool for SiteLint {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::SITES),
        command: Some("lint"),
        positionals: &["url"],
        examples: &["lint localhost:3000", "lint localhost:3000 --fail-on warning --sarif lint.sarif"],
        ..Definition::new::<Self>(
            "site_lint",
            ToolKind::HostAct,
            "Check a page's WebMCP tools, or say why it has none.",
        )
    };
}

impl Handler for SiteLint {
    async fn run(&self, call: &Call<'_>) -> Result<ToolResult, ToolError> {
        let lists = self.ignore.iter().flatten();
        let ignored: Vec<String> = lists.flat_map(|list| list.split(',')).map(|code| code.trim().to_owned()).collect();
        if let Some(unknown) = ignored.iter().find(|code| RULES.iter().all(|rule| rule.code != *code)) {
            let hint = suggest::hint(unknown, RULES.iter().map(|rule| rule.code));
            return Err(invalid(format!(
                "no finding has the code {}.{hint}",
                Encoder::default().quote(&clip(unknown, 60))
            )));
        }
        let (survey, encoder) = survey(call, self.url.as_deref(), self.wait, true).await?;
        // Compiling a thousand schemas must not hold up other clients.
        let linted = tokio::task::spawn_blocking(move || (lint::lint(&survey, &ignored, &encoder), survey, encoder));
        let broken = |_| {
            ToolError::failed(
                Code::BrowserError,
                "a bug in surefoot ended the check. Please report it, with host.log from surefoot's home.",
            )
        };
        let (report, survey, encoder) = call.cancellable(linted).await?.map_err(broken)?;
        let summary = format!("{} in {}", report.summary(), counted(survey.tools.len(), "tool"));
        let mut result = begin(call, &survey, &encoder, &summary);
        let failing = match self.fail_on.unwrap_or(FailOn::Error) {
            FailOn::Error => report.errors,
            FailOn::Warning => report.errors + report.warnings,
            FailOn::Never => 0,
        };
        if failing > 0 {
            let summary = std::mem::take(&mut result.receipt.summary);
            result.fail(ToolError::failed(Code::LintFailed, summary));
        }
        output_file::list_within(
            call.budget,
            &mut result,
            report.findings.iter().map(Finding::describe),
            "fix these, or ignore their codes",
        );
        let evidence = &mut result.receipt.evidence;
        evidence.errors = Some(report.errors);
        evidence.warnings = Some(report.warnings);
        evidence.findings = Some(report.findings);
        Ok(result)
    }
}

fn begin(call: &Call, survey: &ToolInventory, encoder: &Encoder, summary: &str) -> ToolResult {
    let url = clip(&encoder.redact(survey.url.split(['?', '#']).next().unwrap_or_default()), 500).into_owned();
    let mut result = ToolResult::read(call.tool(), format!("{summary} at {}", encoder.inline(&url)));
    result.receipt.url = Some(url);
    result.has_headline = true;
    result
}

/// Of the current tab, or of `url` in a tab of its own.
async fn survey(
    call: &Call<'_>,
    url: Option<&str>,
    wait: Option<f64>,
    is_deep: bool,
) -> Result<(ToolInventory, Encoder), ToolError> {
    let wait = visit::wait_of(wait)?;
    let Some(url) = url else {
        let tab = tab_choice::choose(call, TabRequirement::Existing).await?.tab;
        visit::wait_for_late_tools(call, wait).await?;
        let read = call.cancellable(survey::read(&tab, is_deep)).await??;
        // The client is shown the tools, so a call of one is not stale.
        if !is_deep {
            call.with_view(&tab, |view| view.tools = tab.page.tools.list());
        }
        return Ok(read);
    };
    let url = files::address(url, call.settings)?;
    let session = visit::visitor(&call.state.profiles, call.settings, call.session)?;
    let visit = Visit::open(call, &session, call.settings).await?;
    let surveyed = async {
        visit.go(&url, wait).await?;
        let read = call.cancellable(survey::read(visit.tab(), is_deep)).await??;
        if !visit.tab().profile.is_isolated() {
            call.services.sites.learn(visit.tab()).await;
        }
        Ok(read)
    };
    let surveyed = surveyed.await;
    visit.close().await;
    surveyed
}
