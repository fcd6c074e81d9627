//! What only a person does to profiles and secrets. No tool leads here, so no MCP client can ask for it.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use surefoot_browser::Browser;
use surefoot_core::encode::Encoder;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::lease::{Claim, Holder};
use surefoot_core::lint::counted;
use surefoot_core::receipt::Reply;
use surefoot_core::settings::Settings;
use surefoot_core::storage_state::StorageState;

use crate::client::Connection;
use crate::draft::{Draft, Section};
use crate::profile::{self, Profile};
use crate::{explain, files, secrets};

const DEADLINE: Duration = Duration::from_secs(42);

/// All but the first are about the profile that the client's settings name. Paths are absolute.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Chore {
    ReloadSecrets,
    /// Gives `headless`, if its browser is running, and `tabs`.
    Inspect,
    /// With `force`, also while other clients have tabs in it.
    Close {
        force: bool,
    },
    Remove {
        force: bool,
    },
    Import {
        file: PathBuf,
    },
    /// `origins` are read beside those that the profile is known to have been to.
    Export {
        file: PathBuf,
        origins: Vec<String>,
    },
}

/// The profiles that this project can use, by name, with their folders.
pub fn profiles(home: &Path, settings: &Settings) -> Vec<(String, PathBuf)> {
    let named = std::fs::read_dir(home.join("profiles/named")).into_iter().flatten().flatten();
    let mut names: Vec<String> = named.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    let with_folder =
        |name: String| Some((name.clone(), profile::folder_of(home, &name, &settings.project_key()).ok()?));
    let all = [profile::DEFAULT.to_owned()].into_iter().chain(names).filter_map(with_folder);
    all.filter(|(_, folder)| folder.is_dir()).collect()
}

pub async fn run(connection: &Connection, chore: Chore) -> Reply {
    let late = || Fault::failed(Code::Timeout, "the browser took too long. Try again.");
    let done = tokio::time::timeout(DEADLINE, perform(connection, chore)).await.unwrap_or_else(|_| Err(late()));
    done.unwrap_or_else(|fault| Draft::fault("profile", fault)).finish()
}

async fn perform(connection: &Connection, chore: Chore) -> Result<Draft, Fault> {
    let Connection { host, settings, session, .. } = connection;
    let profile = host.profile(settings.profile.as_deref(), settings, session)?;
    let (name, mut draft) = (&profile.name, Draft::read("profile", ""));
    let must_exist = || {
        let message = format!("there is no profile {name}. `surefoot profile list` gives those there are.");
        profile.folder.is_dir().then_some(()).ok_or_else(|| Fault::refused(Code::NotFound, message))
    };
    let summary = match chore {
        Chore::ReloadSecrets => {
            secrets::load(host, settings).await;
            "Read the secrets again.".into()
        }
        Chore::Inspect => {
            draft.witness("headless", profile.running().map(|browser| browser.options.headless));
            draft.witness("tabs", host.tabs.of(&profile).iter().map(|tab| tab.name()).collect::<Vec<_>>());
            format!("Looked at profile {name}.")
        }
        Chore::Close { force } => {
            close(connection, &profile, force).await?;
            format!("Closed profile {name}.")
        }
        Chore::Remove { force } => {
            must_exist()?;
            close(connection, &profile, force).await?;
            tokio::fs::remove_dir_all(&profile.folder).await.map_err(|error| {
                Fault::failed(Code::FileError, format!("cannot remove {}: {error}.", profile.folder.display()))
            })?;
            format!("Removed profile {name}, with its logins.")
        }
        Chore::Import { file } => {
            let state =
                crate::read_storage_state(&file).map_err(|cause| Fault::refused(Code::InvalidArguments, cause))?;
            let dropped = with_browser(connection, &profile, async |browser| {
                state.origins.iter().for_each(|each| browser.visits.record(&each.origin));
                browser.storage.import(&state).await
            });
            let dropped = dropped.await?;
            if !dropped.is_empty() {
                let names = Encoder::default().inline(&dropped[..dropped.len().min(10)].join(", "));
                draft.note(format!(
                    "The browser did not keep {}, expired or malformed: {names}",
                    counted(dropped.len(), "cookie")
                ));
            }
            state.left_out().into_iter().for_each(|sentence| draft.note(sentence));
            format!("Imported {} into profile {name}.", count(&state, dropped.len(), &mut draft))
        }
        Chore::Export { file, origins } => {
            must_exist()?;
            let state = with_browser(connection, &profile, async |browser| {
                browser.storage.export(&[browser.visits.origins(), origins].concat()).await
            });
            let state = state.await?;
            files::replace(&file, state.to_json().as_bytes()).map_err(|error| {
                Fault::failed(Code::FileError, format!("cannot write {}: {error}.", file.display()))
            })?;
            draft.witness("file", file.display().to_string());
            draft.note("Whoever has that file is signed in as you. Keep it out of version control.");
            format!("Exported {} to {}.", count(&state, 0, &mut draft), file.display())
        }
    };
    let mut told = Draft::read("profile", summary.clone());
    told.add(Section::Result, summary);
    told.receipt.profile = Some(name.clone());
    told.receipt.evidence = std::mem::take(&mut draft.receipt.evidence);
    told.absorb(draft);
    Ok(told)
}

fn count(state: &StorageState, dropped: usize, draft: &mut Draft) -> String {
    let (cookies, origins) = (state.cookies.len() - dropped, state.origins.len());
    draft.witness("cookies", cookies);
    draft.witness("origins", origins);
    format!("{} and the local storage of {}", counted(cookies, "cookie"), counted(origins, "origin"))
}

/// A browser that is started for this is closed again, which also puts the changes on disk.
async fn with_browser<T>(
    connection: &Connection,
    profile: &Arc<Profile>,
    work: impl AsyncFnOnce(&Browser) -> Result<T, surefoot_browser::Error>,
) -> Result<T, Fault> {
    let was_running = profile.running().is_some();
    let unseen = Settings { headless: Some(true), ..connection.settings.clone() };
    let done = work(&*profile.browser(&unseen, &connection.host.numbers).await?).await;
    if !was_running {
        _ = close(connection, profile, false).await;
    }
    done.map_err(|error| explain::fault(&error, &Encoder::default()))
}

async fn close(connection: &Connection, profile: &Arc<Profile>, force: bool) -> Result<(), Fault> {
    let (host, own) = (&connection.host, Holder { client: connection.session.id, task: None });
    let in_use = host.tabs.of(profile).iter().filter(|tab| tab.standing_for(own) != Claim::Granted).count();
    if in_use > 0 && !force {
        let (name, tabs) = (&profile.name, counted(in_use, "tab"));
        let message = format!(
            "other clients, which may be your own earlier commands, have {tabs} open in profile {name}. \
             Let them finish, or pass --force to close those."
        );
        return Err(Fault::refused(Code::TabInUse, message));
    }
    host.discard_profile(&profile.folder).await;
    host.tabs.write_record();
    Ok(())
}
