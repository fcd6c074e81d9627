//! browser_console_messages, browser_network_requests and browser_network_request.

use std::path::Path;

use surefoot_browser::{ConsoleMessage, LoggedRequest, RequestDetails};
use surefoot_core::credentials::hide_fields;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::operation::logs::{ConsoleMessages, Level, NetworkRequest, NetworkRequests, RequestPart};
use surefoot_core::rank;

use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::explain;
use crate::ops::{evaluate, invalid, saved};
use crate::tabs::Tab;

const MAX_LISTED_URL_BYTES: usize = 300;

/// A page may log or send its cookies. One that cannot answer now still has its passwords hidden.
async fn encoder_for(tab: &Tab) -> Encoder {
    evaluate::hiding_cookies(tab).await.unwrap_or_else(|_| tab.encoder())
}

pub async fn console(call: &Call<'_>, tab: &Tab, asked: &ConsoleMessages) -> Result<Draft, Fault> {
    let file = saved::destination(call, asked.filename.as_deref())?;
    let was_kept = tab.page.console.is_kept();
    let messages = tab.page.console.read(asked.all).await.map_err(|error| explain::fault(&error, &tab.encoder()))?;
    let (encoder, level) = (encoder_for(tab).await, asked.level.or(call.settings.console_level).unwrap_or_default());
    let count = |level: Level| messages.iter().filter(|message| message.level == level).count();
    let (total, errors, warnings) = (messages.len(), count(Level::Error), count(Level::Warning));

    let mut draft = Draft::read(call.tool(), format!("{total} console messages"));
    draft.witness("errors", errors);
    draft.witness("warnings", warnings);
    draft.add(Section::Result, format!("Total messages: {total} (Errors: {errors}, Warnings: {warnings})"));
    if asked.all && !was_kept {
        draft.note("Earlier pages' messages are kept from now on; --console-level keeps them from the start.");
    }
    let line = |message: &ConsoleMessage| {
        let source = match message.source.as_str() {
            "" => String::new(),
            source => format!(" @ {}", encoder.inline(&hide_fields(source))),
        };
        let kind = encoder.inline(&message.kind.to_uppercase());
        format!("[{kind}] {}{source}", encoder.inline(&hide_fields(&message.text())))
    };
    let lines = messages.iter().filter(|message| message.level <= level).map(line).collect();
    saved::lines(call, file.as_deref(), "Console", lines, "Give a graver level, or filename.", &mut draft)?;
    Ok(draft)
}

/// With `--console-level`, a reply says when there is something new to read.
pub fn tell_console_news(call: &Call, tab: &Tab, draft: &mut Draft) {
    let count = call.settings.console_level.map_or(0, |level| tab.page.console.take_new_count(level));
    if count > 0 {
        draft.add(Section::Events, format!("- New console entries: {count}; browser_console_messages shows them."));
    }
}

fn heading(request: &LoggedRequest, max_bytes: usize, encoder: &Encoder) -> String {
    let url = encoder.redact(&hide_fields(&request.url)).into_owned();
    format!("[{}] {}", encoder.inline(&request.method), encoder.inline(&clip(&url, max_bytes)))
}

fn ending(request: &LoggedRequest, encoder: &Encoder) -> String {
    match (&request.status, &request.error) {
        (Some((status, text)), _) if text.is_empty() => format!("[{status}]"),
        (Some((status, text)), _) => format!("[{status}] {}", encoder.inline(text)),
        (None, Some(error)) => format!("[FAILED] {}", encoder.inline(error)),
        (None, None) => "no answer yet".into(),
    }
}

pub async fn requests(call: &Call<'_>, tab: &Tab, asked: &NetworkRequests) -> Result<Draft, Fault> {
    let (file, encoder) = (saved::destination(call, asked.filename.as_deref())?, encoder_for(tab).await);
    let filter = asked.filter.as_deref().map(|filter| rank::compile_bare(filter, "")).transpose();
    let filter = filter.map_err(|cause| invalid(encoder.inline(&cause)))?;
    let mut requests = tab.page.request_log.list(asked.all);
    // What is hidden cannot be searched for either.
    requests
        .retain(|each| filter.as_ref().is_none_or(|filter| filter.is_match(&encoder.redact(&hide_fields(&each.url)))));
    let is_static = |each: &LoggedRequest| {
        !matches!(each.kind.as_str(), "Fetch" | "XHR") && each.status.as_ref().is_some_and(|(status, _)| *status < 400)
    };
    let (hidden, shown): (Vec<_>, Vec<_>) = requests.iter().partition(|each| !asked.with_static && is_static(each));

    let mut draft = Draft::read(call.tool(), format!("{} requests", shown.len()));
    draft.witness("requests", shown.len());
    let line = |each: &&LoggedRequest| {
        format!("{}. {} => {}", each.number, heading(each, MAX_LISTED_URL_BYTES, &encoder), ending(each, &encoder))
    };
    let mut lines: Vec<String> = shown.iter().map(line).collect();
    lines.extend(shown.is_empty().then(|| "No requests to show.".into()));
    lines.extend(
        (!hidden.is_empty()).then(|| format!("Static requests not shown: {}; static shows them.", hidden.len())),
    );
    saved::lines(call, file.as_deref(), "Network", lines, "Give filter, or filename.", &mut draft)?;
    Ok(draft)
}

