//! ask_person.

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::tool::{Definition, StepRole, TabRequirement, Tool, ToolKind, bundles};
use tokio::time::timeout_at;

use super::Handler;
use crate::action::call::Call;
use crate::action::show::{self, Style};
use crate::action::tab_choice;
use crate::result::ToolResult;
use crate::state::tab::TakeoverRequest;

const MAX_REASON_BYTES: usize = 500;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct AskPerson {
    /// What the person should do in the tab, such as "Sign in to the shop". Without it, the call only waits.
    pub reason: Option<String>,
    /// Ask them to point at an element instead. The reply has its ref, a picture and their note.
    #[serde(default)]
    pub point: bool,
}

impl Tool for AskPerson {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::PERSON),
        command: Some("ask-person"),
        positionals: &["reason"],
        examples: &["ask-person 'Sign in to the shop'", "ask-person 'Which button looks wrong?' --point"],
        step_role: StepRole::NoStep,
        ..Definition::new::<Self>(
            "ask_person",
            ToolKind::Act,
            "Ask a person to take the tab over in the console, or to point at an element, and wait until they have. Call again to keep waiting.",
        )
    };
}

impl Handler for AskPerson {
    async fn run(&self, call: &Call<'_>) -> Result<ToolResult, ToolError> {
        let context = tab_choice::choose(call, TabRequirement::Existing).await?;
        let tab = &context.tab;
        let name = context.tab.name();
        let is_taken = tab.takeover().is_some();
        if !is_taken {
            call.services.leases.claim(tab, call, context.task.as_ref())?;
        }
        let reason = self.reason.as_deref().map(str::trim).filter(|reason| !reason.is_empty());
        let reason = reason.map(|reason| clip(&tab.encoder().redact(reason), MAX_REASON_BYTES).into_owned());
        let reason = reason.or_else(|| (self.point && tab.takeover_request.lock().is_none()).then(String::new));
        let has_pointed = || call.services.console.pointed_in(tab) > 0;
        let known = tab
            .takeover_request
            .lock()
            .clone()
            .filter(|request| reason.as_ref().is_none_or(|reason| *reason == request.reason));
        let (was_asked_before, request) = match (known, reason) {
            (Some(known), _) => (true, Some(known)),
            (None, _) if self.point && has_pointed() => (false, None),
            (None, None) if !is_taken => (false, None),
            (None, reason) => (is_taken, Some(TakeoverRequest::new(reason.unwrap_or_default(), self.point))),
        };
        let mut summary = format!("no person has {name}");
        if let Some(request) = request {
            *tab.takeover_request.lock() = Some(request.clone());
            let mut answer = request.answer.subscribe();
            let answered = async { answer.wait_for(Option::is_some).await.is_ok() };
            _ = call
                .cancellable(timeout_at(call.services.console.wait_deadline(call, was_asked_before), answered))
                .await?;
            let answer = *request.answer.borrow();
            tab.takeover_request.lock().take_if(|_| answer.is_some());
            summary = match answer {
                Some(true) => format!("a person has handed {name} back"),
                Some(false) => {
                    return Err(ToolError::refused(Code::Denied, "the person declined. Ask the user what they want."));
                }
                None if tab.takeover().is_some() => {
                    return Err(ToolError::refused(
                        Code::AwaitingPerson,
                        format!("a person has {name}. Call again to keep waiting."),
                    ));
                }
                None => {
                    let deed = if request.is_for_pointing { "pointed in" } else { "taken" };
                    let message = format!(
                        "nobody has {deed} {name} yet. Tell the user to open `surefoot console`, and call again."
                    );
                    return Err(ToolError::refused(Code::AwaitingPerson, message));
                }
            };
        }
        if has_pointed() {
            summary = format!("a person has pointed in {name}");
        }
        call.check_origin(&context)?;
        let mut result = ToolResult::of(Receipt::new(call.tool(), Outcome::Verified, summary));
        context.add_location(&mut result.receipt);
        show::surroundings(call, tab, &mut result);
        if let Ok(snapshot) = call.cancellable(tab.page.snapshots.take()).await? {
            show::page(call, tab, snapshot, Style::Changes, call.budget, &mut result);
        }
        call.services.sites.observe(tab, call.session.id, &mut result).await;
        Ok(result)
    }
}
