//! The one folder that holds a user's state. The host's address derives from it alone.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use surefoot_core::machine::{Machine, System, below};

use crate::platform;

pub const VARIABLE: &str = "SUREFOOT_HOME";

#[derive(Debug, Clone)]
pub struct Home {
    path: PathBuf,
}

impl Home {
    /// Says where the home is, without making it.
    pub fn locate() -> Result<Self> {
        let path = match std::env::var_os(VARIABLE).filter(|path| !path.is_empty()) {
            Some(path) => std::path::absolute(expand_tilde(Path::new(&path)))?,
            None => default_place(&platform::machine(), Path::is_dir)
                .with_context(|| format!("this user has no home folder; set {VARIABLE} to a folder of your own"))?,
        };
        Ok(Self { path })
    }

    pub fn at(path: PathBuf) -> Self {
        Self { path }
    }

    /// Makes the home if it is missing, and makes sure that only this user can enter it.
    pub fn prepare(&self) -> Result<()> {
        platform::make_private_folder(&self.path).with_context(|| {
            format!("cannot use {} as the home (set {VARIABLE} to a folder of your own)", self.path.display())
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn config_file(&self) -> PathBuf {
        self.path.join("config.toml")
    }

    pub fn log_file(&self) -> PathBuf {
        self.path.join("host.log")
    }

    pub fn lock_file(&self) -> PathBuf {
        self.path.join("host.lock")
    }

    pub fn console_file(&self) -> PathBuf {
        self.path.join("console.json")
    }

    pub fn token_file(&self) -> PathBuf {
        self.path.join("http-token")
    }

    /// The lock that a host holds for as long as its process lives, or `None` if another process has it.
    pub fn try_lock(&self) -> Result<Option<File>> {
        let path = self.lock_file();
        let failure =
            || format!("cannot lock {} (set {VARIABLE} to a writable folder on a local disk)", path.display());
        let file = platform::private_file().write(true).create(true).open(&path).with_context(failure)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).with_context(failure),
        }
    }
}

/// Every client must find the same one. So `XDG_DATA_HOME` is passed over, since MCP clients strip it, and so is AppData
/// on Windows, of which a packaged client has its own copy.
fn default_place(machine: &Machine, exists: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    let usual = machine.in_user_home(match machine.system {
        System::Linux | System::Windows => ".local/share/surefoot",
        System::Mac => "Library/Application Support/surefoot",
    });
    // A home that the first release made stays in use.
    let local = machine.local_app_data().filter(|_| machine.system == System::Windows);
    let packaged = machine.claude_desktop_app_data().map(|folder| below(&folder, "Local/surefoot"));
    [usual.clone(), local.map(|folder| folder.join("surefoot")), packaged]
        .into_iter()
        .flatten()
        .find(|place| exists(place))
        .or(usual)
}

/// MCP clients and config files pass paths on with no shell to expand them.
pub fn expand_tilde(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_client_finds_one_home_and_an_existing_one_stays_in_use() {
        let usual = "~/.local/share/surefoot";
        let local = "~/AppData/Local/surefoot";
        let packaged = "~/AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Local/surefoot";
        let cases: [(_, &[_], _); _] = [
            (System::Linux, &[local], usual),
            (System::Mac, &[usual], "~/Library/Application Support/surefoot"),
            (System::Windows, &[], usual),
            (System::Windows, &[local], local),
            (System::Windows, &[packaged], packaged),
            (System::Windows, &[local, packaged], local),
            (System::Windows, &[local, usual], usual),
        ];
        for (system, existing, wanted) in cases {
            let machine = Machine::new(system, Some("~".into()), [("XDG_DATA_HOME", "/data")]);
            let found = default_place(&machine, |place| existing.iter().any(|path| place == Path::new(path)));
            assert_eq!(found, Some(wanted.into()), "{system:?} with {existing:?}");
        }
    }
}
