//! How far a run has come, and what may be done with it after it was cut off. These shapes are stored.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::condition::Variables;
use crate::error::Code;
use crate::evidence::verdict::Effect;
use crate::status::RunStatus;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// In order. None of them is ever sent again.
    pub commits: Vec<Commit>,
    /// It was admitted, and nobody knows yet whether the site acted on it.
    #[serde(rename = "doubt")]
    pub uncertain: Option<UncertainCommit>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    /// Its place among the run's step results.
    #[serde(rename = "note")]
    pub position: usize,
    /// Such as `step 3 (line 12)`.
    pub step: String,
    /// It counts only because it did not say `commit: false`: no write was seen.
    pub is_presumed: bool,
    /// The program's `success` held just before it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub had_success: bool,
    /// It may have written, but no write was seen.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unseen: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UncertainCommit {
    pub commit: Commit,
    /// `None` also if it held, or could not be asked, just before the commit: then it proves nothing.
    pub confirm: Option<Confirm>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Confirm {
    pub source: String,
    /// All but `input`.
    pub variables: Variables,
    /// Where its paths led at the time.
    pub origin: String,
}

/// What one step or expression gave. In a run that is picked up, these are replayed as far as its last commit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StepResult {
    /// A digest of what was asked, by which a program that now goes another way is noticed.
    pub asked: String,
    pub value: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<StepFailure>,
}

/// Stored as one text: the code, a space and the message.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct StepFailure {
    pub code: Code,
    pub message: String,
}

impl From<String> for StepFailure {
    fn from(stored: String) -> Self {
        let (code, message) = stored.split_once(' ').unwrap_or((&stored, ""));
        Self { code: Code::named(code).unwrap_or(Code::Unknown), message: message.to_owned() }
    }
}

impl From<StepFailure> for String {
    fn from(failure: StepFailure) -> Self {
        format!("{} {}", failure.code.as_str(), failure.message)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reached {
    NoCommit,
    Committed,
    UncertainWithConfirm,
    Uncertain,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PickUp {
    /// Say how it stands, and do nothing.
    Report,
    StartOver,
    /// From after its last commit.
    GoOn,
    /// And go on if that holds.
    AskConfirm,
}

/// What `resume`, or the same key, does with a run that is not going on.
pub fn pick_up(status: RunStatus, reached: Reached) -> PickUp {
    use RunStatus::{Failed, Running, Stopped, Succeeded, Uncertain, Waiting};
    match (status, reached) {
        (Succeeded, Reached::NoCommit | Reached::Committed | Reached::UncertainWithConfirm | Reached::Uncertain) => {
            PickUp::Report
        }
        (Running | Waiting | Stopped | Failed, Reached::NoCommit) => PickUp::StartOver,
        (Running | Waiting | Stopped, Reached::Committed) => PickUp::GoOn,
        // The run failed while it still had its page. A second try, without that page, could only know less.
        (Failed, Reached::Committed) => PickUp::Report,
        (Running | Waiting | Stopped | Failed | Uncertain, Reached::UncertainWithConfirm) => PickUp::AskConfirm,
        // "Not there yet" does not prove "never sent".
        (Running | Waiting | Stopped | Failed, Reached::Uncertain)
        | (Uncertain, Reached::Uncertain | Reached::NoCommit | Reached::Committed) => PickUp::Report,
    }
}

impl Progress {
    pub fn reached(&self) -> Reached {
        match (&self.uncertain, self.commits.is_empty()) {
            (Some(UncertainCommit { confirm: Some(_), .. }), _) => Reached::UncertainWithConfirm,
            (Some(UncertainCommit { confirm: None, .. }), _) => Reached::Uncertain,
            (None, false) => Reached::Committed,
            (None, true) => Reached::NoCommit,
        }
    }

    /// How many step results are replayed in a run that is picked up.
    pub fn results_kept(&self) -> usize {
        self.uncertain
            .as_ref()
            .map(|uncertain| &uncertain.commit)
            .or(self.commits.last())
            .map_or(0, |commit| commit.position + 1)
    }

    /// Ends the uncertainty about the admitted commit, if its effect is known.
    pub fn conclude(&mut self, effect: Effect) {
        let Some(UncertainCommit { commit, .. }) = self.uncertain.take_if(|_| effect != Effect::Unknown) else {
            return;
        };
        match effect {
            Effect::Accepted => self.commits.push(Commit { is_presumed: false, ..commit }),
            Effect::Unseen => self.commits.push(Commit { is_unseen: true, ..commit }),
            Effect::Refused | Effect::NoWrite | Effect::Unknown => {}
        }
    }

    /// A person found that the last commit did not take effect. The clicks around it that wrote nothing go with it.
    pub fn take_back(&mut self) {
        let drop_presumed = |commits: &mut Vec<Commit>| while commits.pop_if(|commit| commit.is_presumed).is_some() {};
        if self.uncertain.take().is_none() {
            drop_presumed(&mut self.commits);
            self.commits.pop();
        }
        drop_presumed(&mut self.commits);
    }

    /// The status of a run that ends here, as `otherwise` unless a commit is uncertain.
    pub fn status(&self, otherwise: RunStatus) -> RunStatus {
        if self.uncertain.is_some() { RunStatus::Uncertain } else { otherwise }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commit(position: usize, is_presumed: bool) -> Commit {
        Commit { position, is_presumed, ..Commit::default() }
    }

    #[test]
    fn only_a_run_that_reached_no_commit_starts_over() {
        use RunStatus::*;
        for status in [Running, Waiting, Succeeded, Failed, Uncertain, Stopped] {
            assert_ne!(pick_up(status, Reached::Committed), PickUp::StartOver, "{status}");
            assert_eq!(pick_up(status, Reached::Uncertain), PickUp::Report, "{status}");
            let asked = pick_up(status, Reached::UncertainWithConfirm);
            assert!(matches!(asked, PickUp::AskConfirm | PickUp::Report), "{status}");
        }
    }

    #[test]
    fn a_step_has_committed_only_if_it_may_have_written() {
        for (effect, wanted) in [
            (Effect::Refused, Reached::NoCommit),
            (Effect::NoWrite, Reached::NoCommit),
            (Effect::Unseen, Reached::Committed),
            (Effect::Accepted, Reached::Committed),
            (Effect::Unknown, Reached::Uncertain),
        ] {
            let uncertain = Some(UncertainCommit { commit: commit(0, false), confirm: None });
            let mut progress = Progress { commits: Vec::new(), uncertain };
            progress.conclude(effect);
            assert_eq!(progress.reached(), wanted, "{effect:?}");
        }
    }

    #[test]
    fn taking_back_undoes_one_real_commit() {
        let commits = vec![commit(0, false), commit(1, true), commit(2, false), commit(3, true)];
        let mut ended = Progress { commits: commits.clone(), uncertain: None };
        ended.take_back();
        assert_eq!(ended.results_kept(), 1);
        let mut doubtful =
            Progress { commits, uncertain: Some(UncertainCommit { commit: commit(4, false), confirm: None }) };
        doubtful.take_back();
        assert_eq!(doubtful.results_kept(), 3);
    }
}
