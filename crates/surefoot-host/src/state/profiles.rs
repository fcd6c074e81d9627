//! The profiles that clients have used, and where each is on disk.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use futures_util::future::join_all;
use parking_lot::Mutex;
use surefoot_core::context::Endpoint;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::settings::Settings;

use super::extension::Extension;
use super::profile::{self, Profile};
use super::session::Session;
use crate::support::clock;
use crate::support::digest::hex_digest;

pub struct Profiles {
    home: PathBuf,
    pub extension: Arc<Extension>,
    used: Mutex<Vec<Arc<Profile>>>,
}

impl Profiles {
    pub fn open(home: &Path) -> Self {
        // A killed host leaves its throwaway profiles behind.
        _ = surefoot_browser::remove_profile(&home.join("profiles/isolated"));
        Self { home: home.to_owned(), extension: Extension::new(home), used: Mutex::default() }
    }

    /// The profile that `name`, or else the client's settings, ask for. No browser is started.
    pub fn get(&self, name: Option<&str>, settings: &Settings, session: &Session) -> Result<Arc<Profile>, ToolError> {
        let own =
            if settings.isolated { profile::ISOLATED } else { settings.profile.as_deref().unwrap_or(profile::DEFAULT) };
        let outside = self.outside_profile(settings)?;
        let name = name.or(outside.as_ref().map(|(name, _)| name.as_str())).unwrap_or(own);
        let folder = match name {
            name if let Some((_, folder)) = outside.as_ref().filter(|(own, _)| own == name) => folder.clone(),
            profile::ISOLATED if !session.is_connected() => {
                return Err(ToolError::refused(Code::Cancelled, "the client has hung up."));
            }
            profile::ISOLATED => session
                .isolated
                .get_or_init(|| self.home.join(format!("profiles/isolated/{}-{}", clock::now(), session.id)))
                .clone(),
            name => folder_of(&self.home, name, &settings.project_key())?,
        };
        let mut profiles = self.used.lock();
        if let Some(known) = profiles.iter().find(|profile| profile.folder == folder) {
            return Ok(Arc::clone(known));
        }
        profiles.push(Profile::new(name, folder, &self.extension));
        Ok(Arc::clone(&profiles[profiles.len() - 1]))
    }

    /// The name and folder of the profile that `--extension`, `--cdp-endpoint` or `--user-data-dir` stands for.
    fn outside_profile(&self, settings: &Settings) -> Result<Option<(String, PathBuf)>, ToolError> {
        Ok(match &settings.attach.endpoint {
            Some(Endpoint::Extension) => {
                let pairings = &self.extension.pairings;
                let name = pairings.choose(settings.attach.extension_profile.as_deref())?;
                Some((format!("{}{name}", profile::EXTENSION_PREFIX), pairings.folder_of(&name)))
            }
            // An attached browser's folder is never made. It only tells one such browser from another.
            Some(endpoint) => {
                let digest = hex_digest(&[&serde_json::to_string(endpoint).unwrap_or_default()]);
                Some((profile::ATTACHED.into(), self.home.join("profiles/attached").join(&digest[..16])))
            }
            None => settings.user_data_dir.clone().map(|folder| (profile::USER_DATA_DIR.into(), folder)),
        })
    }

    pub fn all(&self) -> Vec<Arc<Profile>> {
        self.used.lock().clone()
    }

    /// Closes the browser of the profile in that folder, and removes a throwaway one.
    pub async fn discard(&self, folder: &Path) {
        // The profile stays listed until it has closed, so that a shutdown waits for it.
        if let Some(profile) = self.all().into_iter().find(|profile| profile.folder == folder) {
            profile.close().await;
        }
        self.used.lock().retain(|profile| profile.folder != folder);
    }

    pub async fn close_all(&self) {
        let profiles = std::mem::take(&mut *self.used.lock());
        join_all(profiles.iter().map(|profile| profile.close())).await;
    }
}

/// The profiles that this project can use, by name, with their folders.
pub fn list_profiles(home: &Path, settings: &Settings) -> Vec<(String, PathBuf)> {
    let named = std::fs::read_dir(home.join("profiles/named")).into_iter().flatten().flatten();
    let mut names: Vec<String> = named.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    let with_folder = |name: String| Some((name.clone(), folder_of(home, &name, &settings.project_key()).ok()?));
    let all = [profile::DEFAULT.to_owned()].into_iter().chain(names).filter_map(with_folder);
    all.filter(|(_, folder)| folder.is_dir()).collect()
}

/// `profiles/named/NAME` for one that projects share, and `profiles/projects/HASH` for a project's own.
fn folder_of(home: &Path, name: &str, project: &str) -> Result<PathBuf, ToolError> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    if name.is_empty() || name.len() > 64 || name.starts_with('.') || !name.chars().all(is_plain) {
        let message = "a profile's name must be 1 to 64 letters, digits, dashes, underscores or dots, and cannot start with a dot.";
        return Err(ToolError::refused(Code::InvalidArguments, message));
    }
    Ok(match name {
        profile::DEFAULT => home.join("profiles/projects").join(&hex_digest(&[project])[..16]),
        name => home.join("profiles/named").join(name),
    })
}
