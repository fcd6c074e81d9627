//! site_search.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::ToolError;
use surefoot_core::lint::counted;
use surefoot_core::receipt::{KnownTool, ToolEntry};
use surefoot_core::sites::{self, SiteTool};
use surefoot_core::tool::{Definition, Tool, ToolKind, bundles};

use super::Handler;
use super::common::output_file;
use crate::action::call::Call;
use crate::result::ToolResult;

const MAX_HITS: usize = 20;
const ADVICE: &str = "A site is known once a page with tools has been open, or after `surefoot sites scan URL`.";

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct SiteSearch {
    /// What the tool should do, or part of a site's name. Without it, every site is listed.
    pub query: Option<String>,
}

impl Tool for SiteSearch {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::SITES),
        ..Definition::new::<Self>("site_search", ToolKind::HostRead, "Search the tools that sites were seen to offer.")
    };
}

impl Handler for SiteSearch {
    async fn run(&self, call: &Call<'_>) -> Result<ToolResult, ToolError> {
        let pages = call.services.sites.all().await?;
        let encoder = Encoder::default();
        let Some(query) = self.query.as_deref().filter(|query| !query.trim().is_empty()) else {
            let all = sites::site_tools(&pages);
            let by_site: Vec<(&str, Vec<&str>)> = all
                .chunk_by(|one, other| one.site == other.site)
                .map(|tools| (tools[0].site, tools.iter().map(|tool| tool.name).collect()))
                .collect();
            let mut result = begin(call, format!("{} with tools", counted(by_site.len(), "site")), by_site.is_empty());
            let line = |(site, names): &(&str, Vec<&str>)| {
                format!("- {site}: {}", encoder.inline(&clip(&names.join(", "), 200)))
            };
            output_file::list_within(call.budget, &mut result, by_site.iter().map(line), "give a query");
            result.add_evidence(
                "sites",
                by_site.iter().map(|(site, names)| json!({ "site": site, "tools": names })).collect::<Vec<_>>(),
            );
            return Ok(result);
        };
        let hits = sites::search(&pages, query, MAX_HITS);
        let mut result = begin(call, format!("{} found", counted(hits.len(), "tool")), hits.is_empty());
        let line = |hit: &SiteTool| {
            format!(
                "- {} at {}: {}",
                encoder.inline(hit.name),
                encoder.inline(&hit.url),
                encoder.quote(hit.description)
            )
        };
        output_file::list_within(call.budget, &mut result, hits.iter().map(line), "narrow the query");
        let entry = |hit: SiteTool| {
            ToolEntry::Known(KnownTool {
                site: hit.site.into(),
                url: hit.url,
                name: hit.name.into(),
                description: hit.description.into(),
            })
        };
        result.receipt.evidence.tools = Some(hits.into_iter().map(entry).collect());
        Ok(result)
    }
}

fn begin(call: &Call, summary: String, is_empty: bool) -> ToolResult {
    let mut result = ToolResult::read(call.tool(), summary);
    if is_empty {
        result.print(format!("{}. {ADVICE}", result.receipt.summary));
    }
    result
}
