//! browser_storage_state and browser_set_storage_state.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use surefoot_browser::{Browser, Error};
use surefoot_core::encode::clip;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::tool::{Behavior, Definition, StepRole, TabRequirement, Tool, ToolKind, bundles};

use super::common::output_file;
use crate::action::call::Call;
use crate::action::context::ActionContext;
use crate::action::handlers::{ActionHandler, ReadHandler};
use crate::result::ToolResult;
use crate::result::explain::{self, invalid};
use crate::services::{attached, files};
use crate::state::tab::Tab;
use crate::support::disk::read_storage_state;

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct SaveState {
    /// A file in the project, ending in .json. Default: a new one in the output folder.
    pub filename: Option<String>,
}

impl Tool for SaveState {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::STORAGE),
        ..Definition::new::<Self>("browser_storage_state", ToolKind::Read, "Save cookies and local storage to a file.")
    };

    fn behavior(&self) -> Behavior {
        Behavior { tab: TabRequirement::Any, ..Behavior::default() }
    }
}

impl ReadHandler for SaveState {
    async fn read(&self, call: &Call<'_>, tab: &Tab) -> Result<ToolResult, ToolError> {
        let named = self.filename.as_deref().map(|name| output_file::with_ending(call, name, &["json"])).transpose()?;
        let browser = browser_of(tab)?;
        let encoder = tab.encoder();
        let mut state = browser
            .storage
            .export(&browser.visits.origins())
            .await
            .map_err(|error| explain::browser_error(&error, &encoder))?;
        let summary =
            format!("{} cookies, and the local storage of {} origins", state.cookies.len(), state.origins.len());
        let mut result = ToolResult::read(call.tool(), summary);

        let items = state.origins.iter_mut().flat_map(|origin| &mut origin.local_storage).map(|item| &mut item.value);
        let mut hidden = 0;
        for value in state.cookies.iter_mut().map(|cookie| &mut cookie.value).chain(items) {
            let redacted = encoder.redact(value).into_owned();
            hidden += usize::from(std::mem::replace(value, redacted) != *value);
        }
        let path = named.unwrap_or_else(|| files::unnamed(call.settings, "storage-state", "json"));
        output_file::write(call.settings, &path, "Storage state", state.to_json().as_bytes(), &mut result)?;
        result.note("Whoever has this file has its logins. Keep it out of version control.");
        if hidden > 0 {
            result.note(format!("A password or secret was hidden in {hidden} of its values."));
        }
        Ok(result)
    }
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct LoadState {
    /// A storage-state file in the project.
    pub filename: String,
}

impl Tool for LoadState {
    const DEFINITION: Definition = Definition {
        bundle: Some(&bundles::STORAGE),
        step_role: StepRole::NeverRecorded,
        ..Definition::new::<Self>(
            "browser_set_storage_state",
            ToolKind::Act,
            "Replace cookies and local storage with a file's.",
        )
    };

    fn behavior(&self) -> Behavior {
        Behavior { tab: TabRequirement::Any, ..Behavior::default() }
    }
}

impl ActionHandler for LoadState {
    async fn perform(&self, cx: &mut ActionContext<'_>) -> Result<(), ToolError> {
        attached::refuse_sign_out(cx.tab)?;
        let browser = browser_of(cx.tab)?;
        let encoder = cx.tab.encoder();
        let path = files::readable(&self.filename, cx.call.settings, &cx.call.state.home)?;
        let state = read_storage_state(&path).map_err(|cause| invalid(encoder.inline(&cause)))?;
        cx.describe(format!(
            "load {} cookies, and the local storage of {} origins",
            state.cookies.len(),
            state.origins.len()
        ));
        let replaced = async {
            browser.storage.clear().await?;
            browser.storage.import(&state).await
        };
        let dropped = cx.send(replaced).await?;
        cx.set_verified(dropped.as_ref().is_some_and(Vec::is_empty));
        if let Some(names) = dropped.filter(|names| !names.is_empty()) {
            let names = encoder.inline(&clip(&names.join(", "), 300));
            cx.result.note(format!("The browser did not keep these cookies, which may have expired: {names}"));
        }
        if let Some(note) = state.left_out() {
            cx.result.note(encoder.inline(&note));
        }
        cx.result.note("Open pages still show the former login until they are loaded again.");
        Ok(())
    }
}

fn browser_of(tab: &Tab) -> Result<Arc<Browser>, ToolError> {
    if tab.page.isolated_context().is_some() {
        let message =
            "a storage state belongs to the profile, and this tab is in an isolated context. Select another tab.";
        return Err(ToolError::refused(Code::NotAllowed, message));
    }
    tab.profile.running().ok_or_else(|| tab.explain(&Error::BrowserGone))
}
