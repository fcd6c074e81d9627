//! The mouse, by coordinates. Whatever presses a button is a submit.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use surefoot_browser::{Action, ControlKind, Position};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::permit::SubmitPermit;
use surefoot_core::tool::values::Button;
use surefoot_core::tool::{Definition, Tool, ToolKind, bundles};

use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::action::show::Style;
use crate::action::submit::{Payload, Submit};
use crate::result::explain::invalid;
use crate::state::tab::Tab;

const MAX_CLICKS: u8 = 10;
const MAX_HOLD_MS: f64 = 10_000.0;
const MAX_WHEEL_PIXELS: f64 = 1_000_000.0;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct MouseMove {
    /// CSS pixels from the viewport's left edge.
    pub x: f64,
    /// CSS pixels from its top edge.
    pub y: f64,
}

impl Tool for MouseMove {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::VISION),
        normalize,
        ..Definition::new::<Self>("browser_mouse_move_xy", ToolKind::Act, "Move the pointer to a point.")
    };
}

impl ActionHandler for MouseMove {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let Self { x, y } = *self;
        let mut action = prepare(cx, (x, y)).await?;
        cx.describe(format!("move to {}", describe_point(cx.tab, (x, y), &action)));
        action.begin_gesture();
        cx.send(action.move_to((x, y))).await?;
        cx.settle(action).await;
        Ok(())
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MouseClick {
    /// CSS pixels from the viewport's left edge.
    pub x: f64,
    /// CSS pixels from its top edge.
    pub y: f64,
    /// Default: left.
    pub button: Option<Button>,
    /// From 1, the default, to 10.
    pub click_count: Option<u8>,
    /// Milliseconds to hold the button down each time, 10,000 at most in all.
    pub delay: Option<f64>,
}

impl Tool for MouseClick {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::VISION),
        normalize,
        ..Definition::new::<Self>("browser_mouse_click_xy", ToolKind::Input, "Click whatever is at a point.")
    };
}

impl ActionHandler for MouseClick {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let count = self.click_count.unwrap_or(1);
        let delay = self.delay.unwrap_or_default();
        if !(1..=MAX_CLICKS).contains(&count) || !(0.0..=MAX_HOLD_MS).contains(&(delay * f64::from(count))) {
            return Err(invalid("clickCount must be from 1 to 10, and the delays at most 10,000 ms in all."));
        }
        let at = (self.x, self.y);
        let button = self.button.unwrap_or_default();
        // On a control it is the same submit as browser_click.
        let (action, permit) = begin_at(cx, at, "click", &[]).await?;
        let clicked = async {
            action.move_to(at).await?;
            for nth in 1..=count {
                action.button_down(button, nth, &permit).await?;
                tokio::time::sleep(Duration::from_secs_f64(delay / 1000.0)).await;
                action.button_up(button, nth, &permit).await?;
            }
            Ok(())
        };
        let sent = cx.send(clicked).await;
        action.abandon_gesture(at).await;
        sent?;
        cx.settle(action).await;
        Ok(())
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MouseDrag {
    /// Where to press, in CSS pixels of the viewport.
    pub start_x: f64,
    /// As startX.
    pub start_y: f64,
    /// Where to let go.
    pub end_x: f64,
    /// As endX.
    pub end_y: f64,
}

impl Tool for MouseDrag {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::VISION),
        normalize,
        ..Definition::new::<Self>("browser_mouse_drag_xy", ToolKind::Input, "Drag from one point to another.")
    };
}

impl ActionHandler for MouseDrag {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let start = (self.start_x, self.start_y);
        let end = (self.end_x, self.end_y);
        let zone = prepare(cx, end).await?.control.identity.clone();
        let (action, permit) =
            begin_at(cx, start, &format!("drag to {:.0},{:.0} from", end.0, end.1), &["drag", &zone]).await?;
        // Straight, since it may be a stroke on a canvas.
        let dragged = async {
            action.move_to(start).await?;
            action.button_down(Button::Left, 1, &permit).await?;
            action.put_down(end, &permit).await
        };
        let sent = cx.send(dragged).await;
        action.abandon_gesture(start).await;
        sent?;
        cx.settle(action).await;
        Ok(())
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct MouseDown {
    /// Default: left.
    pub button: Option<Button>,
}

impl Tool for MouseDown {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::VISION),
        normalize,
        ..Definition::new::<Self>("browser_mouse_down", ToolKind::Input, "Hold a button down where the pointer is.")
    };
}

