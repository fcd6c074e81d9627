//! A set of logins, and the browser that has it open.

mod attach;
pub mod launch;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use surefoot_browser::Browser;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::settings::Settings;

use super::extension::Extension;
use super::numbers::Numbers;

pub const DEFAULT: &str = "default";
pub const ISOLATED: &str = "isolated";

/// The user's own browser.
pub const ATTACHED: &str = "attached";
/// Comes before the name that the user gave a browser profile with our extension.
pub const EXTENSION_PREFIX: &str = "extension:";
/// The profile's name when `--user-data-dir` gives its folder.
pub const USER_DATA_DIR: &str = "user-data-dir";

pub struct Profile {
    /// As receipts give it.
    pub name: String,
    /// Its folder, which is also what makes it this profile and no other.
    pub folder: PathBuf,
    pub logins: Mutex<LoginCookies>,
    browser: Mutex<Option<Arc<Browser>>>,
    starting: tokio::sync::Mutex<()>,
    closing: tokio::sync::Mutex<()>,
    is_closed: AtomicBool,
    connecting: attach::Connecting,
    extension: Arc<Extension>,
    /// The clients that know that the browser runs with other options than theirs.
    pub clients_told_of_options: Mutex<HashSet<u64>>,
}

/// What is known of a profile's login cookies. Each is known by its domain and name.
#[derive(Default)]
pub struct LoginCookies {
    /// `None` until they have been read.
    pub values: Option<HashMap<(String, String), String>>,
    /// With how many actions in a row each has changed.
    pub streaks: HashMap<(String, String), u32>,
    /// Those that change with every response, and so say nothing of who is signed in.
    pub rotating: HashSet<(String, String)>,
}

impl Profile {
    pub fn new(name: &str, folder: PathBuf, extension: &Arc<Extension>) -> Arc<Self> {
        Arc::new(Self {
            name: name.to_owned(),
            folder,
            logins: Mutex::default(),
            browser: Mutex::default(),
            starting: tokio::sync::Mutex::default(),
            closing: tokio::sync::Mutex::default(),
            is_closed: AtomicBool::new(false),
            connecting: attach::Connecting::default(),
            extension: Arc::clone(extension),
            clients_told_of_options: Mutex::default(),
        })
    }

    /// Tells it from every other profile, wherever the home is moved. Throwaway ones count as one, since a client
    /// that lost its connection comes back in a new one.
    pub fn identity(&self) -> String {
        let own = self.folder.file_name().filter(|_| self.name != ISOLATED).unwrap_or_default();
        format!("{} {}", self.name, own.display())
    }

    pub fn is_isolated(&self) -> bool {
        self.name == ISOLATED
    }

    /// Closes this browser, so that the next call starts one with its own options.
    pub async fn replace_browser(&self, browser: &Arc<Browser>) {
        let _starting = self.starting.lock().await;
        self.browser.lock().take_if(|own| Arc::ptr_eq(own, browser));
        browser.close().await;
    }

    pub fn running(&self) -> Option<Arc<Browser>> {
        self.browser.lock().clone().filter(|browser| !browser.is_gone())
    }

    /// The client that starts it decides how: later ones share what is running.
    pub async fn browser(&self, settings: &Settings, numbers: &Arc<Numbers>) -> Result<Arc<Browser>, ToolError> {
        if let Some(endpoint) = self.endpoint(settings) {
            return self.attach(endpoint, settings, numbers).await;
        }
        let _starting = self.starting.lock().await;
        if let Some(browser) = self.running() {
            return Ok(browser);
        }
        let browser = launch::launch(settings, &self.folder, numbers)
            .await
            .map_err(|error| ToolError::refused(Code::NoBrowser, error.to_string()))?;
        *self.browser.lock() = Some(Arc::clone(&browser));
        // Its client left while it was starting, and nothing else would ever close it.
        if self.is_closed.load(Ordering::Relaxed) {
            self.close().await;
            return Err(ToolError::refused(Code::Cancelled, "the profile was closed while its browser started."));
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
            _ = self.remove_folder().await;
        }
    }

    pub async fn remove_folder(&self) -> std::io::Result<()> {
        let folder = self.folder.clone();
        tokio::task::spawn_blocking(move || surefoot_browser::remove_profile(&folder)).await?
    }
}
