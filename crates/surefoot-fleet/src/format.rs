//! The names and payloads that Temporal stores. Later versions must go on reading them, so a field may only be added,
//! with a default. A workflow that must act otherwise gets a new name, since open ones are replayed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use surefoot_core::fault::Code;
use surefoot_core::program::recovery::Progress;
use surefoot_core::standing::RunStatus;

/// Every worker runs every workflow, so a row outlives the version of the program that it began with.
pub const WORKFLOW_QUEUE: &str = "surefoot/v1/workflows";
/// A large file's pages all start at once, and must not hold rows up.
pub const PAGE_QUEUE: &str = "surefoot/v1/pages";
/// The memo that says how a batch or a row stands. Reading it takes no worker.
pub const MEMO: &str = "surefoot";
pub const MAX_INPUT_BYTES: usize = 256 << 10;

/// A program as one machine has it enabled, in one profile.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Offer {
    pub program: String,
    pub hash: String,
    pub profile: String,
}

impl Offer {
    pub(crate) fn queue(&self) -> String {
        format!("surefoot/v1/attempts/{}/{}/{}", self.program, self.profile, self.hash)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Row {
    /// As a spreadsheet counts.
    pub number: u64,
    pub key: String,
    pub input: Map<String, Value>,
}

impl Row {
    pub(crate) fn digest(&self) -> String {
        let mut sorted = Value::from(self.input.clone());
        sorted.sort_all_objects();
        hex(&Sha256::digest(sorted.to_string())[..16])
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pace {
    pub parallel: usize,
    /// The least time between two starts.
    pub interval_us: u64,
    /// 0 is no limit.
    pub max_failures: u32,
    /// A worker that is silent for so long is taken as lost.
    pub worker_timeout_s: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Plan {
    pub offer: Offer,
    pub pace: Pace,
    pub is_dry: bool,
    pub total: u64,
    /// Its name only, for people.
    pub file: String,
}

/// How a batch stands.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// So many rows, from the first on, have been handed out.
    pub offered: u64,
    /// So many rows, from the first on, have ended.
    pub ended_in_order: u64,
    /// Of the rows that have ended, by status.
    pub counts: BTreeMap<String, u64>,
    pub cut: Option<Cut>,
    /// For some of the rows that wait for approval, by their place in the file: where to give it.
    pub questions: BTreeMap<u64, String>,
}

impl Tally {
    pub fn ended(&self) -> u64 {
        self.counts.values().sum()
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BatchMemo {
    pub plan: Plan,
    pub tally: Tally,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cut {
    Interrupted,
    Failures,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Brake {
    /// Start no further row.
    Drain,
    /// Also stop those that are running, before their next step.
    Halt,
}

/// One row's place in one run of a batch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    pub batch: String,
    /// The first run id of the batch's workflow. The same file has the same batch id each time it is run.
    pub round: String,
    pub index: u64,
}

/// What a batch asks of a row.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    pub ticket: Ticket,
    pub plan: Plan,
    pub row: Row,
}

/// How a row stands. The memo has all but the result.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    pub status: RunStatus,
    pub code: Option<String>,
    pub message: String,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub result: Value,
    pub commits: usize,
    /// That of the batch which last worked on it.
    pub round: String,
    /// Of the input that it was last worked on with.
    pub digest: String,
    pub profile: String,
    /// The last worker, with the run's id there.
    pub worker: Option<String>,
    /// Its failure says nothing about the rows to come.
    pub is_mishap: bool,
}

impl Record {
    pub fn starts_over(&self) -> bool {
        matches!(self.status, RunStatus::Failed | RunStatus::Stopped) && self.commits == 0
    }

    pub fn conflicts_with(&self, digest: &str) -> bool {
        self.digest != digest && !self.starts_over()
    }

    pub fn verdict(&self, ticket: &Ticket, digest: &str) -> Verdict {
        let status = if self.conflicts_with(digest) { RunStatus::Failed } else { self.status };
        Verdict { ticket: ticket.clone(), status, is_excused: self.is_mishap || self.round != ticket.round }
    }
}

/// What a batch learns of a row's end.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Verdict {
    pub ticket: Ticket,
    pub status: RunStatus,
    /// It does not count towards the limit of failures.
    pub is_excused: bool,
}

/// How an attempt ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Outcome {
    pub attempt: String,
    pub worker: Option<String>,
    pub status: RunStatus,
    pub code: Option<String>,
    pub message: String,
    pub result: Value,
    /// The host's last word, which may give a claim back. Without it, every claim stands.
    pub progress: Option<Progress>,
    /// Its worker ended it, not the row, so another attempt may do better.
    pub is_cut_short: bool,
}

impl Outcome {
    pub fn cut_short(attempt: &str, code: Code, message: impl Into<String>) -> Self {
        Self {
            attempt: attempt.into(),
            worker: None,
            status: RunStatus::Stopped,
            code: Some(code.as_str().into()),
            message: message.into(),
            result: Value::Null,
            progress: None,
            is_cut_short: true,
        }
    }
}

pub fn batch_id(fingerprint: &[u8]) -> String {
    format!("fleet/{}", hex(fingerprint))
}

pub fn is_batch_id(id: &str) -> bool {
    id.matches('/').count() == 1
}

pub fn page_id(batch: &str, page: u64) -> String {
    format!("{batch}/page/{page}")
}

/// A key belongs to the namespace and the program's name. A dry run's rows are its own.
pub fn row_id(plan: &Plan, round: &str, key: &str) -> String {
    let program = &plan.offer.program;
    if plan.is_dry { format!("fleet/{program}/{key}/dry-run/{round}") } else { format!("fleet/{program}/{key}") }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
