//! Reads what a page offers through WebMCP, for listing and checking it.

use surefoot_browser::{PageTool, ToolHints, ToolSource, ToolTrouble};
use surefoot_core::encode::Encoder;
use surefoot_core::fault::Fault;
use surefoot_core::survey::{Annotations, Location, Offer, OfferKind, Rejection, Survey};

use crate::state::tab::Tab;

/// With `is_deep`, also what the linter needs to know of each document.
pub async fn read(tab: &Tab, is_deep: bool) -> Result<(Survey, Encoder), Fault> {
    let page = &tab.page;
    let fault = |error| tab.explain(&error);
    page.check().map_err(fault)?;
    let rejections = page.tool_troubles().await.into_iter().map(rejection).collect();
    let documents = if is_deep { page.survey().await.map_err(fault)? } else { Vec::new() };
    let mut tools: Vec<Offer> = page.tools().into_iter().map(offer).collect();
    // The order in which forms and scripts register differs from load to load.
    tools.sort_by(|one, other| (&one.name, &one.origin).cmp(&(&other.name, &other.origin)));
    Ok((Survey { url: page.status().url, tools, rejections, documents }, tab.encoder()))
}

pub fn offer(tool: PageTool) -> Offer {
    let ToolHints { read_only, consequential, untrusted_content } = tool.hints;
    let [read_only_hint, consequential_hint, untrusted_content_hint] =
        [read_only, consequential, untrusted_content].map(|hint| hint == Some(true));
    let annotations = Annotations { read_only_hint, consequential_hint, untrusted_content_hint };
    Offer {
        name: tool.name,
        origin: tool.is_third_party.then_some(tool.origin),
        description: tool.description,
        kind: match tool.form {
            None => OfferKind::Script,
            Some(form) if form.autosubmits => OfferKind::AutosubmitForm,
            Some(_) => OfferKind::Form,
        },
        annotations: (tool.hints != ToolHints::default()).then_some(annotations),
        input_schema: tool.schema,
        source: tool.source.map(location),
        is_legacy: tool.is_legacy,
        has_lost_schema: tool.has_lost_schema,
    }
}

fn rejection(trouble: ToolTrouble) -> Rejection {
    let reason = format!("{}: {}", trouble.error, trouble.message);
    Rejection { name: trouble.tool, reason, source: trouble.source.map(location) }
}

fn location(ToolSource { url, line, column }: ToolSource) -> Location {
    Location { url, line: Some(line.max(1)), column: Some(column.max(1)), selector: None }
}
