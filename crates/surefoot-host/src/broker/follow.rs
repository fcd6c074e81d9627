//! Keeps a submit's journal row true: each write as it leaves, and the answers that come after the reply.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};
use std::time::Duration;

use surefoot_core::encode::Encoder;
use surefoot_core::fault::{Code, Fault};
use surefoot_core::receipt::{Outcome, Receipt, Write, WriteState};
use surefoot_core::standing::Standing;
use tokio::sync::{oneshot, watch};
use tokio::time::{Instant, timeout_at};

use super::verdict::NO_ANSWER;
use super::{Act, once};
use crate::arrival::Parcel;
use crate::client::Session;
use crate::host::Shared;
use crate::person::holding::KEPT_BACK;

/// How long after the reply a timer of the action's may still send something.
const LATE_WRITE_WINDOW: Duration = Duration::from_secs(15);
const LATE_ANSWER_WINDOW: Duration = Duration::from_secs(600);

/// Dropping it without an ending leaves the submit uncertain, as a crash would.
pub struct Follower {
    pub parcel: Arc<Parcel>,
    ending: oneshot::Sender<(Ending, oneshot::Sender<Result<(), Fault>>)>,
}

pub enum Ending {
    /// Nothing was sent after all.
    Withdrawn,
    Concluded(Box<Receipt>, Standing),
}

struct Row {
    id: u64,
    host: Arc<Shared>,
    session: Weak<Session>,
    encoder: Encoder,
    parcel: Arc<Parcel>,
    writes: watch::Receiver<Vec<Write>>,
}

pub fn redacted(mut writes: Vec<Write>, encoder: &Encoder) -> Vec<Write> {
    writes.iter_mut().for_each(|write| write.url = encoder.redact(&write.url).into_owned());
    writes
}

impl Follower {
    pub fn start(act: &mut Act, id: u64) -> Self {
        let (ending, ended) = oneshot::channel();
        let parcel = Parcel::new(id, false);
        act.call.host.ledger.followed.lock().insert(id, act.call.cancel.clone());
        let row = Row {
            id,
            host: Arc::clone(act.call.host),
            session: Arc::downgrade(act.call.session),
            encoder: act.tab().encoder(),
            parcel: Arc::clone(&parcel),
            writes: act.traffic.subscribe(),
        };
        tokio::spawn(row.follow(once::entry(act, id).receipt, ended));
        Self { parcel, ending }
    }

    /// Resolves once the journal has it.
    pub async fn end(self, ending: Ending) -> Result<(), Fault> {
        let (stored, result) = oneshot::channel();
        _ = self.ending.send((ending, stored));
        result.await.unwrap_or_else(|_| Err(Fault::refused(Code::JournalUnavailable, "the host is stopping.")))
    }
}

