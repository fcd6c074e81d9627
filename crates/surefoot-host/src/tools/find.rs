//! browser_find.

use schemars::JsonSchema;
use serde::Deserialize;

use surefoot_core::encode::clip;
use surefoot_core::error::ToolError;

use surefoot_core::tool::{Definition, StepValue, Tool, ToolKind};

use super::common::output_file;
use crate::action::call::Call;
use crate::action::handlers::ReadHandler;
use crate::action::search::{self, Query};
use crate::result::ToolResult;
use crate::result::explain::invalid;
use crate::state::tab::Tab;

const MAX_HITS: usize = 50;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Find {
    /// Words or a question. Hits are ranked, so the wording need not be the page's. A | parts alternatives.
    pub text: Option<String>,
    /// A regular expression in place of text, bare or as /pattern/i.
    pub regex: Option<String>,
    /// How many hits: 8 by default, 50 at most.
    pub max_results: Option<usize>,
    /// Save to this file in the project, in place of the reply.
    pub filename: Option<String>,
}

impl Tool for Find {
    const DEFINITION: Definition = Definition {
        command: Some("find"),
        positionals: &["text"],
        examples: &["find 'cancel my subscription'", "find --regex '/order \\d+/i'"],
        rare_arguments: &["filename"],
        step_value: StepValue::ReplyText,
        ..Definition::new::<Self>(
            "browser_find",
            ToolKind::Read,
            "Search the whole page; gives rows and passages with refs. Far cheaper than a snapshot.",
        )
    };
}

impl ReadHandler for Find {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        let query = match (&self.text, &self.regex) {
            (Some(words), None) => Query::Words(words),
            (None, Some(pattern)) => Query::Pattern(pattern),
            _ => return Err(invalid("give either text or regex.")),
        };
        query.check()?;
        let file = output_file::destination(call, self.filename.as_deref())?;
        let budget = if file.is_some() { output_file::FILE_BYTES } else { call.budget };
        let limit = self.max_results.unwrap_or(search::DEFAULT_HITS).clamp(1, MAX_HITS);
        let mut result = ToolResult::read(call.tool(), "");
        let count = search::search(call, tab, query, limit, budget, &mut result).await?;
        result.receipt.summary = format!("{count} matches for {}", tab.encoder().quote(&clip(query.text(), 100)));
        result.add_evidence("matches", count);
        if let Some(path) = file {
            output_file::move_output(call, &path, "Matches", &mut result)?;
        }
        Ok(result)
    }
}
