//! The one way to a page. An action passes, in order: key, halt, person, origin, lease, input lock, the tool's own steps,
//! and the verdict. A submit among those steps passes `begin_submit` too.

use std::sync::Arc;

use surefoot_browser::Error;
use surefoot_core::condition::Condition;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::target::Target;
use surefoot_core::tool::ToolKind;
use tokio::time::Instant;

use super::call::Call;
use super::context::{ActionContext, Interruption};
use super::facts::Expect;
use super::handlers::{AnyAction, AnyRead};
use super::page_tools::answers;
use super::search::Query;
use super::{approval, at_most_once, broken, show, tab_choice, verdict};
use crate::result::ToolResult;
use crate::services::approvals::PendingApproval;
use crate::services::conditions::{self, Work};
use crate::services::recording::Observed;
use crate::state::tab::{Tab, TabContext};
use crate::state::task::parse_condition;

/// A target that is no ref names whatever matches now, so it is looked up again if the page changes under it.
const MAX_RETARGETS: usize = 2;

/// How one try at an action ended.
enum Attempt {
    Concluded(ToolResult),
    /// The target changed before anything was sent.
    Stale,
    /// The submit was not sent, and the result has no verdict yet.
    NeedsApproval(ToolResult, PendingApproval),
}

/// Reads take no lease and leave no row in the journal.
pub async fn read(call: &Call<'_>, handler: &dyn AnyRead) -> Result<ToolResult, ToolError> {
    let context = tab_choice::choose(call, call.request.behavior.tab).await?;
    let tab = &context.tab;
    call.await_person(tab).await?;
    call.protect_secrets(tab)?;
    call.check_origin(&context)?;
    let read = call.cancellable(handler.read_boxed(call, tab)).await.flatten();
    // The page may have been given a secret meanwhile.
    call.protect_secrets(tab)?;

    let mut result = read.unwrap_or_else(|error| ToolResult::of_error(call.tool(), error));
    context.add_location(&mut result.receipt);
    if !result.receipt.outcome.is_error()
        && let Some(recorder) = call.recorder(&context)
    {
        Box::pin(recorder.add_read(&result)).await;
    }
    // A program takes a read's reply for its value.
    if !call.is_run() {
        Box::pin(broken::tell(call, tab, Instant::now(), &mut result)).await;
    }
    show::surroundings(call, tab, &mut result);
    call.services.sites.observe(tab, call.session.id, &mut result).await;
    Ok(result)
}

/// Acts in the tab that the call means.
pub async fn perform(call: &Call<'_>, handler: &dyn AnyAction) -> Result<ToolResult, ToolError> {
    let expect = parse_condition("expect", call.request.options.expect.as_deref())?;
    call.request.view.find.as_deref().map(Query::of).map(Query::check).transpose()?;
    // Before anything else: the first call's page, and even its host, may have gone.
    if let Some(first) = at_most_once::by_key(call).await? {
        return Ok(first);
    }
    handler.check_call(call)?;
    let context = tab_choice::choose(call, call.request.behavior.tab).await?;
    let mut result = perform_in(call, &context, handler, expect.as_ref()).await?;
    call.services.sites.observe(&context.tab, call.session.id, &mut result).await;
    Ok(result)
}

pub async fn perform_in(
    call: &Call<'_>,
    context: &TabContext,
    handler: &dyn AnyAction,
    expect: Option<&Condition>,
) -> Result<ToolResult, ToolError> {
    let targets = call.request.targets();
    let has_only_queries =
        !targets.is_empty() && targets.iter().all(|text| matches!(Target::parse(text), Ok(Target::Query(_))));
    let mut retries = if has_only_queries { MAX_RETARGETS } else { 0 };
    loop {
        match Box::pin(attempt(call, context, handler, expect, retries > 0)).await? {
            Attempt::Concluded(result) => return Ok(result),
            Attempt::Stale => retries -= 1,
            Attempt::NeedsApproval(mut result, pending) => {
                match Box::pin(approval::await_answer(call, &pending)).await {
                    Ok(true) => continue,
                    Ok(false) => {
                        result.receipt.evidence.question = Some(pending.asked.question.clone());
                        result.fail(pending.error());
                    }
                    Err(error) => result.fail(error),
                }
                return Ok(result);
            }
        }
    }
}

