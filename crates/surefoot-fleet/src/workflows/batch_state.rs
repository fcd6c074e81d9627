//! A batch's decisions: how many rows may be dispatched, when each may start, and when to stop.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use surefoot_core::status::RunStatus;

use crate::format::{BatchMemo, BatchPosition, RowEnd};
use crate::{BatchProgress, Plan, Row, StopMode, StopReason};

/// With a rate, a row is dispatched this long before its turn and waits on its worker. The server's timers are too
/// coarse to space the starts.
pub const DISPATCH_AHEAD: Duration = Duration::from_secs(2);
const MAX_QUESTIONS: usize = 5;

/// Everything that one run of the workflow passes to the next.
#[derive(Clone, Serialize, Deserialize)]
pub struct BatchState {
    pub plan: Plan,
    #[serde(rename = "tally")]
    pub progress: BatchProgress,
    pub page: u64,
    /// The index of that page's first row.
    pub page_start: u64,
    /// The rows that have been dispatched and have not ended, by index.
    #[serde(rename = "out")]
    pub running: BTreeMap<u64, RunningRow>,
    failures: u32,
    /// The earliest start of the next row, since the Unix epoch.
    next_turn: Duration,
    #[serde(rename = "brake")]
    stop_mode: Option<StopMode>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RunningRow {
    pub key: String,
    pub digest: String,
    has_turn: bool,
    is_asking: bool,
    is_stopped: bool,
}

/// Tells a batch that a row waits for approval or, without a text, that it no longer does.
#[derive(Serialize, Deserialize)]
pub struct ApprovalNotice {
    #[serde(rename = "ticket")]
    pub position: BatchPosition,
    pub text: Option<String>,
}

impl BatchState {
    pub fn new(plan: Plan) -> Self {
        Self {
            plan,
            progress: BatchProgress::default(),
            page: 0,
            page_start: 0,
            running: BTreeMap::new(),
            failures: 0,
            next_turn: Duration::ZERO,
            stop_mode: None,
        }
    }

    pub fn memo(&self) -> BatchMemo {
        BatchMemo { plan: self.plan.clone(), progress: self.progress.clone() }
    }

    pub fn has_more(&self) -> bool {
        self.progress.dispatched < self.plan.total && self.progress.stop_reason.is_none()
    }

    fn interval(&self) -> Duration {
        Duration::from_micros(self.plan.pace.interval_us)
    }

    /// How many more rows may be dispatched, leaving aside `time_until_dispatch`.
    pub fn capacity(&self) -> usize {
        let free = if self.has_more() { self.plan.pace.parallel.saturating_sub(self.running.len()) } else { 0 };
        let Some(ahead) = DISPATCH_AHEAD.as_micros().checked_div(self.plan.pace.interval_us.into()) else {
            return free;
        };
        let without_turn = self.running.values().filter(|row| !row.has_turn).count();
        free.min(usize::try_from(ahead).unwrap_or(usize::MAX).max(1).saturating_sub(without_turn))
    }

    pub fn time_until_dispatch(&self, now: Duration) -> Duration {
        self.next_turn.saturating_sub(now + DISPATCH_AHEAD)
    }

    pub fn dispatch(&mut self, row: &Row) -> u64 {
        let index = self.progress.dispatched;
        let key = row.key.clone();
        let digest = row.digest();
        self.running.insert(index, RunningRow { key, digest, has_turn: false, is_asking: false, is_stopped: false });
        self.progress.dispatched += 1;
        index
    }

    /// How long an attempt has to wait. Turns are given as workers ask, so a backlog does not start all at once.
    pub fn take_turn(&mut self, index: u64, now: Duration) -> Duration {
        self.running.entry(index).and_modify(|row| row.has_turn = true);
        let turn = self.next_turn.max(now);
        self.next_turn = turn + self.interval();
        turn - now
    }

