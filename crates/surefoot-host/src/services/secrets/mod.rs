//! The secrets that this host knows of: it hides them from every client, and gives them only to their origins.

mod command;
pub mod give;
mod keychain;
mod store;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use surefoot_core::origin;
use surefoot_core::secret::totp::Totp;
use surefoot_core::secret::{Redactor, Secret};
use surefoot_core::settings::Settings;
use surefoot_core::snapshot::Node;

use self::give::BoundSecret;
use crate::state::tab::{SharedRedactor, Tab};

pub use self::store::{SecretStore, StoredSecret};

/// A locked keychain must not hold up a call that needs no secret. Its values are hidden as soon as they come.
const LOAD_WAIT: Duration = Duration::from_secs(2);
const MAX_NAMES_SHOWN: usize = 20;

const MAX_CLIENT_REDACTORS: usize = 16;

pub struct Secrets {
    home: PathBuf,
    pub redactor: SharedRedactor,
    loading: tokio::sync::Mutex<()>,
    /// `None` until the first call.
    stored: Mutex<Option<Result<BTreeMap<String, StoredSecret>, String>>>,
    client_redactors: Mutex<Vec<ClientRedactor>>,
    /// The origin that first got each secret of a file, by its name and value.
    bound: Mutex<BTreeMap<(String, String), String>>,
}

/// For the secrets and address parameters that a client brings in its settings.
struct ClientRedactor {
    secrets: Vec<Secret>,
    parameters: Vec<String>,
    redactor: Arc<Redactor>,
}

impl Secrets {
    pub fn new(home: &Path, redactor: SharedRedactor) -> Self {
        Self {
            home: home.to_owned(),
            redactor,
            loading: tokio::sync::Mutex::default(),
            stored: Mutex::default(),
            client_redactors: Mutex::default(),
            bound: Mutex::default(),
        }
    }

    /// Reads the store, once for the life of the host.
    pub async fn load_once(&self, settings: &Settings) {
        let _loading = self.loading.lock().await;
        if self.stored.lock().is_none() {
            self.load(settings).await;
        }
    }

    pub async fn load(&self, settings: &Settings) {
        let store = SecretStore::new(&self.home, settings);
        let listed = store.list();
        let mut all: Vec<(String, StoredSecret)> = listed.clone().unwrap_or_default().into_iter().collect();
        *self.stored.lock() = Some(listed);
        if all.is_empty() {
            return;
        }
        all.sort_by_key(|(_, stored)| stored.is_in_keychain());
        let redactor = self.redactor.clone();
        let (done, is_done) = tokio::sync::oneshot::channel::<()>();
        // Not on the runtime's pool, which the host waits for as it exits.
        std::thread::spawn(move || {
            for (name, stored) in all {
                let Ok(value) = store.value(&stored) else { continue };
                redactor.add(&name, &value, false);
                if stored.is_totp
                    && let Ok(totp) = Totp::parse(&value)
                {
                    redactor.add(&name, &totp.seed, false);
                }
            }
            drop(done);
        });
        _ = tokio::time::timeout(LOAD_WAIT, is_done).await;
    }

    /// Why the stored secrets cannot be used.
    pub fn load_error(&self) -> Option<String> {
        Some(format!("No stored secret can be used: {}", self.stored.lock().as_ref()?.as_ref().err()?))
    }

    /// From now on, the tab also hides what this client's settings name.
    pub fn hide_in(&self, tab: &Tab, settings: &Settings) {
        if let Some(redactor) = self.client_redactor(settings) {
            tab.add_redactor(redactor);
        }
    }

    /// All that is hidden from a client with these settings.
    pub fn redactors(&self, settings: &Settings) -> Vec<Arc<Redactor>> {
        let all = [self.redactor.now()].into_iter().chain(self.client_redactor(settings));
        all.filter(|redactor| !redactor.is_empty()).collect()
    }

