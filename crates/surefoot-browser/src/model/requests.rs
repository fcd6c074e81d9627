//! Follows each request of an action, and each of a document, from its start to its end.

use std::collections::HashMap;
use std::sync::Arc;

use surefoot_core::evidence::answer::{self, Answer, MAX_BODY_BYTES};
use surefoot_core::evidence::request::{Background, Request};
use surefoot_core::receipt::WriteError;
use surefoot_core::receipt::{Write, WriteState};

use super::SessionId;
use super::attribution::Attribution;
use super::frame_event::FrameEvent;
use super::frames::FrameTree;
use super::network::{Failure, Headers, NetworkEvent, Progress, RequestStart, Resource, Response, header};
use super::traffic::{Entry, RequestKind, TrackedRequest, Traffic};

/// How far the browser's clock and ours may differ in reading the same moment.
const CLOCK_MARGIN_SECONDS: f64 = 0.002;

#[derive(Default)]
pub struct RequestTracker {
    pub attribution: Attribution,
    /// The sessions of those that serve the tab's pages.
    pub service_workers: Vec<SessionId>,
    open: HashMap<String, OpenRequest>,
    /// The browser runs on this machine, so its times can be compared with ours.
    shares_clock: bool,
}

/// How the tab stands as an event comes.
pub struct EventContext<'a> {
    pub frames: &'a FrameTree,
    /// The one that reported the event.
    pub session: &'a SessionId,
    pub is_offline: bool,
}

/// What is left for the caller to do after an event.
#[derive(Default)]
pub struct FollowUp {
    pub frame_event: Option<FrameEvent>,
    /// The body of this write's answer is to be fetched, and given to [`RequestTracker::finish_reading`].
    pub answer_to_read: Option<Entry>,
}

/// Why a request's end will never be reported.
#[derive(Debug, Clone, Copy)]
pub enum CutOff {
    PageLeft,
    TabCrashed,
    TabClosed,
    ExtensionLeft,
}

#[derive(Default)]
struct OpenRequest {
    /// The frame that made it, or the service worker's session.
    source: String,
    is_document: bool,
    /// Set if it is an action's.
    entry: Option<Entry>,
    was_offline: bool,
    /// When its first try was seen to leave, in Unix seconds.
    left_at: Option<f64>,
    received_bytes: usize,
    /// The body of its answer may yet say more than its status did.
    has_unread_answer: bool,
}

impl RequestTracker {
    pub fn new(shares_clock: bool) -> Self {
        Self { shares_clock, ..Self::default() }
    }

    pub fn apply(&mut self, event: &NetworkEvent, context: &EventContext) -> FollowUp {
        let id = event.request.as_str();
        match &event.progress {
            Progress::Started(start) => {
                return FollowUp { frame_event: self.start(id, start, context), answer_to_read: None };
            }
            Progress::HeadersArrived { headers, .. } if let Some(cookies) = header(headers, "set-cookie") => {
                self.attribution.note_cookies(id, cookies);
            }
            _ => {}
        }
        let Some(open) = self.open.get_mut(id) else { return FollowUp::default() };
        let should_read = open.apply(&event.progress, self.shares_clock);
        let follow_up = FollowUp {
            frame_event: open.frame_event(&event.progress),
            answer_to_read: open.entry.clone().filter(|entry| should_read && entry.begin_reading()),
        };
        if matches!(event.progress, Progress::Finished | Progress::Failed(_)) {
            self.open.remove(id);
        }
        follow_up
    }

    /// `body` is `None` if it could not be had.
    pub fn finish_reading(&mut self, id: &str, entry: &Entry, body: Option<&str>) {
        if let Some(open) = self.open.get_mut(id) {
            open.has_unread_answer = body.is_none();
        }
        entry.change(|tracked, write| {
            tracked.is_being_read = false;
            let Some((write, request)) = write else { return };
            let answer = Answer::of(request, write.status.unwrap_or_default(), body);
            // A body that ends late may turn an accepted write into a rejected one, but never the other way.
            if write.state == WriteState::Pending || answer != Answer::ACCEPTED {
                write.conclude(answer);
            }
        });
        if let Some(body) = body {
            entry.traffic.keep_answer(body);
        }
    }

