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

/// A connection that is being made. Chrome asks its user about each one, so a call that gives up leaves it for the next.
#[derive(Default)]
pub struct Connecting(tokio::sync::Mutex<Option<JoinHandle<Connected>>>);

type Connected = Result<Arc<Browser>, String>;

impl Profile {
    pub fn endpoint<'a>(&self, settings: &'a Settings) -> Option<&'a Endpoint> {
        settings.attach.endpoint.as_ref().filter(|_| self.name == super::ATTACHED)
    }

    pub(super) async fn attach(
        &self,
        endpoint: &Endpoint,
        settings: &Settings,
        numbers: &Arc<Numbers>,
    ) -> Result<Arc<Browser>, ToolError> {
        let wait = settings.attach.timeout.filter(|ms| (1..LONGEST_WAIT_MS).contains(ms)).unwrap_or(LONGEST_WAIT_MS);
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
}

async fn connect(endpoint: Endpoint, settings: Settings, numbers: Arc<Numbers>) -> Connected {
    let browser = Browser::attach(&endpoint, &settings, numbers).await.map_err(|error| error.to_string())?;
    super::launch::apply_context(&browser).await?;
    Ok(browser)
}
