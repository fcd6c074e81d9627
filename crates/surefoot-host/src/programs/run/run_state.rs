//! The states of a run that this host has, and the moves between them.
//!
//! ```text
//! Running <-> Waiting
//!  |    ^
//!  |    +-> Parked -+
//!  +--> Ended <-----+
//! ```

use std::sync::Arc;

use async_trait::async_trait;
use surefoot_core::approval::Question;
use surefoot_core::error::ToolError;
use surefoot_core::status::RunStatus;
use tokio::sync::watch;

use crate::state::caller::{Wait, Waiter};
use crate::state::journal::JournalHandle;

#[derive(Debug, Clone, PartialEq)]
pub enum RunState {
    Running,
    /// For a person.
    Waiting(Wait),
    /// The run has failed for want of a control, and keeps its tab so that an agent can do the step by hand.
    Parked,
    Ended,
}

#[derive(Debug, Clone)]
pub(super) enum RunEvent {
    BeginWait(Wait),
    EndWait,
    Park,
    Resume,
    End,
}

pub(super) struct StateMachine {
    id: u64,
    state: watch::Sender<RunState>,
    journal: Arc<JournalHandle>,
}

impl RunState {
    /// Whether the journal has the run's result. A parked run may still be resumed.
    pub fn is_over(&self) -> bool {
        matches!(self, Self::Parked | Self::Ended)
    }

    pub fn waits_for(&self, question: &Question) -> bool {
        matches!(self, Self::Waiting(Wait::Approval(own)) if own.id == question.id)
    }

    /// `None` if the event cannot happen in this state.
    fn after(&self, event: RunEvent) -> Option<Self> {
        match (self, event) {
            (Self::Running | Self::Waiting(_), RunEvent::BeginWait(wait)) => Some(Self::Waiting(wait)),
            (Self::Running | Self::Waiting(_), RunEvent::Park) => Some(Self::Parked),
            (Self::Waiting(_), RunEvent::EndWait) | (Self::Parked, RunEvent::Resume) => Some(Self::Running),
            (Self::Running | Self::Waiting(_) | Self::Parked, RunEvent::End) => Some(Self::Ended),
            (Self::Running, RunEvent::EndWait | RunEvent::Resume)
            | (Self::Waiting(_), RunEvent::Resume)
            | (Self::Parked, RunEvent::BeginWait(_) | RunEvent::EndWait | RunEvent::Park)
            | (Self::Ended, _) => None,
        }
    }
}

impl StateMachine {
    pub fn new(id: u64, journal: &Arc<JournalHandle>) -> Self {
        Self { id, state: watch::Sender::new(RunState::Running), journal: Arc::clone(journal) }
    }

    pub fn now(&self) -> RunState {
        self.state.borrow().clone()
    }

    /// False, with nothing changed, if the event cannot happen now.
    pub fn apply(&self, event: RunEvent) -> bool {
        self.state.send_if_modified(|state| state.after(event).map(|next| *state = next).is_some())
    }

    pub async fn until(&self, has_come: impl Fn(&RunState) -> bool) {
        _ = self.state.subscribe().wait_for(has_come).await;
    }

    async fn store(&self, status: RunStatus) -> Result<(), ToolError> {
        let id = self.id;
        self.journal.with(move |journal| journal.set_run_status(id, status)).await
    }
}

#[async_trait]
impl Waiter for StateMachine {
    async fn begin_wait(&self, wait: Wait) -> Result<(), ToolError> {
        self.store(RunStatus::Waiting).await?;
        self.apply(RunEvent::BeginWait(wait));
        Ok(())
    }

    async fn end_wait(&self) -> Result<(), ToolError> {
        let stored = self.store(RunStatus::Running).await;
        self.apply(RunEvent::EndWait);
        stored
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_parked_run_resumes_and_an_ended_one_stays_ended() {
        use RunState::{Ended, Parked, Running};
        let wait = || Wait::HandBack("t1".into());
        let waiting = || RunState::Waiting(wait());
        let events = [RunEvent::BeginWait(wait()), RunEvent::EndWait, RunEvent::Park, RunEvent::Resume, RunEvent::End];
        for (state, wanted) in [
            (Running, [Some(waiting()), None, Some(Parked), None, Some(Ended)]),
            (waiting(), [Some(waiting()), Some(Running), Some(Parked), None, Some(Ended)]),
            (Parked, [None, None, None, Some(Running), Some(Ended)]),
            (Ended, [None, None, None, None, None]),
        ] {
            assert_eq!(events.clone().map(|event| state.after(event)), wanted, "{state:?}");
        }
    }
}
