//! Where an action meets approvals: whether its submit has to wait for a person, and what becomes of a write that the
//! browser holds.

use surefoot_browser::{DialogKind, Traffic};
use surefoot_core::approval::{Guard, Level, Question, fields_of_value, shown_fields};
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::evidence::request::{Body, Request};
use surefoot_core::evidence::write::main_writes;
use surefoot_core::receipt::Write;
use tokio::time::Instant;

use super::at_most_once;
use super::call::Call;
use super::context::{ActionContext, Interruption};
use super::submit::Payload;
use crate::result::wording;
use crate::services::approvals::page_state::{self, PageState, PageStateScope};
use crate::services::approvals::questions::Answer;
use crate::services::approvals::{self, Approval, PendingApproval, allowed};
use crate::services::conditions;

/// Whether this submit has to wait for a person.
pub fn is_needed(cx: &ActionContext, payload: &Payload) -> bool {
    let policy = &cx.call.settings.approve;
    let tab = cx.tab;
    if cx.traffic.is_approved() || cx.is_step_that(|step| step.ends_dry_run) {
        return false;
    }
    if cx.is_step_that(|step| step.needs_approval) {
        return true;
    }
    if policy.strictest() == Level::Off {
        return false;
    }
    // "Are you sure?" continues the action that raised it. The answer to a prompt is something new.
    let only_confirms = tab.page.status().dialog.is_some_and(|dialog| dialog.kind != DialogKind::Prompt);
    if only_confirms && tab.submits.lock().is_dialog_approved {
        cx.traffic.approve();
        return false;
    }
    let marked = cx.is_step_that(|step| step.commit == Some(true)).then_some(Level::Consequential);
    if marked.is_none() && is_exempt(cx, payload) {
        return false;
    }
    let url = tab.page.status().url;
    let (from, other) = lowest_level_that_asks(payload).unzip();
    let level = policy.level([url.as_str()].into_iter().chain(other.flatten()));
    marked.or(from).is_some_and(|from| level >= from)
}

/// Passes if a person has approved this very submit. Otherwise they are asked.
pub async fn check(cx: &mut ActionContext<'_>, fingerprint: &str, payload: &Payload) -> Result<(), ToolError> {
    at_most_once::refuse_uncertain(cx, fingerprint).await?;
    let (scope, definition) = match payload {
        Payload::Control { target, .. } => (PageStateScope::Fields(Some(*target)), None),
        Payload::PageTool { tool, input, form } => (
            form.map_or(PageStateScope::Page, |form| PageStateScope::Fields(Some(form))),
            Some((&tool.description, &tool.schema, input)),
        ),
        Payload::Script(_) | Payload::Repost => (PageStateScope::Page, None),
        Payload::Unknown => (PageStateScope::Fields(None), None),
    };
    let call = cx.call;
    let page = call.cancellable(PageState::read(cx.tab, scope)).await?;
    let what = format!("{fingerprint} {definition:?}");
    let make_question = async |page: &PageState| question(cx, payload, page).await;
    match call.services.approvals.consult(call, Some(cx.context), &what, page, make_question).await? {
        Approval::Granted => cx.traffic.approve(),
        Approval::Pending(pending) => {
            let refusal = pending.error();
            cx.interruption = Some(Interruption::NeedsApproval(pending));
            return Err(refusal);
        }
    }
    Ok(())
}

/// Whether the action is to be tried again.
pub async fn await_answer(call: &Call<'_>, pending: &PendingApproval) -> Result<bool, ToolError> {
    let answer = call.services.approvals.wait(call, &pending.asked, pending.was_asked_before).await?;
    if let Some(gate) = call.gate {
        gate.after_answer().await?;
    }
    if answer == Answer::Denied {
        call.services.approvals.questions.forget(&pending.asked);
        return Err(approvals::denial());
    }
    Ok(answer != Answer::Open)
}

/// Resolves when one of the action's main writes is being kept back.
pub fn next_held_write(traffic: &Traffic) -> impl Future<Output = ()> + use<> {
    let mut writes = traffic.subscribe();
    async move { _ = writes.wait_for(|writes| main_writes(writes).any(Write::is_held)).await.is_ok() }
}

/// Waits for the answer about such a write. False if the call has to end without one.
pub async fn await_held_write(cx: &ActionContext<'_>) -> bool {
    let questions = cx.call.services.approvals.questions.of_traffic(&cx.traffic);
    for asked in questions.iter() {
        _ = asked.cause.set(cx.result.receipt.summary.clone());
    }
    let Some(asked) = questions.iter().find(|asked| asked.answer() == Answer::Open) else { return false };
    let answer = cx.call.services.approvals.wait(cx.call, asked, false).await;
    // The call has ended, so no reply could report what an approval would send.
    if answer.is_err() {
        asked.decide(Answer::Lapsed);
    }
    asked.answer() != Answer::Open
}

