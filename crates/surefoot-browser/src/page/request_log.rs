//! A tab's latest requests, for an agent that wants to see them. The browser keeps the bodies of the answers.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use surefoot_core::credentials::{HIDDEN, is_credential};
use surefoot_core::encode::clip;
use tokio::time::Instant;

use super::frames::Frames;
use super::liveness::Liveness;
use crate::cdp::Session;
use crate::cdp::network::GetResponseBody;
use crate::model::network::{Headers, NetworkEvent, Progress, RequestStart, Resource, Response};
use crate::{Error, Result};

const MAX_REQUESTS: usize = 500;
const MAX_URL_BYTES: usize = 1000;
const MAX_HEADER_BYTES: usize = 8000;
const MAX_BODY_BYTES: usize = 16_000;
/// For the headers and bodies of all of a tab's requests. The oldest lose theirs first.
const MAX_DETAIL_BYTES: usize = 200_000;

pub struct RequestLog {
    frames: Arc<Frames>,
    liveness: Arc<Liveness>,
    log: Mutex<Log>,
}

#[derive(Default)]
struct Log {
    requests: VecDeque<LoggedRequest>,
    count: u64,
    detail_bytes: usize,
}

/// The texts are the page's and the site's.
#[derive(Clone)]
pub struct LoggedRequest {
    /// From 1, and never given out twice in a tab.
    pub number: u64,
    pub method: String,
    pub url: String,
    /// Such as Fetch, Document or Image.
    pub kind: String,
    pub status: Option<(u16, String)>,
    pub error: Option<String>,
    pub mime_type: String,
    pub milliseconds: Option<u64>,
    pub sent_at: Instant,
    /// `None` once newer requests have needed the room.
    pub details: Option<Box<RequestDetails>>,
    id: String,
    session: Session,
    /// Of the top document that it belongs to.
    generation: u64,
    began: f64,
    is_redirect: bool,
}

/// Headers are a line each, as they were sent.
#[derive(Clone, Default)]
pub struct RequestDetails {
    pub request_headers: String,
    pub response_headers: String,
    /// `None` if it had none. Empty if it had one that the browser did not pass on.
    pub request_body: Option<String>,
}

impl RequestLog {
    pub(super) fn new(frames: &Arc<Frames>, liveness: &Arc<Liveness>) -> Self {
        Self { frames: Arc::clone(frames), liveness: Arc::clone(liveness), log: Mutex::default() }
    }

    /// The number of the latest request.
    pub fn count(&self) -> u64 {
        self.log.lock().count
    }

    /// Oldest first: the present page's, or with `all`, every one that is still kept.
    pub fn list(&self, all: bool) -> Vec<LoggedRequest> {
        let generation = self.frames.generation();
        self.log.lock().requests.iter().filter(|request| all || request.generation >= generation).cloned().collect()
    }

