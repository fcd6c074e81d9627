//! Which folder is the project, and which folders are none.

use std::path::{Path, PathBuf};

use super::PROJECT_FILE;

const MARKS: &[&str] = &[PROJECT_FILE, ".surefoot/programs", ".git"];
/// A project may be in one of these, but is not one of them.
const SHARED: &str =
    "home Users root tmp var var/tmp opt usr usr/local srv mnt media Volumes private private/tmp private/var";
/// No project is in one of these.
const SYSTEM: &[&str] = &[
    "bin",
    "boot",
    "dev",
    "etc",
    "lib",
    "lib64",
    "proc",
    "sbin",
    "sys",
    "usr/bin",
    "usr/lib",
    "usr/sbin",
    "usr/local/bin",
    "private/etc",
    "Applications",
    "Library",
    "System",
    "Windows",
    "Program Files",
    "Program Files (x86)",
    "ProgramData",
];

/// The nearest folder with a mark, else `start` itself. It names the project's profile and its part of the journal.
pub fn workspace_of(start: &Path) -> &Path {
    start.ancestors().find(|folder| MARKS.iter().any(|mark| folder.join(mark).exists())).unwrap_or(start)
}

/// The folder whose files an agent may use. A home that is kept in git has a mark, so `start` is tried as well.
pub fn files_folder(start: &Path) -> Option<PathBuf> {
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let user_home = std::env::home_dir().map(|home| real(&home));
    [workspace_of(start), start]
        .into_iter()
        .find(|folder| is_project(&real(folder), user_home.as_deref()))
        .map(Path::to_owned)
}

fn is_project(folder: &Path, user_home: Option<&Path>) -> bool {
    let below_root = folder.ancestors().last().and_then(|root| folder.strip_prefix(root).ok()).unwrap_or(folder);
    folder.parent().is_some()
        && !user_home.is_some_and(|home| home.starts_with(folder))
        && !SHARED.split(' ').any(|shared| below_root == Path::new(shared))
        && !SYSTEM.iter().any(|system| below_root.starts_with(system))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_home_and_the_systems_folders_are_no_projects() {
        let is_one = |folder| is_project(Path::new(folder), Some(Path::new("/data/people/ada")));
        for folder in [
            "/",
            "/data/people/ada",
            "/data/people",
            "/tmp",
            "/etc/ssh",
            "/usr",
            "/Applications/Editor.app",
            "/Windows/System32",
        ] {
            assert!(!is_one(folder), "{folder}");
        }
        for folder in ["/data/people/ada/shop", "/app", "/tmp/try", "/usr/src/app", "/var/www/shop"] {
            assert!(is_one(folder), "{folder}");
        }
    }
}
