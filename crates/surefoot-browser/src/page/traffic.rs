//! What one action sent. It goes on filling in after the reply, as late answers come.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use surefoot_core::encode::clip;
use surefoot_core::evidence::answer::Answer;
use surefoot_core::evidence::control::Submitter;
use surefoot_core::evidence::pattern;
use surefoot_core::evidence::request::Request;
use surefoot_core::evidence::roles::{self, Origin};
use surefoot_core::evidence::write::main_writes;
use surefoot_core::receipt::{Write, WriteState};
use tokio::sync::watch;
use url::Url;

const MAX_REQUESTS: usize = 300;
const MAX_WRITES: usize = 50;
const MAX_ANSWERS: usize = 5;
const MAX_SHOWN: usize = 40;

pub struct Traffic {
    /// The user's patterns for requests that change nothing.
    pub(super) reads: Vec<String>,
    pub(super) log: Mutex<Log>,
    writes: watch::Sender<Vec<Write>>,
}

#[derive(Default)]
pub(super) struct Log {
    pub requests: Vec<Logged>,
    /// One for each write, in the same order.
    origins: Vec<Origin>,
    /// The reply was made.
    pub is_closed: bool,
    /// The document that was acted on has gone. What the next one sends as it loads is not the action's doing.
    pub has_left: bool,
    pub cookies: Vec<String>,
    /// The fingerprint and the control of the submit, if it is one.
    pub submit: Option<(String, Submitter)>,
    /// A person has approved the action, and so its writes.
    is_approved: bool,
    /// Where it has written with no known cause.
    pub uncaused: HashSet<String>,
    /// The bodies of the latest answers to its writes, until the verdict has read them.
    answers: Vec<String>,
    /// What the page showed as it was left.
    shown: Vec<Shown>,
    pub may_write_by_get: bool,
}

pub(super) struct Logged {
    pub id: String,
    /// Its method, address, operation and ending, in the shape that a receipt has for a write.
    pub summary: Write,
    pub kind: Kind,
    /// Its place among the writes.
    pub write: Option<usize>,
    /// The frame that made it, and the probe's number for the call, while the page waits for it.
    pub call: Option<(String, u64)>,
    pub is_done: bool,
    /// The body of its answer is being fetched from the browser.
    pub is_being_read: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Page,
    /// A script or style, which the page cannot use until it has all of it.
    Code,
    Data,
    EventStream,
}

/// A text that a page drew during an action. It is the page's.
#[derive(Debug, Clone, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Shown {
    pub text: String,
    /// It stood in a status or an alert.
    pub is_announced: bool,
}

impl Traffic {
    pub fn new(reads: &[String]) -> Arc<Self> {
        Arc::new(Self { reads: reads.to_vec(), log: Mutex::default(), writes: watch::Sender::default() })
    }

    /// The fingerprint is remembered with each form that it posts, so that a reload is known for the same submit.
    pub fn set_submit(&self, fingerprint: &str, control: Submitter) {
        self.change_log(|log, _| log.submit = Some((fingerprint.to_owned(), control)));
    }

    pub fn approve(&self) {
        self.log.lock().is_approved = true;
    }

    pub fn is_approved(&self) -> bool {
        self.log.lock().is_approved
    }

    pub fn writes(&self) -> Vec<Write> {
        self.writes.borrow().clone()
    }

    /// Signals each write as it leaves and as it is answered, and ends when no more can come.
    pub fn subscribe(&self) -> watch::Receiver<Vec<Write>> {
        self.writes.subscribe()
    }

    /// The status of the last request that fits the pattern and was answered.
    pub fn status_of(&self, wanted: &str) -> Option<u16> {
        let fits = |Write { method, url, operation, .. }: &Write| {
            Url::parse(url).is_ok_and(|url| pattern::matches(wanted, method, &url, operation.as_deref()))
        };
        self.log.lock().requests.iter().rev().find_map(|each| each.summary.status.filter(|_| fits(&each.summary)))
    }

