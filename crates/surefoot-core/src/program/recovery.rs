//! How far a run has come, and what may be done with it after it was cut off. These shapes are stored.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::condition::Variables;
use crate::receipt::{Outcome, Receipt, WriteState};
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
    pub failure: Option<String>,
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
        // It saw its own end, with the page before it. Without the page it could only see less.
        (Failed, Reached::Committed) => PickUp::Report,
        (Running | Waiting | Stopped | Failed | Uncertain, Reached::DoubtThatTheSiteCanEnd) => PickUp::AskConfirm,
        // "Not there yet" does not prove "never sent".
        (Running | Waiting | Stopped | Failed, Reached::Doubt)
        | (Uncertain, Reached::Doubt | Reached::NoCommit | Reached::Committed) => PickUp::Report,
    }
}

/// What became of a commit that was admitted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// Nothing left the browser, or the site turned all of it down.
    NotMade,
    Made {
        has_written: bool,
    },
    Unknown,
}

impl Fate {
    /// `is_stopped_short` says that the fault is one that comes before a submit's input, such as a missing option.
    pub fn of(receipt: &Receipt, is_stopped_short: bool) -> Self {
        let has = |state: WriteState| receipt.writes.iter().any(|write| write.state == state);
        // A site that broke halfway may have stored the first half.
        let has_broken = receipt.writes.iter().any(|write| write.status.is_some_and(|status| status >= 500));
        match receipt.outcome {
            Outcome::Refused => Self::NotMade,
            Outcome::Verified | Outcome::Delivered => Self::Made { has_written: !receipt.writes.is_empty() },
            Outcome::Uncertain => Self::Unknown,
            Outcome::Failed if has_broken || has(WriteState::Pending) || has(WriteState::Unknown) => Self::Unknown,
            Outcome::Failed if has(WriteState::Accepted) => Self::Made { has_written: true },
            Outcome::Failed if has(WriteState::Rejected) || is_stopped_short => Self::NotMade,
            Outcome::Failed => Self::Made { has_written: false },
        }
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

    pub fn conclude(&mut self, fate: Fate) {
        match fate {
            Fate::Unknown => {}
            Fate::NotMade => self.doubt = None,
            Fate::Made { has_written } => self.commits.extend(
                self.doubt
                    .take()
                    .map(|Doubt { commit, .. }| Commit { is_presumed: commit.is_presumed && !has_written, ..commit }),
            ),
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
    use crate::receipt::Write;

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
    fn a_commit_is_taken_as_not_made_only_on_evidence() {
        use WriteState::*;
        let fate = |outcome, writes: &[(WriteState, u16)], is_stopped_short| {
            let write = |&(state, status)| Write {
                method: "POST".into(),
                url: "/".into(),
                state,
                status: Some(status),
                error: None,
            };
            let receipt = Receipt { writes: writes.iter().map(write).collect(), ..Receipt::new("", outcome, "") };
            Fate::of(&receipt, is_stopped_short)
        };
        assert_eq!(fate(Outcome::Failed, &[(Rejected, 422)], false), Fate::NotMade);
        assert_eq!(fate(Outcome::Failed, &[], true), Fate::NotMade);
        assert_eq!(fate(Outcome::Failed, &[(Rejected, 500)], false), Fate::Unknown);
        assert_eq!(fate(Outcome::Failed, &[(Accepted, 200), (Rejected, 403)], true), Fate::Made { has_written: true });
        assert_eq!(fate(Outcome::Failed, &[], false), Fate::Made { has_written: false });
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
