//! Whether a submit's reply has reached its reader. Until it has, an equal submit is refused.
//!
//! MCP has no acknowledgement, so arrival is inferred, and a cancel that comes soon after takes the inference back.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::state::State;
use crate::state::activity::Activity;
use crate::state::journal::JournalHandle;
use crate::state::session::Session;
use crate::state::submits::{OpenSubmits, PendingAck};

/// A client that is still there this long after a reply is taken to have it.
const ARRIVAL_AFTER: Duration = Duration::from_secs(5);
/// For this long after a reply, a cancel shows that it was not read. On a connection that several agents share, the
/// call that seemed to confirm it may have been another's.
const LATE_CANCEL_WINDOW: Duration = Duration::from_secs(10);

/// Follows the replies of one connection, and tells the journal.
pub struct Acks {
    replies: Mutex<RecentReplies>,
    storing: tokio::sync::Mutex<()>,
    session: Arc<Session>,
    journal: Arc<JournalHandle>,
    submits: Arc<OpenSubmits>,
    activity: Arc<Activity>,
}

/// The decisions, which need no clock and no journal.
#[derive(Default)]
struct RecentReplies {
    /// Each with the token of the call whose reply carried it.
    watched: Vec<(Arc<PendingAck>, CancellationToken)>,
    has_hung_up: bool,
    /// What the journal has yet to hear, in order: an action, and whether its reply arrived.
    unstored: Vec<(u64, bool)>,
}

/// An action whose reply is no longer on its way.
#[derive(Debug, PartialEq, Eq)]
enum ReplyStatus {
    Arrived(u64),
    Lost(u64),
}

impl RecentReplies {
    /// A reply whose call was cancelled is lost, whatever was believed of it. Any other has arrived if `is_due`.
    fn review(&mut self, is_due: impl Fn(&Arc<PendingAck>) -> bool) -> Vec<ReplyStatus> {
        let mut statuses = Vec::new();
        self.watched.retain(|(ack, cancel)| {
            let is_read = !cancel.is_cancelled();
            if is_read && !is_due(ack) {
                return true;
            }
            if ack.has_arrived.swap(is_read, Ordering::Relaxed) != is_read && ack.is_unsettled.load(Ordering::Relaxed) {
                self.unstored.push((ack.id, is_read));
            }
            statuses.push(if is_read { ReplyStatus::Arrived(ack.id) } else { ReplyStatus::Lost(ack.id) });
            is_read
        });
        statuses
    }

    fn hang_up(&mut self) -> Vec<ReplyStatus> {
        let mut statuses = self.review(|_| false);
        self.has_hung_up = true;
        let unconfirmed = self.watched.drain(..).filter(|(ack, _)| !ack.has_arrived.load(Ordering::Relaxed));
        statuses.extend(unconfirmed.map(|(ack, _)| ReplyStatus::Lost(ack.id)));
        statuses
    }
}

impl Acks {
    pub fn new(state: &State, session: Arc<Session>) -> Arc<Self> {
        Arc::new(Self {
            replies: Mutex::default(),
            storing: tokio::sync::Mutex::default(),
            session,
            journal: Arc::clone(&state.journal),
            submits: Arc::clone(&state.submits),
            activity: Arc::clone(&state.activity),
        })
    }

    /// Watches a reply that is about to leave.
    pub fn watch(self: &Arc<Self>, pending: Vec<Arc<PendingAck>>, cancel: CancellationToken) {
        let mut replies = self.replies.lock();
        if replies.has_hung_up || pending.is_empty() {
            return;
        }
        self.submits.awaiting_ack.lock().extend(pending.iter().map(|ack| ack.id));
        replies.watched.extend(pending.iter().map(|ack| (Arc::clone(ack), cancel.clone())));
        let acks = Arc::clone(self);
        tokio::spawn(async move {
            let is_ours = |other: &Arc<PendingAck>| pending.iter().any(|ack| Arc::ptr_eq(ack, other));
            for wait in [ARRIVAL_AFTER, LATE_CANCEL_WINDOW - ARRIVAL_AFTER] {
                _ = tokio::time::timeout(wait, cancel.cancelled()).await;
                acks.apply(acks.replies.lock().review(is_ours));
                acks.store().await;
            }
            acks.replies.lock().watched.retain(|(ack, _)| !is_ours(ack));
        });
    }

