//! browser_type.

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::Chord;
use surefoot_core::error::ToolError;
use surefoot_core::evidence::roles::WriteSource;
use surefoot_core::evidence::write::main_writes;
use surefoot_core::receipt::WriteState;
use surefoot_core::tool::{Behavior, Definition, StepRole, Tool, ToolKind};

use super::common::keys;
use super::common::set_value::Field;
use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::services::targets;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Type {
    /// A ref, role "name", text=words or CSS.
    pub target: String,
    /// The new value. Dates and times are ISO, such as 2027-03-09.
    pub text: String,
    /// Press Enter afterwards, if the text was read back.
    #[serde(default)]
    pub submit: bool,
    /// Add to the end of what is there, key by key, in place of replacing it.
    #[serde(default)]
    pub slowly: bool,
}

impl Tool for Type {
    const DEFINITION: Definition = Definition {
        command: Some("type"),
        positionals: &["target", "text"],
        examples: &["type e5 'Launch notes'", "type 'searchbox \"Search\"' kettle --submit"],
        targets: &["target"],
        texts: &["text"],
        step_role: StepRole::Fills,
        ..Definition::new::<Self>(
            "browser_type",
            ToolKind::Input,
            "Replace a field's text and read it back. slowly appends key by key.",
        )
    };

    fn behavior(&self) -> Behavior {
        Behavior { always_submits: self.submit, ..Behavior::default() }
    }
}

impl ActionHandler for Type {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let target = targets::resolve(cx.tab, &self.target).await?;
        let field = Field::prepare(cx, target, &self.text).await?;
        cx.needs_no_refs_after = field.takes_text();
        cx.describe_on("type into", &field.control().line);
        if self.submit {
            cx.describe(format!("{}, then Enter", cx.result.receipt.summary));
        }
        field.set(cx, &self.text, self.slowly).await?;
        note_save_of_earlier_field(cx, &self.text);
        if self.submit {
            if !cx.is_read_back() {
                cx.result.note("Enter was not pressed, since the text could not be read back");
                return Ok(());
            }
            cx.set_verified(false);
            keys::press(cx, &Chord::enter(), None).await?;
        }
        Ok(())
    }
}

/// Many pages save a field when it is left, so a write that went wrong may not be this field's.
fn note_save_of_earlier_field(cx: &mut ActionContext<'_>, text: &str) {
    let texts = [text.to_owned()];
    let has_text = |source: &WriteSource| !source.request.carried(&texts).is_empty() || source.request.has_value(text);
    let has_gone_wrong = main_writes(&cx.traffic.writes()).any(|write| write.state != WriteState::Accepted);
    if has_gone_wrong && matches!(cx.call.secret(text), Ok(None)) && !cx.traffic.has_main_write(has_text) {
        cx.result.note("that write has the text of an earlier field, which the page saved as the focus left it");
    }
}
