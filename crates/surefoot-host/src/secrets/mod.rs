//! The secrets that this host knows of: it hides them from every client, and gives them only to their origins.

pub mod give;
mod keychain;
mod store;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use surefoot_browser::Snapshot;
use surefoot_core::fault::Fault;
use surefoot_core::origin;
use surefoot_core::receipt::Reply;
use surefoot_core::secret::totp::Totp;
use surefoot_core::secret::{Secret, Veil};
use surefoot_core::settings::Settings;
use surefoot_core::view::Node;

pub use self::store::{Store, Stored};
use crate::call::Call;
use crate::draft::{Draft, Section};
use crate::host::Shared;
use crate::tabs::Tab;

/// A locked keychain must not hold up a call that needs no secret. Its values are hidden as soon as they come.
const LOAD_WAIT: Duration = Duration::from_secs(2);
const MAX_CLIENT_VEILS: usize = 16;
const MAX_NAMES_SHOWN: usize = 20;

/// What is hidden from every client. A value stays in it after its secret is removed, since a page may still have it.
#[derive(Clone, Default)]
pub struct SharedVeil(Arc<Mutex<Arc<Veil>>>);

#[derive(Default)]
pub struct Secrets {
    loading: tokio::sync::Mutex<()>,
    /// `None` until the first call.
    stored: Mutex<Option<Result<BTreeMap<String, Stored>, String>>>,
    /// For the secrets and address parameters that clients bring in their settings.
    client_veils: Mutex<Vec<ClientVeil>>,
    /// The origin that first got each secret of a file, by its name and value.
    bound: Mutex<BTreeMap<(String, String), String>>,
}

struct ClientVeil {
    secrets: Vec<Secret>,
    parameters: Vec<String>,
    veil: Arc<Veil>,
}

impl SharedVeil {
    pub fn now(&self) -> Arc<Veil> {
        Arc::clone(&self.0.lock())
    }

    fn add(&self, name: &str, value: &str, is_given: bool) {
        Arc::make_mut(&mut self.0.lock()).add(name, value, is_given);
    }
}

/// Reads the store, once for the life of the host.
pub async fn load_once(host: &Shared, settings: &Settings) {
    let _loading = host.secrets.loading.lock().await;
    if host.secrets.stored.lock().is_none() {
        load(host, settings).await;
    }
}

pub async fn load(host: &Shared, settings: &Settings) {
    let (store, veil) = (Store::new(&host.home, settings), host.tabs.veil.clone());
    let listed = store.list();
    let mut all: Vec<(String, Stored)> = listed.clone().unwrap_or_default().into_iter().collect();
    *host.secrets.stored.lock() = Some(listed);
    if all.is_empty() {
        return;
    }
    all.sort_by_key(|(_, stored)| stored.is_in_keychain());
    let (done, is_done) = tokio::sync::oneshot::channel::<()>();
    // Not on the runtime's pool, which the host waits for as it exits.
    std::thread::spawn(move || {
        for (name, stored) in all {
            let Ok(value) = store.value(&stored) else { continue };
            veil.add(&name, &value, false);
            Totp::parse(&value).ok().filter(|_| stored.is_totp).inspect(|totp| veil.add(&name, &totp.seed, false));
        }
        drop(done);
    });
    _ = tokio::time::timeout(LOAD_WAIT, is_done).await;
}

impl Secrets {
    fn stored(&self, name: &str) -> Option<Stored> {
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

    /// Why the stored secrets cannot be used.
    pub fn trouble(&self) -> Option<String> {
        Some(format!("No stored secret can be used: {}", self.stored.lock().as_ref()?.as_ref().err()?))
    }

    fn veil_of(&self, settings: &Settings) -> Option<Arc<Veil>> {
        let (secrets, parameters) = (&settings.secrets, &settings.redact_url_params);
        if secrets.is_empty() && parameters.is_empty() {
            return None;
        }
        let mut known = self.client_veils.lock();
        if let Some(own) = known.iter().find(|own| own.secrets == *secrets && own.parameters == *parameters) {
            return Some(Arc::clone(&own.veil));
        }
        let mut veil = Veil::with_parameters(parameters);
        secrets.iter().for_each(|secret| veil.add(&secret.name, &secret.value, false));
        let veil = Arc::new(veil);
        known.insert(
            0,
            ClientVeil { secrets: secrets.clone(), parameters: parameters.clone(), veil: Arc::clone(&veil) },
        );
        known.truncate(MAX_CLIENT_VEILS);
        Some(veil)
    }

    /// Each name with its origins, which a secret from a file does not have.
    fn usable(&self, settings: &Settings) -> BTreeMap<String, Option<Stored>> {
        let stored = self.stored.lock().clone().and_then(Result::ok).unwrap_or_default();
        let from_file = settings.secrets.iter().map(|secret| (secret.name.clone(), None));
        from_file.chain(stored.into_iter().map(|(name, stored)| (name, Some(stored)))).collect()
    }
}

/// Comes before a call uses a tab, which from now on also hides what this client's settings name.
pub fn admit(call: &Call, tab: &Tab) -> Result<(), Fault> {
    call.host.secrets.veil_of(call.settings).into_iter().for_each(|veil| tab.state.lock().encoder.draw(veil));
    give::check_script(call, tab)
}

/// The last exit, for whatever did not pass a tab's encoder.
pub fn seal(host: &Shared, settings: &Settings, mut reply: Reply) -> Reply {
    host.tabs.veil.now().seal(&mut reply);
    host.secrets.veil_of(settings).inspect(|veil| veil.seal(&mut reply));
    reply
}

fn label(name: &str, stored: Option<&Stored>) -> String {
    format!("{name}{}", if stored.is_some_and(|stored| stored.is_totp) { " (one-time code)" } else { "" })
}

fn joined(mut labels: Vec<String>) -> Option<String> {
    let more = labels.len().saturating_sub(MAX_NAMES_SHOWN);
    labels.truncate(MAX_NAMES_SHOWN);
    labels.extend((more > 0).then(|| format!("and {more} more")));
    (!labels.is_empty()).then(|| labels.join(", "))
}

/// On arrival at a page with a text field: the secrets that it may be given.
pub fn announce(call: &Call, tab: &Tab, sight: &Snapshot, draft: &mut Draft) {
    let usable = call.host.secrets.usable(call.settings);
    if usable.is_empty() || !sight.nodes.iter().flat_map(Node::walk).any(|node| node.role == "textbox") {
        return;
    }
    let origins = tab.page.frames.origins();
    let here = usable.iter().filter(|(name, stored)| match stored {
        Some(stored) => origins.iter().any(|origin| stored.allows(origin)),
        None => call.host.secrets.bound_origin(name, call.settings).is_none_or(|own| origins.contains(&own)),
    });
    if let Some(names) = joined(here.map(|(name, stored)| label(name, stored.as_ref())).collect()) {
        draft.add(Section::Page, format!("- Secrets (type the name as the text): {names}"));
    }
}

/// For toolbox: every name, with where it may go.
pub fn list(call: &Call, draft: &mut Draft) {
    let line = |(name, stored): (String, Option<Stored>)| {
        let origins = match &stored {
            Some(stored) => origin::listed(&stored.origins),
            None => {
                call.host.secrets.bound_origin(&name, call.settings).unwrap_or("the first site that gets it".into())
            }
        };
        format!("{} for {origins}", label(&name, stored.as_ref()))
    };
    if let Some(names) = joined(call.host.secrets.usable(call.settings).into_iter().map(line).collect()) {
        draft.note(format!("secrets, typed by name: {names}"));
    }
}