impl ActionHandler for MouseDown {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let (action, permit) = begin_at(cx, cx.input_lock.pointer_position(), "press at", &["down"]).await?;
        cx.send(action.button_down(self.button.unwrap_or_default(), 1, &permit)).await?;
        cx.settle(action).await;
        Ok(())
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct MouseUp {
    /// Default: left.
    pub button: Option<Button>,
}

impl Tool for MouseUp {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::VISION),
        normalize,
        ..Definition::new::<Self>("browser_mouse_up", ToolKind::Input, "Let a button go where the pointer is.")
    };
}

impl ActionHandler for MouseUp {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        // Letting go ends a click, and so is the same submit as one.
        let (action, permit) = begin_at(cx, cx.input_lock.pointer_position(), "let go at", &[]).await?;
        cx.send(action.button_up(self.button.unwrap_or_default(), 1, &permit)).await?;
        cx.settle(action).await;
        Ok(())
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MouseWheel {
    /// Pixels to the right.
    #[serde(default)]
    pub delta_x: f64,
    /// Pixels down.
    #[serde(default)]
    pub delta_y: f64,
}

impl Tool for MouseWheel {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::VISION),
        normalize,
        ..Definition::new::<Self>("browser_mouse_wheel", ToolKind::Act, "Turn the wheel where the pointer is.")
    };
}

impl ActionHandler for MouseWheel {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let Self { delta_x, delta_y } = *self;
        if delta_x.abs().max(delta_y.abs()) > MAX_WHEEL_PIXELS {
            return Err(invalid("deltaX and deltaY must be at most 1,000,000 either way."));
        }
        let mut action = prepare(cx, cx.input_lock.pointer_position()).await?;
        cx.describe(format!("turn the wheel by {delta_x:.0},{delta_y:.0}"));
        action.begin_gesture();
        cx.send(action.turn_wheel((delta_x, delta_y))).await?;
        cx.settle(action).await;
        cx.style = Style::Scrolled;
        Ok(())
    }
}

/// Playwright MCP's `element` is a label for permission prompts.
fn normalize(arguments: &mut Map<String, Value>) {
    arguments.shift_remove("element");
}

async fn prepare<'a>(cx: &ActionContext<'a>, (x, y): Position) -> Result<Action<'a>, ToolError> {
    let input_lock = cx.input_lock;
    if let Some(action) = input_lock.prepare_at((x, y), &cx.traffic).await.map_err(|error| cx.explain(&error))? {
        return Ok(action);
    }
    let (width, height) = cx.tab.page.screen.view_size().await.map_err(|error| cx.explain(&error))?;
    Err(invalid(format!("{x:.0},{y:.0} is outside the viewport of {width}x{height}. Scroll first.")))
}

/// `12,40 on button "Go" [ref=e3]`
fn describe_point(tab: &Tab, (x, y): Position, action: &Action) -> String {
    format!("{x:.0},{y:.0} on {}", action.control.line.label(&tab.encoder()))
}

/// Begins a submit, and then checks that the same control is still at the point.
async fn begin_at<'a>(
    cx: &mut ActionContext<'a>,
    at: Position,
    verb: &str,
    more: &[&str],
) -> Result<(Action<'a>, SubmitPermit), ToolError> {
    let first = prepare(cx, at).await?;
    cx.describe(format!("{verb} {}", describe_point(cx.tab, at, &first)));
    let control = first.control.clone();
    drop(first);
    let payload = Payload::of(&control, control.kind == ControlKind::Other && more.is_empty());
    let permit = cx.begin_submit(Submit::with(&control, more).sending(payload)).await?;
    let mut action = prepare(cx, at).await?;
    if action.control.identity != control.identity {
        return Err(ToolError::refused(Code::Stale, "something else is at that point now. Look at the page again."));
    }
    action.begin_gesture();
    Ok((action, permit))
}
