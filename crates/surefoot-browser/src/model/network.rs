//! What happens to a request, as the browser reports it.

use std::collections::BTreeMap;

use surefoot_core::evidence::request::{Body, Request};

use super::place::Place;
use crate::NetError;

pub type Headers = BTreeMap<String, String>;

pub struct NetworkEvent {
    /// The request's id, which stays the same through redirects.
    pub request: String,
    /// By a clock of the browser's own.
    pub seconds: f64,
    pub progress: Progress,
}

pub enum Progress {
    /// The page made it, or a redirect sent it on.
    Started(Box<RequestStart>),
    /// Its first try was seen to leave, at this Unix time.
    Left {
        at: f64,
    },
    /// The answer's headers as they came from the network, even if the page may not read them.
    HeadersArrived {
        status: u16,
        headers: Headers,
    },
    /// The answer as the page gets it. `load` names the navigation that it belongs to.
    Answered {
        resource: Resource,
        frame: String,
        load: String,
        response: Box<Response>,
    },
    DataArrived {
        bytes: usize,
    },
    Finished,
    Failed(Failure),
}

#[derive(Default)]
pub struct RequestStart {
    pub frame: String,
    pub resource: Resource,
    /// The browser's own word for the resource, for showing.
    pub resource_name: String,
    pub request: RawRequest,
    /// The probe's number for the call, if the probe says that an action caused it.
    pub probe_call: Option<u64>,
    /// Where in the page's code or markup it was made.
    pub stack: Vec<Place>,
    /// The page does not miss its answer: it is ours, or the browser's own, as for an icon or a preflight.
    pub is_incidental: bool,
    /// The answer that sent it on to this address.
    pub redirect: Option<Response>,
}

/// What a request is for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Resource {
    Document,
    /// What a script asked for, by `fetch` or the like.
    Data,
    EventStream,
    Script,
    Style,
    /// A beacon, or the report of a violated policy.
    Report,
    #[default]
    Other,
}

/// A request as the page made it.
#[derive(Debug, Default)]
pub struct RawRequest {
    pub url: String,
    pub method: String,
    pub headers: Headers,
    pub has_post_data: bool,
    /// `None` also for a body that the browser does not pass on, such as a large one.
    pub post_data: Option<String>,
}

#[derive(Default)]
pub struct Response {
    pub url: String,
    pub status: u16,
    pub status_text: String,
    pub mime_type: String,
    pub headers: Headers,
    /// The Unix time at which the try that got this answer was sent, by the browser's clock.
    pub last_try_at: Option<f64>,
}

pub struct Failure {
    pub error: NetError,
    /// As the browser spelt it, for showing.
    pub text: String,
    /// The browser stopped it before it left.
    pub was_blocked: bool,
}

impl RawRequest {
    /// `None` if it does not go to a site.
    pub(crate) fn parse(&self) -> Option<Request> {
        Request::new(&self.method, &self.url, Body::new(self.has_post_data, self.post_data.as_deref()))
    }
}

pub fn header<'a>(headers: &'a Headers, wanted: &str) -> Option<&'a str> {
    headers.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.as_str())
}
