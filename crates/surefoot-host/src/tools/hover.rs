//! browser_hover.

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::Purpose;
use surefoot_core::error::ToolError;
use surefoot_core::tool::{Definition, StepRole, Tool, ToolKind, bundles};

use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::services::targets;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Hover {
    /// A ref, role "name", text=words or CSS.
    pub target: String,
}

impl Tool for Hover {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::MOVE),
        command: Some("hover"),
        positionals: &["target"],
        examples: &["hover 'link \"Products\"'"],
        is_playwright_default: true,
        targets: &["target"],
        step_role: StepRole::Views,
        ..Definition::new::<Self>("browser_hover", ToolKind::Act, "Move the pointer onto an element.")
    };
}

impl ActionHandler for Hover {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let target = targets::resolve(cx.tab, &self.target).await?;
        let mut action = cx.ready(target, Purpose::Hover).await?;
        cx.describe_on("hover", &action.control.line);
        cx.send(action.hover()).await?;
        cx.settle(action).await;
        Ok(())
    }
}
