//! A tab for tests, which turns short steps into the events that a browser would send.

use std::sync::Arc;
use std::time::Duration;

use surefoot_core::evidence::control::Submitter;
use surefoot_core::evidence::request::Request;

use super::SessionId;
use super::frame_event::{FrameEvent, FrameInfo};
use super::frames::FrameTree;
use super::network::{Failure, Headers, NetworkEvent, Progress, RawRequest, RequestStart, Resource, Response};
use super::requests::{EventContext, FollowUp, RequestTracker};
use super::traffic::Traffic;
use crate::NetError;

const MAIN: &str = "main";
const WORKER: &str = "worker";
const LEFT_AT: f64 = 1000.0;

/// A request is written as `METHOD /path body`. A step that names none is about the latest.
#[derive(Debug, Clone, Copy)]
pub enum Step {
    /// A click on "Save" begins.
    Act,
    /// The action's reply is made.
    Reply,
    Enter(&'static str),
    GoOffline,

    /// A script's request that the probe puts down to the action.
    Caused(&'static str),
    Uncaused(&'static str),
    FromWorker(&'static str),
    Form(&'static str),
    Script(&'static str),
    Redirect(u16, &'static str),
    Leave,
    SetCookie(&'static str),
    Challenge,
    /// With no body.
    Answer(u16),
    AnswerToSecondTry(u16),
    Json(u16, &'static str),
    Finish,
    Fail(&'static str),

    RequestNavigation,
    /// The top frame gets a new document.
    Navigate,
    Parse,
    StopLoading,
    /// The document will go to this address after so many seconds.
    Refresh(&'static str, u64),
}

pub struct Tab {
    pub frames: FrameTree,
    pub requests: RequestTracker,
    /// Of the latest action.
    pub traffic: Arc<Traffic>,
    session: SessionId,
    is_offline: bool,
    request_count: u64,
    resource: Resource,
}

fn raw_request(line: &str) -> RawRequest {
    let mut words = line.splitn(3, ' ').map(str::to_owned);
    let method = words.next().unwrap();
    let path = words.next().unwrap();
    let post_data = words.next();
    let url = format!("https://shop.test{path}");
    RawRequest { url, method, has_post_data: post_data.is_some(), post_data, headers: Headers::new() }
}

pub fn request(line: &str) -> Request {
    raw_request(line).parse().unwrap()
}

fn headers(name: &str, value: &str) -> Headers {
    Headers::from([(name.to_owned(), value.to_owned())])
}

impl Tab {
    pub const URL: &str = "https://shop.test/";

    pub fn after(steps: &[Step]) -> Self {
        let session = SessionId::from("tab");
        let mut requests = RequestTracker::new(true);
        requests.service_workers.push(WORKER.into());
        let mut tab = Self {
            frames: FrameTree::new(MAIN, &session, Self::URL),
            requests,
            traffic: Traffic::new(&[]),
            session,
            is_offline: false,
            request_count: 0,
            resource: Resource::Other,
        };
        for step in steps {
            tab.take(*step);
        }
        tab
    }

    pub fn write_names(&self) -> Vec<String> {
        self.traffic.writes().iter().map(|write| write.name(Self::URL)).collect()
    }

    fn take(&mut self, step: Step) {
        let frame = MAIN.to_owned();
        match step {
            Step::Act => {
                self.traffic = Traffic::new(&[]);
                self.traffic.set_submit("fingerprint", Submitter::named("Save"));
                self.requests.attribution.current = Some(Arc::clone(&self.traffic));
            }
            Step::Reply => self.traffic.set_closed(true),
            Step::Enter(text) => self.requests.attribution.entered.add(None, text),
            Step::GoOffline => self.is_offline = true,

            Step::Caused(line) => self.start(line, Resource::Data, Some(self.request_count)),
            Step::Uncaused(line) => self.start(line, Resource::Data, None),
            Step::FromWorker(line) => {
                let own = std::mem::replace(&mut self.session, WORKER.into());
                self.start(line, Resource::Data, None);
                self.session = own;
            }
            Step::Form(line) => self.start(line, Resource::Document, None),
            Step::Script(line) => self.start(line, Resource::Script, None),
            Step::Redirect(status, line) => {
                let redirect = Some(Response { status, ..Response::default() });
                _ = self.feed(Progress::Started(Box::new(RequestStart { redirect, ..self.request_start(line) })));
            }
            Step::Leave => _ = self.feed(Progress::Left { at: LEFT_AT }),
            Step::SetCookie(line) => {
                _ = self.feed(Progress::HeadersArrived { status: 200, headers: headers("Set-Cookie", line) })
            }
            Step::Challenge => {
                _ = self.feed(Progress::HeadersArrived { status: 401, headers: headers("WWW-Authenticate", "Basic") })
            }
            Step::Answer(status) => _ = self.answer(status, headers("Content-Length", "0"), LEFT_AT),
            Step::AnswerToSecondTry(status) => _ = self.answer(status, headers("Content-Length", "0"), LEFT_AT + 1.0),
            Step::Json(status, body) => {
                let entry = self.answer(status, headers("Content-Type", "application/json"), LEFT_AT).answer_to_read;
                self.requests.finish_reading(&self.request_count.to_string(), &entry.unwrap(), Some(body));
            }
            Step::Finish => _ = self.feed(Progress::Finished),
            Step::Fail(name) => {
                let failure = Failure { error: NetError::named(name), text: name.into(), was_blocked: false };
                _ = self.feed(Progress::Failed(failure));
            }

            Step::RequestNavigation => self.frames.apply(&FrameEvent::NavigationRequested { frame }, &self.session),
            Step::Navigate => {
                let info = FrameInfo { id: frame, url: Self::URL.into(), ..FrameInfo::default() };
                self.frames.apply(&FrameEvent::Navigated { info, is_restored: false }, &self.session);
                self.requests.cut_off_top_document(MAIN);
            }
            Step::Parse => self.frames.apply(&FrameEvent::Parsed, &self.session),
            Step::StopLoading => self.frames.apply(&FrameEvent::StoppedLoading { frame }, &self.session),
            Step::Refresh(url, seconds) => {
                let event =
                    FrameEvent::RefreshScheduled { frame, url: url.into(), delay: Duration::from_secs(seconds) };
                self.frames.apply(&event, &self.session);
            }
        }
    }

    fn request_start(&self, line: &str) -> RequestStart {
        RequestStart { frame: MAIN.into(), resource: self.resource, request: raw_request(line), ..Default::default() }
    }

    fn start(&mut self, line: &str, resource: Resource, probe_call: Option<u64>) {
        self.request_count += 1;
        self.resource = resource;
        self.feed(Progress::Started(Box::new(RequestStart { probe_call, ..self.request_start(line) })));
    }

    fn answer(&mut self, status: u16, headers: Headers, sent_at: f64) -> FollowUp {
        let response = Box::new(Response { status, headers, last_try_at: Some(sent_at), ..Response::default() });
        self.feed(Progress::Answered { resource: self.resource, frame: MAIN.into(), load: String::new(), response })
    }

    fn feed(&mut self, progress: Progress) -> FollowUp {
        let event = NetworkEvent { request: self.request_count.to_string(), seconds: 0.0, progress };
        let context = EventContext { frames: &self.frames, session: &self.session, is_offline: self.is_offline };
        let follow_up = self.requests.apply(&event, &context);
        if let Some(event) = &follow_up.frame_event {
            self.frames.apply(event, &self.session);
        }
        follow_up
    }
}
