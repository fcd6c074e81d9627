//! What all clients share: profiles, tabs, tasks and the journal.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::settings::Settings;

use crate::client::{Client, Session};
use crate::ledger::{self, Ledger};
use crate::numbers::Numbers;
use crate::profile::{self, Profile};
use crate::tabs::{Tab, Tabs};
use crate::tasks::Task;

/// A handle to the one host of this process.
#[derive(Clone)]
pub struct Host(pub(crate) Arc<Shared>);

pub struct Shared {
    pub home: PathBuf,
    pub numbers: Arc<Numbers>,
    pub ledger: Arc<Ledger>,
    pub tabs: Tabs,
    pub sites: crate::sites::Sites,
    pub secrets: crate::secrets::Secrets,
    pub programs: crate::programs::Programs,
    pub runs: crate::runs::Runs,
    pub desk: crate::person::Desk,
    pub tasks: Mutex<HashMap<u64, Arc<Task>>>,
    profiles: Mutex<Vec<Arc<Profile>>>,
    /// Clients that last between connections, by project and name.
    named: Mutex<HashMap<(String, String), Arc<Session>>>,
    pub activity: Mutex<Activity>,
}

pub struct Activity {
    pub clients: usize,
    work: usize,
    since: Instant,
}

/// The host is not idle while one of these lives.
pub struct Working(Arc<Shared>);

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
    /// Never fails: trouble with the journal is told to clients, and reads go on.
    pub fn open(home: &Path) -> Self {
        // What a killed host left of its throwaway profiles.
        _ = std::fs::remove_dir_all(home.join("profiles/isolated"));
        Self(Arc::new(Shared {
            home: home.to_owned(),
            numbers: Arc::new(Numbers::open(home.join("numbers.json"))),
            ledger: Ledger::new(home.to_owned()),
            tabs: Tabs::open(home.join("open-tabs.json")),
            sites: Default::default(),
            secrets: Default::default(),
            programs: Default::default(),
            runs: Default::default(),
            desk: crate::person::Desk::open(home),
            tasks: Mutex::default(),
            profiles: Mutex::default(),
            named: Mutex::default(),
            activity: Mutex::new(Activity { clients: 0, work: 0, since: Instant::now() }),
        }))
    }

    /// A client with a `name` lasts between connections, as the command line does. A person knows it by its `label`.
    pub fn connect(&self, settings: Settings, name: Option<String>, label: Option<String>) -> Client {
        self.0.desk.remember_project(&settings);
        let session = match name {
            Some(name) => Arc::clone(
                self.0.named.lock().entry((settings.project_key(), name)).or_insert_with(|| Session::new(true)),
            ),
            None => Session::new(false),
        };
        label.into_iter().for_each(|label| _ = session.label.set(clip(&label, 60).into_owned()));
        Client::new(Arc::clone(&self.0), settings, session)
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
        let browsers = self.0.profiles.lock().iter().filter_map(describe).collect();
        let activity = self.0.activity.lock();
        Status { clients: activity.clients, running_calls: activity.work, browsers }
    }

    /// How long nothing has been running, or `None` while a call runs or a write is in flight.
    pub fn idle_for(&self) -> Option<Duration> {
        let activity = self.0.activity.lock();
        (activity.work == 0).then(|| activity.since.elapsed())
    }

    /// Closes the browsers and the journal, within a few seconds whatever the pages do.
    pub async fn shutdown(&self) {
        self.0.runs.stop_all().await;
        let profiles = std::mem::take(&mut *self.0.profiles.lock());
        join_all(profiles.iter().map(|profile| profile.close())).await;
        self.0.ledger.close();
    }
}

impl Shared {
    pub fn working(self: &Arc<Self>) -> Working {
        self.activity.lock().work += 1;
        Working(Arc::clone(self))
    }

    /// The profile that `name`, or else the client's settings, ask for. No browser is started.
    pub fn profile(&self, name: Option<&str>, settings: &Settings, session: &Session) -> Result<Arc<Profile>, Fault> {
        let own =
            if settings.isolated { profile::ISOLATED } else { settings.profile.as_deref().unwrap_or(profile::DEFAULT) };
        let outside = profile::starting::outside_profile(&self.home, settings);
        let name = name.or(outside.as_ref().map(|(name, _)| *name)).unwrap_or(own);
        let folder = match name {
            name if let Some((_, folder)) = outside.as_ref().filter(|(own, _)| *own == name) => folder.clone(),
            profile::ISOLATED if !session.is_connected() => {
                return Err(Fault::refused(Code::Cancelled, "the client has hung up."));
            }
            profile::ISOLATED => session
                .isolated
                .get_or_init(|| self.home.join(format!("profiles/isolated/{}-{}", ledger::now(), session.id)))
                .clone(),
            name => profile::folder_of(&self.home, name, &settings.project_key())?,
        };
        let mut profiles = self.profiles.lock();
        if let Some(known) = profiles.iter().find(|profile| profile.folder == folder) {
            return Ok(Arc::clone(known));
        }
        profiles.push(Profile::new(name, folder));
        Ok(Arc::clone(&profiles[profiles.len() - 1]))
    }

    pub fn all_tabs(&self) -> Vec<Arc<Tab>> {
        let profiles = self.profiles.lock().clone();
        profiles.iter().flat_map(|profile| self.tabs.of(profile)).collect()
    }

    pub async fn discard_profile(&self, folder: &Path) {
        let discarded = self.profiles.lock().iter().find(|profile| profile.folder == folder).cloned();
        // It stays listed until it has closed, so that a shutdown waits for it.
        join_all(discarded.iter().map(|profile| profile.close())).await;
        self.profiles.lock().retain(|profile| profile.folder != folder);
    }
}

impl Drop for Working {
    fn drop(&mut self) {
        let mut activity = self.0.activity.lock();
        activity.work -= 1;
        activity.since = Instant::now();
    }
}
