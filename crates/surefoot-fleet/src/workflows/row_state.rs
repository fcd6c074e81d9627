//! A row's decisions, which make a commit happen at most once across machines.
//!
//! Only one attempt at a time may claim. A granted commit is uncertain until the host that got the grant reports what
//! happened, `confirm` holds, or a person settles it. Until then a later attempt may only check `confirm`.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use surefoot_core::error::Code;
use surefoot_core::evidence::verdict::Effect;
use surefoot_core::program::fleet::{Checkpoint, Claim};
use surefoot_core::program::recovery::{self, PickUp};
use surefoot_core::status::RunStatus;

use crate::format::{AttemptResult, Job, RowSummary};

/// With a row's input, a checkpoint has to fit in one payload, and all claims in one history.
const MAX_CHECKPOINT_BYTES: usize = 1 << 20;
const MAX_COMMITS: usize = 500;
const MAX_CLAIMS: usize = 1000;
/// A host sends a commit within its call's deadline or never. After this long, even a paused worker cannot send it.
const GRANT_LIFETIME: Duration = Duration::from_secs(120);

/// Everything that one run of the workflow passes to the next.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RowState {
    pub checkpoint: Checkpoint,
    #[serde(rename = "record")]
    pub summary: Option<RowSummary>,
    /// The attempt that may claim.
    current: Option<String>,
    /// The last grant, until its attempt has reported a result.
    #[serde(rename = "unheard")]
    open_grant: Option<OpenGrant>,
    /// The result that the attempt with the open grant reported after it had timed out.
    #[serde(rename = "late")]
    late_result: Option<AttemptResult>,
    #[serde(skip)]
    claims: usize,
}

