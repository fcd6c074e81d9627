//! Reading files within a limit, and replacing them whole.

use std::io::Read;
use std::path::Path;

use surefoot_core::storage_state::{MAX_BYTES, StorageState};

/// The error names the file, the line and the cause, and repeats no value.
pub fn read_storage_state(path: &Path) -> Result<StorageState, String> {
    let bytes = read_bounded(path, MAX_BYTES)?;
    StorageState::parse(&bytes).map_err(|error| format!("{}, {error}", path.display()))
}

pub fn read_bounded(path: &Path, max_bytes: u64) -> Result<Vec<u8>, String> {
    let failure = |cause: &dyn std::fmt::Display| format!("cannot read {}: {cause}.", path.display());
    // Opening a pipe would wait for ever.
    if !path.is_file() {
        return Err(failure(&"there is no such file"));
    }
    let mut bytes = Vec::new();
    let read = std::fs::File::open(path).and_then(|file| file.take(max_bytes + 1).read_to_end(&mut bytes));
    if read.map_err(|error| failure(&error))? as u64 > max_bytes {
        return Err(failure(&format_args!("it is over {} MiB", max_bytes >> 20)));
    }
    Ok(bytes)
}

/// Leaves the old content or the new, whenever the process dies. A link in its place is replaced, not followed.
pub fn replace(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    surefoot_browser::replace_file(path, bytes)
}
