//! The runs of programs: one for each key, with every commit on disk before it is sent.

use rusqlite::{Connection, OptionalExtension, Row, params};
use serde_json::Value;
use surefoot_core::program::recovery::{Progress, StepResult};
use surefoot_core::receipt::Receipt;

use crate::admission::assign_hold;
use crate::columns::{Json, sql_id, sql_limit};
use crate::{Durability, Journal, Result, RunRow, RunStatus, runs};

/// What a run was started with. It never changes.
#[derive(Debug, Clone, PartialEq)]
pub struct RunSpec {
    pub program: String,
    pub key: Option<String>,
    /// The input, with its passwords redacted.
    pub input: Value,
    pub input_hash: String,
    pub is_dry: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ProgramRun {
    pub row: RunRow,
    pub spec: RunSpec,
    pub program_hash: String,
    pub progress: Progress,
}

#[derive(Debug, Clone, PartialEq)]
pub enum RunStart {
    New(u64),
    /// An earlier run has the key. Nothing was stored.
    Existing(Box<ProgramRun>),
}

/// Which of a run's unsettled submits no longer hold back an equal one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Release {
    None,
    /// The submits that waited only for their reply to be acknowledged.
    Answered,
    All,
}

macro_rules! select_run {
    ($rest:literal) => {
        concat!("SELECT * FROM program_runs JOIN runs ON runs.id = program_runs.run ", $rest)
    };
}

pub const BY_KEY: &str = select_run!("WHERE program_runs.project = ? AND program = ? AND key = ?");

impl Journal {
    pub fn begin_program_run(
        &self,
        project: &str,
        profile: &str,
        spec: &RunSpec,
        hash: &str,
        now: i64,
    ) -> Result<RunStart> {
        let RunSpec { program, key, input, input_hash, is_dry } = spec;
        // The run's first commit syncs this too, so only a run that committed nothing can be lost.
        self.write(Durability::Unsynced, |db| {
            db.execute_batch("SAVEPOINT beginning")?;
            let sql = "INSERT INTO runs (kind, status, project, profile, goal, began) VALUES ('program', 'running', ?, ?, ?, ?)";
            let id = db.prepare_cached(sql)?.insert((project, profile, program, now))?;
            let inserted = db
                .prepare_cached(
                    "INSERT INTO program_runs (run, project, program, program_hash, key, input, input_hash, is_dry, progress)
                     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
                )?
                .execute(params![id, project, program, hash, key, Json(input), input_hash, is_dry, Json(Progress::default())])?;
            if inserted == 1 {
                return Ok(RunStart::New(id.cast_unsigned()));
            }
            db.execute_batch("ROLLBACK TO beginning")?;
            db.prepare_cached(BY_KEY)?.query_row((project, program, key), program_run).map(|run| RunStart::Existing(run.into()))
        })
    }

    /// Reopens a run that had ended, and returns its first `kept` notes.
    pub fn reopen_run(&self, id: u64, program_hash: &str, kept: usize) -> Result<Vec<StepResult>> {
        self.write(Durability::Unsynced, |db| {
            let id = sql_id(id);
            db.execute("UPDATE runs SET status = 'running', ended = NULL, receipt = NULL WHERE id = ?", [id])?;
            db.execute("UPDATE program_runs SET program_hash = ? WHERE run = ?", (program_hash, id))?;
            release(db, id, Release::Answered)?;
            db.prepare("SELECT note FROM run_notes WHERE run = ? AND number < ? ORDER BY number")?
                .query_map((id, sql_limit(kept)), |row| row.get::<_, Json<_>>(0).map(|json| json.0))?
                .collect()
        })
    }

    /// `notes` are numbered from `first`. Progress with an uncertain commit is durable before this returns.
    pub fn store_progress(
        &self,
        id: u64,
        progress: &Progress,
        first: usize,
        results: &[StepResult],
        released: Release,
    ) -> Result<()> {
        // Losing the update that resolves an uncertain commit only leaves that commit uncertain.
        let durability = if progress.uncertain.is_some() { Durability::Synced } else { Durability::Unsynced };
        self.write(durability, |db| {
            let id = sql_id(id);
            let mut insert =
                db.prepare_cached("INSERT OR REPLACE INTO run_notes (run, number, note) VALUES (?, ?, ?)")?;
            for (number, position) in (first..).zip(results) {
                insert.execute((id, sql_limit(number), Json(position)))?;
            }
            db.prepare_cached("UPDATE program_runs SET progress = ? WHERE run = ?")?.execute((Json(progress), id))?;
            release(db, id, released)
        })
    }

