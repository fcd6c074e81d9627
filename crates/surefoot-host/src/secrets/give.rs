//! Turns a secret's name into its value, for a document of the right origin only.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use surefoot_browser::{Action, Control, Kind, Page};
use surefoot_core::encode::clip;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::origin;
use surefoot_core::readback::{self, Likeness};
use surefoot_core::secret::totp::Totp;
use surefoot_core::secret::{in_marker, marker};
use surefoot_core::settings::Settings;

use super::{Store, Stored};
use crate::broker::Act;
use crate::call::Call;
use crate::host::Shared;
use crate::ops::{fill, read_back};
use crate::tabs::Tab;

/// A code with less time left would expire on its way, so the next one is waited for.
const MIN_CODE_SECONDS: u64 = 3;

/// A secret that an agent has named.
pub struct Named {
    name: String,
    source: Source,
}

enum Source {
    Store(Stored),
    /// A secrets file names no origin, so the first to get the value is its only one.
    File(String),
}

/// The secret that `text` names, if all of it is a name.
pub fn named(call: &Call, text: &str) -> Result<Option<Named>, Fault> {
    if crate::runs::is_data(call, text) {
        return Ok(None);
    }
    let name = in_marker(text).unwrap_or(text);
    match source_of(call.host, call.settings, name) {
        None if name != text => {
            Err(Fault::refused(Code::NotFound, format!("there is no secret {name}. toolbox lists those there are.")))
        }
        source => Ok(source.map(|source| Named { name: name.to_owned(), source })),
    }
}

pub fn is_set(host: &Shared, settings: &Settings, name: &str) -> bool {
    source_of(host, settings, name).is_some()
}

/// The store comes first, since its secrets have origins.
fn source_of(host: &Shared, settings: &Settings, name: &str) -> Option<Source> {
    let in_file = || settings.secrets.iter().find(|secret| secret.name == name);
    host.secrets.stored(name).map(Source::Store).or_else(|| in_file().map(|secret| Source::File(secret.value.clone())))
}

impl Named {
    /// The value, which is hidden from every client from now on. `origin` is that of the document that is to get it.
    pub async fn value_for(&self, act: &Act<'_>, origin: &str) -> Result<String, Fault> {
        let value = match &self.source {
            Source::File(value) => {
                let own = act.call.host.secrets.bind(&self.name, value, origin);
                if own != origin {
                    let encoder = act.tab().encoder();
                    let [own, here] = [&own, origin].map(|origin| encoder.inline(&clip(origin, 200)));
                    let message = format!(
                        "the secret {} has been given to {own}, and this is {here}. If both are right, ask the user to store it with `surefoot secret set`, with all of its origins.",
                        self.name
                    );
                    return Err(Fault::refused(Code::WrongOrigin, message));
                }
                value.clone()
            }
            Source::Store(stored) if stored.allows(origin) => self.read(act.call, stored).await?,
            Source::Store(stored) => {
                let (own, here) = (origin::listed(&stored.origins), act.tab().encoder().inline(&clip(origin, 200)));
                let message = format!(
                    "the secret {} is only for {own}, and this is {here}. If it is the right site, ask the user to run `surefoot secret set` again, with all of its origins.",
                    self.name
                );
                return Err(Fault::refused(Code::WrongOrigin, message));
            }
        };
        act.call.host.tabs.veil.add(&self.name, &value, true);
        Ok(value)
    }

    async fn read(&self, call: &Call<'_>, stored: &Stored) -> Result<String, Fault> {
        let unavailable = |cause: &str| {
            let message = format!("the secret {} cannot be read: {cause} Ask the user to see to it.", self.name);
            Fault::refused(Code::SecretUnavailable, message)
        };
        let (store, own) = (Store::new(&call.host.home, call.settings), stored.clone());
        let (answer, answered) = tokio::sync::oneshot::channel();
        std::thread::spawn(move || answer.send(store.value(&own)));
        let value = call.unless_called_off(answered).await?.map_err(|_| unavailable("its store failed."))?;
        let value = value.map_err(|cause| unavailable(&cause))?;
        if !stored.is_totp {
            return Ok(value);
        }
        let totp = Totp::parse(&value).map_err(|cause| unavailable(&format!("{cause}.")))?;
        let now = || jiff::Timestamp::now().as_second().unsigned_abs();
        let left = totp.seconds_left(now());
        if left <= MIN_CODE_SECONDS {
            call.unless_called_off(tokio::time::sleep(Duration::from_secs(left))).await?;
        }
        Ok(totp.code_at(now()))
    }
}

