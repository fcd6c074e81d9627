//! browser_press_key.

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::{Chord, Purpose};
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::tool::{Behavior, Definition, Tool, ToolKind};

use super::common::keys;
use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::result::explain::invalid;
use crate::services::targets;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct PressKey {
    /// A key or chord, such as Enter, ArrowLeft, a or ControlOrMeta+a.
    pub key: String,
    /// Give this the focus first. Default: whatever has it.
    pub target: Option<String>,
}

impl Tool for PressKey {
    const DEFINITION: Definition = Definition {
        command: Some("press"),
        positionals: &["key"],
        examples: &["press Escape", "press ControlOrMeta+a", "press Enter --target e7"],
        targets: &["target"],
        ..Definition::new::<Self>("browser_press_key", ToolKind::Input, "Press a key or chord.")
    };

    fn behavior(&self) -> Behavior {
        Behavior { types_character: self.key.chars().count() == 1, ..Behavior::default() }
    }
}

impl ActionHandler for PressKey {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let chord = Chord::parse(&self.key)
            .map_err(|error| invalid(cx.tab.encoder().inline(&clip(&error.to_string(), 300))))?;
        if let Some(target) = targets::resolve_optional(cx.tab, self.target.as_deref()).await? {
            let action = cx.ready(target, Purpose::Hover).await?;
            action.focus().await.map_err(|error| cx.explain(&error))?;
        }
        // A key with no target has no ref to go stale, so the page itself must be the one that the agent saw.
        let seen = cx.call.with_view(cx.tab, |view| view.snapshot.as_ref().map(|snapshot| snapshot.document));
        if self.target.is_none()
            && seen.is_some()
            && seen != cx.tab.page.frames.document()
            && !cx.call.snapshot_may_be_stale
        {
            return Err(ToolError::refused(
                Code::Stale,
                "the page was replaced since you last looked. Press the key again if you still mean it.",
            ));
        }
        cx.needs_no_refs_after = true;
        keys::press(cx, &chord, Some(&self.key)).await
    }
}
