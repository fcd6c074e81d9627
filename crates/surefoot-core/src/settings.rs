//! What a client asks of the host. It travels with the connection, since one host serves many projects.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::origin::Pattern;
use crate::secret::{Secret, SecretCommand};
use crate::tool::values::Level;

/// Flags, variables and config files, already merged. Paths are absolute.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// The project's folder, where relative paths start.
    pub workspace: PathBuf,
    /// Where file access ends. `None` for a client that was started outside any project, as in the user's home.
    pub files_folder: Option<PathBuf>,
    /// Names the project in place of its folder.
    pub project: Option<String>,
    /// A profile shared between projects, in place of the project's own.
    pub profile: Option<String>,
    /// A profile that is thrown away with the client.
    pub isolated: bool,
    /// `None` is headed where there is a display.
    pub headless: Option<bool>,
    pub executable_path: Option<PathBuf>,
    /// Which installed browser to start, unless its path is given.
    pub channel: Option<String>,
    /// A folder of the user's own, in place of a profile.
    pub user_data_dir: Option<PathBuf>,
    pub attach: crate::context::Attach,
    pub context: crate::context::Context,
    /// More switches for the browser.
    pub browser_args: Vec<String>,
    pub no_sandbox: bool,
    pub viewport_size: Option<(u32, u32)>,
    /// Milliseconds to wait for a control to become usable, and for what an action started.
    pub timeout_action: u64,
    /// Milliseconds to wait for a page, and for the answer to a write.
    pub timeout_navigation: u64,
    pub evaluate: Evaluate,
    pub allow_unrestricted_file_access: bool,
    /// The only origins that its tabs may reach. An empty list sets no limit.
    pub allowed_origins: Vec<Pattern>,
    pub blocked_origins: Vec<Pattern>,
    pub approve: crate::approval::Policy,
    /// From a secrets file or Playwright's config. Whatever shows the settings must leave these out.
    pub secrets: Vec<Secret>,
    pub secrets_file: Option<PathBuf>,
    /// By name.
    pub secret_commands: BTreeMap<String, SecretCommand>,
    pub secret_store: SecretStore,
    /// Names of address parameters whose values are hidden.
    pub redact_url_params: Vec<String>,
    /// Where downloads and screenshots go. `None` is `.surefoot/output` in the workspace.
    pub output_dir: Option<PathBuf>,
    /// Bytes that the output folder may hold.
    pub output_max_size: Option<u64>,
    /// Replies name files by their whole path.
    pub absolute_paths: bool,
    pub save_session: bool,
    /// Every tab that the client acts in is recorded, at this size at most.
    pub save_video: Option<(u32, u32)>,
    /// Bundles whose tools are listed.
    pub caps: Vec<String>,
    pub tools: ToolList,
    pub no_webmcp: bool,
    /// The current tab's page tools are in `tools/list` too.
    pub list_page_tools: bool,
    /// `None` is `data-testid`.
    pub test_id_attribute: Option<String>,
    /// With one, the console is followed from the start and kept across pages.
    pub console_level: Option<Level>,
    pub snapshot_mode: SnapshotMode,
    pub snapshot_boxes: bool,
    pub image_responses: ImageResponses,
    /// Requests that change nothing despite their method, such as `POST /api/search*`.
    pub reads: Vec<String>,
    /// The interpreter of Python programs. `None` is the usual one on `PATH`.
    pub python: Option<PathBuf>,
    /// Milliseconds that a Python program may take between two steps.
    pub python_timeout: u64,
    /// The client's values of [`FORWARDED_VARIABLES`].
    pub environment: BTreeMap<String, String>,
}

/// What finding and showing a browser depends on. The host may have been started without them.
pub const FORWARDED_VARIABLES: &[&str] =
    &["PATH", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"];

/// What `browser_evaluate` may do.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Evaluate {
    Off,
    #[default]
    Read,
    /// It may act, and passes the broker as a submit.
    Full,
}

/// Which tools are listed, beside those of `--caps`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ToolList {
    #[default]
    Default,
    /// Also every default tool of Playwright MCP that we have.
    Playwright,
}

/// Whether the replies to actions show the page.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SnapshotMode {
    #[default]
    #[serde(alias = "incremental")]
    Full,
    None,
}

/// Whether a screenshot's reply holds the picture.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ImageResponses {
    #[default]
    #[serde(alias = "auto")]
    Allow,
    Omit,
    /// The picture, without the text.
    Only,
}

/// Where `surefoot secret set` keeps a value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SecretStore {
    /// The keychain if it takes it, and else the file.
    #[default]
    Auto,
    Keychain,
    File,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            workspace: PathBuf::new(),
            files_folder: None,
            project: None,
            profile: None,
            isolated: false,
            headless: None,
            executable_path: None,
            channel: None,
            user_data_dir: None,
            attach: Default::default(),
            context: Default::default(),
            browser_args: Vec::new(),
            no_sandbox: false,
            viewport_size: None,
            timeout_action: 5_000,
            timeout_navigation: 20_000,
            evaluate: Evaluate::default(),
            allow_unrestricted_file_access: false,
            allowed_origins: Vec::new(),
            blocked_origins: Vec::new(),
            approve: Default::default(),
            secrets: Vec::new(),
            secrets_file: None,
            secret_commands: BTreeMap::new(),
            secret_store: SecretStore::default(),
            redact_url_params: Vec::new(),
            output_dir: None,
            output_max_size: None,
            absolute_paths: false,
            save_session: false,
            save_video: None,
            caps: Vec::new(),
            tools: ToolList::default(),
            no_webmcp: false,
            list_page_tools: false,
            test_id_attribute: None,
            console_level: None,
            snapshot_mode: SnapshotMode::default(),
            snapshot_boxes: false,
            image_responses: ImageResponses::default(),
            reads: Vec::new(),
            python: None,
            python_timeout: 60_000,
            environment: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// The project's identity: its name if it was given one, else its folder.
    pub fn project_key(&self) -> String {
        self.project.clone().unwrap_or_else(|| self.workspace.to_string_lossy().into_owned())
    }

    /// Where downloads, screenshots and results go.
    pub fn output_folder(&self) -> PathBuf {
        self.output_dir
            .clone()
            .unwrap_or_else(|| self.files_folder.as_ref().unwrap_or(&self.workspace).join(".surefoot/output"))
    }

    pub fn action_timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_action)
    }

    pub fn navigation_timeout(&self) -> Duration {
        Duration::from_millis(self.timeout_navigation)
    }
}
