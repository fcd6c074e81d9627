//! Puts what broke in a page into the developer's terms: a message, and a file and line in the project.

use std::path::Path;
use std::time::Duration;

use surefoot_browser::{NotedError, Place};
use surefoot_core::credentials::redact_fields;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::receipt::PageError;
use surefoot_core::settings::Settings;
use tokio::time::{Instant, timeout};

use super::{cookie_values, files};
use crate::state::tab::Tab;

const MAX_MESSAGE_BYTES: usize = 300;
const MAX_FILE_BYTES: usize = 150;
/// Of a line of source.
pub const MAX_CODE_BYTES: usize = 140;
const MAX_CALLERS: usize = 2;
/// For source maps. A development server may make a map only when it is asked for.
const LOCAL_MAP_TIME: Duration = Duration::from_secs(4);
const REMOTE_MAP_TIME: Duration = Duration::from_millis(300);
/// For a page to say which cookies and passwords it has.
const REDACTION_TIME: Duration = Duration::from_secs(2);

/// Until when source maps are waited for.
pub fn map_deadline(tab: &Tab) -> Instant {
    Instant::now() + if tab.page.errors.is_page_local() { LOCAL_MAP_TIME } else { REMOTE_MAP_TIME }
}

/// In the same order, with those that read alike merged. `began` is when the work that may have caused them did.
pub async fn describe(tab: &Tab, errors: &[NotedError], began: Instant, settings: &Settings) -> Vec<PageError> {
    let mut described: Vec<PageError> = Vec::new();
    if errors.is_empty() {
        return described;
    }
    let encoder = encoder(tab).await;
    let deadline = map_deadline(tab);
    let page_url = tab.page.status().url;
    let is_local = tab.page.errors.is_page_local();
    for error in errors {
        let wants_callers = is_local && error.request.is_none();
        let most = if wants_callers { 1 + MAX_CALLERS } else { 1 };
        let mut frames = tab.page.source_maps.own_frames(&error.stack, most, deadline).await.into_iter().map(|place| {
            let at = encoder.redact(&place_name(&place, &page_url, settings)).into_owned();
            (at, place.code.map(|code| in_one_line(&code, MAX_CODE_BYTES, &encoder)))
        });
        let (at, code) = frames.next().unzip();
        let new = PageError {
            kind: error.kind,
            message: message(error, &page_url, &encoder),
            at,
            code: code.flatten(),
            // A caller with no source is a line of a bundle, or the page's own markup.
            callers: frames.filter_map(|(at, code)| Some(format!("{at} | {}", code?))).collect(),
            count: error.count,
            is_caused: error.is_caused_since(began),
        };
        match described.iter_mut().find(|known| known.message == new.message && known.at == new.at) {
            Some(known) => {
                // A framework may both log an error and throw it again.
                known.count = if known.kind == new.kind { known.count + new.count } else { known.count.max(new.count) };
                known.is_caused |= new.is_caused;
                if error.is_uncaught() {
                    known.kind = new.kind;
                }
            }
            None => described.push(new),
        }
    }
    described
}

/// The messages of the site's own uncaught errors, each once.
pub async fn uncaught_since(tab: &Tab, began: Instant) -> Vec<String> {
    tab.page.errors.hear_from_all_frames().await;
    let errors = tab.page.errors.uncaught_since(began);
    let mut messages = Vec::new();
    if !errors.is_empty() {
        let encoder = encoder(tab).await;
        for message in errors.iter().map(|error| message(error, "", &encoder)) {
            if !messages.contains(&message) {
                messages.push(message);
            }
        }
    }
    messages
}

/// Such as `src/cart.js:3`. It has yet to pass the encoder.
pub fn place_name(place: &Place, page_url: &str, settings: &Settings) -> String {
    let file = place.short_file(page_url);
    let file = if Path::new(&file).is_absolute() { files::shown(Path::new(&file), settings) } else { file };
    match place.line {
        0 => clip(&file, MAX_FILE_BYTES).into_owned(),
        line => format!("{}:{line}", clip(&file, MAX_FILE_BYTES)),
    }
}

fn message(error: &NotedError, page_url: &str, encoder: &Encoder) -> String {
    let request = error.request.clone().map(|request| format!("{}: ", request.redacted(encoder).name(page_url)));
    in_one_line(&(request.unwrap_or_default() + &error.message), MAX_MESSAGE_BYTES, encoder)
}

/// Redacts a page's text, and cuts it to length.
pub fn in_one_line(text: &str, max_bytes: usize, encoder: &Encoder) -> String {
    let redacted = encoder.redact(&redact_fields(text)).split_whitespace().collect::<Vec<_>>().join(" ");
    clip(&redacted, max_bytes).into_owned()
}

pub async fn encoder(tab: &Tab) -> Encoder {
    timeout(REDACTION_TIME, cookie_values::encoder_if_possible(tab)).await.unwrap_or_else(|_| tab.encoder())
}
