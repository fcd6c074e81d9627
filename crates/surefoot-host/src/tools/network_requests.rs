//! browser_network_requests and browser_network_request.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::{LoggedRequest, RequestDetails};
use surefoot_core::credentials::redact_fields;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::rank;
use surefoot_core::tool::{Definition, Tool, ToolKind, bundles, rename_argument};

use super::common::output_file;
use crate::action::call::Call;
use crate::action::handlers::ReadHandler;
use crate::result::ToolResult;
use crate::result::explain::{self, invalid};
use crate::services::cookie_values;
use crate::state::tab::Tab;

const MAX_LISTED_URL_BYTES: usize = 300;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct NetworkRequests {
    /// Also pages, scripts, images and the like that loaded well.
    #[serde(default, rename = "static")]
    pub with_static: bool,
    /// A regular expression for the address.
    pub filter: Option<String>,
    /// Earlier pages of the tab too.
    #[serde(default)]
    pub all: bool,
    /// Save to this file in the project, in place of the reply.
    pub filename: Option<String>,
}

impl Tool for NetworkRequests {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::LOGS),
        command: Some("network-requests"),
        positionals: &["filter"],
        examples: &["network-requests /api/", "network-requests --static"],
        is_playwright_default: true,
        normalize: |arguments| rename_argument(arguments, "includeStatic", "static"),
        ..Definition::new::<Self>("browser_network_requests", ToolKind::Read, "List the page's requests, numbered.")
    };
}

impl ReadHandler for NetworkRequests {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        let file = output_file::destination(call, self.filename.as_deref())?;
        let encoder = cookie_values::encoder_if_possible(tab).await;
        let filter = self.filter.as_deref().map(|filter| rank::compile_bare(filter, "")).transpose();
        let filter = filter.map_err(|cause| invalid(encoder.inline(&cause)))?;
        let mut requests = tab.page.request_log.list(self.all);
        // What is hidden cannot be searched for either.
        requests.retain(|each| {
            filter.as_ref().is_none_or(|filter| filter.is_match(&encoder.redact(&redact_fields(&each.url))))
        });
        let is_static = |each: &LoggedRequest| {
            !matches!(each.kind.as_str(), "Fetch" | "XHR")
                && each.status.as_ref().is_some_and(|(status, _)| *status < 400)
        };
        let (hidden, shown): (Vec<_>, Vec<_>) = requests.iter().partition(|each| !self.with_static && is_static(each));

        let mut result = ToolResult::read(call.tool(), format!("{} requests", shown.len()));
        result.add_evidence("requests", shown.len());
        let line = |each: &&LoggedRequest| {
            format!("{}. {} => {}", each.number, heading(each, MAX_LISTED_URL_BYTES, &encoder), ending(each, &encoder))
        };
        let mut lines: Vec<String> = shown.iter().map(line).collect();
        lines.extend(shown.is_empty().then(|| "No requests to show.".into()));
        lines.extend(
            (!hidden.is_empty()).then(|| format!("Static requests not shown: {}; static shows them.", hidden.len())),
        );
        output_file::lines(call, file.as_deref(), "Network", lines, "Give filter, or filename.", &mut result)?;
        Ok(result)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RequestPart {
    RequestHeaders,
    RequestBody,
    ResponseHeaders,
    ResponseBody,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct NetworkRequest {
    /// Its number in browser_network_requests.
    pub index: u64,
    /// Only this part. Default: the facts and both sets of headers.
    pub part: Option<RequestPart>,
    /// Save to this file in the project, in place of the reply.
    pub filename: Option<String>,
}

impl Tool for NetworkRequest {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::LOGS),
        command: Some("network-request"),
        positionals: &["index"],
        examples: &["network-request 8 --part response-body"],
        is_playwright_default: true,
        ..Definition::new::<Self>("browser_network_request", ToolKind::Read, "Show one request's headers, or a body.")
    };
}

