//! Merges the settings. Flags beat variables, which beat `--config`, then the project's file, which beats the user's.

mod combination;
pub mod file;
mod playwright;
mod project;
mod secret_commands;
pub mod secrets;
pub mod table;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use surefoot_core::devices::Device;
use surefoot_core::settings::{FORWARDED_VARIABLES, Settings};

use self::table::{Given, InProject, OPPOSITES, SETTINGS, Setting, Shape};
use crate::home::Home;
use crate::wire::{Hello, VERSION};

const PROJECT_FILE: &str = ".surefoot/config.toml";

#[derive(Clone)]
pub struct Config {
    pub settings: Settings,
    pub idle_timeout: Option<u64>,
    pub client: String,
    pub token: Option<String>,
    /// The config files that set something.
    pub files: Vec<PathBuf>,
    pub server: Serving,
    /// For standard error: what was accepted and does nothing.
    pub notes: Vec<String>,
    device: Option<Device>,
    flags: Vec<Entry>,
}

/// How MCP is served.
#[derive(Clone, Default)]
pub struct Serving {
    /// From a variable or `--config`. The flag beats it.
    pub port: Option<u16>,
    pub address: Option<std::net::IpAddr>,
    pub allowed_hosts: Vec<String>,
    pub is_one_client: bool,
    pub ignores_roots: bool,
}

/// One setting as one source gives it.
#[derive(Clone)]
pub struct Entry {
    pub setting: &'static Setting,
    pub values: Vec<String>,
    /// Starts a message about it, such as `--caps`.
    pub origin: String,
}

impl Config {
    pub fn load(home: &Home, flags: &[Entry]) -> Result<Self> {
        Self::load_for(home, flags, None)
    }

    /// The same flags and variables, in the project that holds `folder`.
    pub fn reload_for(&self, home: &Home, folder: &Path) -> Result<Self> {
        Self::load_for(home, &self.flags, Some(folder))
    }

    fn load_for(home: &Home, flags: &[Entry], folder: Option<&Path>) -> Result<Self> {
        let here = std::env::current_dir().context("the working folder is gone; change to another")?;
        let start = folder.unwrap_or(&here);
        let workspace = project::workspace_of(start);
        let files_folder = project::files_folder(start);
        let environment =
            FORWARDED_VARIABLES.iter().filter_map(|name| Some((name.to_string(), std::env::var(name).ok()?))).collect();
        let settings = Settings { workspace: workspace.to_owned(), files_folder, environment, ..Settings::default() };
        let mut config = Self {
            settings,
            idle_timeout: None,
            client: "cli".into(),
            token: None,
            files: Vec::new(),
            server: Serving::default(),
            notes: Vec::new(),
            device: None,
            flags: flags.to_vec(),
        };

        let user_file = home.config_file();
        let project_file = workspace.join(PROJECT_FILE);
        config.apply_file(&user_file, home.path(), None)?;
        // A home called `.surefoot` makes the user's file look like a project's.
        if project_file.canonicalize().ok() != user_file.canonicalize().ok() {
            config.apply_file(&project_file, workspace, Some(&user_file))?;
        }
        let sources = [playwright::variables::read(&mut config.notes)?, variables()?, flags.to_vec()];
        config.apply_named_file(&sources.concat(), &here)?;
        sources.iter().try_for_each(|entries| config.apply(entries, &here, None))?;
        combination::resolve(&mut config)?;
        if config.settings.files_folder.is_none() {
            config.settings.output_dir.get_or_insert_with(|| home.path().join("output"));
        }
        serde_json::to_value(&config.settings).context("the project's paths must be Unicode; rename the folder")?;
        Ok(config)
    }

    pub fn hello(&self, name: Option<String>) -> Hello {
        Hello {
            version: VERSION.into(),
            settings: self.settings.clone(),
            label: name.as_ref().map(|name| if name == "cli" { "the command line".into() } else { name.clone() }),
            name,
            idle_timeout: self.idle_timeout,
            is_script: false,
            resumes: None,
        }
    }

    fn apply_file(&mut self, path: &Path, base: &Path, trusted_file: Option<&Path>) -> Result<()> {
        let file::Contents { entries, secret_commands } = file::read(path, trusted_file)?;
        self.files.extend((!entries.is_empty() || !secret_commands.is_empty()).then(|| path.to_owned()));
        self.settings.secret_commands.extend(secret_commands);
        if trusted_file.is_none() {
            self.apply_named_file(&entries, base)?;
        }
        self.apply(&entries, base, trusted_file)
    }

    /// The file that the last `config` among the entries names. It is trusted as they are.
    fn apply_named_file(&mut self, entries: &[Entry], base: &Path) -> Result<()> {
        let Some(Entry { values, origin, .. }) = entries.iter().rfind(|entry| entry.setting.name == "config") else {
            return Ok(());
        };
        playwright::apply_file(self, &Given { values, base }.path().map_err(|problem| complaint(origin, &problem))?)
    }

    /// `trusted_file` is given for a project's entries: it is where those that widen policy belong.
    fn apply(&mut self, entries: &[Entry], base: &Path, trusted_file: Option<&Path>) -> Result<()> {
        let turned_on = |name: &str| {
            let entry = entries.iter().find(|entry| entry.setting.name == name)?;
            let is_switch = matches!(entry.setting.shape, Shape::Switch);
            (!is_switch || Given { values: &entry.values, base }.switch() == Ok(true)).then_some(entry)
        };
        if let Some((one, other)) = OPPOSITES.iter().find_map(|(one, other)| turned_on(one).zip(turned_on(other))) {
            bail!("{} contradicts {}. Keep one of them.", one.origin, other.origin);
        }
        for Entry { setting, values, origin } in entries {
            let before = self.clone();
            (setting.apply)(self, &Given { values, base }).map_err(|problem| complaint(origin, &problem))?;
            let Some(trusted_file) = trusted_file else { continue };
            let rule = match setting.in_project {
                InProject::Only(what, holds) if !holds(&before, self) => {
                    format!("in a project's file may only be {what}")
                }
                InProject::Refused => "is not allowed in a project's file".into(),
                InProject::Allowed | InProject::Only(..) => continue,
            };
            bail!(
                "{origin} {rule}, since a project cannot widen what surefoot may do. Remove it there. If you want it, pass --{} or put it in {}.",
                setting.name,
                trusted_file.display()
            );
        }
        Ok(())
    }
}

fn complaint(origin: &str, problem: &str) -> anyhow::Error {
    anyhow!("{origin} {problem}{}", if problem.ends_with(['.', '?']) { "" } else { "." })
}

/// An empty variable counts as unset.
fn variables() -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for setting in SETTINGS.iter() {
        let origin = setting.variable();
        let Some(value) = std::env::var_os(&origin).filter(|value| !value.is_empty()) else { continue };
        let value = value.into_string().map_err(|_| anyhow!("{origin} must be Unicode."))?;
        entries.push(Entry { setting, values: setting.split(value), origin });
    }
    Ok(entries)
}
