//! How long a run waits for a control: as long as any action does, and longer while the page is still loading.

use std::time::Duration;

use tokio::time::Instant;

use super::Run;

/// Nor is it longer than `--timeout-navigation`.
const MAX_LOADING_TIME: Duration = Duration::from_secs(30);
/// A page is often quiet for a moment between two parts of its loading.
const AFTER_LOADING: Duration = Duration::from_secs(1);

pub struct Wait<'a> {
    run: &'a Run,
    until: Instant,
    limit: Instant,
}

impl<'a> Wait<'a> {
    pub fn begin(run: &'a Run) -> Self {
        let now = Instant::now();
        let limit = now + run.settings.navigation_timeout().min(MAX_LOADING_TIME);
        Self { run, until: now + run.caller().limits().action, limit }
    }

    /// False if there is no point in waiting any more.
    pub async fn next_change(&mut self) -> bool {
        let now = Instant::now();
        if now + AFTER_LOADING >= self.until && now < self.limit && self.is_page_unfinished().await {
            self.until = self.until.max(now + AFTER_LOADING);
        }
        self.run.tabs.next_change(self.until, &self.run.cancel).await
    }

    pub async fn is_page_unfinished(&self) -> bool {
        let Some(tab) = self.run.tabs.page() else { return false };
        tab.page.status().is_loading
            || tab.page.network.has_unanswered_read()
            || tab.page.content.looks_unfinished().await.unwrap_or_default()
    }

    /// Whether the wait ended with the page still loading.
    pub async fn has_timed_out(&self) -> bool {
        Instant::now() >= self.limit && self.is_page_unfinished().await
    }
}
