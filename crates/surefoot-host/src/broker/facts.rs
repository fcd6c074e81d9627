//! Gathers the facts of an action that has ended, for the verdict to weigh.

use surefoot_browser::{ActionResult, Error};
use surefoot_core::condition::Condition;
use surefoot_core::encode::clip;
use surefoot_core::evidence::feedback::{self, Landing};
use surefoot_core::evidence::verdict::{Expectation, Facts, SubmitKind};
use surefoot_core::evidence::write::main_writes;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::receipt::WriteState;
use tokio::time::{Instant, timeout_at};

use super::{Act, follow};
use crate::conditions::{self, Finding};
use crate::explain;
use crate::person::holding;

const MAX_REFUSALS_KEPT: usize = 20;

/// An action's `expect`, and what it came to just before the action.
pub struct Expect<'a> {
    pub condition: &'a Condition,
    pub before: Option<Finding>,
}

pub struct Gathered {
    pub facts: Facts,
    /// The one that the facts name.
    pub fault: Option<Fault>,
    pub finding: Option<Finding>,
}

pub async fn gather(
    act: &mut Act<'_>,
    performed: Result<(), Fault>,
    after: Option<&ActionResult>,
    expect: Option<Expect<'_>>,
) -> Gathered {
    let (call, tab) = (act.call, act.tab());
    let mut fault = holding::fault(act).or(performed.err()).or_else(|| after.and_then(|after| trouble(act, after)));
    // Nothing is left to expect of an action that was not carried out.
    let is_carried_out = fault.as_ref().is_none_or(|fault| matches!(fault.code, Code::HttpError | Code::InvalidForm));
    let mut finding = None;
    if let Some(expect) = expect.as_ref().filter(|_| is_carried_out) {
        let until = (Instant::now() + call.limits().action).min(call.deadline());
        let gone = gone_texts(act, after);
        let checked = conditions::check_with_gone(expect.condition, tab, Some(&act.traffic), &gone, until);
        finding = timeout_at(call.last_moment(), checked).await.ok();
        match &finding {
            Some(finding) => finding.record(&tab.encoder(), &mut act.draft),
            None => fault = Some(act.fault(&Error::Unresponsive)),
        }
    }
    let mut complaints = Vec::new();
    if is_carried_out && after.is_some_and(|after| after.snapshot.is_ok()) {
        let heard = timeout_at(call.last_moment(), hear_page(act, &mut complaints)).await;
        fault = fault.or(heard.ok().flatten());
    }

    let mut writes = follow::redacted(act.traffic.writes(), &tab.encoder());
    if act.is_first_step_of_sign_in {
        writes.iter_mut().filter(|write| write.state == WriteState::Rejected).for_each(|write| write.is_side = true);
    }
    complaints.extend(writes.iter().filter_map(|write| write.reason.clone()));
    let expectation = finding.as_ref().zip(expect).map(|(finding, expect)| Expectation {
        held_before: expect.before.as_ref().is_some_and(|before| before.holds),
        holds: finding.holds,
        has_asked_site: finding.has_asked_site() && expect.before.is_none_or(|before| before.trouble.is_none()),
        looks_for_refusal: finding.looks_for_refusal(&complaints),
    });
    let facts = Facts {
        has_sent: act.has_sent,
        submit: submit_kind(act),
        fault: fault.as_ref().map(|fault| (fault.outcome, fault.code)),
        is_read_back: act.is_read_back(),
        writes,
        expect: expectation,
        may_write_unseen: after.is_some_and(|after| may_write_unseen(act, after)),
    };
    Gathered { facts, fault, finding }
}

/// What the page showed during the action and may show no longer.
fn gone_texts(act: &Act, after: Option<&ActionResult>) -> Vec<String> {
    let flashes = after.and_then(|after| after.report.as_ref()).map(|report| report.flashes.clone());
    act.traffic.shown().into_iter().map(|shown| shown.text).chain(flashes.unwrap_or_default()).collect()
}

fn submit_kind(act: &Act) -> Option<SubmitKind> {
    let admitted = act.admitted.as_ref()?;
    let is_search = act.traffic.submitter().is_some_and(|control| control.is_search());
    Some(match () {
        () if is_search || act.traffic.is_sign_in() => SubmitKind::Harmless,
        () if admitted.is_upload => SubmitKind::Upload,
        () => SubmitKind::Ordinary,
    })
}

