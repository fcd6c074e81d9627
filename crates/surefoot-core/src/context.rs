//! How a browser presents itself to sites, and how one that is already running is reached.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use url::Url;

/// In a user agent, this stands for the running browser's version.
pub const VERSION_MARK: &str = "{version}";

/// The browsers that `--browser` names.
pub const CHANNELS: &[&str] = &[
    "chrome",
    "chrome-beta",
    "chrome-dev",
    "chrome-canary",
    "chromium",
    "msedge",
    "msedge-beta",
    "msedge-dev",
    "msedge-canary",
];

/// Each permission's name on the web, and in the DevTools protocol.
pub const PERMISSIONS: &[(&str, &str)] = &[
    ("accelerometer", "sensors"),
    ("ambient-light-sensor", "sensors"),
    ("background-sync", "backgroundSync"),
    ("camera", "videoCapture"),
    ("clipboard-read", "clipboardReadWrite"),
    ("clipboard-write", "clipboardSanitizedWrite"),
    ("geolocation", "geolocation"),
    ("gyroscope", "sensors"),
    ("local-fonts", "localFonts"),
    ("local-network-access", "localNetworkAccess"),
    ("magnetometer", "sensors"),
    ("microphone", "audioCapture"),
    ("midi", "midi"),
    ("midi-sysex", "midiSysex"),
    ("notifications", "notifications"),
    ("payment-handler", "paymentHandler"),
    ("screen-wake-lock", "wakeLockScreen"),
    ("storage-access", "storageAccess"),
];

/// The settings that apply to every tab of a browser. Playwright calls these context options.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Context {
    pub user_agent: Option<String>,
    pub device_scale: Option<f64>,
    pub screen: Option<(u32, u32)>,
    pub is_mobile: Option<bool>,
    pub has_touch: Option<bool>,
    pub locale: Option<String>,
    pub timezone: Option<String>,
    pub geolocation: Option<Geolocation>,
    pub permissions: Vec<String>,
    /// CSS media features, such as `prefers-color-scheme`.
    pub media: BTreeMap<String, String>,
    pub headers: BTreeMap<String, Private>,
    /// The answer to a site's HTTP challenge.
    pub http_credentials: Option<Credentials>,
    /// `http://host:port` or `socks5://host:port`.
    pub proxy_server: Option<String>,
    pub proxy_bypass: Vec<String>,
    pub proxy_credentials: Option<Credentials>,
    pub ignore_https_errors: bool,
    pub block_service_workers: bool,
    pub bypass_csp: bool,
    pub offline: bool,
    pub init_scripts: Vec<PathBuf>,
    pub storage_state: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Geolocation {
    pub latitude: f64,
    pub longitude: f64,
    pub accuracy: f64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Credentials {
    pub username: String,
    pub password: Private,
    /// If it is set, no other origin gets the credentials.
    pub origin: Option<String>,
}

/// A value that may be a credential, and so is in no debug output.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Private(pub String);

/// A browser that somebody else started.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attach {
    pub endpoint: Option<Endpoint>,
    /// Needed once several are paired.
    pub extension_profile: Option<String>,
    pub headers: BTreeMap<String, Private>,
    /// Milliseconds that one call waits for the connection.
    pub timeout: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Endpoint {
    /// `http`, `https`, `ws` or `wss`. It may hold a token.
    Url(Private),
    /// A data folder, whose `DevToolsActivePort` has the address.
    Folder(PathBuf),
    /// One of [`CHANNELS`], for its usual data folder.
    Channel(String),
    /// Our extension, in the browser profile that [`Attach::extension_profile`] names.
    Extension,
}

impl std::fmt::Debug for Private {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("(private)")
    }
}

impl Context {
    /// The error completes "NAME ...", and does not repeat the address, which may hold a password.
    pub fn set_proxy(&mut self, given: &str) -> Result<(), String> {
        let whole = if given.contains("://") { given.to_owned() } else { format!("http://{given}") };
        let url = Url::parse(&whole).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "socks4" | "socks5"));
        let wanted = "must read like http://host:3128, http://user:password@host:3128 or socks5://host:1080";
        let url = url.filter(|url| url.has_host() && matches!(url.path(), "" | "/")).ok_or(wanted)?;
        let port = url.port_or_known_default().unwrap_or(1080);
        self.proxy_server = Some(format!("{}://{}:{port}", url.scheme(), url.host_str().unwrap_or_default()));
        if !url.username().is_empty() {
            let plain = |part: &str| percent_encoding::percent_decode_str(part).decode_utf8_lossy().into_owned();
            let password = Private(plain(url.password().unwrap_or_default()));
            self.proxy_credentials = Some(Credentials { username: plain(url.username()), password, origin: None });
        }
        Ok(())
    }
}

impl Endpoint {
    /// Reached through TLS, and so taken to be on another machine.
    pub fn is_hosted(&self) -> bool {
        matches!(self, Self::Url(url) if url.0.starts_with("https:") || url.0.starts_with("wss:"))
    }

    /// `None` for what is neither an address nor a channel, and so is a folder. The error completes "NAME ...".
    pub fn parse(given: &str) -> Result<Option<Self>, String> {
        if CHANNELS.contains(&given) {
            return Ok(Some(Self::Channel(given.to_owned())));
        }
        let is_address = given.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        let whole = match given.contains("://") {
            true => given.to_owned(),
            false if is_address => format!("http://{given}"),
            false => return Ok(None),
        };
        match Url::parse(&whole) {
            Ok(url) if !url.username().is_empty() => {
                Err("cannot hold a user name. Pass --cdp-header 'Authorization: ...'".into())
            }
            Ok(url) if matches!(url.scheme(), "http" | "https" | "ws" | "wss") => {
                Ok(Some(Self::Url(Private(url.into()))))
            }
            _ => Err("must read like http://localhost:9222 or ws://localhost:9222/devtools/browser/ID".into()),
        }
    }
}
