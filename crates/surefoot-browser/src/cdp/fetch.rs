//! The `Fetch` domain: pausing requests before they leave.

use base64::Engine;
use serde::{Deserialize, Serialize};

use super::command::Done;
use super::event::Params;
use super::network::{WireRequest, resource};
use super::{AnyCommand, Command, Event};
use crate::model::network::{RawRequest, Resource};

commands! {
    #[derive(Default)]
    Enable = "Fetch.enable" {} optional { patterns: Vec<Pattern>, handle_auth_requests: bool } -> Done;
    Disable = "Fetch.disable" {} -> Done;
    ContinueRequest = "Fetch.continueRequest" { request_id: String } optional { headers: Option<Vec<Header>> } -> Done;
    FailRequest = "Fetch.failRequest" { request_id: String, error_reason: FailReason } -> Done;
    FulfillRequest = "Fetch.fulfillRequest" {
        request_id: String,
        response_code: u16,
        response_headers: Vec<Header>,
        body: String,
    } -> Done;
    ContinueWithAuth = "Fetch.continueWithAuth" { request_id: String, auth_challenge_response: AuthAnswer } -> Done;
}

/// Which of a session's requests are paused. Their demands for a password come to us too, since the browser's own
/// prompt would block the tab unseen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pausing {
    Nothing,
    PossibleWrites,
    Everything,
}

impl Pausing {
    pub fn command(self) -> AnyCommand {
        match self {
            Self::Nothing => Disable {}.into_any(),
            Self::PossibleWrites => {
                // A page's icon is of the last kind, and is asked for at about the time of its first submit.
                enable(&["Document", "XHR", "Fetch", "Other"].map(Some))
            }
            Self::Everything => enable(&[None]),
        }
    }
}

/// The answer for a document is paused as well, since it may redirect to an app outside the browser.
fn enable(resource_types: &[Option<&'static str>]) -> AnyCommand {
    let requests = resource_types.iter().map(|&resource_type| Pattern { resource_type, request_stage: "Request" });
    let patterns = requests.chain([Pattern { resource_type: Some("Document"), request_stage: "Response" }]).collect();
    Enable { patterns, handle_auth_requests: true }.into_any()
}

pub struct PausedRequest {
    /// Of this pause. A redirect pauses the same request again, under another id.
    pub id: String,
    /// The request's id in network events.
    pub network_id: String,
    /// For a worker's request, the worker's target.
    pub frame: String,
    pub resource: Resource,
    pub request: RawRequest,
}

/// A demand for a user name and a password.
pub struct Challenge {
    pub is_from_proxy: bool,
    pub origin: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pattern {
    #[serde(skip_serializing_if = "Option::is_none")]
    resource_type: Option<&'static str>,
    request_stage: &'static str,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Header {
    name: String,
    value: String,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub enum FailReason {
    Aborted,
    BlockedByClient,
}

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "response")]
pub enum AuthAnswer {
    ProvideCredentials { username: String, password: String },
    CancelAuth,
}

impl ContinueRequest {
    /// `headers` take the place of all of the request's own.
    pub fn new(pause: &str, headers: Option<Vec<(String, String)>>) -> Self {
        Self { request_id: pause.to_owned(), headers: headers.map(header_list) }
    }
}

impl FailRequest {
    pub fn new(pause: &str, error_reason: FailReason) -> Self {
        Self { request_id: pause.to_owned(), error_reason }
    }
}

impl FulfillRequest {
    pub fn new(pause: &str, status: u16, headers: Vec<(String, String)>, body: &[u8]) -> Self {
        Self {
            request_id: pause.to_owned(),
            response_code: status,
            response_headers: header_list(headers),
            body: base64::engine::general_purpose::STANDARD.encode(body),
        }
    }
}

fn header_list(headers: Vec<(String, String)>) -> Vec<Header> {
    headers.into_iter().map(|(name, value)| Header { name, value }).collect()
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    request_id: String,
    network_id: String,
    request: WireRequest,
    frame_id: String,
    resource_type: String,
    auth_challenge: WireChallenge,
    response_status_code: Option<u16>,
    response_error_reason: Option<String>,
    response_headers: Vec<Header>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct WireChallenge {
    source: String,
    origin: String,
}

pub(super) fn event(name: &str, params: Params) -> Option<Event> {
    let fields: Fields = params.decode()?;
    match name {
        "requestPaused" if fields.response_status_code.is_some() || fields.response_error_reason.is_some() => {
            let is_redirect = matches!(fields.response_status_code, Some(300..400));
            let location = fields
                .response_headers
                .into_iter()
                .find(|header| is_redirect && header.name.eq_ignore_ascii_case("location"));
            Some(Event::ResponsePaused { pause: fields.request_id, location: location.map(|header| header.value) })
        }
        "requestPaused" => Some(Event::RequestPaused(PausedRequest {
            id: fields.request_id,
            network_id: fields.network_id,
            frame: fields.frame_id,
            resource: resource(&fields.resource_type),
            request: fields.request.into(),
        })),
        "authRequired" => {
            let WireChallenge { source, origin } = fields.auth_challenge;
            let challenge = Challenge { is_from_proxy: source == "Proxy", origin };
            Some(Event::AuthRequired { request: fields.request_id, challenge })
        }
        _ => None,
    }
}
