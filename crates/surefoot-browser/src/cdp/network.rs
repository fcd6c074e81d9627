//! The `Network` domain, whose events become neutral [`NetworkEvent`]s here, and the `IO` domain's streams.

use std::collections::BTreeMap;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::command::{Done, body_bytes};
use super::event::Params;
use super::storage::PartitionKey;
use super::{Event, Session};
use crate::NetError;
use crate::model::network::{Failure, Headers, NetworkEvent, Progress, RawRequest, RequestStart, Resource, Response};
use crate::model::place::{MAX_FRAMES, Place};
use crate::script::{CAUSED_BY_ACTION, OWN_REQUEST};

commands! {
    #[derive(Default)]
    Enable = "Network.enable" {}
        optional { max_total_buffer_size: u32, max_resource_buffer_size: u32, max_post_data_size: u32 } -> Done;
    ConfigureDurableMessages = "Network.configureDurableMessages" {
        max_total_buffer_size: u32,
        max_resource_buffer_size: u32,
    } -> Done;
    /// It fails until all of the body has arrived.
    GetResponseBody = "Network.getResponseBody" { request_id: String } -> ResponseBody;
    SetBypassServiceWorker = "Network.setBypassServiceWorker" { bypass: bool } -> Done;
    SetCacheDisabled = "Network.setCacheDisabled" { cache_disabled: bool } -> Done;
    SetExtraHeaders = "Network.setExtraHTTPHeaders" { headers: BTreeMap<String, String> } -> Done;
    SetUserAgent = "Network.setUserAgentOverride" { user_agent: String }
        optional { accept_language: Option<String>, user_agent_metadata: Option<UserAgentMetadata> } -> Done;
    EmulateConditions = "Network.emulateNetworkConditions" {
        offline: bool,
        latency: i32,
        download_throughput: i32,
        upload_throughput: i32,
    } -> Done;
    DeleteCookies = "Network.deleteCookies" { name: String, domain: String, path: String }
        optional { partition_key: Option<PartitionKey> } -> Done;
    LoadResource = "Network.loadNetworkResource" { frame_id: String, url: String, options: LoadOptions } -> Loaded;
    ReadStream = "IO.read" { handle: String, size: usize } -> Chunk;
    CloseStream = "IO.close" { handle: String } -> Done;
}

/// Turns the session's network events on. The browser keeps the newest answers within these sizes.
pub fn watch(session: &Session) {
    let max_total_buffer_size = 4_000_000;
    let max_resource_buffer_size = 1_000_000;
    session.send(Enable { max_total_buffer_size, max_resource_buffer_size, max_post_data_size: 65_536 });
    // With this an answer can be read even if the page ignores it, or leaves at once.
    session.send(ConfigureDurableMessages { max_total_buffer_size, max_resource_buffer_size });
}