    /// `None` if the browser does not have it.
    pub async fn response_body(&self, request: &LoggedRequest) -> Result<Option<Vec<u8>>> {
        if request.is_redirect {
            return Ok(None);
        }
        match self.liveness.race(request.session.call(GetResponseBody { request_id: request.id.clone() })).await {
            Ok(body) => Ok(Some(body.into_bytes())),
            Err(Error::Protocol(_) | Error::Replaced) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub(super) fn has_started(&self, id: &str) -> bool {
        self.log.lock().latest(id).is_some()
    }

    pub(super) fn has_failed(&self, id: &str) -> bool {
        self.log.lock().latest(id).is_some_and(|request| request.error.is_some())
    }

    /// A request that starts while the tab `is_private` is left out.
    pub(super) fn record(&self, event: &NetworkEvent, session: &Session, is_private: bool) {
        let mut log = self.log.lock();
        match &event.progress {
            Progress::Started(start) => {
                if let Some(redirect) = &start.redirect {
                    log.note_answer(event, redirect, session, true);
                }
                if !is_private && !start.request.url.starts_with("data:") {
                    let is_next_page = start.resource == Resource::Document && start.frame == self.frames.top;
                    log.add(event, start, session, self.frames.generation() + u64::from(is_next_page));
                }
            }
            Progress::Answered { response, .. } => log.note_answer(event, response, session, false),
            Progress::Finished => log.note_progress(event, None),
            Progress::Failed(failure) => log.note_progress(event, Some(&failure.text)),
            Progress::Left { .. } | Progress::HeadersArrived { .. } | Progress::DataArrived { .. } => return,
        }
        log.trim();
    }
}

impl Log {
    /// Each hop of a redirect has an entry of its own, under the same id.
    fn latest(&mut self, id: &str) -> Option<&mut LoggedRequest> {
        self.requests.iter_mut().rfind(|request| request.id == id)
    }

    fn add(&mut self, event: &NetworkEvent, start: &RequestStart, session: &Session, generation: u64) {
        let request = &start.request;
        let body = request.post_data.as_deref().unwrap_or_default();
        let details = RequestDetails {
            request_headers: header_lines(&request.headers),
            response_headers: String::new(),
            request_body: request.has_post_data.then(|| clip(body, MAX_BODY_BYTES).into_owned()),
        };
        self.count += 1;
        self.detail_bytes += details.bytes();
        self.requests.push_back(LoggedRequest {
            number: self.count,
            method: clip(&request.method, 20).into_owned(),
            url: clip(&request.url, MAX_URL_BYTES).into_owned(),
            kind: start.resource_name.clone(),
            status: None,
            error: None,
            mime_type: String::new(),
            milliseconds: None,
            sent_at: Instant::now(),
            details: Some(Box::new(details)),
            id: event.request.clone(),
            session: session.clone(),
            generation,
            began: event.seconds,
            is_redirect: false,
        });
    }

    fn note_answer(&mut self, event: &NetworkEvent, response: &Response, session: &Session, is_redirect: bool) {
        let Some(request) = self.latest(&event.request) else { return };
        request.status = Some((response.status, clip(&response.status_text, 100).into_owned()));
        request.mime_type = clip(&response.mime_type, 100).into_owned();
        request.is_redirect = is_redirect;
        // A frame's page is asked for by one session, and arrives in another.
        request.session = session.clone();
        if let Some(details) = request.details.as_mut().filter(|details| details.response_headers.is_empty()) {
            details.response_headers = header_lines(&response.headers);
            let added = details.response_headers.len();
            self.detail_bytes += added;
        }
        self.note_progress(event, None);
    }

    fn note_progress(&mut self, event: &NetworkEvent, error: Option<&String>) {
        let Some(request) = self.latest(&event.request) else { return };
        request.error = error.filter(|_| request.status.is_none()).cloned();
        request.milliseconds = Some(((event.seconds - request.began) * 1000.0).round() as u64);
    }

    fn trim(&mut self) {
        if self.requests.len() > MAX_REQUESTS {
            let dropped = self.requests.pop_front().and_then(|oldest| oldest.details);
            self.detail_bytes -= dropped.map_or(0, |details| details.bytes());
        }
        let mut oldest = self.requests.iter_mut();
        while self.detail_bytes > MAX_DETAIL_BYTES
            && let Some(request) = oldest.next()
        {
            self.detail_bytes -= request.details.take().map_or(0, |details| details.bytes());
        }
    }
}

impl RequestDetails {
    /// Each name and value of `lines`, with credentials hidden.
    pub fn headers(lines: &str) -> impl Iterator<Item = (&str, &str)> {
        let headers = lines.lines().filter_map(|line| line.split_once(": "));
        headers.map(|(name, value)| (name, if is_credential(name) { HIDDEN } else { value }))
    }

    fn bytes(&self) -> usize {
        self.request_headers.len() + self.response_headers.len() + self.request_body.as_ref().map_or(0, String::len)
    }
}

fn header_lines(headers: &Headers) -> String {
    // The browser joins the values of a repeated header with line breaks.
    let line = |(name, value): (&String, &String)| format!("{}: {}\n", name.to_lowercase(), value.replace('\n', ", "));
    clip(&headers.iter().map(line).collect::<String>(), MAX_HEADER_BYTES).into_owned()
}
