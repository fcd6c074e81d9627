//! What the host keeps between calls: sessions, tabs, tasks, profiles and the journal.

pub mod activity;
pub mod caller;
pub mod collection;
pub mod extension;
pub mod gate;
pub mod journal;
pub mod numbers;
pub mod profile;
pub mod profiles;
pub mod recording;
pub mod session;
pub mod submits;
pub mod tab;
pub mod tabs;
pub mod task;
pub mod tasks;
pub mod videos;

use std::path::Path;
use std::sync::Arc;

use self::activity::Activity;
use self::journal::JournalHandle;
use self::numbers::Numbers;
use self::profiles::Profiles;
use self::submits::OpenSubmits;
use self::tab::Tab;
use self::tabs::Tabs;
use self::tasks::Tasks;

/// A handle to each part. A service keeps only the parts that it uses.
#[derive(Clone)]
pub struct State {
    pub home: Arc<Path>,
    pub activity: Arc<Activity>,
    pub journal: Arc<JournalHandle>,
    pub numbers: Arc<Numbers>,
    pub profiles: Arc<Profiles>,
    pub submits: Arc<OpenSubmits>,
    pub tabs: Arc<Tabs>,
    pub tasks: Arc<Tasks>,
}

impl State {
    /// Never fails: clients are told of trouble with the journal, and reads go on.
    pub fn open(home: &Path) -> Self {
        let journal = JournalHandle::new(home.to_owned());
        let tabs = Arc::new(Tabs::open(home.join("open-tabs.json")));
        Self {
            home: home.into(),
            activity: Arc::new(Activity::new()),
            numbers: Arc::new(Numbers::open(home.join("numbers.json"))),
            profiles: Arc::new(Profiles::open(home)),
            submits: Arc::default(),
            tasks: Arc::new(Tasks::new(Arc::clone(&journal), Arc::clone(&tabs))),
            journal,
            tabs,
        }
    }

    pub fn all_tabs(&self) -> Vec<Arc<Tab>> {
        self.profiles.all().iter().flat_map(|profile| self.tabs.of(profile)).collect()
    }
}