    /// The pages and data that it only read.
    pub fn reads(&self) -> Vec<Write> {
        let is_read = |each: &&Logged| each.write.is_none() && matches!(each.kind, Kind::Page | Kind::Data);
        self.log.lock().requests.iter().filter(is_read).map(|each| each.summary.clone()).collect()
    }

    /// The names of the cookies that its pages and writes set.
    pub fn cookies_set(&self) -> Vec<String> {
        self.log.lock().cookies.clone()
    }

    /// Whether it followed a link that has the signs of one that acts.
    pub fn may_write_by_get(&self) -> bool {
        self.log.lock().may_write_by_get
    }

    /// Whether a main write came about in this way.
    pub fn has_main_write(&self, is_such: impl Fn(&Origin) -> bool) -> bool {
        let (log, writes) = (self.log.lock(), self.writes.borrow());
        writes.iter().zip(&log.origins).any(|(write, origin)| !write.is_side && is_such(origin))
    }

    /// By the label of its control, by its form and the name of a write together, or by where all its writes go.
    pub fn is_sign_in(&self) -> bool {
        let Some(control) = self.submitter() else { return false };
        control.is_sign_in()
            || (control.is_in_sign_in_form && self.has_main_write(|origin| origin.request.is_named_as_sign_in()))
            || (self.has_main_write(|_| true) && !self.has_main_write(|origin| !origin.request.is_step_of_sign_in()))
    }

    /// The control of its submit, if it is one.
    pub fn submitter(&self) -> Option<Submitter> {
        self.log.lock().submit.as_ref().map(|(_, control)| control.clone())
    }

    pub fn take_answers(&self) -> Vec<String> {
        std::mem::take(&mut self.log.lock().answers)
    }

    pub fn shown(&self) -> Vec<Shown> {
        self.log.lock().shown.clone()
    }

    /// Applies what the page said to the last main write that the site seemed to accept.
    pub fn overrule(&self, answer: Answer) {
        self.change_log(|_, writes| {
            if let Some(write) = writes.iter_mut().rfind(|write| !write.is_side && write.state == WriteState::Accepted)
            {
                write.conclude(answer);
            }
        });
    }

    /// Gives the page's words to the writes that were turned down with none.
    pub fn explain_rejection(&self, reason: &str) {
        self.change_log(|_, writes| {
            let is_unexplained = |write: &&mut Write| write.state == WriteState::Rejected && write.status.is_some();
            for write in writes.iter_mut().filter(is_unexplained).filter(|_| !reason.is_empty()) {
                write.reason.get_or_insert_with(|| reason.to_owned());
            }
        });
    }

    pub(crate) fn note_shown(&self, texts: Vec<Shown>) {
        let shown = &mut self.log.lock().shown;
        for text in texts.into_iter().take(MAX_SHOWN) {
            if shown.len() < MAX_SHOWN && !shown.contains(&text) {
                shown.push(text);
            }
        }
    }

    /// Whether a main write is yet to end. With `only_awaited`, one that the page will go on from.
    pub(crate) fn has_pending_write(&self, only_awaited: bool) -> bool {
        let (log, writes) = (self.log.lock(), self.writes.borrow());
        let is_unanswered = |(write, origin): (&Write, &Origin)| {
            !write.is_side && write.state == WriteState::Pending && write.status.is_none() && origin.is_awaited
        };
        if only_awaited {
            return writes.iter().zip(&log.origins).any(is_unanswered);
        }
        main_writes(&writes).any(|write| write.state == WriteState::Pending)
            || log.requests.iter().any(|each| each.is_being_read)
    }

    pub(crate) fn pending_code(&self) -> Vec<String> {
        let is_pending = |each: &&Logged| each.kind == Kind::Code && !each.is_done;
        self.log.lock().requests.iter().filter(is_pending).map(|each| each.summary.url.clone()).collect()
    }

