//! Writing a file that another process may be reading.

use std::io::{self, Write};
use std::path::Path;

/// A reader gets the old content or the new, and only this user can read the new. A link in its place is not followed.
pub fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.persist(path).map(drop).map_err(|error| error.error)
}