    /// `None` once it has ended.
    pub fn received_bytes(&self, id: &str) -> Option<usize> {
        self.open.get(id).map(|open| open.received_bytes)
    }

    /// Also true of one that has ended, or that is not followed.
    pub fn has_left(&self, id: &str) -> bool {
        self.open.get(id).is_none_or(|open| open.left_at.is_some())
    }

    /// Changes a request's write, if it is one of an action's. Gives that action's traffic.
    pub fn change_write(&self, id: &str, change: impl FnOnce(&mut Write)) -> Option<Arc<Traffic>> {
        let entry = self.open.get(id)?.entry.as_ref()?;
        entry.change(|_, write| write.map(|(write, _)| change(write)))?;
        Some(Arc::clone(&entry.traffic))
    }

    pub fn cut_off_all(&mut self, why: CutOff) {
        for (_, open) in self.open.drain() {
            open.end(&why.into());
        }
        self.attribution.current = None;
    }

    /// A document that has gone reports nothing more of its requests. `source` is its frame, or a worker's session.
    pub fn cut_off_source(&mut self, source: &str) {
        self.cut_off(|open| open.source == source && !open.is_document);
    }

    /// The requests of all frames end with the top document, and those of service workers go on.
    pub fn cut_off_top_document(&mut self, frame: &str) {
        let workers = self.service_workers.clone();
        let is_workers = |open: &OpenRequest| workers.iter().any(|worker| **worker == open.source);
        self.cut_off(|open| if open.source == frame { !open.is_document } else { !is_workers(open) });
        self.attribution.note_top_document_replaced();
    }

    /// Notes a WebSocket message under `id`, as a write that has yet to leave if it is one of the action's.
    pub fn start_message(&mut self, id: &str, message: Request, frame: &str, is_caused: bool, page_url: &str) {
        if !is_caused && message.background(false) == Some(Background::Poll) {
            return;
        }
        let tracked = TrackedRequest { is_done: true, ..TrackedRequest::new(id, &message, RequestKind::Data) };
        if let Some(entry) = self.attribution.attribute(message, tracked, is_caused, page_url) {
            let open = OpenRequest { source: frame.to_owned(), entry: Some(entry), ..OpenRequest::default() };
            self.open.insert(id.to_owned(), open);
        }
    }

    /// The socket has taken the message, or never will.
    pub fn end_message(&mut self, id: &str, is_sent: bool) {
        if is_sent {
            self.change_write(id, |write| write.conclude(Answer::ACCEPTED));
        }
        self.open.remove(id);
    }

    fn cut_off(&mut self, is_cut_off: impl Fn(&OpenRequest) -> bool) {
        for (_, open) in self.open.extract_if(|_, open| is_cut_off(open)) {
            open.end(&CutOff::PageLeft.into());
        }
    }

    fn start(&mut self, id: &str, start: &RequestStart, context: &EventContext) -> Option<FrameEvent> {
        let RequestStart { frame, request, .. } = start;
        let page_url = &context.frames.main().url;
        let is_document = start.resource == Resource::Document;
        let is_from_worker = self.service_workers.contains(context.session);
        // A history move asks only the cache for a page that came by POST.
        let is_history_move =
            is_document && context.frames.get(frame).is_some_and(|frame| frame.next_fetch.is_from_history);

        let mut entry = self.follow_redirect(id, start, page_url);
        if entry.is_none() && !is_history_move {
            entry = self.attribute(id, start, is_from_worker, page_url);
        }
        if is_document && request.method == "POST" && !is_history_move {
            self.attribution.note_form_posted(&request.url);
        }
        if entry.is_some() || is_document {
            let source = if is_from_worker { context.session.to_string() } else { frame.clone() };
            let open =
                OpenRequest { source, is_document, entry, was_offline: context.is_offline, ..Default::default() };
            self.open.insert(id.to_owned(), open);
        }
        is_document.then(|| FrameEvent::DocumentRequested {
            frame: frame.clone(),
            method: request.method.clone(),
            url: request.url.clone(),
        })
    }

