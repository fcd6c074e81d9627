//! The events that we use. Each domain's file decodes its own.

use serde::de::DeserializeOwned;

use super::console::ConsoleEntry;
use super::debugger::ParsedScript;
use super::fetch::PausedRequest;
use super::input::DragData;
use super::page::ScreencastFrame;
use super::target::TargetEvent;
use super::webmcp::ToolEvent;
use super::{browser, console, css, fetch, input, json, network, page, runtime, target, webmcp};
use crate::Dialog;
use crate::model::frame_event::FrameEvent;
use crate::model::network::NetworkEvent;

pub enum Event {
    Target(TargetEvent),
    /// The session's process has died.
    Crashed,
    /// A worker that was stopped has started afresh in the same session, and waits to be let run.
    WorkerRestarted,

    Frame(FrameEvent),
    /// The page asked for a new tab, which may never come.
    PopupRequested,
    DialogOpened(Dialog),
    DialogClosed {
        is_accepted: bool,
        answer: String,
    },
    FileChooserOpened {
        frame: String,
        node: u64,
    },

    /// The page asked for a download, which may never come.
    DownloadRequested,
    /// From the tab's own session, so also in a browser whose downloads we do not manage.
    FrameBeganDownload {
        frame: String,
        suggested_name: String,
    },
    /// From the browser's session, like its end.
    DownloadBegan {
        id: String,
        frame: String,
        suggested_name: String,
    },
    DownloadEnded {
        id: String,
        is_complete: bool,
        /// Where the user's own browser has saved it.
        path: Option<std::path::PathBuf>,
    },

    Network(NetworkEvent),
    /// A WebSocket or a WebTransport.
    SocketCreated {
        url: String,
    },
    RequestPaused(PausedRequest),
    /// A document's answer, before the browser acts on it.
    ResponsePaused {
        pause: String,
        location: Option<String>,
    },
    AuthRequired {
        request: String,
        challenge: fetch::Challenge,
    },

    Console(ConsoleEntry),
    ScriptParsed(ParsedScript),
    BindingCalled {
        context: i64,
        payload: String,
    },
    Tool(ToolEvent),
    Screencast(ScreencastFrame),
    SheetAdded(css::Sheet),
    DragIntercepted(DragData),
}

/// An event's parameters, not yet decoded.
#[derive(Clone, Copy)]
pub(super) struct Params<'a> {
    method: &'a str,
    text: &'a str,
}

impl Params<'_> {
    pub fn decode<T: DeserializeOwned>(self) -> Option<T> {
        json::decode(self.text).inspect_err(|error| tracing::debug!(self.method, %error, "odd event")).ok()
    }
}

impl Event {
    /// `None` for an event that we have no use for, or that lacks a field that we need.
    pub(super) fn decode(method: &str, text: &str) -> Option<Self> {
        let params = Params { method, text };
        match method.split_once('.')? {
            ("Network", name) => network::event(name, params),
            ("Page", name) => page::event(name, params),
            ("Fetch", name) => fetch::event(name, params),
            ("Target", name) => target::event(name, params).map(Self::Target),
            ("Browser", name) => browser::event(name, params),
            ("WebMCP", name) => webmcp::event(name, params).map(Self::Tool),
            ("Runtime", "bindingCalled") => runtime::binding_called(params),
            ("Runtime", "consoleAPICalled" | "exceptionThrown") | ("Log", "entryAdded") => {
                console::entry(params).map(Self::Console)
            }
            ("CSS", "styleSheetAdded") => css::sheet_added(params),
            ("Debugger", "scriptParsed") => params.decode().map(Self::ScriptParsed),
            ("Input", "dragIntercepted") => input::intercepted_drag(params).map(Self::DragIntercepted),
            ("Inspector", "targetCrashed") => Some(Self::Crashed),
            ("Inspector", "targetReloadedAfterCrash") => Some(Self::WorkerRestarted),
            _ => None,
        }
    }
}