pub async fn request(call: &Call<'_>, tab: &Tab, asked: &NetworkRequest) -> Result<Draft, Fault> {
    let (file, encoder) = (saved::destination(call, asked.filename.as_deref())?, encoder_for(tab).await);
    let request =
        tab.page.request_log.list(true).into_iter().find(|each| each.number == asked.index).ok_or_else(|| {
            let message =
                format!("this tab keeps no request {}. browser_network_requests lists those it does.", asked.index);
            Fault::refused(Code::NotFound, message)
        })?;
    let gone = |what: &str| Fault::refused(Code::NotFound, format!("{what} Make the request again, and ask at once."));
    let details =
        || request.details.as_deref().ok_or_else(|| gone("newer requests have taken the room of its details."));
    let headers = |lines: &str, indent: &str| -> Vec<String> {
        let line = |(name, value): (&str, &str)| encoder.inline(&format!("{name}: {}", hide_fields(value)));
        RequestDetails::headers(lines).map(|header| format!("{indent}- {}", line(header))).collect()
    };
    let mut draft = Draft::read(call.tool(), format!("request {}", request.number));
    let lines = match asked.part {
        Some(RequestPart::RequestHeaders) => headers(&details()?.request_headers, ""),
        Some(RequestPart::ResponseHeaders) => headers(&details()?.response_headers, ""),
        Some(RequestPart::RequestBody) => {
            let sent = details()?.request_body.as_deref();
            if sent == Some("") {
                return Err(Fault::refused(Code::NotFound, "its body was a file, or over 64 KB, and was not kept."));
            }
            body(call, sent.unwrap_or_default().as_bytes(), file.as_deref(), &encoder, &mut draft)?;
            return Ok(draft);
        }
        Some(RequestPart::ResponseBody) => {
            let received =
                tab.page.request_log.response_body(&request).await.map_err(|error| explain::fault(&error, &encoder))?;
            let lack = "the browser has no body for it: there was none, it is over 1 MB, or its page has gone.";
            body(call, &received.ok_or_else(|| gone(lack))?, file.as_deref(), &encoder, &mut draft)?;
            return Ok(draft);
        }
        None => {
            let mut lines = vec![
                format!("#{} {}", request.number, heading(&request, usize::MAX, &encoder)),
                format!("- status: {}", ending(&request, &encoder)),
                format!(
                    "- type: {}",
                    encoder.inline(format!("{} {}", request.kind.to_lowercase(), request.mime_type).trim())
                ),
            ];
            lines.extend(request.milliseconds.map(|milliseconds| format!("- duration: {milliseconds} ms")));
            if let Some(details) = &request.details {
                lines.push("- request headers:".into());
                lines.extend(headers(&details.request_headers, "  "));
                lines.push("- response headers:".into());
                lines.extend(headers(&details.response_headers, "  "));
            }
            lines.push("part request-body or response-body gives a body.".into());
            lines
        }
    };
    saved::lines(call, file.as_deref(), "Request", lines, "Give part, or filename.", &mut draft)?;
    Ok(draft)
}

fn body(call: &Call, bytes: &[u8], file: Option<&Path>, encoder: &Encoder, draft: &mut Draft) -> Result<(), Fault> {
    let text = std::str::from_utf8(bytes).ok().map(|text| encoder.redact(&hide_fields(text)).into_owned());
    match (text, file) {
        (Some(text), Some(path)) => saved::write(call, path, "Body", text.as_bytes(), draft)?,
        (None, Some(path)) => {
            let legible = String::from_utf8_lossy(bytes);
            if encoder.redact(&legible) != legible {
                return Err(Fault::refused(
                    Code::NotAllowed,
                    "the body is no text and holds a credential, so it is not saved.",
                ));
            }
            saved::write(call, path, "Body", bytes, draft)?
        }
        (None, None) => draft.note(format!("The body is {} bytes, and no text. filename saves it.", bytes.len())),
        (Some(text), None) if text.is_empty() => draft.add(Section::Result, "empty"),
        (Some(text), None) => {
            let (room, block) = (draft.room(call.budget), encoder.block(&clip(&text, call.budget)));
            draft.add(Section::Result, clip(&block, room));
            if block.len() > room {
                draft.note(format!("The body is {} bytes, and was cut. filename saves all of it.", text.len()));
            } else {
                draft.witness("value", text);
            }
        }
    }
    Ok(())
}
