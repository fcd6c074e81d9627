//! Taking a tab to another page.

use surefoot_browser::{Error, Navigation, NetError};
use surefoot_core::error::{Code, ToolError};

use crate::action::context::ActionContext;
use crate::action::show::Style;
use crate::result::explain;
use crate::services::{files, origins, project_pages};

pub async fn open(cx: &mut ActionContext<'_>, url: &str) -> Result<(), ToolError> {
    let url = prepare_for(cx, url).await?;
    cx.describe(format!("navigate {}", cx.tab.name()));
    cx.tab.page.network.forget_entered();
    cx.tab.submits.lock().uncertain_fingerprint = None;
    go(cx, Navigation::To(url)).await
}

/// Gives the whole address, if this caller may open it. For a page in the project, the tab is given its files.
pub async fn prepare_for(cx: &ActionContext<'_>, given: &str) -> Result<String, ToolError> {
    let url = files::address(given, cx.call.settings)?;
    cx.call.services.console.check_address(&url)?;
    origins::check(&url, cx.call.settings, cx.task())?;
    let files = project_pages::files_for(&url, cx.call.settings, &cx.call.state.home)?;
    cx.tab.page.interception.set_project_files(files).await;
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
    let is_blank = after.snapshot.as_ref().is_ok_and(|snapshot| snapshot.nodes.is_empty());
    // An error status with no body also shows the browser's error page, and the status says more.
    if let Some(error) = error.filter(|error| *error != NetError::HttpErrorWithoutBody) {
        return Err(ToolError::failed(Code::NavigationFailed, explain::load_error(&error)));
    }
    let is_broken = has_navigated && cx.tab.page.errors.has_code_stopped();
    cx.set_verified(has_arrived && !is_broken);
    if has_navigated {
        cx.style = Style::Arrival;
    }
    // A run takes no snapshot, and its next step waits for its own control.
    if is_broken && is_blank && !cx.call.is_run() && cx.tab.page.status().http_status < Some(400) {
        return Err(ToolError::failed(
            Code::PageError,
            "the page's own code broke as it started, and it shows nothing.",
        ));
    }
    Ok(())
}
