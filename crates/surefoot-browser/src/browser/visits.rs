//! Records which origins a profile has been to. The browser cannot say where it has local storage, and an export must
//! find that long after the visit.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use surefoot_core::storage_state::web_origin;

use crate::disk::replace_file;

const FILE: &str = "surefoot-origins.json";
const MAX_ORIGINS: usize = 500;

pub struct Visits {
    profile: PathBuf,
    is_recording: bool,
    /// Since the browser started, so that each origin costs one write.
    recorded: Mutex<HashSet<String>>,
}

#[derive(Default, Serialize, Deserialize)]
struct VisitsFile {
    version: u32,
    /// Oldest first.
    origins: Vec<String>,
}

impl Visits {
    pub(super) fn new(profile: PathBuf, is_recording: bool) -> Self {
        Self { profile, is_recording, recorded: Mutex::default() }
    }

    pub fn origins(&self) -> Vec<String> {
        read(&self.profile)
    }

    pub fn record(&self, address: &str) {
        let Some(origin) = web_origin(address).filter(|_| self.is_recording) else { return };
        let mut recorded = self.recorded.lock();
        if recorded.len() >= MAX_ORIGINS {
            recorded.clear();
        }
        if recorded.insert(origin.clone()) {
            let profile = self.profile.clone();
            tokio::task::spawn_blocking(move || add(&profile, origin));
        }
    }
}

fn read(profile: &Path) -> Vec<String> {
    let bytes = std::fs::read(profile.join(FILE)).unwrap_or_default();
    serde_json::from_slice::<VisitsFile>(&bytes).unwrap_or_default().origins
}

fn add(profile: &Path, origin: String) -> std::io::Result<()> {
    static ONE_WRITER: Mutex<()> = Mutex::new(());
    let _writing = ONE_WRITER.lock();
    let mut origins = read(profile);
    origins.retain(|other| *other != origin);
    origins.drain(..origins.len().saturating_sub(MAX_ORIGINS - 1));
    origins.push(origin);
    replace_file(&profile.join(FILE), &serde_json::to_vec(&VisitsFile { version: 1, origins })?)
}
