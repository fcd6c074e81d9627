//! browser_close. The browser may be other clients' too, so only a throwaway one goes with the tabs.

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::{ClientOverrides, Error};
use surefoot_core::error::ToolError;
use surefoot_core::receipt::{Outcome, Receipt};
use surefoot_core::tool::{Behavior, Definition, Tool, ToolKind, bundles};

use super::Handler;
use crate::action::broker;
use crate::action::call::Call;
use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::action::tab_choice;
use crate::result::ToolResult;
use crate::services::{attached, videos};
use crate::state::tab::TabContext;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Close {}

impl Tool for Close {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::WINDOW),
        command: Some("close"),
        examples: &["close"],
        is_playwright_default: true,
        ..Definition::new::<Self>("browser_close", ToolKind::Act, "Close all of this client's tabs.")
    };

    fn behavior(&self) -> Behavior {
        Behavior { leaves_page: true, ..Behavior::default() }
    }
}

impl Handler for Close {
    async fn run(&self, call: &Call<'_>) -> Result<ToolResult, ToolError> {
        let (profile, task) = tab_choice::profile_and_task(call).await?;
        let holder = Some(call.holder(task.as_ref()));
        let mut result = ToolResult::of(Receipt::new(call.tool(), Outcome::Verified, ""));
        let mut closed = Vec::new();
        for tab in call.state.tabs.of(&profile) {
            if tab.holder() != holder {
                continue;
            }
            if attached::give_back(&tab).await {
                closed.push(format!("the session in {}, which stays open", tab.name()));
                continue;
            }
            closed.push(tab.name());
            result = broker::perform_in(call, &TabContext { tab, task: task.clone() }, self, None).await?;
            if result.receipt.outcome.is_error() {
                return Ok(result);
            }
        }
        result.receipt.summary =
            if closed.is_empty() { "no tab was open".into() } else { format!("close {}", closed.join(", ")) };
        for (path, state) in videos::finish(call.session).await {
            result.print(videos::line(&path, &state, call.settings));
        }
        *call.session.overrides.lock() = ClientOverrides::default();
        for slot in task.iter().map(|task| &task.tab).chain([&call.session.current]) {
            slot.lock().take_if(|current| !current.is_open());
        }
        call.state.tabs.save_list();
        if let Some(browser) = profile.running() {
            browser.isolated_contexts.end_empty().await;
        }
        if profile.is_isolated() && call.state.tabs.of(&profile).is_empty() {
            call.state.profiles.discard(&profile.folder).await;
        }
        Ok(result)
    }
}

/// Closes one tab, whether or not its page wants to stay.
impl ActionHandler for Close {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        let input_lock = cx.input_lock;
        cx.describe(format!("close {}", cx.tab.name()));
        let closed = async {
            match input_lock.close().await {
                // A page that shows a dialog is closed without being asked.
                Err(Error::Dialog) => input_lock.close().await,
                closed => closed,
            }
        };
        cx.send(closed).await?;
        cx.set_verified(!cx.tab.is_open());
        Ok(())
    }
}
