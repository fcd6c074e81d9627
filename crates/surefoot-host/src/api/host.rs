//! The host of this process, put together from its layers.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use surefoot_core::encode::clip;
use surefoot_core::settings::Settings;

use super::client::Client;
use super::teaching::Lessons;
use crate::programs::run::runner::Runner;
use crate::reply::Reply;
use crate::result::ToolResult;
use crate::services::Services;
use crate::state::State;
use crate::state::profile::Profile;
use crate::state::session::{Session, SessionKind};

const MAX_PROJECTS: usize = 64;

/// A handle to the one host of this process. Only the API layer has one.
#[derive(Clone)]
pub struct Host {
    pub(super) state: State,
    pub(super) services: Services,
    pub(super) runner: Arc<Runner>,
    pub(super) clients: Arc<KnownClients>,
    pub(super) lessons: Arc<Lessons>,
}

#[derive(Default)]
pub(super) struct KnownClients {
    /// Those that last between connections, by project and name.
    named: Mutex<HashMap<(String, String), Arc<Session>>>,
    /// The settings that each project's latest client came with.
    projects: Mutex<HashMap<String, Settings>>,
    /// Those with which a person opened the console there. They go before an agent's.
    for_console: Mutex<HashMap<String, Settings>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub clients: usize,
    pub running_calls: usize,
    pub browsers: Vec<BrowserStatus>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BrowserStatus {
    pub profile: String,
    pub pid: Option<u32>,
    pub headless: bool,
    pub tabs: usize,
}

impl Host {
    /// Never fails: clients are told of trouble with the journal, and reads go on.
    pub fn open(home: &Path) -> Self {
        let state = State::open(home);
        let services = Services::open(&state);
        Self {
            runner: Runner::new(&state, &services),
            state,
            services,
            clients: Arc::default(),
            lessons: Arc::default(),
        }
    }

    /// A client with a `name` lasts between connections, as the command line does. A person knows it by its `label`.
    pub fn connect(&self, settings: Settings, name: Option<String>, label: Option<String>, is_script: bool) -> Client {
        self.clients.remember_project(&settings);
        let session = match name {
            Some(name) => Arc::clone(
                self.clients
                    .named
                    .lock()
                    .entry((settings.project_key(), name))
                    .or_insert_with(|| Session::new(SessionKind::Named)),
            ),
            None if is_script => Session::new(SessionKind::Script),
            None => Session::new(SessionKind::Connection),
        };
        if let Some(label) = label {
            _ = session.label.set(clip(&label, 60).into_owned());
        }
        Client::new(self.clone(), settings, session)
    }

    pub fn status(&self) -> Status {
        let describe = |profile: &Arc<Profile>| {
            let browser = profile.running()?;
            Some(BrowserStatus {
                profile: profile.name.clone(),
                pid: browser.pid,
                headless: browser.options.headless,
                tabs: browser.pages().iter().filter(|page| page.is_connected()).count(),
            })
        };
        let browsers = self.state.profiles.all().iter().filter_map(describe).collect();
        Status { clients: self.state.activity.clients(), running_calls: self.state.activity.running_work(), browsers }
    }

    /// How long nothing has been running, or `None` while a call runs or a write is in flight.
    pub fn idle_for(&self) -> Option<Duration> {
        self.state.activity.idle_for()
    }

    /// Closes the browsers and the journal, within a few seconds whatever the pages do.
    pub async fn shutdown(&self) {
        self.runner.stop_all().await;
        self.state.profiles.close_all().await;
        self.state.journal.close();
    }

    pub(super) fn reply(&self, result: ToolResult, settings: &Settings) -> Reply {
        Reply::of(result).redacted(&self.services.secrets.redactors(settings))
    }
}

impl KnownClients {
    pub fn remember_project(&self, settings: &Settings) {
        remember(&mut self.projects.lock(), settings);
    }

    pub fn remember_for_console(&self, settings: &Settings) {
        remember(&mut self.for_console.lock(), settings);
    }

    /// `None` for a project of which this host has had no client.
    pub fn known_settings(&self, project: &str) -> Option<Settings> {
        self.for_console.lock().get(project).cloned().or_else(|| self.projects.lock().get(project).cloned())
    }

    pub fn projects(&self) -> Vec<String> {
        self.projects.lock().keys().cloned().collect()
    }

    /// For a project that only the journal knows, these are defaults that name it and lead to no files.
    pub fn settings_of(&self, project: &str, home: &Path) -> Settings {
        self.known_settings(project).unwrap_or_else(|| Settings {
            workspace: if Path::new(project).is_absolute() { project.into() } else { home.join("no-project") },
            project: Some(project.to_owned()),
            ..Settings::default()
        })
    }
}

fn remember(projects: &mut HashMap<String, Settings>, settings: &Settings) {
    let key = settings.project_key();
    if projects.len() >= MAX_PROJECTS && !projects.contains_key(&key) {
        projects.clear();
    }
    projects.insert(key, settings.clone());
}
