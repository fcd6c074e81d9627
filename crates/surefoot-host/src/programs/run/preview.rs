//! What a step is about to send, for a person: at the end of a dry run, and when it asks for approval.

use serde_json::Value;
use surefoot_core::approval::{Guard, Question};
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::tool::ToolCall;
use tokio::time::Instant;

use super::evaluate::{self, PageAccess};
use super::{Run, Step};
use crate::services::approvals::page_state::{self, PageState, PageStateScope};
use crate::services::targets;
use crate::state::tab::Tab;

const MAX_VALUE_BYTES: usize = 300;

/// Waits for the step's control, as the step itself would.
pub async fn when_ready(
    run: &Run,
    step: &Step,
    request: Option<&ToolCall>,
) -> Result<(Question, PageState), ToolError> {
    let Some(tab) = run.tabs.page() else {
        if request.is_some_and(|request| !request.behavior.opens_page) {
            return Err(evaluate::lost_page(run));
        }
        let mut question = Question { profile: run.tabs.profile.name.clone(), ..Question::default() };
        annotate(run, &mut question, None, step).await;
        return Ok((Question { action: action(run, request), ..question }, PageState::default()));
    };
    let until = Instant::now() + run.caller().limits().action;
    loop {
        match preview(run, &tab, request, step).await {
            Err(_) if run.tabs.next_change(until, &run.cancel).await => {}
            preview => return preview,
        }
    }
}

pub(super) async fn end_dry_run(run: &Run, tab: &Tab, request: &ToolCall, step: &Step) -> ToolError {
    let why = "this is the first possible commit, so the dry run ends here.";
    match preview(run, tab, Some(request), step).await {
        Ok((question, _)) => end_with(run, &question, why),
        Err(_) => ToolError::refused(Code::DryRun, why),
    }
}

pub(super) fn end_with(run: &Run, question: &Question, why: &str) -> ToolError {
    run.evidence.lock().preview = Some(question.preview());
    ToolError::refused(Code::DryRun, why).with_details(question.lines())
}

/// Adds what the program says, and what its conditions come to now.
pub async fn annotate(run: &Run, question: &mut Question, tab: Option<&Tab>, step: &Step) {
    question.run = Some(format!("r{}", run.id));
    question.program = Some(run.spec.program.clone());
    let words = step.approve.as_deref().filter(|words| !words.is_empty());
    question.prompt = words.map(|words| clip(&run.redact(words), 1000).into_owned());
    let Some(tab) = tab.filter(|tab| tab.page.status().dialog.is_none()) else { return };
    let variables = run.variables(&step.locals);
    if let Some(guard) = &run.loaded.program.guard {
        let found = evaluate::find(&guard.expression(), &variables, PageAccess::Page(tab), run.work()).await;
        let readings = found.readings(&tab.encoder());
        question.guard = Some(Guard { source: run.redact(guard.source()), holds: found.holds(), readings });
    }
    if let Some(confirm) = &step.confirm
        && evaluate::find(&confirm.expression(), &variables, PageAccess::Page(tab), run.work()).await.holds()
    {
        question.warnings.push("confirm is true already, so the site may have this.".into());
    }
}

/// Fails if the step's control is not there.
async fn preview(
    run: &Run,
    tab: &Tab,
    request: Option<&ToolCall>,
    step: &Step,
) -> Result<(Question, PageState), ToolError> {
    let target = request.and_then(|request| request.arguments.get("target")?.as_str());
    let page = PageState::read(tab, PageStateScope::Fields(targets::resolve_optional(tab, target).await?)).await;
    let mut question = page_state::question_about(tab, &page).await;
    question.action = action(run, request);
    if let Some(dialog) = tab.page.status().dialog {
        question.action += &format!(" to {}", tab.encoder().quote(&clip(&dialog.message, MAX_VALUE_BYTES)));
    }
    annotate(run, &mut question, Some(tab), step).await;
    Ok((question, page))
}

fn action(run: &Run, request: Option<&ToolCall>) -> String {
    let Some(request) = request else { return "go on".into() };
    let mut arguments = request.arguments.clone();
    let encoder = run.encoder();
    let target = arguments.shift_remove("target");
    // A text may be a password that no field has shown to be one yet.
    arguments.retain(|name, _| request.definition.texts.iter().all(|path| path.split('/').next() != Some(name)));
    let parts = [
        Some(request.definition.name.trim_start_matches("browser_").to_owned()),
        target.as_ref().and_then(Value::as_str).map(|target| encoder.inline(&clip(target, MAX_VALUE_BYTES))),
        (!arguments.is_empty()).then(|| clip(&encoder.json(&arguments.into()), 2000).into_owned()),
    ];
    run.redact(&parts.into_iter().flatten().collect::<Vec<_>>().join(" "))
}
