//! Downloads arrive in a staging folder under a random name, and move to the project only when they are whole.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone)]
pub struct Download {
    /// The page's suggestion, made safe.
    pub name: String,
    pub state: DownloadState,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum DownloadState {
    Running,
    Saved {
        path: PathBuf,
        bytes: u64,
    },
    CutShort,
    NotSaved(String),
    /// The user's own browser saves it where it always does.
    LeftToBrowser,
}

/// A whole file that the browser has written.
pub enum Downloaded {
    Staged(PathBuf),
    /// It is the user's, so it stays where it is.
    InUsersFolder(PathBuf),
}

impl Downloaded {
    pub fn save(&self, folder: &Path, name: &str) -> io::Result<DownloadState> {
        match self {
            Self::Staged(path) => copy(path, folder, name).and_then(|saved| std::fs::remove_file(path).map(|()| saved)),
            Self::InUsersFolder(path) => copy(path, folder, name),
        }
    }
}

pub fn safe_name(suggested: &str) -> String {
    let name: String =
        suggested.chars().map(|c| if c.is_alphanumeric() || "._-".contains(c) { c } else { '-' }).collect();
    let name = name.trim_start_matches(['.', '-']);
    if name.is_empty() {
        "download".into()
    } else {
        name[name.ceil_char_boundary(name.len().saturating_sub(150))..].into()
    }
}

/// It ignores itself in git, unless it is a folder that the user had already and may keep other files in.
pub fn create_output_folder(folder: &Path) -> io::Result<()> {
    let is_ours = folder.ends_with(".surefoot/output") || !folder.exists();
    std::fs::create_dir_all(folder)?;
    let ignore = folder.join(".gitignore");
    if is_ours && ignore.symlink_metadata().is_err() { std::fs::write(ignore, "*\n") } else { Ok(()) }
}

/// Never overwrites: a taken name gets `-1`, `-2` and so on.
fn copy(source: &Path, folder: &Path, name: &str) -> io::Result<DownloadState> {
    create_output_folder(folder)?;
    let (stem, extension) = name.find('.').map_or((name, ""), |at| name.split_at(at));
    for attempt in 0..10_000 {
        let path = folder.join(if attempt == 0 { name.to_owned() } else { format!("{stem}-{attempt}{extension}") });
        match std::fs::File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => {
                let bytes = io::copy(&mut std::fs::File::open(source)?, &mut created?)?;
                return Ok(DownloadState::Saved { path, bytes });
            }
        }
    }
    Err(io::Error::other("10,000 files have that name already"))
}
