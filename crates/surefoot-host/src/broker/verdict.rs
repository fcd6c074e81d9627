//! From the evidence to the outcome, the journal's row and the reply.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use surefoot_browser::{Aftermath, Error};
use surefoot_core::condition::Condition;
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::receipt::{Outcome, Write, WriteState};
use surefoot_core::standing::Standing;
use surefoot_core::write::decisive_rejection;
use tokio::time::{Instant, timeout_at};

use super::Act;
use super::follow::{self, Ending, Follower};
use super::once::{self, Entered};

use crate::conditions::{self, Finding};
use crate::draft::Draft;
use crate::person::holding;
use crate::{explain, ledger, login, show};

pub const NO_ANSWER: &str = "a write got no answer from the site itself";

pub async fn conclude(mut act: Act<'_>, performed: Result<(), Fault>, expect: Option<&Condition>) -> Draft {
    if let Some(first) = act.repeated.take() {
        return first;
    }
    let (call, tab) = (act.call, act.tab());
    let mut after = act.after.take();
    let kept_back = holding::fault(&mut act);
    let mut fault = kept_back.or(performed.err()).or_else(|| after.as_ref().and_then(|after| trouble(&act, after)));

    let mut finding = None;
    // Nothing is left to expect of an action that was not carried out.
    let is_carried_out = fault.as_ref().is_none_or(|fault| matches!(fault.code, Code::HttpError | Code::InvalidForm));
    if let Some(expect) = expect.filter(|_| is_carried_out) {
        let until = (Instant::now() + call.limits().action).min(call.deadline());
        finding = timeout_at(call.last_moment(), conditions::check(expect, tab, Some(&act.traffic), until)).await.ok();
        finding.iter().for_each(|finding| finding.record(&tab.encoder(), &mut act.draft));
        fault = match &finding {
            Some(finding) if finding.holds => None,
            Some(finding) => fault.or(Some(Fault::failed(Code::ExpectFailed, finding.complaint("expect")))),
            None => Some(act.fault(&Error::Unresponsive)),
        };
        act.set_verified(true);
    }

    show::locate(act.place, &mut act.draft);
    act.draft.receipt.writes = follow::redacted(act.traffic.writes(), &tab.encoder());
    once::sent_lines(&act.draft.receipt).into_iter().for_each(|line| act.draft.note(line));
    let fault = weigh(&act, fault, finding.as_ref());
    let fault = fault.map(|fault| crate::policy::blame(call, act.place, &act.draft.receipt, fault));
    // An agent that was refused for a stale ref needs fresh ones.
    let wants_look =
        fault.as_ref().is_some_and(|fault| matches!(fault.code, Code::Stale | Code::Covered | Code::NoOption));
    let is_error = fault.is_some();
    fault.into_iter().for_each(|fault| act.draft.fail(fault));
    journal(&mut act, after.as_ref().is_some_and(may_write_unseen)).await;

    let mut has_news =
        after.as_ref().is_some_and(|after| note_aftermath(&mut act, after)) || !act.draft.receipt.writes.is_empty();
    let long_timer = after.as_ref().and_then(|after| after.report.as_ref()?.long_timer);
    let mut sight = after.take().and_then(|after| after.sight.ok());
    if (wants_look && sight.is_none()) || finding.is_some_and(|finding| finding.has_waited) {
        sight = timeout_at(call.last_moment(), tab.page.look()).await.ok().and_then(Result::ok);
    }
    has_news |= show::surroundings(call, tab, &mut act.draft);
    if let Some(sight) = sight.filter(|_| (call.shows_page || is_error) && tab.page.status().load_error.is_none()) {
        has_news |= show::page(call, tab, sight, act.style, call.budget, &mut act.draft);
        if !has_news && act.draft.receipt.outcome == Outcome::Delivered && act.draft.receipt.evidence.is_empty() {
            let timer =
                long_timer.map(|ms| format!(" yet; the page set a timer of {:.1} s", ms / 1000.0)).unwrap_or_default();
            act.draft.note(format!("no effect seen{timer}"));
        }
    }

    if act.has_navigated || !act.draft.receipt.writes.is_empty() {
        let (names, tabs) = (act.traffic.cookies_set(), call.host.tabs.of(&tab.profile));
        _ = timeout_at(call.last_moment(), login::after_action(tab, &names, &tabs)).await;
        act.place.task.iter().for_each(|task| *task.traffic.lock() = Some(Arc::clone(&act.traffic)));
    }
    act.draft
}

/// For an action whose submit waits for a person. It shows nothing, since it may be tried again within this call.
pub async fn postpone(mut act: Act<'_>) -> Draft {
    show::locate(act.place, &mut act.draft);
    act.draft.receipt.writes = follow::redacted(act.traffic.writes(), &act.tab().encoder());
    once::sent_lines(&act.draft.receipt).into_iter().for_each(|line| act.draft.note(line));
    if let Some(follower) = act.follower.take() {
        _ = follower.end(Ending::Withdrawn).await;
    }
    act.draft
}

