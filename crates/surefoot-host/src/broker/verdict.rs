//! From the verdict on an action to the journal's row and the reply.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use surefoot_browser::{ActionResult, Error};
use surefoot_core::encode::clip;
use surefoot_core::evidence::verdict::{self, Cause, Effect, Facts, SubmitKind, Verdict};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::receipt::{Outcome, Write};
use surefoot_core::standing::Standing;
use tokio::time::timeout_at;

use super::facts::{self, Expect, Gathered};
use super::follow::{self, Conclusion, Ending, Follower};
use super::once::{self, Entered};
use super::{Act, wording};
use crate::draft::Draft;
use crate::{ledger, login, show};

const MAX_PENDING_SHOWN: usize = 5;
const MAX_GONE_SHOWN: usize = 3;

pub async fn conclude(mut act: Act<'_>, performed: Result<(), Fault>, expect: Option<Expect<'_>>) -> Draft {
    if let Some(first) = act.repeated.take() {
        return first;
    }
    let (call, tab) = (act.call, act.tab());
    let mut after = act.after.take();
    let Gathered { facts, fault, finding } = Box::pin(facts::gather(&mut act, performed, after.as_ref(), expect)).await;
    let verdict = verdict::decide(&facts);

    show::locate(act.place, &mut act.draft);
    let what = act.draft.receipt.summary.clone();
    (act.draft.receipt.outcome, act.draft.effect) = (verdict.outcome, verdict.effect);
    act.draft.receipt.writes = facts.writes.clone();
    wording::sent_lines(&act.draft.receipt).into_iter().for_each(|line| act.draft.note(line));
    if facts.expect.is_some_and(|expect| expect.holds && expect.held_before) {
        act.draft.note("expect held before the action too, so it proves nothing");
    }
    let page_url = act.draft.receipt.url.clone().unwrap_or_default();
    let fault = verdict.cause.and_then(|cause| match cause {
        Cause::Fault => fault.map(|fault| Fault { outcome: verdict.outcome, ..fault }),
        Cause::ExpectFailed => {
            finding.as_ref().map(|finding| Fault::failed(Code::ExpectFailed, finding.complaint("expect")))
        }
        Cause::Rejected(write) | Cause::Unknown(write) => {
            Some(wording::write_fault(&facts.writes[write], &page_url, fault))
        }
    });
    let fault = fault.map(|fault| crate::policy::blame(call, act.place, &act.draft.receipt, fault));
    // An agent that was refused for a stale ref needs fresh ones.
    let wants_look =
        fault.as_ref().is_some_and(|fault| matches!(fault.code, Code::Stale | Code::Covered | Code::NoOption));
    let is_error = fault.is_some();
    if let Some(fault) = fault {
        act.draft.fail(fault);
    }
    if act.is_submit() && matches!(verdict.effect, Effect::Accepted | Effect::Unknown) {
        let mut state = tab.state.lock();
        state.doubtful_fingerprint = (verdict.standing == Standing::Doubtful).then(|| state.last_fingerprint.clone());
    }
    let content = take_content(&mut act, &facts, verdict);
    if let (Some(task), Some(had_success)) = (&act.place.task, act.admitted.as_ref().and_then(|own| own.had_success)) {
        task.note_success_before(
            had_success,
            verdict.effect == Effect::Accepted && facts.submit != Some(SubmitKind::Harmless),
        );
    }
    journal(&mut act, what, facts, verdict, content).await;

    let mut has_news = after.as_ref().is_some_and(|after| note_aftermath(&mut act, after))
        || act.draft.receipt.writes.iter().any(|write| !write.is_side);
    let no_change =
        after.as_ref().map(|after| wording::no_change(after, &act.traffic.reads(), &page_url, &tab.encoder()));
    let mut sight = after.take().and_then(|after| after.snapshot.ok());
    if (wants_look && sight.is_none()) || finding.is_some_and(|finding| finding.has_waited) {
        sight = timeout_at(call.last_moment(), tab.page.snapshots.take()).await.ok().and_then(Result::ok);
    }
    has_news |= show::surroundings(call, tab, &mut act.draft);
    if let Some(sight) = sight.filter(|_| (call.shows_page || is_error) && tab.page.status().load_error.is_none()) {
        has_news |= show::page(call, tab, sight, act.style, call.budget, &mut act.draft);
        let is_quiet =
            !has_news && act.draft.receipt.outcome == Outcome::Delivered && act.draft.receipt.evidence.is_empty();
        if let Some(line) = no_change.filter(|_| is_quiet) {
            act.draft.note(line);
        }
    }

    if act.has_navigated || !act.draft.receipt.writes.is_empty() {
        let (names, tabs) = (act.traffic.cookies_set(), call.host.tabs.of(&tab.profile));
        _ = timeout_at(call.last_moment(), login::after_action(tab, &names, &tabs)).await;
        if let Some(task) = &act.place.task {
            *task.traffic.lock() = Some(Arc::clone(&act.traffic));
        }
    }
    act.draft
}

