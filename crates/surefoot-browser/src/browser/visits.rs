//! Records which origins a profile has been to. The browser cannot say where it has local storage, and an export must
//! find that long after the visit.

use std::collections::HashSet;
use std::io::Write;
use std::path::Path;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use surefoot_core::storage_state::web_origin;

use super::Browser;
use crate::cdp::Event;

const FILE: &str = "surefoot-origins.json";
const MAX_ORIGINS: usize = 500;

/// Those that this run has recorded, so that each costs one write.
#[derive(Default)]
pub(super) struct Visits(HashSet<String>);

#[derive(Default, Serialize, Deserialize)]
struct Record {
    version: u32,
    /// Oldest first.
    origins: Vec<String>,
}

fn read(profile: &Path) -> Vec<String> {
    let bytes = std::fs::read(profile.join(FILE)).unwrap_or_default();
    serde_json::from_slice::<Record>(&bytes).unwrap_or_default().origins
}

fn add(profile: &Path, origin: String) -> std::io::Result<()> {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();
    let mut origins = read(profile);
    origins.retain(|other| *other != origin);
    origins.drain(..origins.len().saturating_sub(MAX_ORIGINS - 1));
    origins.push(origin);
    let mut file = tempfile::NamedTempFile::new_in(profile)?;
    file.write_all(&serde_json::to_vec(&Record { version: 1, origins })?)?;
    file.persist(profile.join(FILE)).map(drop).map_err(|error| error.error)
}

impl Browser {
    pub fn recorded_origins(&self) -> Vec<String> {
        read(&self.options.profile)
    }

    pub fn record_origin(&self, address: &str) {
        let (mut visits, profile) = (self.visits.lock(), self.options.profile.clone());
        if visits.0.len() >= MAX_ORIGINS {
            visits.0.clear();
        }
        // A browser that we did not start has no folder of ours.
        if let Some(origin) = web_origin(address).filter(|origin| self.pid.is_some() && visits.0.insert(origin.clone()))
        {
            tokio::task::spawn_blocking(move || add(&profile, origin));
        }
    }

    pub(super) fn note_visit(&self, event: &Event) -> Option<()> {
        let params: Value = (event.method == "Page.frameNavigated").then(|| event.params())??;
        let origin = params["frame"]["securityOrigin"].as_str().filter(|_| params["frame"]["parentId"].is_null())?;
        let page = self.targets.lock().sessions.get(event.session?).cloned();
        page.is_none_or(|page| page.isolated_context().is_none()).then(|| self.record_origin(origin))
    }
}
