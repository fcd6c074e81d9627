//! Applies the browser's network events: whose each request is, and how it ended.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::Deserialize;
use serde_json::json;
use surefoot_core::evidence::answer::{self, Answer};
use surefoot_core::evidence::request::{Background, Body, Request};
use surefoot_core::evidence::roles::Origin;
use surefoot_core::evidence::write::SET_OFFLINE;
use surefoot_core::receipt::{Write, WriteState};
use tokio::time::Instant;

use super::entered::Entered;
use super::frames::Stage;
use super::traffic::{Kind, Logged};
use super::{Page, State, Traffic};
use crate::cdp::{Event, Session};

const MAX_KNOWN_PLACES: usize = 500;
/// As many as a tab's history holds.
const MAX_FORMS: usize = 50;
const DOWNLOAD_GRACE: Duration = Duration::from_millis(1500);
/// The probe makes each call that an action caused through a function with this name and the call's number.
const CAUSED_BY_ACTION: &str = "surefootCaused";
/// How far the browser's clock and ours may differ in reading the same moment.
const CLOCK_MARGIN_SECONDS: f64 = 0.002;

#[derive(Default)]
pub struct Network {
    pub current: Option<Arc<Traffic>>,
    pub entered: Entered,
    pub(super) open: HashMap<String, Open>,
    /// Where the page has written of its own accord.
    polled: HashSet<String>,
    /// The addresses that forms were posted to, oldest first, each with the fingerprint of its submit.
    forms: Vec<(String, String)>,
    /// Cookies that were set by requests which no action caused.
    pub refreshed_cookies: HashSet<String>,
    /// The browser runs on this machine, so its times can be set against ours.
    pub shares_clock: bool,
}

/// A request that has not ended.
#[derive(Default)]
pub(super) struct Open {
    frame: String,
    is_document: bool,
    /// The action's traffic that it belongs to, and its place there.
    pub entry: Option<(Arc<Traffic>, usize)>,
    /// When its first try was seen to leave, in Unix seconds.
    pub left_at: Option<f64>,
    pub received_bytes: usize,
    /// The body of its answer may yet say more than its status did.
    pub has_unread_answer: bool,
}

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

fn header<'a>(headers: &'a HashMap<String, String>, wanted: &str) -> Option<&'a str> {
    headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.as_str())
}

/// Where a write goes, without what changes from one poll to the next.
fn place_of(request: &Request) -> String {
    format!("{} {}", &request.url[..url::Position::AfterPath], request.operation().unwrap_or_default())
}

impl Open {
    fn change<T>(&self, change: impl FnOnce(&mut Logged, Option<(&mut Write, &Request)>) -> T) -> Option<T> {
        self.entry.as_ref().map(|(traffic, index)| traffic.change(*index, change))
    }

    /// Returns whether it is a write whose verdict now waits for the body.
    fn answer(&mut self, status: u16, headers: &HashMap<String, String>) -> bool {
        let media_type = header(headers, "content-type").and_then(|value| value.split(';').next());
        let media_type = media_type.unwrap_or_default().trim().to_lowercase();
        let length = header(headers, "content-length").and_then(|length| length.trim().parse().ok());
        let is_shown = self.is_document && !media_type.ends_with("json") && status < 400;
        let has_body = status != 204 && !is_shown && answer::is_worth_reading(&media_type, length);
        let starts_reading = self.change(|logged, write| {
            logged.summary.status = Some(status);
            let Some((write, request)) = write.filter(|(write, _)| write.status != Some(status)) else { return false };
            write.status = Some(status);
            if !has_body {
                write.conclude(Answer::of(request, status, None));
            }
            has_body
        });
        self.has_unread_answer |= starts_reading == Some(true);
        starts_reading == Some(true)
    }

    fn redirect(&self, status: u16, to: &str, page_url: &str) {
        self.change(|logged, write| {
            (logged.summary.status, logged.is_done) = (Some(status), true);
            if let Some((write, request)) = write {
                write.status = Some(status);
                write.conclude(Answer::of_redirect(request, to, page_url));
            }
        });
    }

    fn end(&self, error: &str) {
        self.change(|logged, write| {
            logged.is_done = true;
            logged.summary.fail(error, true);
            if let Some((write, _)) = write {
                write.fail(error, self.left_at.is_some());
            }
        });
    }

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
    /// Changes a request's write, if it is one of an action's. Gives that action's traffic.
    pub(super) fn change_write(&self, id: &str, change: impl FnOnce(&mut Write)) -> Option<Arc<Traffic>> {
        let open = self.open.get(id)?;
        open.change(|_, write| write.map(|(write, _)| change(write)))??;
        open.entry.as_ref().map(|(traffic, _)| Arc::clone(traffic))
    }

    pub fn abandon_all(&mut self, why: &str) {
        self.open.drain().for_each(|(_, open)| open.end(why));
        self.current = None;
    }