    pub fn end_row(&mut self, RowEnd { position, status, is_exempt }: &RowEnd) {
        if self.running.remove(&position.index).is_none() {
            return;
        }
        self.progress.questions.remove(&position.index);
        self.progress.ended_in_order = self.running.keys().next().copied().unwrap_or(self.progress.dispatched);
        *self.progress.counts.entry(status.as_str().into()).or_default() += 1;
        self.failures = match status {
            RunStatus::Succeeded => 0,
            _ => self.failures + u32::from(!is_exempt),
        };
        let limit = self.plan.pace.max_failures;
        if self.has_more() && limit > 0 && self.failures >= limit {
            self.progress.stop_reason = Some(StopReason::Failures);
        }
    }

    pub fn set_approval_notice(&mut self, ApprovalNotice { position, text }: ApprovalNotice) {
        let Some(row) = self.running.get_mut(&position.index) else { return };
        row.is_asking = text.is_some();
        self.progress.questions.remove(&position.index);
        if let Some(text) = text
            && self.progress.questions.len() < MAX_QUESTIONS
        {
            self.progress.questions.insert(position.index, text);
        }
    }

    pub fn stop(&mut self, stop_mode: StopMode) {
        self.progress.stop_reason.get_or_insert(StopReason::Interrupted);
        self.stop_mode = self.stop_mode.max(Some(stop_mode));
    }

    /// The keys of the rows that have yet to be told to stop.
    pub fn take_stops(&mut self) -> Vec<String> {
        let Some(stop_mode) = self.stop_mode else { return Vec::new() };
        // Even a drain stops the rows that wait for approval: whoever pressed Ctrl-C is not about to give it.
        let rows =
            self.running.values_mut().filter(|row| !row.is_stopped && (stop_mode == StopMode::Halt || row.is_asking));
        let mut keys = Vec::new();
        for row in rows {
            row.is_stopped = true;
            keys.push(row.key.clone());
        }
        keys
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Offer, Pace};

    fn batch(parallel: usize, interval_us: u64) -> BatchState {
        let offer = Offer { program: "p".into(), hash: "h".into(), profile: "default".into() };
        let pace = Pace { parallel, interval_us, max_failures: 2, worker_timeout_s: 20 };
        BatchState::new(Plan { offer, pace, is_dry: false, total: 100, file: String::new() })
    }

    fn fill(batch: &mut BatchState) -> usize {
        let row = Row { number: 0, key: String::new(), input: Default::default() };
        (0..batch.capacity()).map(|_| batch.dispatch(&row)).count()
    }

    fn end(batch: &mut BatchState, index: u64, status: RunStatus, is_exempt: bool) {
        batch.end_row(&RowEnd {
            position: BatchPosition { batch: String::new(), batch_run: String::new(), index },
            status,
            is_exempt,
        });
    }

    #[test]
    fn only_new_failures_in_a_row_stop_it_and_a_row_ends_once() {
        let mut batch = batch(5, 0);
        assert_eq!(fill(&mut batch), 5);
        end(&mut batch, 1, RunStatus::Failed, false);
        end(&mut batch, 1, RunStatus::Failed, false);
        end(&mut batch, 2, RunStatus::Uncertain, true);
        assert_eq!((batch.capacity(), batch.progress.ended(), batch.progress.ended_in_order), (2, 2, 0));
        end(&mut batch, 0, RunStatus::Uncertain, false);
        assert_eq!(
            (batch.capacity(), batch.progress.stop_reason, batch.progress.ended_in_order),
            (0, Some(StopReason::Failures), 3)
        );
    }

    #[test]
    fn a_backlog_that_starts_at_once_is_still_spaced() {
        let mut batch = batch(50, 500_000);
        let now = Duration::from_secs(1000);
        assert_eq!((fill(&mut batch), batch.capacity()), (4, 0));
        let waits: Vec<u128> = (0..4).map(|index| batch.take_turn(index, now).as_millis()).collect();
        assert_eq!(waits, [0, 500, 1000, 1500]);
        assert_eq!((batch.time_until_dispatch(now), fill(&mut batch)), (Duration::ZERO, 4));
        batch.take_turn(4, now);
        assert_eq!(batch.time_until_dispatch(now), Duration::from_millis(500));
    }
}
