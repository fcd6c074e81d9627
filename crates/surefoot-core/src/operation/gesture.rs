//! Dragging and dropping, and the mouse by coordinates.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::bundles::VISION;
use super::input::Button;
use super::{Definition, Kind, MOVE};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Drag {
    /// What to drag.
    pub start_target: String,
    /// Where to let it go.
    pub end_target: String,
}

impl Drag {
    pub const DEFINITION: Definition =
        Definition::bundled(&MOVE, Kind::Input, "browser_drag", "Drag one element onto another.").with_command(
            "drag",
            &["startTarget", "endTarget"],
            &["drag e7 'region \"Done\"'"],
        );
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct DropOn {
    /// The drop zone.
    pub target: String,
    /// Files in the project's folder.
    #[serde(default)]
    pub paths: Vec<String>,
    /// Texts by media type, such as {"text/plain": "Hello"}.
    #[serde(default)]
    pub data: BTreeMap<String, String>,
}

impl DropOn {
    pub const DEFINITION: Definition =
        Definition::bundled(&MOVE, Kind::Input, "browser_drop", "Drop files, or data by media type, on an element.")
            .with_command("drop", &["target", "paths"], &["drop '#zone' report.pdf"]);
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct MouseMove {
    /// CSS pixels from the viewport's left edge.
    pub x: f64,
    /// CSS pixels from its top edge.
    pub y: f64,
}

impl MouseMove {
    pub const DEFINITION: Definition =
        Definition::bundled(&VISION, Kind::Act, "browser_mouse_move_xy", "Move the pointer to a point.");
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

impl MouseClick {
    pub const DEFINITION: Definition =
        Definition::bundled(&VISION, Kind::Input, "browser_mouse_click_xy", "Click whatever is at a point.");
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

impl MouseDrag {
    pub const DEFINITION: Definition =
        Definition::bundled(&VISION, Kind::Input, "browser_mouse_drag_xy", "Drag from one point to another.");
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct MouseDown {
    /// Default: left.
    pub button: Option<Button>,
}

impl MouseDown {
    pub const DEFINITION: Definition =
        Definition::bundled(&VISION, Kind::Input, "browser_mouse_down", "Hold a button down where the pointer is.");
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct MouseUp {
    /// Default: left.
    pub button: Option<Button>,
}

impl MouseUp {
    pub const DEFINITION: Definition =
        Definition::bundled(&VISION, Kind::Input, "browser_mouse_up", "Let a button go where the pointer is.");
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

impl MouseWheel {
    pub const DEFINITION: Definition =
        Definition::bundled(&VISION, Kind::Act, "browser_mouse_wheel", "Turn the wheel where the pointer is.");
}
