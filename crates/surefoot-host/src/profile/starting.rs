//! Makes a browser what its client asked for: as it starts, and when one that an earlier client started is still there.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use surefoot_browser::Browser;
use surefoot_core::fault::Fault;
use surefoot_core::lease::{Claim, Holder};
use surefoot_core::settings::Settings;
use surefoot_core::text;

use super::Profile;
use crate::call::Call;
use crate::state_file::{read_bounded, read_storage_state};
use crate::tabs::Tab;

/// The profile's name when `--user-data-dir` gives its folder.
const USER_DATA_DIR: &str = "user-data-dir";
const MAX_SCRIPT_BYTES: u64 = 8 << 20;

/// The name and folder of the profile that `--cdp-endpoint` or `--user-data-dir` stands for.
pub fn outside_profile(home: &Path, settings: &Settings) -> Option<(&'static str, PathBuf)> {
    // An attached browser's folder is never made. It only tells one such browser from another.
    let attached = settings.attach.endpoint.as_ref().map(|endpoint| {
        let digest = super::hex_digest(&[&serde_json::to_string(endpoint).unwrap_or_default()]);
        (super::attaching::ATTACHED, home.join("profiles/attached").join(&digest[..16]))
    });
    attached.or_else(|| Some((USER_DATA_DIR, settings.user_data_dir.clone()?)))
}

/// The error names the file and the cause.
pub fn read_init_script(path: &Path) -> Result<String, String> {
    text::decode(&read_bounded(path, MAX_SCRIPT_BYTES)?).map_err(|error| format!("{}: {error}", path.display()))
}

/// Gives a new browser its context and its first cookies. It is closed if that fails.
pub async fn furnish(browser: &Browser) -> Result<(), String> {
    let context = &browser.options.context;
    let furnished = async {
        let scripts = context.init_scripts.iter().map(|path| read_init_script(path)).collect::<Result<_, _>>()?;
        let refused = |error| format!("the browser refused a setting ({error}). Correct it in the flags or --config.");
        browser.set_context(scripts).await.map_err(refused)?;
        if let Some(path) = &context.storage_state {
            let failed = |error| format!("{} could not be applied: {error}.", path.display());
            browser.storage.import(&read_storage_state(path)?).await.map_err(failed)?;
        }
        Ok(())
    };
    let furnished = furnished.await;
    if furnished.is_err() {
        browser.close().await;
    }
    furnished
}

/// Comes before a call looks for its tab. It connects to the user's own browser, whose tabs are there already.
///
/// A browser outlives its client, so one that runs with other options is closed if nobody is using it. If somebody is,
/// the client is told that its own options are not in force.
pub async fn prepare(call: &Call<'_>, profile: &Arc<Profile>) -> Result<(), Fault> {
    if profile.endpoint(call.settings).is_some() {
        call.unless_called_off(profile.browser(call.settings, &call.host.numbers)).await??;
    }
    let Some(browser) = profile.running().filter(|browser| !browser.options.suits(call.settings)) else {
        return Ok(());
    };
    let stranger = Holder { client: u64::MAX, task: None };
    // A tab that no client ever held is a person's.
    let is_abandoned = |tab: &Arc<Tab>| {
        let was_held = tab.state.lock().holder.is_some();
        was_held && tab.standing_for(stranger) == Claim::Granted
    };
    if !browser.is_attached() && call.host.tabs.of(profile).iter().all(is_abandoned) {
        let _starting = profile.starting.lock().await;
        profile.browser.lock().take_if(|own| Arc::ptr_eq(own, &browser));
        browser.close().await;
    } else if surefoot_browser::LaunchOptions::are_named_in(call.settings)
        && profile.told_of_options.lock().insert(call.session.id)
    {
        call.session.tell(
            "This profile's browser is in use with other browser options, so this client's are not in force. \
             Use --isolated or another --profile, or run `surefoot host stop`."
                .into(),
        );
    }
    Ok(())
}
