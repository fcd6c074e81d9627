//! browser_read.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::tool::values::Format;
use surefoot_core::tool::{Definition, StepValue, Tool, ToolKind};

use crate::action::call::Call;
use crate::action::handlers::ReadHandler;
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::services::targets;
use crate::state::tab::Tab;

const MAX_OFFSET: usize = 10_000_000;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Read {
    /// What to read. Default: the page's main content.
    pub target: Option<String>,
    /// Read this attribute in place of the content.
    pub attribute: Option<String>,
    /// Default: text.
    pub format: Option<Format>,
    /// Start at this character, to go on where a long reply ended.
    pub offset: Option<usize>,
}

impl Tool for Read {
    const DEFINITION: Definition = Definition {
        command: Some("read"),
        positionals: &["target"],
        examples: &["read --format markdown", "read main --attribute data-turn", "read table --format table"],
        targets: &["target"],
        step_value: StepValue::Read,
        ..Definition::new::<Self>(
            "browser_read",
            ToolKind::Read,
            "Read content or an attribute; says absent if missing.",
        )
    };
}

impl ReadHandler for Read {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        let explain = |error| tab.explain(&error);
        let offset = self.offset.unwrap_or_default();
        if offset > MAX_OFFSET {
            return Err(invalid("offset must be at most 10,000,000."));
        }
        let mut result = ToolResult::read(call.tool(), "read");
        let target = match targets::resolve_optional(tab, self.target.as_deref()).await {
            // That nothing matches is an answer.
            Err(missing) if missing.code == Code::NotFound => {
                absent(&mut result, &missing.message);
                for line in missing.details {
                    result.print(line);
                }
                return Ok(result);
            }
            target => target?,
        };
        tab.add_passwords(&tab.page.content.passwords().await.map_err(explain)?);
        let encoder = tab.encoder();
        let (content, lack) = match (&self.attribute, target) {
            (Some(name), Some(target)) => (
                tab.page.elements.attribute(target, name).await.map_err(explain)?,
                format!("the element has no attribute {}.", encoder.quote(&clip(name, 100))),
            ),
            (Some(_), None) => return Err(invalid("attribute needs a target.")),
            (None, _) => {
                // The page script counts in UTF-16 units, of which a character may be two.
                let content =
                    tab.page.content.read(target, self.format.unwrap_or_default(), (offset + call.budget) * 2).await;
                (content.map_err(explain)?, "there is no table there.".into())
            }
        };
        match content {
            Some(content) => quote_from(&mut result, &encoder.redact(&content), offset, call.budget, &encoder),
            None => absent(&mut result, &lack),
        }
        Ok(result)
    }
}

fn absent(result: &mut ToolResult, why: &str) {
    result.receipt.summary = "absent".into();
    result.receipt.evidence.value = Some(Value::Null);
    result.print(format!("absent: {why}"));
}

/// As much as fits, from the character at `offset`, and how to get the rest.
fn quote_from(result: &mut ToolResult, content: &str, offset: usize, budget: usize, encoder: &Encoder) {
    let rest = &content[content.char_indices().nth(offset).map_or(content.len(), |(at, _)| at)..];
    let room = result.room(budget);
    let mut end = rest.floor_char_boundary(room);
    // Quoting makes it longer.
    while encoder.block(&rest[..end]).len() > room {
        end = rest.floor_char_boundary(end * 9 / 10);
    }
    if end < rest.len() {
        end = rest[..end].rfind('\n').filter(|at| *at > end / 2).map_or(end, |at| at + 1);
    }
    let part = &rest[..end];
    result.receipt.evidence.value = Some(part.into());
    let shown = match part {
        "" if offset > 0 => format!("empty: the content ends at offset {}.", content.chars().count()),
        "" => "empty".into(),
        part => encoder.block(part),
    };
    result.print(shown);
    if end < rest.len() {
        let next = offset + part.chars().count();
        result.receipt.evidence.next_offset = Some(next);
        result.note(format!("There is more: read again with offset {next}, or use browser_find."));
    }
}
