//! Operations that read what a page logged and requested.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::bundles::LOGS;
use super::{Definition, Kind};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct ConsoleMessages {
    /// The mildest level to show. Default: --console-level, else info.
    pub level: Option<Level>,
    /// Earlier pages of the tab too, as far as they were kept.
    #[serde(default)]
    pub all: bool,
    /// Save to this file in the project, in place of the reply.
    pub filename: Option<String>,
}

// The gravest first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
    #[default]
    Info,
    Debug,
}

impl ConsoleMessages {
    pub const DEFINITION: Definition =
        Definition::bundled(&LOGS, Kind::Read, "browser_console_messages", "Show the page's console.").with_command(
            "console-messages",
            &[],
            &["console-messages --level error"],
        );
}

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

impl NetworkRequests {
    pub const DEFINITION: Definition =
        Definition::bundled(&LOGS, Kind::Read, "browser_network_requests", "List the page's requests, numbered.")
            .with_command("network-requests", &["filter"], &["network-requests /api/", "network-requests --static"]);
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RequestPart {
    RequestHeaders,
    RequestBody,
    ResponseHeaders,
    ResponseBody,
}

impl NetworkRequest {
    pub const DEFINITION: Definition =
        Definition::bundled(&LOGS, Kind::Read, "browser_network_request", "Show one request's headers, or a body.")
            .with_command("network-request", &["index"], &["network-request 8 --part response-body"]);
}
