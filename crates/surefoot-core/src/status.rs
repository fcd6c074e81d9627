//! The state of a submit, and the status of a run. While a submit is unsettled, an equal one is refused.

use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SubmitState {
    /// Its intent is on disk, and it has not finished.
    InFlight,
    /// It wrote, and its reply is not known to have arrived.
    Unacknowledged,
    /// The site may have acted though the reply is no success, so the reply's arrival settles nothing.
    #[serde(rename = "doubtful")]
    Uncertain,
    Settled,
}

impl SubmitState {
    pub fn is_settled(self) -> bool {
        self == Self::Settled
    }

    /// As the journal stores it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::InFlight => "in_flight",
            Self::Unacknowledged => "unacknowledged",
            Self::Uncertain => "doubtful",
            Self::Settled => "settled",
        }
    }
}

/// These names are public: programs match on them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, TS)]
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
