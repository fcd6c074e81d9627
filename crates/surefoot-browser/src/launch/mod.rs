//! Finds a browser and starts it on a pipe.

mod options;
mod places;
pub mod platform;
mod preferences;
mod snap;

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use surefoot_core::machine::System;
use surefoot_core::settings::{FORWARDED_VARIABLES, Settings};
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};
use tokio::task::JoinHandle;

const SWITCHES: &[&str] = &[
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    // Keeps session cookies from one run to the next. With no window at the start, it brings back no tabs.
    "--restore-last-session",
    "--no-default-browser-check",
    "--hide-crash-restore-bubble",
    "--disable-search-engine-choice-screen",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-hang-monitor",
    "--disable-popup-blocking",
    // No agent can see the prompt, and the page would wait for it. --grant-permissions says yes ahead.
    "--deny-permission-prompts",
    // The broker decides whether a form is posted again.
    "--disable-prompt-on-repost",
    // An error page that reloads itself would repeat a request that nobody asked for.
    "--disable-auto-reload",
    // Agents work in tabs that nobody is looking at.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--disable-blink-features=AutomationControlled",
    // Input that comes before a page's first frame is otherwise dropped.
    "--allow-pre-commit-input",
    // Input comes as a mouse's. Without one attached, pages would take this for a touch screen and drop hover styles.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
];
/// Without these, Chrome under an administrator and Edge under a compatibility layer start anew, and lose the pipe.
const WINDOWS_SWITCHES: &[&str] = &["--do-not-de-elevate", "--edge-skip-compat-layer-relaunch"];
const ENABLED_FEATURES: &[&str] = &[
    "WebMCP",
    // Without it, a picture of a tab that is not in front waits for a frame that is never drawn.
    "CDPScreenshotNewSurface",
];
const DISABLED_FEATURES: &[&str] = &[
    // Delays a page's tasks until the next frame after each input: 16 ms for every action.
    "DeferRendererTasksAfterInput",
    "PaintHolding",
    // Builds a new frame and compositor for every navigation, even within a site.
    "RenderDocument",
    // Keeping each page alive as it is left costs every navigation a tenth of its time, and agents seldom go back.
    "BackForwardCache",
    // The address bar's popups load in renderers of their own at start, which takes a second of processor time.
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    "PreloadTopChromeWebUI",
    // Sends the shape of every form to Google.
    "AutofillServerCommunication",
    "Translate",
    "MediaRouter",
    "OptimizationHints",
    // An http: address would be tried as https:, past origin rules and routes, or stopped by a warning.
    "HttpsUpgrades",
    "HttpsFirstBalancedModeAutoEnable",
    // Edge would sign a new profile in with the system's account.
    "msImplicitSignin",
    "msForceBrowserSignIn",
    // Keeps Edge's updater on macOS from changing which copy the system starts.
    "msEdgeUpdateLaunchServicesPreferredVersion",
];
const STDERR_TAIL_BYTES: usize = 2000;

#[derive(Debug, Clone, Default)]
pub struct LaunchOptions {
    pub executable: PathBuf,
    pub profile: PathBuf,
    pub headless: bool,
    pub sandbox: bool,
    pub is_snap: bool,
    pub viewport: Option<(u32, u32)>,
    pub context: surefoot_core::context::Context,
    requested: options::Requested,
    arguments: Vec<String>,
    environment: Vec<(String, String)>,
}

