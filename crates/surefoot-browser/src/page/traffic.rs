//! The requests that an action caused: which must be waited for, and which are writes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::json;
use surefoot_core::receipt::{Write, WriteState};
use surefoot_core::write::is_write;
use tokio::sync::watch;
use tokio::time::Instant;

use super::State;
use super::frames::Stage;
use crate::cdp::{Event, Session};

const MAX_REQUESTS: usize = 300;
const MAX_WRITES: usize = 50;
const MAX_KNOWN_PLACES: usize = 500;
/// As many as a tab's history holds.
const MAX_FORMS: usize = 50;
const DOWNLOAD_GRACE: Duration = Duration::from_millis(1500);

/// What one action sent. It goes on filling in after the reply, as late answers come.
pub struct Traffic {
    reads: Vec<String>,
    ledger: Mutex<Ledger>,
    writes: watch::Sender<Vec<Write>>,
}

#[derive(Default)]
struct Ledger {
    requests: Vec<Request>,
    /// The reply was made.
    is_closed: bool,
    /// The document that was acted on has gone. What the next one sends as it loads is not the action's doing.
    has_left: bool,
    cookies: Vec<String>,
    /// The fingerprint of the submit, if it is one.
    submit: Option<String>,
    /// A person has approved the action, and so its writes.
    is_approved: bool,
    /// Where it has written with no known cause.
    uncaused: HashSet<String>,
}

struct Request {
    id: String,
    /// A page or a write, as against a read that only refreshes a session.
    may_sign_in: bool,
    method: String,
    url: String,
    status: Option<u16>,
    write: Option<usize>,
    /// A script or style, which the page cannot use until it has all of it.
    is_code: bool,
    is_done: bool,
}

#[derive(Default)]
pub struct Network {
    pub current: Option<Arc<Traffic>>,
    open: HashMap<String, Open>,
    /// Where the page has written of its own accord.
    polled: HashSet<String>,
    /// The addresses that forms were posted to, oldest first, each with the fingerprint of its submit.
    forms: Vec<(String, String)>,
    /// Cookies that were set by requests which no action caused.
    pub refreshed_cookies: HashSet<String>,
}

