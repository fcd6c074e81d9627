//! browser_console_messages.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use surefoot_browser::ConsoleMessage;
use surefoot_core::credentials::redact_fields;
use surefoot_core::error::ToolError;
use surefoot_core::tool::values::Level;
use surefoot_core::tool::{Definition, Tool, ToolKind, bundles};

use super::common::{cookie_values, output_file};
use crate::action::broker::ReadHandler;
use crate::action::call::Call;
use crate::result::ToolResult;
use crate::state::tab::Tab;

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

#[async_trait]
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
        let line = |message: &ConsoleMessage| {
            let source = match message.source.as_str() {
                "" => String::new(),
                source => format!(" @ {}", encoder.inline(&redact_fields(source))),
            };
            let kind = encoder.inline(&message.kind.to_uppercase());
            format!("[{kind}] {}{source}", encoder.inline(&redact_fields(&message.text())))
        };
        let lines = messages.iter().filter(|message| message.level <= level).map(line).collect();
        output_file::lines(call, file.as_deref(), "Console", lines, "Give a graver level, or filename.", &mut result)?;
        Ok(result)
    }
}

/// Models still write `onlyErrors`, from earlier versions of Playwright MCP.
fn normalize(arguments: &mut Map<String, Value>) {
    if arguments.shift_remove("onlyErrors").is_some_and(|is_on| is_on == true) {
        arguments.entry("level").or_insert("error".into());
    }
}
