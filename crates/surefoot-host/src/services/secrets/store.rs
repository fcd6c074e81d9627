//! The secrets that a person has set. `secrets.json` in the home lists them, with the values that no keychain took.
//!
//! Calls block. Errors are whole sentences, and hold no value.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use surefoot_core::origin::Pattern;
use surefoot_core::secret::MAX_SECRETS;
use surefoot_core::settings::{self, Settings};

use super::keychain::Keychain;
use crate::support::disk;

const VERSION: u32 = 1;

pub struct SecretStore {
    file: PathBuf,
    keychain: Keychain,
    choice: settings::SecretStore,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct StoredSecret {
    pub origins: Vec<Pattern>,
    /// The value is a seed, and what is typed is its code of the moment.
    #[serde(rename = "totp", default)]
    pub is_totp: bool,
    #[serde(flatten)]
    location: Location,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "store", rename_all = "lowercase")]
enum Location {
    File { value: String },
    Keychain { account: String },
}

#[derive(Serialize, Deserialize)]
struct Index {
    version: u32,
    secrets: BTreeMap<String, StoredSecret>,
}

impl StoredSecret {
    pub fn is_in_keychain(&self) -> bool {
        matches!(self.location, Location::Keychain { .. })
    }
}

impl SecretStore {
    pub fn new(home: &Path, settings: &Settings) -> Self {
        let keychain = Keychain::new(&settings.environment);
        Self { file: home.join("secrets.json"), keychain, choice: settings.secret_store }
    }

    pub fn list(&self) -> Result<BTreeMap<String, StoredSecret>, String> {
        #[derive(Deserialize)]
        struct Head {
            version: u32,
        }
        let file = self.file.display();
        let bytes = match std::fs::read(&self.file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(BTreeMap::new()),
            read => read.map_err(|error| format!("cannot read {file}: {error}."))?,
        };
        // The parser's own words may quote a value.
        let broken = |error: serde_json::Error| {
            format!(
                "{file}, line {}: it is damaged. Correct it, or move it away and set the secrets again.",
                error.line()
            )
        };
        if serde_json::from_slice::<Head>(&bytes).map_err(broken)?.version > VERSION {
            return Err(format!("{file} was written by a newer surefoot. Upgrade to use its secrets."));
        }
        Ok(serde_json::from_slice::<Index>(&bytes).map_err(broken)?.secrets)
    }

    pub fn value(&self, stored: &StoredSecret) -> Result<String, String> {
        match &stored.location {
            Location::File { value } => Ok(value.clone()),
            Location::Keychain { account } => self
                .keychain
                .get(account)
                .map_err(|cause| format!("{} did not give the value: {cause}.", Keychain::NAME)),
        }
    }

    /// Adds or replaces a secret, and says where it is kept: "in ...".
    pub fn set(
        &self,
        name: &str,
        value: &str,
        origins: &[Pattern],
        is_totp: bool,
    ) -> Result<(StoredSecret, String), String> {
        let _turn = self.lock()?;
        let mut secrets = self.list()?;
        if secrets.len() >= MAX_SECRETS && !secrets.contains_key(name) {
            return Err(format!("there are {MAX_SECRETS} secrets already. Remove one first."));
        }
        // A new entry each time, so that a new value is never left bound to the old one's origins.
        let account = format!("{name}@{}", jiff::Timestamp::now().as_microsecond());
        let in_file = |why: String| {
            let shown = format!("in {}, which only you can read and which is not encrypted{why}", self.file.display());
            (Location::File { value: value.to_owned() }, shown)
        };
        let (location, told) =
            match (self.choice != settings::SecretStore::File).then(|| self.keychain.set(&account, value)) {
                None => in_file(String::new()),
                Some(Ok(())) => (Location::Keychain { account }, format!("in {}", Keychain::NAME)),
                Some(Err(cause)) if self.choice == settings::SecretStore::Auto => {
                    in_file(format!(" (no keychain took it: {cause})"))
                }
                Some(Err(cause)) => {
                    return Err(format!(
                        "{} did not store it: {cause}. To keep it in a file instead, pass --secret-store file.",
                        Keychain::NAME
                    ));
                }
            };
        let stored = StoredSecret { origins: origins.to_vec(), is_totp, location };
        let former = secrets.insert(name.to_owned(), stored.clone());
        self.write(secrets).inspect_err(|_| drop(self.forget(&stored)))?;
        former.inspect(|former| drop(self.forget(former)));
        Ok((stored, told))
    }

    /// False if there was none of that name.
    pub fn remove(&self, name: &str) -> Result<bool, String> {
        let _turn = self.lock()?;
        let mut secrets = self.list()?;
        let Some(former) = secrets.remove(name) else { return Ok(false) };
        self.write(secrets)?;
        let left =
            |cause| format!("{name} can no longer be used, but remove it from {} by hand: {cause}.", Keychain::NAME);
        self.forget(&former).map(|()| true).map_err(left)
    }

    fn forget(&self, stored: &StoredSecret) -> Result<(), String> {
        match &stored.location {
            Location::File { .. } => Ok(()),
            Location::Keychain { account } => self.keychain.remove(account),
        }
    }

    fn write(&self, secrets: BTreeMap<String, StoredSecret>) -> Result<(), String> {
        let bytes = serde_json::to_vec_pretty(&Index { version: VERSION, secrets }).unwrap_or_default();
        disk::replace(&self.file, &bytes)
            .and_then(|()| std::fs::File::options().write(true).open(&self.file)?.sync_all())
            .map_err(|error| format!("cannot write {}: {error}.", self.file.display()))
    }

    /// Two commands at once would each drop the other's change.
    fn lock(&self) -> Result<std::fs::File, String> {
        let path = self.file.with_extension("lock");
        let locked = std::fs::File::create(&path).and_then(|file| file.lock().map(|()| file));
        locked.map_err(|error| format!("cannot lock {}: {error}.", path.display()))
    }
}
