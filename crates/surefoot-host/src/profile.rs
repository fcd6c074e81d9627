//! A set of logins, and the browser that has it open.

pub mod attaching;
pub mod starting;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use serde::Serialize;
use sha2::{Digest, Sha256};
use surefoot_browser::{Browser, LaunchError, LaunchOptions};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::settings::Settings;

use crate::login::Logins;
use crate::numbers::Numbers;

pub const DEFAULT: &str = "default";
pub const ISOLATED: &str = "isolated";

pub struct Profile {
    /// As receipts give it.
    pub name: String,
    /// Its folder, which is also what makes it this profile and no other.
    pub folder: PathBuf,
    pub logins: Mutex<Logins>,
    browser: Mutex<Option<Arc<Browser>>>,
    starting: tokio::sync::Mutex<()>,
    closing: tokio::sync::Mutex<()>,
    is_closed: AtomicBool,
    attempt: attaching::Attempt,
    /// The clients that know that the browser runs with other options than theirs.
    told_of_options: Mutex<std::collections::HashSet<u64>>,
}

/// What starting a browser once showed.
#[derive(Debug, Clone, Serialize)]
pub struct BrowserReport {
    pub executable: PathBuf,
    pub version: String,
    pub headless: bool,
    pub sandbox: bool,
    pub webmcp: bool,
}

pub fn hex_digest(parts: &[&str]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part.len().to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// `profiles/named/NAME` for one that projects share, and `profiles/projects/HASH` for a project's own.
pub fn folder_of(home: &Path, name: &str, project: &str) -> Result<PathBuf, Fault> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    if name.is_empty() || name.len() > 64 || name.starts_with('.') || !name.chars().all(is_plain) {
        let message =
            "a profile's name is 1 to 64 letters, digits, dashes, underscores or dots, and starts with no dot.";
        return Err(Fault::refused(Code::InvalidArguments, message));
    }
    Ok(match name {
        DEFAULT => home.join("profiles/projects").join(&hex_digest(&[project])[..16]),
        name => home.join("profiles/named").join(name),
    })
}

impl Profile {
    pub fn new(name: &str, folder: PathBuf) -> Arc<Self> {
        Arc::new(Self {
            name: name.to_owned(),
            folder,
            logins: Mutex::default(),
            browser: Mutex::default(),
            starting: tokio::sync::Mutex::default(),
            closing: tokio::sync::Mutex::default(),
            is_closed: AtomicBool::new(false),
            attempt: Default::default(),
            told_of_options: Mutex::default(),
        })
    }

    /// Tells it from every other profile, wherever the home is moved. Throwaway ones count as one, since a client
    /// that lost its connection comes back in a new one.
    pub fn identity(&self) -> String {
        let own = self.folder.file_name().filter(|_| self.name != ISOLATED).unwrap_or_default();
        format!("{} {}", self.name, own.display())
    }

    pub fn running(&self) -> Option<Arc<Browser>> {
        self.browser.lock().clone().filter(|browser| !browser.is_gone())
    }

    /// The client that starts it decides how: later ones share what is running.
    pub async fn browser(&self, settings: &Settings, numbers: &Arc<Numbers>) -> Result<Arc<Browser>, Fault> {
        if let Some(endpoint) = self.endpoint(settings) {
            return self.attach(endpoint, settings, numbers).await;
        }
        let _starting = self.starting.lock().await;
        if let Some(browser) = self.running() {
            return Ok(browser);
        }
        let browser = launch(settings, &self.folder, numbers)
            .await
            .map_err(|error| Fault::refused(Code::NoBrowser, error.to_string()))?;
        *self.browser.lock() = Some(Arc::clone(&browser));
        // Its client left while it was starting, and nothing else would ever close it.
        if self.is_closed.load(Ordering::Relaxed) {
            self.close().await;
            return Err(Fault::refused(Code::Cancelled, "the profile was closed while its browser started."));
        }
        Ok(browser)
    }

    pub async fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
        let _closing = self.closing.lock().await;
        let browser = self.browser.lock().take();
        if let Some(browser) = browser {
            browser.close().await;
        }
        if self.name == ISOLATED {
            _ = tokio::fs::remove_dir_all(&self.folder).await;
        }
    }
}

async fn launch(settings: &Settings, folder: &Path, numbers: &Arc<Numbers>) -> Result<Arc<Browser>, LaunchError> {
    let start = async |settings: &Settings| {
        let browser =
            Browser::launch(LaunchOptions::new(settings, folder.to_owned())?, Arc::clone(numbers) as _).await?;
        starting::furnish(&browser).await.map(|()| browser).map_err(LaunchError::Setting)
    };
    match start(settings).await {
        // The display was only a guess.
        Err(LaunchError::NoDisplay) if settings.headless.is_none() => {
            start(&Settings { headless: Some(true), ..settings.clone() }).await
        }
        started => started,
    }
}

/// Starts a throwaway browser as a call would. The error says how to fix what went wrong.
pub async fn check_browser(settings: &Settings) -> Result<BrowserReport, String> {
    let scratch = tempfile::tempdir().map_err(|error| format!("no temporary folder could be made: {error}"))?;
    let numbers = Arc::new(Numbers::open(scratch.path().join("numbers.json")));
    let browser =
        launch(settings, &scratch.path().join("profile"), &numbers).await.map_err(|error| error.to_string())?;
    let checked = async {
        // WebMCP needs a secure context, which a blank tab is not.
        let blank = scratch.path().join("blank.html");
        _ = std::fs::write(&blank, "");
        let address = url::Url::from_file_path(&blank).map(String::from).unwrap_or_default();
        let page = browser.new_page().await?;
        let (hands, patience) = (page.lock_input().await, settings.navigation_timeout());
        let mut action = hands.prepare_tab(&surefoot_browser::Traffic::new(&[]));
        action.navigate(&surefoot_browser::Navigation::To(address), patience).await?;
        action.settle(crate::call::limits(settings, tokio::time::Instant::now() + patience)).await.snapshot?;
        Ok::<_, surefoot_browser::Error>((browser.version().await?, page.tools.has_webmcp().await?))
    };
    let checked = checked.await;
    browser.close().await;
    let (version, webmcp) =
        checked.map_err(|error| format!("the browser started but opened no page ({error}). Try a newer one."))?;
    let LaunchOptions { executable, headless, sandbox, .. } = browser.options.clone();
    Ok(BrowserReport { executable, version, headless, sandbox, webmcp })
}