/// What the reply has to say if a write was kept back and has not left.
pub fn held_write_error(cx: &mut ActionContext) -> Option<ToolError> {
    if !main_writes(&cx.traffic.writes()).any(Write::was_kept_back) {
        return None;
    }
    let questions = cx.call.services.approvals.questions.of_traffic(&cx.traffic);
    for asked in questions.iter() {
        *asked.last_told.lock() = Some(asked.answer());
    }
    let with = |answer| questions.iter().find(|asked| asked.answer() == answer).map(|asked| &asked.question);
    if let Some(question) = with(Answer::Open) {
        cx.result.receipt.evidence.question = Some(question.clone());
        let id = &question.id;
        let advice = approvals::how_to_answer(&question.id);
        let next =
            "Do not repeat it, and leave the page open: it is sent when they approve, and a later reply says so.";
        let message = format!("what it sends to the site waits for a person's approval, as {id}. {advice} {next}");
        return Some(ToolError::uncertain(Code::AwaitingApproval, message));
    }
    if with(Answer::Denied).is_some() {
        return Some(ToolError::failed(
            Code::Denied,
            "a person denied its write, which never left the browser. Ask the user what they want.",
        ));
    }
    let message = "its write never left the browser: the page gave up on it, a person stepped in, or nobody approved it in time. If it is still wanted, do it again.";
    with(Answer::Lapsed).map(|_| ToolError::failed(Code::ApprovalLapsed, message))
}

async fn question(cx: &ActionContext<'_>, payload: &Payload, page: &PageState) -> Question {
    let tab = cx.tab;
    let mut question = page_state::question_about(tab, page).await;
    let encoder = tab.encoder();
    question.action = cx.result.receipt.summary.clone();
    // An approval that the program itself requires cannot be granted for good.
    let is_by_policy = !cx.is_step_that(|step| step.needs_approval || step.commit == Some(true));
    question.operation = operation_of(payload).filter(|_| is_by_policy).and_then(|name| allowed::shown(name, &encoder));
    match payload {
        Payload::Control { posts_to, .. } => {
            question.destination = posts_to.as_ref().map(|to| wording::address(to, &encoder))
        }
        Payload::PageTool { tool, input, .. } => {
            question.fields.retain(|(_, value)| !value.is_empty());
            for (name, _) in &mut question.fields {
                *name += " (in the form now)";
            }
            question.fields.splice(..0, fields_of_value(input, &encoder));
            question.destination = tool.is_third_party.then(|| tool.origin.clone());
        }
        Payload::Script(source) => question.fields = shown_fields(&[("script".into(), source.clone())], &encoder),
        Payload::Repost => question.warnings.push("It sends the form that led to this page once more.".into()),
        Payload::Unknown => {}
    }
    // The guard is what says which account is acting.
    if let Some(gate) = cx.gate {
        gate.annotate(&mut question, tab).await;
    } else if let Some(guard) = cx.task().and_then(|task| task.guard.as_ref()).filter(|_| tab.page.check().is_ok()) {
        let check_result = conditions::check(guard, tab, cx.whole_work(), Instant::now()).await;
        question.guard = Some(Guard {
            source: clip(guard.source(), 500).into_owned(),
            holds: check_result.holds,
            readings: check_result.lines(&encoder),
        });
    }
    question
}

/// The lowest policy level that asks about this payload, and any address besides the page that it involves.
fn lowest_level_that_asks(payload: &Payload) -> Option<(Level, Option<&str>)> {
    match payload {
        Payload::Unknown => None,
        Payload::Control { posts_to, .. } => Some((Level::Writes, Some(posts_to.as_deref()?))),
        // Such a tool only fills its form in.
        Payload::PageTool { tool, .. } if tool.form.is_some_and(|form| !form.autosubmits) => None,
        Payload::PageTool { tool, .. } if tool.hints.consequential == Some(true) => {
            Some((Level::Consequential, Some(&tool.origin)))
        }
        Payload::PageTool { tool, .. } => Some((Level::Writes, Some(&tool.origin))),
        Payload::Script(_) | Payload::Repost => Some((Level::Writes, None)),
    }
}

/// The name under which a person could allow this submit for good.
fn operation_of(payload: &Payload) -> Option<String> {
    match payload {
        Payload::Control { posts_to, .. } => Some(allowed::of_request(&form_request(posts_to.as_ref()?)?)),
        Payload::PageTool { tool, .. } => Some(allowed::of_tool(tool)),
        Payload::Unknown | Payload::Script(_) | Payload::Repost => None,
    }
}

fn form_request(posts_to: &str) -> Option<Request> {
    Request::new("POST", posts_to, Body::None)
}

/// A form that is spared the question here is still held in the browser, if its fields make it another operation.
fn is_exempt(cx: &ActionContext, payload: &Payload) -> bool {
    let is_allowed = operation_of(payload).is_some_and(|name| cx.call.services.approvals.allowed.includes(&name));
    match payload {
        Payload::PageTool { .. } if is_allowed => {
            cx.traffic.approve();
            true
        }
        Payload::Control { posts_to: Some(to), .. } => {
            is_allowed || form_request(to).is_some_and(|form| !form.is_write(to, &cx.call.settings.reads))
        }
        _ => false,
    }
}
