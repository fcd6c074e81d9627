//! The connection to the user's own browser, which outlasts calls and clients.

use std::sync::Arc;
use std::time::Duration;

use surefoot_browser::Browser;
use surefoot_core::context::Endpoint;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::settings::Settings;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout_at};

use super::Profile;
use crate::state::numbers::Numbers;

/// Leaves a call the time to do its work afterwards.
const LONGEST_WAIT_MS: u64 = 30_000;
/// A running extension looks for its host twice a second.
const EXTENSION_WAIT_MS: u64 = 10_000;

/// A connection that is being made. Chrome asks its user about each one, so a call that gives up leaves it for the next.
#[derive(Default)]
pub struct Connecting(tokio::sync::Mutex<Option<JoinHandle<Connected>>>);

type Connected = Result<Arc<Browser>, String>;

impl Profile {
    pub fn endpoint<'a>(&self, settings: &'a Settings) -> Option<&'a Endpoint> {
        settings.attach.endpoint.as_ref().filter(|_| self.name == super::ATTACHED || self.paired_name().is_some())
    }

    /// Set for a browser profile with our extension.
    pub fn paired_name(&self) -> Option<&str> {
        self.name.strip_prefix(super::EXTENSION_PREFIX)
    }

    pub(super) async fn attach(
        &self,
        endpoint: &Endpoint,
        settings: &Settings,
        numbers: &Arc<Numbers>,
    ) -> Result<Arc<Browser>, ToolError> {
        if let Some(name) = self.paired_name() {
            return self.await_extension(name, settings, numbers).await;
        }
        let wait = wait_ms(settings, LONGEST_WAIT_MS);
        let connected = async {
            let mut attempt = self.connecting.0.lock().await;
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
        let connected = connected.map_err(|_| ToolError::refused(Code::AwaitingConsent, waiting))?;
        connected.map_err(|message| ToolError::refused(Code::NoBrowser, message))
    }

    async fn await_extension(
        &self,
        name: &str,
        settings: &Settings,
        numbers: &Arc<Numbers>,
    ) -> Result<Arc<Browser>, ToolError> {
        self.extension.listen().await?;
        let connected = async {
            let _starting = self.starting.lock().await;
            loop {
                if let Some(browser) = self.running() {
                    return Ok(browser);
                }
                let link = self.extension.take_link(name).await;
                if let Some(browser) = Browser::through_extension(link, settings, numbers.clone()).await {
                    super::launch::apply_context(&browser).await?;
                    *self.browser.lock() = Some(browser);
                }
            }
        };
        let absent = |_| {
            Err(format!(
                "the extension in the browser profile {name} has not connected. Ask the user to open that browser, and to check that the extension is on."
            ))
        };
        let wait = wait_ms(settings, EXTENSION_WAIT_MS);
        let connected =
            timeout_at(Instant::now() + Duration::from_millis(wait), connected).await.unwrap_or_else(absent);
        connected.map_err(|message: String| ToolError::refused(Code::NoBrowser, message))
    }
}

async fn connect(endpoint: Endpoint, settings: Settings, numbers: Arc<Numbers>) -> Connected {
    let browser = Browser::attach(&endpoint, &settings, numbers).await.map_err(|error| error.to_string())?;
    super::launch::apply_context(&browser).await?;
    Ok(browser)
}

fn wait_ms(settings: &Settings, usual: u64) -> u64 {
    settings.attach.timeout.filter(|ms| (1..LONGEST_WAIT_MS).contains(ms)).unwrap_or(usual)
}
