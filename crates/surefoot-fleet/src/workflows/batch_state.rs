//! A batch's decisions: how many rows may be handed out, when each may start, and when no more do.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use surefoot_core::standing::RunStatus;

use crate::format::{BatchMemo, Ticket, Verdict};
use crate::{Brake, Cut, Plan, Row, Tally};

/// With a rate, rows are handed out so long before their turn, and wait for it on their worker. The server's timers
/// are too coarse to space them.
pub const LEAD: Duration = Duration::from_secs(2);
const MAX_QUESTIONS: usize = 5;

/// All that one run of the workflow hands to the next.
#[derive(Clone, Serialize, Deserialize)]
pub struct BatchState {
    pub plan: Plan,
    pub tally: Tally,
    pub page: u64,
    /// The index of that page's first row.
    pub page_start: u64,
    /// The rows that have been handed out and have not ended, by index.
    pub out: BTreeMap<u64, Out>,
    failures: u32,
    /// Since the epoch.
    next_turn: Duration,
    brake: Option<Brake>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Out {
    pub key: String,
    pub digest: String,
    has_turn: bool,
    is_asking: bool,
    is_stopped: bool,
}

/// A row waits for a person, or with no text no longer does.
#[derive(Serialize, Deserialize)]
pub struct Question {
    pub ticket: Ticket,
    pub text: Option<String>,
}

impl BatchState {
    pub fn new(plan: Plan) -> Self {
        Self {
            plan,
            tally: Tally::default(),
            page: 0,
            page_start: 0,
            out: BTreeMap::new(),
            failures: 0,
            next_turn: Duration::ZERO,
            brake: None,
        }
    }

    pub fn memo(&self) -> BatchMemo {
        BatchMemo { plan: self.plan.clone(), tally: self.tally.clone() }
    }

    pub fn has_more(&self) -> bool {
        self.tally.offered < self.plan.total && self.tally.cut.is_none()
    }

    fn interval(&self) -> Duration {
        Duration::from_micros(self.plan.pace.interval_us)
    }

    /// How many rows may be handed out, as far as time does not matter.
    pub fn room(&self) -> usize {
        let free = if self.has_more() { self.plan.pace.parallel.saturating_sub(self.out.len()) } else { 0 };
        let Some(in_lead) = LEAD.as_micros().checked_div(self.plan.pace.interval_us.into()) else { return free };
        let without_turn = self.out.values().filter(|row| !row.has_turn).count();
        free.min(usize::try_from(in_lead).unwrap_or(usize::MAX).max(1).saturating_sub(without_turn))
    }

    /// Until the next row may be handed out.
    pub fn wait(&self, now: Duration) -> Duration {
        self.next_turn.saturating_sub(now + LEAD)
    }

    pub fn hand_out(&mut self, row: &Row) -> u64 {
        let index = self.tally.offered;
        let key = row.key.clone();
        let digest = row.digest();
        self.out.insert(index, Out { key, digest, has_turn: false, is_asking: false, is_stopped: false });
        self.tally.offered += 1;
        index
    }

    /// How long an attempt has to wait. Turns are given as workers ask, so a backlog does not start all at once.
    pub fn take_turn(&mut self, index: u64, now: Duration) -> Duration {
        self.out.entry(index).and_modify(|row| row.has_turn = true);
        let turn = self.next_turn.max(now);
        self.next_turn = turn + self.interval();
        turn - now
    }

    pub fn hear(&mut self, Verdict { ticket, status, is_excused }: &Verdict) {
        if self.out.remove(&ticket.index).is_none() {
            return;
        }
        self.tally.questions.remove(&ticket.index);
        self.tally.ended_in_order = self.out.keys().next().copied().unwrap_or(self.tally.offered);
        *self.tally.counts.entry(status.as_str().into()).or_default() += 1;
        self.failures = match status {
            RunStatus::Succeeded => 0,
            _ => self.failures + u32::from(!is_excused),
        };
        let limit = self.plan.pace.max_failures;
        if self.has_more() && limit > 0 && self.failures >= limit {
            self.tally.cut = Some(Cut::Failures);
        }
    }

    pub fn ask(&mut self, Question { ticket, text }: Question) {
        let Some(row) = self.out.get_mut(&ticket.index) else { return };
        row.is_asking = text.is_some();
        self.tally.questions.remove(&ticket.index);
        if let Some(text) = text
            && self.tally.questions.len() < MAX_QUESTIONS
        {
            self.tally.questions.insert(ticket.index, text);
        }
    }

    pub fn apply(&mut self, brake: Brake) {
        self.tally.cut.get_or_insert(Cut::Interrupted);
        self.brake = self.brake.max(Some(brake));
    }

    /// The keys of the rows that have yet to be told to stop.
    pub fn take_stops(&mut self) -> Vec<String> {
        let Some(brake) = self.brake else { return Vec::new() };
        // Nobody who has pressed Ctrl-C is about to approve.
        let rows = self.out.values_mut().filter(|row| !row.is_stopped && (brake == Brake::Halt || row.is_asking));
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
        (0..batch.room()).map(|_| batch.hand_out(&row)).count()
    }

    fn end(batch: &mut BatchState, index: u64, status: RunStatus, is_excused: bool) {
        batch.hear(&Verdict {
            ticket: Ticket { batch: String::new(), round: String::new(), index },
            status,
            is_excused,
        });
    }

    #[test]
    fn only_new_failures_in_a_row_cut_it_and_a_verdict_counts_once() {
        let mut batch = batch(5, 0);
        assert_eq!(fill(&mut batch), 5);
        end(&mut batch, 1, RunStatus::Failed, false);
        end(&mut batch, 1, RunStatus::Failed, false);
        end(&mut batch, 2, RunStatus::Uncertain, true);
        assert_eq!((batch.room(), batch.tally.ended(), batch.tally.ended_in_order), (2, 2, 0));
        end(&mut batch, 0, RunStatus::Uncertain, false);
        assert_eq!((batch.room(), batch.tally.cut, batch.tally.ended_in_order), (0, Some(Cut::Failures), 3));
    }

    #[test]
    fn a_backlog_that_starts_at_once_is_still_spaced() {
        let mut batch = batch(50, 500_000);
        let now = Duration::from_secs(1000);
        assert_eq!((fill(&mut batch), batch.room()), (4, 0));
        let waits: Vec<u128> = (0..4).map(|index| batch.take_turn(index, now).as_millis()).collect();
        assert_eq!(waits, [0, 500, 1000, 1500]);
        assert_eq!((batch.wait(now), fill(&mut batch)), (Duration::ZERO, 4));
        batch.take_turn(4, now);
        assert_eq!(batch.wait(now), Duration::from_millis(500));
    }
}