    /// Ends the hop before this one. Gives its entry if the same request goes on to another address.
    fn follow_redirect(&mut self, id: &str, start: &RequestStart, page_url: &str) -> Option<Entry> {
        let entry = self.open.remove(id)?.entry?;
        let status = start.redirect.as_ref()?.status;
        if matches!(status, 307 | 308) {
            return Some(entry);
        }
        entry.change(|tracked, write| {
            tracked.summary.status = Some(status);
            tracked.is_done = true;
            if let Some((write, request)) = write {
                write.status = Some(status);
                write.conclude(Answer::of_redirect(request, &start.request.url, page_url));
            }
        });
        None
    }

    fn attribute(&mut self, id: &str, start: &RequestStart, is_from_worker: bool, page_url: &str) -> Option<Entry> {
        let kind = match start.resource {
            Resource::Document => RequestKind::Page,
            Resource::Data => RequestKind::Data,
            Resource::EventStream => RequestKind::EventStream,
            Resource::Script | Resource::Style => RequestKind::Code,
            Resource::Report | Resource::Other => return None,
        };
        let request = start.request.parse()?;
        if is_from_worker && let Some(entry) = self.take_relayed(&request) {
            return Some(entry);
        }
        let call = start.probe_call.map(|call| (start.frame.clone(), call));
        let tracked = TrackedRequest { call, ..TrackedRequest::new(id, &request, kind) };
        self.attribution.attribute(request, tracked, start.probe_call.is_some(), page_url)
    }

    /// When a service worker passes on a write of the page's, only the worker's request reaches the site. So that takes
    /// over the entry of the page's.
    fn take_relayed(&mut self, request: &Request) -> Option<Entry> {
        let wanted = Write::pending(request);
        let is_original = |write: &Write| {
            let is_unanswered = write.state == WriteState::Pending && write.status.is_none();
            is_unanswered && write.method == wanted.method && write.url == wanted.url
        };
        let has_original = |entry: &Entry| entry.change(|_, write| write.is_some_and(|(write, _)| is_original(write)));
        let mut unsent = self.open.values_mut().filter(|open| open.left_at.is_none());
        unsent.find(|open| open.entry.as_ref().is_some_and(has_original))?.entry.take()
    }
}

impl OpenRequest {
    /// Returns whether the body of its answer is to be read now.
    fn apply(&mut self, progress: &Progress, shares_clock: bool) -> bool {
        match progress {
            Progress::Started(_) => {}
            Progress::Left { at } => _ = self.left_at.get_or_insert(*at),
            // A challenge for a password is followed by another try, which is no repeat.
            Progress::HeadersArrived { status, headers }
                if *status == 407 || header(headers, "www-authenticate").is_some() =>
            {
                self.left_at = None;
            }
            // A redirect's headers may come after the next hop began.
            Progress::HeadersArrived { status: 300..400, .. } => {}
            Progress::HeadersArrived { status, headers } => return self.answer(*status, headers),
            Progress::Answered { response, .. } => {
                if shares_clock {
                    self.check_for_resend(response);
                }
                return self.answer(response.status, &response.headers);
            }
            Progress::DataArrived { bytes } => self.received_bytes += bytes,
            Progress::Finished => return self.end(&WriteError::Other(String::new())),
            Progress::Failed(Failure { was_blocked: true, .. }) => return self.end(&WriteError::Blocked),
            Progress::Failed(_) if self.was_offline => return self.end(&WriteError::Offline),
            Progress::Failed(failure) => return self.end(&failure.error.name().to_owned().into()),
        }
        false
    }

    fn frame_event(&self, progress: &Progress) -> Option<FrameEvent> {
        let frame = || self.source.clone();
        match progress {
            _ if !self.is_document => None,
            Progress::Answered { response, .. } => {
                Some(FrameEvent::DocumentAnswered { frame: frame(), status: response.status })
            }
            Progress::Failed(failure) => {
                Some(FrameEvent::DocumentFailed { frame: frame(), error: failure.error.clone() })
            }
            _ => None,
        }
    }

