//! page_tool: lists and calls the tools that a page offers through WebMCP.

use serde_json::Value;
use surefoot_browser::{PageTool, ToolAnswer};
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::input;
use surefoot_core::{suggest, tool_schema};

use crate::broker::Act;
use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::show;
use crate::tabs::Tab;

const ANNOUNCEMENT_BYTES: usize = 2000;
const MAX_EVIDENCE_BYTES: usize = 4000;

/// Names the tools that came, changed or went since this client was last told, or with `all`, every one.
pub fn announce(call: &Call, tab: &Tab, all: bool, draft: &mut Draft) {
    let (tools, encoder) = (tab.page.tools(), tab.encoder());
    let known = show::with_view(call, tab, |view| std::mem::replace(&mut view.tools, tools.clone()));
    let new = tools.iter().filter(|tool| all || !known.iter().any(|old| old.is_defined_as(tool)));
    let line = |tool: &PageTool| {
        let signature = encoder.inline(&format!("{}{}", tool.name, tool_schema::signature(&tool.schema, 160)));
        format!("- {signature}: {}", encoder.quote(&clip(&tool.description, 160)))
    };
    add_within(draft, new.map(line), ANNOUNCEMENT_BYTES, "page_tool without a name lists them");
    let gone: Vec<&str> = known
        .iter()
        .filter(|old| !all && tools.iter().all(|tool| tool.name != old.name))
        .map(|old| old.name.as_str())
        .collect();
    if !gone.is_empty() {
        draft.add(Section::PageTools, format!("- no longer offered: {}", encoder.inline(&clip(&gone.join(", "), 200))));
    }
}

fn add_within(draft: &mut Draft, mut lines: impl Iterator<Item = String>, mut room: usize, advice: &str) {
    while let Some(line) = lines.next() {
        let Some(left) = room.checked_sub(line.len() + 1) else {
            return draft.add(Section::PageTools, format!("- and {} more; {advice}", lines.count() + 1));
        };
        room = left;
        draft.add(Section::PageTools, line);
    }
}

pub fn list(call: &Call, tab: &Tab) -> Draft {
    let (tools, encoder) = (tab.page.tools(), tab.encoder());
    let mut draft = Draft::read(call.tool(), format!("{} page tools", tools.len()));
    if tools.is_empty() {
        draft.add(Section::Result, "The page offers no tools. Use browser_snapshot, and act on its refs.");
    }
    let line = |tool: &PageTool| {
        let schema = encoder.json(&tool.schema);
        format!(
            "- {}: {}\n  - inputSchema: {}",
            encoder.inline(&tool.name),
            encoder.quote(&tool.description),
            clip(&schema, 4000)
        )
    };
    let room = draft.room(call.budget);
    add_within(&mut draft, tools.iter().map(line), room, "they can still be called by name");
    draft.witness("tools", tools.iter().take(200).map(|tool| tool.name.clone()).collect::<Vec<_>>());
    show::with_view(call, tab, |view| view.tools = tools);
    draft
}

