//! Approval of a step that may not come to a submit. The broker asks about a submit itself, right before it.

use std::sync::Arc;

use surefoot_core::approval::Level;
use surefoot_core::error::ToolError;
use surefoot_core::tool::ToolCall;

use super::{Run, Step, preview};
use crate::services::approvals::questions::Answer;
use crate::services::approvals::{self, Approval};
use crate::state::tab::TabContext;

/// Whether a person has approved the step.
pub async fn before_step(run: &Run, step: &Step, request: Option<&ToolCall>) -> Result<bool, ToolError> {
    if step.approve.is_some() && run.spec.is_dry {
        let (question, _) = preview::when_ready(run, step, request).await?;
        return Err(preview::end_with(run, &question, "a person would be asked, so the dry run ends here."));
    }
    let is_for_broker = request.is_some_and(|request| request.behavior.always_submits);
    if is_for_broker || !(step.approve.is_some() || is_asked_by_policy(run, step, request)) {
        return Ok(false);
    }

    let approvals = &run.runner.services.approvals;
    let what = format!("r{} {} {:?}", run.id, step.label, request.map(|request| &request.arguments));
    loop {
        let (question, page) = preview::when_ready(run, step, request).await?;
        let caller = run.caller();
        let context = run.tabs.page().map(|tab| TabContext { tab, task: Some(Arc::clone(&run.task)) });
        let Approval::Pending(pending) =
            approvals.consult(&caller, context.as_ref(), &what, page, async |_| question).await?
        else {
            return Ok(true);
        };
        if approvals.wait(&caller, &pending.asked, pending.was_asked_before).await? == Answer::Denied {
            return Err(approvals::denial());
        }
    }
}

fn is_asked_by_policy(run: &Run, step: &Step, request: Option<&ToolCall>) -> bool {
    if step.commit != Some(true) || run.spec.is_dry {
        return false;
    }
    let page = run.tabs.current().map(|tab| tab.page.status().url).unwrap_or_default();
    run.settings.approve.level([page.as_str()].into_iter().chain(request.and_then(ToolCall::address)))
        >= Level::Consequential
}
