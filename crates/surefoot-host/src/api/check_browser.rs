//! For `surefoot doctor`: starts a browser as a call would, with no host.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use surefoot_browser::LaunchOptions;
use surefoot_core::settings::Settings;

use crate::state::caller;
use crate::state::numbers::Numbers;
use crate::state::profile::launch;

/// What starting a browser once showed.
#[derive(Debug, Clone, Serialize)]
pub struct BrowserReport {
    pub executable: PathBuf,
    pub version: String,
    pub headless: bool,
    pub sandbox: bool,
    pub webmcp: bool,
    pub is_snap: bool,
}

/// Starts a throwaway browser as a call would, with its profile in the home. The error says how to fix what went wrong.
pub async fn check_browser(settings: &Settings, home: &Path) -> Result<BrowserReport, String> {
    let scratch = tempfile::TempDir::with_prefix_in("doctor-", home)
        .map_err(|error| format!("not tried, since no folder can be made in the home ({}).", error.kind()))?;
    let report = try_browser(settings, scratch.path()).await;
    _ = surefoot_browser::remove_profile(scratch.path());
    report
}

async fn try_browser(settings: &Settings, scratch: &Path) -> Result<BrowserReport, String> {
    let numbers = Arc::new(Numbers::open(scratch.join("numbers.json")));
    let browser =
        launch::launch(settings, &scratch.join("profile"), &numbers).await.map_err(|error| error.to_string())?;
    let checked = async {
        // WebMCP needs a secure context, which a blank tab is not. Even a snap can read a file in its profile.
        let blank = browser.options.profile.join("blank.html");
        _ = std::fs::write(&blank, "");
        let address = url::Url::from_file_path(&blank).map(String::from).unwrap_or_default();
        let page = browser.new_page().await?;
        let input_lock = page.lock_input().await;
        let timeout = settings.navigation_timeout();
        let mut action = input_lock.prepare_tab(&surefoot_browser::Traffic::new(&[]));
        action.navigate(&surefoot_browser::Navigation::To(address), timeout).await?;
        action.settle(caller::limits(settings, tokio::time::Instant::now() + timeout)).await.snapshot?;
        Ok::<_, surefoot_browser::Error>((browser.version().await?, page.tools.has_webmcp().await?))
    };
    let checked = checked.await;
    browser.close().await;
    let (version, webmcp) =
        checked.map_err(|error| format!("the browser started but opened no page ({error}). Try a newer one."))?;
    let LaunchOptions { executable, headless, sandbox, is_snap, .. } = browser.options.clone();
    Ok(BrowserReport { executable, version, headless, sandbox, webmcp, is_snap })
}
