//! The `Browser` domain: the process as a whole, its permissions and its downloads.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Event;
use super::command::Done;
use super::event::Params;

commands! {
    GetVersion = "Browser.getVersion" {} -> Version;
    Close = "Browser.close" {} -> Done;
    GrantPermissions = "Browser.grantPermissions" { permissions: Vec<&'static str> }
        optional { browser_context_id: Option<String> } -> Done;
    SetDownloadBehavior = "Browser.setDownloadBehavior" { behavior: DownloadBehavior }
        optional { download_path: String, events_enabled: bool, browser_context_id: Option<String> } -> Done;
}

#[derive(Deserialize)]
pub struct Version {
    pub product: String,
}

#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum DownloadBehavior {
    AllowAndName,
    Deny,
}

impl Version {
    /// Such as `156.0.8078.159`.
    pub fn number(&self) -> &str {
        self.product.rsplit('/').next().unwrap_or_default()
    }
}

impl SetDownloadBehavior {
    /// Each file is named after its download's id.
    pub fn save_in(folder: &Path, browser_context_id: Option<String>) -> Self {
        let download_path = folder.to_string_lossy().into_owned();
        Self { behavior: DownloadBehavior::AllowAndName, download_path, events_enabled: true, browser_context_id }
    }

    pub fn deny() -> Self {
        let behavior = DownloadBehavior::Deny;
        Self { behavior, download_path: String::new(), events_enabled: false, browser_context_id: None }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Download {
    guid: String,
    #[serde(default)]
    frame_id: String,
    #[serde(default)]
    suggested_filename: String,
    #[serde(default)]
    state: String,
    file_path: Option<PathBuf>,
}

pub(super) fn event(name: &str, params: Params) -> Option<Event> {
    match name {
        "downloadWillBegin" => {
            let Download { guid, frame_id, suggested_filename, .. } = params.decode()?;
            Some(Event::DownloadBegan { id: guid, frame: frame_id, suggested_name: suggested_filename })
        }
        "downloadProgress" => {
            let Download { guid, state, file_path: path, .. } = params.decode()?;
            (state != "inProgress").then(|| Event::DownloadEnded { id: guid, is_complete: state == "completed", path })
        }
        _ => None,
    }
}