    /// The names of the secrets that a page may be given, if it has a text field.
    pub fn names_for_page(&self, settings: &Settings, tab: &Tab, nodes: &[Node]) -> Option<String> {
        let usable = self.usable(settings);
        if usable.is_empty() || !nodes.iter().flat_map(Node::walk).any(|node| node.role == "textbox") {
            return None;
        }
        let origins = tab.page.frames.origins();
        let here = usable.iter().filter(|(name, stored)| match stored {
            Some(stored) => origins.iter().any(|origin| stored.allows(origin)),
            None => self.bound_origin(name, settings).is_none_or(|own| origins.contains(&own)),
        });
        joined(here.map(|(name, stored)| label(name, stored.as_ref())).collect())
    }

    /// Every name, with where its secret may go.
    pub fn names_with_origins(&self, settings: &Settings) -> Option<String> {
        let line = |(name, stored): (String, Option<BoundSecret>)| {
            let origins = match &stored {
                Some(stored) => origin::listed(stored.origins()),
                None => self.bound_origin(&name, settings).unwrap_or("the first site that gets it".into()),
            };
            format!("{} for {origins}", label(&name, stored.as_ref()))
        };
        joined(self.usable(settings).into_iter().map(line).collect())
    }

    fn client_redactor(&self, settings: &Settings) -> Option<Arc<Redactor>> {
        let Settings { secrets, redact_url_params: parameters, .. } = settings;
        if secrets.is_empty() && parameters.is_empty() {
            return None;
        }
        let mut known = self.client_redactors.lock();
        if let Some(own) = known.iter().find(|own| own.secrets == *secrets && own.parameters == *parameters) {
            return Some(Arc::clone(&own.redactor));
        }
        let mut redactor = Redactor::with_parameters(parameters);
        for secret in secrets {
            redactor.add(&secret.name, &secret.value, false);
        }
        let redactor = Arc::new(redactor);
        known.insert(
            0,
            ClientRedactor {
                secrets: secrets.clone(),
                parameters: parameters.clone(),
                redactor: Arc::clone(&redactor),
            },
        );
        known.truncate(MAX_CLIENT_REDACTORS);
        Some(redactor)
    }

    fn stored(&self, name: &str) -> Option<StoredSecret> {
        self.stored.lock().as_ref()?.as_ref().ok()?.get(name).cloned()
    }

    /// Gives the secret's origin, which is `origin` if it had none.
    fn bind(&self, name: &str, value: &str, origin: &str) -> String {
        self.bound.lock().entry((name.to_owned(), value.to_owned())).or_insert_with(|| origin.to_owned()).clone()
    }

    fn bound_origin(&self, name: &str, settings: &Settings) -> Option<String> {
        let secret = settings.secrets.iter().find(|secret| secret.name == name)?;
        self.bound.lock().get(&(name.to_owned(), secret.value.clone())).cloned()
    }

    /// Each name with its origins, which a secret from a file does not have.
    fn usable(&self, settings: &Settings) -> BTreeMap<String, Option<BoundSecret>> {
        let stored = self.stored.lock().clone().and_then(Result::ok).unwrap_or_default();
        let from_file = settings.secrets.iter().map(|secret| (secret.name.clone(), None));
        let commands = settings.secret_commands.clone().into_iter();
        let by_command = commands.map(|(name, command)| (name, Some(BoundSecret::Command(command))));
        let stored = stored.into_iter().map(|(name, stored)| (name, Some(BoundSecret::Stored(stored))));
        from_file.chain(by_command).chain(stored).collect()
    }
}

fn label(name: &str, stored: Option<&BoundSecret>) -> String {
    format!("{name}{}", if stored.is_some_and(BoundSecret::is_totp) { " (one-time code)" } else { "" })
}

fn joined(mut labels: Vec<String>) -> Option<String> {
    let more = labels.len().saturating_sub(MAX_NAMES_SHOWN);
    labels.truncate(MAX_NAMES_SHOWN);
    labels.extend((more > 0).then(|| format!("and {more} more")));
    (!labels.is_empty()).then(|| labels.join(", "))
}
