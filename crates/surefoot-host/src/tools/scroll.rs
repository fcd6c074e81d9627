//! browser_scroll.

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::Scrolled;
use surefoot_core::error::ToolError;
use surefoot_core::tool::values::Direction;
use surefoot_core::tool::{Definition, StepRole, Tool, ToolKind, bundles};

use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::action::show::Style;
use crate::result::explain::invalid;
use crate::services::targets;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Scroll {
    /// A scrollable element, or one inside it. Default: the page. Without direction, any other is brought into view.
    pub target: Option<String>,
    /// Default: down.
    pub direction: Option<Direction>,
    /// How many screens: 1 by default.
    pub screens: Option<f64>,
}

impl Tool for Scroll {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::MOVE),
        command: Some("scroll"),
        positionals: &["target"],
        examples: &["scroll", "scroll e40 --direction bottom"],
        targets: &["target"],
        step_role: StepRole::Views,
        ..Definition::new::<Self>(
            "browser_scroll",
            ToolKind::Act,
            "Scroll the page or a list, and show what that brings.",
        )
    };
}

impl ActionHandler for Scroll {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let screens = self.screens.unwrap_or(1.0);
        if !(screens > 0.0 && screens <= 1000.0) {
            return Err(invalid("screens must be above 0 and at most 1,000."));
        }
        let target = targets::resolve_optional(cx.tab, self.target.as_deref()).await?;
        cx.tab.page.check().map_err(|error| cx.explain(&error))?;
        cx.describe("scroll".into());
        let input_lock = cx.input_lock;
        let traffic = std::sync::Arc::clone(&cx.traffic);
        let Some(mut action) = cx.send(input_lock.scroll(target, self.direction, screens, &traffic)).await? else {
            return Ok(());
        };
        cx.settle_and_keep(&mut action).await;
        // What the scroll loaded has made the list longer by now.
        let Ok(Scrolled { has_moved, position }) = action.scrolled().await else { return Ok(()) };
        if let Some(position) = position {
            cx.describe(if has_moved {
                format!("scroll to {position}%")
            } else {
                format!("scroll: it is at {position}% and goes no further")
            });
            cx.result.add_evidence("position", position);
            cx.set_verified(true);
        } else {
            cx.result.note("the page moves its content by itself, so its position is unknown");
        }
        cx.style = Style::Scrolled;
        Ok(())
    }
}