/// What went wrong after the input, though the operation itself saw nothing amiss.
fn trouble(act: &Act, after: &Aftermath) -> Option<Fault> {
    let (status, encoder) = (act.tab().page.status(), act.tab().encoder());
    match &after.sight {
        Err(Error::Unresponsive) if status.is_loading => {
            let message = "the site has not answered yet. Wait with browser_wait_for, or navigate elsewhere.";
            return Some(if act.is_submit {
                Fault::uncertain(Code::Timeout, message)
            } else {
                Fault::failed(Code::Timeout, message)
            });
        }
        Ok(_) | Err(Error::Dialog | Error::Closed | Error::Replaced) => {}
        Err(error) => return Some(act.fault(error)),
    }
    if after.has_navigated {
        if let Some(code) = status.http_status.filter(|code| *code >= 400) {
            return Some(Fault::failed(Code::HttpError, explain::http_error(code)));
        }
        return status.load_error.map(|name| Fault::failed(Code::NavigationFailed, explain::load_error(&name)));
    }
    let invalid = after.report.as_ref().map(|report| &report.invalid).filter(|invalid| !invalid.is_empty())?;
    let lines =
        invalid.iter().map(|field| format!("- {}: {}", field.label(&encoder), encoder.inline(&clip(&field.text, 200))));
    act.traffic.writes().is_empty().then(|| {
        Fault::failed(Code::InvalidForm, "the form was not sent. Correct these fields first.").with_details(lines)
    })
}

/// Sets what the page showed against what the network did.
fn weigh(act: &Act, fault: Option<Fault>, finding: Option<&Finding>) -> Option<Fault> {
    let receipt = &act.draft.receipt;
    let fault = fault.map(|fault| {
        let is_lost = matches!(fault.code, Code::Crashed | Code::Unresponsive | Code::BrowserError);
        let outcome = match fault.outcome {
            _ if !act.has_sent && fault.code != Code::ExpectFailed => Outcome::Refused,
            Outcome::Refused if is_lost && (act.is_submit || fault.code == Code::Unresponsive) => Outcome::Uncertain,
            // Typing may have come first, but the submit itself was never sent.
            Outcome::Refused
                if matches!(
                    fault.code,
                    Code::Unsettled
                        | Code::GuardFailed
                        | Code::Denied
                        | Code::DryRun
                        | Code::LoginChanged
                        | Code::JournalUnavailable
                ) && !act.is_submit =>
            {
                Outcome::Refused
            }
            Outcome::Refused => Outcome::Failed,
            outcome => outcome,
        };
        Fault { outcome, ..fault }
    });
    let is_unknown =
        |write: &Write| matches!(write.state, WriteState::Pending | WriteState::Unknown) && !write.is_held();
    if !act.is_submit {
        return fault;
    }

    let holds = finding.is_some_and(|finding| finding.holds);
    let is_confirmed = holds && finding.is_some_and(Finding::has_asked_site);
    if receipt.writes.iter().any(is_unknown) && !is_confirmed {
        let cause = fault
            .filter(|fault| fault.code == Code::Crashed)
            .map(|fault| format!(" Also, {}", fault.message))
            .unwrap_or_default();
        let message = format!(
            "{NO_ANSWER}, so it may or may not have taken effect. Check on the site before repeating it.{cause}"
        );
        return Some(Fault::uncertain(Code::WriteUnknown, message));
    }
    let rejected = decisive_rejection(&receipt.writes, receipt.url.as_deref().unwrap_or_default()).filter(|_| !holds);
    fault.or_else(|| {
        Some(Fault::failed(
            Code::WriteRejected,
            format!("the write was not accepted ({}). The page may say why.", rejected?.ending()),
        ))
    })
}

/// Work that outlasts the wait may still write, and a tab that closed may have written without our hearing of it.
fn may_write_unseen(after: &Aftermath) -> bool {
    let has_timer = after.report.as_ref().is_some_and(|report| report.long_timer.is_some());
    let is_working = after.sight.is_ok() && !after.has_navigated && !after.pending.is_empty();
    has_timer || is_working || matches!(after.sight, Err(Error::Closed))
}

async fn journal(act: &mut Act<'_>, may_write_unseen: bool) {
    let (call, is_refused) = (act.call, act.draft.receipt.outcome == Outcome::Refused);
    if is_refused || !act.has_sent {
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
            let receipt = &mut act.draft.receipt;
            receipt.id = Some(format!("a{}", follower.parcel.id));
            let standing = match Standing::after(receipt.outcome, &receipt.writes, receipt.outcome == Outcome::Failed) {
                _ if !act.is_submit => Standing::Settled,
                Standing::Settled if may_write_unseen => Standing::Unacknowledged,
                Standing::Doubtful if receipt.outcome == Outcome::Verified => Standing::Unacknowledged,
                standing => standing,
            };
            follower.parcel.is_held.store(standing == Standing::Unacknowledged, Ordering::Relaxed);
            call.parcels.lock().push(Arc::clone(&follower.parcel));
            follower.end(Ending::Concluded(Box::new(receipt.clone()), standing)).await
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
fn note_aftermath(act: &mut Act, after: &Aftermath) -> bool {
    let encoder = act.tab().encoder();
    let mut notes: Vec<String> = Vec::new();
    notes.extend(after.has_stayed.then(|| "stayed on the page".into()));
    notes.extend(matches!(after.sight, Err(Error::Closed)).then(|| format!("{} has closed", act.tab().name())));
    let flashes = after.report.iter().flat_map(|report| &report.flashes);
    notes.extend(flashes.map(|message| format!("showed for a moment: {}", encoder.quote(message))));
    let mut pending: Vec<String> = after.pending.iter().map(|what| clip(what, 100).into_owned()).collect();
    pending.sort();
    pending.dedup();
    if !pending.is_empty() && after.sight.is_ok() {
        notes.push(format!("still pending: {}", encoder.inline(&pending[..pending.len().min(5)].join(", "))));
    }
    notes.iter().for_each(|note| act.draft.note(note));
    !notes.is_empty()
}
