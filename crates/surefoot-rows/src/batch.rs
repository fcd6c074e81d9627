//! What the home keeps of each `run --each`, for the console: `ID.json` is the [`Batch`], and `ID.jsonl` has its rows.
//! The command holds `ID.lock` while it runs. Nothing here keeps a row from being sent twice; the journal does that.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

use crate::results::{Format, Line, Results};

const RETENTION: Duration = Duration::from_secs(30 * 24 * 60 * 60);

#[derive(Debug, Clone, Default, Serialize, Deserialize, TS)]
#[serde(default, rename_all = "camelCase")]
pub struct Batch {
    pub id: String,
    pub project: String,
    pub program: String,
    pub file: String,
    pub is_dry: bool,
    pub total: u64,
    pub began: i64,
    /// Nothing while it runs, and if its command was killed.
    pub ended: Option<i64>,
    pub is_running: bool,
    /// The fields that came from columns.
    pub fields: Vec<String>,
    pub key_fields: Vec<String>,
    pub result_fields: Vec<String>,
    /// How many rows have each status.
    pub counts: BTreeMap<String, u64>,
    /// How many of those that succeeded had done so in an earlier batch.
    pub earlier: u64,
    /// A person may settle these later.
    pub uncertain_runs: Vec<String>,
    pub has_failed_too_often: bool,
}

/// A [`Line`] as it is read back.
#[derive(Debug, Clone, Serialize, Deserialize, TS)]
pub struct BatchRow {
    pub row: u64,
    pub status: String,
    pub run: Option<String>,
    pub code: Option<String>,
    pub message: Option<String>,
    pub key: String,
    pub input: Map<String, Value>,
    pub result: Value,
}

/// The batches of one home. Calls block.
#[derive(Clone)]
pub struct Batches(PathBuf);

pub struct OpenBatch {
    pub batch: Batch,
    pub rows: Results,
    batches: Batches,
    _lock: File,
}

impl Batches {
    pub fn of(home: &Path) -> Self {
        Self(home.join("batches"))
    }

    /// Gives the batch its id and its start, and removes those that are over 30 days old.
    pub fn begin(&self, batch: Batch) -> io::Result<OpenBatch> {
        fs::create_dir_all(&self.0)?;
        for entry in fs::read_dir(&self.0)?.flatten() {
            let age = entry.metadata().ok().and_then(|metadata| metadata.modified().ok()?.elapsed().ok());
            if age.is_some_and(|age| age > RETENTION) {
                _ = fs::remove_file(entry.path());
            }
        }
        let began = jiff::Timestamp::now().as_millisecond();
        let id = format!("{began}-{}", std::process::id());
        let lock = File::create(self.path(&id, "lock")?)?;
        lock.lock()?;
        let rows = Results::create(&self.path(&id, "jsonl")?, Format::JsonLines, Vec::new(), Vec::new())?;
        let open = OpenBatch { batch: Batch { id, began, ..batch }, rows, batches: self.clone(), _lock: lock };
        open.save().map(|()| open)
    }

    /// Newest first.
    pub fn all(&self) -> impl Iterator<Item = Batch> {
        let names = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let mut ids: Vec<String> =
            names.filter_map(|name| Some(name.to_str()?.strip_suffix(".json")?.to_owned())).collect();
        ids.sort_unstable();
        ids.into_iter().rev().filter_map(|id| self.get(&id).ok())
    }

    pub fn get(&self, id: &str) -> io::Result<Batch> {
        // Asked first, so that a batch which ends meanwhile is not taken for one that was killed.
        let is_locked = File::open(self.path(id, "lock")?).is_ok_and(|lock| lock.try_lock_shared().is_err());
        let batch: Batch = serde_json::from_slice(&fs::read(self.path(id, "json")?)?)?;
        Ok(Batch { is_running: is_locked && batch.ended.is_none(), ..batch })
    }

    /// From the row at this place. A line that is still being written is left out.
    pub fn rows(&self, id: &str, from: usize) -> io::Result<impl Iterator<Item = BatchRow> + use<>> {
        let lines = BufReader::new(File::open(self.path(id, "jsonl")?)?).lines().skip(from);
        Ok(lines.map_while(|line| serde_json::from_str(&line.ok()?).ok()))
    }

    fn path(&self, id: &str, ending: &str) -> io::Result<PathBuf> {
        match id.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') {
            true => Ok(self.0.join(format!("{id}.{ending}"))),
            false => Err(io::ErrorKind::NotFound.into()),
        }
    }
}

impl OpenBatch {
    /// A reader gets the old content or the new.
    pub fn save(&self) -> io::Result<()> {
        let next = self.batches.path(&self.batch.id, "next")?;
        fs::write(&next, serde_json::to_vec(&self.batch)?)?;
        fs::rename(&next, next.with_extension("json"))
    }

    pub fn end(mut self) -> io::Result<()> {
        self.batch.ended = Some(jiff::Timestamp::now().as_millisecond());
        self.save()
    }
}

impl BatchRow {
    pub fn line(&self) -> Line<'_> {
        let Self { row, status, run, code, message, key, input, result } = self;
        let (run, code, message) = (run.as_deref(), code.as_deref(), message.as_deref());
        Line { row: *row, status, run, code, message, key, input, result }
    }
}
