//! browser_resize.

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_core::devices::Device;
use surefoot_core::encode::clip;
use surefoot_core::error::ToolError;
use surefoot_core::settings::Settings;
use surefoot_core::tool::{Behavior, Definition, TabRequirement, Tool, ToolKind, bundles};

use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::action::show::Style;
use crate::result::explain::invalid;

const OWN_DEVICE: &str = "default";
const SIDE_PIXELS: std::ops::RangeInclusive<f64> = 1.0..=10_000.0;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Resize {
    /// CSS pixels, from 1 to 10,000.
    pub width: Option<f64>,
    /// CSS pixels, from 1 to 10,000.
    pub height: Option<f64>,
    /// A phone or tablet as --device names it, such as "iPhone 15". With "default", the tab is again what it was opened as.
    pub device: Option<String>,
}

impl Tool for Resize {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::WINDOW),
        command: Some("resize"),
        positionals: &["width", "height"],
        examples: &["resize 390 844", "resize --device 'Pixel 10'"],
        is_playwright_default: true,
        ..Definition::new::<Self>("browser_resize", ToolKind::Act, "Set the tab's size, or emulate a device.")
    };

    fn behavior(&self) -> Behavior {
        Behavior { tab: TabRequirement::Any, ..Behavior::default() }
    }
}

impl ActionHandler for Resize {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let mut size = self.size()?;
        let name = self.device.as_deref().map(str::trim);
        let mut device = Settings { viewport_size: size, ..Settings::default() };
        match name {
            Some(OWN_DEVICE) if size.is_some() => return Err(invalid("device \"default\" takes no width and height.")),
            Some(OWN_DEVICE) | None => {}
            Some(name) => {
                let advise =
                    |why| invalid(format!("surefoot {why} Names are as in Playwright, such as \"iPhone 15\"."));
                Device::named(&clip(name, 80)).map_err(advise)?.fill_in(&mut device);
                size = device.viewport_size;
            }
        }
        let at = size.map(|(width, height)| format!("{width}x{height}"));
        cx.describe(match (name, at) {
            (None, at) => format!("resize to {}", at.ok_or_else(|| invalid("give width and height, or device."))?),
            (Some(name), Some(at)) => format!("emulate {name} at {at}"),
            (Some(_), None) => "emulate what the tab was opened as".into(),
        });
        let mut action = cx.input_lock.prepare_page(None, &cx.traffic).await.map_err(|error| cx.explain(&error))?;
        match size.filter(|_| name.is_none()) {
            Some(size) => cx.send(action.resize(size)).await?,
            None => cx.send(action.emulate_device(size.map(|size| (&device.context, size)))).await?,
        };
        if name.is_some() {
            cx.result.note("A page that reads the user agent or touch as it loads needs browser_reload.");
        }
        cx.settle(action).await;
        // A phone lays a page out at whatever width the page asks for.
        let now = cx.tab.page.screen.view_size().await.ok();
        if let Some((width, height)) = now {
            cx.result.add_evidence("viewport", vec![width, height]);
        }
        cx.set_verified(now.is_some() && now == size);
        cx.style = Style::Scrolled;
        Ok(())
    }
}

impl Resize {
    fn size(&self) -> Result<Option<(u32, u32)>, ToolError> {
        match (self.width, self.height) {
            (None, None) => Ok(None),
            (Some(width), Some(height)) if SIDE_PIXELS.contains(&width) && SIDE_PIXELS.contains(&height) => {
                Ok(Some((width.round() as u32, height.round() as u32)))
            }
            _ => Err(invalid("give both width and height, each from 1 to 10,000.")),
        }
    }
}
