//! What became of a row, wherever it ran.

use serde::Serialize;
use serde_json::Value;
use surefoot_core::error::Code;
use surefoot_core::program::rows::RowRun;
use surefoot_core::status::RunStatus;
use surefoot_rows::matching::{Earlier, MatchedRow};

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

impl RowResult {
    /// As the journal had it when the file was checked. `can_be_edited`: the row's key comes from some of its columns.
    pub fn of_earlier(matched: &MatchedRow, can_be_edited: bool) -> Self {
        let Some(Earlier { known, changes, .. }) = &matched.earlier else { return Self::default() };
        let Some(run) = known.last_run() else {
            let message = "a fleet has this row. The same command with --fleet says how it has ended.";
            let run = known.handover().map(|handover| handover.batch.clone());
            let (code, message) = (Some(Code::NotFinished), Some(message.into()));
            return Self { status: Status::Running, run, code, message, is_earlier: true, ..Self::default() };
        };
        let row_result = run.clone().earlier();
        match changes {
            Some(changes) if can_be_edited => Self::conflict(&run.id, Some(changes)),
            Some(changes) if row_result.status == Status::Succeeded && !matched.has_same_key() => Self {
                message: Some(format!("it was edited after it was sent, and is not sent again: {changes}.")),
                ..row_result
            },
            _ if known.handover().is_some() && run.status == RunStatus::Stopped && !run.starts_over() => {
                let message =
                    row_result.message.as_ref().map(|message| format!("{message} Only its fleet can go on with it."));
                Self { message, ..row_result }
            }
            _ => row_result,
        }
    }

    pub fn conflict(run: &str, changes: Option<&String>) -> Self {
        let changes = changes.map(|changes| format!(": {changes}")).unwrap_or_default();
        Self {
            status: Status::Failed,
            run: Some(run.into()),
            code: Some(Code::KeyConflict),
            message: Some(format!("{run} ran this row with other values, so it was not run again{changes}.")),
            is_earlier: true,
            ..Self::default()
        }
    }
}

/// What a run means for its row.
pub trait RunOfRow: Sized {
    fn row_result(self) -> RowResult;

    fn earlier(self) -> RowResult {
        RowResult { is_earlier: true, ..self.row_result() }
    }
}

impl RunOfRow for RowRun {
    fn row_result(self) -> RowResult {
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
