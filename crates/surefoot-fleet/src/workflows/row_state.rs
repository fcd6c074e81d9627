//! A row's decisions, on which at most once across machines rests.
//!
//! One attempt at a time may claim. A granted claim is the row's doubt until the host that was granted it says what
//! became of it, `confirm` holds, or a person settles it. No attempt gets past a doubt but by `confirm`.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use surefoot_core::evidence::verdict::Effect;
use surefoot_core::fault::Code;
use surefoot_core::program::fleet::{Checkpoint, Claim};
use surefoot_core::program::recovery::{self, PickUp};
use surefoot_core::standing::RunStatus;

use crate::format::{Job, Outcome, Record};

/// With a row's input, a checkpoint has to fit in one payload, and all claims in one history.
const MAX_CHECKPOINT_BYTES: usize = 1 << 20;
const MAX_COMMITS: usize = 500;
const MAX_CLAIMS: usize = 1000;
/// A host sends a commit within its call's time or never, so by then a worker that was only paused will not.
const GRANT_LIFE: Duration = Duration::from_secs(120);

/// All that one run of the workflow hands to the next.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RowState {
    pub checkpoint: Checkpoint,
    pub record: Option<Record>,
    /// The attempt that may claim.
    current: Option<String>,
    /// The last attempt that was granted a claim, until its host has said how it ended.
    unheard: Option<Unheard>,
    /// What that attempt said after it had been given up.
    late: Option<Outcome>,
    #[serde(skip)]
    claims: usize,
}

#[derive(Clone, Serialize, Deserialize)]
struct Unheard {
    attempt: String,
    /// Since the epoch.
    granted: Duration,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    pub attempt: String,
    pub claim: Claim,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Granted,
    /// The row was stopped, or has gone to another attempt.
    Superseded,
    TooLarge,
}

impl RowState {
    pub fn wants(&self, job: &Job) -> bool {
        let Some(record) = &self.record else { return true };
        // Another login would be asked about another account.
        let is_other_login = record.profile != job.plan.offer.profile && !record.starts_over();
        record.round != job.ticket.round
            && !record.conflicts_with(&job.row.digest())
            && !is_other_login
            && self.can_go_on()
    }

    pub fn can_go_on(&self) -> bool {
        let reached = self.checkpoint.progress.reached();
        self.record.as_ref().is_none_or(|record| recovery::pick_up(record.status, reached) != PickUp::Report)
    }

    pub fn take_up(&mut self, job: &Job) {
        // Asking the site again about an old doubt is no new failure.
        let is_mishap = self.checkpoint.progress.doubt.is_some();
        self.record = Some(Record {
            status: RunStatus::Running,
            code: Some(Code::NotFinished.as_str().into()),
            message: "it has not finished yet".into(),
            result: Value::Null,
            commits: self.checkpoint.progress.commits.len(),
            round: job.ticket.round.clone(),
            digest: job.row.digest(),
            profile: job.plan.offer.profile.clone(),
            worker: None,
            is_mishap,
        });
    }

    /// From now on only this attempt may claim.
    pub fn begin(&mut self, attempt: &str) -> Checkpoint {
        self.current = Some(attempt.into());
        self.checkpoint.clone()
    }

    pub fn revoke(&mut self) {
        self.current = None;
    }

    pub fn claim(&mut self, Request { attempt, claim }: Request, now: Duration) -> Answer {
        if self.current.as_ref() != Some(&attempt) {
            return Answer::Superseded;
        }
        let mut next = self.checkpoint.clone();
        if !next.take(claim) {
            return Answer::Superseded;
        }
        self.claims += 1;
        let is_long = self.claims > MAX_CLAIMS || next.progress.commits.len() >= MAX_COMMITS;
        if is_long || json!(next).to_string().len() > MAX_CHECKPOINT_BYTES {
            return Answer::TooLarge;
        }
        self.checkpoint = next;
        self.unheard = Some(Unheard { attempt, granted: now });
        self.late = None;
        Answer::Granted
    }

    /// Says whether it was cut short.
    pub fn end(&mut self, outcome: Outcome) -> bool {
        self.revoke();
        let Outcome { attempt, worker, status, code, message, result, progress, is_cut_short } = outcome;
        if let Some(progress) = progress {
            self.checkpoint.set_progress(progress);
            self.unheard.take_if(|unheard| unheard.attempt == attempt);
        }
        let progress = &self.checkpoint.progress;
        if let Some(record) = &mut self.record {
            record.status = progress.status(if is_cut_short { RunStatus::Stopped } else { status });
            record.code = code;
            record.message = message;
            record.result = result;
            record.commits = progress.commits.len();
            record.worker = worker;
            record.is_mishap |= is_cut_short && progress.notes_kept() > 0;
        }
        is_cut_short
    }

    /// Only the last claim's own host knows better than the row does.
    pub fn hear_late(&mut self, outcome: Outcome) {
        if outcome.progress.is_some() && self.unheard.as_ref().is_some_and(|it| it.attempt == outcome.attempt) {
            // Whatever kept it from the server may be why it failed, as when a pause ran its timeouts out.
            self.late = Some(Outcome { is_cut_short: outcome.status != RunStatus::Succeeded, ..outcome });
        }
    }

    pub fn has_late_word(&self) -> bool {
        self.late.is_some()
    }

    /// Whether the row is in a doubt that this attempt's worker could still end.
    pub fn hopes_for(&self, attempts: &[String]) -> bool {
        self.checkpoint.progress.doubt.is_some()
            && self.unheard.as_ref().is_some_and(|it| attempts.contains(&it.attempt))
    }

