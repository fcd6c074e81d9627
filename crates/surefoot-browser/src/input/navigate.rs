//! Sends a tab to another page, whatever state its script is in.

use std::time::Duration;

use futures_util::FutureExt;
use surefoot_core::permit::SubmitPermit;
use tokio::time::timeout;

use super::Action;
use crate::cdp::Session;
use crate::cdp::page::{Navigate, NavigateToHistoryEntry, Reload, StopLoading};
use crate::cdp::runtime::{Evaluate, TerminateExecution};
use crate::model::frames::Stage;
use crate::{Error, NetError, Result};

/// A page that does not answer within this has its script ended, so that it can be left.
pub(super) const STUCK_AFTER: Duration = Duration::from_millis(1500);

#[derive(Debug, Clone)]
pub enum Navigation<'a> {
    To(String),
    /// To the history entry with this id.
    Entry(i64),
    Reload {
        ignores_cache: bool,
        /// A reload that sends a form again needs one.
        permit: Option<&'a SubmitPermit>,
    },
}

/// The script of a page that does not answer.
struct StuckScript<'a> {
    session: &'a Session,
    /// The first command to end the script is still unanswered, so it may end the next page's script instead.
    is_first_order_unanswered: bool,
    is_last_order_unanswered: bool,
}

impl Action<'_> {
    /// Starts the navigation, and settling sees it through. Returns why it failed, if it did.
    pub async fn navigate(&mut self, to: &Navigation<'_>, time_limit: Duration) -> Result<Option<NetError>> {
        let page = self.page;
        // A new tab runs no script. If it is slow to answer, its process is still starting.
        let is_new = || page.frames.is_blank() && page.opener().is_none();
        let has_crashed = page.liveness.has_crashed();
        if page.frames.is_between_documents() {
            _ = timeout(STUCK_AFTER, page.session.run(StopLoading {})).await;
        }
        let mut stuck = if has_crashed || is_new() { None } else { StuckScript::end_if_stuck(&page.session).await };

        self.start();
        page.liveness.set_crashed(false);
        page.http_cache.before_navigation(
            match to {
                Navigation::To(url) => Some(url.clone()),
                Navigation::Entry(_) => None,
                Navigation::Reload { .. } => Some(page.frames.url()),
            }
            .as_deref(),
        );
        page.frames.expect_navigation();
        let started = match to {
            Navigation::To(url) => page.session.call(Navigate { url: url.clone() }).boxed(),
            Navigation::Entry(id) => page.session.call(NavigateToHistoryEntry { entry_id: *id }).boxed(),
            Navigation::Reload { ignores_cache, .. } => {
                page.session.call(Reload { ignore_cache: *ignores_cache }).boxed()
            }
        };
        let deadline = self.clock.began + time_limit;
        let started = match &mut stuck {
            None => page.liveness.race_until(deadline, started).await,
            Some(stuck) => {
                let has_left = async {
                    let started = started.await?;
                    page.changes.until_true(|| page.frames.generation() != self.clock.generation).await;
                    Ok(started)
                };
                tokio::select! {
                    biased;
                    started = page.liveness.race_until(deadline, has_left) => started,
                    () = stuck.keep_ending() => Err(Error::Unresponsive),
                }
            }
        };
        // The page's own word of its new document comes later. Until then the tab may look as if it had settled on the old one.
        if started.as_ref().is_ok_and(|started| started.loader_id.is_some() && started.error().is_none()) {
            _ = page.liveness.wait_until(deadline, || page.frames.generation() != self.clock.generation).await;
        }
        if started.is_ok() && stuck.is_some_and(|stuck| stuck.may_have_hit_next_page()) {
            self.reload_if_harmless().await;
        }
        match started {
            Ok(started) => Ok(started.error().filter(|_| !started.is_download)),
            Err(Error::Unresponsive) if page.frames.main(|top| top.stage()) == Some(Stage::Fetching) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// For a page whose script we may have ended by mistake. A form is never posted again from here.
    async fn reload_if_harmless(&self) {
        let frames = &self.page.frames;
        let session = &self.page.session;
        let came_by_get = || frames.main(|top| top.fetch.method == "GET");
        if !came_by_get() {
            return;
        }
        _ = timeout(STUCK_AFTER * 2, session.run(Evaluate::ping())).await;
        // The page may have moved on meanwhile.
        if came_by_get() && !frames.is_between_documents() {
            frames.expect_navigation();
            _ = timeout(STUCK_AFTER, session.run(Reload { ignore_cache: false })).await;
        }
    }
}

impl<'a> StuckScript<'a> {
    /// `None` if the page answers.
    async fn end_if_stuck(session: &'a Session) -> Option<Self> {
        timeout(STUCK_AFTER, session.run(Evaluate::ping())).await.err()?;
        let is_first_order_unanswered = timeout(STUCK_AFTER, session.run(TerminateExecution {})).await.is_err();
        Some(Self { session, is_first_order_unanswered, is_last_order_unanswered: false })
    }

    /// A timer may start the endless script again before the page is left. This never returns.
    async fn keep_ending(&mut self) {
        loop {
            tokio::time::sleep(STUCK_AFTER / 3).await;
            self.is_last_order_unanswered = true;
            if timeout(STUCK_AFTER, self.session.run(TerminateExecution {})).await.is_ok() {
                self.is_last_order_unanswered = false;
            }
        }
    }

    fn may_have_hit_next_page(&self) -> bool {
        self.is_first_order_unanswered || self.is_last_order_unanswered
    }
}
