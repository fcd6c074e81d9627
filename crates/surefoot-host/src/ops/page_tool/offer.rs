//! Tells a client of a page's tools: a line each when they appear, and schemas when it asks.

use std::collections::{HashMap, HashSet};

use surefoot_browser::PageTool;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::fault::Fault;
use surefoot_core::rank::{self, Passage};
use surefoot_core::tool_schema;

use super::outcome;
use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::tabs::Tab;
use crate::{explain, show};

const ANNOUNCEMENT_BYTES: usize = 2000;
const LISTED_SCHEMA_BYTES: usize = 2000;
const MAX_HITS: usize = 10;
const MAX_NAMES_IN_RECEIPT: usize = 200;
const SEARCH_ADVICE: &str = "page_tool with find searches them all";

/// Names the tools that came, changed or went since this client was last told, or with `all`, every one.
pub fn announce(call: &Call, tab: &Tab, all: bool, draft: &mut Draft) {
    // Nobody will read the reply of a cancelled call.
    if call.cancel.is_cancelled() || call.settings.no_webmcp {
        return;
    }
    outcome::tell_answers(call, tab, draft);
    let tools = tab.page.tools.list();
    let known = show::with_view(call, tab, |view| std::mem::take(&mut view.tools));
    if tools.is_empty() && known.is_empty() {
        return;
    }
    let (encoder, before) = (tab.encoder(), by_name(&known));
    let is_new =
        |tool: &&PageTool| all || before.get(tool.full_name.as_str()).is_none_or(|old| !old.is_defined_as(tool));
    let new: Vec<&PageTool> = tools.iter().filter(is_new).collect();
    let details = [Detail::Signature, Detail::Name];
    let shown = add_within(draft, &new, &details, ANNOUNCEMENT_BYTES, &encoder);

    let now = by_name(&tools);
    let gone: Vec<&str> =
        known.iter().map(|old| old.full_name.as_str()).filter(|name| !all && !now.contains_key(name)).collect();
    if !gone.is_empty() {
        draft.add(Section::PageTools, format!("- no longer offered: {}", encoder.inline(&clip(&gone.join(", "), 200))));
    }
    remember(call, tab, tools, &known, &shown);
}

pub async fn list(call: &Call<'_>, tab: &Tab, find: Option<&str>) -> Result<Draft, Fault> {
    let encoder = tab.encoder();
    if tab.page.status().dialog.is_none() {
        tab.page.check().map_err(|error| explain::fault(&error, &encoder))?;
    }
    tab.page.tools.refresh_all().await;
    let tools = tab.page.tools.list();
    let hits = find.map_or_else(|| tools.iter().collect(), |query| search(query, &tools));
    let count = if find.is_some() { format!("{} of {}", hits.len(), tools.len()) } else { tools.len().to_string() };
    let mut draft = Draft::read(call.tool(), format!("{count} page tools"));
    if tools.is_empty() {
        draft.add(Section::Result, "The page offers no tools. Use browser_snapshot, and act on its refs.");
    } else if hits.is_empty() {
        draft.add(
            Section::Result,
            format!("None of the page's {} tools matches. Try other words, or leave find out.", tools.len()),
        );
    } else if hits.len() < tools.len() {
        draft.add(Section::Result, format!("{count} page tools"));
    }
    outcome::tell_answers(call, tab, &mut draft);
    let room = draft.room(call.budget);
    let schema_bytes = if hits.len() == 1 { room.saturating_sub(2500) } else { LISTED_SCHEMA_BYTES };
    let shown =
        add_within(&mut draft, &hits, &[Detail::Schema(schema_bytes), Detail::Signature, Detail::Name], room, &encoder);
    draft.witness(
        "tools",
        hits.iter().take(MAX_NAMES_IN_RECEIPT).map(|tool| tool.full_name.clone()).collect::<Vec<_>>(),
    );
    let known = show::with_view(call, tab, |view| std::mem::take(&mut view.tools));
    remember(call, tab, tools, &known, &shown);
    Ok(draft)
}

/// The tools of that very name, or else the best for those words.
fn search<'a>(query: &str, tools: &'a [PageTool]) -> Vec<&'a PageTool> {
    let named: Vec<&PageTool> = tools.iter().filter(|tool| tool.name == query || tool.full_name == query).collect();
    if !named.is_empty() {
        return named;
    }
    let words = |tool: &PageTool| {
        let parameters =
            tool.schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys().take(30));
        parameters.fold(format!("{} {}", tool.name.replace(['_', '.', '-'], " "), tool.description), |words, name| {
            words + " " + name
        })
    };
    let texts: Vec<String> = tools.iter().map(words).collect();
    let passages: Vec<Passage> = texts.iter().map(|text| Passage { text, section: 0, is_control: false }).collect();
    let ranking = rank::rank(&clip(query, 500).replace('_', " "), &passages, &[], MAX_HITS);
    ranking.hits.into_iter().filter_map(|index| tools.get(index)).collect()
}

fn by_name(tools: &[PageTool]) -> HashMap<&str, &PageTool> {
    tools.iter().map(|tool| (tool.full_name.as_str(), tool)).collect()
}

/// A new definition counts as seen only once it has been shown.
fn remember(call: &Call, tab: &Tab, mut tools: Vec<PageTool>, known: &[PageTool], shown: &HashSet<String>) {
    let before = by_name(known);
    for tool in tools.iter_mut().filter(|tool| !shown.contains(&tool.full_name)) {
        if let Some(old) = before.get(tool.full_name.as_str()).filter(|old| !old.is_defined_as(tool)) {
            *tool = (*old).clone();
        }
    }
    show::with_view(call, tab, |view| view.tools = tools);
}

#[derive(Clone, Copy)]
enum Detail {
    Schema(usize),
    Signature,
    Name,
}

/// Adds the tools in the first of `details` that lets them all fit, or as many as fit in the last. Returns those shown.
fn add_within(
    draft: &mut Draft,
    tools: &[&PageTool],
    details: &[Detail],
    room: usize,
    encoder: &Encoder,
) -> HashSet<String> {
    let (mut lines, mut is_cut_down) = (Vec::new(), false);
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
    lines.into_iter().chain(is_cut_down.then_some(advice)).for_each(|line| draft.add(Section::PageTools, line));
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
