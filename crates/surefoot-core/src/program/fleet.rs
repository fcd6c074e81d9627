//! What a fleet's worker and its own host say to each other. The fleet, not the host, knows how far a row has come.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::recovery::{Progress, StepResult};

/// What another machine needs to pick a run up. It is stored in Temporal.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub progress: Progress,
    /// Redacted, and as far as the last commit.
    #[serde(rename = "notes")]
    pub results: Vec<StepResult>,
}

/// A run asks to send one commit. It is stored in Temporal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    /// With that commit as the uncertain one.
    pub progress: Progress,
    /// The number of the first of `results`. The fleet has those before it.
    pub first: usize,
    #[serde(rename = "notes")]
    pub results: Vec<StepResult>,
}

impl Checkpoint {
    /// False, with nothing changed, if the claim does not join on.
    pub fn take(&mut self, claim: Claim) -> bool {
        let fits = claim.first <= self.results.len()
            && claim.progress.uncertain.is_some()
            && claim.first + claim.results.len() == claim.progress.results_kept();
        if fits {
            self.results.truncate(claim.first);
            self.results.extend(claim.results);
            self.progress = claim.progress;
        }
        fits
    }

    pub fn set_progress(&mut self, progress: Progress) {
        self.results.truncate(progress.results_kept());
        self.progress = progress;
    }
}

/// One worker's try at a row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    /// No other attempt has it.
    pub id: String,
    pub program: String,
    /// The host refuses any other content.
    pub hash: String,
    pub input: Map<String, Value>,
    pub is_dry: bool,
    pub checkpoint: Checkpoint,
}

/// What the worker tells the host about a run that it follows.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WorkerMessage {
    Nothing,
    /// It knows that the run waits for a person.
    AwaitApproval,
    /// For the claim whose commit is at this position.
    Grant(usize),
    /// With the reason.
    Refuse(String),
    Stop,
}

#[cfg(test)]
mod tests {
    use super::super::recovery::{Commit, UncertainCommit};
    use super::*;

    fn claim(first: usize, asked: &str) -> Claim {
        let results: Vec<StepResult> =
            asked.chars().map(|asked| StepResult { asked: asked.into(), value: Value::Null, failure: None }).collect();
        let commit = Commit { position: first + results.len() - 1, step: String::new(), ..Commit::default() };
        Claim {
            progress: Progress { commits: Vec::new(), uncertain: Some(UncertainCommit { commit, confirm: None }) },
            first,
            results,
        }
    }

    #[test]
    fn claims_join_on_or_change_nothing() {
        let mut checkpoint = Checkpoint::default();
        assert!(checkpoint.take(claim(0, "ab")) && checkpoint.take(claim(1, "Bc")));
        assert!(!checkpoint.take(claim(4, "e")));
        assert_eq!(checkpoint.results.iter().map(|position| position.asked.as_str()).collect::<String>(), "aBc");
        checkpoint.set_progress(Progress::default());
        assert!(checkpoint.results.is_empty());
    }
}
