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
    for error in errors {
        let place = tab.page.source_maps.first_own(&error.stack, deadline).await;
        let new = PageError {
            kind: error.kind,
            message: message(error, &page_url, &encoder),
            at: place.map(|place| encoder.redact(&place_name(&place, &page_url, settings)).into_owned()),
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
    let whole = request.unwrap_or_default() + &error.message;
    let redacted = encoder.redact(&redact_fields(&whole)).split_whitespace().collect::<Vec<_>>().join(" ");
    clip(&redacted, MAX_MESSAGE_BYTES).into_owned()
}

async fn encoder(tab: &Tab) -> Encoder {
    timeout(REDACTION_TIME, cookie_values::encoder_if_possible(tab)).await.unwrap_or_else(|_| tab.encoder())
}
