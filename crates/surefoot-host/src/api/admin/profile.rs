//! `surefoot profile`: closing and removing a profile, and moving its logins in and out.

use std::sync::Arc;
use std::time::Duration;

use surefoot_browser::Browser;
use surefoot_core::admin::ProfileCommand;
use surefoot_core::encode::Encoder;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::lease::LeaseDecision;
use surefoot_core::lint::counted;
use surefoot_core::receipt::ProfileState;
use surefoot_core::settings::Settings;
use surefoot_core::storage_state::StorageState;

use crate::result::{Line, ToolResult, explain};
use crate::state::State;
use crate::state::caller::Caller;
use crate::state::profile::Profile;
use crate::support::disk::{self, read_storage_state};

const DEADLINE: Duration = Duration::from_secs(42);

pub async fn execute(state: &State, caller: &Caller<'_>, command: ProfileCommand) -> Result<ToolResult, ToolError> {
    let late = |_| Err(ToolError::failed(Code::Timeout, "the browser took too long. Try again."));
    tokio::time::timeout(DEADLINE, perform(state, caller, command)).await.unwrap_or_else(late)
}

async fn perform(host_state: &State, caller: &Caller<'_>, command: ProfileCommand) -> Result<ToolResult, ToolError> {
    let profile = host_state.profiles.get(caller.settings.profile.as_deref(), caller.settings, caller.session)?;
    let name = &profile.name;
    let mut result = ToolResult::read("profile", "");
    let must_exist = || {
        let message = format!("there is no profile {name}. `surefoot profile list` gives those there are.");
        profile.folder.is_dir().then_some(()).ok_or_else(|| ToolError::refused(Code::NotFound, message))
    };
    let summary = match command {
        ProfileCommand::Inspect => {
            let headless = profile.running().map(|browser| browser.options.headless);
            let tabs = host_state.tabs.of(&profile).iter().map(|tab| tab.name()).collect();
            result.receipt.evidence.profile_state = Some(ProfileState { headless, tabs });
            format!("Looked at profile {name}.")
        }
        ProfileCommand::Raise { tab } => {
            crate::state::tabs::by_name(&tab, &host_state.tabs.of(&profile))?.page.screen.bring_to_front();
            format!("Raised {tab}.")
        }
        ProfileCommand::Close { force } => {
            close(host_state, caller, &profile, force).await?;
            format!("Closed profile {name}.")
        }
        ProfileCommand::Remove { force } => {
            must_exist()?;
            close(host_state, caller, &profile, force).await?;
            profile.remove_folder().await.map_err(|error| {
                ToolError::failed(Code::FileError, format!("cannot remove {}: {error}.", profile.folder.display()))
            })?;
            format!("Removed profile {name}, with its logins.")
        }
        ProfileCommand::Import { file } => {
            let state = read_storage_state(&file).map_err(|cause| ToolError::refused(Code::InvalidArguments, cause))?;
            let dropped = with_browser(host_state, caller, &profile, async |browser| {
                for each in state.origins.iter() {
                    browser.visits.record(&each.origin);
                }
                browser.storage.import(&state).await
            });
            let dropped = dropped.await?;
            if !dropped.is_empty() {
                let names = Encoder::default().inline(&dropped[..dropped.len().min(10)].join(", "));
                result.note(format!(
                    "The browser did not keep {}, expired or malformed: {names}",
                    counted(dropped.len(), "cookie")
                ));
            }
            if let Some(sentence) = state.left_out() {
                result.note(sentence);
            }
            format!("Imported {} into profile {name}.", count(&state, dropped.len(), &mut result))
        }
        ProfileCommand::Export { file, origins } => {
            must_exist()?;
            let state = with_browser(host_state, caller, &profile, async |browser| {
                browser.storage.export(&[browser.visits.origins(), origins].concat()).await
            });
            let state = state.await?;
            disk::replace(&file, state.to_json().as_bytes()).map_err(|error| {
                ToolError::failed(Code::FileError, format!("cannot write {}: {error}.", file.display()))
            })?;
            result.receipt.evidence.file = Some(file.display().to_string());
            result.note("Whoever has that file is signed in as you. Keep it out of version control.");
            format!("Exported {} to {}.", count(&state, 0, &mut result), file.display())
        }
    };
    result.output.insert(0, Line::Text(summary.clone()));
    result.receipt.summary = summary;
    result.receipt.profile = Some(name.clone());
    Ok(result)
}

fn count(state: &StorageState, dropped: usize, result: &mut ToolResult) -> String {
    let cookies = state.cookies.len() - dropped;
    let origins = state.origins.len();
    result.add_evidence("cookies", cookies);
    result.add_evidence("origins", origins);
    format!("{} and the local storage of {}", counted(cookies, "cookie"), counted(origins, "origin"))
}

/// A browser that is started for this is closed again, which also puts the changes on disk.
async fn with_browser<T>(
    host_state: &State,
    caller: &Caller<'_>,
    profile: &Arc<Profile>,
    work: impl AsyncFnOnce(&Browser) -> Result<T, surefoot_browser::Error>,
) -> Result<T, ToolError> {
    let was_running = profile.running().is_some();
    let unseen = Settings { headless: Some(true), ..caller.settings.clone() };
    let done = work(&*profile.browser(&unseen, &host_state.numbers).await?).await;
    if !was_running {
        _ = close(host_state, caller, profile, false).await;
    }
    done.map_err(|error| explain::browser_error(&error, &Encoder::default()))
}

async fn close(host_state: &State, caller: &Caller<'_>, profile: &Arc<Profile>, force: bool) -> Result<(), ToolError> {
    let own = caller.holder(None);
    let in_use =
        host_state.tabs.of(profile).iter().filter(|tab| tab.decide_lease(own) != LeaseDecision::Granted).count();
    if in_use > 0 && !force {
        let name = &profile.name;
        let tabs = counted(in_use, "tab");
        let message = format!(
            "other clients have {tabs} open in profile {name}. Your own earlier commands count too. \
             Let them finish, or pass --force to close those."
        );
        return Err(ToolError::refused(Code::TabInUse, message));
    }
    host_state.profiles.discard(&profile.folder).await;
    host_state.tabs.save_list();
    Ok(())
}
