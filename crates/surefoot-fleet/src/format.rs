//! The names and payloads that Temporal stores. Later versions must go on reading them, so a field may only be added,
//! with a default, and a renamed field keeps its stored name. A workflow whose behaviour changes gets a new name, since
//! open ones are replayed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use surefoot_core::error::Code;
use surefoot_core::program::recovery::Progress;
use surefoot_core::status::RunStatus;

/// Every worker runs every workflow, so a row outlives the version of the program that it began with.
pub const WORKFLOW_QUEUE: &str = "surefoot/v1/workflows";
/// A large file's pages all start at once, and must not hold rows up.
pub const PAGE_QUEUE: &str = "surefoot/v1/pages";
/// The memo that holds the status of a batch or a row. It can be read while no worker runs.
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
    /// The row's number, as a spreadsheet shows it.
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
    /// A worker that sends no heartbeat for this long counts as lost.
    pub worker_timeout_s: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Plan {
    pub offer: Offer,
    pub pace: Pace,
    pub is_dry: bool,
    pub total: u64,
    /// The file's name without its folder, for display.
    pub file: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BatchProgress {
    /// How many rows have been dispatched. They go in the file's order.
    #[serde(rename = "offered")]
    pub dispatched: u64,
    /// How many rows at the start of the file have all ended.
    pub ended_in_order: u64,
    /// The number of ended rows for each status.
    pub counts: BTreeMap<String, u64>,
    #[serde(rename = "cut")]
    pub stop_reason: Option<StopReason>,
    /// Where to approve, for the first few rows that wait for approval. The key is the row's index.
    pub questions: BTreeMap<u64, String>,
}

impl BatchProgress {
    pub fn ended(&self) -> u64 {
        self.counts.values().sum()
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct BatchMemo {
    pub plan: Plan,
    #[serde(rename = "tally")]
    pub progress: BatchProgress,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    Interrupted,
    Failures,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopMode {
    /// Start no further row.
    Drain,
    /// Also stop the running rows, before their next step.
    Halt,
}

/// One row's place in one run of a batch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BatchPosition {
    pub batch: String,
    /// The first run id of the batch's workflow. It tells the runs of one file apart, which share a batch id.
    #[serde(rename = "round")]
    pub batch_run: String,
    pub index: u64,
}

/// A batch's request to run one row.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    #[serde(rename = "ticket")]
    pub position: BatchPosition,
    pub plan: Plan,
    pub row: Row,
}

/// A row's present status. The memo holds all of it but the result.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RowSummary {
    pub status: RunStatus,
    pub code: Option<Code>,
    pub message: String,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub result: Value,
    pub commits: usize,
    /// The run of the batch that last worked on the row.
    #[serde(rename = "round")]
    pub batch_run: String,
    /// The digest of the input that the row last ran with.
    pub digest: String,
    pub profile: String,
    /// The last worker, with the run's id there.
    pub worker: Option<String>,
    /// A failure of this row does not count towards the batch's limit, since it predicts no others.
    #[serde(rename = "is_mishap")]
    pub is_exempt: bool,
}

impl RowSummary {
    pub fn starts_over(&self) -> bool {
        matches!(self.status, RunStatus::Failed | RunStatus::Stopped) && self.commits == 0
    }

    pub fn conflicts_with(&self, digest: &str) -> bool {
        self.digest != digest && !self.starts_over()
    }

    pub fn row_end(&self, position: &BatchPosition, digest: &str) -> RowEnd {
        let status = if self.conflicts_with(digest) { RunStatus::Failed } else { self.status };
        RowEnd { position: position.clone(), status, is_exempt: self.is_exempt || self.batch_run != position.batch_run }
    }
}

/// Tells a batch that one of its rows has ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RowEnd {
    #[serde(rename = "ticket")]
    pub position: BatchPosition,
    pub status: RunStatus,
    /// A failure of this row does not count towards the batch's limit.
    #[serde(rename = "is_excused")]
    pub is_exempt: bool,
}

/// How an attempt ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AttemptResult {
    pub attempt: String,
    pub worker: Option<String>,
    pub status: RunStatus,
    pub code: Option<Code>,
    pub message: String,
    pub result: Value,
    /// The host's final progress, which may show that a granted commit was not sent. Without it, every granted commit
    /// may have been sent.
    pub progress: Option<Progress>,
    /// The cause lay with the worker and not with the row, so another attempt may succeed.
    pub is_cut_short: bool,
}

impl AttemptResult {
    pub fn cut_short(attempt: &str, code: Code, message: impl Into<String>) -> Self {
        Self {
            attempt: attempt.into(),
            worker: None,
            status: RunStatus::Stopped,
            code: Some(code),
            message: message.into(),
            result: Value::Null,
            progress: None,
            is_cut_short: true,
        }
    }
}

pub fn batch_id(digest: &[u8]) -> String {
    format!("fleet/{}", hex(digest))
}

pub fn is_batch_id(id: &str) -> bool {
    id.matches('/').count() == 1
}

pub fn page_id(batch: &str, page: u64) -> String {
    format!("{batch}/page/{page}")
}

/// A key is scoped to the namespace and the program's name. A dry run shares no rows with other runs.
pub fn row_id(plan: &Plan, batch_run: &str, key: &str) -> String {
    let id = real_row_id(&plan.offer.program, key);
    if plan.is_dry { format!("{id}/dry-run/{batch_run}") } else { id }
}

pub fn real_row_id(program: &str, key: &str) -> String {
    format!("fleet/{program}/{key}")
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
