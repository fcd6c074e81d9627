//! What became of a row, wherever it ran.

use serde::Serialize;
use serde_json::Value;
use surefoot_core::error::Code;
use surefoot_core::receipt::RunSummary;
use surefoot_core::status::RunStatus;

#[derive(Debug, Clone, Default)]
pub struct RowResult {
    pub status: Status,
    pub run: Option<String>,
    pub code: Option<Code>,
    pub message: Option<String>,
    pub result: Value,
    /// It had ended so before this command, and nothing was done now.
    pub is_earlier: bool,
    /// Its failure says nothing about the rows to come, as when the host was killed under it.
    pub is_exempt: bool,
}

/// These names are public.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Succeeded,
    /// A dry run reached its first possible commit.
    Ready,
    Failed,
    Uncertain,
    Stopped,
    /// It goes on without this command.
    Running,
    #[default]
    NotRun,
}

/// A run, on this machine or in a fleet.
#[derive(Debug, Clone)]
pub struct Run {
    pub id: String,
    pub status: RunStatus,
    pub result: Value,
    pub code: Option<Code>,
    pub message: String,
    pub commits: usize,
    pub ended: Option<String>,
}

impl From<&RunSummary> for Run {
    fn from(run: &RunSummary) -> Self {
        let RunSummary { id, status, result, code, message, commits, ended, .. } = run.clone();
        Self { id, status, result, code, message, commits, ended }
    }
}

impl Run {
    pub fn starts_over(&self) -> bool {
        matches!(self.status, RunStatus::Failed | RunStatus::Stopped) && self.commits == 0
    }

    pub fn earlier(self) -> RowResult {
        RowResult { is_earlier: true, ..self.row_result() }
    }

    pub fn row_result(self) -> RowResult {
        let status = match self.status {
            RunStatus::Succeeded | RunStatus::Stopped if self.code == Some(Code::DryRun) => Status::Ready,
            RunStatus::Succeeded => Status::Succeeded,
            RunStatus::Stopped => Status::Stopped,
            RunStatus::Failed => Status::Failed,
            RunStatus::Uncertain => Status::Uncertain,
            RunStatus::Running | RunStatus::Waiting => Status::Running,
        };
        let is_sound = matches!(status, Status::Succeeded | Status::Ready) && self.code != Some(Code::HeldBefore);
        let message = match (status, self.commits) {
            (Status::Failed | Status::Stopped, 1..) => {
                format!("{} It had committed, which is never repeated.", self.message)
            }
            _ => self.message,
        };
        let (code, message) = if is_sound { (None, None) } else { (self.code, Some(message)) };
        RowResult { status, run: Some(self.id), code, message, result: self.result, ..RowResult::default() }
    }
}
