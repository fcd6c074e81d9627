//! browser_click.

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::{Checked, Chord, ControlKind, Pointer};
use surefoot_core::error::ToolError;
use surefoot_core::tool::values::Button;
use surefoot_core::tool::{Behavior, Definition, Tool, ToolKind};

use super::common::pointer;
use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::result::explain::invalid;
use crate::services::targets;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Click {
    /// A ref, role "name", text=words or CSS.
    pub target: String,
    /// Click twice.
    #[serde(default)]
    pub double_click: bool,
    /// Default: left.
    pub button: Option<Button>,
    /// Keys to hold: Alt, Control, ControlOrMeta, Meta or Shift.
    #[serde(default)]
    pub modifiers: Vec<String>,
}

impl Tool for Click {
    const DEFINITION: Definition = Definition {
        command: Some("click"),
        positionals: &["target"],
        examples: &["click e12", "click 'button \"Publish\"' --expect \"shows('Published')\""],
        targets: &["target"],
        ..Definition::new::<Self>("browser_click", ToolKind::Input, "Click.")
    };

    fn behavior(&self) -> Behavior {
        Behavior { always_submits: true, ..Behavior::default() }
    }
}

impl ActionHandler for Click {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let modifiers = Chord::of_modifiers(self.modifiers.iter().map(String::as_str))
            .map_err(|error| invalid(error.to_string()))?;
        let pointer = Pointer { button: self.button.unwrap_or_default(), is_double: self.double_click, modifiers };
        let verb = match (pointer.button, pointer.is_double) {
            (Button::Right, _) => "right-click",
            (Button::Middle, _) => "middle-click",
            (Button::Left, true) => "double-click",
            (Button::Left, false) => "click",
        };
        let target = targets::resolve(cx.tab, &self.target).await?;
        cx.needs_no_refs_after = true;
        let pressed = pointer::press(cx, target, &pointer, Some(verb)).await?;
        let is_plain = pointer.button == Button::Left && !pointer.is_double;
        let before = pressed.control.checked;
        match pressed.control.kind {
            // A menu's item may open a submenu instead.
            _ if pressed.control.line.role.starts_with("menuitem") && pressed.checked == Some(before) => Ok(()),
            ControlKind::Check if is_plain => pointer::confirm_checked(cx, &pressed, |now| now != before),
            ControlKind::Radio if is_plain => pointer::confirm_checked(cx, &pressed, |now| now == Checked::True),
            _ => Ok(()),
        }
    }
}
