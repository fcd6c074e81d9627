//! The extension's folder, which a browser loads as it is.

use std::io;
use std::path::Path;

use crate::disk::replace_file;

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
    FILES.iter().try_for_each(|(name, text)| replace_file(&folder.join(name), text.as_bytes()))?;
    replace_file(&folder.join("manifest.json"), MANIFEST.replace("0.0.0", VERSION).as_bytes())
}
