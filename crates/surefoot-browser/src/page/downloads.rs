//! A tab's downloads, from the page's asking for one to the file in the project's folder.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::watched::{Changes, Watched};
use super::{TabEvent, TabEvents};
use crate::download::{self, Download, DownloadState, Downloaded};
use crate::model::settling::DownloadActivity;
use crate::wording;

/// How long the browser gets to announce a download that the page has asked for.
const ANNOUNCE_GRACE: Duration = Duration::from_millis(1500);
/// The browser announces a link's download only once the site has answered.
const ANSWER_WAIT: Duration = Duration::from_secs(120);

pub struct Downloads {
    events: Arc<TabEvents>,
    state: Watched<State>,
}

#[derive(Default)]
struct State {
    folder: Option<PathBuf>,
    /// By the browser's id.
    running: HashMap<String, Running>,
    expected_until: Option<Instant>,
    unanswered_until: Option<Instant>,
}

struct Running {
    name: String,
    began: Instant,
}

impl Downloads {
    pub(super) fn new(events: &Arc<TabEvents>, changes: &Changes) -> Self {
        Self { events: Arc::clone(events), state: Watched::new(State::default(), changes) }
    }

    pub fn save_in(&self, folder: PathBuf) {
        self.state.update(|state| state.folder = Some(folder));
    }

    pub(crate) fn activity(&self) -> DownloadActivity {
        self.state.read(|state| DownloadActivity {
            expected_until: state.expected_until,
            unanswered_until: state.unanswered_until,
            running: state.running.values().map(|running| running.began).collect(),
        })
    }

    pub(crate) fn begin_action(&self) {
        self.state.update(|state| state.unanswered_until = None);
    }

    /// Has the next reply mention each download that has not ended.
    pub(crate) fn mention_running(&self) {
        let names: Vec<String> =
            self.state.read(|state| state.running.values().map(|each| each.name.clone()).collect());
        for name in names {
            self.mention(name, DownloadState::Running);
        }
    }

    pub(crate) fn began(&self, id: &str, suggested_name: &str) {
        self.stop_expecting();
        let running = Running { name: download::safe_name(suggested_name), began: Instant::now() };
        self.state.update(|state| state.running.insert(id.to_owned(), running));
    }

    /// For a browser whose downloads are not ours to manage.
    pub(crate) fn began_in_users_browser(&self, suggested_name: &str) {
        self.stop_expecting();
        self.mention(download::safe_name(suggested_name), DownloadState::LeftToBrowser);
    }

    /// `file` is set if the download was completed. It counts as running until that has been copied.
    pub(crate) fn ended(self: &Arc<Self>, id: String, file: Option<Downloaded>) {
        let Some(name) = self.state.read(|state| state.running.get(&id).map(|each| each.name.clone())) else { return };
        let downloads = Arc::clone(self);
        let folder = self.folder();
        tokio::spawn(async move {
            let state = match (file, folder) {
                (None, _) => DownloadState::CutShort,
                (Some(_), None) => DownloadState::NotSaved(wording::NO_DOWNLOAD_FOLDER.into()),
                (Some(file), Some(folder)) => save(file, folder, name.clone()).await,
            };
            downloads.mention(name, state);
            downloads.state.update(|state| state.running.remove(&id));
        });
    }

    pub(super) fn inherit(&self, opener: &Self) {
        if let Some(folder) = opener.folder() {
            self.save_in(folder);
        }
    }

    pub(super) fn expect(&self) {
        self.state.update(|state| state.expected_until = Some(Instant::now() + ANNOUNCE_GRACE));
    }

    /// The browser may announce a download before it reports the end of the navigation that became it.
    pub(super) fn expect_unless_running(&self) {
        if self.state.read(|state| state.running.is_empty()) {
            self.expect();
        }
    }

    pub(super) fn note_link_followed(&self) {
        self.state.update(|state| state.unanswered_until = Some(Instant::now() + ANSWER_WAIT));
    }

    fn stop_expecting(&self) {
        self.state.update(|state| {
            state.expected_until = None;
            state.unanswered_until = None;
        });
    }

    fn folder(&self) -> Option<PathBuf> {
        self.state.read(|state| state.folder.clone())
    }

    fn mention(&self, name: String, state: DownloadState) {
        self.events.push(TabEvent::Download(Download { name, state }));
    }
}

/// Only the copying leaves the runtime thread.
async fn save(file: Downloaded, folder: PathBuf, name: String) -> DownloadState {
    let saved = tokio::task::spawn_blocking(move || file.save(&folder, &name)).await;
    saved.unwrap_or_else(|error| Err(error.into())).unwrap_or_else(|error| DownloadState::NotSaved(error.to_string()))
}
