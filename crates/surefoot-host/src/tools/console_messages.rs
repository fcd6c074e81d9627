//! browser_console_messages.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use surefoot_browser::ConsoleMessage;
use surefoot_core::credentials::redact_fields;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::ToolError;
use surefoot_core::receipt::PageError;
use surefoot_core::tool::values::Level;
use surefoot_core::tool::{Definition, Tool, ToolKind, bundles};
use tokio::time::Instant;

use super::common::output_file;
use crate::action::call::Call;
use crate::action::handlers::ReadHandler;
use crate::result::ToolResult;
use crate::services::{cookie_values, page_errors};
use crate::state::tab::Tab;

const MAX_FIRST_ERRORS: usize = 10;

/// A message with its repeats. It has passed the encoder.
struct Line {
    text: String,
    count: usize,
    is_own: bool,
    is_error: bool,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct ConsoleMessages {
    /// The mildest level to show. Default: --console-level, else info.
    pub level: Option<Level>,
    /// Earlier pages of the tab too, as far as they were kept.
    #[serde(default)]
    pub all: bool,
    /// Save to this file in the project, in place of the reply.
    pub filename: Option<String>,
}

impl Tool for ConsoleMessages {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::LOGS),
        command: Some("console-messages"),
        examples: &["console-messages --level error"],
        is_playwright_default: true,
        normalize,
        ..Definition::new::<Self>("browser_console_messages", ToolKind::Read, "Show the page's console.")
    };
}

impl ReadHandler for ConsoleMessages {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        let file = output_file::destination(call, self.filename.as_deref())?;
        let was_kept = tab.page.console.is_kept();
        let messages = tab.page.console.read(self.all).await.map_err(|error| tab.explain(&error))?;
        let encoder = cookie_values::encoder_if_possible(tab).await;
        let level = self.level.or(call.settings.console_level).unwrap_or_default();
        let count = |level: Level| messages.iter().filter(|message| message.level == level).count();
        let total = messages.len();
        let errors = count(Level::Error);
        let warnings = count(Level::Warning);

        let mut result = ToolResult::read(call.tool(), format!("{total} console messages"));
        result.receipt.evidence.errors = Some(errors);
        result.receipt.evidence.warnings = Some(warnings);
        result.print(format!("Total messages: {total} (Errors: {errors}, Warnings: {warnings})"));
        if self.all && !was_kept {
            result.note("Earlier pages' messages are kept from now on; --console-level keeps them from the start.");
        }
        let wanted: Vec<_> = messages.iter().filter(|message| message.level <= level).collect();
        let mut lines = merged(call, tab, &wanted, &encoder).await;
        if ConsoleMessage::are_cut_short(&messages) {
            lines.splice(..0, lost_errors(call, tab, &lines).await);
        }
        // These lines tell of every error, so no note has to repeat one.
        if !tab.is_held_by_other(call.session.id) {
            tab.page.errors.take_untold(Instant::now(), &[]);
        }
        match file {
            Some(path) => output_file::lines(
                call,
                Some(&path),
                "Console",
                lines.iter().map(Line::shown).collect(),
                "",
                &mut result,
            )?,
            None => fit(lines, call.budget, &mut result),
        }
        Ok(result)
    }
}

/// In the order in which each first came, with those of other sites last.
async fn merged(call: &Call<'_>, tab: &Tab, messages: &[&ConsoleMessage], encoder: &Encoder) -> Vec<Line> {
    let deadline = page_errors::map_deadline(tab);
    let page_url = tab.page.status().url;
    let mut lines: Vec<Line> = Vec::new();
    for message in messages {
        let own: Vec<_> = message.stack.iter().filter(|place| place.is_of_site(&page_url)).cloned().collect();
        let is_own = !own.is_empty() || message.stack.is_empty();
        let place = if is_own {
            tab.page.source_maps.own_frames(&own, 1, deadline).await.pop()
        } else {
            message.stack.first().cloned()
        };
        let name = place.map(|place| page_errors::place_name(&place, &page_url, call.settings));
        let at = name.map(|name| format!(" @ {}", encoder.inline(&redact_fields(&name)))).unwrap_or_default();
        let kind = encoder.inline(&message.kind.to_uppercase());
        let text = format!("[{kind}] {}{at}", encoder.inline(&redact_fields(message.text().trim_end())));
        match lines.iter_mut().find(|line| line.text == text) {
            Some(line) => line.count += 1,
            None => lines.push(Line { text, count: 1, is_own, is_error: message.level == Level::Error }),
        }
    }
    lines.sort_by_key(|line| !line.is_own);
    lines
}

/// The page's first errors, where a flood has pushed them out of the browser's own list.
async fn lost_errors(call: &Call<'_>, tab: &Tab, kept: &[Line]) -> Vec<Line> {
    let mut errors = tab.page.errors.of_page();
    errors.retain(|error| error.is_uncaught());
    errors.truncate(MAX_FIRST_ERRORS);
    let mut described = page_errors::describe(tab, &errors, Instant::now(), call.settings).await;
    described.retain(|error| !kept.iter().any(|line| line.text.contains(&error.message)));
    let line = |error: PageError| {
        let at = error.at.map(|at| format!(" @ {}", Encoder::default().inline(&at))).unwrap_or_default();
        let text = format!("[ERROR] Uncaught {}{at}", Encoder::default().inline(&error.message));
        Line { text, count: error.count, is_own: true, is_error: true }
    };
    described.into_iter().map(line).collect()
}

/// Where not all fit, the site's first errors are kept, then its latest messages, and then those of other sites.
fn fit(lines: Vec<Line>, budget: usize, result: &mut ToolResult) {
    let numbered = || lines.iter().enumerate();
    let first_errors = numbered().filter(|(_, line)| line.is_own && line.is_error).take(MAX_FIRST_ERRORS);
    let latest = |is_own| numbered().rev().filter(move |(_, line)| line.is_own == is_own);
    let mut room = result.room(budget);
    let mut kept = BTreeMap::new();
    for (index, line) in first_errors.chain(latest(true)).chain(latest(false)) {
        if let Entry::Vacant(entry) = kept.entry(index) {
            let shown = clip(&line.shown(), budget / 4).into_owned();
            let Some(left) = room.checked_sub(shown.len() + 1) else { break };
            room = left;
            entry.insert(shown);
        }
    }
    if kept.len() < lines.len() {
        result.note(format!(
            "{} did not fit. Give a higher level, such as error, or filename.",
            lines.len() - kept.len()
        ));
    }
    for line in kept.into_values() {
        result.print(line);
    }
}

impl Line {
    fn shown(&self) -> String {
        if self.count > 1 { format!("{} ({} times)", self.text, self.count) } else { self.text.clone() }
    }
}

/// Models still write `onlyErrors`, from earlier versions of Playwright MCP.
fn normalize(arguments: &mut Map<String, Value>) {
    if arguments.shift_remove("onlyErrors").is_some_and(|is_on| is_on == true) {
        arguments.entry("level").or_insert("error".into());
    }
}