impl EmulateConditions {
    pub fn offline(offline: bool) -> Self {
        Self { offline, latency: 0, download_throughput: -1, upload_throughput: -1 }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UserAgentMetadata {
    pub platform: &'static str,
    pub platform_version: &'static str,
    pub architecture: &'static str,
    pub model: &'static str,
    pub mobile: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResponseBody {
    body: String,
    base64_encoded: bool,
}

impl ResponseBody {
    pub fn into_bytes(self) -> Vec<u8> {
        body_bytes(self.body, self.base64_encoded)
    }
}

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LoadOptions {
    pub disable_cache: bool,
    pub include_credentials: bool,
}

#[derive(Deserialize)]
pub struct Loaded {
    pub resource: LoadedResource,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LoadedResource {
    pub http_status_code: Option<u16>,
    pub stream: Option<String>,
    pub headers: Headers,
    net_error_name: String,
}

impl LoadedResource {
    pub fn error(&self) -> NetError {
        net_error(&self.net_error_name)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Chunk {
    data: String,
    base64_encoded: bool,
    eof: bool,
}

impl Chunk {
    pub fn is_last(&self) -> bool {
        self.eof || self.data.is_empty()
    }

    pub fn into_bytes(self) -> Vec<u8> {
        body_bytes(self.data, self.base64_encoded)
    }
}

pub(super) fn net_error(text: &str) -> NetError {
    NetError::named(text.trim_start_matches("net::"))
}

pub(super) fn resource(name: &str) -> Resource {
    match name {
        "Document" => Resource::Document,
        "Fetch" | "XHR" => Resource::Data,
        "EventSource" => Resource::EventStream,
        "Script" => Resource::Script,
        "Stylesheet" => Resource::Style,
        "Ping" | "CSPViolationReport" => Resource::Report,
        _ => Resource::Other,
    }
}

/// The fields of all the events about a request.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    request_id: String,
    timestamp: f64,
    frame_id: String,
    loader_id: String,
    r#type: String,
    request: WireRequest,
    initiator: Initiator,
    response: Option<WireResponse>,
    redirect_response: Option<WireResponse>,
    status_code: u16,
    headers: Headers,
    data_length: usize,
    error_text: String,
    blocked_reason: Option<String>,
    cors_error_status: Option<CorsStatus>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CorsStatus {
    cors_error: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct WireRequest {
    url: String,
    method: String,
    headers: Headers,
    has_post_data: bool,
    post_data: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WireResponse {
    url: String,
    status: u16,
    status_text: String,
    mime_type: String,
    headers: Headers,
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
    stack: Option<Stack>,
    /// Where the markup, the style sheet or the module names it.
    url: String,
    line_number: Option<i64>,
    column_number: i64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Stack {
    call_frames: Vec<CallFrame>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CallFrame {
    function_name: String,
    url: String,
    /// The browser gives -1 for what it does not know.
    line_number: i64,
    column_number: i64,
}

impl Stack {
    pub(super) fn places(&self) -> Vec<Place> {
        let place = |frame: &CallFrame| place(&frame.url, frame.line_number, frame.column_number);
        self.call_frames.iter().filter_map(place).take(MAX_FRAMES).collect()
    }
}

/// From the protocol's fields.
pub(super) fn place(url: &str, line: i64, column: i64) -> Option<Place> {
    let column = column.try_into().unwrap_or_default();
    Some(Place::from_zero_based(url, line.try_into().ok().filter(|_| !url.is_empty())?, column))
}

#[derive(Deserialize)]
struct Socket {
    url: String,
}

impl Initiator {
    /// The probe's number for the call, which it puts in the name of a function near the top of the stack.
    fn probe_call(&self) -> Option<u64> {
        let mut frames = self.stack.as_ref()?.call_frames.iter().take(3);
        frames.find_map(|frame| frame.function_name.strip_prefix(CAUSED_BY_ACTION)?.parse().ok())
    }

    fn is_ours(&self) -> bool {
        self.stack.iter().flat_map(|stack| stack.call_frames.first()).any(|frame| frame.function_name == OWN_REQUEST)
    }

    fn places(&self) -> Vec<Place> {
        let named_at = || self.line_number.and_then(|line| place(&self.url, line, self.column_number));
        self.stack.as_ref().map_or_else(|| named_at().into_iter().collect(), Stack::places)
    }
}

impl From<WireRequest> for RawRequest {
    fn from(WireRequest { url, method, headers, has_post_data, post_data }: WireRequest) -> Self {
        Self { url, method, headers, has_post_data, post_data }
    }
}

impl From<WireResponse> for Response {
    fn from(response: WireResponse) -> Self {
        let WireResponse { url, status, status_text, mime_type, headers, response_time, timing } = response;
        let is_timed = timing.send_start >= 0.0 && timing.receive_headers_end > 0.0;
        // A busy machine can only make this too early.
        let last_try_at = is_timed.then(|| (response_time - (timing.receive_headers_end - timing.send_start)) / 1000.0);
        Self { url, status, status_text, mime_type, headers, last_try_at }
    }
}

pub(super) fn event(name: &str, params: Params) -> Option<Event> {
    let progress: fn(Fields) -> Option<Progress> = match name {
        "webSocketCreated" | "webTransportCreated" => {
            return params.decode().map(|Socket { url }| Event::SocketCreated { url });
        }
        "requestWillBeSent" => started,
        // It comes as the first try's headers leave.
        "requestWillBeSentExtraInfo" => {
            |_| Some(Progress::Left { at: SystemTime::now().duration_since(UNIX_EPOCH).ok()?.as_secs_f64() })
        }
        "responseReceived" => answered,
        "responseReceivedExtraInfo" => {
            |fields| Some(Progress::HeadersArrived { status: fields.status_code, headers: fields.headers })
        }
        "dataReceived" => |fields| Some(Progress::DataArrived { bytes: fields.data_length }),
        "loadingFinished" => |_| Some(Progress::Finished),
        "loadingFailed" => failed,
        _ => return None,
    };
    let mut fields: Fields = params.decode()?;
    let request = std::mem::take(&mut fields.request_id);
    Some(Event::Network(NetworkEvent { request, seconds: fields.timestamp, progress: progress(fields)? }))
}

fn started(fields: Fields) -> Option<Progress> {
    let resource = match resource(&fields.r#type) {
        // A worker's script has no loader. Its end is told to the worker, so the page would wait for it in vain.
        Resource::Script | Resource::Style if fields.loader_id.is_empty() => Resource::Other,
        resource => resource,
    };
    let is_browsers = resource == Resource::Report || matches!(&*fields.r#type, "Other" | "Preflight" | "Prefetch");
    Some(Progress::Started(Box::new(RequestStart {
        is_incidental: is_browsers || fields.initiator.is_ours(),
        stack: fields.initiator.places(),
        frame: fields.frame_id,
        resource,
        resource_name: fields.r#type,
        request: fields.request.into(),
        probe_call: fields.initiator.probe_call(),
        redirect: fields.redirect_response.map(Response::from),
    })))
}

fn answered(fields: Fields) -> Option<Progress> {
    Some(Progress::Answered {
        resource: resource(&fields.r#type),
        frame: fields.frame_id,
        load: fields.loader_id,
        response: Box::new(fields.response?.into()),
    })
}

fn failed(fields: Fields) -> Option<Progress> {
    // The other reasons, such as a resource policy, block the answer and not the request.
    let was_blocked =
        matches!(fields.blocked_reason.as_deref(), Some("csp" | "mixed-content" | "inspector" | "subresource-filter"));
    let cors = fields.cors_error_status.map(|status| format!(" (CORS: {})", status.cors_error)).unwrap_or_default();
    Some(Progress::Failed(Failure {
        error: net_error(&fields.error_text),
        text: fields.error_text + &cors,
        was_blocked,
    }))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_probes_mark_counts_only_near_the_top_of_the_stack() {
        for (functions, wanted) in [
            (vec!["surefootCaused7", "save"], Some(7)),
            (vec!["", "apply", "surefootCaused7"], Some(7)),
            (vec!["a", "b", "c", "surefootCaused7"], None),
            (vec!["surefootBackground"], None),
            (vec!["surefootCausedByNobody"], None),
        ] {
            let frames: Vec<_> = functions.iter().map(|name| json!({ "functionName": name })).collect();
            let params = json!({ "initiator": { "stack": { "callFrames": frames } } }).to_string();
            let Some(Event::Network(NetworkEvent { progress: Progress::Started(start), .. })) =
                Event::decode("Network.requestWillBeSent", &params)
            else {
                panic!("no request started");
            };
            assert_eq!(start.probe_call, wanted, "{functions:?}");
        }
    }
}
