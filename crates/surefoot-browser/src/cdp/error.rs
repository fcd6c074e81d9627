//! A command that failed. Chromium gives its reasons only as text, which is classified here and nowhere else.

use serde::Deserialize;

use super::json;

/// How each message begins that says that a command's document, frame or session has gone.
const TARGET_GONE: &[&str] = &[
    "Cannot find context with specified id",
    "Cannot find default execution context",
    "Cannot find execution context",
    "Execution context was destroyed",
    "Execution context with given id not found",
    "Inspected target navigated or closed",
    "Cannot retrive script context",
    "Frame with the given id does not belong to the target",
    "No execution context",
    "No frame found with the given frameId",
    "No frame for given id",
    "No frame with given id",
    "Node with given id does not belong to the document",
    "Session with given id not found",
];

#[derive(Debug, Clone, thiserror::Error)]
#[error("{method}: {message}")]
pub struct ProtocolError {
    pub kind: ProtocolErrorKind,
    /// For showing only, like the message.
    pub method: &'static str,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ProtocolErrorKind {
    /// The document, frame or session that the command was for has gone.
    TargetGone,
    /// Its renderer died before it had answered.
    Crashed,
    ToolNotFound,
    InvalidParameters,
    /// Our extension cannot do it, and the message says why and what to do.
    RefusedByExtension,
    /// The browser is older than the command.
    UnknownMethod,
    Other,
}

impl ProtocolError {
    /// For a failure that we noticed ourselves, such as a reply that cannot be read.
    pub(crate) fn other(method: &'static str, message: impl ToString) -> Self {
        Self { kind: ProtocolErrorKind::Other, method, message: message.to_string() }
    }

    pub(super) fn decode(method: &'static str, error: &str) -> Self {
        #[derive(Default, Deserialize)]
        struct Failure {
            message: String,
        }
        let Failure { message } = json::decode(error).unwrap_or_default();
        Self { kind: classify(&message), method, message }
    }
}

fn classify(message: &str) -> ProtocolErrorKind {
    match message {
        "Target crashed" => ProtocolErrorKind::Crashed,
        "Tool not found" => ProtocolErrorKind::ToolNotFound,
        _ if message.starts_with("surefoot's extension ") => ProtocolErrorKind::RefusedByExtension,
        _ if message.starts_with("Invalid param") => ProtocolErrorKind::InvalidParameters,
        _ if message.ends_with("' wasn't found") => ProtocolErrorKind::UnknownMethod,
        _ if TARGET_GONE.iter().any(|start| message.starts_with(start)) => ProtocolErrorKind::TargetGone,
        _ => ProtocolErrorKind::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::ProtocolErrorKind::*;

    #[test]
    fn a_message_is_classified_by_its_whole_phrase() {
        for (message, wanted) in [
            ("Cannot find context with specified id", TargetGone),
            ("Execution context was destroyed.", TargetGone),
            ("Inspected target navigated or closed", TargetGone),
            ("No frame for given id found", TargetGone),
            ("Session with given id not found.", TargetGone),
            ("Target crashed", Crashed),
            ("Tool not found", ToolNotFound),
            ("Invalid parameters", InvalidParameters),
            ("Failed to find browser context for id 7", Other),
            ("'Page.startScreenRecording' wasn't found", UnknownMethod),
            ("", Other),
        ] {
            assert_eq!(super::classify(message), wanted, "{message}");
        }
    }
}
