//! From the verdict on an action to the journal's row and the result.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use surefoot_browser::{ActionResult, Error};
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::evidence::verdict::{self, Cause, Effect, Facts, SubmitKind, Verdict};
use surefoot_core::receipt::{Outcome, Write};
use surefoot_core::status::SubmitState;
use tokio::time::timeout_at;

use super::call::Call;
use super::context::ActionContext;
use super::facts::{self, Expect, Gathered};
use super::row_updater::{Conclusion, Ending};
use super::search::{self, Query};
use super::show::Style;
use super::{at_most_once, broken, journal_row, show};
use crate::result::{ToolResult, wording};
use crate::services::{logins, origins};
use crate::state::tab::Tab;
use crate::support::clock;

const MAX_PENDING_SHOWN: usize = 5;
const MAX_GONE_SHOWN: usize = 3;

pub async fn conclude(
    mut cx: ActionContext<'_>,
    performed: Result<(), ToolError>,
    expect: Option<Expect<'_>>,
) -> ToolResult {
    let call = cx.call;
    let tab = cx.tab;
    let mut after = cx.progress.after.take();
    let Gathered { facts, error, check_result } =
        Box::pin(facts::gather(&mut cx, performed, after.as_ref(), expect)).await;
    let verdict = verdict::decide(&facts);

    cx.context.add_location(&mut cx.result.receipt);
    let description = cx.result.receipt.summary.clone();
    cx.result.receipt.outcome = verdict.outcome;
    cx.result.effect = verdict.effect;
    cx.result.is_meant_to_send = facts.submit.is_some_and(|kind| kind != SubmitKind::Harmless)
        && cx.traffic.submitter().is_some_and(|control| control.is_meant_to_send());
    cx.result.gone_texts = facts::gone_texts(&cx.traffic, after.as_ref());
    cx.result.receipt.writes = facts.writes.clone();
    for line in wording::sent_lines(&cx.result.receipt) {
        cx.result.note(line);
    }
    if facts.expect.is_some_and(|expect| expect.holds && expect.held_before) {
        cx.result.note("expect was true before the action too, so it proves nothing");
    }
    let page_url = cx.result.receipt.url.clone().unwrap_or_default();
    let error = verdict.cause.and_then(|cause| match cause {
        Cause::Error => error.map(|error| ToolError { outcome: verdict.outcome, ..error }),
        Cause::ExpectFailed => check_result
            .as_ref()
            .map(|check_result| ToolError::failed(Code::ExpectFailed, check_result.failure("expect"))),
        Cause::Rejected(write) | Cause::Unknown(write) => {
            Some(wording::write_error(&facts.writes[write], &page_url, error))
        }
    });
    let error = error.map(|error| origins::name_as_cause(call.settings, cx.context, &cx.result.receipt, error));
    // An agent that was refused for a stale ref needs fresh ones, and one whose batch has stopped needs to see where.
    let wants_snapshot = error.as_ref().is_some_and(|error| {
        call.snapshot_may_be_stale || matches!(error.code, Code::Stale | Code::Covered | Code::NoOption)
    });
    let is_error = error.is_some();
    if let Some(error) = error {
        cx.result.fail(error);
    }
    if cx.is_submit() && matches!(verdict.effect, Effect::Accepted | Effect::Unknown) {
        let mut history = tab.submits.lock();
        history.uncertain_fingerprint =
            (verdict.submit_state == SubmitState::Uncertain).then(|| history.last_fingerprint.clone());
    }
    let content = take_content(&mut cx, &facts, verdict);
    if let (Some(task), Some(had_success)) = (&cx.context.task, cx.submit.as_ref().and_then(|own| own.had_success)) {
        task.note_success_before(
            had_success,
            verdict.effect == Effect::Accepted && facts.submit != Some(SubmitKind::Harmless),
        );
    }
    journal(&mut cx, description, facts, verdict, content).await;

    let mut has_news = after.as_ref().is_some_and(|after| note_side_effects(&mut cx, after))
        || cx.result.receipt.writes.iter().any(|write| !write.is_side);
    let has_evidence = !cx.result.receipt.evidence.is_empty();
    has_news |= Box::pin(broken::tell(call, tab, cx.began, &mut cx.result)).await;
    let no_change = after.as_ref().map(|after| no_change(after, &cx.traffic.reads(), &page_url, &tab.encoder()));
    let mut snapshot = after.take().and_then(|after| after.snapshot.ok());
    if (wants_snapshot && snapshot.is_none()) || check_result.is_some_and(|check_result| check_result.has_waited) {
        snapshot = timeout_at(call.last_moment(), tab.page.snapshots.take()).await.ok().and_then(Result::ok);
    }
    let has_hits = !is_error && snapshot.is_some() && Box::pin(show_hits(call, tab, &mut cx.result)).await;
    has_news |= show::surroundings(call, tab, &mut cx.result);
    if let Some(snapshot) = snapshot.filter(|_| (call.shows_page || is_error) && tab.page.status().load_error.is_none())
    {
        let style = if has_hits || (call.is_page_shown_later && !is_error) { Style::Notices } else { cx.style };
        has_news |= show::page(call, tab, snapshot, style, call.budget, &mut cx.result);
        let is_quiet = !has_news && cx.result.receipt.outcome == Outcome::Delivered && !has_evidence;
        if let Some(line) = no_change.filter(|_| is_quiet) {
            cx.result.note(line);
        }
    }

    if cx.progress.has_navigated || !cx.result.receipt.writes.is_empty() {
        let names = cx.traffic.cookies_set();
        let tabs = call.state.tabs.of(&tab.profile);
        _ = timeout_at(call.last_moment(), logins::after_action(tab, &names, &tabs)).await;
        if let Some(task) = &cx.context.task {
            *task.traffic.lock() = Some(Arc::clone(&cx.traffic));
        }
    }
    cx.result
}