/// Enters a secret in a field, in place of what it holds or after it, and reads it back.
pub async fn put<'a>(act: &mut Act<'a>, mut action: Action<'a>, secret: &Named, append: bool) -> Result<(), Fault> {
    let control = action.control.clone();
    let origin = action.true_origin().await.map_err(|error| act.fault(&error))?;
    fill::check_fit(act, &control, "")?;
    let value = secret.value_for(act, &origin).await?;
    fill::check_fit(act, &control, &value)?;
    act.plain_texts.extend([secret.name.clone(), marker(&secret.name)]);
    let wanted = if append { format!("{}{value}", control.value) } else { value.clone() };
    let mut is_by_key = append || control.max_length.is_some_and(|most| most < value.chars().count());
    loop {
        act.send(action.give_secret(&value, append, is_by_key)).await?;
        let shown = read_back::value_after(act, action).await;
        let is_wrong = shown.as_ref().is_some_and(|shown| likeness(&control, &wanted, shown) == Likeness::Different);
        // Some masks, and the boxes of a code, take only one character at a time.
        if is_wrong && !is_by_key && control.kind == Kind::Line {
            let again = act.hands.prepare(control.line.reference(), surefoot_browser::Purpose::Edit, &act.traffic);
            if let Ok(again) = again.await {
                (action, is_by_key) = (again, true);
                continue;
            }
        }
        return judge(act, &control, secret, &wanted, shown);
    }
}

fn likeness(control: &Control, wanted: &str, shown: &str) -> Likeness {
    match readback::compare(wanted, shown, control.decimal_mark) {
        _ if control.input_type == "password" && wanted != shown => Likeness::Different,
        likeness => likeness,
    }
}

fn judge(act: &mut Act, control: &Control, secret: &Named, wanted: &str, shown: Option<String>) -> Result<(), Fault> {
    let (label, name) = (control.line.label(&act.tab().encoder()), &secret.name);
    act.set_verified(shown.is_some());
    let Some(shown) = shown else {
        act.draft.note(format!("{label} could not be read back, since the page moved on"));
        return Ok(());
    };
    // What the page made of it, such as a card number in groups, gives it away just as well.
    if shown.chars().count() * 2 >= wanted.chars().count() {
        act.call.host.tabs.veil.add(name, &shown, true);
    }
    if likeness(control, wanted, &shown) == Likeness::Different {
        let message = format!("{label} does not hold the secret {name}: the page changed it or cut it short.");
        return Err(Fault::failed(Code::Mismatch, message));
    }
    act.draft.note(format!("{label} holds the secret {name}"));
    act.draft.witness(label, marker(name));
    Ok(())
}

/// Puts the values in place of the names among a page tool's input, or a prompt's answer.
pub async fn fill_in(
    act: &Act<'_>,
    input: &mut Value,
    origin: impl Future<Output = Result<String, Fault>>,
) -> Result<(), Fault> {
    let (mut pending, mut wanted) = (vec![input], Vec::new());
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.values_mut()),
            Value::String(text) => wanted.extend(named(act.call, text)?.map(|secret| (secret, text))),
            _ => {}
        }
    }
    if wanted.is_empty() {
        return Ok(());
    }
    let origin = origin.await?;
    for (secret, text) in wanted {
        *text = secret.value_for(act, &origin).await?;
    }
    act.tab().page.frames.note_secret_for(&origin);
    Ok(())
}

/// A script could return a secret in a shape that no redaction knows. It reaches frames, openers and popups too.
pub(super) fn check_script(call: &Call, tab: &Tab) -> Result<(), Fault> {
    let family = |page: &Arc<Page>| {
        std::iter::successors(Some(Arc::clone(page)), |page| page.opener()).last().map(|first| first.number)
    };
    let is_near = |other: &Arc<Tab>| other.page.frames.has_secret() && family(&other.page) == family(&tab.page);
    if call.tool() == "browser_evaluate" && call.host.tabs.of(&tab.profile).iter().any(is_near) {
        let message =
            "scripts are off in a page that was given a secret, until it is left or reloaded. Use browser_read.";
        return Err(Fault::refused(Code::NotAllowed, message));
    }
    Ok(())
}
