//! Reads what a page offers through WebMCP, for listing and checking it.

use surefoot_browser::{PageTool, ToolHints, ToolRejection, ToolSource};
use surefoot_core::declared_tools::{
    Annotations, DeclaredTool, DeclaredToolKind, Location, RejectedRegistration, ToolInventory,
};
use surefoot_core::encode::Encoder;
use surefoot_core::error::ToolError;

use crate::state::tab::Tab;

/// With `is_deep`, also what the linter needs to know of each document.
pub async fn read(tab: &Tab, is_deep: bool) -> Result<(ToolInventory, Encoder), ToolError> {
    let page = &tab.page;
    let explain = |error| tab.explain(&error);
    page.check().map_err(explain)?;
    let rejections = page.tools.rejections().await.into_iter().map(rejection).collect();
    let documents = if is_deep { page.survey.documents().await.map_err(explain)? } else { Vec::new() };
    let mut tools: Vec<DeclaredTool> = page.tools.list().into_iter().map(offer).collect();
    // The order in which forms and scripts register differs from load to load.
    tools.sort_by(|one, other| (&one.name, &one.origin).cmp(&(&other.name, &other.origin)));
    Ok((ToolInventory { url: page.status().url, tools, rejections, documents }, tab.encoder()))
}

pub fn offer(tool: PageTool) -> DeclaredTool {
    let ToolHints { read_only, consequential, untrusted_content } = tool.hints;
    let [read_only_hint, consequential_hint, untrusted_content_hint] =
        [read_only, consequential, untrusted_content].map(|hint| hint == Some(true));
    let annotations = Annotations { read_only_hint, consequential_hint, untrusted_content_hint };
    DeclaredTool {
        name: tool.name,
        origin: tool.is_third_party.then_some(tool.origin),
        description: tool.description,
        kind: match tool.form {
            None => DeclaredToolKind::Script,
            Some(form) if form.autosubmits => DeclaredToolKind::AutosubmitForm,
            Some(_) => DeclaredToolKind::Form,
        },
        annotations: (tool.hints != ToolHints::default()).then_some(annotations),
        input_schema: tool.schema,
        source: tool.source.map(location),
        is_legacy: tool.is_legacy,
        has_lost_schema: tool.has_lost_schema,
    }
}

fn rejection(rejected: ToolRejection) -> RejectedRegistration {
    let reason = format!("{}: {}", rejected.error, rejected.message);
    RejectedRegistration { name: rejected.tool, reason, source: rejected.source.map(location) }
}

fn location(ToolSource { url, line, column }: ToolSource) -> Location {
    Location { url, line: Some(line.max(1)), column: Some(column.max(1)), selector: None }
}
