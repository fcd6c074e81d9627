//! The `Target` domain: tabs, frames in other processes, workers, and isolated contexts.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::command::Done;
use super::event::Params;
use crate::Disconnect;

commands! {
    #[derive(Default)]
    CreateTarget = "Target.createTarget" { url: &'static str }
        optional {
            new_window: bool,
            window_state: Option<WindowState>,
            browser_context_id: Option<String>,
            hidden: bool,
            background: bool,
        } -> CreatedTarget;
    ActivateTarget = "Target.activateTarget" { target_id: String } -> Done;
    CloseTarget = "Target.closeTarget" { target_id: String } -> Done;
    AttachToTarget = "Target.attachToTarget" { target_id: String, flatten: bool } -> Attached;
    DetachFromTarget = "Target.detachFromTarget" { session_id: String } -> Done;
    SetAutoAttach = "Target.setAutoAttach" { auto_attach: bool, wait_for_debugger_on_start: bool, flatten: bool }
        optional { filter: Vec<Filter> } -> Done;
    SetDiscoverTargets = "Target.setDiscoverTargets" { discover: bool, filter: Vec<Filter> } -> Done;
    GetTargets = "Target.getTargets" { filter: Vec<Filter> } -> Targets;
    GetTargetInfo = "Target.getTargetInfo" { target_id: String } -> OneTarget;
    CreateBrowserContext = "Target.createBrowserContext" { dispose_on_detach: bool } -> CreatedContext;
    DisposeBrowserContext = "Target.disposeBrowserContext" { browser_context_id: String } -> Done;
}

pub enum TargetEvent {
    Created(TargetInfo),
    Changed(TargetInfo),
    Destroyed { target: String },
    Attached { session: String, info: TargetInfo },
    Detached { session: String, cause: Option<Disconnect> },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TargetKind {
    Page,
    /// The browser's own frame around a page.
    Tab,
    Iframe,
    /// A dedicated one.
    Worker,
    SharedWorker,
    ServiceWorker,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TargetInfo {
    pub target_id: String,
    #[serde(rename = "type")]
    pub kind: TargetKind,
    #[serde(default)]
    pub url: String,
    #[serde(default)]
    pub title: String,
    pub opener_id: Option<String>,
    pub browser_context_id: Option<String>,
    subtype: Option<String>,
    #[serde(default)]
    embedder_data: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Filter {
    r#type: TargetKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WindowState {
    Fullscreen,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CreatedTarget {
    pub target_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CreatedContext {
    pub browser_context_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attached {
    pub session_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Targets {
    pub target_infos: Vec<TargetInfo>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OneTarget {
    pub target_info: TargetInfo,
}

impl TargetInfo {
    /// A page that a person could use: neither one that is loaded ahead of time, nor the DevTools window.
    pub fn is_ordinary_page(&self) -> bool {
        self.kind == TargetKind::Page && self.subtype.is_none() && !self.url.starts_with("devtools:")
    }

    /// Known only for [`TargetKind::Tab`].
    pub fn is_in_front(&self) -> bool {
        self.embedder_data["tabActive"] == true
    }
}

impl AttachToTarget {
    pub fn new(target: &str) -> Self {
        Self { target_id: target.to_owned(), flatten: true }
    }
}

impl SetAutoAttach {
    /// Each new target then waits until it is let run.
    pub fn to(kinds: &[TargetKind]) -> Self {
        Self { auto_attach: true, wait_for_debugger_on_start: true, flatten: true, filter: only(kinds) }
    }

    /// To the frames and workers of a session's own target.
    pub fn to_children() -> Self {
        Self::to(&[])
    }
}

impl SetDiscoverTargets {
    pub fn pages() -> Self {
        Self { discover: true, filter: only(&[TargetKind::Page]) }
    }
}

pub fn only(kinds: &[TargetKind]) -> Vec<Filter> {
    kinds.iter().map(|kind| Filter { r#type: *kind }).collect()
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    session_id: String,
    target_id: String,
    target_info: Option<TargetInfo>,
    /// Only our extension gives it.
    reason: Option<Disconnect>,
}

pub(super) fn event(name: &str, params: Params) -> Option<TargetEvent> {
    let Fields { session_id: session, target_id: target, target_info: info, reason } = params.decode()?;
    Some(match name {
        "targetCreated" => TargetEvent::Created(info?),
        "targetInfoChanged" => TargetEvent::Changed(info?),
        "targetDestroyed" => TargetEvent::Destroyed { target },
        "attachedToTarget" => TargetEvent::Attached { session, info: info? },
        "detachedFromTarget" => TargetEvent::Detached { session, cause: reason },
        _ => return None,
    })
}