    /// A document that has gone reports nothing more of its requests. A service worker's go on.
    pub fn document_replaced(&mut self, frame: &str, is_main: bool, service_workers: &[Session]) {
        let is_workers = |open: &Open| service_workers.iter().any(|worker| worker.id.as_deref() == Some(&open.frame));
        let is_cut_off =
            |open: &Open| if open.frame == frame { !open.is_document } else { is_main && !is_workers(open) };
        self.open
            .extract_if(|_, open| is_cut_off(open))
            .for_each(|(_, open)| open.end("the page left before the answer"));
        if is_main {
            self.polled.clear();
            if let Some(traffic) = &self.current {
                traffic.log.lock().has_left = true;
            }
        }
    }

    /// Newest first. A page may have changed its address since, so if none went to `url`, it may be any.
    pub fn submits_to(&self, url: &str) -> Vec<String> {
        let is_known = self.forms.iter().any(|(to, _)| to == url);
        self.forms.iter().rev().filter(|(to, _)| !is_known || to == url).map(|(_, submit)| submit.clone()).collect()
    }

    /// Whether the page makes this write by itself, again and again.
    pub(super) fn is_polled(&self, request: &Request) -> bool {
        self.polled.contains(&place_of(request)) && !self.entered.is_carried_by(request)
    }

    /// Notes a WebSocket message under `id`, as a write that has yet to leave if it is one of the action's.
    pub(super) fn add_message(&mut self, id: &str, message: Request, frame: &str, is_caused: bool, page_url: &str) {
        if !is_caused && message.background(false) == Some(Background::Poll) {
            return;
        }
        let logged = Logged { is_done: true, ..Logged::new(id, &message, Kind::Data) };
        if let Some(entry) = self.attribute(message, logged, is_caused, page_url) {
            self.open.insert(id.to_owned(), Open { frame: frame.to_owned(), entry: Some(entry), ..Open::default() });
        }
    }

    /// The socket has taken it, or never will.
    pub(super) fn end_message(&mut self, id: &str, is_sent: bool) {
        self.change_write(id, |write| {
            if is_sent {
                write.conclude(Answer::ACCEPTED)
            }
        });
        self.open.remove(id);
    }

    fn note_form(&mut self, url: &str) {
        let submit = self.current.as_ref().and_then(|traffic| traffic.log.lock().submit.clone());
        self.forms.extend(submit.map(|(fingerprint, _)| (url.to_owned(), fingerprint)));
        self.forms.drain(..self.forms.len().saturating_sub(MAX_FORMS));
    }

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

    /// Adds a request to the present action's traffic, if it is that action's.
    fn attribute(
        &mut self,
        request: Request,
        logged: Logged,
        is_caused: bool,
        page_url: &str,
    ) -> Option<(Arc<Traffic>, usize)> {
        let traffic = Arc::clone(self.current.as_ref()?);
        let (is_closed, has_left) = {
            let log = traffic.log.lock();
            (log.is_closed, log.has_left)
        };
        let kind = logged.kind;
        let mut is_write = matches!(kind, Kind::Page | Kind::Data) && request.is_write(page_url, &traffic.reads);
        let carries_entered = is_write && self.entered.is_carried_by(&request);
        if kind == Kind::Data && is_write && (has_left || !(is_caused || carries_entered)) {
            if self.polled.len() >= MAX_KNOWN_PLACES {
                self.polled.clear();
            }
            // A page may queue the action's work for a timer that runs anyway, so a first write still counts.
            let place = place_of(&request);
            let is_first = !is_closed && !has_left && traffic.log.lock().uncaused.insert(place.clone());
            // One write for each action is no sign of polling: the next submit may go the same way.
            if !is_first {
                self.polled.insert(place.clone());
            }
            is_write = !self.polled.contains(&place);
        }
        let is_wanted = match kind {
            Kind::Page | Kind::Code => !is_closed,
            Kind::Data => !is_closed && is_caused && request.method != "WS",
            Kind::EventStream => !is_closed && !has_left,
        };
        if is_wanted && !has_left && kind != Kind::Code && request.may_write_by_get() {
            traffic.log.lock().may_write_by_get = true;
        }
        let origin = is_write.then(|| Origin {
            is_form: kind == Kind::Page,
            carries_entered,
            is_caused: is_caused || kind == Kind::Page,
            is_awaited: true,
            is_third_party: request.is_third_party(page_url),
            request,
        });
        let index = (is_write || is_wanted).then(|| traffic.add(logged, origin))??;
        Some((traffic, index))
    }

    /// A service worker passes on a write of the page's. Its request takes that one's place, since only it reaches the site.
    fn take_relayed(&mut self, request: &Request) -> Option<(Arc<Traffic>, usize)> {
        let wanted = Write::pending(request);
        let is_same = |write: &Write| (&write.method, &write.url) == (&wanted.method, &wanted.url);
        let is_waiting = |open: &&mut Open| {
            let is_unsent = |write: &Write| write.state == WriteState::Pending && write.status.is_none();
            open.left_at.is_none()
                && open.change(|_, write| write.is_some_and(|(write, _)| is_same(write) && is_unsent(write)))
                    == Some(true)
        };
        self.open.values_mut().find(is_waiting)?.entry.take()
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
    pub(super) fn network_event(self: &Arc<Self>, name: &str, event: &Event, session: &Session) -> Option<()> {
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
