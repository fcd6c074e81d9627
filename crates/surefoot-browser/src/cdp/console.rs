//! Console messages, which come in three events of the `Runtime` and `Log` domains.

use serde::Deserialize;
use surefoot_core::tool::values::Level;

use super::Session;
use super::command::Done;
use super::event::Params;
use super::runtime::RemoteObject;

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
    /// Empty if it is not known.
    pub url: String,
    /// From 1.
    pub line: u64,
    pub time: f64,
}

/// The fields of all three events, of the details that two of them nest, and of a stack's frames.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    #[serde(rename = "type", alias = "level")]
    kind: String,
    text: Option<String>,
    args: Vec<RemoteObject>,
    exception: Option<RemoteObject>,
    url: String,
    line_number: u64,
    timestamp: f64,
    stack_trace: Option<Box<Fields>>,
    call_frames: Vec<Fields>,
    #[serde(alias = "exceptionDetails")]
    entry: Option<Box<Fields>>,
}

pub(super) fn entry(params: Params) -> Option<ConsoleEntry> {
    let mut outer: Fields = params.decode()?;
    let outer_time = outer.timestamp;
    let fields = outer.entry.take().map_or(outer, |inner| *inner);
    let caller = fields.stack_trace.as_ref().and_then(|stack| stack.call_frames.first());
    let place = caller.filter(|_| fields.url.is_empty()).unwrap_or(&fields);
    let url = place.url.clone();
    let line = place.line_number.saturating_add(1);
    let kind = if fields.kind.is_empty() { "error".to_owned() } else { fields.kind };
    let level = match kind.as_str() {
        "error" | "assert" => Level::Error,
        "warning" => Level::Warning,
        "log" | "info" | "count" | "dir" | "dirxml" | "table" | "time" | "timeEnd" => Level::Info,
        _ => Level::Debug,
    };
    let time = outer_time.max(fields.timestamp);
    Some(ConsoleEntry {
        level,
        kind,
        text: fields.text,
        thrown: fields.exception,
        arguments: fields.args,
        url,
        line,
        time,
    })
}
