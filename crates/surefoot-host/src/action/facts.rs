//! Gathers the facts of an action that has ended, for the verdict to weigh.

use surefoot_browser::{ActionResult, Error, Traffic};
use surefoot_core::condition::Condition;
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::evidence::feedback::{self, Landing};
use surefoot_core::evidence::verdict::{Expectation, Facts, SubmitKind};
use surefoot_core::evidence::write::main_writes;
use surefoot_core::receipt::WriteState;
use tokio::time::{Instant, timeout_at};

use super::approval;
use super::context::ActionContext;
use crate::result::{explain, wording};
use crate::services::conditions::{self, CheckResult, Work};

const MAX_REFUSALS_KEPT: usize = 20;

/// An action's `expect`, and what it came to just before the action.
pub struct Expect<'a> {
    pub condition: &'a Condition,
    pub before: Option<CheckResult>,
}

pub struct Gathered {
    pub facts: Facts,
    /// The error whose outcome and code are in `facts`.
    pub error: Option<ToolError>,
    pub check_result: Option<CheckResult>,
}

/// What the page said after a submit.
#[derive(Default)]
struct PageFeedback {
    errors: Vec<String>,
    /// Set if the page itself stopped the submit.
    stop: Option<ToolError>,
    /// The site turned a sign-in's write down only to ask for the password.
    asks_for_password: bool,
}

pub async fn gather(
    cx: &mut ActionContext<'_>,
    performed: Result<(), ToolError>,
    after: Option<&ActionResult>,
    expect: Option<Expect<'_>>,
) -> Gathered {
    let call = cx.call;
    let tab = cx.tab;
    let mut error = approval::held_write_error(cx)
        .or(performed.err())
        .or_else(|| after.and_then(|after| error_after_input(cx, after)));
    // Nothing is left to expect of an action that was not carried out.
    let is_carried_out = error.as_ref().is_none_or(|error| matches!(error.code, Code::HttpError | Code::InvalidForm));
    let mut check_result = None;
    if let Some(expect) = expect.as_ref().filter(|_| is_carried_out) {
        let until = (Instant::now() + call.limits().action).min(call.deadline());
        let gone = gone_texts(&cx.traffic, after);
        let work = Work { traffic: Some(&cx.traffic), began: cx.began };
        let checked = conditions::check_with_gone(expect.condition, tab, work, &gone, until);
        check_result = timeout_at(call.last_moment(), checked).await.ok();
        match &check_result {
            Some(check_result) => check_result.add_to(&tab.encoder(), &mut cx.result),
            None => error = Some(cx.explain(&Error::Unresponsive)),
        }
    }
    let mut messages = PageFeedback::default();
    if is_carried_out && after.is_some_and(|after| after.snapshot.is_ok()) {
        // The page may have said more while `expect` was waited for.
        let reported = after.filter(|_| expect.is_none()).and_then(|after| after.feedback.clone());
        let read = timeout_at(call.last_moment(), read_feedback(cx, reported)).await;
        messages = read.ok().flatten().unwrap_or_default();
        error = error.or(messages.stop.take());
    }

    let mut writes = wording::redacted(cx.traffic.writes(), &tab.encoder());
    if messages.asks_for_password {
        for write in writes.iter_mut().filter(|write| write.state == WriteState::Rejected) {
            write.is_side = true;
        }
    }
    messages.errors.extend(writes.iter().filter_map(|write| write.reason.clone()));
    let expectation = check_result.as_ref().zip(expect).map(|(check_result, expect)| Expectation {
        held_before: expect.before.as_ref().is_some_and(|before| before.holds),
        holds: check_result.holds,
        has_asked_site: check_result.has_asked_site() && expect.before.is_none_or(|before| before.undecided.is_none()),
        looks_for_refusal: check_result.looks_for_refusal(&messages.errors),
    });
    let facts = Facts {
        has_sent: cx.has_sent(),
        submit: submit_kind(cx),
        error: error.as_ref().map(|error| (error.outcome, error.code)),
        is_read_back: cx.is_read_back(),
        writes,
        expect: expectation,
        may_write_unseen: after.is_some_and(|after| may_write_unseen(cx, after)),
    };
    Gathered { facts, error, check_result }
}

/// What the page showed during the action and may show no longer.
pub(super) fn gone_texts(traffic: &Traffic, after: Option<&ActionResult>) -> Vec<String> {
    let flashes = after.and_then(|after| after.report.as_ref()).map(|report| report.flashes.clone());
    traffic.shown().into_iter().map(|shown| shown.text).chain(flashes.unwrap_or_default()).collect()
}

fn submit_kind(cx: &ActionContext) -> Option<SubmitKind> {
    let admitted = cx.submit.as_ref()?;
    let is_search = cx.traffic.submitter().is_some_and(|control| control.is_search());
    Some(match () {
        () if is_search || cx.traffic.is_sign_in() => SubmitKind::Harmless,
        () if admitted.is_upload => SubmitKind::Upload,
        () => SubmitKind::Ordinary,
    })
}

