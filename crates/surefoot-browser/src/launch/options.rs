//! What a client's settings ask of a browser's start, and whether one that is running can stand in for that.

use std::path::{Path, PathBuf};

use surefoot_core::context::{CHANNELS, Context};
use surefoot_core::machine::Machine;
use surefoot_core::settings::Settings;

use super::{LaunchError, LaunchOptions, places, snap};

/// Playwright starts a browser with these, so the cookies in its profiles can be read with no others.
const PLAIN_KEY_SWITCHES: [&str; 2] = ["--password-store=basic", "--use-mock-keychain"];
/// A browser that a person starts leaves this in its folder, whose cookies then need the system's key. Playwright's does not.
const ORDINARY_USE_FILE: &str = "First Run";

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

pub fn executable(machine: &Machine, settings: &Settings) -> Result<PathBuf, LaunchError> {
    if let Some(path) = &settings.executable_path {
        return if path.is_file() { Ok(path.clone()) } else { Err(LaunchError::NoSuchFile(path.clone())) };
    }
    let mut installed = places::candidates(machine, settings.channel.as_deref());
    installed.retain(|path| path.is_file());
    // A snap can upload only some of the user's files, so any other browser comes first.
    let best = installed.iter().find(|path| !snap::is_snap(path)).or(installed.first());
    best.cloned().ok_or_else(|| settings.channel.clone().map_or(LaunchError::NotFound, LaunchError::NoChannel))
}

/// The folder in which the browser keeps that profile's data.
pub fn data_folder(
    machine: &Machine,
    settings: &Settings,
    profile: PathBuf,
    is_snap: bool,
) -> Result<PathBuf, LaunchError> {
    if let Some(folder) = &settings.user_data_dir {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let is_own =
            |channel: &&str| places::data_folder(machine, channel).is_some_and(|own| real(&own) == real(folder));
        if let Some(channel) = CHANNELS.iter().copied().find(is_own) {
            return Err(LaunchError::EverydayFolder { folder: folder.clone(), channel });
        }
    }
    let may_move = is_snap && settings.user_data_dir.as_ref() != Some(&profile);
    let Some(stand_in) = snap::stand_in(machine, &profile).filter(|_| may_move) else { return Ok(profile) };
    // The profile is listed by its own folder.
    std::fs::create_dir_all(&profile).map_err(|source| LaunchError::Io { path: profile, source })?;
    Ok(stand_in)
}

pub fn arguments(settings: &Settings) -> Vec<String> {
    let has_plain_key = settings.user_data_dir.as_ref().is_some_and(|folder| !folder.join(ORDINARY_USE_FILE).exists());
    let keys = PLAIN_KEY_SWITCHES.iter().filter(|_| has_plain_key).map(ToString::to_string);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_of_an_ordinary_browser_keeps_its_key() {
        let folder = tempfile::tempdir().unwrap();
        let settings = Settings { user_data_dir: Some(folder.path().into()), ..Settings::default() };
        assert_eq!(arguments(&settings), PLAIN_KEY_SWITCHES);
        std::fs::write(folder.path().join(ORDINARY_USE_FILE), "").unwrap();
        assert!(arguments(&settings).is_empty());
    }
}
