//! A tab that lasts for one call. It is opened through the broker for another client, so that the caller's current tab,
//! and what it has seen, stay as they were.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::settings::Settings;
use surefoot_core::tool::{TabRequirement, Tool, ToolCall};
use tokio::time::{Instant, sleep_until, timeout};

use crate::action::broker;
use crate::action::call::Call;
use crate::action::handlers::ActionHandler;
use crate::action::tab_choice;
use crate::result::explain::invalid;
use crate::services::Services;
use crate::state::State;
use crate::state::caller::Caller;
use crate::state::profiles::Profiles;
use crate::state::session::Session;
use crate::state::tab::{Tab, TabContext};
use crate::tools::dialog::HandleDialog;
use crate::tools::navigate::Navigate;

const MAX_WAIT_SECONDS: f64 = 20.0;
/// Left of the call's time for reading the page.
const READING_TIME: Duration = Duration::from_secs(4);
const CLOSING_TIME: Duration = Duration::from_secs(3);
const MAX_DIALOGS: usize = 5;

pub struct Visit<'a> {
    state: &'a State,
    services: &'a Services,
    caller: Caller<'a>,
    context: TabContext,
}

pub fn wait_of(seconds: Option<f64>) -> Result<Duration, ToolError> {
    let seconds = Some(seconds.unwrap_or_default()).filter(|seconds| (0.0..=MAX_WAIT_SECONDS).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| invalid(format!("wait must be from 0 to {MAX_WAIT_SECONDS} seconds.")))
}

/// A client for a visit. If `settings` are isolated, it has the throwaway profile of `owner`.
pub fn visitor(profiles: &Profiles, settings: &Settings, owner: &Session) -> Result<Arc<Session>, ToolError> {
    Ok(Session::in_profile(&*profiles.get(None, settings, owner)?))
}

impl<'a> Visit<'a> {
    /// The tab is blank. [`Visit::close`] must follow.
    pub async fn open(call: &Call<'a>, visitor: &'a Arc<Session>, settings: &'a Settings) -> Result<Self, ToolError> {
        let Call { state, services, .. } = *call;
        let caller = call.for_other(settings, visitor);
        let blank = ToolCall::of(&Navigate { url: "about:blank".into() });
        let context = tab_choice::choose(&Call::new(state, services, &caller, blank), TabRequirement::New).await?;
        Ok(Self { state, services, caller, context })
    }

    pub fn tab(&self) -> &Tab {
        &self.context.tab
    }

    /// Navigates and settles, and then gives late tools `wait` more.
    pub async fn go(&self, url: &str, wait: Duration) -> Result<(), ToolError> {
        self.perform(Navigate { url: url.to_owned() }).await?;
        self.dismiss_dialogs().await?;
        if !wait.is_zero() {
            wait_for_late_tools(&self.caller, wait).await?;
            self.dismiss_dialogs().await?;
        }
        if self.tab().page.frames.is_blank() && url != "about:blank" {
            return Err(ToolError::failed(
                Code::NavigationFailed,
                "the address gave a download or nothing. Give the address of a page.",
            ));
        }
        Ok(())
    }

    pub async fn close(self) {
        let page = &self.context.tab.page;
        _ = timeout(CLOSING_TIME, async { page.lock_input().await.close().await }).await;
        self.state.tabs.save_list();
    }

    /// An alert would keep the page from registering anything.
    async fn dismiss_dialogs(&self) -> Result<(), ToolError> {
        for _ in 0..MAX_DIALOGS {
            if self.tab().page.status().dialog.is_none() {
                break;
            }
            self.perform(HandleDialog { accept: false, prompt_text: None }).await?;
        }
        Ok(())
    }

    /// The error leaves out what was being done, which was in a tab that the caller never had.
    async fn perform(&self, tool: impl Tool + Serialize + ActionHandler) -> Result<(), ToolError> {
        let call = Call {
            budget: 0,
            shows_page: false,
            ..Call::new(self.state, self.services, &self.caller, ToolCall::of(&tool))
        };
        tool.check(&call)?;
        let error = Box::pin(broker::perform_in(&call, &self.context, &tool, None)).await?.error;
        // A page whose code broke is still there to be read, and what broke may be its tools.
        let Some(cause) = error.filter(|error| error.code != Code::PageError) else {
            return Ok(());
        };
        let code = match cause.code {
            Code::HttpError
            | Code::Timeout
            | Code::Cancelled
            | Code::Crashed
            | Code::Disconnected
            | Code::Unresponsive
            | Code::NotAllowed
            | Code::OriginBlocked => cause.code,
            _ => Code::NavigationFailed,
        };
        Err(ToolError { code, details: Vec::new(), ..cause })
    }
}

/// Nothing says that a page's list of tools is complete, so only time can tell.
pub async fn wait_for_late_tools(caller: &Caller<'_>, wait: Duration) -> Result<(), ToolError> {
    caller.cancellable(sleep_until((Instant::now() + wait).min(caller.deadline() - READING_TIME))).await
}