struct Open {
    frame: String,
    is_document: bool,
    entry: Option<(Arc<Traffic>, usize)>,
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
    error_text: String,
    blocked_reason: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Sent {
    url: String,
    method: String,
    post_data: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Response {
    status: u16,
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
    // The browser keeps the newest answers within these sizes, for `browser_network_request`.
    session.send(
        "Network.enable",
        json!({ "maxTotalBufferSize": 4_000_000, "maxResourceBufferSize": 1_000_000, "maxPostDataSize": 65536 }),
    );
}

impl Traffic {
    /// `reads` are the user's patterns for requests that change nothing.
    pub fn new(reads: &[String]) -> Arc<Self> {
        Arc::new(Self { reads: reads.to_vec(), ledger: Mutex::default(), writes: watch::Sender::default() })
    }

    /// Remembered with each form that it posts, so that a reload is known for the same submit.
    pub fn set_submit(&self, fingerprint: &str) {
        self.ledger.lock().submit = Some(fingerprint.to_owned());
    }

    pub fn approve(&self) {
        self.ledger.lock().is_approved = true;
    }

    pub fn is_approved(&self) -> bool {
        self.ledger.lock().is_approved
    }

    pub fn writes(&self) -> Vec<Write> {
        self.writes.borrow().clone()
    }

    /// Signals each write as it leaves and as it is answered, and ends when no more can come.
    pub fn subscribe(&self) -> watch::Receiver<Vec<Write>> {
        self.writes.subscribe()
    }

    /// The method, address and status of each request that was answered, in order.
    pub fn answers(&self) -> Vec<(String, String, u16)> {
        let ledger = self.ledger.lock();
        ledger.requests.iter().filter_map(|each| Some((each.method.clone(), each.url.clone(), each.status?))).collect()
    }

    /// The names of the cookies that its pages and writes set.
    pub fn cookies_set(&self) -> Vec<String> {
        self.ledger.lock().cookies.clone()
    }

    pub(crate) fn has_pending_write(&self) -> bool {
        self.writes.borrow().iter().any(|write| write.state == WriteState::Pending)
    }

    pub(crate) fn pending_code(&self) -> Vec<String> {
        self.ledger
            .lock()
            .requests
            .iter()
            .filter(|each| each.is_code && !each.is_done)
            .map(|each| each.url.clone())
            .collect()
    }

    pub(crate) fn note_socket_message(&self, url: &str) {
        if is_write("WS", url, None, &self.reads) && !self.writes.borrow().iter().any(|write| write.url == url) {
            self.push(Write { state: WriteState::Accepted, ..Write::pending("WS", url) });
        }
    }

    pub(crate) fn set_closed(&self, is_closed: bool) {
        self.ledger.lock().is_closed = is_closed;
    }

    fn push(&self, write: Write) -> Option<usize> {
        let index = Some(self.writes.borrow().len()).filter(|count| *count < MAX_WRITES)?;
        self.writes.send_modify(|writes| writes.push(write));
        Some(index)
    }

    fn add(&self, notice: &Notice, is_write: bool, is_code: bool) -> Option<usize> {
        let (sent, id) = (&notice.request, notice.request_id.clone());
        let may_sign_in = is_write || notice.kind == "Document";
        let mut ledger = self.ledger.lock();
        let write = is_write.then(|| self.push(Write::pending(&sent.method, &sent.url))).flatten();
        (write.is_some() || ledger.requests.len() < MAX_REQUESTS).then(|| {
            let url = surefoot_core::encode::clip(&sent.url, 500).into_owned();
            ledger.requests.push(Request {
                id,
                may_sign_in,
                method: sent.method.clone(),
                url,
                status: None,
                write,
                is_code,
                is_done: false,
            });
            ledger.requests.len() - 1
        })
    }

    fn change(&self, index: usize, change: impl FnOnce(&mut Request, Option<&mut Write>)) {
        let mut ledger = self.ledger.lock();
        let Some(request) = ledger.requests.get_mut(index) else { return };
        self.writes.send_if_modified(|writes| {
            let mut write = request.write.and_then(|index| writes.get_mut(index));
            let before = write.as_deref().cloned();
            change(request, write.as_deref_mut());
            write.as_deref() != before.as_ref()
        });
    }
}

impl Open {
    fn answer(&self, status: u16) {
        let Some((traffic, index)) = &self.entry else { return };
        traffic.change(*index, |request, write| {
            request.status = Some(status);
            // These two send the same request on to another address.
            if let Some(write) = write.filter(|_| !matches!(status, 307 | 308)) {
                write.answer(status);
            }
        });
    }

    fn end(&self, error: &str) {
        let Some((traffic, index)) = &self.entry else { return };
        traffic.change(*index, |request, write| {
            request.is_done = true;
            if let Some(write) = write {
                write.fail(error);
            }
        });
    }
}

impl Network {
    /// Changes a request's write, if it is one of an action's. Gives that action's traffic.
    pub(super) fn change_write(&self, id: &str, change: impl FnOnce(&mut Write)) -> Option<Arc<Traffic>> {
        let (traffic, index) = self.open.get(id)?.entry.as_ref()?;
        let mut is_write = false;
        traffic.change(*index, |_, write| is_write = write.map(change).is_some());
        is_write.then(|| Arc::clone(traffic))
    }

    pub fn abandon_all(&mut self, why: &str) {
        self.open.drain().for_each(|(_, open)| open.end(why));
        self.current = None;
    }

    /// A document that has gone reports nothing more of its requests.
    pub fn document_replaced(&mut self, frame: &str, is_main: bool) {
        let cut_off = self.open.extract_if(|_, open| if open.frame == frame { !open.is_document } else { is_main });
        cut_off.for_each(|(_, open)| open.end("the page left before the answer"));
        if is_main {
            self.polled.clear();
            self.current.iter().for_each(|traffic| traffic.ledger.lock().has_left = true);
        }
    }

    /// Newest first. A page may have changed its address since, so if none went to `url`, it may be any.
    pub fn submits_to(&self, url: &str) -> Vec<String> {
        let is_known = self.forms.iter().any(|(to, _)| to == url);
        self.forms.iter().rev().filter(|(to, _)| !is_known || to == url).map(|(_, submit)| submit.clone()).collect()
    }

    fn note_form(&mut self, url: &str) {
        let submit = self.current.as_ref().and_then(|traffic| traffic.ledger.lock().submit.clone());
        self.forms.extend(submit.map(|submit| (url.to_owned(), submit)));
        self.forms.drain(..self.forms.len().saturating_sub(MAX_FORMS));
    }

    fn note_cookies(&mut self, notice: &Notice) {
        let Some((_, lines)) = notice.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("set-cookie")) else {
            return;
        };
        let names = lines.lines().take(50).filter_map(|line| Some(line.split_once('=')?.0.trim().to_owned()));
        let owner = self.current.iter().map(|traffic| traffic.ledger.lock()).find(|ledger| {
            !ledger.is_closed && ledger.requests.iter().any(|each| each.id == notice.request_id && each.may_sign_in)
        });
        match owner {
            Some(mut ledger) => ledger.cookies.extend(names),
            None if self.refreshed_cookies.len() < MAX_KNOWN_PLACES => self.refreshed_cookies.extend(names),
            None => {}
        }
    }

    fn sent(&mut self, notice: &Notice, is_from_cache: bool) -> Option<(Arc<Traffic>, usize)> {
        let Notice { request, kind, .. } = notice;
        let frames = notice.initiator.stack.iter().flat_map(|stack| &stack.call_frames);
        // The probe makes each call through a function whose name says whose work it is.
        let is_caused = frames.take(3).any(|frame| frame.function_name == "surefootCaused");
        let is_data = matches!(kind.as_str(), "Fetch" | "XHR");
        // A worker's script has no loader. Its end is told to the worker, so the page would wait for it in vain.
        let is_code = matches!(kind.as_str(), "Script" | "Stylesheet") && !notice.loader_id.is_empty();
        let traffic = self.current.as_ref()?;
        let (is_closed, has_left) = {
            let ledger = traffic.ledger.lock();
            (ledger.is_closed, ledger.has_left)
        };
        let mut writes = (is_data || (kind == "Document" && !is_from_cache))
            && is_write(&request.method, &request.url, request.post_data.as_deref(), &traffic.reads);
        if is_data && writes && (has_left || !is_caused) {
            if self.polled.len() >= MAX_KNOWN_PLACES {
                self.polled.clear();
            }
            // A page may queue the action's work for a timer that runs anyway, so a first write still counts.
            let place = request.url.split('?').next().unwrap_or_default();
            let is_first = !is_closed && !has_left && traffic.ledger.lock().uncaused.insert(place.to_owned());
            // One write for each action is no sign of polling: the next submit may go the same way.
            if !is_first {
                self.polled.insert(place.to_owned());
            }
            writes = !self.polled.contains(place);
        }
        let is_wanted = writes || (!is_closed && (is_code || is_caused || kind == "Document"));
        is_wanted.then(|| Some((Arc::clone(traffic), traffic.add(notice, writes, is_code)?)))?
    }
}

impl State {
    pub(super) fn network_event(&mut self, name: &str, event: &Event) -> Option<()> {
        if !matches!(
            name,
            "requestWillBeSent"
                | "responseReceived"
                | "responseReceivedExtraInfo"
                | "loadingFinished"
                | "loadingFailed"
        ) {
            return None;
        }
        let notice: Notice = event.params()?;
        let network = &mut self.network;
        if name == "requestWillBeSent" {
            let mut entry = None;
            if let (Some(earlier), Some(redirect)) =
                (network.open.remove(&notice.request_id), &notice.redirect_response)
            {
                earlier.answer(redirect.status);
                entry = earlier.entry.clone().filter(|_| matches!(redirect.status, 307 | 308));
                if entry.is_none() {
                    earlier.end("");
                }
            }
            let is_document = notice.kind == "Document";
            // A history move asks only the cache for a page that came by POST.
            let is_restoring = self.frames.get(&notice.frame_id).is_some_and(|frame| frame.approach.is_from_history);
            let entry = entry.or_else(|| network.sent(&notice, is_restoring));
            if is_document && notice.request.method == "POST" && !is_restoring {
                network.note_form(&notice.request.url);
            }
            if let Some(frame) = self.frames.get_mut(&notice.frame_id).filter(|_| is_document) {
                frame.approach.method = notice.request.method;
                frame.approach.url = notice.request.url;
                frame.advance(Stage::Fetching);
            }
            if entry.is_some() || is_document {
                network.open.insert(notice.request_id, Open { frame: notice.frame_id, is_document, entry });
            }
            return Some(());
        }

        network.note_cookies(&notice);
        let open = network.open.get(&notice.request_id)?;
        let approach = self.frames.get_mut(&open.frame).filter(|_| open.is_document).map(|frame| &mut frame.approach);
        match name {
            "responseReceived" => {
                let status = notice.response?.status;
                open.answer(status);
                approach?.status = Some(status);
            }
            // It comes even when the page may not read the answer. A redirect's may come after the next hop began.
            "responseReceivedExtraInfo" if !(300..400).contains(&notice.status_code) => open.answer(notice.status_code),
            "responseReceivedExtraInfo" => {}
            _ => {
                // The other reasons, such as a resource policy, block the answer and not the request.
                let is_stopped = matches!(
                    notice.blocked_reason.as_deref(),
                    Some("csp" | "mixed-content" | "inspector" | "subresource-filter")
                );
                let is_offline = name == "loadingFailed" && self.requests.was_offline(&notice.request_id);
                let error = if is_offline { surefoot_core::write::SET_OFFLINE } else { &notice.error_text };
                open.end(if is_stopped { "ERR_BLOCKED_BY_CLIENT" } else { error });
                if let Some(approach) = approach.filter(|_| name == "loadingFailed") {
                    let is_download = notice.error_text == "net::ERR_ABORTED" && approach.status == Some(200);
                    approach.error = Some(notice.error_text.trim_start_matches("net::").to_owned());
                    if is_download && self.downloads.is_empty() {
                        self.frames.download_due = Some(Instant::now() + DOWNLOAD_GRACE);
                    }
                }
                network.open.remove(&notice.request_id);
            }
        }
        Some(())
    }
}
