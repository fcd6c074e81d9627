//! An operating system and a user's environment, as data. What is decided from one can be tested for every system on any.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum System {
    /// And any other Unix but macOS.
    Linux,
    Mac,
    Windows,
}

impl System {
    pub const THIS: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::Mac
    } else {
        Self::Linux
    };
}

#[derive(Clone)]
pub struct Machine {
    pub system: System,
    pub user_home: Option<PathBuf>,
    variables: BTreeMap<OsString, OsString>,
}

impl Machine {
    /// Of two variables with one name, the later counts. An empty one counts as unset.
    pub fn new(
        system: System,
        user_home: Option<PathBuf>,
        variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> Self {
        // Windows ignores the case of a name.
        let known_as = |name: OsString| if system == System::Windows { name.to_ascii_uppercase() } else { name };
        let mut variables: BTreeMap<OsString, OsString> =
            variables.into_iter().map(|(name, value)| (known_as(name.into()), value.into())).collect();
        variables.retain(|_, value| !value.is_empty());
        Self { system, user_home, variables }
    }

    /// `name` is in capitals.
    pub fn variable(&self, name: &str) -> Option<&Path> {
        self.variables.get(std::ffi::OsStr::new(name)).map(Path::new)
    }

    pub fn in_user_home(&self, path: &str) -> Option<PathBuf> {
        Some(below(self.user_home.as_ref()?, path))
    }

    /// Where desktop applications keep their settings.
    pub fn settings_folder(&self) -> Option<PathBuf> {
        let (chosen, usual) = match self.system {
            System::Linux => (self.variable("XDG_CONFIG_HOME").filter(|path| path.has_root()), ".config"),
            System::Mac => (None, "Library/Application Support"),
            System::Windows => (self.variable("APPDATA"), "AppData/Roaming"),
        };
        chosen.map(Path::to_owned).or_else(|| self.in_user_home(usual))
    }

    /// On Windows, where applications keep what does not follow the user to other machines.
    pub fn local_app_data(&self) -> Option<PathBuf> {
        self.variable("LOCALAPPDATA").map(Path::to_owned).or_else(|| self.in_user_home("AppData/Local"))
    }

    /// On Windows, Claude Desktop is a package. What it and its servers write below AppData goes here instead.
    pub fn claude_desktop_app_data(&self) -> Option<PathBuf> {
        let local = self.local_app_data().filter(|_| self.system == System::Windows)?;
        Some(below(&local, "Packages/Claude_pzs8sxrjxfjjc/LocalCache"))
    }
}

/// Joins a path that is written with slashes, with the separator of the system that runs this.
pub fn below(folder: &Path, path: &str) -> PathBuf {
    path.split('/').filter(|part| !part.is_empty()).fold(folder.to_owned(), |whole, part| whole.join(part))
}
