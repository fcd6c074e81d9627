//! Taking a tab to another page.

use surefoot_browser::{Error, Navigation, NetError};
use surefoot_core::error::{Code, ToolError};

use crate::action::context::ActionContext;
use crate::action::show::Style;
use crate::result::explain;
use crate::services::{files, origins};

pub async fn open(cx: &mut ActionContext<'_>, url: &str) -> Result<(), ToolError> {
    let url = allowed_address(cx, url)?;
    cx.describe(format!("navigate {}", cx.tab.name()));
    cx.tab.page.network.forget_entered();
    cx.tab.submits.lock().uncertain_fingerprint = None;
    go(cx, Navigation::To(url)).await
}

/// The whole address, if this caller may open it.
pub fn allowed_address(cx: &ActionContext, given: &str) -> Result<String, ToolError> {
    let url = files::address(given, cx.call.settings)?;
    cx.call.services.console.check_address(&url)?;
    origins::check(&url, cx.call.settings, cx.task())?;
    Ok(url)
}

pub async fn go(cx: &mut ActionContext<'_>, to: Navigation<'_>) -> Result<(), ToolError> {
    if cx.tab.page.status().dialog.is_some() {
        return Err(cx.explain(&Error::Dialog));
    }
    let mut action = cx.input_lock.prepare_tab(&cx.traffic);
    let timeout = cx.call.limits().navigation;
    let error = cx.send(action.navigate(&to, timeout)).await?.flatten();
    let after = cx.settle(action).await;
    let has_arrived = after.snapshot.is_ok() && !after.has_stayed;
    let has_navigated = after.has_navigated;
    // An error status with no body also shows the browser's error page, and the status says more.
    if let Some(error) = error.filter(|error| *error != NetError::HttpErrorWithoutBody) {
        return Err(ToolError::failed(Code::NavigationFailed, explain::load_error(&error)));
    }
    cx.set_verified(has_arrived);
    if has_navigated {
        cx.style = Style::Arrival;
    }
    Ok(())
}
