//! Applies the browser's network events to the requests that are open.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::Deserialize;
use serde_json::json;
use surefoot_core::evidence::answer;
use surefoot_core::evidence::request::{Body, Request};
use surefoot_core::evidence::write::SET_OFFLINE;
use tokio::time::Instant;

use super::{MAX_KNOWN_PLACES, Network, Open, header};
use crate::cdp::{Event, Session};
use crate::page::frames::Stage;
use crate::page::traffic::{Kind, Logged};
use crate::page::{Page, State, Traffic};

const DOWNLOAD_GRACE: Duration = Duration::from_millis(1500);
/// The probe makes each call that an action caused through a function with this name and the call's number.
const CAUSED_BY_ACTION: &str = "surefootCaused";
/// How far the browser's clock and ours may differ in reading the same moment.
const CLOCK_MARGIN_SECONDS: f64 = 0.002;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Notice {
    request_id: String,
    frame_id: String,
    loader_id: String,
    #[serde(rename = "type")]
    kind: String,
    request: Sent,
    initiator: Initiator,
    response: Option<Response>,
    redirect_response: Option<Response>,
    status_code: u16,
    headers: HashMap<String, String>,
    data_length: usize,
    error_text: String,
    blocked_reason: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Sent {
    url: String,
    method: String,
    has_post_data: bool,
    post_data: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Response {
    url: String,
    status: u16,
    headers: HashMap<String, String>,
    /// When its headers began to arrive, in Unix milliseconds.
    response_time: f64,
    timing: Timing,
}

/// Of the last try, in milliseconds.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Timing {
    send_start: f64,
    receive_headers_end: f64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Initiator {
    stack: Option<Box<Initiator>>,
    call_frames: Vec<CallFrame>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CallFrame {
    function_name: String,
}

pub fn watch_network(session: &Session) {
    // The browser keeps the newest answers within these sizes.
    let sizes =
        json!({ "maxTotalBufferSize": 4_000_000, "maxResourceBufferSize": 1_000_000, "maxPostDataSize": 65536 });
    session.send("Network.enable", sizes.clone());
    // With this an answer can be read even if the page ignores it, or leaves at once.
    session.send("Network.configureDurableMessages", sizes);
}

impl Open {
    /// When a connection breaks before any answer, the browser may send the request again, and does not say so. It
    /// shows in the answer, whose try began after the request was seen to leave.
    fn check_for_resend(&self, Response { response_time, timing, .. }: &Response) {
        // A busy machine can only make this too early, which raises no false alarm.
        let last_try = (response_time - (timing.receive_headers_end - timing.send_start)) / 1000.0;
        if self.left_at.is_some_and(|first_try| last_try > first_try + CLOCK_MARGIN_SECONDS) {
            self.change(|_, write| write.map(|(write, _)| write.mark_resent()));
        }
    }
}

impl Network {
    fn note_cookies(&mut self, notice: &Notice) {
        let Some(lines) = header(&notice.headers, "set-cookie") else { return };
        let names = lines.lines().take(50).filter_map(|line| Some(line.split_once('=')?.0.trim().to_owned()));
        // A read may only refresh a session, where a page or a write may sign in.
        let may_sign_in =
            |each: &Logged| each.id == notice.request_id && (each.write.is_some() || each.kind == Kind::Page);
        let log = self.current.as_ref().map(|traffic| traffic.log.lock());
        match log.filter(|log| !log.is_closed && log.requests.iter().any(may_sign_in)) {
            Some(mut log) => log.cookies.extend(names),
            None if self.refreshed_cookies.len() < MAX_KNOWN_PLACES => self.refreshed_cookies.extend(names),
            None => {}
        }
    }
}

impl State {
    fn request_sent(&mut self, notice: Notice, session: &Session) {
        let page_url = self.frames.main().url.clone();
        let is_document = notice.kind == "Document";
        let mut entry = None;
        if let (Some(earlier), Some(redirect)) =
            (self.network.open.remove(&notice.request_id), &notice.redirect_response)
        {
            // These two send the same request on to another address.
            if matches!(redirect.status, 307 | 308) {
                entry = earlier.entry;
            } else {
                earlier.redirect(redirect.status, &notice.request.url, &page_url);
            }
        }
        // A history move asks only the cache for a page that came by POST.
        let is_restoring = self.frames.get(&notice.frame_id).is_some_and(|frame| frame.approach.is_from_history);
        let worker =
            self.service_workers.iter().find(|worker| worker.id == session.id).and_then(|worker| worker.id.clone());
        if entry.is_none() && !(is_document && is_restoring) {
            entry = self.attribute(&notice, worker.is_some(), &page_url);
        }
        if is_document && notice.request.method == "POST" && !is_restoring {
            self.network.note_form(&notice.request.url);
        }
        if let Some(frame) = self.frames.get_mut(&notice.frame_id).filter(|_| is_document) {
            frame.approach.method = notice.request.method;
            frame.approach.url = notice.request.url;
            frame.advance(Stage::Fetching);
        }
        if entry.is_some() || is_document {
            let frame = worker.map_or(notice.frame_id, |id| id.to_string());
            self.network.open.insert(notice.request_id, Open { frame, is_document, entry, ..Open::default() });
        }
    }

    fn attribute(
        &mut self,
        notice: &Notice,
        is_service_workers: bool,
        page_url: &str,
    ) -> Option<(Arc<Traffic>, usize)> {
        let kind = match notice.kind.as_str() {
            "Document" => Kind::Page,
            "Fetch" | "XHR" => Kind::Data,
            "EventSource" => Kind::EventStream,
            // A worker's script has no loader. Its end is told to the worker, so the page would wait for it in vain.
            "Script" | "Stylesheet" if !notice.loader_id.is_empty() => Kind::Code,
            _ => return None,
        };
        let Sent { url, method, has_post_data, post_data } = &notice.request;
        let request = Request::new(method, url, Body::new(*has_post_data, post_data.as_deref()))?;
        if is_service_workers && let Some(entry) = self.network.take_relayed(&request) {
            return Some(entry);
        }
        let mut frames = notice.initiator.stack.iter().flat_map(|stack| &stack.call_frames).take(3);
        let call = frames.find_map(|frame| frame.function_name.strip_prefix(CAUSED_BY_ACTION)?.parse().ok());
        let logged = Logged {
            call: call.map(|call| (notice.frame_id.clone(), call)),
            ..Logged::new(&notice.request_id, &request, kind)
        };
        self.network.attribute(request, logged, call.is_some(), page_url)
    }

    /// Returns whether the body of the request's answer is to be read now.
    fn request_progressed(&mut self, name: &str, notice: &Notice) -> Option<bool> {
        let is_offline = name == "loadingFailed" && self.requests.was_offline(&notice.request_id);
        let network = &mut self.network;
        network.note_cookies(notice);
        let open = network.open.get_mut(&notice.request_id)?;
        let approach = self.frames.get_mut(&open.frame).filter(|_| open.is_document).map(|frame| &mut frame.approach);
        match name {
            // It comes as the first try's headers leave.
            "requestWillBeSentExtraInfo" => {
                open.left_at.get_or_insert(SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_secs_f64());
            }
            "responseReceived" => {
                let response = notice.response.as_ref()?;
                if let Some(approach) = approach {
                    approach.status = Some(response.status);
                }
                if network.shares_clock
                    && response.timing.send_start >= 0.0
                    && response.timing.receive_headers_end > 0.0
                {
                    open.check_for_resend(response);
                }
                return Some(open.answer(response.status, &response.headers));
            }
            // A challenge for a password is followed by another try, which is no repeat.
            "responseReceivedExtraInfo"
                if header(&notice.headers, "www-authenticate").is_some() || notice.status_code == 407 =>
            {
                open.left_at = None;
            }
            // It comes even when the page may not read the answer. A redirect's may come after the next hop began.
            "responseReceivedExtraInfo" if !(300..400).contains(&notice.status_code) => {
                return Some(open.answer(notice.status_code, &notice.headers));
            }
            "dataReceived" => open.received_bytes += notice.data_length,
            "loadingFinished" | "loadingFailed" => {
                // The other reasons, such as a resource policy, block the answer and not the request.
                let is_stopped = matches!(
                    notice.blocked_reason.as_deref(),
                    Some("csp" | "mixed-content" | "inspector" | "subresource-filter")
                );
                let error = if is_offline { SET_OFFLINE } else { &notice.error_text };
                open.end(if is_stopped { "ERR_BLOCKED_BY_CLIENT" } else { error });
                if let Some(approach) = approach.filter(|_| name == "loadingFailed") {
                    let is_download = notice.error_text == "net::ERR_ABORTED" && approach.status == Some(200);
                    approach.error = Some(notice.error_text.trim_start_matches("net::").to_owned());
                    if is_download && self.downloads.is_empty() {
                        self.frames.download_due = Some(Instant::now() + DOWNLOAD_GRACE);
                    }
                }
                return Some(open.has_unread_answer && open.received_bytes <= answer::MAX_BODY_BYTES);
            }
            _ => {}
        }
        None
    }
}

impl Page {
    pub(in crate::page) fn network_event(self: &Arc<Self>, name: &str, event: &Event, session: &Session) -> Option<()> {
        let is_wanted = ["requestWillBeSent", "responseReceived", "dataReceived", "loading"]
            .iter()
            .any(|start| name.starts_with(start));
        let notice: Notice = is_wanted.then(|| event.params())??;
        let id = notice.request_id.clone();
        if name == "requestWillBeSent" {
            self.connections.note_request(&id, &notice.request.url);
            self.update(|state| state.request_sent(notice, session));
        } else {
            if let Some(response) = notice.response.as_ref().filter(|_| notice.kind == "Script") {
                self.note_script(&id, &response.url, header(&response.headers, "etag"));
            }
            // The end of an answer that the page does not read is told 50 ms late.
            if name == "responseReceived" && matches!(notice.kind.as_str(), "Fetch" | "XHR") {
                self.connections.note_end(&id);
            }
            if self.update(|state| state.request_progressed(name, &notice)) == Some(true) {
                self.read_answer(&id, session);
            }
            if name.starts_with("loading") {
                self.connections.note_end(&id);
                self.update(|state| state.network.open.remove(&id));
                self.read_script(&id, session);
            }
        }
        self.release_background_calls();
        Some(())
    }

    /// Lets the page stop waiting for analytics and the like, so that a slow one holds up no reply.
    fn release_background_calls(&self) {
        let Some(traffic) = self.state.lock().network.current.clone() else { return };
        for (frame, call) in traffic.take_background_calls() {
            if let Some(world) = self.known_world(&frame) {
                world.tell("stopWaitingFor", json!([call]));
            }
        }
    }
}
