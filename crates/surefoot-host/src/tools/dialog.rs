//! browser_handle_dialog.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use surefoot_browser::DialogKind;
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::tool::{Behavior, Definition, InputName, StepRole, Tool, ToolKind};

use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::action::page_tools::answers;
use crate::action::submit::Submit;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HandleDialog {
    /// true for OK, false for Cancel.
    pub accept: bool,
    /// The answer to a prompt.
    pub prompt_text: Option<String>,
}

impl Tool for HandleDialog {
    const DEFINITION: Definition = Definition {
        command: Some("dialog"),
        positionals: &["accept"],
        examples: &["dialog true", "dialog true --prompt-text 'New name'"],
        texts: &["promptText"],
        secret_texts: &["promptText"],
        step_role: StepRole::AnswersDialog,
        step_inputs: Some((&["promptText"], InputName::Word("answer"))),
        ..Definition::new::<Self>("browser_handle_dialog", ToolKind::Act, "Answer the open dialog.")
    };

    fn behavior(&self) -> Behavior {
        Behavior { always_submits: self.accept, leaves_page: true, ..Behavior::default() }
    }
}

impl ActionHandler for HandleDialog {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let tab = cx.tab;
        let status = cx.tab.page.status();
        let dialog = status.dialog.ok_or_else(|| {
            ToolError::refused(
                Code::NoDialog,
                "no dialog is open. One that the page draws itself is answered with browser_click.",
            )
        })?;
        let verb = if self.accept { "accept" } else { "dismiss" };
        let message = if dialog.message.is_empty() { dialog.kind.name() } else { &dialog.message };
        cx.describe(format!("{verb} dialog {}", tab.encoder().quote(&clip(&tab.encoder().redact(message), 120))));
        let mut given = serde_json::json!(self.prompt_text.as_ref().filter(|_| self.accept));
        cx.fill_in_secrets(&mut given, async { Ok(surefoot_core::origin::origin_of(&dialog.url)) }).await?;
        // An alert has only OK, and the script goes on after it either way.
        let permit = if self.accept || dialog.kind == DialogKind::Alert {
            // "Are you sure?" is the same for every row, so the submit that raised it is part of what it is.
            let raised_by = tab.submits.lock().last_fingerprint.clone();
            let text = self.prompt_text.as_deref().unwrap_or_default();
            Some(cx.begin_submit(Submit::named("OK", &[&raised_by, dialog.kind.name(), &dialog.message, text])).await?)
        } else {
            None
        };
        let mut action = cx.input_lock.prepare_tab(&cx.traffic);
        match permit.filter(|_| self.accept) {
            Some(permit) => cx.send(action.accept_dialog(given.as_str(), &permit)).await?,
            None => cx.send(action.dismiss_dialog()).await?,
        };
        let resumed = answers::resume(cx).await;
        cx.settle(action).await;
        resumed
    }
}
