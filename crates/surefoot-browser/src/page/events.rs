//! Hands each of a tab's events to the parts that it concerns.

use super::interception::refused_socket;
use super::paused_requests::Paused;
use super::{Page, World};
use crate::cdp::fetch::{FailReason, FailRequest, PausedRequest};
use crate::cdp::webmcp::ToolEvent;
use crate::cdp::{self, Event, Session, json};
use crate::model::frame_event::FrameEvent;
use crate::model::network::{NetworkEvent, RawRequest};
use crate::model::requests::CutOff;
use crate::script::{ScriptEvent, methods};

impl Page {
    /// `session` is the tab's own, or that of one of its frames or workers.
    pub(crate) fn handle(&self, event: Event, session: &Session) {
        match event {
            Event::Frame(event) => self.frame_event(&event, session),
            Event::Network(event) => self.network_event(&event, session),
            Event::RequestPaused(paused) => self.request_paused(paused, session),
            Event::AuthRequired { request, challenge } => self.interception.authenticate(request, &challenge, session),
            Event::SocketCreated { url } => {
                if let Some(address) = refused_socket(&url) {
                    self.interception.note_blocked(address, false);
                }
            }
            Event::BindingCalled { context, payload } => {
                if let Ok(event) = json::decode(&payload) {
                    self.script_event(event, self.scripts.world_of_context(session, context));
                }
            }
            Event::PopupRequested => self.popups.expect(),
            Event::DownloadRequested => self.downloads.expect(),
            Event::FrameBeganDownload { frame, .. } => self.frame_event(&FrameEvent::BecameDownload { frame }, session),
            Event::DialogOpened(dialog) => self.dialogs.opened(dialog, session),
            Event::DialogClosed { is_accepted, answer } => {
                if self.dialogs.closed(is_accepted, answer).is_some_and(|dialog| dialog.is_leave_prompt()) {
                    self.frame_event(&FrameEvent::LeavePromptAnswered { is_leaving: is_accepted }, session);
                }
            }
            Event::FileChooserOpened { frame, node } => self.dialogs.chooser_opened(frame, node),
            Event::Console(entry) => self.console.record(entry, session),
            Event::ScriptParsed(script) => self.source_maps.note_parsed(script),
            Event::Tool(ToolEvent::Added(tools)) => self.tools.added(tools),
            Event::Tool(ToolEvent::Removed(tools)) => self.tools.removed(&tools),
            Event::Tool(ToolEvent::Responded(response)) => self.tool_calls.responded(response),
            Event::Screencast(frame) => self.screen.receive(frame),
            Event::SheetAdded(sheet) => self.inspector.note_sheet(sheet),
            Event::DragIntercepted(data) => self.mouse.drag_intercepted(data),
            Event::Crashed => self.crashed(session),
            // These are the browser's business.
            Event::Target(_)
            | Event::ResponsePaused { .. }
            | Event::WorkerRestarted
            | Event::DownloadBegan { .. }
            | Event::DownloadEnded { .. } => {}
        }
    }

    fn frame_event(&self, event: &FrameEvent, session: &Session) {
        // A restored page's cross-site frames are announced before it, and so are dropped with the page that it replaces.
        let is_restored = matches!(event, FrameEvent::Navigated { is_restored: true, .. });
        let sessions_to_ask = if is_restored { self.frames.sessions() } else { Vec::new() };
        self.frames.update(|tree| tree.apply(event, &session.id));
        match event {
            FrameEvent::Detached { frame } => self.network.update(|requests| requests.cut_off_source(frame)),
            FrameEvent::DocumentFailed { frame, .. }
                if self.frames.read(|tree| tree.get(frame).is_some_and(|frame| frame.is_turning_into_download())) =>
            {
                self.downloads.expect_unless_running()
            }
            FrameEvent::Navigated { info, .. } => {
                self.tools.note_new_document(&info.id, &info.load);
                self.http_cache.note_new_document(&info.id);
                if info.id == self.target {
                    self.top_document_replaced();
                } else {
                    self.network.update(|requests| requests.cut_off_source(&info.id));
                }
                if is_restored {
                    // The restored page's tools were announced before the page was, and its own frames not at all.
                    session.send(cdp::webmcp::Enable {});
                }
                for session in &sessions_to_ask {
                    self.frames.learn_existing(session);
                }
            }
            _ => {}
        }
    }

    fn top_document_replaced(&self) {
        self.network.update(|requests| requests.cut_off_top_document(&self.target));
        self.liveness.set_crashed(false);
        self.dialogs.note_new_document();
        self.frames.set_title("");
        self.code_versions.reset();
        self.errors.note_new_page();
        self.console.resume_after_flood();
    }

    fn network_event(&self, event: &NetworkEvent, session: &Session) {
        self.tools.note_network_event(event);
        self.request_log.record(event, session, self.network.is_private());
        if let Some(event) = self.network.apply(event, session, self.overrides.is_offline()) {
            self.frame_event(&event, session);
        }
        self.code_versions.note_network_event(event, session);
        self.source_maps.note_network_event(event, session);
        if !self.network.is_private() {
            self.errors.note_network_event(event);
        }

        // The page may stop waiting for analytics and the like, so that a slow one delays no reply.
        let Some(traffic) = self.network.current_traffic() else { return };
        for (frame, call) in traffic.take_background_calls() {
            if let Some(world) = self.scripts.known_world(&frame) {
                world.tell(methods::stop_waiting_for(call));
            }
        }
    }

    fn request_paused(&self, paused: PausedRequest, session: &Session) {
        if self.http_cache.would_post_again(&paused) {
            return session.send(FailRequest::new(&paused.id, FailReason::Aborted));
        }
        match self.interception.route(&paused) {
            Some(route) => {
                let handle = Paused::new(&paused, route, session);
                self.held_writes.hold_or_send(handle, paused.request);
            }
            None => session.send(FailRequest::new(&paused.id, FailReason::BlockedByClient)),
        }
    }

    /// A document sends the errors that it has kept just before its `world` becomes known.
    fn script_event(&self, event: ScriptEvent, world: Option<World>) {
        match (event, world) {
            (ScriptEvent::Thrown { json }, _) if !self.network.is_private() => self.errors.note_thrown(&json),
            (ScriptEvent::Thrown { .. }, _) | (_, None) => {}
            (ScriptEvent::Leaving { shown }, _) => {
                if let Some(traffic) = self.network.current_traffic() {
                    traffic.note_shown(shown);
                }
            }
            (ScriptEvent::Download, _) => self.downloads.note_link_followed(),
            (ScriptEvent::SocketMessage { send, url, text, is_caused }, Some(world)) => {
                let message = RawRequest { url, method: "WS".into(), post_data: Some(text), ..RawRequest::default() };
                self.held_writes.hold_or_send_message(world, send, message, is_caused);
            }
            (ScriptEvent::LargeBody { send }, Some(world)) => self.paused_requests.send_large_body(world, send),
        }
    }

    fn crashed(&self, session: &Session) {
        if session.id != self.session.id {
            self.frames.update(|tree| tree.lose_session(&session.id));
            self.network.update(|requests| requests.cut_off_source(&session.id));
            return;
        }
        self.liveness.set_crashed(true);
        self.dialogs.forget_open();
        self.network.update(|requests| requests.cut_off_all(CutOff::TabCrashed));
        self.frames.update(|tree| tree.crash());
    }
}