    /// Switches an open run between `running` and `waiting`.
    pub fn set_run_status(&self, id: u64, status: RunStatus) -> Result<()> {
        let sql = "UPDATE runs SET status = ? WHERE id = ? AND ended IS NULL";
        self.write(Durability::Unsynced, |db| db.execute(sql, (status.as_str(), sql_id(id))).map(drop))
    }

    /// Also overwrites the ending of a run that had already ended.
    pub fn end_program_run(
        &self,
        id: u64,
        status: RunStatus,
        progress: &Progress,
        receipt: &Receipt,
        released: Release,
        now: i64,
    ) -> Result<()> {
        // Without this update, the run is resumed from its last commit.
        self.write(Durability::Unsynced, |db| {
            let id = sql_id(id);
            db.prepare_cached("UPDATE runs SET status = ?, receipt = ?, ended = ? WHERE id = ?")?.execute((
                status.as_str(),
                Json(receipt),
                now,
                id,
            ))?;
            db.prepare_cached("UPDATE program_runs SET progress = ? WHERE run = ?")?.execute((Json(progress), id))?;
            if status == RunStatus::Succeeded {
                db.prepare_cached("DELETE FROM run_notes WHERE run = ?")?.execute([id])?;
            }
            release(db, id, released)
        })
    }

    pub fn program_run(&self, project: &str, id: u64) -> Result<Option<ProgramRun>> {
        let sql = select_run!("WHERE run = ? AND runs.project = ?");
        self.read(|db| db.prepare_cached(sql)?.query_row((sql_id(id), project), program_run).optional())
    }

    /// The runs that have one of `keys`.
    pub fn runs_by_key(&self, project: &str, program: &str, keys: &[String]) -> Result<Vec<ProgramRun>> {
        self.read(|db| {
            let mut select = db.prepare_cached(BY_KEY)?;
            let found = keys.iter().map(|key| select.query_row((project, program, key), program_run).optional());
            found.filter_map(rusqlite::Result::transpose).collect()
        })
    }

    /// The uncertain runs of every project, newest first, except those whose `input_hash` starts with `except`.
    pub fn uncertain_runs(&self, except: &str, limit: usize) -> Result<Vec<ProgramRun>> {
        let sql = select_run!("WHERE status = 'uncertain' AND instr(input_hash, ?) != 1 ORDER BY id DESC LIMIT ?");
        self.read(|db| db.prepare_cached(sql)?.query_map((except, sql_limit(limit)), program_run)?.collect())
    }

    /// The program's run in which an action was taken, if it was taken in one.
    pub fn run_of_action(&self, action: u64) -> Result<Option<ProgramRun>> {
        let sql = select_run!("WHERE run = (SELECT actions.run FROM actions WHERE actions.id = ?)");
        self.read(|db| db.prepare_cached(sql)?.query_row([sql_id(action)], program_run).optional())
    }
}

/// Ends the runs that a dead host left open. They get no receipt.
pub fn recover(db: &Connection) -> rusqlite::Result<()> {
    let sql = "UPDATE runs SET ended = unixepoch() * 1000,
                   status = iif((SELECT progress ->> 'doubt' FROM program_runs WHERE run = id) IS NULL, 'stopped', 'uncertain')
               WHERE kind = 'program' AND ended IS NULL";
    db.execute(sql, []).map(drop)
}

fn release(db: &Connection, run: i64, released: Release) -> rusqlite::Result<()> {
    if released == Release::None {
        return Ok(());
    }
    let fingerprints: Vec<Option<String>> = db
        .prepare_cached(
            "UPDATE actions SET standing = 'settled'
             WHERE run = ? AND (standing = 'unacknowledged' OR (standing = 'doubtful' AND ?)) RETURNING fingerprint",
        )?
        .query_map((run, released == Release::All), |row| row.get(0))?
        .collect::<rusqlite::Result<_>>()?;
    fingerprints.iter().try_for_each(|fingerprint| assign_hold(db, fingerprint.as_deref()))
}

pub fn program_run(row: &Row) -> rusqlite::Result<ProgramRun> {
    Ok(ProgramRun {
        row: runs::run_row(row)?,
        spec: RunSpec {
            program: row.get("program")?,
            key: row.get("key")?,
            input: row.get::<_, Json<_>>("input")?.0,
            input_hash: row.get("input_hash")?,
            is_dry: row.get("is_dry")?,
        },
        program_hash: row.get("program_hash")?,
        progress: row.get::<_, Json<_>>("progress")?.0,
    })
}
