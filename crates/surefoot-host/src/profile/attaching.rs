//! The user's own browser: one connection that outlasts calls and clients, and tabs that are entered when they are used.

use std::sync::Arc;
use std::time::Duration;

use surefoot_browser::Browser;
use surefoot_core::context::Endpoint;
use surefoot_core::encode::Encoder;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::settings::Settings;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout_at};

use super::{Profile, starting};
use crate::explain;
use crate::host::Shared;
use crate::numbers::Numbers;
use crate::tabs::{self, Tab};

pub const ATTACHED: &str = "attached";
/// It leaves a call the time to do its work afterwards.
const LONGEST_WAIT_MS: u64 = 30_000;
const REST_WAIT: Duration = Duration::from_secs(2);

/// A connection that is being made. Chrome asks its user about each one, so a call that gives up leaves it for the next.
#[derive(Default)]
pub struct Attempt(tokio::sync::Mutex<Option<JoinHandle<Connected>>>);

type Connected = Result<Arc<Browser>, String>;

impl Profile {
    pub(super) fn endpoint<'a>(&self, settings: &'a Settings) -> Option<&'a Endpoint> {
        settings.attach.endpoint.as_ref().filter(|_| self.name == ATTACHED)
    }

    pub(super) async fn attach(
        &self,
        endpoint: &Endpoint,
        settings: &Settings,
        numbers: &Arc<Numbers>,
    ) -> Result<Arc<Browser>, Fault> {
        let wait = settings.attach.timeout.filter(|ms| (1..LONGEST_WAIT_MS).contains(ms)).unwrap_or(LONGEST_WAIT_MS);
        let connected = async {
            let mut attempt = self.attempt.0.lock().await;
            if let Some(browser) = self.running() {
                return Ok(browser);
            }
            let start = || tokio::spawn(connect(endpoint.clone(), settings.clone(), Arc::clone(numbers)));
            let ended = attempt.get_or_insert_with(start).await;
            *attempt = None;
            let browser = ended.unwrap_or_else(|error| Err(error.to_string()))?;
            *self.browser.lock() = Some(Arc::clone(&browser));
            Ok::<_, String>(browser)
        };
        let waiting = "waiting for consent: the browser has not accepted the connection yet. Ask the user to choose \
                       Allow in its prompt, and call again. The request stays open, so it will not ask twice.";
        let connected = timeout_at(Instant::now() + Duration::from_millis(wait), connected).await;
        let connected = connected.map_err(|_| Fault::refused(Code::AwaitingConsent, waiting))?;
        connected.map_err(|message| Fault::refused(Code::NoBrowser, message))
    }
}

async fn connect(endpoint: Endpoint, settings: Settings, numbers: Arc<Numbers>) -> Connected {
    let browser = Browser::attach(&endpoint, &settings, numbers).await.map_err(|error| error.to_string())?;
    starting::furnish(&browser).await?;
    Ok(browser)
}

/// The tab itself, or its usable form if it was only listed.
pub async fn entered(host: &Shared, tab: Arc<Tab>) -> Result<Arc<Tab>, Fault> {
    let Some(browser) = tab.profile.running().filter(|_| !tab.page.is_connected()) else { return Ok(tab) };
    host.desk.check_address(&tab.page.status().url)?;
    browser.connect_tab(&tab.page).await.map_err(|error| explain::fault(&error, &Encoder::default()))?;
    tabs::by_name(&tab.name(), &host.tabs.of(&tab.profile))
}

/// The tab that the user is looking at in their own browser.
pub async fn in_front(host: &Shared, profile: &Arc<Profile>) -> Result<Option<Arc<Tab>>, Fault> {
    let Some(browser) = profile.running().filter(|browser| browser.is_attached()) else { return Ok(None) };
    let number = browser.page_in_front().await;
    match host.tabs.of(profile).into_iter().find(|tab| Some(tab.page.number) == number) {
        Some(tab) => entered(host, tab).await.map(Some),
        None => Ok(None),
    }
}

/// Gives back the tabs of a client that has gone, once what it sent has been answered.
pub fn leave_tabs(host: &Arc<Shared>, settings: &Settings, session: &crate::client::Session) {
    if settings.attach.endpoint.is_none() {
        return;
    }
    let Ok(profile) = host.profile(Some(ATTACHED), settings, session) else { return };
    let client = session.id;
    let is_left =
        move |tab: &Tab| tab.state.lock().holder.is_some_and(|holder| holder.client == client && holder.task.is_none());
    for tab in host.tabs.of(&profile).into_iter().filter(|tab| is_left(tab)) {
        tokio::spawn(async move {
            tab.page.wait_until_idle().await;
            tab.profile.running().filter(|_| is_left(&tab)).inspect(|browser| browser.disconnect_tab(&tab.page));
        });
    }
}

/// Returns whether the tab is in the user's own browser, where it stays open.
pub async fn give_back(tab: &Tab) -> bool {
    let Some(browser) = tab.profile.running().filter(|browser| browser.is_attached()) else { return false };
    _ = tokio::time::timeout(REST_WAIT, tab.page.wait_until_idle()).await;
    browser.disconnect_tab(&tab.page);
    true
}

/// For an operation that removes the cookies of every site.
pub fn spare_logins(tab: &Tab) -> Result<(), Fault> {
    let message = "this would sign the user out of every site in their own browser. Use browser_cookie_delete.";
    let is_attached = tab.profile.running().is_some_and(|browser| browser.is_attached());
    if is_attached { Err(Fault::refused(Code::NotAllowed, message)) } else { Ok(()) }
}
