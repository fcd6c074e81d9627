//! A tab that lasts for one call. It is opened through the broker for a stand-in client, so that the caller's current
//! tab, and what it has seen, stay as they were.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use surefoot_core::fault::{Code, Fault};
use surefoot_core::settings::Settings;
use tokio::time::{Instant, sleep_until, timeout};

use crate::broker;
use crate::call::{self, Call, Caller};
use crate::client::Session;
use crate::host::Shared;
use crate::ops::invalid;
use crate::profile::ISOLATED;
use crate::tabs::{self, Need, Place, Tab};

const MAX_WAIT_SECONDS: f64 = 20.0;
/// Left of the call's time for reading the page.
const READING_TIME: Duration = Duration::from_secs(4);
const CLOSING_TIME: Duration = Duration::from_secs(3);
const MAX_DIALOGS: usize = 5;

pub struct Visit<'a> {
    caller: Caller<'a>,
    place: Place,
}

pub fn wait_of(seconds: Option<f64>) -> Result<Duration, Fault> {
    let seconds = Some(seconds.unwrap_or_default()).filter(|seconds| (0.0..=MAX_WAIT_SECONDS).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| invalid(format!("wait is in seconds, from 0 to {MAX_WAIT_SECONDS}.")))
}

/// A client with no tab and no task. If `settings` are isolated, it has the throwaway profile of `owner`.
pub fn stand_in(host: &Shared, settings: &Settings, owner: &Session) -> Result<Arc<Session>, Fault> {
    let (profile, session) = (host.profile(None, settings, owner)?, Session::new(false));
    if profile.name == ISOLATED {
        _ = session.isolated.set(profile.folder.clone());
    }
    Ok(session)
}

fn step<'a>(caller: &'a Caller<'a>, tool: &str, arguments: Value) -> Result<Call<'a>, Fault> {
    let request = call::parse(tool, arguments.as_object().cloned().unwrap_or_default())?;
    Ok(Call { caller, request, budget: 0, shows_page: false, is_blind: false })
}

impl<'a> Visit<'a> {
    /// The tab is blank. [`Visit::close`] must follow.
    pub async fn open(real: &Caller<'a>, session: &'a Arc<Session>, settings: &'a Settings) -> Result<Self, Fault> {
        let caller = real.on_behalf(settings, session);
        let place = tabs::place(&step(&caller, "browser_tabs", json!({ "action": "new" }))?, Need::New).await?;
        Ok(Self { caller, place })
    }

    pub fn tab(&self) -> &Tab {
        &self.place.tab
    }

    /// Navigates and settles, and then gives late tools `wait` more.
    pub async fn go(&self, url: &str, wait: Duration) -> Result<(), Fault> {
        self.act("browser_navigate", json!({ "url": url })).await?;
        self.dismiss_dialogs().await?;
        if !wait.is_zero() {
            linger(&self.caller, wait).await?;
            self.dismiss_dialogs().await?;
        }
        if self.tab().page.frames.is_blank() && url != "about:blank" {
            return Err(Fault::failed(Code::NavigationFailed, "the address gave a file or nothing, and no page."));
        }
        Ok(())
    }

    pub async fn close(self) {
        let page = &self.place.tab.page;
        _ = timeout(CLOSING_TIME, async { page.lock_input().await.close().await }).await;
        self.caller.host.tabs.write_record();
    }

    /// An alert would keep the page from registering anything.
    async fn dismiss_dialogs(&self) -> Result<(), Fault> {
        for _ in 0..MAX_DIALOGS {
            if self.tab().page.status().dialog.is_none() {
                break;
            }
            self.act("browser_handle_dialog", json!({ "accept": false })).await?;
        }
        Ok(())
    }

    async fn act(&self, tool: &str, arguments: Value) -> Result<(), Fault> {
        let call = step(&self.caller, tool, arguments)?;
        crate::ops::check_arguments(&call)?;
        let receipt = Box::pin(broker::run_in(&call, &self.place, None)).await?.receipt;
        let Some(code) = receipt.code else { return Ok(()) };
        let known = [
            Code::HttpError,
            Code::Timeout,
            Code::Cancelled,
            Code::Crashed,
            Code::Unresponsive,
            Code::NotAllowed,
            Code::OriginBlocked,
        ];
        let code = known.into_iter().find(|known| known.as_str() == code).unwrap_or(Code::NavigationFailed);
        // The summary starts with what was done in a tab that the caller never had.
        let message = receipt.summary.split_once(": ").map_or(receipt.summary.as_str(), |(_, cause)| cause);
        Err(Fault { outcome: receipt.outcome, ..Fault::failed(code, message) })
    }
}

/// Nothing says that a page's list of tools is complete, so only time can tell.
pub async fn linger(caller: &Caller<'_>, wait: Duration) -> Result<(), Fault> {
    caller.unless_called_off(sleep_until((Instant::now() + wait).min(caller.deadline() - READING_TIME))).await
}
