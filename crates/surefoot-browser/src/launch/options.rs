//! What a client's settings ask of a browser's start, and whether one that is running can stand in for that.

use std::path::PathBuf;

use surefoot_core::context::Context;
use surefoot_core::settings::Settings;

use super::{LaunchError, LaunchOptions, platform};

/// Playwright starts a browser with these, so the cookies in its profiles can be read with no others.
const PLAIN_KEY_SWITCHES: [&str; 2] = ["--password-store=basic", "--use-mock-keychain"];

/// As the client gave them, before any default.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Requested {
    channel: Option<String>,
    viewport: Option<(u32, u32)>,
    arguments: Vec<String>,
}

impl Requested {
    pub fn by(settings: &Settings) -> Self {
        Self {
            channel: settings.channel.clone(),
            viewport: settings.viewport_size,
            arguments: settings.browser_args.clone(),
        }
    }
}

pub fn find_channel(channel: &str, settings: &Settings) -> Result<PathBuf, LaunchError> {
    let places = platform::channel_places(channel, settings.environment.get("PATH").map_or("", String::as_str));
    places.into_iter().find(|path| path.is_file()).ok_or_else(|| LaunchError::NoChannel(channel.to_owned()))
}

pub fn arguments(settings: &Settings) -> Vec<String> {
    let keys = PLAIN_KEY_SWITCHES.iter().filter(|_| settings.user_data_dir.is_some()).map(ToString::to_string);
    keys.chain(settings.browser_args.iter().cloned()).collect()
}

impl LaunchOptions {
    /// For a browser that somebody else started, of which only the tabs can be adjusted.
    pub(crate) fn attached(settings: &Settings) -> Self {
        Self {
            viewport: settings.viewport_size,
            context: settings.context.clone(),
            requested: Requested::by(settings),
            ..Self::default()
        }
    }

    /// Whether pages would be the same in a browser that was started for these settings.
    pub fn suits(&self, settings: &Settings) -> bool {
        self.context == settings.context && self.requested == Requested::by(settings)
    }

    /// Whether the settings ask for anything that [`Self::suits`] weighs.
    pub fn are_named_in(settings: &Settings) -> bool {
        settings.context != Context::default() || Requested::by(settings) != Requested::default()
    }

    pub(super) fn proxy_switches(&self) -> Vec<String> {
        let Some(server) = &self.context.proxy_server else { return Vec::new() };
        // Loopback goes through the proxy too, unless a later rule exempts it.
        let rules = std::iter::once("<-loopback>").chain(self.context.proxy_bypass.iter().map(String::as_str));
        vec![format!("--proxy-server={server}"), format!("--proxy-bypass-list={}", rules.collect::<Vec<_>>().join(";"))]
    }
}
