//! Tells a client what broke in a page: what its action caused, and once what happened anyway.

use surefoot_browser::{LoggedRequest, NotedError};
use surefoot_core::encode::Encoder;
use surefoot_core::lint::counted;
use surefoot_core::outline::outline;
use surefoot_core::receipt::PageErrorKind;
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::call::Call;
use crate::result::ToolResult;
use crate::services::page_errors;
use crate::state::tab::Tab;

/// For a page of this machine, and for any other.
const MAX_LOCAL_LINES: usize = 6;
const MAX_REMOTE_LINES: usize = 3;
/// Each may cost a source map.
const MAX_DESCRIBED: usize = 30;
const MAX_ANSWER_BYTES: usize = 300;

/// `began` is when the action did. Returns whether that caused anything to break.
pub async fn tell(call: &Call<'_>, tab: &Tab, began: Instant, result: &mut ToolResult) -> bool {
    // News of a tab is for whoever works in it.
    if tab.is_held_by_other(call.session.id) {
        return false;
    }
    let errors = &tab.page.errors;
    let is_local = errors.is_page_local();
    if is_local {
        errors.hear_from_all_frames().await;
    }
    let mut untold = errors.take_untold(began, &result.receipt.writes);
    // On other people's sites, requests that fail beside the work are an everyday thing.
    let is_noise = |error: &NotedError| match (error.is_own, error.is_caused_since(began)) {
        (true, true) => false,
        (false, false) => true,
        _ => !is_local && !error.is_uncaught(),
    };
    untold.retain(|error| !is_noise(error));
    let has_caused = untold.iter().any(|error| error.is_caused_since(began));
    let (mut own, others): (Vec<_>, Vec<_>) = untold.into_iter().partition(|error| error.is_own);

    let max_lines = if is_local { MAX_LOCAL_LINES } else { MAX_REMOTE_LINES };
    if own.len() > max_lines {
        // Missing pictures must not push out what stopped the code.
        own.sort_by_key(|error| error.request.is_some() && !error.stops_code);
    }
    let undescribed = own.split_off(own.len().min(MAX_DESCRIBED)).len();
    let described = timeout_at(call.last_moment(), page_errors::describe(tab, &own, began, call.settings)).await;
    let described = described.unwrap_or_default();
    let first_thrown = own.iter().find(|error| is_local && error.request.is_none() && error.is_caused_since(began));
    let mut answer = match first_thrown {
        Some(error) => timeout_at(call.last_moment(), answer_before(tab, began, error)).await.ok().flatten(),
        None => None,
    };
    for error in described.iter().take(max_lines) {
        let callers = error.callers.iter().map(|caller| format!("called at {caller}"));
        let answer = answer.take_if(|_| error.is_caused && error.kind != PageErrorKind::Request);
        let context = callers.chain(answer).map(|line| format!("\n  - {}", Encoder::default().inline(&line)));
        result.note(error.line() + &context.collect::<String>());
    }
    let more = described.len().saturating_sub(max_lines) + undescribed;
    let left_out: Vec<String> = [(more, "more error", ""), (others.len(), "error", " of other sites")]
        .into_iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, noun, whose)| counted(count, noun) + whose)
        .collect();
    if !left_out.is_empty() {
        result.note(format!("{}: see browser_console_messages", left_out.join(" and ")));
    }
    let evidence = &mut result.receipt.evidence;
    evidence.page_errors = Some(described).filter(|described| !described.is_empty());
    evidence.other_sites_errors = Some(others.len()).filter(|count| *count > 0);
    has_caused
}

/// The form of the last JSON that the page fetched between `began` and an error, since code often expects another.
async fn answer_before(tab: &Tab, began: Instant, error: &NotedError) -> Option<String> {
    let log = &tab.page.request_log;
    let is_data =
        |each: &LoggedRequest| matches!(each.kind.as_str(), "Fetch" | "XHR") && each.mime_type.contains("json");
    let request =
        log.list(false).into_iter().rfind(|each| is_data(each) && (began..error.first_at).contains(&each.sent_at))?;
    let form = outline(&serde_json::from_slice(&log.response_body(&request).await.ok()??).ok()?);
    let url = Url::parse(&request.url).ok()?;
    let line = format!("it came after {} {}, which answered {form}", request.method, url.path());
    Some(page_errors::in_one_line(&line, MAX_ANSWER_BYTES, &page_errors::encoder(tab).await))
}
