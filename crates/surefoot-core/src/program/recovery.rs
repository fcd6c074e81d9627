//! How far a run has come, and what may be done with it after it was cut off. These shapes are stored.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::condition::Variables;
use crate::evidence::verdict::Effect;
use crate::fault::Code;
use crate::standing::RunStatus;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// In order. None of them is ever sent again.
    pub commits: Vec<Commit>,
    /// It was admitted, and nobody knows yet whether the site acted on it.
    pub doubt: Option<Doubt>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Commit {
    /// Its place among the run's notes.
    pub note: usize,
    /// Such as `step 3 (line 12)`.
    pub step: String,
    /// It counts only because it did not say `commit: false`: no write was seen.
    pub is_presumed: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Doubt {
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

/// What one step or expression gave. A run that is picked up is told these again, as far as its last commit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Note {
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
    DoubtThatTheSiteCanEnd,
    Doubt,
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
        (Succeeded, Reached::NoCommit | Reached::Committed | Reached::DoubtThatTheSiteCanEnd | Reached::Doubt) => {
            PickUp::Report
        }
        (Running | Waiting | Stopped | Failed, Reached::NoCommit) => PickUp::StartOver,
        (Running | Waiting | Stopped, Reached::Committed) => PickUp::GoOn,
        // The run failed while it still had its page. A second try, without that page, could only know less.
        (Failed, Reached::Committed) => PickUp::Report,
        (Running | Waiting | Stopped | Failed | Uncertain, Reached::DoubtThatTheSiteCanEnd) => PickUp::AskConfirm,
        // "Not there yet" does not prove "never sent".
        (Running | Waiting | Stopped | Failed, Reached::Doubt)
        | (Uncertain, Reached::Doubt | Reached::NoCommit | Reached::Committed) => PickUp::Report,
    }
}

impl Progress {
    pub fn reached(&self) -> Reached {
        match (&self.doubt, self.commits.is_empty()) {
            (Some(Doubt { confirm: Some(_), .. }), _) => Reached::DoubtThatTheSiteCanEnd,
            (Some(Doubt { confirm: None, .. }), _) => Reached::Doubt,
            (None, false) => Reached::Committed,
            (None, true) => Reached::NoCommit,
        }
    }

    /// How many notes a run that is picked up is told again.
    pub fn notes_kept(&self) -> usize {
        self.doubt.as_ref().map(|doubt| &doubt.commit).or(self.commits.last()).map_or(0, |commit| commit.note + 1)
    }

    /// Ends the doubt, if the effect of the commit that was admitted is known.
    pub fn conclude(&mut self, effect: Effect) {
        let Some(Doubt { commit, .. }) = self.doubt.take_if(|_| effect != Effect::Unknown) else { return };
        match effect {
            Effect::Accepted => self.commits.push(Commit { is_presumed: false, ..commit }),
            Effect::Unseen => self.commits.push(commit),
            Effect::Refused | Effect::NoWrite | Effect::Unknown => {}
        }
    }

    /// A person found that the last commit did not take effect. The clicks around it that wrote nothing go with it.
    pub fn take_back(&mut self) {
        let drop_presumed = |commits: &mut Vec<Commit>| while commits.pop_if(|commit| commit.is_presumed).is_some() {};
        if self.doubt.take().is_none() {
            drop_presumed(&mut self.commits);
            self.commits.pop();
        }
        drop_presumed(&mut self.commits);
    }

    /// The status of a run that ends here, as `otherwise` unless it leaves a doubt.
    pub fn status(&self, otherwise: RunStatus) -> RunStatus {
        if self.doubt.is_some() { RunStatus::Uncertain } else { otherwise }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn commit(note: usize, is_presumed: bool) -> Commit {
        Commit { note, step: String::new(), is_presumed }
    }

    #[test]
    fn only_a_run_that_reached_no_commit_starts_over() {
        use RunStatus::*;
        for status in [Running, Waiting, Succeeded, Failed, Uncertain, Stopped] {
            assert_ne!(pick_up(status, Reached::Committed), PickUp::StartOver, "{status}");
            assert_eq!(pick_up(status, Reached::Doubt), PickUp::Report, "{status}");
            let asked = pick_up(status, Reached::DoubtThatTheSiteCanEnd);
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
            (Effect::Unknown, Reached::Doubt),
        ] {
            let doubt = Some(Doubt { commit: commit(0, false), confirm: None });
            let mut progress = Progress { commits: Vec::new(), doubt };
            progress.conclude(effect);
            assert_eq!(progress.reached(), wanted, "{effect:?}");
        }
    }

    #[test]
    fn taking_back_undoes_one_real_commit() {
        let commits = vec![commit(0, false), commit(1, true), commit(2, false), commit(3, true)];
        let mut ended = Progress { commits: commits.clone(), doubt: None };
        ended.take_back();
        assert_eq!(ended.notes_kept(), 1);
        let mut doubtful = Progress { commits, doubt: Some(Doubt { commit: commit(4, false), confirm: None }) };
        doubtful.take_back();
        assert_eq!(doubtful.notes_kept(), 3);
    }
}