#[derive(Debug, thiserror::Error)]
pub enum LaunchError {
    #[error(
        "no Chrome, Chromium or Edge was found. Install one ({}), or name it with --executable-path.",
        places::install_advice(System::THIS)
    )]
    NotFound,
    #[error("{0} is not installed in its usual place. Leave --browser out, or pass --executable-path.")]
    NoChannel(String),
    #[error("{0}")]
    Setting(String),
    #[error("there is no browser at {0}. Correct --executable-path, or leave it out to search the usual places.")]
    NoSuchFile(PathBuf),
    #[error(
        "the profile at {profile} is in use by another browser ({owner}). Close it, or use --isolated or another --profile."
    )]
    ProfileInUse { profile: PathBuf, owner: String },
    #[error(
        "{folder} is the everyday data folder of {channel}, which cannot be driven there and could lose its logins. To use that browser, pass --cdp-endpoint {channel}."
    )]
    EverydayFolder { folder: PathBuf, channel: &'static str },
    #[error("the Chromium snap cannot use {0}. Give --user-data-dir a folder in your home that is not hidden.")]
    OutsideSnap(PathBuf),
    #[error("{path} cannot be used: {source}. `surefoot doctor` checks the set-up.")]
    Io { path: PathBuf, source: std::io::Error },
    #[error(
        "the browser's sandbox cannot start here. Allow user namespaces, or pass --no-sandbox if you trust the pages."
    )]
    NoSandbox,
    #[error("the browser found no display. Pass --headless.")]
    NoDisplay,
    #[error("{executable} did not start; it said {said:?}. `surefoot doctor` checks the set-up.")]
    Exited { executable: PathBuf, said: String },
}

pub struct Process {
    pub child: Child,
    pub reader: platform::Reader,
    pub writer: platform::Writer,
    /// Ends with the last of what the browser wrote to stderr.
    pub stderr: JoinHandle<String>,
    /// The profile is ours, and lacks the preference that keeps them when the last window closes.
    pub drops_session_cookies: bool,
}

impl LaunchOptions {
    pub fn new(settings: &Settings, profile: PathBuf) -> Result<Self, LaunchError> {
        let machine = platform::machine(&settings.environment);
        let executable = options::executable(&machine, settings)?;
        let is_snap = snap::is_snap(&executable);
        let profile = options::data_folder(&machine, settings, profile, is_snap)?;
        let display = platform::display(&settings.environment);
        let headless = settings.headless.unwrap_or(display.is_none());
        let forwarded =
            settings.environment.clone().into_iter().filter(|(name, _)| FORWARDED_VARIABLES.contains(&name.as_str()));
        Ok(Self {
            executable,
            profile,
            headless,
            sandbox: !settings.no_sandbox && !platform::is_root(),
            is_snap,
            viewport: settings.viewport_size.or(headless.then_some((1280, 720))),
            context: settings.context.clone(),
            requested: options::Requested::by(settings),
            arguments: options::arguments(settings),
            environment: forwarded.chain(display.unwrap_or_default()).collect(),
        })
    }