    /// Returns whether it is a write whose verdict now waits for the body.
    fn answer(&mut self, status: u16, headers: &Headers) -> bool {
        let Some(entry) = &self.entry else { return false };
        let media_type = header(headers, "content-type").and_then(|value| value.split(';').next());
        let media_type = media_type.unwrap_or_default().trim().to_lowercase();
        let length = header(headers, "content-length").and_then(|length| length.trim().parse().ok());
        let is_shown = self.is_document && !media_type.ends_with("json") && status < 400;
        let has_body = status != 204 && !is_shown && answer::is_worth_reading(&media_type, length);
        let waits_for_body = entry.change(|tracked, write| {
            tracked.summary.status = Some(status);
            let Some((write, request)) = write.filter(|(write, _)| write.status != Some(status)) else { return false };
            write.status = Some(status);
            if !has_body {
                write.conclude(Answer::of(request, status, None));
            }
            has_body
        });
        self.has_unread_answer |= waits_for_body;
        waits_for_body
    }

    /// When a connection breaks before any answer, the browser may send the request again, and does not say so. We
    /// detect it when the answer's timing starts after the request first left.
    fn check_for_resend(&self, response: &Response) {
        if let (Some(entry), Some(first_try), Some(last_try)) = (&self.entry, self.left_at, response.last_try_at)
            && last_try > first_try + CLOCK_MARGIN_SECONDS
        {
            entry.change(|_, write| write.map(|(write, _)| write.mark_resent()));
        }
    }

    /// `error` counts only if there was no answer. Returns whether the answer's body is still to be read.
    fn end(&self, error: &WriteError) -> bool {
        let Some(entry) = &self.entry else { return false };
        entry.change(|tracked, write| {
            tracked.is_done = true;
            tracked.summary.fail(error.clone(), true);
            if let Some((write, _)) = write {
                write.fail(error.clone(), self.left_at.is_some());
            }
        });
        self.has_unread_answer && self.received_bytes <= MAX_BODY_BYTES
    }
}

#[cfg(test)]
mod tests {
    use surefoot_core::receipt::WriteState::{self, *};

    use super::super::testing::Step::*;
    use super::super::testing::{Step, Tab};

    #[test]
    fn a_write_ends_as_its_events_say() {
        const SAVE: Step = Caused("POST /save");
        let cases: [(&[Step], WriteState, &str); 15] = [
            (&[SAVE, Leave], Pending, "no answer yet"),
            (&[SAVE, Leave, Answer(204), Finish], Accepted, "204"),
            (&[SAVE, Leave, Answer(204), Fail("ERR_ABORTED")], Accepted, "204"),
            (&[SAVE, Leave, Json(200, r#"{"ok":true}"#)], Accepted, "200"),
            (&[SAVE, Leave, Json(200, r#"{"ok":false}"#)], Rejected, "200, turned down"),
            (&[SAVE, Fail("ERR_CONNECTION_REFUSED")], Rejected, "ERR_CONNECTION_REFUSED"),
            (&[SAVE, Leave, Fail("ERR_CONNECTION_REFUSED")], Unknown, "ERR_CONNECTION_REFUSED"),
            (&[GoOffline, SAVE, Fail("ERR_INTERNET_DISCONNECTED")], Rejected, "OFFLINE"),
            (&[SAVE, GoOffline, Fail("ERR_INTERNET_DISCONNECTED")], Unknown, "ERR_INTERNET_DISCONNECTED"),
            (&[SAVE, Leave, Navigate], Unknown, "the page left before the answer"),
            (&[SAVE, Leave, AnswerToSecondTry(204)], Unknown, "204, to the browser's second try"),
            (&[SAVE, Leave, Challenge, AnswerToSecondTry(204)], Accepted, "204"),
            (&[Form("POST /order"), Redirect(303, "GET /thanks"), Answer(500)], Accepted, "303"),
            (&[SAVE, Redirect(307, "POST /v2/save"), Answer(204)], Accepted, "204"),
            (&[SAVE, FromWorker("POST /save"), Leave, Navigate, Answer(204)], Accepted, "204"),
        ];
        for (steps, state, ending) in cases {
            let writes = Tab::after(&[&[Act], steps].concat()).traffic.writes();
            let found: Vec<_> = writes.iter().map(|write| (write.state, write.ending())).collect();
            assert_eq!(found, [(state, ending.to_owned())], "{steps:?}");
        }
    }
}
