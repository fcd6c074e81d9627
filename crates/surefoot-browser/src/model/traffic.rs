//! What one action sent. It goes on filling in after the reply, as late answers come.

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
use surefoot_core::encode::clip;
use surefoot_core::evidence::answer::Answer;
use surefoot_core::evidence::control::Submitter;
use surefoot_core::evidence::pattern;
use surefoot_core::evidence::request::{Body, Request};
use surefoot_core::evidence::roles::{self, WriteSource};
use surefoot_core::evidence::write::main_writes;
use surefoot_core::receipt::{Write, WriteState};
use tokio::sync::watch;
use url::Url;

use crate::Shown;

const MAX_REQUESTS: usize = 300;
const MAX_WRITES: usize = 50;
const MAX_ANSWERS: usize = 5;
const MAX_SHOWN: usize = 40;

pub struct Traffic {
    /// The user's patterns for requests that change nothing.
    read_patterns: Vec<String>,
    log: Mutex<Log>,
    writes: watch::Sender<Vec<Write>>,
}

#[derive(Default)]
struct Log {
    requests: Vec<TrackedRequest>,
    /// One for each write, in the same order.
    sources: Vec<WriteSource>,
    /// The reply was made.
    is_closed: bool,
    /// The document that was acted on has gone. What the next one sends as it loads is not the action's doing.
    has_left_document: bool,
    cookies: Vec<String>,
    /// The fingerprint and the control of the submit, if it is one.
    submit: Option<(String, Submitter)>,
    /// A person has approved the action, and so its writes.
    is_approved: bool,
    /// The endpoints that the page has written to with no known cause.
    uncaused: HashSet<String>,
    /// The bodies of the latest answers to its writes, until the verdict has read them.
    answers: Vec<String>,
    /// What the page showed as it was left.
    shown: Vec<Shown>,
    may_write_by_get: bool,
}

