//! The `WebMCP` domain: the tools that pages offer, and calls of them.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::command::Done;
use super::event::Params;
use super::runtime::RemoteObject;

commands! {
    /// The browser then announces the tools that there are already.
    Enable = "WebMCP.enable" {} -> Done;
    InvokeTool = "WebMCP.invokeTool" { frame_id: String, tool_name: String, input: Value } -> Invoked;
    CancelInvocation = "WebMCP.cancelInvocation" { invocation_id: String } -> Done;
}

pub enum ToolEvent {
    Added(Vec<AnnouncedTool>),
    Removed(Vec<AnnouncedTool>),
    Responded(ToolResponse),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Invoked {
    pub invocation_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AnnouncedTool {
    pub name: String,
    pub frame_id: String,
    #[serde(default)]
    pub description: String,
    pub input_schema: Option<Box<RawValue>>,
    #[serde(default)]
    pub annotations: Annotations,
    /// Of a form tool's form.
    pub backend_node_id: Option<u64>,
    #[serde(default)]
    pub stack_trace: Stack,
}

/// The browser gives a missing hint as false.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Annotations {
    pub read_only: bool,
    pub untrusted_content: bool,
    pub consequential: bool,
    pub autosubmit: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stack {
    pub call_frames: Vec<StackFrame>,
}

/// Lines and columns count from 0.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StackFrame {
    pub url: String,
    pub line_number: i64,
    pub column_number: i64,
}

pub struct ToolResponse {
    pub invocation: String,
    pub ending: ToolEnding,
}

/// The texts are the browser's or the page's, and are only for showing.
#[derive(Debug, PartialEq, Eq)]
pub enum ToolEnding {
    /// With its output as JSON, of any size and depth.
    Completed(String),
    Cancelled(String),
    /// Its form was submitted, and the page gave no result.
    SubmittedWithoutResult,
    /// It led to another origin, whose result the browser does not pass on.
    LeftOrigin,
    BadInput(String),
    /// With what the browser's validation said of each field.
    InvalidForm(String),
    /// A form's handler gave a promise that was rejected. The browser drops the reason.
    ResponseRejected(String),
    /// `object` is the id of a thrown object that the message does not describe.
    Threw {
        message: String,
        object: Option<String>,
    },
}

#[derive(Deserialize)]
struct Announcement {
    tools: Vec<AnnouncedTool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Responded {
    invocation_id: String,
    status: String,
    output: Option<Box<RawValue>>,
    #[serde(default)]
    error_text: String,
    #[serde(default)]
    exception: RemoteObject,
}

pub(super) fn event(name: &str, params: Params) -> Option<ToolEvent> {
    match name {
        "toolsAdded" => params.decode().map(|Announcement { tools }| ToolEvent::Added(tools)),
        "toolsRemoved" => params.decode().map(|Announcement { tools }| ToolEvent::Removed(tools)),
        "toolResponded" => {
            let Responded { invocation_id, status, output, error_text, exception } = params.decode()?;
            let ending = match status.as_str() {
                "Completed" => ToolEnding::Completed(output.as_deref().map_or("null", RawValue::get).to_owned()),
                "Canceled" => ToolEnding::Cancelled(error_text),
                _ => classify_failure(error_text, &exception),
            };
            Some(ToolEvent::Responded(ToolResponse { invocation: invocation_id, ending }))
        }
        _ => None,
    }
}

/// Chromium gives the reason for a failed call only as text.
fn classify_failure(text: String, exception: &RemoteObject) -> ToolEnding {
    if text.starts_with("The site has a programming error") {
        return ToolEnding::SubmittedWithoutResult;
    }
    if text.starts_with("Cannot return tool results after") {
        return ToolEnding::LeftOrigin;
    }
    if text.starts_with("Input contains a parameter") || text.starts_with("Invalid value") {
        return ToolEnding::BadInput(text);
    }
    if let Some(fields) = text.strip_prefix("Form validation failed: ") {
        return ToolEnding::InvalidForm(fields.replace(".. ", ". ").trim().to_owned());
    }
    let message = exception.message().unwrap_or(text);
    if message.starts_with("respondWith promise was rejected") {
        return ToolEnding::ResponseRejected(message);
    }
    ToolEnding::Threw { message, object: exception.plain_object_id().map(str::to_owned) }
}

#[cfg(test)]
mod tests {
    use super::ToolEnding::*;
    use super::*;

    #[test]
    fn a_failure_is_classified_by_how_its_text_begins() {
        for (text, wanted) in [
            ("The site has a programming error: no respondWith", SubmittedWithoutResult),
            ("Cannot return tool results after a cross-origin navigation", LeftOrigin),
            ("Invalid value for size", BadInput("Invalid value for size".into())),
            ("Form validation failed: a: Too short.. b: Empty. ", InvalidForm("a: Too short. b: Empty.".into())),
            ("respondWith promise was rejected", ResponseRejected("respondWith promise was rejected".into())),
            ("Error: Invalid value", Threw { message: "Error: Invalid value".into(), object: None }),
        ] {
            assert_eq!(classify_failure(text.into(), &RemoteObject::default()), wanted);
        }
    }
}