/// What went wrong after the input, though the operation itself saw nothing amiss.
fn trouble(act: &Act, after: &ActionResult) -> Option<Fault> {
    let (status, encoder) = (act.tab().page.status(), act.tab().encoder());
    match &after.snapshot {
        Err(Error::Unresponsive) if status.is_loading => {
            let message = "the site has not answered yet. Wait with browser_wait_for, or navigate elsewhere.";
            return Some(if act.is_submit() {
                Fault::uncertain(Code::Timeout, message)
            } else {
                Fault::failed(Code::Timeout, message)
            });
        }
        Ok(_) | Err(Error::Dialog | Error::Closed | Error::Replaced) => {}
        Err(error) => return Some(act.fault(error)),
    }
    if after.has_navigated {
        let fault = match (status.http_status.filter(|code| *code >= 400), status.load_error) {
            (Some(code), _) => Fault::failed(Code::HttpError, explain::http_error(code)),
            (None, Some(name)) => Fault::failed(Code::NavigationFailed, explain::load_error(&name)),
            (None, None) => return None,
        };
        // A link that acts may have done so before the site broke.
        let has_broken = status.http_status.is_none_or(|code| code >= 500);
        if has_broken && act.is_submit() && act.traffic.may_write_by_get() && act.traffic.writes().is_empty() {
            return Some(Fault::uncertain(fault.code, format!("{} The link may have taken effect.", fault.message)));
        }
        return Some(fault);
    }
    let invalid = after.report.as_ref().map(|report| &report.invalid).filter(|invalid| !invalid.is_empty())?;
    let lines =
        invalid.iter().map(|field| format!("- {}: {}", field.label(&encoder), encoder.inline(&clip(&field.text, 200))));
    main_writes(&act.traffic.writes()).next().is_none().then(|| {
        Fault::failed(Code::InvalidForm, "the form was not sent. Correct these fields first.").with_details(lines)
    })
}

/// Sets what the page says against the writes. Gives a fault if the page itself stopped the submit.
async fn hear_page(act: &mut Act<'_>, complaints: &mut Vec<String>) -> Option<Fault> {
    let (tab, answers) = (act.tab(), act.traffic.take_answers());
    let admitted = act.admitted.as_ref().filter(|admitted| admitted.wants_feedback)?;
    let after = tab.page.submits.feedback_since(&admitted.before).await;
    let earlier_refusals = tab.state.lock().refusals.clone();
    let submit = feedback::Submit {
        before: &admitted.before.feedback,
        after: &after,
        entered: admitted.entered.texts(),
        answers: &answers,
        landing: landing(act, &admitted.url),
        is_upload: admitted.is_upload,
        has_failed_read: act.traffic.reads().iter().any(|read| read.status.is_some_and(|status| status >= 500)),
        earlier_refusals: &earlier_refusals,
    };
    *complaints = submit.complaints();
    let new_errors = submit.new_errors().into_iter().map(|error| error.text.clone());
    tab.state.lock().refusals = new_errors.chain(earlier_refusals.clone()).take(MAX_REFUSALS_KEPT).collect();

    let writes = act.traffic.writes();
    let has = |state| main_writes(&writes).any(|write| write.state == state);
    if has(WriteState::Rejected) {
        act.traffic.explain_rejection(&complaints.join("; "));
        act.is_first_step_of_sign_in = act.traffic.is_sign_in() && submit.asks_for_next_step();
    } else if let Some(answer) = submit.overrule() {
        act.traffic.overrule(answer);
    }
    let is_meant_to_send = act.traffic.submitter().is_some_and(|control| control.is_meant_to_send());
    (main_writes(&writes).next().is_none() && is_meant_to_send && submit.was_stopped_by_page()).then(|| {
        let said = tab.encoder().quote(&clip(&tab.encoder().redact(&complaints.join("; ")), 300));
        Fault::failed(Code::InvalidForm, format!("the page sent no write, and says (page data): {said}"))
    })
}

fn landing(act: &Act, from: &str) -> Landing {
    let now = act.tab().page.status().url;
    let is_same_path = from.split(['?', '#']).next() == now.split(['?', '#']).next();
    // An application may keep its own path in the fragment.
    let route = |url: &str| url.split_once('#').map(|(_, route)| route.to_owned());
    match act.traffic.has_main_write(|origin| origin.is_form) {
        true if is_same_path || act.hands.came_by_post() => Landing::Answer,
        false if is_same_path && !act.has_navigated && route(from) == route(&now) => Landing::SamePage,
        _ => Landing::Elsewhere,
    }
}

/// Work that outlasts the wait may still write, and a tab that closed may have written without our hearing of it.
fn may_write_unseen(act: &Act, after: &ActionResult) -> bool {
    let has_timer = after.report.as_ref().is_some_and(|report| report.long_timer.is_some());
    let is_working = after.snapshot.is_ok() && !after.has_navigated && after.is_still_working;
    // A button called Delete, or a step that says it commits, means what it says even if it only fetches.
    let is_declared = crate::runs::approval::is_marked_commit(act.place)
        || act
            .traffic
            .submitter()
            .is_some_and(|control| surefoot_core::evidence::words::is_write_label(&control.label));
    let writes_by_get = act.traffic.may_write_by_get() || (is_declared && !act.traffic.reads().is_empty());
    has_timer || is_working || writes_by_get || matches!(after.snapshot, Err(Error::Closed))
}