pub(super) struct TrackedRequest {
    pub id: String,
    /// Its method, address, operation and ending, in the shape that a receipt has for a write.
    pub summary: Write,
    pub kind: RequestKind,
    /// Its place among the writes.
    pub write: Option<usize>,
    /// The frame that made it, and the probe's number for the call, while the page waits for it.
    pub call: Option<(String, u64)>,
    pub is_done: bool,
    /// The body of its answer is being fetched from the browser.
    pub is_being_read: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RequestKind {
    Page,
    /// A script or style, which the page cannot use until it has all of it.
    Code,
    Data,
    EventStream,
}

/// A request's place in an action's traffic.
#[derive(Clone)]
pub struct Entry {
    pub(super) traffic: Arc<Traffic>,
    index: usize,
}

impl Traffic {
    pub fn new(read_patterns: &[String]) -> Arc<Self> {
        Arc::new(Self {
            read_patterns: read_patterns.to_vec(),
            log: Mutex::default(),
            writes: watch::Sender::default(),
        })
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
        let is_read =
            |each: &&TrackedRequest| each.write.is_none() && matches!(each.kind, RequestKind::Page | RequestKind::Data);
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
    pub fn has_main_write(&self, is_such: impl Fn(&WriteSource) -> bool) -> bool {
        let log = self.log.lock();
        let writes = self.writes.borrow();
        writes.iter().zip(&log.sources).any(|(write, source)| !write.is_side && is_such(source))
    }

    /// How each of its main writes came about.
    pub fn main_sources(&self) -> Vec<WriteSource> {
        let log = self.log.lock();
        let writes = self.writes.borrow();
        writes.iter().zip(&log.sources).filter(|(write, _)| !write.is_side).map(|(_, source)| source.clone()).collect()
    }

    /// Whether the page still waits for code or data that the action asked for.
    pub fn has_unanswered_read(&self) -> bool {
        let is_poll = |each: &TrackedRequest| {
            Request::new("GET", &each.summary.url, Body::None)
                .is_some_and(|request| request.background(false).is_some())
        };
        let is_awaited = |each: &TrackedRequest| match each.kind {
            RequestKind::Page | RequestKind::Code => true,
            RequestKind::Data => each.summary.status.is_none() && !is_poll(each),
            RequestKind::EventStream => false,
        };
        self.log.lock().requests.iter().any(|each| each.write.is_none() && !each.is_done && is_awaited(each))
    }

    /// Whether the action signs in. That shows in its control's label, in its form and the name of a write together, or
    /// in where all its writes go.
    pub fn is_sign_in(&self) -> bool {
        let Some(control) = self.submitter() else { return false };
        control.is_sign_in()
            || (control.is_in_sign_in_form && self.has_main_write(|source| source.request.is_named_as_sign_in()))
            || (self.has_main_write(|_| true) && !self.has_main_write(|source| !source.request.is_step_of_sign_in()))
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

    /// Whether a main write is yet to end, or the body of an answer is still being read.
    pub(crate) fn has_pending_write(&self) -> bool {
        let log = self.log.lock();
        let writes = self.writes.borrow();
        main_writes(&writes).any(|write| write.state == WriteState::Pending)
            || log.requests.iter().any(|each| each.is_being_read)
    }

    /// Whether a main write that the page will go on from has had no answer yet.
    pub(super) fn has_awaited_write(&self) -> bool {
        let log = self.log.lock();
        let writes = self.writes.borrow();
        writes.iter().zip(&log.sources).any(|(write, source)| {
            !write.is_side && write.state == WriteState::Pending && write.status.is_none() && source.is_awaited
        })
    }

    pub(crate) fn has_pending_code(&self) -> bool {
        !self.pending_code().is_empty()
    }

    /// How many scripts and styles have arrived.
    pub(crate) fn arrived_code(&self) -> usize {
        self.log.lock().requests.iter().filter(|each| each.kind == RequestKind::Code && each.is_done).count()
    }

    /// The addresses of the scripts and styles that have not arrived.
    pub(super) fn pending_code(&self) -> Vec<String> {
        let is_pending = |each: &&TrackedRequest| each.kind == RequestKind::Code && !each.is_done;
        self.log.lock().requests.iter().filter(is_pending).map(|each| each.summary.url.clone()).collect()
    }

    /// The answers that have begun and not ended. `is_data_streamed` says that the page reads one piece by piece.
    pub(super) fn open_streams(&self, is_data_streamed: bool) -> Vec<Write> {
        let is_open = |each: &&TrackedRequest| match each.kind {
            RequestKind::EventStream => !each.is_done,
            RequestKind::Data => is_data_streamed && !each.is_done && each.summary.status.is_some(),
            RequestKind::Page | RequestKind::Code => false,
        };
        self.log.lock().requests.iter().filter(is_open).map(|each| each.summary.clone()).collect()
    }

    /// The page does nothing with the answers to these calls of that frame's.
    pub(crate) fn note_unawaited(&self, frame: &str, calls: &[u64]) {
        self.change_log(|Log { requests, sources, .. }, _| {
            let is_among = |each: &&TrackedRequest| {
                each.call.as_ref().is_some_and(|(own, call)| own == frame && calls.contains(call))
            };
            for index in requests.iter().filter(is_among).filter_map(|each| each.write) {
                sources[index].is_awaited = false;
            }
        });
    }

    /// The frame and number of each call that has turned out to be background work. Each is given only once.
    pub(crate) fn take_background_calls(&self) -> Vec<(String, u64)> {
        let mut log = self.log.lock();
        let writes = self.writes.borrow();
        let Log { requests, sources, submit, .. } = &mut *log;
        let control = submit.as_ref().map(|(_, control)| control);
        let is_background = |index: usize| writes[index].is_side && roles::is_background(&sources[index], control);
        requests
            .iter_mut()
            .filter(|each| each.write.is_some_and(is_background))
            .filter_map(|each| each.call.take())
            .collect()
    }

    /// It is closed once its reply is made, and opened again if the action sends more input.
    pub(crate) fn set_closed(&self, is_closed: bool) {
        self.log.lock().is_closed = is_closed;
    }

    pub(super) fn is_closed(&self) -> bool {
        self.log.lock().is_closed
    }

    pub(super) fn has_left_document(&self) -> bool {
        self.log.lock().has_left_document
    }

    pub(super) fn note_left_document(&self) {
        self.log.lock().has_left_document = true;
    }

    pub(super) fn read_patterns(&self) -> &[String] {
        &self.read_patterns
    }

    pub(super) fn fingerprint(&self) -> Option<String> {
        self.log.lock().submit.as_ref().map(|(fingerprint, _)| fingerprint.clone())
    }

    pub(super) fn note_possible_write_by_get(&self) {
        self.log.lock().may_write_by_get = true;
    }

    /// Returns whether this is its first write to the endpoint that has no known cause.
    pub(super) fn note_uncaused(&self, endpoint: &str) -> bool {
        self.log.lock().uncaused.insert(endpoint.to_owned())
    }

    /// A read may only refresh a session, where a page or a write may sign in.
    pub(super) fn may_sign_in_by(&self, request: &str) -> bool {
        let log = self.log.lock();
        let may_sign_in = |each: &TrackedRequest| each.write.is_some() || each.kind == RequestKind::Page;
        !log.is_closed && log.requests.iter().any(|each| each.id == request && may_sign_in(each))
    }

    pub(super) fn note_cookies(&self, names: impl Iterator<Item = String>) {
        self.log.lock().cookies.extend(names);
    }

    /// With an origin it is a write. `None` if there is no room for it.
    pub(super) fn add(self: &Arc<Self>, mut request: TrackedRequest, source: Option<WriteSource>) -> Option<Entry> {
        self.change_log(|log, writes| {
            if let Some(source) = source.filter(|_| writes.len() < MAX_WRITES) {
                request.write = Some(writes.len());
                writes.push(request.summary.clone());
                log.sources.push(source);
            }
            if request.write.is_none() && log.requests.len() >= MAX_REQUESTS {
                return None;
            }
            log.requests.push(request);
            Some(Entry { traffic: Arc::clone(self), index: log.requests.len() - 1 })
        })
    }

    pub(super) fn keep_answer(&self, body: &str) {
        let answers = &mut self.log.lock().answers;
        answers.drain(..answers.len().saturating_sub(MAX_ANSWERS - 1));
        answers.push(clip(body, surefoot_core::evidence::answer::MAX_BODY_BYTES).into_owned());
    }

    /// Assigns the writes' roles again afterwards, since any change may make another write the main one.
    fn change_log<T>(&self, change: impl FnOnce(&mut Log, &mut Vec<Write>) -> T) -> T {
        let mut log = self.log.lock();
        let mut writes = self.writes();
        let result = change(&mut log, &mut writes);
        roles::assign(&mut writes, &log.sources, log.submit.as_ref().map(|(_, control)| control));
        self.writes.send_if_modified(|before| std::mem::replace(before, writes) != *before);
        result
    }
}

impl Entry {
    /// Changes the request, and the write that it is, if it is one.
    pub(super) fn change<T>(&self, change: impl FnOnce(&mut TrackedRequest, Option<(&mut Write, &Request)>) -> T) -> T {
        self.traffic.change_log(|Log { requests, sources, .. }, writes| {
            let request = &mut requests[self.index];
            let write = request.write.map(|index| (&mut writes[index], &sources[index].request));
            change(request, write)
        })
    }

    /// False if the body of its answer is being read already.
    pub(super) fn begin_reading(&self) -> bool {
        self.change(|request, _| !std::mem::replace(&mut request.is_being_read, true))
    }
}

impl TrackedRequest {
    pub fn new(id: &str, request: &Request, kind: RequestKind) -> Self {
        let summary = Write::pending(request);
        Self { id: id.to_owned(), summary, kind, write: None, call: None, is_done: false, is_being_read: false }
    }
}
