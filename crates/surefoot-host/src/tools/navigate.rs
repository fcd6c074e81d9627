//! browser_navigate.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use surefoot_core::error::ToolError;
use surefoot_core::tool::{Behavior, Definition, StepRole, TabRequirement, Tool, ToolKind};

use super::common::navigation;
use crate::action::call::Call;
use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::services::files;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Navigate {
    /// The address, or the path of a page in the project. Without a scheme: http for loopback, else https.
    pub url: String,
}

impl Tool for Navigate {
    const DEFINITION: Definition = Definition {
        command: Some("open"),
        positionals: &["url"],
        examples: &["open example.com", "open localhost:3000/login", "open ./game/index.html"],
        address: Some("url"),
        step_role: StepRole::Navigates,
        ..Definition::new::<Self>(
            "browser_navigate",
            ToolKind::Act,
            "Open a URL or a project's HTML file, and show the page.",
        )
    };

    fn behavior(&self) -> Behavior {
        Behavior {
            tab: TabRequirement::Any,
            leaves_page: true,
            shows_other_page: true,
            opens_page: true,
            ..Behavior::default()
        }
    }
}

impl ActionHandler for Navigate {
    fn check(&self, call: &Call) -> Result<(), ToolError> {
        files::address(&self.url, call.settings).map(drop)
    }

    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        cx.needs_no_refs_after = true;
        navigation::open(cx, &self.url).await
    }
}
