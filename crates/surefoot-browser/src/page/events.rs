//! Applies the browser's events to a tab's state.

use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tokio::time::Instant;

use super::frames::Stage;
use super::{Dialog, Page, State};
use crate::cdp::{Event, Session};

/// A blocked popup is never announced.
const POPUP_GRACE: Duration = Duration::from_millis(1500);

/// The fields that the small `Page` events share.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Notice {
    frame_id: String,
    parent_frame_id: Option<String>,
    url: String,
    reason: String,
    disposition: String,
    navigation_type: String,
    backend_node_id: Option<u64>,
    result: bool,
    /// In seconds.
    delay: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FrameInfo {
    id: String,
    parent_id: Option<String>,
    url: String,
    #[serde(default)]
    url_fragment: String,
    #[serde(default)]
    security_origin: String,
    unreachable_url: Option<String>,
}

#[derive(Deserialize)]
struct Navigated {
    frame: FrameInfo,
    #[serde(default, rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FrameTree {
    frame: FrameInfo,
    #[serde(default)]
    child_frames: Vec<FrameTree>,
}

impl Page {
    pub(crate) fn event(self: &Arc<Self>, event: &Event, session: &Session) {
        self.state.lock().note_for_tools(event);
        self.state.lock().note_for_console(event, session);
        self.state.lock().note_for_requests(event, session, &self.target);
        match event.method.split_once('.') {
            Some(("Fetch", name)) => self.fetch_event(name, event, session),
            Some(("Network", "webSocketCreated" | "webTransportCreated")) => {
                super::intercept::refused_socket(event).map(|address| self.note_blocked(&address, false))
            }
            Some(("Network", name)) => self.network_event(name, event, session),
            Some(("Runtime", "bindingCalled")) => self.script_event(event, session),
            Some(("WebMCP", name)) => self.update(|state| state.tool_event(name, event)),
            Some(("Page", "screencastFrame")) => self.screen_event(event),
            Some(("Page", "frameNavigated")) => event.params().map(|navigated| self.navigated(navigated, session)),
            Some(("Page", name)) => self.update(|state| self.page_event(state, name, event, session)),
            Some(("Input", "dragIntercepted")) => {
                let data = event.params::<serde_json::Value>().map(|mut intercepted| intercepted["data"].take());
                self.update(|state| data.map(|data| state.mouse.dragged = Some(data)))
            }
            Some(("Inspector", "targetCrashed")) => self.update(|state| self.crashed(state, session)),
            _ => None,
        };
    }

    fn crashed(&self, state: &mut State, session: &Session) -> Option<()> {
        if session.id != self.session.id {
            state.frames.lose_session(session.id.as_deref()?);
            state.network.document_replaced(session.id.as_deref()?, false, &[]);
            return Some(());
        }
        state.has_crashed = true;
        state.dialog = None;
        state.chooser = None;
        state.network.abandon_all("the tab crashed");
        state.frames.replace_document(&self.target);
        state.frames.get_mut(&self.target)?.loading = None;
        Some(())
    }

    fn navigated(self: &Arc<Self>, Navigated { frame: info, kind }: Navigated, session: &Session) {
        let is_restored = kind == "BackForwardCacheRestore";
        self.update(|state| {
            state.frames.replace_document(&info.id);
            state.network.document_replaced(&info.id, info.id == self.target, &state.service_workers);
            if info.id == self.target {
                (state.has_crashed, state.chooser, state.title) = (false, None, String::new());
                state.is_given_up = false;
                state.scripts = Default::default();
            }
            let frame = state.frames.add(&info.id, info.parent_id.as_deref(), session);
            frame.session = Some(session.clone());
            frame.arrival = std::mem::take(&mut frame.approach);
            frame.advance(Stage::Parsing);
            if is_restored {
                (frame.loading, frame.parsed_at) = (None, Some(Instant::now()));
            }
            describe(state, info);
        });
        if is_restored {
            // Its tools were announced before it was, and its frames not at all.
            session.send("WebMCP.enable", json!({}));
            self.learn_frames(session);
        }
    }

