//! Whether a tab can answer. A dialog freezes a page and a dead one never answers, so every call to it races those.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::dialogs::Dialogs;
use super::watched::{Changes, Watched};
use crate::{Error, Result};

/// A page that takes longer than this to answer is taken to be stuck.
pub const ANSWER_TIMEOUT: Duration = Duration::from_secs(12);
/// For a frame, since a stuck advert must not delay the page around it.
pub const FRAME_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Liveness {
    dialogs: Arc<Dialogs>,
    state: Watched<State>,
}

#[derive(Default)]
struct State {
    has_crashed: bool,
    ended: Option<Error>,
}

impl Liveness {
    pub(super) fn new(dialogs: &Arc<Dialogs>, changes: &Changes) -> Self {
        Self { dialogs: Arc::clone(dialogs), state: Watched::new(State::default(), changes) }
    }

    /// Fails if the page can answer nothing now.
    pub fn check(&self) -> Result<()> {
        self.state.read(|state| match &state.ended {
            Some(why) => Err(why.clone()),
            None if state.has_crashed => Err(Error::Crashed),
            None => Ok(()),
        })?;
        if self.dialogs.has_dialog() { Err(Error::Dialog) } else { Ok(()) }
    }

    /// As [`Liveness::race_until`], for the time that any page gets to answer.
    pub async fn race<T>(&self, call: impl Future<Output = Result<T>>) -> Result<T> {
        self.race_until(Instant::now() + ANSWER_TIMEOUT, call).await
    }

    /// Waits for `call`, unless a dialog, the page's death or the deadline comes first.
    pub async fn race_until<T>(&self, deadline: Instant, call: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            result = call => result,
            error = self.changes().until(|| self.check().err()) => Err(error),
            () = tokio::time::sleep_until(deadline) => Err(Error::Unresponsive),
        }
    }

    /// Waits until `check` is true, in the same race.
    pub async fn wait_until(&self, deadline: Instant, check: impl FnMut() -> bool) -> Result<()> {
        let reached = async {
            self.changes().until_true(check).await;
            Ok(())
        };
        self.race_until(deadline, reached).await
    }

    pub fn changes(&self) -> &Changes {
        &self.state.changes
    }

    pub fn has_crashed(&self) -> bool {
        self.state.read(|state| state.has_crashed)
    }

    /// Why the tab is no more.
    pub fn ended(&self) -> Option<Error> {
        self.state.read(|state| state.ended.clone())
    }

    pub fn has_ended(&self) -> bool {
        self.state.read(|state| state.ended.is_some())
    }

    pub fn is_dead(&self) -> bool {
        self.has_crashed() || self.has_ended()
    }

    pub fn set_crashed(&self, has_crashed: bool) {
        self.state.update(|state| state.has_crashed = has_crashed);
    }

    /// The first cause stays.
    pub(super) fn end(&self, why: Error) {
        self.state.update(|state| _ = state.ended.get_or_insert(why));
    }
}
