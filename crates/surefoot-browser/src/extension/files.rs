//! The extension's folder, which a browser loads as it is.

use std::io::{self, Write};
use std::path::Path;

/// A manifest takes only numbers.
pub(super) const VERSION: &str = concat!(
    env!("CARGO_PKG_VERSION_MAJOR"),
    ".",
    env!("CARGO_PKG_VERSION_MINOR"),
    ".",
    env!("CARGO_PKG_VERSION_PATCH")
);

const MANIFEST: &str = include_str!("../../extension/manifest.json");
const FILES: [(&str, &str); 3] = [
    ("worker.js", include_str!("../../extension/dist/worker.js")),
    ("menu.js", include_str!("../../extension/dist/menu.js")),
    ("menu.html", include_str!("../../extension/menu.html")),
];

pub fn write_files(folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    FILES.iter().try_for_each(|(name, text)| replace(folder, name, text))?;
    replace(folder, "manifest.json", &MANIFEST.replace("0.0.0", VERSION))
}

/// The browser may read a file at any moment. Only its user can.
pub(super) fn replace(folder: &Path, name: &str, text: &str) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.persist(folder.join(name)).map(drop).map_err(|error| error.error)
}