    /// Of several `--enable-features`, only the last counts, so the lists are merged.
    fn switches(&self, system: System) -> Vec<String> {
        let given =
            |prefix: &'static str| self.arguments.iter().filter_map(move |argument| argument.strip_prefix(prefix));
        let merged = |prefix: &'static str, ours: &[&'static str], opposite: &'static str| {
            let is_overruled =
                |feature: &&str| given(opposite).flat_map(|list| list.split(',')).any(|other| other == *feature);
            let features: Vec<&str> =
                ours.iter().copied().filter(|feature| !is_overruled(feature)).chain(given(prefix)).collect();
            format!("{prefix}{}", features.join(","))
        };
        let enable = "--enable-features=";
        let disable = "--disable-features=";
        let own = if system == System::Windows { WINDOWS_SWITCHES } else { &[] };
        let mut switches: Vec<String> = SWITCHES.iter().chain(own).map(ToString::to_string).collect();
        switches.push(format!("--user-data-dir={}", self.profile.display()));
        switches.extend(self.headless.then(|| "--headless".into()));
        switches.extend((!self.sandbox).then(|| "--no-sandbox".into()));
        switches.extend(self.viewport.map(|(width, height)| format!("--window-size={width},{height}")));
        let screen = self.viewport.filter(|_| self.headless);
        switches.extend(screen.map(|(width, height)| format!("--screen-info={{{width}x{height}}}")));
        switches.extend(self.proxy_switches());
        switches.extend(self.arguments.iter().cloned());
        switches.extend([merged(enable, ENABLED_FEATURES, disable), merged(disable, DISABLED_FEATURES, enable)]);
        switches
    }

    pub(crate) async fn spawn(&self) -> Result<Process, LaunchError> {
        let io_error = |path: &Path| {
            let path = path.to_owned();
            move |source| LaunchError::Io { path, source }
        };
        self.wait_for_profile().await?;
        platform::make_private_folder(&self.profile).map_err(io_error(&self.profile))?;
        preferences::seed(&self.profile).map_err(io_error(&self.profile))?;
        let drops_session_cookies = preferences::drops_session_cookies(&self.profile, System::THIS);
        let mut command = Command::new(&self.executable);
        command.args(self.switches(System::THIS)).envs(self.environment.iter().cloned());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).kill_on_drop(true);
        let (mut child, reader, writer) = platform::spawn_with_pipes(command).map_err(io_error(&self.executable))?;
        let stderr = tokio::spawn(drain(child.stderr.take()));
        Ok(Process { child, reader, writer, stderr, drops_session_cookies })
    }

    /// The browser of a host that was killed takes a moment to exit too.
    async fn wait_for_profile(&self) -> Result<(), LaunchError> {
        let deadline = tokio::time::Instant::now() + Duration::from_secs(5);
        while let Some(owner) = platform::profile_owner(&self.profile) {
            if tokio::time::Instant::now() > deadline {
                return Err(LaunchError::ProfileInUse { profile: self.profile.clone(), owner });
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    }

    /// Chromium gives its reasons only as text.
    pub(crate) fn explain_exit(&self, stderr: &str) -> LaunchError {
        if stderr.contains("No usable sandbox") || stderr.contains("Failed to move to new namespace") {
            LaunchError::NoSandbox
        } else if stderr.contains("Missing X server") || stderr.contains("platform failed to initialize") {
            LaunchError::NoDisplay
        } else if self.is_snap && stderr.contains("SingletonLock: Permission denied") {
            LaunchError::OutsideSnap(self.profile.clone())
        } else {
            let last = stderr.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
            LaunchError::Exited { executable: self.executable.clone(), said: last.chars().take(300).collect() }
        }
    }
}

/// Where a snap keeps the browser data of the profiles in `folder`, if not there.
pub fn snap_folder_of(folder: &Path) -> Option<PathBuf> {
    snap::stand_in(&platform::machine(&Default::default()), folder)
}

/// Removes a profile, or a folder of profiles, with all that a browser has stored for it.
pub fn remove_profile(folder: &Path) -> std::io::Result<()> {
    snap_folder_of(folder).filter(|folder| folder.exists()).map_or(Ok(()), std::fs::remove_dir_all)?;
    std::fs::remove_dir_all(folder)
}

/// Chromium stalls if nobody reads its stderr.
async fn drain(stderr: Option<tokio::process::ChildStderr>) -> String {
    let mut tail = Vec::new();
    let mut chunk = [0; 4096];
    let Some(mut stderr) = stderr else { return String::new() };
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        tail.extend_from_slice(&chunk[..length]);
        tail.drain(..tail.len().saturating_sub(STDERR_TAIL_BYTES));
    }
    String::from_utf8_lossy(&tail).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_features_join_ours() {
        let browser_args = vec!["--enable-features=Foo,Translate".into()];
        let settings = Settings { executable_path: std::env::current_exe().ok(), browser_args, ..Settings::default() };
        let switches = LaunchOptions::new(&settings, "profile".into()).unwrap().switches(System::THIS);
        let last = |prefix| switches.iter().rfind(|switch| switch.starts_with(prefix)).unwrap();
        assert_eq!(last("--enable-features"), "--enable-features=WebMCP,CDPScreenshotNewSurface,Foo,Translate");
        assert!(!last("--disable-features").contains("Translate"));
    }

    #[test]
    fn only_on_windows_is_the_browser_told_not_to_start_anew() {
        for (system, wanted) in [(System::Linux, false), (System::Mac, false), (System::Windows, true)] {
            let switches = LaunchOptions::default().switches(system);
            assert_eq!(switches.iter().any(|switch| switch == "--do-not-de-elevate"), wanted);
        }
    }
}
