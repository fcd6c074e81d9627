//! Taking a tab to another page.

use surefoot_browser::{Error, Move};
use surefoot_core::fault::{Code, Fault};

use crate::action::context::ActionContext;
use crate::action::show::Style;
use crate::result::explain;
use crate::services::{files, origins};

pub async fn open(cx: &mut ActionContext<'_>, url: &str) -> Result<(), Fault> {
    let url = allowed_address(cx, url)?;
    cx.describe(format!("navigate {}", cx.tab.name()));
    cx.tab.page.forget_entered();
    cx.tab.submits.lock().uncertain_fingerprint = None;
    go(cx, Move::To(url)).await
}

/// The whole address, if this caller may open it.
pub fn allowed_address(cx: &ActionContext, given: &str) -> Result<String, Fault> {
    let url = files::address(given, cx.call.settings)?;
    cx.call.services.console.check_address(&url)?;
    origins::check(&url, cx.call.settings, cx.task())?;
    Ok(url)
}

pub async fn go(cx: &mut ActionContext<'_>, to: Move<'_>) -> Result<(), Fault> {
    if cx.tab.page.status().dialog.is_some() {
        return Err(cx.explain(&Error::Dialog));
    }
    let mut action = cx.input_lock.prepare_tab(&cx.traffic);
    let timeout = cx.call.limits().navigation;
    let error = cx.send(action.go(&to, timeout)).await?.flatten();
    let after = cx.settle(action).await;
    let has_arrived = after.sight.is_ok() && !after.has_stayed;
    let has_navigated = after.has_navigated;
    // An error status with no body also shows the browser's error page, and the status says more.
    if let Some(name) = error.filter(|name| name != "ERR_HTTP_RESPONSE_CODE_FAILURE") {
        return Err(Fault::failed(Code::NavigationFailed, explain::load_error(&name)));
    }
    cx.set_verified(has_arrived);
    if has_navigated {
        cx.style = Style::Arrival;
    }
    Ok(())
}