async fn attempt(
    call: &Call<'_>,
    context: &TabContext,
    handler: &dyn AnyAction,
    expect: Option<&Condition>,
    may_retry: bool,
) -> Result<Attempt, ToolError> {
    let TabContext { tab, task } = context;
    call.services.halt.check()?;
    if call.request.definition.kind == ToolKind::Input {
        call.check_task_not_stopped()?;
    }
    call.await_person(tab).await?;
    call.check_origin(context)?;
    call.services.leases.claim(tab, call, task.as_ref())?;
    let input_lock = call.cancellable(tab.page.lock_input()).await?;
    // While this call waited for the lock, a run may have taken the task back, the lease passed on, and the key been used.
    if let Some(task) = task {
        task.check_open_to(call.session)?;
    }
    call.services.leases.claim(tab, call, task.as_ref())?;
    if let Some(first) = at_most_once::by_key(call).await? {
        return Ok(Attempt::Concluded(first));
    }
    call.protect_secrets(tab)?;
    tab.page.interception.await_applied().await;

    let recorder = call.recorder(context);
    let seen_before = call.seen_before.lock().take();
    let recorded = match &recorder {
        Some(recorder) if seen_before.is_none() => Box::pin(recorder.before()).await,
        _ => seen_before,
    };
    let repair_gate = task.as_ref().and_then(|task| task.repair_gate());
    let gate = call.gate.or(repair_gate.as_deref());
    let mut cx = ActionContext::new(call, context, &input_lock, gate);
    let expect = match expect.or(gate.and_then(|gate| gate.rules().expect.as_ref())) {
        Some(condition) => Some(Expect { condition, before: Box::pin(check_before(call, tab, condition)).await? }),
        None => None,
    };

    let performed = call.in_time(Box::pin(run_handler(&mut cx, handler))).await;
    let performed = performed.unwrap_or_else(|| Err(cx.explain(&Error::Unresponsive)));
    let first_with_key = match cx.interruption.take() {
        Some(Interruption::NeedsApproval(pending)) => {
            return Ok(Attempt::NeedsApproval(Box::pin(verdict::postpone(cx)).await, pending));
        }
        Some(Interruption::KeyUsed(first)) => Some(first),
        None => None,
    };
    if may_retry && !cx.has_sent() && performed.as_ref().is_err_and(|error| error.code == Code::Stale) {
        Box::pin(verdict::postpone(cx)).await;
        return Ok(Attempt::Stale);
    }

    if cx.has_sent() && (cx.is_submit() || call.request.definition.kind == ToolKind::Input) {
        call.services.approvals.questions.expire_for_tab(tab);
    }
    tab.submits.lock().is_dialog_approved = cx.traffic.is_approved() && tab.page.status().dialog.is_some();
    let recorded = recorded.filter(|_| !cx.is_unrecorded);
    let is_submit = cx.is_submit();
    let has_navigated = cx.progress.has_navigated;
    let traffic = Arc::clone(&cx.traffic);
    let result = match first_with_key {
        Some(first) => *first,
        None => Box::pin(verdict::conclude(cx, performed, expect)).await,
    };
    if let Some((recorder, recorded)) = recorder.zip(recorded) {
        let seen = Observed {
            is_submit,
            has_navigated,
            came_by_post: input_lock.came_by_post(),
            shows_page: call.shows_page,
            traffic: &traffic,
        };
        Box::pin(recorder.after(recorded, seen, &result)).await;
    }
    if let Some(gate) = gate {
        gate.after_action(&result.receipt, result.effect).await;
    }
    Ok(Attempt::Concluded(result))
}

/// Any action can end a page tool's call that was waiting, as a click on its form's button does.
async fn run_handler(cx: &mut ActionContext<'_>, handler: &dyn AnyAction) -> Result<(), ToolError> {
    let waiting = cx.tab.page.tool_calls.waiting();
    handler.perform_boxed(cx).await?;
    answers::report_ended(cx, waiting).await
}

/// `None` for a navigation, whose `expect` is about another page than this.
async fn check_before(
    call: &Call<'_>,
    tab: &Tab,
    expect: &Condition,
) -> Result<Option<conditions::CheckResult>, ToolError> {
    if call.request.behavior.shows_other_page {
        return Ok(None);
    }
    call.cancellable(conditions::check(expect, tab, Work::beginning_now(), Instant::now())).await.map(Some)
}
