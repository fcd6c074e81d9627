//! Console messages, which come in three events of the `Runtime` and `Log` domains.

use serde::Deserialize;
use surefoot_core::tool::values::Level;

use super::Session;
use super::command::Done;
use super::event::Params;
use super::network::{Stack, place};
use super::runtime::RemoteObject;
use crate::Place;

commands! {
    EnableRuntime = "Runtime.enable" {} -> Done;
    DisableRuntime = "Runtime.disable" {} -> Done;
    EnableLog = "Log.enable" {} -> Done;
    DisableLog = "Log.disable" {} -> Done;
}

/// The browser first repeats the messages that the present page has had.
pub fn listen(session: &Session) {
    session.send(EnableRuntime {});
    session.send(EnableLog {});
}

pub fn stop_listening(session: &Session) {
    session.send(DisableRuntime {});
    session.send(DisableLog {});
}

pub struct ConsoleEntry {
    pub level: Level,
    /// As the page called it: log, warning, assert and so on.
    pub kind: String,
    /// Set for the browser's own messages and for uncaught errors, which have no arguments to show.
    pub text: Option<String>,
    pub thrown: Option<RemoteObject>,
    pub arguments: Vec<RemoteObject>,
    /// Where it was logged or thrown, innermost first.
    pub stack: Vec<Place>,
    pub time: f64,
}

/// The fields of all three events, and of the details that two of them nest.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    #[serde(rename = "type", alias = "level")]
    kind: String,
    text: Option<String>,
    args: Vec<RemoteObject>,
    exception: Option<RemoteObject>,
    url: String,
    line_number: Option<i64>,
    column_number: i64,
    timestamp: f64,
    stack_trace: Stack,
    #[serde(alias = "exceptionDetails")]
    entry: Option<Box<Fields>>,
}

pub(super) fn entry(params: Params) -> Option<ConsoleEntry> {
    let mut outer: Fields = params.decode()?;
    let outer_time = outer.timestamp;
    let fields = outer.entry.take().map_or(outer, |inner| *inner);
    let stack = match (fields.line_number, fields.stack_trace.places()) {
        // The browser's message about a resource names only that.
        (None, _) if !fields.url.is_empty() => vec![Place::in_file(fields.url, None)],
        (Some(line), stack) if stack.is_empty() => place(&fields.url, line, fields.column_number).into_iter().collect(),
        (_, stack) => stack,
    };
    let kind = if fields.kind.is_empty() { "error".to_owned() } else { fields.kind };
    let level = match kind.as_str() {
        "error" | "assert" => Level::Error,
        "warning" => Level::Warning,
        "log" | "info" | "count" | "dir" | "dirxml" | "table" | "time" | "timeEnd" => Level::Info,
        _ => Level::Debug,
    };
    let time = outer_time.max(fields.timestamp);
    Some(ConsoleEntry { level, kind, text: fields.text, thrown: fields.exception, arguments: fields.args, stack, time })
}