    /// Takes every reply so far to have arrived, unless its call was cancelled.
    pub fn confirm(&self) {
        self.apply(self.replies.lock().review(|_| true));
    }

    /// Replies that were not yet known to have arrived now never will be. False if the client had hung up before.
    pub fn hang_up(&self) -> bool {
        let mut replies = self.replies.lock();
        let is_first_time = !replies.has_hung_up;
        self.apply(replies.hang_up());
        is_first_time
    }

    /// Resolves once the journal has heard of all that is known so far.
    pub async fn store(&self) {
        let _turn = self.storing.lock().await;
        let news = std::mem::take(&mut self.replies.lock().unstored);
        if news.is_empty() {
            return;
        }
        let _working = self.activity.begin_work();
        let stored = self.journal.with(move |journal| {
            news.iter().try_for_each(
                |&(id, has_arrived)| if has_arrived { journal.acknowledge(&[id]) } else { journal.unacknowledge(id) },
            )
        });
        // A journal that cannot be written admits no submit either.
        _ = stored.await;
    }

    fn apply(&self, statuses: Vec<ReplyStatus>) {
        for status in statuses {
            let (ReplyStatus::Arrived(id) | ReplyStatus::Lost(id)) = status;
            self.submits.awaiting_ack.lock().remove(&id);
            if status == ReplyStatus::Lost(id) {
                self.session.missed_a_reply();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays what a client does after one reply: `n` is its next call, `c` a cancel, `t` a timer that is not this
    /// reply's, and `h` hanging up. Gives what became of the reply, and what the journal is told.
    fn play(events: &str, is_unsettled: bool) -> (Vec<ReplyStatus>, Vec<(u64, bool)>) {
        let cancel = CancellationToken::new();
        let mut replies = RecentReplies {
            watched: vec![(PendingAck::new(7, is_unsettled), cancel.clone())],
            ..RecentReplies::default()
        };
        let mut statuses = Vec::new();
        for event in events.chars() {
            match event {
                'n' => statuses.extend(replies.review(|_| true)),
                't' => statuses.extend(replies.review(|_| false)),
                'h' => statuses.extend(replies.hang_up()),
                _ => cancel.cancel(),
            }
        }
        statuses.dedup();
        (statuses, replies.unstored)
    }

    #[test]
    fn a_reply_has_arrived_only_if_the_client_went_on_without_cancelling() {
        use ReplyStatus::{Arrived, Lost};
        for (events, statuses, stored) in [
            ("t", vec![], vec![]),
            ("n", vec![Arrived(7)], vec![(7, true)]),
            ("nn", vec![Arrived(7)], vec![(7, true)]),
            ("nh", vec![Arrived(7)], vec![(7, true)]),
            ("cn", vec![Lost(7)], vec![]),
            ("h", vec![Lost(7)], vec![]),
            ("hn", vec![Lost(7)], vec![]),
            // A late cancel takes the arrival back.
            ("nct", vec![Arrived(7), Lost(7)], vec![(7, true), (7, false)]),
            ("nch", vec![Arrived(7), Lost(7)], vec![(7, true), (7, false)]),
        ] {
            assert_eq!(play(events, true), (statuses, stored), "{events}");
        }
    }

    #[test]
    fn the_journal_hears_nothing_of_a_submit_that_blocks_no_repeat() {
        assert_eq!(play("nct", false), (vec![ReplyStatus::Arrived(7), ReplyStatus::Lost(7)], vec![]));
    }
}