    pub(super) fn learn_frames(self: &Arc<Self>, session: &Session) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Reply {
            frame_tree: FrameTree,
        }
        let (page, session, reply) =
            (Arc::clone(self), session.clone(), session.call::<Reply>("Page.getFrameTree", json!({})));
        tokio::spawn(async move {
            let Ok(Reply { frame_tree }) = reply.await else { return };
            let mut trees = vec![frame_tree];
            while let Some(FrameTree { frame: info, child_frames }) = trees.pop() {
                page.update(|state| {
                    if state.frames.add(&info.id, info.parent_id.as_deref(), &session).origin.is_empty() {
                        describe(state, info);
                    }
                });
                trees.extend(child_frames);
            }
        });
    }

    fn page_event(&self, state: &mut State, name: &str, event: &Event, session: &Session) -> Option<()> {
        let notice: Notice = event.params()?;
        let id = notice.frame_id.as_str();
        match name {
            "frameAttached" => _ = state.frames.add(id, notice.parent_frame_id.as_deref(), session),
            "frameDetached" if notice.reason != "swap" => {
                state.network.document_replaced(id, false, &[]);
                state.frames.remove(id);
            }
            "frameRequestedNavigation" if notice.disposition == "currentTab" => state.frames.expect_navigation(id),
            "frameRequestedNavigation" if notice.disposition == "download" => {
                state.frames.download_due = Some(Instant::now() + POPUP_GRACE)
            }
            "frameRequestedNavigation" | "windowOpen" => state.popup_due = Some(Instant::now() + POPUP_GRACE),
            "downloadWillBegin" => {
                state.frames.get_mut(id).filter(|frame| frame.stage() == Some(Stage::Requested))?.loading = None
            }
            "frameScheduledNavigation" if notice.reason.ends_with("Refresh") => {
                let due = Instant::now().checked_add(Duration::try_from_secs_f64(notice.delay).ok()?)?;
                state.frames.get_mut(id)?.refresh = Some((notice.url, due));
            }
            "frameClearedScheduledNavigation" => state.frames.get_mut(id)?.refresh = None,
            "frameStartedNavigating" => {
                let frame = state.frames.get_mut(id)?;
                frame.approach = Default::default();
                frame.approach.is_from_history = notice.navigation_type == "historyDifferentDocument";
                match notice.navigation_type.as_str() {
                    "sameDocument" | "historySameDocument" => frame.advance(Stage::Requested),
                    "historyDifferentDocument" => frame.advance(Stage::Restoring),
                    _ => frame.advance(Stage::Fetching),
                }
            }
            "navigatedWithinDocument" => {
                let frame = state.frames.get_mut(id)?;
                frame.url = notice.url;
                frame.loading = frame.loading.filter(|loading| loading.stage != Stage::Requested);
            }
            "domContentEventFired" if session.id == self.session.id => {
                let frame = state.frames.get_mut(&self.target).filter(|frame| frame.stage() == Some(Stage::Parsing))?;
                frame.advance(Stage::Finishing);
                frame.parsed_at = Some(Instant::now());
            }
            "frameStoppedLoading" => {
                let frame = state.frames.get_mut(id)?;
                frame.loading =
                    frame.loading.filter(|loading| matches!(loading.stage, Stage::Restoring | Stage::Requested));
                frame.parsed_at.get_or_insert_with(Instant::now);
            }
            "javascriptDialogOpening" => match event.params::<Dialog>() {
                Some(dialog) if dialog.kind == "beforeunload" && state.is_given_up => {
                    session.send("Page.handleJavaScriptDialog", json!({ "accept": true }));
                }
                dialog => state.dialog = dialog,
            },
            "javascriptDialogClosed" => {
                state.dialog.take().filter(|dialog| dialog.kind == "beforeunload")?;
                state.has_stayed = !notice.result;
                let frame = state.frames.get_mut(&self.target)?;
                match notice.result {
                    false => frame.loading = None,
                    true if !frame.is_between_documents() => frame.advance(Stage::Requested),
                    true => {}
                }
            }
            "fileChooserOpened" => state.chooser = Some((notice.frame_id, notice.backend_node_id?)),
            _ => {}
        }
        Some(())
    }
}

fn describe(state: &mut State, info: FrameInfo) {
    let Some(frame) = state.frames.get_mut(&info.id) else { return };
    frame.is_error_page = info.unreachable_url.is_some();
    frame.url = info.unreachable_url.unwrap_or(info.url + &info.url_fragment);
    frame.origin = info.security_origin;
}