    /// Between attempts. If it took a late word, it says whether that attempt was cut short.
    pub fn take_late_word(&mut self) -> Option<bool> {
        let has_succeeded = self.record.as_ref().is_some_and(|record| record.status == RunStatus::Succeeded);
        let is_in_doubt = self.checkpoint.progress.doubt.is_some();
        let late =
            self.late.take().filter(|late| !has_succeeded && (is_in_doubt || late.status == RunStatus::Succeeded))?;
        Some(self.end(late))
    }

    /// Ends a row whose attempts were all cut short, or that was stopped between two.
    pub fn give_up(&mut self, is_stopped: bool) {
        let Some(record) = self.record.as_mut().filter(|record| record.status != RunStatus::Uncertain) else { return };
        if is_stopped {
            record.status = RunStatus::Stopped;
            record.code = Some(Code::Cancelled.as_str().into());
            record.message = "the batch was stopped.".into();
        } else if record.commits == 0 {
            record.status = RunStatus::Failed;
        }
    }

    /// The error completes a sentence that starts with the row.
    pub fn settle(&mut self, is_done: bool, now: Duration) -> Result<Record, String> {
        let record = self.record.as_mut().filter(|record| !record.status.is_open());
        let Some(record) = record else { return Err("is still going on. Stop its batch first".into()) };
        if record.status == RunStatus::Succeeded {
            return Err("has succeeded, so there is nothing to settle".into());
        }
        let life_left = self.unheard.as_ref().and_then(|it| (it.granted + GRANT_LIFE).checked_sub(now));
        if let Some(left) = life_left.filter(|_| !is_done) {
            let seconds = left.as_secs() + 1;
            return Err(format!(
                "may still be sent by a worker that fell silent. Look on the site again in {seconds} s"
            ));
        }
        let mut progress = self.checkpoint.progress.clone();
        if is_done {
            progress.conclude(Effect::Accepted);
            record.status = RunStatus::Succeeded;
            record.code = None;
            record.message = "a person found its work done".into();
        } else {
            progress.take_back();
            record.status = RunStatus::Stopped;
            record.code = Some(Code::Cancelled.as_str().into());
            record.message = "a person found that its last commit did not take effect".into();
        }
        record.commits = progress.commits.len();
        self.checkpoint.set_progress(progress);
        self.unheard = None;
        self.late = None;
        Ok(record.clone())
    }
}

#[cfg(test)]
mod tests {
    use surefoot_core::program::recovery::{Commit, Doubt, Note, Progress};

    use super::*;
    use crate::format::Ticket;
    use crate::{Offer, Pace, Plan, Row};

    const NOW: Duration = Duration::from_secs(1000);

    fn job(round: &str) -> Job {
        let offer = Offer { program: "p".into(), hash: "h".into(), profile: "default".into() };
        let pace = Pace { parallel: 1, interval_us: 0, max_failures: 0, worker_timeout_s: 20 };
        Job {
            ticket: Ticket { batch: String::new(), round: round.into(), index: 0 },
            plan: Plan { offer, pace, is_dry: false, total: 1, file: String::new() },
            row: Row { number: 2, key: "k".into(), input: Default::default() },
        }
    }

    fn request(attempt: &str, value: Value) -> Request {
        let doubt = Some(Doubt { commit: Commit { note: 0, step: String::new(), is_presumed: false }, confirm: None });
        let notes = vec![Note { asked: String::new(), value, failure: None }];
        Request {
            attempt: attempt.into(),
            claim: Claim { progress: Progress { commits: vec![], doubt }, first: 0, notes },
        }
    }

    fn lost(attempt: &str) -> Outcome {
        Outcome::cut_short(attempt, Code::WorkerLost, "")
    }

    fn unsent(attempt: &str) -> Outcome {
        Outcome { progress: Some(Progress::default()), ..lost(attempt) }
    }

    /// Attempt `a` was lost before its claim, and `b` after.
    fn in_doubt() -> RowState {
        let mut row = RowState::default();
        row.take_up(&job("first"));
        row.begin("a");
        assert!(row.end(lost("a")) && row.can_go_on());
        row.begin("b");
        assert_eq!(row.claim(request("a", Value::Null), NOW), Answer::Superseded);
        assert_eq!(row.claim(request("b", "x".repeat(1 << 20).into()), NOW), Answer::TooLarge);
        assert_eq!(row.claim(request("b", Value::Null), NOW), Answer::Granted);
        row.end(lost("b"));
        row
    }

    #[test]
    fn a_claim_stands_until_its_own_host_gives_it_back() {
        let mut row = in_doubt();
        assert_eq!(row.record.as_ref().map(|record| record.status), Some(RunStatus::Uncertain));
        row.hear_late(unsent("a"));
        assert_eq!((row.take_late_word(), row.can_go_on(), row.wants(&job("second"))), (None, false, false));
        row.hear_late(unsent("b"));
        assert_eq!((row.take_late_word(), row.can_go_on(), row.wants(&job("second"))), (Some(true), true, true));
    }

    #[test]
    fn a_commit_is_not_given_to_another_while_its_grant_may_be_used() {
        let mut row = in_doubt();
        assert!(row.settle(false, NOW + GRANT_LIFE / 2).is_err() && !row.can_go_on());
        assert!(row.settle(false, NOW + GRANT_LIFE * 2).is_ok_and(|record| record.starts_over()));
        row.hear_late(unsent("b"));
        assert!(!row.has_late_word());
    }
}