pub async fn call(act: &mut Act<'_>, asked: &input::PageTool) -> Result<(), Fault> {
    let (name, input) = (asked.name.as_deref().unwrap_or_default(), asked.input.clone().unwrap_or_default());
    let mut whole = Value::from(input.clone());
    hide_passwords(&whole, false, act.tab());
    let encoder = act.tab().encoder();
    let mut action = act.hands.prepare_page(&act.traffic).await.map_err(|error| act.fault(&error))?;
    let tool = fresh_tool(act, name, &encoder)?;
    act.describe(format!("page tool {}", encoder.inline(&tool.name)));
    if let Err(mismatch) = tool_schema::check_input(&tool.schema, &whole) {
        let problems = mismatch.problems.iter().map(|problem| format!("- {}", encoder.inline(problem)));
        let schema = format!("- schema: {}", clip(&encoder.json(&mismatch.schema_part), 1500));
        return Err(Fault::refused(Code::InvalidInput, "the input does not fit the tool's schema.")
            .with_details(problems.chain([schema])));
    }

    whole.sort_all_objects();
    act.commit(&[&tool.origin, "page tool", &tool.name, &encoder.redact(&whole.to_string())]).await?;
    // The browser calls by name, so the last look at the definition comes right before the call.
    fresh_tool(act, name, &encoder)?;
    let patience = act.call.limits().navigation;
    let answer = act.send(action.call_tool(&tool, &input, patience)).await?;
    act.settle(action).await;
    let (output, is_error) = match answer {
        // A dialog holds the tool, and the reply says so.
        None => return Ok(()),
        Some(Some(ToolAnswer::Completed(output))) => (text_of(&output), output["isError"] == true),
        Some(Some(ToolAnswer::Failed(message))) => (message, true),
        Some(Some(ToolAnswer::Cancelled) | None) => {
            return Err(Fault::uncertain(
                Code::Timeout,
                "the tool gave no answer, and may have done part of its work. Check the page before repeating it.",
            ));
        }
    };
    let output = encoder.redact(&output);
    act.draft.witness("output", clip(&output, MAX_EVIDENCE_BYTES).into_owned());
    let room = act.draft.room(act.call.budget) * 2 / 3;
    let block = encoder.block(&clip(&output, room));
    if !output.is_empty() {
        act.draft.add(Section::Result, format!("Output (page data):\n{}", clip(&block, room)));
    }
    if block.len() > room {
        act.draft.note("the output was cut; ask the tool for less");
    }
    if is_error { Err(Fault::failed(Code::ToolError, "the tool reported an error.")) } else { Ok(()) }
}

/// The page's tool of that name, if it is still the one that this client was told of.
fn fresh_tool(act: &Act, name: &str, encoder: &Encoder) -> Result<PageTool, Fault> {
    let tools = act.tab().page.tools();
    let shown = encoder.quote(&clip(name, 130));
    let Some(tool) = tools.iter().find(|tool| tool.name == name) else {
        let hint = suggest::hint(name, tools.iter().map(|tool| tool.name.as_str()));
        let advice = if tools.is_empty() {
            "It offers none; act on its controls instead."
        } else {
            "page_tool without a name lists its tools."
        };
        return Err(Fault::refused(Code::NotFound, format!("the page has no tool {shown}.{hint} {advice}")));
    };
    let is_changed = show::with_view(act.call, act.tab(), |view| {
        view.tools.iter().any(|old| old.name == name && !old.is_defined_as(tool))
    });
    if is_changed {
        return Err(Fault::refused(
            Code::Stale,
            format!(
                "the page has changed its tool {shown} since you saw it. Call it again only if you mean the new one."
            ),
        ));
    }
    Ok(tool.clone())
}

fn hide_passwords(value: &Value, is_secret: bool, tab: &Tab) {
    let names_secret = |name: &str| {
        ["password", "passwd", "passphrase", "secret"].iter().any(|word| name.to_lowercase().contains(word))
    };
    match value {
        Value::String(text) if is_secret => tab.hide(std::slice::from_ref(text)),
        Value::Array(items) => items.iter().for_each(|item| hide_passwords(item, is_secret, tab)),
        Value::Object(fields) => {
            fields.iter().for_each(|(name, field)| hide_passwords(field, is_secret || names_secret(name), tab))
        }
        _ => {}
    }
}

/// Plain text where the tool gave that, or an MCP result of text parts. JSON otherwise.
fn text_of(output: &Value) -> String {
    let parts =
        output["content"].as_array().filter(|parts| !parts.is_empty() && output.get("structuredContent").is_none());
    let texts = parts.and_then(|parts| parts.iter().map(|part| part["text"].as_str()).collect::<Option<Vec<_>>>());
    match (output, texts) {
        (_, Some(texts)) => texts.join("\n"),
        // The browser's spelling of no result at all.
        (Value::String(text), _) if text == "undefined" => String::new(),
        (Value::String(text), _) => text.clone(),
        (other, _) => other.to_string(),
    }
}