/// What went wrong after the input, though the tool itself saw nothing amiss.
fn error_after_input(cx: &ActionContext, after: &ActionResult) -> Option<ToolError> {
    let status = cx.tab.page.status();
    let encoder = cx.tab.encoder();
    match &after.snapshot {
        Err(Error::Unresponsive) if status.is_loading => {
            let message = "the site has not answered yet. Wait with browser_wait_for, or navigate elsewhere.";
            return Some(if cx.is_submit() {
                ToolError::uncertain(Code::Timeout, message)
            } else {
                ToolError::failed(Code::Timeout, message)
            });
        }
        Ok(_) | Err(Error::Dialog | Error::Closed | Error::Replaced) => {}
        Err(error) => return Some(cx.explain(error)),
    }
    if after.has_navigated {
        let error = match (status.http_status.filter(|code| *code >= 400), status.load_error) {
            (Some(code), _) => ToolError::failed(Code::HttpError, explain::http_error(code)),
            (None, Some(name)) => ToolError::failed(Code::NavigationFailed, explain::load_error(&name)),
            (None, None) => return None,
        };
        // A link that acts may have done so before the site broke.
        let has_broken = status.http_status.is_none_or(|code| code >= 500);
        if has_broken && cx.is_submit() && cx.traffic.may_write_by_get() && cx.traffic.writes().is_empty() {
            return Some(ToolError::uncertain(
                error.code,
                format!("{} The link may have taken effect.", error.message),
            ));
        }
        return Some(error);
    }
    let invalid = after.report.as_ref().map(|report| &report.invalid).filter(|invalid| !invalid.is_empty())?;
    let lines =
        invalid.iter().map(|field| format!("- {}: {}", field.label(&encoder), encoder.inline(&clip(&field.text, 200))));
    main_writes(&cx.traffic.writes()).next().is_none().then(|| {
        ToolError::failed(Code::InvalidForm, "the form was not sent. Correct these fields first.").with_details(lines)
    })
}

/// Weighs what the page says against the writes. `None` if the action was no submit whose messages are worth reading.
async fn read_feedback(cx: &ActionContext<'_>, reported: Option<feedback::Feedback>) -> Option<PageFeedback> {
    let tab = cx.tab;
    let answers = cx.traffic.take_answers();
    let admitted = cx.submit.as_ref().filter(|admitted| admitted.wants_feedback)?;
    let after = match reported {
        Some(feedback) => feedback,
        None => tab.page.submits.feedback_since(&admitted.before).await,
    };
    let earlier_refusals = tab.submits.lock().refusals.clone();
    let submit = feedback::SubmitFeedback {
        before: &admitted.before.feedback,
        after: &after,
        entered: admitted.entered.texts(),
        answers: &answers,
        landing: landing(cx, &admitted.url),
        is_upload: admitted.is_upload,
        has_failed_read: cx.traffic.reads().iter().any(|read| read.status.is_some_and(|status| status >= 500)),
        earlier_refusals: &earlier_refusals,
    };
    let mut messages = PageFeedback { errors: submit.error_lines(), ..PageFeedback::default() };
    let new_errors = submit.new_errors().into_iter().map(|error| error.text.clone());
    tab.submits.lock().refusals = new_errors.chain(earlier_refusals.clone()).take(MAX_REFUSALS_KEPT).collect();

    let writes = cx.traffic.writes();
    let has = |state| main_writes(&writes).any(|write| write.state == state);
    if has(WriteState::Rejected) {
        cx.traffic.explain_rejection(&messages.errors.join("; "));
        messages.asks_for_password = cx.traffic.is_sign_in() && submit.asks_for_next_step();
    } else if let Some(answer) = submit.corrected_answer() {
        cx.traffic.overrule(answer);
    }
    let is_meant_to_send = cx.traffic.submitter().is_some_and(|control| control.is_meant_to_send());
    if main_writes(&writes).next().is_none() && is_meant_to_send && submit.was_stopped_by_page() {
        let words = tab.encoder().quote(&clip(&tab.encoder().redact(&messages.errors.join("; ")), 300));
        messages.stop = Some(ToolError::failed(
            Code::InvalidForm,
            format!("the page sent nothing to the site, and says (page data): {words}"),
        ));
    }
    Some(messages)
}

fn landing(cx: &ActionContext, from: &str) -> Landing {
    let now = cx.tab.page.status().url;
    let is_same_path = from.split(['?', '#']).next() == now.split(['?', '#']).next();
    // An application may keep its own path in the fragment.
    let route = |url: &str| url.split_once('#').map(|(_, route)| route.to_owned());
    match cx.traffic.has_main_write(|source| source.is_form) {
        true if is_same_path || cx.input_lock.came_by_post() => Landing::Answer,
        false if is_same_path && !cx.progress.has_navigated && route(from) == route(&now) => Landing::SamePage,
        _ => Landing::Elsewhere,
    }
}

/// Work that outlasts the wait may still write, and a tab that closed may have written without our hearing of it.
fn may_write_unseen(cx: &ActionContext, after: &ActionResult) -> bool {
    let has_timer = after.report.as_ref().is_some_and(|report| report.long_timer.is_some());
    let is_working = after.snapshot.is_ok() && !after.has_navigated && after.is_still_working;
    // A button called Delete, or a step that says it commits, means what it says even if it only fetches.
    let is_declared = cx.is_step_that(|step| step.commit == Some(true))
        || cx.traffic.submitter().is_some_and(|control| surefoot_core::evidence::words::is_write_label(&control.label));
    let writes_by_get = cx.traffic.may_write_by_get() || (is_declared && !cx.traffic.reads().is_empty());
    has_timer || is_working || writes_by_get || matches!(after.snapshot, Err(Error::Closed))
}
