//! Where an action or a run stands. An unsettled action is what makes an equal one be refused.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::receipt::{Outcome, Write, WriteState};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// Its intent is on disk, and it has not finished.
    InFlight,
    /// It wrote, and its reply is not known to have arrived.
    Unacknowledged,
    /// The site may have acted though the reply is no success, so the reply's arrival settles nothing.
    Doubtful,
    Settled,
}

impl Standing {
    /// How a submit stands once it has finished.
    pub fn after(outcome: Outcome, writes: &[Write], expect_failed: bool) -> Self {
        let is_in_doubt = |write: &Write| match write.state {
            WriteState::Pending | WriteState::Unknown => true,
            WriteState::Accepted => expect_failed,
            WriteState::Rejected => false,
        };
        if outcome == Outcome::Uncertain || writes.iter().any(is_in_doubt) {
            Self::Doubtful
        } else if writes.is_empty() {
            Self::Settled
        } else {
            Self::Unacknowledged
        }
    }

    pub fn is_settled(self) -> bool {
        self == Self::Settled
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::InFlight => "in_flight",
            Self::Unacknowledged => "unacknowledged",
            Self::Doubtful => "doubtful",
            Self::Settled => "settled",
        }
    }
}

/// These names are public: programs match on them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RunStatus {
    Running,
    Waiting,
    Succeeded,
    Failed,
    Uncertain,
    Stopped,
}

impl RunStatus {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Running | Self::Waiting)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Waiting => "waiting",
            Self::Succeeded => "succeeded",
            Self::Failed => "failed",
            Self::Uncertain => "uncertain",
            Self::Stopped => "stopped",
        }
    }
}

impl fmt::Display for RunStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_submit_is_settled_only_if_it_cannot_have_written() {
        use WriteState::*;
        let cases: [(Outcome, &[WriteState], bool, Standing); 9] = [
            (Outcome::Delivered, &[], false, Standing::Settled),
            (Outcome::Failed, &[], true, Standing::Settled),
            (Outcome::Uncertain, &[], false, Standing::Doubtful),
            (Outcome::Verified, &[Accepted], false, Standing::Unacknowledged),
            (Outcome::Failed, &[Rejected], true, Standing::Unacknowledged),
            (Outcome::Failed, &[Rejected, Accepted], true, Standing::Doubtful),
            (Outcome::Verified, &[Accepted, Pending], false, Standing::Doubtful),
            (Outcome::Delivered, &[Unknown], false, Standing::Doubtful),
            (Outcome::Uncertain, &[Accepted], false, Standing::Doubtful),
        ];
        for (outcome, states, expect_failed, standing) in cases {
            let write = |&state| Write { method: "POST".into(), url: "/".into(), state, status: None, error: None };
            let writes: Vec<Write> = states.iter().map(write).collect();
            assert_eq!(Standing::after(outcome, &writes, expect_failed), standing, "{outcome} {states:?}");
        }
    }
}