impl ReadHandler for NetworkRequest {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        let file = output_file::destination(call, self.filename.as_deref())?;
        let encoder = cookie_values::encoder_if_possible(tab).await;
        let request =
            tab.page.request_log.list(true).into_iter().find(|each| each.number == self.index).ok_or_else(|| {
                let message =
                    format!("this tab has no request {}. browser_network_requests lists the numbers.", self.index);
                ToolError::refused(Code::NotFound, message)
            })?;
        let gone =
            |what: &str| ToolError::refused(Code::NotFound, format!("{what} Make the request again, and ask at once."));
        let details = || {
            request.details.as_deref().ok_or_else(|| gone("its details were dropped to make room for newer requests."))
        };
        let headers = |lines: &str, indent: &str| -> Vec<String> {
            let line = |(name, value): (&str, &str)| encoder.inline(&format!("{name}: {}", redact_fields(value)));
            RequestDetails::headers(lines).map(|header| format!("{indent}- {}", line(header))).collect()
        };
        let mut result = ToolResult::read(call.tool(), format!("request {}", request.number));
        let lines = match self.part {
            Some(RequestPart::RequestHeaders) => headers(&details()?.request_headers, ""),
            Some(RequestPart::ResponseHeaders) => headers(&details()?.response_headers, ""),
            Some(RequestPart::RequestBody) => {
                let sent = details()?.request_body.as_deref();
                if sent == Some("") {
                    return Err(ToolError::refused(
                        Code::NotFound,
                        "its body was a file, or over 64 KB, and was not kept.",
                    ));
                }
                body(call, sent.unwrap_or_default().as_bytes(), file.as_deref(), &encoder, &mut result)?;
                return Ok(result);
            }
            Some(RequestPart::ResponseBody) => {
                let received = tab
                    .page
                    .request_log
                    .response_body(&request)
                    .await
                    .map_err(|error| explain::browser_error(&error, &encoder))?;
                let lack = "the browser has no body for it: there was none, it is over 1 MB, or its page has gone.";
                body(call, &received.ok_or_else(|| gone(lack))?, file.as_deref(), &encoder, &mut result)?;
                return Ok(result);
            }
            None => {
                let mut lines = vec![
                    format!("#{} {}", request.number, heading(&request, usize::MAX, &encoder)),
                    format!("- status: {}", ending(&request, &encoder)),
                    format!(
                        "- type: {}",
                        encoder.inline(format!("{} {}", request.kind.to_lowercase(), request.mime_type).trim())
                    ),
                ];
                lines.extend(request.milliseconds.map(|milliseconds| format!("- duration: {milliseconds} ms")));
                if let Some(details) = &request.details {
                    lines.push("- request headers:".into());
                    lines.extend(headers(&details.request_headers, "  "));
                    lines.push("- response headers:".into());
                    lines.extend(headers(&details.response_headers, "  "));
                }
                lines.push("part request-body or response-body gives a body.".into());
                lines
            }
        };
        output_file::lines(call, file.as_deref(), "Request", lines, "Give part, or filename.", &mut result)?;
        Ok(result)
    }
}

fn heading(request: &LoggedRequest, max_bytes: usize, encoder: &Encoder) -> String {
    let url = encoder.redact(&redact_fields(&request.url)).into_owned();
    format!("[{}] {}", encoder.inline(&request.method), encoder.inline(&clip(&url, max_bytes)))
}

fn ending(request: &LoggedRequest, encoder: &Encoder) -> String {
    match (&request.status, &request.error) {
        (Some((status, text)), _) if text.is_empty() => format!("[{status}]"),
        (Some((status, text)), _) => format!("[{status}] {}", encoder.inline(text)),
        (None, Some(error)) => format!("[FAILED] {}", encoder.inline(error)),
        (None, None) => "no answer yet".into(),
    }
}

fn body(
    call: &Call,
    bytes: &[u8],
    file: Option<&Path>,
    encoder: &Encoder,
    result: &mut ToolResult,
) -> Result<(), ToolError> {
    let text = std::str::from_utf8(bytes).ok().map(|text| encoder.redact(&redact_fields(text)).into_owned());
    match (text, file) {
        (Some(text), Some(path)) => output_file::write(call.settings, path, "Body", text.as_bytes(), result)?,
        (None, Some(path)) => {
            let legible = String::from_utf8_lossy(bytes);
            if encoder.redact(&legible) != legible {
                return Err(ToolError::refused(
                    Code::NotAllowed,
                    "the body is not saved: it holds a credential, which cannot be hidden in binary data.",
                ));
            }
            output_file::write(call.settings, path, "Body", bytes, result)?
        }
        (None, None) => result.note(format!("The body is {} bytes of binary data. filename saves it.", bytes.len())),
        (Some(text), None) if text.is_empty() => result.print("empty"),
        (Some(text), None) => {
            let room = result.room(call.budget);
            let block = encoder.block(&clip(&text, call.budget));
            result.print(clip(&block, room));
            if block.len() > room {
                result.note(format!("The body is {} bytes, and was cut. filename saves all of it.", text.len()));
            } else {
                result.receipt.evidence.value = Some(text.into());
            }
        }
    }
    Ok(())
}
