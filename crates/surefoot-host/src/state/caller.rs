//! Who is calling, and how much time the call has left.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use parking_lot::Mutex;
use surefoot_browser::Limits;
use surefoot_core::approval::Question;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::lease::Holder;
use surefoot_core::settings::Settings;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use super::session::Session;
use super::submits::PendingAck;
use super::task::Task;

/// Waiting ends here, which leaves time to read the page and answer within 45 s.
pub const WORK_DEADLINE: Duration = Duration::from_secs(38);
const ANSWER_MARGIN: Duration = Duration::from_secs(5);

/// A run waits this long for a person.
pub const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

/// What the calls of a batch share.
pub struct Caller<'a> {
    pub settings: &'a Settings,
    pub session: &'a Arc<Session>,
    pub cancel: CancellationToken,
    /// The submits whose receipts the reply will carry.
    pub pending_acks: Mutex<Vec<Arc<PendingAck>>>,
    /// Set for a program's run. It can wait for a person for as long as it takes, where a client has to be answered.
    pub waiter: Option<&'a dyn Waiter>,
    deadline: Mutex<Instant>,
}

/// Is told while a run waits for a person.
#[async_trait]
pub trait Waiter: Send + Sync {
    async fn begin_wait(&self, wait: Wait) -> Result<(), ToolError>;
    async fn end_wait(&self) -> Result<(), ToolError>;
}

#[derive(Debug, Clone, PartialEq)]
pub enum Wait {
    Approval(Box<Question>),
    /// For the tab of this name, which a person has taken over.
    HandBack(String),
}

pub fn limits(settings: &Settings, deadline: Instant) -> Limits {
    let within_call = |wanted: Duration| wanted.min(WORK_DEADLINE);
    Limits {
        action: within_call(settings.action_timeout()),
        navigation: within_call(settings.navigation_timeout()),
        deadline,
        wants_lines: true,
        wants_feedback: false,
    }
}

impl<'a> Caller<'a> {
    pub fn new(settings: &'a Settings, session: &'a Arc<Session>, cancel: CancellationToken) -> Self {
        Self {
            settings,
            session,
            cancel,
            pending_acks: Mutex::default(),
            waiter: None,
            deadline: Mutex::new(Instant::now() + WORK_DEADLINE),
        }
    }

    /// With what is left of a call's time once some has been `spent`.
    pub fn after(self, spent: Duration) -> Self {
        Self { deadline: Mutex::new(Instant::now() + WORK_DEADLINE.saturating_sub(spent)), ..self }
    }

    pub fn with_waiter(self, waiter: &'a dyn Waiter) -> Self {
        Self { waiter: Some(waiter), ..self }
    }

    /// Another client, with the time that this call has left.
    pub fn for_other(&self, settings: &'a Settings, session: &'a Arc<Session>) -> Self {
        Self { deadline: Mutex::new(self.deadline()), ..Self::new(settings, session, self.cancel.clone()) }
    }

    pub fn is_run(&self) -> bool {
        self.waiter.is_some()
    }

    pub fn holder(&self, task: Option<&Arc<Task>>) -> Holder {
        Holder { client: self.session.id, task: task.map(|task| task.id) }
    }

    pub fn deadline(&self) -> Instant {
        *self.deadline.lock()
    }

    /// For a run's step that is getting on. No client waits for its answer.
    pub fn renew_time(&self) {
        *self.deadline.lock() = Instant::now() + WORK_DEADLINE;
    }

    /// `None` if the work is not done by the last moment, wherever that has moved to meanwhile.
    pub async fn in_time<T>(&self, mut work: impl Future<Output = T> + Unpin) -> Option<T> {
        while Instant::now() < self.last_moment() {
            if let Ok(done) = timeout_at(self.last_moment().min(Instant::now() + WORK_DEADLINE), &mut work).await {
                return Some(done);
            }
        }
        None
    }

    /// Fails if nothing more may be sent for this call.
    pub fn check_cancelled(&self) -> Result<(), ToolError> {
        if self.cancel.is_cancelled() {
            return Err(ToolError::refused(Code::Cancelled, "the call was cancelled."));
        }
        if Instant::now() >= self.deadline() {
            return Err(out_of_time());
        }
        Ok(())
    }

    /// For work that sends nothing, and so can be dropped at any point.
    pub async fn cancellable<T>(&self, work: impl Future<Output = T>) -> Result<T, ToolError> {
        self.check_cancelled()?;
        tokio::select! {
            biased;
            done = work => Ok(done),
            () = self.cancel.cancelled() => Err(ToolError::refused(Code::Cancelled, "the call was cancelled.")),
            () = tokio::time::sleep_until(self.deadline() + ANSWER_MARGIN / 2) => Err(out_of_time()),
        }
    }

    /// The last moment for anything, after which the reply is made from what is known.
    pub fn last_moment(&self) -> Instant {
        self.deadline() + ANSWER_MARGIN
    }

    pub fn limits(&self) -> Limits {
        limits(self.settings, self.deadline())
    }

    /// The call's time does not run meanwhile, and starts anew afterwards.
    pub async fn wait_for_person<T>(
        &self,
        waiter: &dyn Waiter,
        wait: Wait,
        ended: impl Future<Output = T>,
    ) -> Result<T, ToolError> {
        *self.deadline.lock() = Instant::now() + LONGEST_WAIT + WORK_DEADLINE;
        waiter.begin_wait(wait).await?;
        let ended = tokio::select! {
            biased;
            () = self.cancel.cancelled() => Err(run_stopped()),
            ended = ended => Ok(ended),
        };
        *self.deadline.lock() = Instant::now() + WORK_DEADLINE;
        waiter.end_wait().await.and(ended)
    }
}

pub fn run_stopped() -> ToolError {
    ToolError::refused(Code::Cancelled, "the run was stopped.")
}

fn out_of_time() -> ToolError {
    ToolError::refused(Code::Timeout, "the call's 45 s ran out. Call again for what is left.")
}
