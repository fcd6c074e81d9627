//! What a project remembers of the rows of its files, beside their runs. A [`RowNote`] is stored.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::error::Code;
use crate::receipt::RunSummary;
use crate::status::RunStatus;

/// A key that a row has used.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KnownRow {
    pub key: String,
    /// Set if the row is of another folder, which has the same program for the same sites.
    pub folder: Option<String>,
    pub note: Option<RowNote>,
    /// Its run on this machine.
    pub run: Option<RowRun>,
    /// That run's input, with its defaults and without its sensitive values.
    pub input: Map<String, Value>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RowNote {
    /// Counts the commands. The row was found to differ from every row of the same or an earlier command.
    pub command: u64,
    /// The first command that ran a version of the row's file.
    pub file: u64,
    pub layout: Layout,
    /// The key of the earlier row that this one was found to be.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_as: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handover: Option<Handover>,
}

/// What a file's columns were used for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// The fields that came from columns.
    pub fields: Vec<String>,
    /// Those of them that were key columns.
    pub key_fields: Vec<String>,
    /// The names of the key columns that were no fields.
    pub other_keys: Vec<String>,
}

/// A row that was handed to a fleet.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Handover {
    pub batch: String,
    /// Its place in that batch.
    pub index: u64,
    pub input: Map<String, Value>,
    /// `None` until it is heard how the row ended.
    pub run: Option<RowRun>,
}

/// A row's run, on this machine or in a fleet.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RowRun {
    pub id: String,
    pub status: RunStatus,
    pub result: Value,
    pub code: Option<Code>,
    pub message: String,
    pub commits: usize,
    pub ended: Option<String>,
}

impl From<&RunSummary> for RowRun {
    fn from(run: &RunSummary) -> Self {
        let RunSummary { id, status, result, code, message, commits, ended, .. } = run.clone();
        Self { id, status, result, code, message, commits, ended }
    }
}

impl RowRun {
    /// For a row of which no more is known than that.
    pub fn succeeded_in(batch: &str) -> Self {
        let (id, status) = (batch.into(), RunStatus::Succeeded);
        Self { id, status, result: Value::Null, code: None, message: String::new(), commits: 1, ended: None }
    }

    pub fn starts_over(&self) -> bool {
        matches!(self.status, RunStatus::Failed | RunStatus::Stopped) && self.commits == 0
    }
}

impl KnownRow {
    /// `None` also if the row has been run on this machine, which is then what counts.
    pub fn handover(&self) -> Option<&Handover> {
        self.note.as_ref()?.handover.as_ref().filter(|_| self.run.as_ref().is_none_or(RowRun::starts_over))
    }

    /// Wherever it ran.
    pub fn last_run(&self) -> Option<&RowRun> {
        self.handover().map_or(self.run.as_ref(), |handover| handover.run.as_ref())
    }

    pub fn last_input(&self) -> &Map<String, Value> {
        self.handover().map_or(&self.input, |handover| &handover.input)
    }

    /// A fleet has the row, or had it, and has not said how it ended.
    pub fn is_unheard(&self) -> bool {
        self.handover().is_some_and(|handover| handover.run.is_none())
    }

    /// Running it again would not start it over.
    pub fn is_taken(&self) -> bool {
        self.is_unheard() || self.last_run().is_some_and(|run| !run.starts_over())
    }

    /// Unlike a run that only read.
    pub fn may_have_committed(&self) -> bool {
        self.is_taken() && self.last_run().is_none_or(|run| run.commits > 0 || run.status != RunStatus::Succeeded)
    }
}
