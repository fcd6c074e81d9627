//! A tab's latest requests, for an agent that wants to see them. The browser keeps the bodies of the answers.

use std::collections::{BTreeMap, VecDeque};

use base64::Engine;
use serde::Deserialize;
use serde_json::json;
use surefoot_core::credentials::{HIDDEN, is_credential};
use surefoot_core::encode::clip;

use super::{Page, State};
use crate::cdp::{Event, Session};
use crate::{Error, Result};

const MAX_REQUESTS: usize = 500;
const MAX_URL_BYTES: usize = 1000;
const MAX_HEADER_BYTES: usize = 8000;
const MAX_BODY_BYTES: usize = 16_000;
/// For the headers and bodies of all of a tab's requests. The oldest lose theirs first.
const MAX_DETAIL_BYTES: usize = 200_000;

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
    /// `None` once newer requests have needed the room.
    pub details: Option<Box<Details>>,
    id: String,
    session: Session,
    /// Of the top document that it belongs to.
    generation: u64,
    began: f64,
    was_offline: bool,
    is_redirect: bool,
}

/// Headers are a line each, as they were sent.
#[derive(Clone, Default)]
pub struct Details {
    pub request_headers: String,
    pub response_headers: String,
    /// `None` if it had none. Empty if it had one that the browser did not pass on.
    pub request_body: Option<String>,
}

#[derive(Default)]
pub(crate) struct Requests {
    log: VecDeque<LoggedRequest>,
    count: u64,
    detail_bytes: usize,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Notice {
    request_id: String,
    frame_id: String,
    #[serde(rename = "type")]
    kind: String,
    timestamp: f64,
    error_text: Option<String>,
    request: Option<Message>,
    #[serde(alias = "redirectResponse")]
    response: Option<Message>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    url: String,
    method: String,
    status: u16,
    status_text: String,
    mime_type: String,
    headers: BTreeMap<String, String>,
    has_post_data: bool,
    post_data: String,
}

impl Message {
    fn header_lines(&self) -> String {
        // The browser joins the values of a repeated header with line breaks.
        let line =
            |(name, value): (&String, &String)| format!("{}: {}\n", name.to_lowercase(), value.replace('\n', ", "));
        clip(&self.headers.iter().map(line).collect::<String>(), MAX_HEADER_BYTES).into_owned()
    }
}

impl Details {
    fn bytes(&self) -> usize {
        self.request_headers.len() + self.response_headers.len() + self.request_body.as_ref().map_or(0, String::len)
    }

    /// Each name and value of `lines`, with credentials hidden.
    pub fn headers(lines: &str) -> impl Iterator<Item = (&str, &str)> {
        let headers = lines.lines().filter_map(|line| line.split_once(": "));
        headers.map(|(name, value)| (name, if is_credential(name) { HIDDEN } else { value }))
    }
}

impl Requests {
    /// Whether it was made while the tab was set to be offline, and so never left.
    pub(super) fn was_offline(&self, id: &str) -> bool {
        self.log.iter().rfind(|request| request.id == id).is_some_and(|request| request.was_offline)
    }

    /// Whether it has failed, once the page has announced it.
    pub(super) fn has_failed(&self, id: &str) -> Option<bool> {
        self.log.iter().rfind(|request| request.id == id).map(|request| request.error.is_some())
    }

    fn trim(&mut self) {
        if self.log.len() > MAX_REQUESTS {
            self.detail_bytes -= self.log.pop_front().and_then(|oldest| oldest.details).map_or(0, |own| own.bytes());
        }
        let mut oldest = self.log.iter_mut();
        while self.detail_bytes > MAX_DETAIL_BYTES
            && let Some(request) = oldest.next()
        {
            self.detail_bytes -= request.details.take().map_or(0, |own| own.bytes());
        }
    }
}

impl State {
    pub(super) fn note_for_requests(&mut self, event: &Event, session: &Session, top_frame: &str) -> Option<()> {
        let name = event.method.strip_prefix("Network.")?;
        let is_wanted = matches!(name, "requestWillBeSent" | "responseReceived" | "loadingFinished" | "loadingFailed");
        let notice: Notice = is_wanted.then(|| event.params())??;
        let requests = &mut self.requests;
        let is_update = notice.request.is_none() || notice.response.is_some();
        if is_update && let Some(known) = requests.log.iter_mut().rfind(|known| known.id == notice.request_id) {
            if let Some(response) = &notice.response {
                known.status = Some((response.status, clip(&response.status_text, 100).into_owned()));
                known.mime_type = clip(&response.mime_type, 100).into_owned();
                // A frame's page is asked for by one session, and arrives in another.
                (known.session, known.is_redirect) = (session.clone(), notice.request.is_some());
                if let Some(details) = known.details.as_mut().filter(|details| details.response_headers.is_empty()) {
                    details.response_headers = response.header_lines();
                    requests.detail_bytes += details.response_headers.len();
                }
            }
            known.error = notice.error_text.filter(|_| known.status.is_none());
            known.milliseconds = Some(((notice.timestamp - known.began) * 1000.0).round() as u64);
        }
        if let Some(sent) = notice.request.filter(|sent| !sent.url.starts_with("data:") && !self.is_private) {
            let details = Details {
                request_headers: sent.header_lines(),
                response_headers: String::new(),
                request_body: sent.has_post_data.then(|| clip(&sent.post_data, MAX_BODY_BYTES).into_owned()),
            };
            requests.count += 1;
            requests.detail_bytes += details.bytes();
            let is_next_page = notice.kind == "Document" && notice.frame_id == top_frame;
            requests.log.push_back(LoggedRequest {
                number: requests.count,
                method: clip(&sent.method, 20).into_owned(),
                url: clip(&sent.url, MAX_URL_BYTES).into_owned(),
                kind: notice.kind,
                status: None,
                error: None,
                mime_type: String::new(),
                milliseconds: None,
                details: Some(Box::new(details)),
                id: notice.request_id,
                session: session.clone(),
                generation: self.frames.main().generation + u64::from(is_next_page),
                began: notice.timestamp,
                was_offline: self.overrides.wishes.is_offline,
                is_redirect: false,
            });
        }
        requests.trim();
        Some(())
    }
}

impl Page {
    /// Oldest first: the present page's, or with `all`, every one that is still kept.
    pub fn requests(&self, all: bool) -> Vec<LoggedRequest> {
        let state = self.state.lock();
        let generation = state.frames.main().generation;
        state.requests.log.iter().filter(|request| all || request.generation >= generation).cloned().collect()
    }

    /// `None` if the browser does not have it.
    pub async fn response_body(&self, request: &LoggedRequest) -> Result<Option<Vec<u8>>> {
        if request.is_redirect {
            return Ok(None);
        }
        match self.promptly(response_body(&request.session, &request.id)).await {
            Ok(body) => Ok(Some(body)),
            Err(Error::Protocol { .. } | Error::Replaced) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

/// Fails until all of it has arrived.
pub(super) fn response_body(session: &Session, id: &str) -> impl Future<Output = Result<Vec<u8>>> + use<> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Body {
        body: String,
        base64_encoded: bool,
    }
    let asked = session.call::<Body>("Network.getResponseBody", json!({ "requestId": id }));
    async move {
        let Body { body, base64_encoded } = asked.await?;
        let decoded = || base64::engine::general_purpose::STANDARD.decode(&body).unwrap_or_default();
        Ok(if base64_encoded { decoded() } else { body.into_bytes() })
    }
}
