//! Reads the secrets that come with a client's settings.

use std::path::{Path, PathBuf};

use surefoot_core::secret::{Secret, dotenv};
use surefoot_core::settings::Settings;

/// The error completes "NAME ...".
pub fn use_file(settings: &mut Settings, path: PathBuf) -> Result<(), String> {
    settings.secrets = read_file(&path).map_err(|cause| format!("cannot be used: {}", cause.trim_end_matches('.')))?;
    settings.secrets_file = Some(path);
    Ok(())
}

/// The error names the file, the line and the cause, and repeats no value.
pub fn read_file(path: &Path) -> Result<Vec<Secret>, String> {
    let bytes = surefoot_host::read_bounded(path, dotenv::MAX_BYTES)?;
    dotenv::parse(&bytes).map_err(|cause| format!("{}, {cause}", path.display()))
}
