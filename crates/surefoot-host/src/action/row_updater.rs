//! Keeps a submit's journal row true: each write as it leaves, and the answers that come after the reply.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Duration;

use surefoot_core::encode::Encoder;
use surefoot_core::error::{Code, ToolError};
use surefoot_core::evidence::verdict::{self, Cause, Effect, Facts};
use surefoot_core::evidence::write::main_writes;
use surefoot_core::receipt::{Outcome, Receipt, Write, WriteState};
use surefoot_core::status::SubmitState;
use tokio::sync::{oneshot, watch};
use tokio::time::{Instant, timeout_at};

use super::context::ActionContext;
use super::journal_row;
use crate::result::wording;
use crate::state::activity::Activity;
use crate::state::journal::JournalHandle;
use crate::state::session::Session;
use crate::state::submits::{OpenSubmits, PendingAck};

/// How long after the reply a timer of the action's may still send something.
const LATE_WRITE_WINDOW: Duration = Duration::from_secs(15);
const LATE_ANSWER_WINDOW: Duration = Duration::from_secs(600);

/// The tries are a second apart.
const MAX_STORE_TRIES: usize = 600;

/// Dropping it without an ending leaves the submit uncertain, as a crash would.
pub struct RowUpdater {
    pub ack: Arc<PendingAck>,
    ending: oneshot::Sender<(Ending, oneshot::Sender<Result<(), ToolError>>)>,
}

pub enum Ending {
    /// Nothing was sent after all.
    Withdrawn,
    Concluded(Box<Conclusion>),
}

pub struct Conclusion {
    pub receipt: Receipt,
    pub submit_state: SubmitState,
    /// The digest of what was entered, if the site accepted it.
    pub content: Option<String>,
    /// The receipt's summary without its verdict.
    pub description: String,
    /// A late answer is weighed with these.
    pub facts: Facts,
}

struct RowTask {
    id: u64,
    journal: Arc<JournalHandle>,
    submits: Arc<OpenSubmits>,
    activity: Arc<Activity>,
    session: Weak<Session>,
    encoder: Encoder,
    ack: Arc<PendingAck>,
    writes: watch::Receiver<Vec<Write>>,
}

impl RowUpdater {
    pub fn start(cx: &mut ActionContext, id: u64) -> Self {
        let (ending, ended) = oneshot::channel();
        let ack = PendingAck::new(id, false);
        cx.call.state.submits.followed.lock().insert(id, cx.call.cancel.clone());
        let row = RowTask {
            id,
            journal: Arc::clone(&cx.call.state.journal),
            submits: Arc::clone(&cx.call.state.submits),
            activity: Arc::clone(&cx.call.state.activity),
            session: Arc::downgrade(cx.call.session),
            encoder: cx.tab.encoder(),
            ack: Arc::clone(&ack),
            writes: cx.traffic.subscribe(),
        };
        tokio::spawn(row.run(journal_row::new_action(cx, id).receipt, ended));
        Self { ack, ending }
    }

    /// Resolves once the journal has it.
    pub async fn end(self, ending: Ending) -> Result<(), ToolError> {
        let (stored, storing) = oneshot::channel();
        _ = self.ending.send((ending, stored));
        storing.await.unwrap_or_else(|_| {
            Err(ToolError::refused(Code::JournalUnavailable, "the host is stopping. The next call starts a new one."))
        })
    }
}

