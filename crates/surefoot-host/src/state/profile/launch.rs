//! Starts a browser, and gives it the context that its client asked for.

use std::path::Path;
use std::sync::Arc;

use surefoot_browser::{Browser, LaunchError, LaunchOptions};
use surefoot_core::settings::Settings;
use surefoot_core::text;

use crate::state::numbers::Numbers;
use crate::support::disk::{read_bounded, read_storage_state};

const MAX_SCRIPT_BYTES: u64 = 8 << 20;

pub async fn launch(settings: &Settings, folder: &Path, numbers: &Arc<Numbers>) -> Result<Arc<Browser>, LaunchError> {
    let start = async |settings: &Settings| {
        let browser =
            Browser::launch(LaunchOptions::new(settings, folder.to_owned())?, Arc::clone(numbers) as _).await?;
        apply_context(&browser).await.map(|()| browser).map_err(LaunchError::Setting)
    };
    match start(settings).await {
        // The display was only a guess.
        Err(LaunchError::NoDisplay) if settings.headless.is_none() => {
            start(&Settings { headless: Some(true), ..settings.clone() }).await
        }
        started => started,
    }
}

/// Gives a new browser its context and its first cookies. It is closed if that fails.
pub(super) async fn apply_context(browser: &Browser) -> Result<(), String> {
    let context = &browser.options.context;
    let applied = async {
        let scripts = context.init_scripts.iter().map(|path| read_init_script(path)).collect::<Result<_, _>>()?;
        let refused = |error| format!("the browser refused a setting ({error}). Correct it in the flags or --config.");
        browser.set_context(scripts).await.map_err(refused)?;
        if let Some(path) = &context.storage_state {
            let failed = |error| format!("{} could not be applied: {error}.", path.display());
            browser.storage.import(&read_storage_state(path)?).await.map_err(failed)?;
        }
        Ok(())
    };
    let applied = applied.await;
    if applied.is_err() {
        browser.close().await;
    }
    applied
}

/// The error names the file and the cause.
pub fn read_init_script(path: &Path) -> Result<String, String> {
    text::decode(&read_bounded(path, MAX_SCRIPT_BYTES)?).map_err(|error| format!("{}: {error}", path.display()))
}
