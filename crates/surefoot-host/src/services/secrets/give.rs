//! Turns a secret's name into its value, for a document of the right origin only.

use std::sync::Arc;
use std::time::Duration;

use surefoot_browser::Page;
use surefoot_core::encode::{Encoder, clip};
use surefoot_core::error::{Code, ToolError};
use surefoot_core::origin::{self, Pattern};
use surefoot_core::secret::totp::Totp;
use surefoot_core::secret::{SecretCommand, in_marker};
use surefoot_core::settings::Settings;

use super::{SecretStore, Secrets, StoredSecret, command};
use crate::state::caller::Caller;
use crate::state::tab::Tab;
use crate::state::tabs::Tabs;

/// A code with less time left would expire on its way, so the next one is waited for.
const MIN_CODE_SECONDS: u64 = 3;

/// A secret that an agent has named.
pub struct NamedSecret {
    pub name: String,
    source: Source,
}

enum Source {
    Bound(BoundSecret),
    /// A secrets file names no origin, so the first to get the value is its only one.
    File(String),
}

/// A secret whose origins a person has named.
#[derive(Clone)]
pub(super) enum BoundSecret {
    Stored(StoredSecret),
    Command(SecretCommand),
}

impl BoundSecret {
    pub fn origins(&self) -> &[Pattern] {
        match self {
            Self::Stored(stored) => &stored.origins,
            Self::Command(command) => &command.origins,
        }
    }

    pub fn is_totp(&self) -> bool {
        match self {
            Self::Stored(stored) => stored.is_totp,
            Self::Command(command) => command.is_totp,
        }
    }

    pub fn allows(&self, origin: &str) -> bool {
        self.origins().iter().any(|pattern| pattern.matches(origin))
    }
}

impl Secrets {
    /// The secret that `text` names, if all of it is a name.
    pub fn named(&self, settings: &Settings, text: &str) -> Result<Option<NamedSecret>, ToolError> {
        let name = in_marker(text).unwrap_or(text);
        match self.source_of(settings, name) {
            None if name != text => Err(ToolError::refused(
                Code::NotFound,
                format!("there is no secret {name}. toolbox lists those there are."),
            )),
            source => Ok(source.map(|source| NamedSecret { name: name.to_owned(), source })),
        }
    }

    pub fn is_set(&self, settings: &Settings, name: &str) -> bool {
        self.source_of(settings, name).is_some()
    }

    /// The value, which is hidden from every client from now on. `origin` is that of the document that is to get it.
    pub async fn value_for(
        &self,
        secret: &NamedSecret,
        origin: &str,
        caller: &Caller<'_>,
        encoder: &Encoder,
    ) -> Result<String, ToolError> {
        let name = &secret.name;
        let shown = |origin: &str| encoder.inline(&clip(origin, 200));
        let here = shown(origin);
        let value = match &secret.source {
            Source::File(value) => {
                let own = self.bind(name, value, origin);
                if own != origin {
                    let message = format!(
                        "the secret {name} has been given to {}, and this is {here}. If both are right, ask the user to store it with `surefoot secret set`, with all of its origins.",
                        shown(&own)
                    );
                    return Err(ToolError::refused(Code::WrongOrigin, message));
                }
                value.clone()
            }
            Source::Bound(bound) if bound.allows(origin) => self.read(name, bound, caller).await?,
            Source::Bound(bound) => {
                let remedy = match bound {
                    BoundSecret::Stored(_) => "run `surefoot secret set` again, with all of its origins",
                    BoundSecret::Command(_) => "add it to the secret's origins in their config.toml",
                };
                let message = format!(
                    "the secret {name} is only for {}, and this is {here}. If it is the right site, ask the user to {remedy}.",
                    origin::listed(bound.origins())
                );
                return Err(ToolError::refused(Code::WrongOrigin, message));
            }
        };
        self.redactor.add(name, &value, true);
        Ok(value)
    }

    /// A secret with origins comes before one without.
    fn source_of(&self, settings: &Settings, name: &str) -> Option<Source> {
        let by_command = || settings.secret_commands.get(name).cloned().map(BoundSecret::Command);
        let in_file = || settings.secrets.iter().find(|secret| secret.name == name);
        let bound = self.stored(name).map(BoundSecret::Stored).or_else(by_command);
        bound.map(Source::Bound).or_else(|| in_file().map(|secret| Source::File(secret.value.clone())))
    }

    async fn read(&self, name: &str, bound: &BoundSecret, caller: &Caller<'_>) -> Result<String, ToolError> {
        let unavailable = |cause: &str| {
            let message = format!("the secret {name} cannot be read: {cause} Ask the user to fix that.");
            ToolError::refused(Code::SecretUnavailable, message)
        };
        let value = match bound {
            BoundSecret::Stored(stored) => {
                let store = SecretStore::new(&self.home, caller.settings);
                let own = stored.clone();
                let (answer, answered) = tokio::sync::oneshot::channel();
                std::thread::spawn(move || answer.send(store.value(&own)));
                caller.cancellable(answered).await?.map_err(|_| unavailable("its store failed."))?
            }
            BoundSecret::Command(own) => caller.cancellable(command::value(own, caller.settings, &self.home)).await?,
        };
        let value = value.map_err(|cause| unavailable(&cause))?;
        if !bound.is_totp() {
            return Ok(value);
        }
        let totp = Totp::parse(&value).map_err(|cause| unavailable(&format!("{cause}.")))?;
        let now = || jiff::Timestamp::now().as_second().unsigned_abs();
        let left = totp.seconds_left(now());
        if left <= MIN_CODE_SECONDS {
            caller.cancellable(tokio::time::sleep(Duration::from_secs(left))).await?;
        }
        Ok(totp.code_at(now()))
    }
}

/// A script could return a secret in a shape that no redaction knows. It reaches frames, openers and popups too.
pub fn check_script(tab: &Tab, tabs: &Tabs) -> Result<(), ToolError> {
    let family = |page: &Arc<Page>| {
        std::iter::successors(Some(Arc::clone(page)), |page| page.opener()).last().map(|first| first.number)
    };
    let is_near = |other: &Arc<Tab>| other.page.frames.has_secret() && family(&other.page) == family(&tab.page);
    if tabs.of(&tab.profile).iter().any(is_near) {
        let message =
            "scripts are off in a page that was given a secret, until it is left or reloaded. Use browser_read.";
        return Err(ToolError::refused(Code::NotAllowed, message));
    }
    Ok(())
}
