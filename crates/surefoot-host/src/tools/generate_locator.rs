//! browser_generate_locator.

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_core::error::ToolError;
use surefoot_core::tool::{Definition, Tool, ToolKind, bundles};

use crate::action::call::Call;
use crate::action::handlers::ReadHandler;
use crate::result::ToolResult;
use crate::services::targets;
use crate::state::tab::Tab;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct GenerateLocator {
    /// The element.
    pub target: String,
}

impl Tool for GenerateLocator {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::TESTING),
        targets: &["target"],
        ..Definition::new::<Self>(
            "browser_generate_locator",
            ToolKind::Read,
            "Give a Playwright locator that finds only this element.",
        )
    };
}

impl ReadHandler for GenerateLocator {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        let target = targets::resolve(tab, &self.target).await?;
        let code = async {
            tab.add_passwords(&tab.page.content.passwords().await?);
            tab.page.locators.locator_of(target).await
        };
        let code = code.await.map_err(|error| tab.explain(&error))?;
        let encoder = tab.encoder();
        let mut result = ToolResult::read(call.tool(), "locator");
        result.print(encoder.inline(&code));
        result.receipt.evidence.value = Some(encoder.redact(&code).into_owned().into());
        Ok(result)
    }
}
