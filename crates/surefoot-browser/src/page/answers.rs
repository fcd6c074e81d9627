//! Reads the answer to a write for what it says beyond its status. The body is kept only until the verdict.

use std::sync::Arc;
use std::time::Duration;

use surefoot_core::evidence::answer::{Answer, MAX_BODY_BYTES};
use surefoot_core::receipt::WriteState;
use tokio::time::{Instant, timeout, timeout_at};

use super::requests::response_body;
use super::{Page, State};
use crate::cdp::Session;

/// An envelope comes with its headers. A body that takes longer is judged by its status until it ends.
const BODY_WAIT: Duration = Duration::from_millis(150);
/// The browser has the body at hand, unless it is too busy to say so.
const FETCH_DEADLINE: Duration = Duration::from_secs(3);

impl Page {
    /// Settling waits until this has concluded the write.
    pub(super) fn read_answer(self: &Arc<Self>, id: &str, session: &Session) {
        let Some((traffic, index)) = self.state.lock().network.open.get(id).and_then(|open| open.entry.clone()) else {
            return;
        };
        if traffic.change(index, |logged, _| std::mem::replace(&mut logged.is_being_read, true)) {
            return;
        }
        let (page, id, session) = (Arc::clone(self), id.to_owned(), session.clone());
        tokio::spawn(async move {
            let body = page.await_body(&id, &session).await;
            let text = body.as_deref().map(String::from_utf8_lossy);
            page.update(|state| {
                if let Some(open) = state.network.open.get_mut(&id) {
                    open.has_unread_answer = text.is_none();
                }
                traffic.change(index, |logged, write| {
                    logged.is_being_read = false;
                    let Some((write, request)) = write else { return };
                    let answer = Answer::of(request, write.status.unwrap_or_default(), text.as_deref());
                    // A body that ends late may add a complaint, and takes none back.
                    if write.state == WriteState::Pending || answer != Answer::ACCEPTED {
                        write.conclude(answer);
                    }
                });
                if let Some(text) = &text {
                    traffic.keep_answer(text);
                }
            });
        });
    }

    async fn await_body(&self, id: &str, session: &Session) -> Option<Vec<u8>> {
        let received = |state: &State| state.network.open.get(id).map(|open| open.received_bytes);
        let deadline = Instant::now() + BODY_WAIT;
        loop {
            let (so_far, is_last_try) = (received(&self.state.lock()), Instant::now() >= deadline);
            if so_far.is_some_and(|bytes| bytes > MAX_BODY_BYTES) {
                return None;
            }
            match timeout(FETCH_DEADLINE, response_body(session, id)).await {
                Ok(Ok(body)) => return Some(body).filter(|body| body.len() <= MAX_BODY_BYTES),
                _ if so_far.is_none() || is_last_try => return None,
                _ => _ = timeout_at(deadline, self.until(|state| (received(state) != so_far).then_some(()))).await,
            }
        }
    }
}
