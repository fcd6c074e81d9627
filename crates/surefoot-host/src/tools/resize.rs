//! browser_resize.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_core::error::ToolError;
use surefoot_core::tool::{Behavior, Definition, TabRequirement, Tool, ToolKind, bundles};

use crate::action::broker::ActionHandler;
use crate::action::context::ActionContext;
use crate::action::show::Style;
use crate::result::explain::invalid;

const SIDE_PIXELS: std::ops::RangeInclusive<f64> = 1.0..=10_000.0;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Resize {
    /// CSS pixels, from 1 to 10,000.
    pub width: f64,
    /// CSS pixels, from 1 to 10,000.
    pub height: f64,
}

impl Tool for Resize {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::WINDOW),
        command: Some("resize"),
        positionals: &["width", "height"],
        examples: &["resize 390 844"],
        is_playwright_default: true,
        ..Definition::new::<Self>("browser_resize", ToolKind::Act, "Set the tab's size.")
    };

    fn behavior(&self) -> Behavior {
        Behavior { tab: TabRequirement::Any, ..Behavior::default() }
    }
}

#[async_trait]
impl ActionHandler for Resize {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let Self { width, height } = *self;
        if !SIDE_PIXELS.contains(&width) || !SIDE_PIXELS.contains(&height) {
            return Err(invalid("width and height are from 1 to 10,000."));
        }
        let size = (width.round() as u32, height.round() as u32);
        cx.describe(format!("resize to {}x{}", size.0, size.1));
        let mut action = cx.input_lock.prepare_page(None, &cx.traffic).await.map_err(|error| cx.explain(&error))?;
        cx.send(action.resize(size)).await?;
        cx.settle(action).await;
        // A phone lays a page out at whatever width the page asks for.
        let now = cx.tab.page.screen.view_size().await.ok();
        if let Some((width, height)) = now {
            cx.result.add_evidence("viewport", vec![width, height]);
        }
        cx.set_verified(now == Some(size));
        cx.style = Style::Scrolled;
        Ok(())
    }
}
