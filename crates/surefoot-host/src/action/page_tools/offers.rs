//! Tells a client of a page's tools: a line each when they appear, and schemas when it asks.

use std::collections::{HashMap, HashSet};

use surefoot_browser::PageTool;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::tool_schema;

use super::answers;
use crate::action::call::Call;
use crate::result::{Line, ToolResult};
use crate::state::tab::Tab;

const ANNOUNCEMENT_BYTES: usize = 2000;

const SEARCH_ADVICE: &str = "page_tool with find searches them all";

/// Names the tools that came, changed or went since this client was last told, or with `all`, every one.
pub fn announce(call: &Call, tab: &Tab, all: bool, result: &mut ToolResult) {
    // Nobody will read the reply of a cancelled call.
    if call.cancel.is_cancelled() || call.settings.no_webmcp {
        return;
    }
    answers::report_between_actions(call, tab, result);
    let tools = tab.page.tools.list();
    let known = call.with_view(tab, |view| std::mem::take(&mut view.tools));
    if tools.is_empty() && known.is_empty() {
        return;
    }
    let encoder = tab.encoder();
    let before = by_name(&known);
    let is_new =
        |tool: &&PageTool| all || before.get(tool.full_name.as_str()).is_none_or(|old| !old.is_defined_as(tool));
    let new: Vec<&PageTool> = tools.iter().filter(is_new).collect();
    let details = [Detail::Signature, Detail::Name];
    let shown = add_within(result, &new, &details, ANNOUNCEMENT_BYTES, &encoder);
    // Or the few that changed would pass for all that there are.
    if !new.is_empty() && new.len() < tools.len() {
        result.page_tools.push(Line::Note(format!("and {} as before", tools.len() - new.len())));
    }

    let now = by_name(&tools);
    let gone: Vec<&str> =
        known.iter().map(|old| old.full_name.as_str()).filter(|name| !all && !now.contains_key(name)).collect();
    if !gone.is_empty() {
        result
            .page_tools
            .push(Line::Note(format!("no longer offered: {}", encoder.inline(&clip(&gone.join(", "), 200)))));
    }
    remember(call, tab, tools, &known, &shown);
}

fn by_name(tools: &[PageTool]) -> HashMap<&str, &PageTool> {
    tools.iter().map(|tool| (tool.full_name.as_str(), tool)).collect()
}

/// A new definition counts as seen only once it has been shown.
pub fn remember(call: &Call, tab: &Tab, mut tools: Vec<PageTool>, known: &[PageTool], shown: &HashSet<String>) {
    let before = by_name(known);
    for tool in tools.iter_mut().filter(|tool| !shown.contains(&tool.full_name)) {
        if let Some(old) = before.get(tool.full_name.as_str()).filter(|old| !old.is_defined_as(tool)) {
            *tool = (*old).clone();
        }
    }
    call.with_view(tab, |view| view.tools = tools);
}

#[derive(Clone, Copy)]
pub enum Detail {
    Schema(usize),
    Signature,
    Name,
}

/// Adds the tools in the first of `details` that lets them all fit, or as many as fit in the last. Returns those shown.
pub fn add_within(
    result: &mut ToolResult,
    tools: &[&PageTool],
    details: &[Detail],
    room: usize,
    encoder: &Encoder,
) -> HashSet<String> {
    let mut lines = Vec::new();
    let mut is_cut_down = false;
    for detail in details {
        let all = tools.iter().map(|tool| match detail {
            Detail::Schema(bytes) => whole(tool, *bytes, encoder),
            Detail::Signature => brief(tool, true, encoder),
            Detail::Name => brief(tool, false, encoder),
        });
        let fitting = all.scan(room, |room, line| {
            *room = room.checked_sub(line.len() + 1)?;
            Some(line)
        });
        lines = fitting.collect();
        if lines.len() == tools.len() {
            break;
        }
        is_cut_down = true;
    }
    let shown = tools.iter().take(lines.len()).map(|tool| tool.full_name.clone()).collect();
    let advice = match tools.len() - lines.len() {
        0 => "- page_tool with a name as find gives that tool's schema".into(),
        more => format!("- and {more} more; {SEARCH_ADVICE}, and gives schemas"),
    };
    result.page_tools.extend(lines.into_iter().chain(is_cut_down.then_some(advice)).map(Line::Text));
    shown
}

pub fn brief(tool: &PageTool, has_signature: bool, encoder: &Encoder) -> String {
    let signature = if has_signature { tool_schema::signature(&tool.schema, 160) } else { String::new() };
    let description = encoder.quote(&clip(&encoder.redact(&tool.description), if has_signature { 160 } else { 80 }));
    format!("- {}{}: {description}", encoder.inline(&format!("{}{signature}", tool.full_name)), marks(tool, encoder))
}

pub fn whole(tool: &PageTool, schema_bytes: usize, encoder: &Encoder) -> String {
    let line =
        format!("- {}{}: {}", encoder.inline(&tool.full_name), marks(tool, encoder), encoder.quote(&tool.description));
    match &tool.schema {
        _ if tool.has_lost_schema => format!("{line}\n  - its inputSchema is too large or deep to show"),
        serde_json::Value::Null => line,
        schema => format!("{line}\n  - inputSchema: {}", clip(&encoder.json(schema), schema_bytes)),
    }
}

/// Hints keep the page's own names for them, since they are its claims and not ours.
pub fn marks(tool: &PageTool, encoder: &Encoder) -> String {
    let third_party = format!("third-party {}", encoder.inline(&clip(&tool.origin, 300)));
    let marks = [
        (tool.is_third_party, third_party.as_str()),
        (tool.form.is_some_and(|form| !form.autosubmits), "waits for submit"),
        (tool.hints.read_only == Some(true), "readOnlyHint"),
        (tool.hints.consequential == Some(true), "consequentialHint"),
        (tool.hints.untrusted_content == Some(true), "untrustedContentHint"),
    ];
    marks.iter().filter(|(applies, _)| *applies).fold(String::new(), |marks, (_, mark)| marks + " [" + mark + "]")
}