#[derive(Clone, Serialize, Deserialize)]
struct OpenGrant {
    attempt: String,
    /// When it was granted, since the Unix epoch.
    granted: Duration,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ClaimRequest {
    pub attempt: String,
    pub claim: Claim,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClaimAnswer {
    Granted,
    /// The row was stopped, or has gone to another attempt.
    Superseded,
    TooLarge,
}

impl RowState {
    pub fn should_run(&self, job: &Job) -> bool {
        let Some(summary) = &self.summary else { return true };
        // Under another profile, `confirm` would check another account.
        let is_other_login = summary.profile != job.plan.offer.profile && !summary.starts_over();
        summary.batch_run != job.position.batch_run
            && !summary.conflicts_with(&job.row.digest())
            && !is_other_login
            && self.can_continue()
    }

    pub fn can_continue(&self) -> bool {
        let reached = self.checkpoint.progress.reached();
        self.summary.as_ref().is_none_or(|summary| recovery::pick_up(summary.status, reached) != PickUp::Report)
    }

    pub fn start_job(&mut self, job: &Job) {
        // Checking an earlier uncertain commit again is no new failure.
        let is_exempt = self.checkpoint.progress.uncertain.is_some();
        self.summary = Some(RowSummary {
            status: RunStatus::Running,
            code: Some(Code::NotFinished),
            message: "it has not finished yet".into(),
            result: Value::Null,
            commits: self.checkpoint.progress.commits.len(),
            batch_run: job.position.batch_run.clone(),
            digest: job.row.digest(),
            profile: job.plan.offer.profile.clone(),
            worker: None,
            is_exempt,
        });
    }

    /// From now on only `attempt` may claim.
    pub fn begin(&mut self, attempt: &str) -> Checkpoint {
        self.current = Some(attempt.into());
        self.checkpoint.clone()
    }

    pub fn revoke(&mut self) {
        self.current = None;
    }

    pub fn claim(&mut self, ClaimRequest { attempt, claim }: ClaimRequest, now: Duration) -> ClaimAnswer {
        if self.current.as_ref() != Some(&attempt) {
            return ClaimAnswer::Superseded;
        }
        let mut next = self.checkpoint.clone();
        if !next.take(claim) {
            return ClaimAnswer::Superseded;
        }
        self.claims += 1;
        let is_long = self.claims > MAX_CLAIMS || next.progress.commits.len() >= MAX_COMMITS;
        if is_long || json!(next).to_string().len() > MAX_CHECKPOINT_BYTES {
            return ClaimAnswer::TooLarge;
        }
        self.checkpoint = next;
        self.open_grant = Some(OpenGrant { attempt, granted: now });
        self.late_result = None;
        ClaimAnswer::Granted
    }

    /// Applies an attempt's result, and returns whether the attempt was cut short.
    pub fn end(&mut self, attempt_result: AttemptResult) -> bool {
        self.revoke();
        let AttemptResult { attempt, worker, status, code, message, result, progress, is_cut_short } = attempt_result;
        if let Some(progress) = progress {
            self.checkpoint.set_progress(progress);
            self.open_grant.take_if(|open_grant| open_grant.attempt == attempt);
        }
        let progress = &self.checkpoint.progress;
        if let Some(summary) = &mut self.summary {
            summary.status = progress.status(if is_cut_short { RunStatus::Stopped } else { status });
            summary.code = code;
            summary.message = message;
            summary.result = result;
            summary.commits = progress.commits.len();
            summary.worker = worker;
            summary.is_exempt |= is_cut_short && progress.results_kept() > 0;
        }
        is_cut_short
    }

    /// Keeps a late result only from the attempt with the open grant, since no other host knows more than the row does.
    pub fn add_late_result(&mut self, attempt_result: AttemptResult) {
        if attempt_result.progress.is_some()
            && self.open_grant.as_ref().is_some_and(|grant| grant.attempt == attempt_result.attempt)
        {
            // Whatever delayed the result may also have caused its failure, as when a paused worker runs out its
            // timeouts.
            self.late_result =
                Some(AttemptResult { is_cut_short: attempt_result.status != RunStatus::Succeeded, ..attempt_result });
        }
    }

    pub fn has_late_result(&self) -> bool {
        self.late_result.is_some()
    }

    /// Whether a commit is uncertain, and a late result from one of `attempts` could still decide it.
    pub fn awaits_result_of(&self, attempts: &[String]) -> bool {
        self.checkpoint.progress.uncertain.is_some()
            && self.open_grant.as_ref().is_some_and(|grant| attempts.contains(&grant.attempt))
    }

    /// Call this between attempts. If it applies a late result, it returns whether that attempt was cut short.
    pub fn apply_late_result(&mut self) -> Option<bool> {
        let has_succeeded = self.summary.as_ref().is_some_and(|summary| summary.status == RunStatus::Succeeded);
        let is_uncertain = self.checkpoint.progress.uncertain.is_some();
        let late_result = self
            .late_result
            .take()
            .filter(|late_result| !has_succeeded && (is_uncertain || late_result.status == RunStatus::Succeeded))?;
        Some(self.end(late_result))
    }

    /// Ends a row whose attempts were all cut short, or that was stopped between two.
    pub fn give_up(&mut self, is_stopped: bool) {
        let Some(summary) = self.summary.as_mut().filter(|summary| summary.status != RunStatus::Uncertain) else {
            return;
        };
        if is_stopped {
            summary.status = RunStatus::Stopped;
            summary.code = Some(Code::Cancelled);
            summary.message = "the batch was stopped.".into();
        } else if summary.commits == 0 {
            summary.status = RunStatus::Failed;
        }
    }

    /// The error completes a sentence that starts with the row.
    pub fn settle(&mut self, is_done: bool, now: Duration) -> Result<RowSummary, String> {
        let summary = self.summary.as_mut().filter(|summary| !summary.status.is_open());
        let Some(summary) = summary else { return Err("is still going on. Stop its batch first".into()) };
        if summary.status == RunStatus::Succeeded {
            return Err("has succeeded, so there is nothing to settle".into());
        }
        let life_left = self.open_grant.as_ref().and_then(|grant| (grant.granted + GRANT_LIFETIME).checked_sub(now));
        if let Some(left) = life_left.filter(|_| !is_done) {
            let seconds = left.as_secs() + 1;
            return Err(format!(
                "may still be sent by a worker that fell silent. Look on the site again in {seconds} s"
            ));
        }
        let mut progress = self.checkpoint.progress.clone();
        if is_done {
            progress.conclude(Effect::Accepted);
            summary.status = RunStatus::Succeeded;
            summary.code = None;
            summary.message = "a person found its work done".into();
        } else {
            progress.take_back();
            summary.status = RunStatus::Stopped;
            summary.code = Some(Code::Cancelled);
            summary.message = "a person found that its last commit did not take effect".into();
        }
        summary.commits = progress.commits.len();
        self.checkpoint.set_progress(progress);
        self.open_grant = None;
        self.late_result = None;
        Ok(summary.clone())
    }
}

#[cfg(test)]
mod tests {
    use surefoot_core::program::recovery::{Commit, Progress, StepResult, UncertainCommit};

    use super::*;
    use crate::format::BatchPosition;
    use crate::{Offer, Pace, Plan, Row};

    const NOW: Duration = Duration::from_secs(1000);

    fn job(batch_run: &str) -> Job {
        let offer = Offer { program: "p".into(), hash: "h".into(), profile: "default".into() };
        let pace = Pace { parallel: 1, interval_us: 0, max_failures: 0, worker_timeout_s: 20 };
        Job {
            position: BatchPosition { batch: String::new(), batch_run: batch_run.into(), index: 0 },
            plan: Plan { offer, pace, is_dry: false, total: 1, file: String::new() },
            row: Row { number: 2, key: "k".into(), input: Default::default() },
        }
    }

    fn request(attempt: &str, value: Value) -> ClaimRequest {
        let uncertain = Some(UncertainCommit {
            commit: Commit { position: 0, step: String::new(), ..Commit::default() },
            confirm: None,
        });
        let results = vec![StepResult { asked: String::new(), value, failure: None }];
        ClaimRequest {
            attempt: attempt.into(),
            claim: Claim { progress: Progress { commits: vec![], uncertain }, first: 0, results },
        }
    }

    fn lost(attempt: &str) -> AttemptResult {
        AttemptResult::cut_short(attempt, Code::WorkerLost, "")
    }

    fn unsent(attempt: &str) -> AttemptResult {
        AttemptResult { progress: Some(Progress::default()), ..lost(attempt) }
    }

    /// Attempt `a` was lost before its claim, and `b` after.
    fn uncertain_row() -> RowState {
        let mut row = RowState::default();
        row.start_job(&job("first"));
        row.begin("a");
        assert!(row.end(lost("a")) && row.can_continue());
        row.begin("b");
        assert_eq!(row.claim(request("a", Value::Null), NOW), ClaimAnswer::Superseded);
        assert_eq!(row.claim(request("b", "x".repeat(1 << 20).into()), NOW), ClaimAnswer::TooLarge);
        assert_eq!(row.claim(request("b", Value::Null), NOW), ClaimAnswer::Granted);
        row.end(lost("b"));
        row
    }

    #[test]
    fn a_claim_stands_until_its_own_host_gives_it_back() {
        let mut row = uncertain_row();
        assert_eq!(row.summary.as_ref().map(|summary| summary.status), Some(RunStatus::Uncertain));
        row.add_late_result(unsent("a"));
        assert_eq!((row.apply_late_result(), row.can_continue(), row.should_run(&job("second"))), (None, false, false));
        row.add_late_result(unsent("b"));
        assert_eq!(
            (row.apply_late_result(), row.can_continue(), row.should_run(&job("second"))),
            (Some(true), true, true)
        );
    }

    #[test]
    fn a_commit_is_not_given_to_another_while_its_grant_may_be_used() {
        let mut row = uncertain_row();
        assert!(row.settle(false, NOW + GRANT_LIFETIME / 2).is_err() && !row.can_continue());
        assert!(row.settle(false, NOW + GRANT_LIFETIME * 2).is_ok_and(|summary| summary.starts_over()));
        row.add_late_result(unsent("b"));
        assert!(!row.has_late_result());
    }
}
