//! Tabs in the user's own browser, which are given back and never closed.

use std::sync::Arc;
use std::time::Duration;

use surefoot_core::error::{Code, ToolError};
use surefoot_core::lease::Holder;

use crate::state::profile::Profile;
use crate::state::tab::Tab;
use crate::state::tabs::Tabs;

const REST_WAIT: Duration = Duration::from_secs(2);

/// The tab that the user is looking at.
pub async fn in_front(tabs: &Tabs, profile: &Arc<Profile>) -> Option<Arc<Tab>> {
    let number = profile.running().filter(|browser| browser.is_attached())?.page_in_front().await?;
    tabs.of(profile).into_iter().find(|tab| tab.page.number == number)
}

/// Gives back the tabs of a client that has gone, once what it sent has been answered.
pub fn leave_tabs(tabs: Vec<Arc<Tab>>, client: u64) {
    let is_left = move |tab: &Tab| tab.holder() == Some(Holder { client, task: None });
    for tab in tabs.into_iter().filter(|tab| is_left(tab)) {
        tokio::spawn(async move {
            tab.page.wait_until_idle().await;
            if let Some(browser) = tab.profile.running().filter(|_| is_left(&tab)) {
                browser.disconnect_tab(&tab.page);
            }
        });
    }
}

/// Returns whether the tab is in the user's own browser, where it stays open.
pub async fn give_back(tab: &Tab) -> bool {
    let Some(browser) = tab.profile.running().filter(|browser| browser.is_attached()) else { return false };
    _ = tokio::time::timeout(REST_WAIT, tab.page.wait_until_idle()).await;
    browser.disconnect_tab(&tab.page);
    true
}

/// For a tool that removes the cookies of every site.
pub fn refuse_sign_out(tab: &Tab) -> Result<(), ToolError> {
    let message = "this would sign the user out of every site in their own browser. Use browser_cookie_delete.";
    let is_attached = tab.profile.running().is_some_and(|browser| browser.is_attached());
    if is_attached { Err(ToolError::refused(Code::NotAllowed, message)) } else { Ok(()) }
}