/// For an action that may be tried again within this call, as one that waits for a person is. It shows nothing.
pub async fn postpone(mut act: Act<'_>) -> Draft {
    show::locate(act.place, &mut act.draft);
    act.draft.receipt.writes = follow::redacted(act.traffic.writes(), &act.tab().encoder());
    wording::sent_lines(&act.draft.receipt).into_iter().for_each(|line| act.draft.note(line));
    if let Some(follower) = act.follower.take() {
        _ = follower.end(Ending::Withdrawn).await;
    }
    act.draft
}

/// Once the site has what was entered, the tab forgets it. Gives its digest, if the same again would be a second copy.
fn take_content(act: &mut Act, facts: &Facts, verdict: Verdict) -> Option<String> {
    let is_meant_to_send = act.traffic.submitter()?.is_meant_to_send();
    if verdict.effect != Effect::Accepted
        || !(is_meant_to_send || act.traffic.has_main_write(|origin| origin.carries_entered))
    {
        return None;
    }
    act.tab().page.network.forget_entered();
    let may_add = act.traffic.has_main_write(|origin| !origin.request.is_idempotent());
    act.admitted.as_mut()?.content.take().filter(|_| may_add && facts.submit != Some(SubmitKind::Harmless))
}

async fn journal(act: &mut Act<'_>, what: String, facts: Facts, verdict: Verdict, content: Option<String>) {
    let call = act.call;
    if verdict.outcome == Outcome::Refused || !act.has_sent {
        if let Some(follower) = act.follower.take() {
            _ = follower.end(Ending::Withdrawn).await;
        }
        return;
    }
    // A key is kept for any action, not only for a submit.
    if act.follower.is_none()
        && call.request.terms.idempotency_key.is_some()
        && let Ok(Entered::First(id)) = once::enter(act, None).await
    {
        act.follower = Some(Follower::start(act, id));
    }
    let stored = match act.follower.take() {
        Some(follower) => {
            let (id, standing) = (follower.parcel.id, verdict.standing);
            act.draft.receipt.id = Some(format!("a{id}"));
            follower.parcel.is_held.store(standing == Standing::Unacknowledged, Ordering::Relaxed);
            call.parcels.lock().push(Arc::clone(&follower.parcel));
            if verdict.effect == Effect::Accepted {
                call.session
                    .streak
                    .lock()
                    .add(id, act.admitted.as_ref().and_then(|own| own.document).filter(|_| content.is_some()));
            }
            if let Some(admitted) = act.admitted.take().filter(|_| !standing.is_settled()) {
                call.host.ledger.remember_code(id, admitted.before.code);
            }
            let is_agents = act.place.task.as_ref().is_none_or(|task| !task.run.is_at_work());
            if standing == Standing::Doubtful && is_agents && !facts.writes.iter().any(Write::is_held) {
                act.draft.note(format!("if the site lacks it, repeat the call with resend \"a{id}\""));
            }
            let receipt = once::receipt_for_journal(act);
            follower.end(Ending::Concluded(Box::new(Conclusion { receipt, standing, content, what, facts }))).await
        }
        None => record(act).await,
    };
    if let Err(fault) = stored {
        act.draft.note(format!("The receipt was not saved: {}", fault.message));
    }
}

async fn record(act: &mut Act<'_>) -> Result<(), Fault> {
    let ledger = &act.call.host.ledger;
    let entry = once::entry(act, ledger.next_id().await?);
    let id = entry.receipt.id.clone();
    ledger.with(move |journal| journal.record(&entry, ledger::now())).await?;
    act.draft.receipt.id = id;
    Ok(())
}

/// Returns whether there was anything to say.
fn note_aftermath(act: &mut Act, after: &ActionResult) -> bool {
    let encoder = act.tab().encoder();
    let mut notes: Vec<String> = Vec::new();
    notes.extend(after.has_stayed.then(|| "stayed on the page".into()));
    notes.extend(matches!(after.snapshot, Err(Error::Closed)).then(|| format!("{} has closed", act.tab().name())));
    let mut gone: Vec<String> = after.report.iter().flat_map(|report| report.flashes.clone()).collect();
    if after.has_navigated {
        // Plain text that a page draws as it leaves is mostly a spinner's, unless it follows a write.
        let has_written = act.draft.effect != Effect::NoWrite;
        let (announced, plain): (Vec<_>, Vec<_>) =
            act.traffic.shown().into_iter().partition(|shown| shown.is_announced);
        let told = if announced.is_empty() && has_written { plain } else { announced };
        gone.extend(told.into_iter().map(|shown| shown.text));
    }
    // "Sending..." says nothing once the action has ended.
    gone.retain(|message| !(message.ends_with(['…']) || message.ends_with("...")) || message.split(' ').count() > 3);
    let latest = &gone[gone.len().saturating_sub(MAX_GONE_SHOWN)..];
    notes.extend(latest.iter().map(|message| format!("showed for a moment: {}", encoder.quote(message))));
    let mut pending: Vec<String> = after.pending.iter().map(|what| clip(&what.to_string(), 120).into_owned()).collect();
    pending.sort();
    pending.dedup();
    pending.truncate(MAX_PENDING_SHOWN);
    if !pending.is_empty() && after.snapshot.is_ok() {
        notes.push(format!("still pending: {}", encoder.inline(&pending.join("; "))));
    }
    notes.iter().for_each(|note| act.draft.note(note));
    !notes.is_empty()
}
