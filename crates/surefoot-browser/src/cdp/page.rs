//! The `Page` domain: frames, navigation, dialogs and pictures.

use std::time::Duration;

use base64::Engine;
use serde::{Deserialize, Serialize};

use super::command::Done;
use super::event::Params;
use super::network::net_error;
use super::{Command, Event, ProtocolError};
use crate::DialogKind;
use crate::model::frame_event::{FrameEvent, FrameInfo, NavigationKind};
use crate::{Dialog, NetError};

commands! {
    Enable = "Page.enable" {} -> Done;
    Close = "Page.close" {} -> Done;
    BringToFront = "Page.bringToFront" {} -> Done;
    GetFrameTree = "Page.getFrameTree" {} -> FrameTreeReply;
    GetResourceContent = "Page.getResourceContent" { frame_id: String, url: String } -> ResourceContent;
    SetBypassCsp = "Page.setBypassCSP" { enabled: bool } -> Done;

    Navigate = "Page.navigate" { url: String } -> NavigationStart;
    NavigateToHistoryEntry = "Page.navigateToHistoryEntry" { entry_id: i64 } -> NavigationStart;
    Reload = "Page.reload" { ignore_cache: bool } -> NavigationStart;
    StopLoading = "Page.stopLoading" {} -> Done;
    GetNavigationHistory = "Page.getNavigationHistory" {} -> History;

    #[derive(Default)]
    AddScript = "Page.addScriptToEvaluateOnNewDocument" { source: String }
        optional { world_name: Option<&'static str>, run_immediately: bool } -> AddedScript;
    RemoveScript = "Page.removeScriptToEvaluateOnNewDocument" { identifier: String } -> Done;
    CreateIsolatedWorld = "Page.createIsolatedWorld" { frame_id: String, world_name: &'static str } -> CreatedWorld;

    HandleDialog = "Page.handleJavaScriptDialog" { accept: bool } optional { prompt_text: Option<String> } -> Done;
    SetInterceptFileChooser = "Page.setInterceptFileChooserDialog" { enabled: bool } -> Done;

    CaptureScreenshot = "Page.captureScreenshot" { format: &'static str }
        optional { quality: Option<u8>, clip: Option<Clip>, capture_beyond_viewport: bool } -> Screenshot;
    PrintToPdf = "Page.printToPDF" {} -> Pdf;
    StartScreencast = "Page.startScreencast" {
        format: &'static str,
        quality: u8,
        max_width: u32,
        max_height: u32,
        send_last_frame: bool,
        every_nth_frame: i32,
    } -> Done;
    AckScreencastFrame = "Page.screencastFrameAck" { session_id: i64 } -> Done;
    StopScreencast = "Page.stopScreencast" {} -> Done;
    StartRecording = "Page.startScreenRecording" { frame_rate: u32 }
        optional { max_width: Option<u32>, max_height: Option<u32> } -> RecordingStart;
    StopRecording = "Page.stopScreenRecording" {} -> Done;
}

#[derive(Deserialize)]
pub struct RecordingStart {
    /// Gives AV1 in fragmented MP4.
    pub stream: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NavigationStart {
    error_text: Option<String>,
    pub is_download: bool,
    /// Set if it goes to another document.
    pub loader_id: Option<String>,
}

impl StartScreencast {
    pub fn with_frames(quality: u8, max_side: u32) -> Self {
        Self {
            format: "jpeg",
            quality,
            max_width: max_side,
            max_height: max_side,
            send_last_frame: true,
            every_nth_frame: 1,
        }
    }

    pub fn without_frames() -> Self {
        Self { send_last_frame: false, every_nth_frame: i32::MAX, ..Self::with_frames(0, 16) }
    }
}

impl NavigationStart {
    pub fn error(&self) -> Option<NetError> {
        self.error_text.as_deref().map(net_error)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct History {
    pub current_index: usize,
    pub entries: Vec<HistoryEntry>,
}

#[derive(Deserialize)]
pub struct HistoryEntry {
    pub id: i64,
    pub url: String,
}

#[derive(Deserialize)]
pub struct ResourceContent {
    pub content: String,
}

#[derive(Deserialize)]
pub struct AddedScript {
    pub identifier: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CreatedWorld {
    pub execution_context_id: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Clip {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    pub scale: f64,
}

#[derive(Deserialize)]
pub struct Screenshot {
    /// In base64.
    pub data: String,
}

#[derive(Deserialize)]
pub struct Pdf {
    data: String,
}

impl Pdf {
    pub fn into_bytes(self) -> Result<Vec<u8>, ProtocolError> {
        let decoded = base64::engine::general_purpose::STANDARD.decode(self.data);
        decoded.map_err(|error| ProtocolError::other(PrintToPdf {}.method(), error))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScreencastFrame {
    /// In base64.
    pub data: String,
    pub metadata: ScreencastMetadata,
    pub session_id: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScreencastMetadata {
    pub device_width: f64,
    pub device_height: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FrameTreeReply {
    frame_tree: FrameTree,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct FrameTree {
    frame: Frame,
    #[serde(default)]
    child_frames: Vec<FrameTree>,
}

impl FrameTreeReply {
    /// Each parent comes before its children.
    pub fn into_frames(self) -> Vec<FrameInfo> {
        let mut frames = Vec::new();
        let mut trees = vec![self.frame_tree];
        while let Some(FrameTree { frame, child_frames }) = trees.pop() {
            frames.push(frame.into());
            trees.extend(child_frames);
        }
        frames
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Frame {
    id: String,
    parent_id: Option<String>,
    #[serde(default)]
    loader_id: String,
    url: String,
    #[serde(default)]
    url_fragment: String,
    #[serde(default)]
    security_origin: String,
    unreachable_url: Option<String>,
}

impl From<Frame> for FrameInfo {
    fn from(frame: Frame) -> Self {
        Self {
            id: frame.id,
            parent: frame.parent_id,
            load: frame.loader_id,
            is_error_page: frame.unreachable_url.is_some(),
            url: frame.unreachable_url.unwrap_or(frame.url + &frame.url_fragment),
            origin: frame.security_origin,
        }
    }
}

#[derive(Deserialize)]
struct Navigated {
    frame: Frame,
    #[serde(default)]
    r#type: String,
}

/// The fields of all the small events.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    frame_id: String,
    parent_frame_id: Option<String>,
    url: String,
    reason: String,
    disposition: String,
    navigation_type: String,
    /// In seconds.
    delay: f64,
    suggested_filename: String,
    backend_node_id: Option<u64>,
    r#type: String,
    message: String,
    default_prompt: String,
    result: bool,
    user_input: String,
}

pub(super) fn event(name: &str, params: Params) -> Option<Event> {
    match name {
        "screencastFrame" => params.decode().map(Event::Screencast),
        "frameNavigated" => {
            let Navigated { frame, r#type } = params.decode()?;
            let is_restored = r#type == "BackForwardCacheRestore";
            Some(Event::Frame(FrameEvent::Navigated { info: frame.into(), is_restored }))
        }
        _ => small_event(name, params.decode()?),
    }
}

fn small_event(name: &str, fields: Fields) -> Option<Event> {
    Some(match name {
        "windowOpen" => Event::PopupRequested,
        "frameRequestedNavigation" => match fields.disposition.as_str() {
            "currentTab" => Event::Frame(FrameEvent::NavigationRequested { frame: fields.frame_id }),
            "download" => Event::DownloadRequested,
            _ => Event::PopupRequested,
        },
        "downloadWillBegin" => {
            Event::FrameBeganDownload { frame: fields.frame_id, suggested_name: fields.suggested_filename }
        }
        "javascriptDialogOpening" => Event::DialogOpened(Dialog {
            kind: DialogKind::named(&fields.r#type),
            message: fields.message,
            default_answer: fields.default_prompt,
            url: fields.url,
        }),
        "javascriptDialogClosed" => Event::DialogClosed { is_accepted: fields.result, answer: fields.user_input },
        "fileChooserOpened" => Event::FileChooserOpened { frame: fields.frame_id, node: fields.backend_node_id? },
        _ => Event::Frame(frame_event(name, fields)?),
    })
}

fn frame_event(name: &str, fields: Fields) -> Option<FrameEvent> {
    let frame = fields.frame_id;
    Some(match name {
        "frameAttached" => FrameEvent::Attached { frame, parent: fields.parent_frame_id },
        // A frame that is swapped only moves to another process.
        "frameDetached" if fields.reason != "swap" => FrameEvent::Detached { frame },
        "frameScheduledNavigation" if fields.reason.ends_with("Refresh") => {
            let delay = Duration::try_from_secs_f64(fields.delay).ok()?;
            FrameEvent::RefreshScheduled { frame, url: fields.url, delay }
        }
        "frameClearedScheduledNavigation" => FrameEvent::RefreshCleared { frame },
        "frameStartedNavigating" => {
            let kind = match fields.navigation_type.as_str() {
                "sameDocument" | "historySameDocument" => NavigationKind::WithinDocument,
                "historyDifferentDocument" => NavigationKind::History,
                _ => NavigationKind::NewDocument,
            };
            FrameEvent::NavigationStarted { frame, kind }
        }
        "navigatedWithinDocument" => FrameEvent::NavigatedWithinDocument { frame, url: fields.url },
        "domContentEventFired" => FrameEvent::Parsed,
        "frameStoppedLoading" => FrameEvent::StoppedLoading { frame },
        _ => return None,
    })
}
