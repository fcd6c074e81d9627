//! The browser profiles that have our extension, and the connections that they have made.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use surefoot_browser::extension::{Hello, Link, Listener, Verdict};
use surefoot_core::error::{Code, ToolError};
use tokio::sync::{Notify, OnceCell};
use tokio::task::JoinSet;

use crate::support::disk;

const MAX_NAME_BYTES: usize = 40;
const MAX_ID_BYTES: u64 = 100;

pub struct Extension {
    /// What a browser loads.
    pub folder: PathBuf,
    pub pairings: Pairings,
    /// Dropping it closes the port.
    listening: OnceCell<JoinSet<()>>,
    /// By name, those that no client has asked for yet.
    waiting: Mutex<HashMap<String, Link>>,
    arrived: Notify,
}

/// Each is a folder with the browser profile's name, which holds its id.
pub struct Pairings(PathBuf);

impl Extension {
    pub fn new(home: &Path) -> Arc<Self> {
        Arc::new(Self {
            folder: home.join("extension"),
            pairings: Pairings(home.join("profiles/extension")),
            listening: OnceCell::new(),
            waiting: Mutex::default(),
            arrived: Notify::new(),
        })
    }

    /// No port is open before this is first asked for.
    pub async fn listen(self: &Arc<Self>) -> Result<(), ToolError> {
        let start = async || {
            let listener = Listener::bind(&self.folder).await.map_err(|error| {
                let message = format!("the extension cannot be set up in {}: {error}.", self.folder.display());
                ToolError::refused(Code::FileError, message)
            })?;
            Ok(JoinSet::from_iter([welcome(Arc::downgrade(self), listener)]))
        };
        self.listening.get_or_try_init(start).await.map(drop)
    }

    /// Waits for as long as that takes.
    pub async fn take_link(&self, name: &str) -> Link {
        loop {
            let arrived = self.arrived.notified();
            if let Some(link) = self.waiting.lock().remove(name) {
                return link;
            }
            arrived.await;
        }
    }

    pub fn is_waiting(&self, name: &str) -> bool {
        self.waiting.lock().get_mut(name).is_some_and(Link::is_open)
    }

    pub fn forget(&self, name: &str) -> Result<(), ToolError> {
        let folder = self.pairings.folder_of(&self.pairings.choose(Some(name))?);
        std::fs::remove_dir_all(&folder).map_err(|error| {
            ToolError::failed(Code::FileError, format!("cannot remove {}: {error}.", folder.display()))
        })?;
        self.waiting.lock().remove(name);
        Ok(())
    }
}

async fn welcome(extension: Weak<Extension>, mut listener: Listener) {
    loop {
        let visitor = listener.next().await;
        let Some(extension) = extension.upgrade() else { return };
        let (name, verdict) = (visitor.hello.name.clone(), extension.pairings.admit(&visitor.hello));
        if let Some(link) = visitor.answer(verdict).await {
            extension.waiting.lock().insert(name, link);
            extension.arrived.notify_waiters();
        }
    }
}

impl Pairings {
    pub fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut names: Vec<String> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).filter(|name| is_name(name)).collect();
        names.sort();
        names
    }

    pub fn folder_of(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// With several, it never takes the one that happens to be running: that would decide whose accounts are used.
    pub fn choose(&self, wanted: Option<&str>) -> Result<String, ToolError> {
        let names = self.names();
        let message = match (wanted, &names[..]) {
            (None, [only]) => return Ok(only.clone()),
            (Some(wanted), _) if names.iter().any(|name| name == wanted) => return Ok(wanted.to_owned()),
            (_, []) => "no browser is paired with the extension yet. Ask the user to run `surefoot extension`.".into(),
            (Some(wanted), _) => {
                format!("no browser profile is paired as {wanted:?}. These are paired: {}.", names.join(", "))
            }
            (None, _) => format!(
                "several browser profiles are paired: {}. The user names one with --extension-profile.",
                names.join(", ")
            ),
        };
        Err(ToolError::refused(Code::NoBrowser, message))
    }

    fn admit(&self, Hello { id, name, is_pairing }: &Hello) -> Verdict {
        if !is_name(name) {
            return Verdict::Unknown;
        }
        let file = self.folder_of(name).join("id");
        match disk::read_bounded(&file, MAX_ID_BYTES) {
            Ok(known) if known == id.as_bytes() => Verdict::Paired,
            Ok(_) => Verdict::Taken,
            Err(_) if *is_pairing && disk::replace(&file, id.as_bytes()).is_ok() => Verdict::Paired,
            Err(_) => Verdict::Unknown,
        }
    }
}

fn is_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-_".contains(c);
    (1..=MAX_NAME_BYTES).contains(&name.len()) && name.chars().all(is_plain)
}