impl Row {
    async fn follow(
        mut self,
        intent: Receipt,
        mut ended: oneshot::Receiver<(Ending, oneshot::Sender<Result<(), Fault>>)>,
    ) {
        let (id, ledger) = (self.id, Arc::clone(&self.host.ledger));
        let (ending, stored) = loop {
            tokio::select! {
                biased;
                ended = &mut ended => break match ended {
                    Ok((ending, stored)) => (ending, Some(stored)),
                    Err(_) => (Ending::Concluded(Box::new(Receipt { writes: self.current(), ..intent }), Standing::Doubtful), None),
                },
                Ok(()) = self.writes.changed() => {
                    let writes = self.current();
                    // The intent is on disk, so a failure here loses detail and no safety.
                    _ = ledger.with(move |journal| journal.record_writes(id, &writes)).await;
                }
            }
        };
        let store = async || match &ending {
            Ending::Withdrawn => ledger.with(move |journal| journal.withdraw(id)).await,
            Ending::Concluded(receipt, standing) => self.store(receipt, *standing).await,
        };
        let mut result = store().await;
        if let Some(stored) = stored {
            _ = stored.send(result.clone());
        }
        // A row left in flight would make an equal submit wait in vain.
        for _ in 0..600 {
            if result.is_ok() {
                break;
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
            result = store().await;
        }
        ledger.finished.notify_waiters();
        if let Ending::Concluded(receipt, standing) = ending {
            self.follow_late(*receipt, standing).await;
        }
    }

    fn current(&mut self) -> Vec<Write> {
        redacted(self.writes.borrow_and_update().clone(), &self.encoder)
    }

    async fn store(&self, receipt: &Receipt, standing: Standing) -> Result<(), Fault> {
        let (id, receipt) = (self.id, receipt.clone());
        self.host.ledger.with(move |journal| journal.finish(id, &receipt, standing)).await
    }

    async fn follow_late(mut self, mut receipt: Receipt, first_standing: Standing) {
        let replied = Instant::now();
        // A write that was kept back was never in doubt, and its repeat would have to be approved too.
        let was_held = receipt.code.as_deref() == Some(Code::AwaitingApproval.as_str());
        loop {
            let is_waiting = receipt.writes.iter().any(|write| write.state == WriteState::Pending);
            let _working = is_waiting.then(|| self.host.working());
            let window = if is_waiting { LATE_ANSWER_WINDOW } else { LATE_WRITE_WINDOW };
            if !matches!(timeout_at(replied + window, self.writes.changed()).await, Ok(Ok(()))) {
                return;
            }
            let writes = self.current();
            let page = receipt.url.clone().unwrap_or_default();
            let is_news = |(index, write): &(usize, &Write)| {
                write.state != WriteState::Pending && receipt.writes.get(*index) != Some(write)
            };
            for (_, write) in writes.iter().enumerate().filter(is_news) {
                let notice = format!("After its reply, a{} ended: {}", self.id, once::sent_line(write, &page));
                self.session.upgrade().inspect(|session| session.tell(notice));
            }
            let all_rejected = !writes.is_empty() && writes.iter().all(|write| write.state == WriteState::Rejected);
            let is_answered =
                writes.iter().all(|write| matches!(write.state, WriteState::Accepted | WriteState::Rejected));
            let code = receipt.code.as_deref().and_then(Code::named);
            if code == Some(Code::AwaitingApproval) && writes.iter().any(|write| write.state == WriteState::Unknown) {
                let what = receipt.summary.split(KEPT_BACK).next().unwrap_or_default();
                receipt.summary = format!("{what}{NO_ANSWER}, after a person had approved it.");
                receipt.code = Some(Code::WriteUnknown.as_str().into());
            } else if is_answered && matches!(code, Some(Code::WriteUnknown | Code::AwaitingApproval)) {
                receipt.outcome = if all_rejected { Outcome::Failed } else { Outcome::Delivered };
                receipt.code = all_rejected.then(|| Code::WriteRejected.as_str().to_owned());
                let what = receipt.summary.split(NO_ANSWER).flat_map(|part| part.split(KEPT_BACK)).next();
                let is_unsent = writes.iter().all(Write::was_kept_back);
                let end =
                    if is_unsent { "its write was not approved" } else { "the site's answer came after the reply" };
                receipt.summary = format!("{}{end}.", what.unwrap_or_default());
            }
            receipt.writes = writes;
            let standing = match Standing::after(receipt.outcome, &receipt.writes, false) {
                // The agent was told that it may have happened, and a notice settles nothing.
                _ if first_standing == Standing::Doubtful && !all_rejected && !was_held => Standing::Doubtful,
                standing => standing,
            };
            self.parcel.is_held.store(standing == Standing::Unacknowledged, Ordering::Relaxed);
            _ = self.store(&receipt, standing).await;
            // Asked afterwards, since an arrival during the store may have reached the journal before it.
            if standing == Standing::Unacknowledged && self.parcel.has_arrived.load(Ordering::Relaxed) {
                let id = self.id;
                _ = self.host.ledger.with(move |journal| journal.acknowledge(&[id])).await;
            }
        }
    }
}

impl Drop for Row {
    fn drop(&mut self) {
        self.host.ledger.followed.lock().remove(&self.id);
    }
}