    /// The answers that have begun and not ended. `is_data_streamed` says that the page reads one piece by piece.
    pub(crate) fn open_streams(&self, is_data_streamed: bool) -> Vec<Write> {
        let is_open = |each: &&Logged| match each.kind {
            Kind::EventStream => !each.is_done,
            Kind::Data => is_data_streamed && !each.is_done && each.summary.status.is_some(),
            Kind::Page | Kind::Code => false,
        };
        self.log.lock().requests.iter().filter(is_open).map(|each| each.summary.clone()).collect()
    }

    /// The page does nothing with the answers to these calls of that frame's.
    pub(crate) fn note_unawaited(&self, frame: &str, calls: &[u64]) {
        self.change_log(|Log { requests, origins, .. }, _| {
            let is_among =
                |each: &&Logged| each.call.as_ref().is_some_and(|(own, call)| own == frame && calls.contains(call));
            for index in requests.iter().filter(is_among).filter_map(|each| each.write) {
                origins[index].is_awaited = false;
            }
        });
    }

    /// The calls that the page is to stop waiting for, each only once.
    pub(super) fn take_background_calls(&self) -> Vec<(String, u64)> {
        let (mut log, writes) = (self.log.lock(), self.writes.borrow());
        let Log { requests, origins, submit, .. } = &mut *log;
        let control = submit.as_ref().map(|(_, control)| control);
        let is_background = |index: usize| writes[index].is_side && roles::is_background(&origins[index], control);
        requests
            .iter_mut()
            .filter(|each| each.write.is_some_and(is_background))
            .filter_map(|each| each.call.take())
            .collect()
    }

    pub(crate) fn set_closed(&self, is_closed: bool) {
        self.log.lock().is_closed = is_closed;
    }

    /// With an origin it is a write. Gives its place among the requests, unless there is no room.
    pub(super) fn add(&self, mut request: Logged, origin: Option<Origin>) -> Option<usize> {
        self.change_log(|log, writes| {
            if let Some(origin) = origin.filter(|_| writes.len() < MAX_WRITES) {
                request.write = Some(writes.len());
                writes.push(request.summary.clone());
                log.origins.push(origin);
            }
            (request.write.is_some() || log.requests.len() < MAX_REQUESTS).then(|| {
                log.requests.push(request);
                log.requests.len() - 1
            })
        })
    }

    /// Changes a request, and the write that it is, if it is one.
    pub(super) fn change<T>(
        &self,
        index: usize,
        change: impl FnOnce(&mut Logged, Option<(&mut Write, &Request)>) -> T,
    ) -> T {
        self.change_log(|Log { requests, origins, .. }, writes| {
            let request = &mut requests[index];
            let write = request.write.map(|index| (&mut writes[index], &origins[index].request));
            change(request, write)
        })
    }

    pub(super) fn keep_answer(&self, body: &str) {
        let answers = &mut self.log.lock().answers;
        answers.drain(..answers.len().saturating_sub(MAX_ANSWERS - 1));
        answers.push(clip(body, surefoot_core::evidence::answer::MAX_BODY_BYTES).into_owned());
    }

    /// Any change may make another write the main one.
    fn change_log<T>(&self, change: impl FnOnce(&mut Log, &mut Vec<Write>) -> T) -> T {
        let (mut log, mut writes) = (self.log.lock(), self.writes());
        let result = change(&mut log, &mut writes);
        roles::assign(&mut writes, &log.origins, log.submit.as_ref().map(|(_, control)| control));
        self.writes.send_if_modified(|before| std::mem::replace(before, writes) != *before);
        result
    }
}

impl Logged {
    pub fn new(id: &str, request: &Request, kind: Kind) -> Self {
        let summary = Write::pending(request);
        Self { id: id.to_owned(), summary, kind, write: None, call: None, is_done: false, is_being_read: false }
    }
}