/// Answers the call's `find`. Returns whether anything matched.
async fn show_hits(call: &Call<'_>, tab: &Tab, result: &mut ToolResult) -> bool {
    let Some(text) = &call.request.view.find else { return false };
    let searched = search::search(call, tab, Query::of(text), search::DEFAULT_HITS, call.budget, result);
    let count = timeout_at(call.last_moment(), searched).await.ok().and_then(Result::ok);
    if count.is_none() {
        result.note("the page could not be searched");
    }
    count.is_some_and(|count| count > 0)
}

/// For an action that may be tried again within this call, as one that waits for a person is. It shows nothing.
pub async fn postpone(mut cx: ActionContext<'_>) -> ToolResult {
    cx.context.add_location(&mut cx.result.receipt);
    cx.result.receipt.writes = wording::redacted(cx.traffic.writes(), &cx.tab.encoder());
    for line in wording::sent_lines(&cx.result.receipt) {
        cx.result.note(line);
    }
    if let Some(row_updater) = cx.row_updater.take() {
        _ = row_updater.end(Ending::Withdrawn).await;
    }
    cx.result
}

/// Once the site has what was entered, the tab forgets it. Gives its digest, if the same again would be a second copy.
fn take_content(cx: &mut ActionContext, facts: &Facts, verdict: Verdict) -> Option<String> {
    let is_meant_to_send = cx.traffic.submitter()?.is_meant_to_send();
    if verdict.effect != Effect::Accepted
        || !(is_meant_to_send || cx.traffic.has_main_write(|source| source.carries_entered))
    {
        return None;
    }
    cx.tab.page.network.forget_entered();
    let may_add = cx.traffic.has_main_write(|source| !source.request.is_idempotent());
    cx.submit.as_mut()?.content_digest.take().filter(|_| may_add && facts.submit != Some(SubmitKind::Harmless))
}