impl RowTask {
    async fn run(
        mut self,
        intent: Receipt,
        mut ended: oneshot::Receiver<(Ending, oneshot::Sender<Result<(), ToolError>>)>,
    ) {
        let id = self.id;
        let handle = Arc::clone(&self.journal);
        let (ending, stored) = loop {
            tokio::select! {
                biased;
                ended = &mut ended => break match ended {
                    Ok((ending, stored)) => (ending, Some(stored)),
                    Err(_) => (Ending::Concluded(Box::new(Conclusion::of_lost(intent, self.current()))), None),
                },
                Ok(()) = self.writes.changed() => {
                    let writes = self.current();
                    // The intent is on disk, so a failure here loses detail and no safety.
                    _ = handle.with(move |journal| journal.set_writes(id, &writes)).await;
                }
            }
        };
        let store = async || match &ending {
            Ending::Withdrawn => handle.with(move |journal| journal.withdraw(id)).await,
            Ending::Concluded(conclusion) => self.store(conclusion).await,
        };
        let mut storing = store().await;
        if let Some(stored) = stored {
            _ = stored.send(storing.clone());
        }
        // A row left in flight would make an equal submit wait in vain.
        for _ in 0..MAX_STORE_TRIES {
            if storing.is_ok() {
                break;
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
            storing = store().await;
        }
        self.submits.finished.notify_waiters();
        if let Ending::Concluded(conclusion) = ending {
            self.await_late_answers(*conclusion).await;
        }
    }

    fn current(&mut self) -> Vec<Write> {
        wording::redacted(self.writes.borrow_and_update().clone(), &self.encoder)
    }

    async fn store(&self, conclusion: &Conclusion) -> Result<(), ToolError> {
        let Conclusion { receipt, submit_state, content, .. } = conclusion;
        let id = self.id;
        let receipt = receipt.clone();
        let submit_state = *submit_state;
        let content = content.clone();
        let stored = self.journal.with(move |journal| {
            content.map_or(Ok(()), |content| journal.set_content(id, &content))?;
            journal.finish(id, &receipt, submit_state)
        });
        stored.await
    }

    async fn await_late_answers(mut self, mut conclusion: Conclusion) {
        let replied = Instant::now();
        // A submit that was reported as uncertain stays so after a late answer, since the agent may not read the
        // notice. A held write is exempt: its repeat needs approval anyway.
        let was_uncertain =
            conclusion.submit_state == SubmitState::Uncertain && !conclusion.facts.writes.iter().any(Write::is_held);
        loop {
            let is_waiting = main_writes(&conclusion.receipt.writes).any(|write| write.state == WriteState::Pending);
            let _working = is_waiting.then(|| self.activity.begin_work());
            let window = if is_waiting { LATE_ANSWER_WINDOW } else { LATE_WRITE_WINDOW };
            if !matches!(timeout_at(replied + window, self.writes.changed()).await, Ok(Ok(()))) {
                return;
            }
            let writes = self.current();
            // A person's finding stands, unless the site itself says otherwise.
            let is_answered = |write: &Write| matches!(write.state, WriteState::Accepted | WriteState::Rejected);
            if self.submits.settled_by_person.lock().contains(&self.id) && !main_writes(&writes).all(is_answered) {
                continue;
            }
            self.tell_of_endings(&conclusion.receipt, &writes);
            conclusion.revise(writes, was_uncertain);
            let is_unacknowledged = conclusion.submit_state == SubmitState::Unacknowledged;
            self.ack.is_unsettled.store(is_unacknowledged, Ordering::Relaxed);
            _ = self.store(&conclusion).await;
            // Asked afterwards, since an arrival during the store may have reached the journal before it.
            if is_unacknowledged && self.ack.has_arrived.load(Ordering::Relaxed) {
                let id = self.id;
                _ = self.journal.with(move |journal| journal.acknowledge(&[id])).await;
            }
        }
    }

    fn tell_of_endings(&self, before: &Receipt, writes: &[Write]) {
        let Some(session) = self.session.upgrade() else { return };
        for (index, write) in writes.iter().enumerate().filter(|(_, write)| !write.is_side) {
            if write.state != WriteState::Pending && before.writes.get(index).is_none_or(|old| old.state != write.state)
            {
                let line = wording::sent_line(write, before.url.as_deref().unwrap_or_default());
                session.tell(format!("After its reply, a{} ended: {line}", self.id));
            }
        }
    }
}

impl Conclusion {
    /// For a submit whose call ended with no verdict.
    fn of_lost(intent: Receipt, writes: Vec<Write>) -> Self {
        let error = Some((Outcome::Uncertain, Code::HostLost));
        let facts = Facts { has_sent: true, submit: Some(verdict::SubmitKind::Ordinary), error, ..Facts::default() };
        let description = intent.summary.clone();
        Self {
            receipt: Receipt { writes, ..intent },
            submit_state: SubmitState::Uncertain,
            content: None,
            description,
            facts,
        }
    }

    /// Decides anew, now that more is known of the writes.
    fn revise(&mut self, writes: Vec<Write>, was_uncertain: bool) {
        let Self { receipt, facts, description, .. } = self;
        let has_answers = main_writes(&writes).next().is_some()
            && !main_writes(&writes).any(|write| write.state == WriteState::Pending);
        // The writes have been answered, so drop a timeout or approval error, and the `expect` that was checked too
        // early.
        if has_answers && receipt.outcome == Outcome::Uncertain {
            facts.error.take_if(|(_, code)| matches!(code, Code::AwaitingApproval | Code::Timeout));
            facts.expect = None;
        }
        facts.writes = writes.clone();
        receipt.writes = writes;
        let verdict = verdict::decide(facts);
        let ending = match verdict.cause {
            Some(Cause::Rejected(index)) if facts.writes[index].was_kept_back() => {
                Some((Some(Code::WriteRejected), "its write was not approved.".into()))
            }
            Some(Cause::Rejected(index) | Cause::Unknown(index)) => {
                let error =
                    wording::write_error(&facts.writes[index], receipt.url.as_deref().unwrap_or_default(), None);
                Some((Some(error.code), error.message))
            }
            None if receipt.outcome.is_error() => Some((None, "the site's answer came after the reply.".into())),
            None | Some(Cause::Error | Cause::ExpectFailed) => None,
        };
        if let Some((code, message)) = ending {
            receipt.outcome = verdict.outcome;
            receipt.code = code;
            receipt.summary = format!("{description}: {message}");
        }
        self.submit_state = if was_uncertain && verdict.effect != Effect::Refused {
            SubmitState::Uncertain
        } else {
            verdict.submit_state
        };
    }
}

impl Drop for RowTask {
    fn drop(&mut self) {
        self.submits.followed.lock().remove(&self.id);
        self.submits.settled_by_person.lock().remove(&self.id);
    }
}
