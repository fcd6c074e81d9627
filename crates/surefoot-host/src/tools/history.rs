//! browser_navigate_back, browser_navigate_forward and browser_reload.

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::Navigation;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::tool::{Behavior, Definition, StepRole, Tool, ToolKind, bundles};

use super::common::navigation;
use crate::action::context::ActionContext;
use crate::action::handlers::ActionHandler;
use crate::action::submit::{Payload, Submit};
use crate::result::wording;
use crate::support::clock;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Back {}

impl Tool for Back {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::MOVE),
        command: Some("back"),
        examples: &["back"],
        is_playwright_default: true,
        step_role: StepRole::Navigates,
        ..Definition::new::<Self>("browser_navigate_back", ToolKind::Act, "Go back one page.")
    };

    fn behavior(&self) -> Behavior {
        Behavior { leaves_page: true, shows_other_page: true, ..Behavior::default() }
    }
}

impl ActionHandler for Back {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        step(cx, -1).await
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Forward {}

impl Tool for Forward {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::MOVE),
        command: Some("forward"),
        examples: &["forward"],
        step_role: StepRole::Navigates,
        ..Definition::new::<Self>("browser_navigate_forward", ToolKind::Act, "Go forward one page.")
    };

    fn behavior(&self) -> Behavior {
        Behavior { leaves_page: true, shows_other_page: true, ..Behavior::default() }
    }
}

impl ActionHandler for Forward {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        step(cx, 1).await
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reload {
    /// Load everything afresh, as a page on loopback always does.
    #[serde(default)]
    pub ignore_cache: bool,
}

impl Tool for Reload {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::MOVE),
        command: Some("reload"),
        examples: &["reload", "reload --ignore-cache"],
        step_role: StepRole::Views,
        ..Definition::new::<Self>(
            "browser_reload",
            ToolKind::Input,
            "Reload the page. If it came from a form's POST, this posts again.",
        )
    };

    fn behavior(&self) -> Behavior {
        Behavior { shows_other_page: true, ..Behavior::default() }
    }
}

impl ActionHandler for Reload {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        cx.describe("reload".into());
        if !cx.input_lock.came_by_post() {
            return navigation::go(cx, Navigation::Reload { ignores_cache: self.ignore_cache, permit: None }).await;
        }
        let url = cx.tab.page.status().url;
        cx.describe(format!("reload, posting to {} again", wording::address(&url, &cx.tab.encoder())));
        // This is the submit that led here, sent again. Of several to this address, an unsettled one decides.
        let submits = cx.input_lock.submits_that_led_here();
        let first = cx.call.state.journal.with(move |journal| {
            for fingerprint in &submits {
                if journal.blocking_action(fingerprint, clock::now())?.is_some() {
                    return Ok(Some(fingerprint.clone()));
                }
            }
            Ok(submits.into_iter().next())
        });
        let submit = Submit { fingerprint: first.await?, ..Submit::named("Reload", &["reload", &url]) };
        let permit = cx.begin_submit(submit.sending(Payload::Repost)).await?;
        navigation::go(cx, Navigation::Reload { ignores_cache: self.ignore_cache, permit: Some(&permit) }).await
    }
}

async fn step(cx: &mut ActionContext<'_>, steps: isize) -> Result<(), ToolError> {
    let way = if steps < 0 { "back" } else { "forward" };
    let entry = cx.input_lock.history_entry(steps).await.map_err(|error| cx.explain(&error))?;
    let (to, url) = entry.ok_or_else(|| {
        ToolError::refused(Code::NotFound, format!("there is no page to go {way} to. Use browser_navigate."))
    })?;
    navigation::prepare_for(cx, &url).await?;
    cx.describe(format!("go {way}"));
    // The browser never posts again for this. It shows ERR_CACHE_MISS, and leaves that to a reload.
    navigation::go(cx, to).await
}
