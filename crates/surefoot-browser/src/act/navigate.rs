//! Sends a tab to another page, or closes it, whatever state its script is in.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use surefoot_core::permit::SubmitPermit;
use tokio::time::{Instant, timeout};

use super::{Action, Hands};
use crate::page::frames::Stage;
use crate::{Error, Result};

/// A page that does not answer within this has its script ended, so that it can be left.
const STUCK_AFTER: Duration = Duration::from_millis(1500);
const CLOSE_DEADLINE: Duration = Duration::from_secs(3);

#[derive(Debug, Clone)]
pub enum Move<'a> {
    Repost(&'a SubmitPermit),
    To(String),
    Entry(i64),
    Reload,
}

impl Hands<'_> {
    /// The history entry `steps` from the present one, with its address.
    pub async fn history_entry(&self, steps: isize) -> Result<Option<(Move<'static>, String)>> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct History {
            current_index: usize,
            entries: Vec<Entry>,
        }
        #[derive(Deserialize)]
        struct Entry {
            id: i64,
            url: String,
        }
        let history: History = self.page.session.call("Page.getNavigationHistory", json!({})).await?;
        let entry = history.current_index.checked_add_signed(steps).and_then(|index| history.entries.get(index));
        Ok(entry.filter(|entry| entry.url != "about:blank").map(|entry| (Move::Entry(entry.id), entry.url.clone())))
    }

    /// Whether a reload would send a form again.
    pub fn came_by_post(&self) -> bool {
        let state = self.page.state.lock();
        state.frames.main().arrival.method == "POST"
            || state.frames.main().arrival.error.as_deref() == Some("ERR_CACHE_MISS")
    }

    /// The fingerprints of the submits that may have posted this page, newest first.
    pub fn submits_that_led_here(&self) -> Vec<String> {
        let state = self.page.state.lock();
        state.network.submits_to(&state.frames.main().arrival.url)
    }

    pub fn bring_to_front(&self) {
        self.page.session.send("Page.bringToFront", json!({}));
    }

    /// Fails with [`Error::Dialog`] if the page asks whether to leave.
    pub async fn close(&self) -> Result<()> {
        let page = self.page;
        let closed = || page.until(|state| state.ended.as_ref().map(|_| Ok(())));
        page.fail_held_writes();
        if page.check().is_ok() {
            page.session.send("Page.close", json!({}));
            if let asked @ (Ok(()) | Err(Error::Dialog)) = page.race(Instant::now() + STUCK_AFTER, closed()).await {
                return asked;
            }
        }
        page.root.send("Target.closeTarget", json!({ "targetId": page.target }));
        timeout(CLOSE_DEADLINE, closed()).await.unwrap_or(Err(Error::Unresponsive))
    }
}

impl Action<'_> {
    /// Starts the move; settling sees it through. Returns the browser's name for why it failed, if it did.
    pub async fn go(&mut self, to: &Move<'_>, patience: Duration) -> Result<Option<String>> {
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Started {
            error_text: Option<String>,
            is_download: bool,
        }
        let page = self.page;
        let (has_crashed, is_loading) = {
            let state = page.state.lock();
            (state.has_crashed, state.frames.main().is_between_documents())
        };
        if is_loading {
            _ = timeout(STUCK_AFTER, page.session.command("Page.stopLoading", json!({}))).await;
        }
        // A new tab runs no script. If it is slow to answer, its process is still starting.
        let is_new = page.is_blank() && page.opener().is_none();
        let is_stuck = !has_crashed
            && !is_new
            && timeout(STUCK_AFTER, page.session.command("Runtime.evaluate", json!({ "expression": "0" })))
                .await
                .is_err();
        let end_script = || page.session.command("Runtime.terminateExecution", json!({}));
        // An order to end the script that has no answer yet may strike the next page's instead.
        let is_first_unanswered = is_stuck && timeout(STUCK_AFTER, end_script()).await.is_err();
        let is_last_unanswered = AtomicBool::new(false);

        self.start();
        page.update(|state| {
            state.has_crashed = false;
            state.frames.expect_navigation(&page.target);
        });
        let started = match to {
            Move::To(url) => page.session.call::<Started>("Page.navigate", json!({ "url": url })),
            Move::Entry(id) => page.session.call("Page.navigateToHistoryEntry", json!({ "entryId": id })),
            Move::Reload | Move::Repost(_) => page.session.call("Page.reload", json!({})),
        };
        let generation = self.generation;
        let arrived = async {
            let started = started.await?;
            if is_stuck {
                page.until(|state| (state.frames.main().generation != generation).then_some(())).await;
            }
            Ok(started)
        };
        // A timer may start the endless script again before the page is left.
        let keep_ending = async {
            loop {
                tokio::time::sleep(STUCK_AFTER / 3).await;
                if is_stuck {
                    is_last_unanswered.store(true, Ordering::Relaxed);
                    _ = timeout(STUCK_AFTER, end_script())
                        .await
                        .map(|_| is_last_unanswered.store(false, Ordering::Relaxed));
                }
            }
        };
        let started = tokio::select! {
            biased;
            started = page.race(self.began + patience, arrived) => started,
            () = keep_ending => Err(Error::Unresponsive),
        };
        let may_be_struck = is_first_unanswered || is_last_unanswered.load(Ordering::Relaxed);
        if may_be_struck && started.is_ok() && page.state.lock().frames.main().arrival.method == "GET" {
            _ = timeout(STUCK_AFTER * 2, page.session.command("Runtime.evaluate", json!({ "expression": "0" }))).await;
            // The page may have moved on meanwhile, and a form is never posted again from here.
            let can_reload = page.update(|state| {
                let main = state.frames.main();
                let can_reload = main.arrival.method == "GET" && !main.is_between_documents();
                if can_reload {
                    state.frames.expect_navigation(&page.target);
                }
                can_reload
            });
            if can_reload {
                _ = timeout(STUCK_AFTER, page.session.command("Page.reload", json!({}))).await;
            }
        }
        match started {
            Ok(Started { is_download: true, .. }) => Ok(None),
            Ok(Started { error_text, .. }) => Ok(error_text.map(|text| text.trim_start_matches("net::").to_owned())),
            Err(Error::Unresponsive) if page.state.lock().frames.main().stage() == Some(Stage::Fetching) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
