//! The browser drops session cookies when its last window closes, unless it is set to restore the last session. Windows
//! and macOS take that preference only from the browser's own settings page, which signs it.

use std::time::Duration;

use tokio::time::timeout;

use super::Browser;
use crate::cdp::page::Navigate;
use crate::cdp::runtime::Evaluate;

const TIMEOUT: Duration = Duration::from_secs(10);
const SETTINGS_PAGE: &str = "chrome://settings/onStartup";
const RESTORE_LAST_SESSION: &str = "chrome.settingsPrivate.setPref('session.restore_on_startup', 1)";

impl Browser {
    /// A browser in which this fails is still of use, so that is only logged.
    pub(super) async fn keep_session_cookies(&self) {
        let set = async {
            let tab = self.hidden_tabs.open_for_browser_page().await.ok()?;
            tab.session.call(Navigate { url: SETTINGS_PAGE.into() }).await.ok()?;
            let answer = tab.session.call(Evaluate { await_promise: true, ..Evaluate::new(RESTORE_LAST_SESSION) });
            answer.await.ok().filter(|answer| answer.exception_details.is_none())
        };
        if !matches!(timeout(TIMEOUT, set).await, Ok(Some(_))) {
            tracing::warn!(
                "the browser refused a preference, and may drop session cookies when its last window closes"
            );
        }
    }
}
