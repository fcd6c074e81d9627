//! browser_pdf_save.

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_core::error::ToolError;
use surefoot_core::tool::{Definition, Tool, ToolKind, bundles};

use super::common::output_file;
use crate::action::call::Call;
use crate::action::handlers::ReadHandler;
use crate::result::ToolResult;
use crate::services::files;
use crate::state::tab::Tab;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct SavePdf {
    /// A file in the project, ending in .pdf. Default: a new one in the output folder.
    pub filename: Option<String>,
}

impl Tool for SavePdf {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::PDF),
        command: Some("pdf"),
        positionals: &["filename"],
        examples: &["pdf invoice.pdf"],
        ..Definition::new::<Self>("browser_pdf_save", ToolKind::Read, "Print to a PDF file.")
    };
}

impl ReadHandler for SavePdf {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        let named = self.filename.as_deref().map(|name| output_file::with_ending(call, name, &["pdf"])).transpose()?;
        let bytes = tab.page.screen.pdf(call.deadline()).await.map_err(|error| tab.explain(&error))?;
        let mut result = ToolResult::read(call.tool(), format!("PDF of {} bytes", bytes.len()));
        output_file::write(
            call.settings,
            &named.unwrap_or_else(|| files::unnamed(call.settings, "page", "pdf")),
            "Page as PDF",
            &bytes,
            &mut result,
        )?;
        Ok(result)
    }
}