async fn journal(
    cx: &mut ActionContext<'_>,
    description: String,
    facts: Facts,
    verdict: Verdict,
    content: Option<String>,
) {
    let call = cx.call;
    if verdict.outcome == Outcome::Refused || !cx.has_sent() {
        if let Some(row_updater) = cx.row_updater.take() {
            _ = row_updater.end(Ending::Withdrawn).await;
        }
        return;
    }
    // A key is kept for any action, not only for a submit.
    if cx.row_updater.is_none() && call.request.options.idempotency_key.is_some() {
        _ = at_most_once::begin(cx, None).await;
    }
    let stored = match cx.row_updater.take() {
        Some(row_updater) => {
            let id = row_updater.ack.id;
            let submit_state = verdict.submit_state;
            cx.result.receipt.id = Some(format!("a{id}"));
            row_updater.ack.is_unsettled.store(submit_state == SubmitState::Unacknowledged, Ordering::Relaxed);
            call.pending_acks.lock().push(Arc::clone(&row_updater.ack));
            if verdict.effect == Effect::Accepted {
                call.session
                    .recent_submits
                    .lock()
                    .add(id, cx.submit.as_ref().and_then(|own| own.document).filter(|_| content.is_some()));
            }
            if let Some(submit) = cx.submit.take().filter(|_| !submit_state.is_settled()) {
                call.state.submits.remember_code(id, submit.before.code);
            }

            if submit_state == SubmitState::Uncertain && !call.is_run() && !facts.writes.iter().any(Write::is_held) {
                cx.result.note(wording::resend_advice(&cx.result.receipt, id));
            }
            let receipt = journal_row::receipt(cx);
            row_updater
                .end(Ending::Concluded(Box::new(Conclusion { receipt, submit_state, content, description, facts })))
                .await
        }
        None => insert_row(cx).await,
    };
    if let Err(error) = stored {
        cx.result.note(format!("The receipt was not saved: {}", error.message));
    }
}

async fn insert_row(cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
    let handle = &cx.call.state.journal;
    let action = journal_row::new_action(cx, handle.next_id().await?);
    let id = action.receipt.id.clone();
    handle.with(move |journal| journal.insert_action(&action, clock::now())).await?;
    cx.result.receipt.id = id;
    Ok(())
}

/// Returns whether there was anything to say.
fn note_side_effects(cx: &mut ActionContext, after: &ActionResult) -> bool {
    let encoder = cx.tab.encoder();
    let prompts = after.report.iter().flat_map(|report| &report.prompts);
    let mut notes: Vec<String> = prompts.map(|prompt| format!("the page tried to {prompt}")).collect();
    notes.extend(after.has_stayed.then(|| "stayed on the page".into()));
    notes.extend(matches!(after.snapshot, Err(Error::Closed)).then(|| format!("{} has closed", cx.tab.name())));
    let mut gone: Vec<String> = after.report.iter().flat_map(|report| report.flashes.clone()).collect();
    if after.has_navigated {
        // Plain text that a page draws as it leaves is mostly a spinner's, unless it follows a write.
        let has_written = cx.result.effect != Effect::NoWrite;
        let (announced, plain): (Vec<_>, Vec<_>) = cx.traffic.shown().into_iter().partition(|shown| shown.is_announced);
        let shown = if announced.is_empty() && has_written { plain } else { announced };
        gone.extend(shown.into_iter().map(|shown| shown.text));
    }
    // "Sending..." says nothing once the action has ended.
    gone.retain(|message| !(message.ends_with(['…']) || message.ends_with("...")) || message.split(' ').count() > 3);
    let latest = &gone[gone.len().saturating_sub(MAX_GONE_SHOWN)..];
    notes.extend(latest.iter().map(|message| format!("showed for a moment: {}", encoder.quote(message))));
    let mut pending: Vec<String> =
        after.pending.iter().map(|description| clip(&description.to_string(), 120).into_owned()).collect();
    pending.sort();
    pending.dedup();
    pending.truncate(MAX_PENDING_SHOWN);
    if !pending.is_empty() && after.snapshot.is_ok() {
        notes.push(format!("still pending: {}", encoder.inline(&pending.join("; "))));
    }
    for note in &notes {
        cx.result.note(note);
    }
    !notes.is_empty()
}

const MAX_READS_SHOWN: usize = 3;

/// For an action that changed no line of the page and sent no main write.
fn no_change(after: &ActionResult, reads: &[Write], page: &str, encoder: &Encoder) -> String {
    let report = after.report.as_ref();
    let fetched =
        reads.iter().take(MAX_READS_SHOWN).map(|read| format!("fetched {} ({})", read.name(page), read.ending()));
    let effects: Vec<String> =
        fetched.chain(report.iter().flat_map(|report| report.effects.iter().map(ToString::to_string))).collect();
    let timer = report.and_then(|report| report.long_timer).map(|ms| format!("set a timer of {:.1} s", ms / 1000.0));
    match (effects.is_empty(), timer) {
        (true, None) => "no effect seen".into(),
        (true, Some(timer)) => format!("no effect seen yet; the page {timer}"),
        (false, timer) => {
            let all: Vec<String> = effects.into_iter().chain(timer).collect();
            format!("no text or control changed, but the page {}", encoder.inline(&all.join(", ")))
        }
    }
}
